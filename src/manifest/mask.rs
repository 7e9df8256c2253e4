//! Hides from hcl-edit what it can't hold: numbers past 64 bits, and deep nesting.
//!
//! Every byte keeps its offset, so what was hidden is then read from the real text.

use std::sync::LazyLock;

use regex::Regex;

use super::source::ManifestError;
use crate::value::MAX_DEPTH;

pub const TOO_DEEP: &str = "the nesting is past the limit of 128 levels; flatten it";

/// Safely below the 64 levels at which hcl-edit gives up.
const BRACKETS_AT_ONCE: usize = 32;
/// One level of a type takes up to three brackets: `object({ a = optional(`.
const MOST_BRACKETS: usize = 3 * MAX_DEPTH + 8;

/// Text that hcl-edit can parse.
pub struct Masked {
    pub text: String,
    /// Where each pair of brackets that was emptied ends, in order.
    pub emptied: Vec<usize>,
}

/// The comments, strings, heredocs, names, numbers and brackets of HCL text, with their offsets.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x) (?:\#|//).* | /\*(?s:.*?)(?:\*/|\z) | "(?:\\.|[^"\\\n])*"? | <<-?[\w-]+\n
            | [0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)? | \w[\w-]* | [()\[\]{}]"#;
        Regex::new(pattern).expect("the pattern is fixed")
    });
    let mut next = 0;
    std::iter::from_fn(move || {
        let token = TOKEN.find_at(text, next)?;
        next = token.end();
        if let Some(marker) = token.as_str().strip_prefix("<<") {
            let marker = marker.trim_start_matches('-').trim_end();
            for line in text[next..].split_inclusive('\n') {
                next += line.len();
                if line.trim() == marker {
                    break;
                }
            }
        }
        Some((token.start(), &text[token.start()..next]))
    })
}

/// Writes zeros over each number, and spaces over what lies deep inside brackets.
pub fn mask(text: &str) -> Result<Masked, ManifestError> {
    let mut masked = Masked { text: String::with_capacity(text.len()), emptied: Vec::new() };
    let mut overwrite = |start: usize, end: usize, filler: &str| {
        masked.text += &text[masked.text.len()..start];
        masked.text += &filler.repeat(end - start);
    };
    let (mut depth, mut deep_start) = (0, 0);
    for (at, token) in tokens(text) {
        match token.as_bytes()[0] {
            b'(' | b'[' | b'{' if depth == MOST_BRACKETS => {
                return Err(ManifestError::new(at, TOO_DEEP));
            }
            b'(' | b'[' | b'{' => {
                depth += 1;
                deep_start = if depth == BRACKETS_AT_ONCE { at + 1 } else { deep_start };
            }
            b')' | b']' | b'}' => {
                if depth == BRACKETS_AT_ONCE {
                    overwrite(deep_start, at, " ");
                    masked.emptied.push(at + 1);
                }
                depth = depth.saturating_sub(1);
            }
            b'0'..=b'9' if depth < BRACKETS_AT_ONCE => overwrite(at, at + token.len(), "0"),
            b'"' if token.len() == 1 || !token.ends_with('"') => {
                return Err(ManifestError::new(
                    at,
                    "this string doesn't end on its line; add the \"",
                ));
            }
            _ => {}
        }
    }
    overwrite(text.len(), text.len(), "");
    Ok(masked)
}
