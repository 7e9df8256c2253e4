//! Holds an expression's references to the variables that it will be given, before it ever runs.

use super::{
    error::{ErrorKind, ExpressionError, Written},
    term::{Form, Reference, Term},
};
use crate::{
    schema::{Block, Contains, Shape},
    spelling::suggest,
};

/// The variables that an expression may read, and what is known of each.
#[derive(Clone, Default)]
pub struct Variables<'a>(Vec<(&'a str, Structure<'a>)>);

/// What is known of a value's members.
#[derive(Clone, Copy)]
enum Structure<'a> {
    Any,
    Names(&'a [&'a str]),
    Block(&'a Block),
    Collection(&'a Shape),
}

impl<'a> Structure<'a> {
    fn of(shape: &'a Shape) -> Structure<'a> {
        match shape {
            Shape::Object(block) => Structure::Block(block),
            other => other.element().map_or(Structure::Any, Structure::Collection),
        }
    }
}

impl<'a> Variables<'a> {
    pub fn new() -> Variables<'a> {
        Variables::default()
    }

    /// Adds a variable that may have any member.
    pub fn any(self, name: &'a str) -> Variables<'a> {
        self.with(name, Structure::Any)
    }

    /// Adds an object with these members, each of which may have any.
    pub fn object(self, name: &'a str, members: &'a [&'a str]) -> Variables<'a> {
        self.with(name, Structure::Names(members))
    }

    /// Adds an object of `block`.
    pub fn block(self, name: &'a str, block: &'a Block) -> Variables<'a> {
        self.with(name, Structure::Block(block))
    }

    fn with(mut self, name: &'a str, structure: Structure<'a>) -> Variables<'a> {
        self.0.retain(|variable| variable.0 != name);
        self.0.push((name, structure));
        self
    }

    fn get(&self, name: &str) -> Option<Structure<'a>> {
        self.0.iter().find(|variable| variable.0 == name).map(|variable| variable.1)
    }

    /// Whether what `reference` reads is sensitive, lies in something that is, or holds it.
    pub(super) fn is_sensitive(&self, reference: &Reference) -> bool {
        let Some(Structure::Block(mut block)) = self.get(&reference.variable) else { return false };
        for name in &reference.path {
            let Some(attribute) = block.attribute(name) else { return false };
            match &attribute.shape {
                _ if attribute.is_secret() => return true,
                Shape::Object(inner) => block = inner,
                other => return other.contains(Contains::SECRET),
            }
        }
        block.contains(Contains::SECRET)
    }
}

/// Finds the first variable or attribute that `term` names and `variables` lacks.
pub fn check(written: &Written, term: &Term, variables: &Variables) -> Result<(), ExpressionError> {
    Checker { written, variables, locals: Vec::new() }.structure(term).map(drop)
}

struct Checker<'a> {
    written: &'a Written,
    variables: &'a Variables<'a>,
    locals: Vec<Structure<'a>>,
}

impl<'a> Checker<'a> {
    fn structure(&mut self, term: &Term) -> Result<Structure<'a>, ExpressionError> {
        match &term.form {
            Form::Variable(name) => self.variables.get(name).ok_or_else(|| {
                let hint = suggest(name, self.variables.0.iter().map(|variable| variable.0));
                let message = format!("there is no variable {name} here; {hint}");
                self.written.error(ErrorKind::UnknownName, term.span.start, message)
            }),
            Form::Local(index) => Ok(self.locals.get(*index).copied().unwrap_or(Structure::Any)),
            Form::Member { of, key } => self.member(of, key),
            Form::Loop(each) => {
                let element = match self.structure(&each.collection)? {
                    Structure::Collection(element) => Structure::of(element),
                    _ => Structure::Any,
                };
                self.locals.extend([Structure::Any, element]);
                each.body().try_for_each(|term| self.structure(term).map(drop))?;
                self.locals.truncate(self.locals.len() - 2);
                Ok(Structure::Any)
            }
            _ => {
                term.children().into_iter().try_for_each(|term| self.structure(term).map(drop))?;
                Ok(Structure::Any)
            }
        }
    }

    fn member(&mut self, of: &Term, key: &Term) -> Result<Structure<'a>, ExpressionError> {
        let outer = self.structure(of)?;
        self.structure(key)?;
        let (name, hint) = match (outer, key.as_str()) {
            (Structure::Collection(element), _) => return Ok(Structure::of(element)),
            (Structure::Names(names), Some(name)) if !names.contains(&name) => {
                (name, suggest(name, names.iter().copied()))
            }
            (Structure::Block(block), Some(name)) => match block.attribute(name) {
                Some(attribute) => return Ok(Structure::of(&attribute.shape)),
                None => (name, suggest(name, block.names().iter().map(|name| name.as_str()))),
            },
            _ => return Ok(Structure::Any),
        };
        let outer = self.written.text.get(of.span.clone()).unwrap_or("this");
        let message = format!("{outer} has no attribute {name}; {hint}");
        Err(self.written.error(ErrorKind::UnknownName, of.span.start, message))
    }
}
