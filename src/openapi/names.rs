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
    const KEPT: [&str; 8] = ["ss", "us", "is", "alias", "saas", "cors", "series", "news"];
    const ENDINGS: [(&str, &str); 11] = [
        ("people", "person"),
        ("aliases", "alias"),
        ("statuses", "status"),
        ("caches", "cache"),
        ("cookies", "cookie"),
        ("sses", "ss"),
        ("xes", "x"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("ies", "y"),
        ("s", ""),
    ];
    let name = snake_case(segment);
    // A word with no vowel is an abbreviation, such as dns.
    let is_word =
        name.rsplit('_').next().is_some_and(|last| last.contains(['a', 'e', 'i', 'o', 'u', 'y']));
    if !is_word || KEPT.iter().any(|ending| name.ends_with(ending)) {
        return name;
    }
    let changed =
        ENDINGS.iter().find_map(|(old, new)| Some(name.strip_suffix(old)?.to_owned() + new));
    changed.unwrap_or(name)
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
        let is_unique = |tail: &String| self.0.get(tail) == Some(&1) && !namespace.has(tail);
        tails(words).find(is_unique).or_else(|| tails(words).last()).unwrap_or_default()
    }
}

/// Whether an attribute called `name` is likely to hold a secret.
pub fn is_secret(name: &str) -> bool {
    const ENDINGS: [&str; 13] = [
        "password",
        "passwd",
        "passphrase",
        "secret",
        "token",
        "credential",
        "credentials",
        "apikey",
        "api_key",
        "private_key",
        "secret_key",
        "access_key",
        "authorization_header",
    ];
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}
