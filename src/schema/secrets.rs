//! Keeps sensitive values out of text that terrashim didn't write: a handler's logs and errors.

use std::{borrow::Cow, collections::BTreeSet, sync::OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use smol_str::ToSmolStr;

use super::{Block, Contains, Shape};
use crate::value::{Text, Value, json};

const MASK: &str = "(sensitive)";
/// Shorter secrets are hidden only as whole words, or they would riddle every message.
const SHORTEST_INSIDE_A_WORD: usize = 5;
/// A longer secret is looked for piece by piece, so that a part of it is recognised too.
const LONGEST_PIECE: usize = 64;

/// The sensitive strings and numbers of one call.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    texts: BTreeSet<Text>,
    finder: OnceLock<Option<AhoCorasick>>,
}

impl Secrets {
    /// Adds the secret parts of an object of `block`. It may be an answer, not yet converted.
    pub fn add(&mut self, block: &Block, object: &Value) {
        if !block.contains(Contains::SECRET) {
            return;
        }
        let wrapped = object.items().unwrap_or_default();
        wrapped.iter().for_each(|object| self.add(block, object));
        for attribute in block.attributes().iter().filter(|a| a.contains(Contains::SECRET)) {
            let Some(value) = object.get(&attribute.name) else { continue };
            match (attribute.shape.block(), &attribute.shape) {
                _ if attribute.is_secret() => self.add_all(value),
                (Some(inner), Shape::Map(_)) => {
                    value.children().iter().for_each(|v| self.add(inner, v))
                }
                (Some(inner), _) => self.add(inner, value),
                (None, _) => {}
            }
        }
    }

    /// Adds every string and number in `value`.
    pub fn add_all(&mut self, value: &Value) {
        let text = match value.bare() {
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_smolstr(),
            other => return other.children().iter().for_each(|child| self.add_all(child)),
        };
        if self.texts.insert(text) {
            self.finder = OnceLock::new();
        }
    }

    /// `value` with every secret in its strings masked.
    pub fn scrub_value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => Value::String(self.scrub(text).into()),
            other => other.map_children(|_, child| self.scrub_value(child)),
        }
    }

    /// `text` with every secret masked, also where it is escaped as in JSON or spans lines.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.texts.is_empty() {
            return text.into();
        }
        let Some(finder) = self.finder.get_or_init(|| self.build_finder()) else {
            return MASK.into();
        };
        let is_word = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
        let mut scrubbed = String::new();
        finder.replace_all_with(text, &mut scrubbed, |found, secret, out| {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let in_word = is_word(before.chars().next_back()) || is_word(after.chars().next());
            if secret.len() < SHORTEST_INSIDE_A_WORD && in_word {
                out.push_str(secret);
            } else if !out.ends_with(MASK) {
                out.push_str(MASK);
            }
            true
        });
        scrubbed.into()
    }

    fn build_finder(&self) -> Option<AhoCorasick> {
        let mut pieces = BTreeSet::new();
        for line in self.texts.iter().flat_map(|text| text.lines()).map(str::trim) {
            let characters: Vec<char> = line.chars().collect();
            let piece_length =
                characters.len().div_ceil(characters.len().div_ceil(LONGEST_PIECE).max(1));
            for piece in characters.chunks(piece_length.max(1)).map(String::from_iter) {
                let quoted = json::to_string(&Value::String(piece.as_str().into()));
                let escaped = &quoted[1..quoted.len() - 1];
                let ascii = escaped.encode_utf16().map(|unit| match u8::try_from(unit) {
                    Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
                    _ => format!("\\u{unit:04x}"),
                });
                pieces.extend([ascii.collect(), escaped.to_owned(), piece]);
            }
        }
        AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(pieces).ok()
    }
}
