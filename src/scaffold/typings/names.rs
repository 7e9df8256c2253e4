//! Names for generated types.

use std::collections::HashSet;

use crate::schema::Kind;

/// What generated code uses itself, in any of the languages.
const BUILT_IN: &str = "Any Array Computed Dynamic False Model None Number Option Record Self \
    String True TypedDict Vec WriteOnly";

/// `snake_case` or `kebab-case` as a type's name in any of the languages.
pub fn camel_case(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// The name for the object of a declared type. Each kind has names of its own.
pub fn of_type(kind: Kind, name: &str) -> String {
    camel_case(name) + &camel_case(if kind == Kind::Resource { "" } else { kind.keyword() })
}

/// Whether `name` can stand as a field's name, where the words of `reserved` can't.
pub fn is_plain(name: &str, reserved: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !reserved.split(' ').any(|word| word == name)
}

/// The names that are in use.
#[derive(Default)]
pub struct Taken(HashSet<String>);

impl Taken {
    /// `wanted`, or the nearest name that is free.
    pub fn claim(&mut self, wanted: &str) -> String {
        let stem = if is_plain(wanted, BUILT_IN) { wanted.into() } else { format!("Type{wanted}") };
        let mut names = [stem.clone()].into_iter().chain((2_u64..).map(|n| format!("{stem}{n}")));
        names.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}
