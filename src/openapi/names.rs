//! Names for types and attributes. Whatever the document says, they have only a-z, 0-9 and `_`.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;

/// Names stay short enough for any file system.
const LONGEST: usize = 80;

pub fn snake_case(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), " ").to_snake_case();
    if name.is_empty() { "unnamed".into() } else { name.chars().take(LONGEST).collect() }
}

/// Whether `name` could be one that was given to a type.
pub fn is_type_name(name: &str) -> bool {
    !name.is_empty()
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
}

/// `name`, or with the type's name before it where the engine's language can't take it as it is.
pub fn attribute_name(name: &str, type_name: &str) -> String {
    const RESERVED: [&str; 7] =
        ["count", "for_each", "depends_on", "provider", "lifecycle", "connection", "provisioner"];
    match RESERVED.contains(&name) || name.starts_with(char::is_numeric) {
        true if type_name.starts_with(char::is_numeric) => format!("_{type_name}_{name}"),
        true => format!("{type_name}_{name}"),
        false => name.into(),
    }
}

/// A path's segment as a name, with its last word in the singular.
pub fn singular(segment: &str) -> String {
    // These only look like plurals, or are used as they are.
    const KEPT: &str = "aws dns ns tls sms mms cors saas paas ios macos os ecs eks rds sns sqs kms gcs \
        nfs cifs ldaps https rss tts dos ddos qos k8s kubernetes postgres redis jenkins prometheus \
        metadata media data schema criteria series status canvas alias radius as is us";
    let name = snake_case(segment);
    let (before, last) = name.split_at(name.rfind('_').map_or(0, |index| index + 1));
    let is_plural = last.ends_with('s') || ["people", "children"].contains(&last);
    if !is_plural || last.len() < 2 || KEPT.split_whitespace().any(|kept| kept == last) {
        return name;
    }
    format!("{before}{}", pluralizer::pluralize(last, 1, false))
}

/// Whether a path's segment says only which version of the API it is.
pub fn is_version(segment: &str) -> bool {
    segment.strip_prefix(['v', 'V']).unwrap_or(segment).starts_with(|c: char| c.is_ascii_digit())
        && segment.chars().all(|c| !c.is_ascii_alphabetic() || "vValphbet".contains(c))
}

/// The words that a type's name may be made of, from the fixed segments of its path.
pub fn type_words<'s>(segments: impl Iterator<Item = &'s str>) -> Vec<String> {
    let mut words: Vec<String> = segments.filter(|s| !is_version(s)).map(singular).collect();
    while words.len() > 1 && ["api", "rest"].contains(&words[0].as_str()) {
        words.remove(0);
    }
    words.dedup();
    words
}

/// `name`, then without its first word, and so on: `pet_id`, `id`.
pub fn name_tails(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.split_once('_')?.1))
}

/// Whether an API is likely to change the attribute `name` in every update.
pub fn is_volatile(name: &str) -> bool {
    let is_changing = |word: &str| {
        ["updated", "updater", "modified", "changed", "edited", "last", "latest", "etag"]
            .contains(&word)
    };
    let counters = ["resource_version", "generation", "revision", "lock_version", "update_time"];
    name.split('_').any(is_changing) && name != "last_name" || counters.contains(&name)
}

/// Whether the attribute `name` is an ID: the object's own, or that of one which it refers to.
pub fn is_reference(name: &str) -> bool {
    let is_passing =
        |word: &str| ["current", "active", "request", "version", "task"].contains(&word);
    let last = name.rsplit('_').next().unwrap_or_default();
    ["id", "uid", "uuid", "sid", "pk", "arn", "urn"].contains(&last)
        && !is_volatile(name)
        && !name.split('_').any(is_passing)
}

/// The names that are in use.
#[derive(Default)]
pub struct Namespace {
    taken: HashSet<String>,
    /// The last number that was tried after each name.
    numbers: HashMap<String, u64>,
}

impl Namespace {
    pub fn has(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// `wanted`, or else that with the next free number.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.into()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}

/// How many paths end in each run of words.
#[derive(Default)]
pub struct Tails(HashMap<String, usize>);

/// The last word, the last two, and so on.
fn tails(words: &[String]) -> impl Iterator<Item = String> {
    let all = (0..words.len()).rev().map(|first| words[first..].join("_"));
    all.take_while(|tail| tail.len() <= 2 * LONGEST)
}

impl Tails {
    pub fn add(&mut self, words: &[String]) {
        tails(words).for_each(|tail| *self.0.entry(tail).or_default() += 1);
    }

    /// The shortest tail of `words` that no other path has and that is free, or else the longest.
    pub fn shortest_unique(&self, words: &[String], namespace: &Namespace) -> String {
        // By itself, each of these would not say what the object is.
        const VAGUE: [&str; 6] = ["public", "manual", "saved", "update", "default", "resource"];
        let is_unique = |tail: &String| {
            self.0.get(tail) == Some(&1) && !namespace.has(tail) && !VAGUE.contains(&tail.as_str())
        };
        tails(words).find(is_unique).or_else(|| tails(words).last()).unwrap_or_default()
    }
}
