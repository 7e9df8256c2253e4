//! A fault in a value, with the path to it.

use std::fmt;

use super::{Path, PathRef, Step, Value};

/// What is wrong with a part of a value.
///
/// Values stay apart from the words, so that a sensitive one can be left out of the message.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueError {
    /// Where the fault is.
    pub path: Path,
    /// The fault and its remedy. Each `{}` stands for one of `values`.
    pub problem: String,
    /// The values that the message shows.
    pub values: Vec<Value>,
    /// What callers tell it from others by.
    pub kind: ValueErrorKind,
}

/// The faults that some caller treats in a way of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueErrorKind {
    /// An object has an attribute that the schema lacks.
    UnknownAttribute,
    /// An answer contradicts the plan. The values are the planned one and the answered one.
    Contradiction,
    /// A `validation` block refuses an object.
    Validation,
    /// Any other.
    Other,
}

impl ValueError {
    /// A fault whose message shows no value.
    pub fn new(at: &PathRef, problem: impl Into<String>) -> ValueError {
        ValueError {
            path: at.path(),
            problem: problem.into(),
            values: Vec::new(),
            kind: ValueErrorKind::Other,
        }
    }

    /// A fault whose message is `value` followed by `problem`.
    pub fn about(at: &PathRef, value: &Value, problem: impl fmt::Display) -> ValueError {
        ValueError::new(at, format!("{{}} {problem}")).showing(value)
    }

    /// The same fault, as one of `kind`.
    pub fn of_kind(self, kind: ValueErrorKind) -> ValueError {
        ValueError { kind, ..self }
    }

    /// Supplies the value for the next `{}`.
    pub fn showing(mut self, value: &Value) -> ValueError {
        self.values.push(value.clone());
        self
    }

    /// The same fault, seen from one step further out.
    pub fn under(mut self, step: Step) -> ValueError {
        self.path = self.path.under(step);
        self
    }

    /// The message without the path, with each value as `show` gives it.
    pub fn render(&self, show: impl Fn(&Value) -> String) -> String {
        let shown = self.values.iter().map(show).chain([String::new()]);
        let parts = self.problem.splitn(self.values.len() + 1, "{}");
        parts.zip(shown).map(|(words, value)| format!("{words}{value}")).collect()
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.path.is_root() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.render(Value::to_string))
    }
}

impl std::error::Error for ValueError {}
