//! Keeps sensitive values out of text that terrashim didn't write: a handler's logs and errors.

use std::{borrow::Cow, collections::BTreeSet};

use parking_lot::Mutex;
use smol_str::ToSmolStr;

use super::Finder;
use crate::value::{Text, Value};

const MASK: &str = "(sensitive)";
/// Shorter secrets are hidden only as whole words, or they would riddle every message.
const SHORTEST_INSIDE_A_WORD: usize = 5;
/// A longer secret is looked for piece by piece, so that a part of it is recognised too.
const LONGEST_PIECE: usize = 64;

/// The sensitive strings and numbers of one call.
#[derive(Debug, Default)]
pub struct Secrets {
    texts: BTreeSet<Text>,
    index: Mutex<Index>,
}

/// Most calls have nothing to mask, so secrets are cut into pieces only when they are looked for.
#[derive(Clone, Debug, Default)]
struct Index {
    uncut: Vec<Text>,
    pieces: Finder,
}

impl Clone for Secrets {
    fn clone(&self) -> Secrets {
        Secrets { texts: self.texts.clone(), index: Mutex::new(self.index.lock().clone()) }
    }
}

impl Secrets {
    /// Adds every string and number in `value`.
    pub fn add_all(&mut self, value: &Value) {
        let text = match value.bare() {
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_smolstr(),
            other => return other.children().iter().for_each(|child| self.add_all(child)),
        };
        self.add_text(text);
    }

    /// Adds one secret.
    pub fn add_text(&mut self, text: Text) {
        if self.texts.insert(text.clone()) {
            self.index.get_mut().uncut.push(text);
        }
    }

    /// Each secret, whole.
    #[cfg(feature = "harness")]
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.texts.iter()
    }

    /// `value` with every secret in its strings, numbers and keys masked.
    pub fn scrub_value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => Value::String(self.scrub(text).into()),
            Value::Number(number) => match self.scrub(&number.to_string()) {
                Cow::Borrowed(_) => value.clone(),
                Cow::Owned(masked) => Value::String(masked.into()),
            },
            Value::Object(fields) | Value::Map(fields) => Value::object(
                fields.iter().map(|(key, child)| (self.scrub(key), self.scrub_value(child))),
            ),
            other => other.map_children(|_, child| self.scrub_value(child)),
        }
    }

    /// `text` with every secret masked, also where it spans lines or is escaped.
    ///
    /// It is borrowed if it has none.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut index = self.index.lock();
        index.cut();
        let is_word = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
        let (mut scrubbed, mut done) = (String::new(), 0);
        for found in index.pieces.find(text) {
            let (before, after) = (&text[..found.range.start], &text[found.range.end..]);
            let in_word = is_word(before.chars().next_back()) || is_word(after.chars().next());
            if found.text.len() < SHORTEST_INSIDE_A_WORD && in_word {
                continue;
            }
            scrubbed += &before[done..];
            if !scrubbed.ends_with(MASK) {
                scrubbed += MASK;
            }
            done = found.range.end;
        }
        if done == 0 { text.into() } else { (scrubbed + &text[done..]).into() }
    }
}

impl Index {
    /// Cuts each line of the new secrets into pieces of like length.
    fn cut(&mut self) {
        for secret in std::mem::take(&mut self.uncut) {
            for mut line in secret.lines().map(str::trim) {
                let characters = line.chars().count();
                let piece_length = characters.div_ceil(characters.div_ceil(LONGEST_PIECE).max(1));
                while !line.is_empty() {
                    let end = line.char_indices().nth(piece_length).map_or(line.len(), |at| at.0);
                    let piece;
                    (piece, line) = line.split_at(end);
                    self.pieces.insert(piece.into());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        coerce::Constraint,
        schema::{Attribute, Block},
        value::json,
    };

    fn knowing(secret: &str) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.add_all(&Value::string(secret));
        secrets
    }

    #[test]
    fn a_secret_is_masked_however_it_is_escaped() {
        let secrets = knowing("p<ss/w é\n  second line");
        for (text, due) in [
            (r"a p\u003css\/w \u00E9\n  second line.", r"a (sensitive)\n  (sensitive)."),
            (r#"{"body": "\"p\\u003css/w é\""}"#, r#"{"body": "\"(sensitive)\""}"#),
            ("<b>p&lt;ss&#x2F;w &#233;</b>", "<b>(sensitive)</b>"),
            (r"p\u0026lt;ss/w é, p%5Cu003css%252Fw+é", "(sensitive), (sensitive)"),
            ("?k=p%3Css%2Fw+%C3%A9&a=b", "?k=(sensitive)&a=b"),
        ] {
            assert_eq!(secrets.scrub(text), due);
        }
        assert_eq!(knowing("ab").scrub("ab, cab"), "(sensitive), cab");
    }

    #[test]
    fn a_part_of_a_long_secret_is_masked() {
        let secret: String = (0..16_000).map(|number| format!("{number:08}")).collect();
        let text = format!("near {}", &secret[64_000..64_640]);
        assert_eq!(knowing(&secret).scrub(&text), "near (sensitive)");
    }

    #[test]
    fn numbers_and_keys_are_secrets_too() {
        let parse = |text: &str| json::parse(text.as_bytes()).unwrap();
        let mut vault = Attribute::typed("vault", &Constraint::Map(Constraint::Any.into()));
        vault.sensitive = true;
        let mut secrets = Secrets::default();
        secrets.add(&Block::new(vec![vault]), &parse(r#"{"vault": {"launch-code": 4929}}"#));
        assert_eq!(
            secrets.scrub_value(&parse(r#"{"launch-code": [4929, 49290], "vault": 1}"#)),
            parse(r#"{"(sensitive)": ["(sensitive)", 49290], "vault": 1}"#)
        );
    }
}
