//! The objects in a generated manifest's expressions.

use indexmap::IndexMap;

use crate::value::{Text, hcl};

/// The members of an object, with values that are HCL already.
pub type Entries = IndexMap<Text, String>;

pub fn object(entries: &Entries) -> String {
    hcl::object(entries.iter().map(|(name, value)| (name, value.clone())))
}

pub fn object_if_any(entries: &Entries) -> Option<String> {
    (!entries.is_empty()).then(|| object(entries))
}
