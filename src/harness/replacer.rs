//! Swaps known texts for others, also inside longer ones.

use std::{collections::BTreeMap, sync::OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};

use crate::value::{Text, normalize};

/// An automaton takes many times the memory of its patterns, so longer ones are sought one by one.
const LONGEST_PATTERN: usize = 1 << 10;

/// Texts, each with what takes its place.
#[derive(Default)]
pub struct Replacer {
    short: BTreeMap<Text, Text>,
    long: BTreeMap<Text, Text>,
    finder: OnceLock<Option<AhoCorasick>>,
}

impl Replacer {
    /// From now on `to` takes the place of `from`.
    pub fn insert(&mut self, from: Text, to: Text) {
        if from.len() > LONGEST_PATTERN {
            self.long.insert(from, to);
        } else if self.short.insert(from, to).is_none() {
            self.finder = OnceLock::new();
        }
    }

    /// `text` with every known text replaced.
    pub fn replace(&self, text: &Text) -> Text {
        let mut text = text.clone();
        for (from, to) in &self.long {
            if text.contains(from.as_str()) {
                text = text.replace(from.as_str(), to).into();
            }
        }
        let finder = self.finder.get_or_init(|| {
            let patterns = self.short.keys().map(Text::as_str);
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns).ok()
        });
        let Some(finder) = finder.as_ref().filter(|finder| finder.is_match(text.as_str())) else {
            return text;
        };
        let mut replaced = String::new();
        finder.replace_all_with(&text, &mut replaced, |_, found, out| {
            out.push_str(self.short.get(found).map_or(found, Text::as_str));
            true
        });
        normalize(&replaced)
    }
}
