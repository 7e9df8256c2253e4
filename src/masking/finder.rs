//! Finds known texts inside others, also where JSON, a URL or HTML has escaped them.

use std::{cmp::Reverse, ops::Range};

use foldhash::{HashMap, HashSet};

use crate::value::Text;

/// Each place in a text is looked up by the bytes that start there, up to this many.
const HEAD_BYTES: usize = 16;
/// How many escapings on top of each other are undone, as of JSON in a URL in a web page.
const MOST_ESCAPINGS: usize = 3;

/// Texts to look for. More can be added between searches, at little cost.
///
/// An automaton would have to be rebuilt for that, and takes many times the memory of its patterns.
#[derive(Clone, Debug, Default)]
pub struct Finder {
    texts: HashSet<Text>,
    /// The lengths of the texts that start with each head, in order.
    lengths: HashMap<Box<[u8]>, Vec<usize>>,
    /// By a head's first byte, the lengths of such heads, in order.
    head_lengths: Vec<Vec<usize>>,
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

fn insert_in_order(lengths: &mut Vec<usize>, length: usize) {
    if let Err(place) = lengths.binary_search(&length) {
        lengths.insert(place, length);
    }
}

impl Finder {
    /// Looks for `text` from now on, unless it is empty.
    pub fn insert(&mut self, text: Text) {
        let head = &text.as_bytes()[..text.len().min(HEAD_BYTES)];
        let Some(&first) = head.first() else { return };
        self.head_lengths.resize(256, Vec::new());
        insert_in_order(&mut self.head_lengths[usize::from(first)], head.len());
        insert_in_order(self.lengths.entry(head.into()).or_default(), text.len());
        self.texts.insert(text);
    }

    /// The known texts in `text`, in order and apart: the longest where several start at one place.
    pub fn find(&self, text: &str) -> Vec<Found<'_>> {
        if self.texts.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_escaped(text, (0, 0), &mut HashMap::default());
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

    /// `depth` escapings are undone so far, of which `escapings` were JSON's.
    fn find_escaped(
        &self,
        text: &str,
        (depth, escapings): (usize, usize),
        searched: &mut HashMap<String, usize>,
    ) -> Vec<Found<'_>> {
        let mut found = self.find_as_written(text, escapings);
        // A form writes a space as `+`, which a path leaves as it is.
        let kinds: [(&[char], Escape); 4] = [
            (&['\\'], json_escape),
            (&['%'], url_escape),
            (&['%', '+'], url_escape),
            (&['&'], html_escape),
        ];
        for (marks, escape) in kinds.into_iter().filter(|_| depth < MOST_ESCAPINGS) {
            let Some(plain) = Unescaped::of(text, marks, escape) else { continue };
            // Most texts come out the same in whichever order their escapes are undone.
            if searched.get(&plain.text).is_none_or(|earlier| *earlier > depth) {
                searched.insert(plain.text.clone(), depth);
                let next = (depth + 1, escapings + usize::from(marks == ['\\']));
                found.extend(plain.locate(self.find_escaped(&plain.text, next, searched)));
            }
        }
        found
    }

    fn find_as_written(&self, text: &str, escapings: usize) -> Vec<Found<'_>> {
        let (mut found, mut end) = (Vec::new(), 0);
        for (start, _) in text.char_indices() {
            if start >= end
                && let Some(known) = self.longest_prefix(&text[start..])
            {
                end = start + known.len();
                found.push(Found { range: start..end, text: known, escapings });
            }
        }
        found
    }

    /// The longest known text that `text` starts with.
    fn longest_prefix(&self, text: &str) -> Option<&Text> {
        let bytes = text.as_bytes();
        let head_lengths = self.head_lengths.get(usize::from(*bytes.first()?))?;
        let heads = head_lengths.iter().rev().filter_map(|&length| bytes.get(..length));
        let lengths = heads.filter_map(|head| self.lengths.get(head));
        let mut longest_first = lengths.flat_map(|lengths| lengths.iter().rev());
        longest_first.find_map(|&length| self.texts.get(text.get(..length)?))
    }
}

/// A text with its escapes undone.
struct Unescaped {
    text: String,
    /// Where each escape ends, here and in the original.
    ends: Vec<(usize, usize)>,
}

/// Gives the character that a text starts with an escape of, and that escape's length.
type Escape = fn(&str) -> Option<(char, usize)>;

impl Unescaped {
    /// `None` if `original` has no escape. Each starts with one of `marks`.
    fn of(original: &str, marks: &[char], escape: Escape) -> Option<Unescaped> {
        let (mut text, mut ends, mut done) = (String::new(), Vec::new(), 0);
        for (start, _) in original.match_indices(marks) {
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

    /// What was `found` here, at its place in the original.
    fn locate<'a>(&self, found: Vec<Found<'a>>) -> impl Iterator<Item = Found<'a>> {
        found.into_iter().map(|found| {
            let range = self.origin(found.range.start)..self.origin(found.range.end);
            Found { range, ..found }
        })
    }

    fn origin(&self, offset: usize) -> usize {
        let before = self.ends.partition_point(|(here, _)| *here <= offset);
        self.ends[..before].last().map_or(offset, |(here, there)| offset - here + there)
    }
}

fn url_escape(text: &str) -> Option<(char, usize)> {
    if text.starts_with('+') {
        return Some((' ', 1));
    }
    let mut utf8 = Vec::new();
    for start in [0, 3, 6, 9] {
        utf8.push(u8::from_str_radix(text.get(start..start + 3)?.strip_prefix('%')?, 16).ok()?);
        if let Ok(character) = str::from_utf8(&utf8) {
            return Some((character.chars().next()?, start + 3));
        }
    }
    None
}

fn json_escape(text: &str) -> Option<(char, usize)> {
    // `\n`, `\u00e9`, or a surrogate pair.
    [2, 6, 12].into_iter().find_map(|length| {
        let character = serde_json::from_str(&format!("\"{}\"", text.get(..length)?)).ok()?;
        Some((character, length))
    })
}

fn html_escape(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take("&#x0010FFFF;".len()).position(|byte| byte == b';')?;
    let character = match &text[1..end] {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        number => {
            let number = number.strip_prefix('#')?;
            let (digits, radix) =
                number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
            char::from_u32(u32::from_str_radix(digits, radix).ok()?)?
        }
    };
    Some((character, end + 1))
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
    fn a_text_is_found_as_a_url_writes_it() {
        let mut finder = Finder::default();
        finder.insert("a b+/é".into());
        for spelling in ["a%20b%2B%2F%C3%A9", "a%20b+/%c3%a9", "a+b%2B%2F%C3%A9", r"a%20b+\/é"] {
            assert_eq!(marked(&finder, &format!("5%&k={spelling}%")), "5%&k=[7]%");
        }
    }
}
