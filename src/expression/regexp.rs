//! The regular expressions of `replace`: Go's syntax, compiled once.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use regex::Regex;

use crate::value::Text;

/// Patterns may be computed, so they are not all kept.
const MOST_KEPT: usize = 256;

/// `pattern` as the engines understand it, unless it is not valid.
pub fn compiled(pattern: &str) -> Option<Arc<Regex>> {
    static KEPT: Mutex<BTreeMap<Text, Arc<Regex>>> = Mutex::new(BTreeMap::new());
    if let Some(regex) = KEPT.lock().get(pattern) {
        return Some(regex.clone());
    }
    let regex = Arc::new(Regex::new(&from_go(pattern)).ok()?);
    let mut kept = KEPT.lock();
    if kept.len() == MOST_KEPT {
        kept.clear();
    }
    kept.insert(pattern.into(), regex.clone());
    Some(regex)
}

/// Respells what Go and the `regex` crate read differently.
fn from_go(pattern: &str) -> String {
    let (mut spelled, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(first) = rest.chars().next() {
        let (length, replacement) = match first {
            '\\' => escape(rest),
            '[' if !in_class => {
                in_class = true;
                // A `]` that comes first is a member.
                let opening = ["[^]", "[]"].into_iter().find(|start| rest.starts_with(start));
                (opening.map_or(1, str::len), None)
            }
            '[' if rest.starts_with("[:") && rest.contains(":]") => (through(rest, ":]"), None),
            ']' => {
                in_class = false;
                (1, None)
            }
            // Go has no classes inside classes, and no operators between them.
            '[' | '&' | '~' if in_class => (1, Some(format!("\\{first}"))),
            '{' if !in_class && !starts_with_count(rest) => (1, Some(r"\{".into())),
            other => (other.len_utf8(), None),
        };
        spelled += replacement.as_deref().unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    spelled
}

/// The length of the escape that `text` starts with, and its other spelling if it needs one.
fn escape(text: &str) -> (usize, Option<String>) {
    let Some(letter) = text[1..].chars().next() else { return (1, None) };
    // In Go these mean only ASCII.
    let replacement = match letter {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        'w' => "[0-9A-Za-z_]",
        'W' => "[^0-9A-Za-z_]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'b' => r"(?-u:\b)",
        'B' => r"(?-u:\B)",
        '<' => "<",
        '>' => ">",
        'Q' => {
            let length = through(text, r"\E");
            return (length, Some(regex::escape(text[2..length].trim_end_matches(r"\E"))));
        }
        'p' | 'P' | 'x' if text[2..].starts_with('{') => return (through(text, "}"), None),
        _ => return (1 + letter.len_utf8(), None),
    };
    (2, Some(replacement.into()))
}

/// The length of `text` up to and with `end`, or else all of it.
fn through(text: &str, end: &str) -> usize {
    text.find(end).map_or(text.len(), |at| at + end.len())
}

/// Whether `text` starts as `{2}` or `{2,5}` does. In Go any other brace is itself.
fn starts_with_count(text: &str) -> bool {
    let after = text[1..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    text[1..].starts_with(|c: char| c.is_ascii_digit()) && after.starts_with('}')
}
