//! Evaluates a call's expressions, and has the call mask whatever they make of its secrets.

use crate::{
    backends::http::{Tls, TlsBlock},
    expression::{Expression, ExpressionError, Marked, Scope, to_text},
    handler::{CallContext, Cause, HandlerError},
    value::{Text, Value},
};

pub type Result<T> = std::result::Result<T, HandlerError>;

/// The variables at one point of a call.
#[derive(Clone)]
pub struct Bindings<'a> {
    pub context: &'a CallContext,
    pub scope: Scope,
}

impl<'a> Bindings<'a> {
    pub fn new(context: &'a CallContext) -> Bindings<'a> {
        Bindings { context, scope: Scope::new() }
    }

    pub fn with(mut self, name: &str, value: impl Into<Marked>) -> Bindings<'a> {
        let deadline = self.context.deadline().map(Into::into);
        self.scope = self.scope.with(name, value).until(deadline);
        self
    }

    /// The value, and whether any of it is sensitive.
    pub fn evaluate(&self, expression: &Expression) -> Result<(Value, bool)> {
        let evaluated = expression.evaluate(&self.scope).map_err(failed)?;
        for secret in evaluated.secrets {
            self.context.hide(&Value::String(secret));
        }
        Ok((evaluated.value, evaluated.is_sensitive))
    }

    pub fn value(&self, expression: &Expression) -> Result<Value> {
        self.evaluate(expression).map(|(value, _)| value)
    }

    /// Whether `condition` holds, or `default` where there is none.
    pub fn holds(&self, condition: Option<&Expression>, default: bool) -> Result<bool> {
        let Some(condition) = condition else { return Ok(default) };
        Ok(condition.holds(&self.scope).map_err(failed)? == Some(true))
    }

    /// Whether `condition` holds, fails, or depends on an unknown.
    pub fn may_hold(&self, condition: &Expression) -> bool {
        !matches!(condition.holds(&self.scope), Ok(Some(false)))
    }

    pub fn tls(&self, block: &TlsBlock) -> Result<Tls> {
        block.evaluate(&self.scope).map_err(failed)
    }

    /// The text of a key, unless it is absent, null or empty.
    pub fn text(&self, key: &str, expression: Option<&Expression>) -> Result<Option<Text>> {
        let Some(expression) = expression else { return Ok(None) };
        let value = self.value(expression)?;
        match to_text(&value) {
            Some(text) => Ok(Some(text).filter(|text| !text.is_empty())),
            None if value.is_null() => Ok(None),
            None => Err(unusable(expression, format!("{key} is not a string"), "Make it one.")),
        }
    }
}

fn failed(error: ExpressionError) -> HandlerError {
    HandlerError::new(Cause::Reported, "an expression of the manifest failed", format!("{error}."))
}

/// The error for a value that can't serve its key.
pub fn unusable(expression: &Expression, problem: impl Into<String>, remedy: &str) -> HandlerError {
    HandlerError::new(Cause::Reported, problem, format!("{remedy} See {}.", expression.location()))
}
