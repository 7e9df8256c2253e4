//! Finds what an engine would refuse in a schema, and what could never work.
//!
//! Every fault is collected, each with the path and the key that it lies in, so that a manifest can
//! show it at its line.

mod attribute;
mod habits;
mod provider;

use std::fmt;

use crate::{schema::Kind, value::Text};

/// The declaration that a fault lies in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SchemaPlace {
    /// The `provider` block.
    Provider,
    /// Its `provider_meta` block.
    Meta,
    /// A resource, data source or other type.
    Type(Kind, Text),
    /// A function.
    Function(Text),
}

/// A fault in a schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    /// The declaration.
    pub place: SchemaPlace,
    /// The names of the attributes, blocks or parameters that lead to it.
    pub path: Vec<Text>,
    /// The manifest key at fault, or `""` for the declaration as a whole.
    pub key: &'static str,
    /// The fault and its remedy.
    pub message: String,
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            SchemaPlace::Provider => f.write_str("provider")?,
            SchemaPlace::Meta => f.write_str("provider_meta")?,
            SchemaPlace::Type(kind, name) => write!(f, "{} {name}", kind.keyword())?,
            SchemaPlace::Function(name) => write!(f, "function {name}")?,
        }
        self.path.iter().try_for_each(|name| write!(f, ".{name}"))?;
        write!(f, ": {}", self.message)
    }
}

/// What surrounds an attribute.
#[derive(Clone, Copy, Default)]
struct Within {
    depth: usize,
    set: bool,
    multiset: bool,
    /// A list or set with no `key`, whose elements can't be told apart once they change.
    keyless: bool,
    replace: bool,
    /// A resource whose `version` is 0.
    first_version: bool,
    /// A resource whose `identity_version` is 0.
    first_identity_version: bool,
    nested_attribute: bool,
    plain_type: bool,
}

struct SchemaChecker {
    place: SchemaPlace,
    path: Vec<Text>,
    faults: Vec<SchemaError>,
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

impl SchemaChecker {
    fn at(place: SchemaPlace) -> SchemaChecker {
        SchemaChecker { place, path: Vec::new(), faults: Vec::new() }
    }

    fn refuse(&mut self, key: &'static str, message: impl Into<String>) {
        let (place, path) = (self.place.clone(), self.path.clone());
        self.faults.push(SchemaError { place, path, key, message: message.into() });
    }

    fn refuse_if(&mut self, broken: bool, key: &'static str, message: &str) {
        if broken {
            self.refuse(key, message);
        }
    }

    fn name(&mut self, name: &str) {
        let message = "users can't write this name; use letters, digits and underscores";
        self.refuse_if(!is_identifier(name), "", message);
    }
}
