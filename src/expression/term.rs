//! An expression as it is evaluated: numbers are exact, and functions and loop variables are resolved.

use std::ops::Range;

use hcl_edit::expr::BinaryOperator;

use super::functions::Function;
use crate::value::{Text, Value};

#[derive(Clone, Debug)]
pub struct Term {
    /// Where it stands in the expression's text.
    pub span: Range<usize>,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    Literal(Value),
    Variable(Text),
    /// A loop's key or element. Each loop has these two, and they are counted from the outermost.
    Local(usize),
    List(Vec<Term>),
    Object(Vec<(Term, Term)>),
    /// Parts whose texts are joined.
    Template(Vec<Term>),
    /// `${…}`. Alone in a string it keeps its value's type.
    Interpolation(Box<Term>),
    /// `of.key` and `of[key]`.
    Member {
        of: Box<Term>,
        key: Box<Term>,
    },
    /// With `expands`, the last argument is a list of further ones.
    Call {
        function: &'static Function,
        arguments: Vec<Term>,
        expands: bool,
    },
    Not(Box<Term>),
    Binary {
        operator: BinaryOperator,
        left: Box<Term>,
        right: Box<Term>,
    },
    Conditional {
        condition: Box<Term>,
        then: Box<Term>,
        otherwise: Box<Term>,
    },
    Loop(Box<Loop>),
}

/// A `for`, in any of its forms, or a splat.
#[derive(Clone, Debug)]
pub struct Loop {
    pub collection: Term,
    pub condition: Option<Term>,
    pub element: Term,
    pub output: Output,
}

/// What a loop makes of its elements.
#[derive(Clone, Debug)]
pub enum Output {
    List,
    /// A list too, but null has no elements, and any other value but a list is the only one.
    Splat,
    Text,
    Object {
        key: Term,
        groups: bool,
    },
}

/// A variable that an expression reads, with the attributes that it names one after the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// `self`, in `self.owner.login`.
    pub variable: Text,
    /// `owner` and `login`. It ends before an index, or a key that is computed.
    pub path: Vec<Text>,
}

impl Term {
    /// The text, if this is a plain string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.form {
            Form::Literal(value) => value.as_str(),
            _ => None,
        }
    }

    pub fn as_reference(&self) -> Option<Reference> {
        match &self.form {
            Form::Variable(name) => Some(Reference { variable: name.clone(), path: Vec::new() }),
            Form::Interpolation(inner) => inner.as_reference(),
            Form::Member { of, key } => {
                let mut reference = of.as_reference()?;
                reference.path.push(key.as_str()?.into());
                Some(reference)
            }
            _ => None,
        }
    }

    pub fn references(&self) -> Vec<Reference> {
        match self.as_reference() {
            Some(reference) => vec![reference],
            None => self.children().into_iter().flat_map(Term::references).collect(),
        }
    }

    pub fn children(&self) -> Vec<&Term> {
        match &self.form {
            Form::Literal(_) | Form::Variable(_) | Form::Local(_) => Vec::new(),
            Form::List(terms) | Form::Template(terms) | Form::Call { arguments: terms, .. } => {
                terms.iter().collect()
            }
            Form::Object(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Form::Interpolation(inner) | Form::Not(inner) => vec![inner],
            Form::Member { of, key } => vec![of, key],
            Form::Binary { left, right, .. } => vec![left, right],
            Form::Conditional { condition, then, otherwise } => vec![condition, then, otherwise],
            Form::Loop(each) => [&each.collection].into_iter().chain(each.body()).collect(),
        }
    }
}

impl Loop {
    /// The terms that see the loop's key and element.
    pub fn body(&self) -> impl Iterator<Item = &Term> {
        let key = match &self.output {
            Output::Object { key, .. } => Some(key),
            _ => None,
        };
        key.into_iter().chain([&self.element]).chain(&self.condition)
    }
}
