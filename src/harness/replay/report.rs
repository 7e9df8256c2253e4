//! What a replay tells its user.

use std::fmt;

use super::compare::Difference;
use crate::{masking::Secrets, value::Value};

/// What came of a replay in which every reply matched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many calls were played.
    pub calls: usize,
    /// The objects that the replay created and the recording doesn't delete.
    pub remaining: Vec<String>,
    /// Whether the recording ended in part of a line, which was left out.
    pub is_cut_short: bool,
}

impl Report {
    pub(super) fn notes(&self) -> String {
        let mut notes = String::new();
        if self.is_cut_short {
            notes += "\nThe recording was cut short, and was played to its last whole line.";
        }
        if !self.remaining.is_empty() {
            notes += "\nThe replay made these objects, and did not delete them:";
            notes.extend(self.remaining.iter().map(|object| format!("\n  {object}")));
        }
        notes
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "All {} calls matched the recording.{}", self.calls, self.notes())
    }
}

/// A failure, in words for the person who ran the test.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub(super) String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The plain message, since this is what `unwrap` shows in a failed test.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Both values, with no secret in them.
pub(super) fn show(difference: &Difference, secrets: &Secrets) -> [String; 2] {
    let is_diagnostics = matches!(difference.path.to_string().as_str(), "errors" | "diagnostics");
    let is_retyped = difference.recorded.bare() == difference.live.bare();
    [&difference.recorded, &difference.live].map(|value| {
        let text = match value {
            _ if difference.is_secret && !value.is_null() && !value.is_unknown() => {
                "(sensitive value)".into()
            }
            Value::Dynamic(typed) if is_retyped || typed.1.items().is_some() => {
                format!("{value} as {}", typed.0)
            }
            Value::List(lines) if is_diagnostics => {
                let lines: Vec<&str> = lines.iter().filter_map(Value::as_str).collect();
                if lines.is_empty() {
                    "none".into()
                } else {
                    lines.join("\n").replace('\n', "\n            ")
                }
            }
            _ => value.to_string(),
        };
        secrets.scrub(&text).into_owned()
    })
}
