//! Swaps known texts for others, also inside longer ones.

use std::collections::HashMap;

use crate::{
    masking::Finder,
    value::{Text, Value, json, normalize},
};

/// Texts, each with what takes its place.
#[derive(Default)]
pub struct Replacer {
    replacements: HashMap<Text, Text>,
    finder: Finder,
}

impl Replacer {
    /// From now on `to` takes the place of `from`.
    pub fn insert(&mut self, from: Text, to: Text) {
        self.finder.insert(from.clone());
        self.replacements.insert(from, to);
    }

    /// Whether something takes the place of the whole of `text`.
    #[cfg(feature = "cli")]
    pub fn has(&self, text: &Text) -> bool {
        self.replacements.contains_key(text)
    }

    /// `text` with every known text replaced. Where JSON had escaped one, its replacement is too.
    pub fn replace(&self, text: &Text) -> Text {
        let (mut replaced, mut end) = (String::new(), 0);
        for found in self.finder.find(text) {
            let plain = self.replacements.get(found.text).unwrap_or(found.text).clone();
            replaced += &text[end..found.range.start];
            replaced += &(0..found.escapings).fold(plain, |text, _| escape(text));
            end = found.range.end;
        }
        if end == 0 { text.clone() } else { normalize(&(replaced + &text[end..])) }
    }
}

fn escape(text: Text) -> Text {
    let quoted = json::to_string(&Value::String(text));
    quoted[1..quoted.len() - 1].into()
}
