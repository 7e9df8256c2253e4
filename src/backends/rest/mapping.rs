//! Which member of the API's JSON each attribute is.

use std::collections::BTreeMap;

use heck::{ToKebabCase, ToLowerCamelCase, ToUpperCamelCase};

use super::declared::reads;
use crate::{
    expression::Expression,
    schema::{Attribute, Block, Contains},
    value::Text,
};

/// The key `names`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is named for its spelling")]
pub enum Casing {
    #[default]
    Unchanged,
    Camel,
    Pascal,
    Kebab,
}

impl Casing {
    /// The choices, with their names in a manifest.
    pub const NAMES: [(Casing, &str); 3] = [
        (Casing::Camel, "camelCase"),
        (Casing::Pascal, "PascalCase"),
        (Casing::Kebab, "kebab-case"),
    ];

    /// The JSON name of an attribute called `name`.
    pub fn spell(self, name: &str) -> Text {
        match self {
            Casing::Unchanged => name.into(),
            Casing::Camel => name.to_lower_camel_case().into(),
            Casing::Pascal => name.to_upper_camel_case().into(),
            Casing::Kebab => name.to_kebab_case().into(),
        }
    }
}

/// How the objects of one type look in JSON.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// The spelling of members that no `field` names.
    pub casing: Casing,
    /// The type as a whole, whose `inner` has its attributes.
    pub keys: AttributeKeys,
    /// The attributes in create's path or query, which its body leaves out.
    pub in_url: Vec<Text>,
}

/// The keys that only a REST type's attribute has.
#[derive(Clone, Debug, Default)]
pub struct AttributeKeys {
    /// Its JSON name. `Some(None)` is `field = null`.
    pub field: Option<Option<Text>>,
    /// Its value in an answer.
    pub from: Option<Expression>,
    /// Create neither sends nor reads it.
    pub after_create: bool,
    /// It is a `json` string that travels parsed.
    pub is_parsed: bool,
    /// The attributes inside it that have any of these keys.
    pub inner: BTreeMap<Text, AttributeKeys>,
}

impl AttributeKeys {
    /// Whether it says nothing.
    pub fn is_empty(&self) -> bool {
        let AttributeKeys { field, from, after_create, is_parsed, inner } = self;
        field.is_none() && from.is_none() && !after_create && !is_parsed && inner.is_empty()
    }

    /// The keys of the attribute `name` inside this one.
    pub fn of(&self, name: &str) -> &AttributeKeys {
        static NONE: AttributeKeys = AttributeKeys {
            field: None,
            from: None,
            after_create: false,
            is_parsed: false,
            inner: BTreeMap::new(),
        };
        self.inner.get(name).unwrap_or(&NONE)
    }
}

impl Mapping {
    /// The JSON name of an attribute that has `keys`, unless it is neither sent nor read.
    pub(super) fn name(&self, attribute: &Attribute, keys: &AttributeKeys) -> Option<Text> {
        match &keys.field {
            _ if attribute.internal => None,
            Some(field) => field.clone(),
            None => Some(self.casing.spell(&attribute.name)),
        }
    }

    /// The same, for a top-level attribute.
    pub(super) fn member(&self, attribute: &Attribute) -> Option<Text> {
        self.name(attribute, self.keys.of(&attribute.name))
    }

    /// Whether a result can give `attribute` its value.
    pub(super) fn is_readable(&self, attribute: &Attribute) -> bool {
        let keys = self.keys.of(&attribute.name);
        let has_source = match &keys.from {
            Some(from) => reads(from, &["object"]),
            None => self.name(attribute, keys).is_some(),
        };
        has_source && !attribute.write_only && !attribute.is_unreadable()
    }

    /// Adds each name that a sensitive attribute of `block` may have in JSON, at any depth.
    pub(super) fn secret_names(&self, block: &Block, keys: &AttributeKeys, names: &mut Vec<Text>) {
        for attribute in block.attributes().iter().filter(|own| own.contains(Contains::SECRET)) {
            let keys = keys.of(&attribute.name);
            if attribute.is_secret() {
                names.push(attribute.name.clone());
                names.extend(self.name(attribute, keys));
                let read = keys.from.iter().flat_map(Expression::references);
                let read = read.filter(|read| read.variable == "object" || read.path.len() > 1);
                names.extend(read.filter_map(|mut read| read.path.pop()));
            } else if let Some(inner) = attribute.shape.block() {
                self.secret_names(inner, keys, names);
            }
        }
    }
}
