//! Finds known texts inside others, also where JSON has escaped them.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use parking_lot::Mutex;

use crate::value::Text;

/// An automaton takes many times the memory of its patterns, so it holds only each text's head.
const HEAD_BYTES: usize = 16;
/// How deeply JSON inside a string of JSON is looked into.
const MOST_ESCAPINGS: usize = 3;

type Head = Box<[u8]>;

/// Texts to look for. More can be added between searches, at little cost.
#[derive(Debug, Default)]
pub struct Finder {
    texts: HashSet<Text>,
    /// The lengths of the texts that start with each head.
    lengths: HashMap<Head, BTreeSet<usize>>,
    index: Mutex<Index>,
}

/// An automaton can't be added to. Those of like size are merged, so few are ever rebuilt.
#[derive(Clone, Debug, Default)]
struct Index {
    automata: Vec<Arc<(Vec<Head>, AhoCorasick)>>,
    /// The heads that came since the last search.
    pending: Vec<Head>,
}

/// Where a known text stands.
pub struct Found<'a> {
    /// Its bytes in what was searched.
    pub range: Range<usize>,
    /// The text as it was inserted.
    pub text: &'a Text,
    /// How many times it was escaped as in JSON.
    pub escapings: usize,
}

impl Clone for Finder {
    fn clone(&self) -> Finder {
        let index = Mutex::new(self.index.lock().clone());
        Finder { texts: self.texts.clone(), lengths: self.lengths.clone(), index }
    }
}

impl Index {
    fn up_to_date(&mut self) -> Index {
        let mut heads = std::mem::take(&mut self.pending);
        if !heads.is_empty() {
            while let Some(last) = self.automata.pop_if(|last| last.0.len() <= 2 * heads.len()) {
                heads.extend_from_slice(&last.0);
            }
            let mut builder = AhoCorasick::builder();
            match builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(&heads) {
                Ok(automaton) => self.automata.push(Arc::new((heads, automaton))),
                Err(_) => self.pending = heads,
            }
        }
        self.clone()
    }
}

impl Finder {
    /// Looks for `text` from now on, unless it is empty.
    pub fn insert(&mut self, text: Text) {
        let (head, length) =
            (Head::from(&text.as_bytes()[..text.len().min(HEAD_BYTES)]), text.len());
        if length == 0 || !self.texts.insert(text) {
            return;
        }
        let lengths = self.lengths.entry(head.clone()).or_default();
        if lengths.is_empty() {
            self.index.get_mut().pending.push(head);
        }
        lengths.insert(length);
    }

    /// The known texts in `text`, in order and apart: the longest where several start at one place.
    pub fn find(&self, text: &str) -> Vec<Found<'_>> {
        if self.texts.is_empty() {
            return Vec::new();
        }
        let index = self.index.lock().up_to_date();
        let mut found = self.find_escaped(&index, text, 0);
        found.sort_by_key(|found| (found.range.start, Reverse(found.range.end), found.escapings));
        let mut end = 0;
        found.retain(|found| {
            let is_apart = found.range.start >= end;
            if is_apart {
                end = found.range.end;
            }
            is_apart
        });
        found
    }

    fn find_escaped(&self, index: &Index, text: &str, escapings: usize) -> Vec<Found<'_>> {
        let mut found = self.find_as_written(index, text, escapings);
        if escapings < MOST_ESCAPINGS
            && let Some(unescaped) = Unescaped::of(text)
        {
            let inner = self.find_escaped(index, &unescaped.text, escapings + 1);
            found.extend(inner.into_iter().map(|found| {
                let range = unescaped.origin(found.range.start)..unescaped.origin(found.range.end);
                Found { range, ..found }
            }));
        }
        found
    }

    fn find_as_written(&self, index: &Index, text: &str, escapings: usize) -> Vec<Found<'_>> {
        let indexed = index.automata.iter().flat_map(|entry| entry.1.find_overlapping_iter(text));
        let mut heads: Vec<Range<usize>> = indexed.map(|head| head.range()).collect();
        // Heads that no automaton could hold are sought one by one.
        for head in &index.pending {
            let windows = text.as_bytes().windows(head.len()).enumerate();
            heads.extend(windows.filter(|at| at.1 == &**head).map(|at| at.0..at.0 + head.len()));
        }
        heads.sort_by_key(|head| (head.start, Reverse(head.end)));
        let mut found: Vec<Found> = Vec::new();
        for head in heads {
            let start = head.start;
            if found.last().is_some_and(|last| start < last.range.end) {
                continue;
            }
            let longest_first =
                self.lengths.get(&text.as_bytes()[head]).into_iter().flatten().rev();
            let mut candidates = longest_first.filter_map(|length| text.get(start..start + length));
            if let Some(known) = candidates.find_map(|candidate| self.texts.get(candidate)) {
                found.push(Found { range: start..start + known.len(), text: known, escapings });
            }
        }
        found
    }
}

/// A text with its JSON escapes undone.
struct Unescaped {
    text: String,
    /// Where each escape ends, here and in the original.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// `None` if `original` has no escape.
    fn of(original: &str) -> Option<Unescaped> {
        let (mut text, mut ends, mut done) = (String::new(), Vec::new(), 0);
        for (start, _) in original.match_indices('\\') {
            if start >= done
                && let Some((character, length)) = escape(&original[start..])
            {
                text += &original[done..start];
                text.push(character);
                done = start + length;
                ends.push((text.len(), done));
            }
        }
        (done > 0).then(|| Unescaped { text: text + &original[done..], ends })
    }

    fn origin(&self, offset: usize) -> usize {
        let before = self.ends.partition_point(|(here, _)| *here <= offset);
        self.ends[..before].last().map_or(offset, |(here, there)| offset - here + there)
    }
}

/// The character that `text` starts with an escape of, and that escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    // `\n`, `\u00e9`, or a surrogate pair.
    [2, 6, 12].into_iter().find_map(|length| {
        let character = serde_json::from_str(&format!("\"{}\"", text.get(..length)?)).ok()?;
        Some((character, length))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(finder: &Finder, text: &str) -> String {
        let mut marked = text.to_owned();
        for found in finder.find(text).iter().rev() {
            marked.replace_range(found.range.clone(), &format!("[{}]", found.text.len()));
        }
        marked
    }

    #[test]
    fn the_longest_text_wins_whenever_it_was_added() {
        let (mut finder, long) = (Finder::default(), "é".repeat(1000));
        for text in ["pass", "other", "", "password", &long, &long[..100]] {
            finder.insert(text.into());
            assert_eq!(marked(&finder, "a pass"), "a [4]");
        }
        let text =
            format!("a pass, a password, {long}, {}, {}, another", &long[..102], &long[..98]);
        assert_eq!(
            marked(&finder, &text),
            format!("a [4], a [8], [2000], [100]é, {}, an[5]", &long[..98])
        );
    }

    #[test]
    fn a_text_is_found_under_any_escapes() {
        let mut finder = Finder::default();
        finder.insert("a<\"/é😀\n".into());
        for spelling in [
            "a<\"/é😀\n",
            r#"a<\"/é😀\n"#,
            r#"\u0061\u003C\u0022\/\u00e9\ud83d\ude00\u000a"#,
            r#"a\\u003c\\\"/é😀\\n"#,
        ] {
            assert_eq!(marked(&finder, &format!(r"\t\x {spelling} \")), r"\t\x [11] \");
        }
    }

    #[test]
    fn searching_between_insertions_rebuilds_little() {
        let (mut finder, mut rebuilt) = (Finder::default(), 0);
        for number in 0..512 {
            finder.insert(format!("{number}-secret").into());
            assert_eq!(finder.find("0-secret").len(), 1);
            rebuilt += finder.index.get_mut().automata.last().unwrap().0.len();
        }
        assert!(rebuilt < 512 * 12, "{rebuilt}");
    }
}
