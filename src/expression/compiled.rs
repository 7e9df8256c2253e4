//! An expression that has been read, and all that can be asked of it.

use std::{fmt, sync::Arc};

use super::{
    check::{Variables, check},
    error::{ExpressionError, Location, Written},
    evaluate::{Evaluation, Scope},
    lower::lower,
    term::{Form, Reference, Term},
};
use crate::value::{Text, Value};

/// An expression that knows its file and line. Clones share it.
#[derive(Clone)]
pub struct Expression {
    written: Arc<Written>,
    term: Arc<Term>,
}

/// What an expression gave.
pub struct Evaluated {
    /// It is unknown wherever it depends on an unknown.
    pub value: Value,
    /// Whether any part of it was computed from a sensitive value.
    pub is_sensitive: bool,
    /// Every string that was made from a sensitive value, on the way or at the end.
    pub secrets: Vec<Text>,
}

/// A stretch of a template.
#[derive(Clone, Debug)]
pub enum TemplatePart {
    /// Text, with its escapes undone.
    Literal(Text),
    /// What stands in a `${…}`.
    Interpolated(Expression),
}

impl Expression {
    /// Takes the `tree` of `text`, which starts at `location`. `module` is `path.module`.
    pub fn new(
        tree: &hcl_edit::expr::Expression,
        text: &str,
        location: Location,
        module: &str,
    ) -> Result<Expression, ExpressionError> {
        let written = Written { text: text.into(), start: location };
        Ok(Expression { term: lower(tree, &written, module)?.into(), written: written.into() })
    }

    /// For tests in other files, whose text has no wide numbers.
    #[cfg(test)]
    pub fn parse(text: &str, location: Location) -> Result<Expression, ExpressionError> {
        Expression::new(&text.parse().unwrap(), text, location, ".")
    }

    /// Where it starts.
    pub fn location(&self) -> Location {
        self.written.location(self.term.span.start)
    }

    /// Its text, as it was written.
    pub fn source(&self) -> &str {
        self.written.text.get(self.term.span.clone()).unwrap_or_default()
    }

    /// Whether it is the word `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.term.form, Form::Literal(Value::Null))
    }

    /// What it reads, in the order of its text.
    pub fn references(&self) -> Vec<Reference> {
        self.term.references()
    }

    /// The reference, if it is nothing else.
    pub fn as_reference(&self) -> Option<Reference> {
        self.term.as_reference()
    }

    /// Its stretches, if it is a string or a template with no `%{…}`.
    pub fn parts(&self) -> Option<Vec<TemplatePart>> {
        let part = |term: &Term| match &term.form {
            Form::Interpolation(inner) => Some(TemplatePart::Interpolated(Expression {
                written: self.written.clone(),
                term: Arc::new(Term::clone(inner)),
            })),
            _ => term.as_str().map(|text| TemplatePart::Literal(text.into())),
        };
        match &self.term.form {
            Form::Template(parts) => parts.iter().map(part).collect(),
            _ => part(&self.term).map(|only| vec![only]),
        }
    }

    /// Refuses a variable or an attribute that `variables` lacks.
    pub fn check(&self, variables: &Variables) -> Result<(), ExpressionError> {
        check(&self.written, &self.term, variables)
    }

    /// Whether it reads an attribute that the blocks of `variables` say is sensitive.
    pub fn reads_sensitive(&self, variables: &Variables) -> bool {
        self.references().iter().any(|reference| variables.is_sensitive(reference))
    }

    /// Computes its value.
    pub fn evaluate(&self, scope: &Scope) -> Result<Evaluated, ExpressionError> {
        let mut evaluation = Evaluation::new(&self.written, scope);
        let marked = evaluation.value(&self.term)?;
        let is_sensitive = marked.has_sensitive();
        Ok(Evaluated { value: marked.value, is_sensitive, secrets: evaluation.secrets })
    }

    /// Computes it as a condition: null is false, and an unknown gives `None`.
    pub fn holds(&self, scope: &Scope) -> Result<Option<bool>, ExpressionError> {
        let (holds, _) = Evaluation::new(&self.written, scope).condition(&self.term)?;
        Ok(holds)
    }
}

/// Only the place, since the text may hold a secret.
impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the expression at {}", self.location())
    }
}
