//! A fault in a schema, and what collects them.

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
pub(super) struct Within {
    pub depth: usize,
    pub set: bool,
    pub multiset: bool,
    /// A list or set with no `key`, whose elements can't be told apart once they change.
    pub keyless: bool,
    pub replace: bool,
    /// A resource whose `version` is 0.
    pub first_version: bool,
    /// A resource whose `identity_version` is 0.
    pub first_identity_version: bool,
    pub nested_attribute: bool,
    pub plain_type: bool,
}

pub(super) struct SchemaChecker {
    pub place: SchemaPlace,
    pub path: Vec<Text>,
    pub faults: Vec<SchemaError>,
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

impl SchemaChecker {
    pub fn at(place: SchemaPlace) -> SchemaChecker {
        SchemaChecker { place, path: Vec::new(), faults: Vec::new() }
    }

    pub fn refuse(&mut self, key: &'static str, message: impl Into<String>) {
        let (place, path) = (self.place.clone(), self.path.clone());
        self.faults.push(SchemaError { place, path, key, message: message.into() });
    }

    pub fn refuse_if(&mut self, broken: bool, key: &'static str, message: &str) {
        if broken {
            self.refuse(key, message);
        }
    }

    pub fn name(&mut self, name: &str) {
        let message = "users can't write this name; use letters, digits and underscores";
        self.refuse_if(!is_identifier(name), "", message);
    }
}
