//! Swaps known texts for others, also inside longer ones.

use std::{cmp::Reverse, collections::HashMap};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::value::{Text, normalize};

/// An automaton takes many times the memory of its patterns, so longer ones are sought one by one.
const LONGEST_PATTERN: usize = 1 << 10;

/// Texts, each with what takes its place.
#[derive(Default)]
pub struct Replacer {
    replacements: HashMap<Text, Text>,
    /// An automaton can't be added to. Those of equal size are merged, so few are ever rebuilt.
    finders: Vec<(Vec<Text>, AhoCorasick)>,
    long: Vec<Text>,
}

impl Replacer {
    /// From now on `to` takes the place of `from`.
    pub fn insert(&mut self, from: Text, to: Text) {
        if self.replacements.insert(from.clone(), to).is_some() {
            return;
        }
        if from.len() > LONGEST_PATTERN {
            return self.long.push(from);
        }
        let mut patterns = vec![from];
        while let Some((more, _)) = self.finders.pop_if(|last| last.0.len() <= patterns.len()) {
            patterns.extend(more);
        }
        let mut builder = AhoCorasick::builder();
        builder
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA));
        match builder.build(patterns.iter().map(Text::as_str)) {
            Ok(finder) => self.finders.push((patterns, finder)),
            Err(_) => self.long.extend(patterns),
        }
    }

    /// `text` with every known text replaced, the longest where several start at one place.
    pub fn replace(&self, text: &Text) -> Text {
        let short = self.finders.iter().flat_map(|(_, finder)| finder.find_iter(text.as_str()));
        let long = self.long.iter().filter(|from| from.len() <= text.len());
        let long = long.flat_map(|from| text.match_indices(from.as_str()));
        let short = short.map(|found| (found.start(), &text[found.range()]));
        let mut found: Vec<(usize, &str)> = short.chain(long).collect();
        if found.is_empty() {
            return text.clone();
        }
        found.sort_by_key(|(start, from)| (*start, Reverse(from.len())));
        let (mut replaced, mut end) = (String::new(), 0);
        for (start, from) in found {
            if start >= end {
                replaced.extend([
                    &text[end..start],
                    self.replacements.get(from).map_or(from, Text::as_str),
                ]);
                end = start + from.len();
            }
        }
        normalize(&(replaced + &text[end..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_text_wins_whenever_it_was_added() {
        let (mut replacer, long) = (Replacer::default(), "é".repeat(LONGEST_PATTERN));
        for (from, to) in [("pass", "1"), ("other", "2"), ("password", "3"), (&long, "pass")] {
            replacer.insert(from.into(), to.into());
        }
        let text = format!("a pass, a password, {long}, another");
        assert_eq!(replacer.replace(&text.into()), "a 1, a 3, pass, an2");
    }
}
