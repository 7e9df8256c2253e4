//! What the user reads when something is wrong.

use std::fmt;

use super::{Block, Contains, Shape};
use crate::value::{Path, Value, ValueError};

/// Whether a diagnostic fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It does.
    Error,
    /// It doesn't.
    Warning,
}

/// A message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it fails the run.
    pub severity: Severity,
    /// One line.
    pub summary: String,
    /// The rest.
    pub detail: String,
    /// The place in the configuration that the engine should show.
    pub path: Path,
}

/// Whether any of `diagnostics` fails the run.
pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

impl Diagnostic {
    /// An error about no attribute in particular.
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Diagnostic {
        let (summary, detail) = (summary.into(), detail.into());
        Diagnostic { severity: Severity::Error, summary, detail, path: Path::default() }
    }

    /// The same message as a warning.
    pub fn into_warning(self) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self }
    }

    /// An error for a fault in an object of `block`. It shows no sensitive value.
    pub fn invalid(summary: impl Into<String>, fault: &ValueError, block: &Block) -> Diagnostic {
        let followed = block.follow(&fault.path);
        let secret_at = followed.iter().position(|(_, attribute, _)| attribute.is_secret());
        let contents =
            followed.last().map_or(block.contents(), |(_, attribute, _)| attribute.contents);
        let is_hidden = |value: &Value| {
            let holds_secret =
                contents.intersects(Contains::SECRET) && !value.children().is_empty();
            !value.is_null() && (secret_at.is_some() || holds_secret)
        };
        let problem = fault.render(|value| {
            if is_hidden(value) { "(sensitive value)".into() } else { value.to_string() }
        });
        // The keys of a sensitive map are part of its value.
        let shown = secret_at.map_or(usize::MAX, |index| index + 1);
        let path: Path = fault.path.steps().iter().take(shown).cloned().collect();
        let detail = if path.is_root() { problem } else { format!("{path}: {problem}") };
        Diagnostic::error(summary, detail).at(&fault.path, block)
    }

    /// Points at as much of `path` as an engine can follow, which is never into a set.
    ///
    /// Engines quote the line that is pointed at, so a secret attribute is never pointed at.
    pub fn at(mut self, path: &Path, block: &Block) -> Diagnostic {
        let followed = block.follow(path);
        if !followed.last().is_some_and(|last| last.1.contains(Contains::SECRET))
            && !followed.iter().any(|(_, attribute, _)| attribute.is_secret())
        {
            let outside_sets =
                followed.into_iter().take_while(|s| !matches!(s.2, Some(Shape::Set(_))));
            self.path = outside_sets.map(|(step, ..)| step).collect();
        }
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.detail.as_str() {
            "" => f.write_str(&self.summary),
            detail => write!(f, "{}: {detail}", self.summary),
        }
    }
}
