//! Hides from hcl-edit what it can't hold: numbers past 64 bits, and deep nesting.
//!
//! Every byte keeps its offset, so what was hidden is then read from the real text.

use super::source::ManifestError;
use crate::{
    expression::{Token, TokenKind, tokens},
    value::MAX_DEPTH,
};

pub const TOO_DEEP: &str = "the nesting is past the limit of 128 levels; flatten it";

/// Safely below the 64 levels at which hcl-edit gives up.
pub const BRACKETS_AT_ONCE: usize = 32;
/// One level of a type takes up to three brackets: `object({ a = optional(`.
const MOST_BRACKETS: usize = 3 * MAX_DEPTH + 8;

/// Text that hcl-edit can parse.
pub struct Masked {
    pub text: String,
    /// Where each pair of brackets that was emptied ends, in order.
    pub emptied: Vec<usize>,
}

/// Writes zeros over each wide number, and spaces over what lies inside more than `kept` brackets.
pub fn mask(text: &str, kept: usize) -> Result<Masked, ManifestError> {
    let mut masked = Masked { text: String::with_capacity(text.len()), emptied: Vec::new() };
    let mut overwrite = |start: usize, end: usize, filler: &str| {
        masked.text += &text[masked.text.len()..start];
        masked.text += &filler.repeat(end - start);
    };
    let (mut depth, mut deep_start) = (0, 0);
    for token in tokens(text) {
        let Token { kind, at, .. } = token;
        match kind {
            TokenKind::Open if depth == MOST_BRACKETS => {
                return Err(ManifestError::new(at, TOO_DEEP));
            }
            TokenKind::Open => {
                depth += 1;
                if depth == kept {
                    deep_start = at + 1;
                }
            }
            TokenKind::Close => {
                if depth == kept {
                    overwrite(deep_start, at, " ");
                    masked.emptied.push(at + 1);
                }
                depth = depth.saturating_sub(1);
            }
            TokenKind::Number if token.is_wide_number() && depth < kept => {
                overwrite(at, at + token.text.len(), "0");
            }
            TokenKind::UnclosedText => {
                let message = "this string doesn't end on its line; add the \", or the } of a ${";
                return Err(ManifestError::new(at, message));
            }
            _ => {}
        }
    }
    overwrite(text.len(), text.len(), "");
    Ok(masked)
}
