//! What computes a value for a key: a manifest's expression, or a Rust function.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

#[cfg(feature = "harness")]
use smol_str::ToSmolStr;

use crate::value::{PathRef, Text, Value, ValueError, hcl::literal};

/// What `describe` writes in the place of a Rust function.
pub const RUST_FUNCTION: &str = "rust_function";

type Compute = dyn Fn(&[&Value]) -> Result<Value, FormulaError> + Send + Sync;

/// A pure function of some values. The key that holds it says which they are.
///
/// Where it needs an argument that is unknown, its result is unknown.
#[derive(Clone)]
pub struct Formula {
    source: Option<Text>,
    location: Option<Text>,
    compute: Arc<Compute>,
}

/// Why a formula has no result, and where it is written. It shows no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormulaError(pub String);

impl FormulaError {
    /// The fault of the part at `at`, whose `key` holds the formula.
    pub fn of(self, key: &str, at: &PathRef) -> ValueError {
        ValueError::new(at, format!("{key} failed: {}", self.0))
    }
}

impl Formula {
    /// A formula that a manifest writes as `source`, or with none a Rust function.
    pub fn new(
        source: Option<Text>,
        compute: impl Fn(&[&Value]) -> Result<Value, FormulaError> + Send + Sync + 'static,
    ) -> Formula {
        Formula { source, location: None, compute: Arc::new(compute) }
    }

    /// The formula that always gives `value`.
    pub fn constant(value: Value) -> Formula {
        Formula::new(Some(literal(&value).into()), move |_| Ok(value.clone()))
    }

    /// The same formula, which knows its file and line.
    #[cfg(feature = "harness")]
    pub fn written_at(self, location: impl fmt::Display) -> Formula {
        Formula { location: Some(location.to_smolstr()), ..self }
    }

    /// The error for a result of which `problem` is true.
    pub fn refusal(&self, problem: impl fmt::Display) -> FormulaError {
        FormulaError(match &self.location {
            Some(location) => format!("{location}: {problem}"),
            None => problem.to_string(),
        })
    }

    /// How a manifest writes it, unless it is a Rust function.
    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// Its text as the value of a key.
    pub fn as_hcl(&self) -> String {
        // Its source may have stood in parentheses, which let it span lines. A heredoc ends its line.
        match self.to_string() {
            text if text.contains('\n') && !text.starts_with("<<") => format!("({text}\n)"),
            text => text.trim_end().into(),
        }
    }

    /// Its result. It may run between a mutation and the storing of its state, so it never panics.
    pub fn call(&self, arguments: &[&Value]) -> Result<Value, FormulaError> {
        catch_unwind(AssertUnwindSafe(|| (self.compute)(arguments)))
            .unwrap_or_else(|_| Err(self.refusal("the function panicked")))
    }

    /// Its result as a condition, or none while that is unknown. Null is false.
    pub fn holds(&self, arguments: &[&Value]) -> Result<Option<bool>, FormulaError> {
        let result = self.call(arguments)?;
        Ok((!result.is_unknown()).then(|| *result.bare() == Value::Bool(true)))
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.source().unwrap_or(RUST_FUNCTION))
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A rule about a whole object. Both formulas take the object.
#[derive(Clone, Debug)]
pub struct Validation {
    /// Whether the object is valid.
    pub condition: Formula,
    /// What users read if it isn't.
    pub error_message: Formula,
}
