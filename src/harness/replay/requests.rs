//! Whether the HTTP requests of a live call mean the same as the recorded ones.

use std::{
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use regex::Regex;

use super::compare::Comparer;
use crate::{
    backends::rest::RoundTrip,
    harness::fields::{field, text_of},
    value::{PathRef, Text, Value},
};

/// A mismatch in the sequence shows this many requests of each side.
const MOST_LISTED: usize = 4;
/// A longer list is compared only in its order, since every pair of elements is tried.
const LONGEST_RESORTED: usize = 1000;
const LONGEST_SHOWN: usize = 300;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("REDACTED[0-9]{8}").expect("the pattern is fixed"));

/// Where two requests differ, and what the recorded and the live one have there.
pub type Mismatch = (String, [String; 2]);

/// What the API answered in the recording, and what it answered there this time: IDs, ETags,
/// cursors. A later request may carry the second in place of the first.
pub type Answered = HashSet<(Text, Text)>;

/// Compares the requests of one call.
pub struct Requests<'a> {
    pub comparer: &'a Comparer<'a>,
    pub answered: &'a mut Answered,
}

impl Requests<'_> {
    /// Where they differ.
    pub fn compare(mut self, recorded: &[RoundTrip], live: &[RoundTrip]) -> Vec<Mismatch> {
        let (mut found, root) = (Vec::new(), PathRef::Attribute(&PathRef::Root, "requests"));
        if self.comparer.ignores(&root) {
            return found;
        }
        // A token expires by the clock, so logins are compared only where both sides have one.
        let logins = recorded.iter().find(|e| e.is_login).zip(live.iter().find(|e| e.is_login));
        let (recorded, live) = (without_repeats(recorded), without_repeats(live));
        let pairs = logins.into_iter().chain(recorded.iter().copied().zip(live.iter().copied()));
        let mut alike = 0;
        for (a, b) in pairs {
            if !a.is_login && !self.is_same_text(&a.line, &b.line) {
                break;
            }
            alike += usize::from(!a.is_login);
            let mut differences = Vec::new();
            self.differ(&a.request, &b.request, &root, &mut differences);
            found.extend(differences.into_iter().map(|(path, sides)| {
                (format!("{}: {}", a.line, path.trim_start_matches("requests.")), sides)
            }));
            self.learn(&a.response, &b.response);
        }
        if alike < recorded.len().max(live.len()) {
            found.push(("requests".into(), [&recorded, &live].map(|side| listed(&side[alike..]))));
        }
        found
    }

    fn differ(&self, recorded: &Value, live: &Value, at: &PathRef, found: &mut Vec<Mismatch>) {
        let mut note = |at: &PathRef, sides: [Option<&Value>; 2]| {
            if !self.comparer.ignores(at) {
                found.push((at.path().to_string(), sides.map(shown)));
            }
        };
        let is_alike = |a: &Value, b: &Value| {
            let mut found = Vec::new();
            self.differ(a, b, &PathRef::Index(at, 0), &mut found);
            found.is_empty()
        };
        match (recorded, live) {
            _ if recorded == live || self.comparer.ignores(at) => {}
            (Value::Object(a), Value::Object(b)) => {
                let live_name = |name: &Text| self.comparer.bindings.name_in(b, name);
                let paired: BTreeSet<Text> = a.names().iter().map(live_name).collect();
                for (name, added) in b.iter().filter(|(name, _)| !paired.contains(*name)) {
                    note(&PathRef::Attribute(at, name), [None, Some(added)]);
                }
                for (name, lost) in a.iter().filter(|(name, _)| b.get(&live_name(name)).is_none()) {
                    note(&PathRef::Attribute(at, name), [Some(lost), None]);
                }
                for (name, value) in a.iter() {
                    if let Some(partner) = b.get(&live_name(name)) {
                        self.differ(value, partner, &PathRef::Attribute(at, name), found);
                    }
                }
            }
            (Value::List(a), Value::List(b)) if a.len() == b.len() => {
                // A set is sent sorted, and other IDs or placeholders sort differently.
                let is_resorted = a.len() <= LONGEST_RESORTED
                    && a.iter().any(|item| !b.contains(item))
                    && a.iter().all(|item| b.iter().any(|other| is_alike(item, other)))
                    && b.iter().all(|item| a.iter().any(|other| is_alike(other, item)));
                for (index, (a, b)) in a.iter().zip(b.iter()).enumerate().filter(|_| !is_resorted) {
                    self.differ(a, b, &PathRef::Index(at, index), found);
                }
            }
            _ => {
                let is_same_kind = recorded.as_str().is_some() == live.as_str().is_some();
                let texts = text_of(recorded).zip(text_of(live)).filter(|_| is_same_kind);
                if !texts.is_some_and(|(a, b)| self.is_same_text(&a, &b)) {
                    note(at, [Some(recorded), Some(live)]);
                }
            }
        }
    }

    fn is_same_text(&self, recorded: &Text, live: &Text) -> bool {
        let stands_for = |a: &str, b: &str| {
            a == b
                || self.answered.contains(&(a.into(), b.into()))
                || self.comparer.bindings.stands_for(a, b)
        };
        // Basic authentication has a placeholder in base64.
        let is_encoded = |a: &str, b: &str| {
            let masked = from_base64(a).filter(|text| PLACEHOLDER.is_match(text));
            masked.zip(from_base64(b)).is_some_and(|(a, b)| self.is_same_text(&a, &b))
        };
        let last_words = recorded.rsplit_once(' ').zip(live.rsplit_once(' '));
        if is_encoded(recorded, live)
            || last_words.is_some_and(|(a, b)| a.0 == b.0 && is_encoded(a.1, b.1))
        {
            return true;
        }
        let expected = self.comparer.bindings.key(recorded);
        let (ours, theirs) = (words(&expected), words(live));
        stands_for(recorded, live)
            || (ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| stands_for(a, b)))
            || self.comparer.sent.is_some_and(|sent| fits_placeholders(&expected, live, sent))
    }

    fn learn(&mut self, recorded: &Value, live: &Value) {
        if let Some((a, b)) = text_of(recorded).zip(text_of(live)).filter(|(a, b)| a != b) {
            let (ours, theirs) = (words(&a), words(&b));
            let pairs =
                ours.iter().zip(&theirs).filter(|(a, b)| ours.len() == theirs.len() && a != b);
            self.answered.extend(pairs.map(|(a, b)| (Text::from(*a), Text::from(*b))));
            self.answered.insert((a, b));
        }
        for (index, child) in recorded.children().iter().enumerate() {
            let name = recorded.fields().map(|fields| &fields.names()[index]);
            self.learn(child, name.map_or(live.child(index), |name| field(live, name)));
        }
    }
}

/// Leaves out logins, and each request that was only made again: a poll, or one that was refused.
fn without_repeats(exchanges: &[RoundTrip]) -> Vec<&RoundTrip> {
    let mut kept: Vec<&RoundTrip> = Vec::new();
    for next in exchanges.iter().filter(|exchange| !exchange.is_login) {
        kept.pop_if(|last| {
            let status = field(&last.response, "status").as_number().and_then(|code| code.to_i64());
            let is_poll = last.line.starts_with("GET ") && last.request == next.request;
            last.line == next.line && (is_poll || !matches!(status, Some(200..400)))
        });
        kept.push(next);
    }
    kept
}

fn from_base64(text: &str) -> Option<Text> {
    Some(String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?.into())
}

/// The segments of a path or a URL, and the words of a header.
fn words(text: &str) -> Vec<&str> {
    text.split_inclusive(['/', ' ', '?', '&', '='])
        .flat_map(|word| {
            let (word, mark) =
                word.split_at(word.trim_end_matches(['/', ' ', '?', '&', '=']).len());
            [word, mark]
        })
        .collect()
}

/// A secret that no configuration has `sent` is a token, or was derived, and so may be any text.
fn fits_placeholders(recorded: &str, live: &str, sent: &HashSet<Text>) -> bool {
    let literal = regex::escape(recorded);
    let pattern = PLACEHOLDER.replace_all(&literal, |found: &regex::Captures| {
        if sent.contains(&found[0]) { found[0].to_owned() } else { ".+".into() }
    });
    pattern != literal
        && Regex::new(&format!("^(?s){pattern}$")).is_ok_and(|all| all.is_match(live))
}

fn shown(value: Option<&Value>) -> String {
    match value.map(Value::to_string) {
        None => "(not sent)".into(),
        // A secret that was cut could not be masked.
        Some(text) if text.len() > LONGEST_SHOWN => format!("({} bytes)", text.len()),
        Some(text) => text,
    }
}

fn listed(requests: &[&RoundTrip]) -> String {
    let mut lines: Vec<&str> = requests.iter().take(MOST_LISTED).map(|e| e.line.as_str()).collect();
    lines.extend((requests.len() > MOST_LISTED).then_some("…"));
    if lines.is_empty() { "(not sent)".into() } else { lines.join(", ") }
}
