//! One level of a JSON Schema, and how `allOf` and unions combine several.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use indexmap::{IndexMap, IndexSet};

use super::document::Node;
use crate::value::{Number, Value, tree::Tree};

/// A longer `enum` is left to the API.
const MOST_CHOICES: usize = 1000;
/// The keywords that say something of a value, and nothing of its structure.
const KEYWORDS: [&str; 18] = [
    "description",
    "format",
    "pattern",
    "default",
    "example",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "uniqueItems",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-patch-merge-key",
];
const SECRET_FLAGS: [&str; 4] = ["writeOnly", "x-sensitive", "x-secret", "x-ms-secret"];

/// What sort of JSON a schema allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JsonType {
    /// The schema doesn't say.
    #[default]
    Unstated,
    Bool,
    Integer,
    Number,
    String,
    Array,
    Object,
    /// A union of several sorts.
    Mixed,
}

impl JsonType {
    pub fn is_scalar(self) -> bool {
        matches!(self, JsonType::Bool | JsonType::String) || self.is_number()
    }

    pub fn is_number(self) -> bool {
        matches!(self, JsonType::Integer | JsonType::Number)
    }

    pub fn is_definite(self) -> bool {
        !matches!(self, JsonType::Unstated | JsonType::Mixed)
    }

    /// Whether a value that was written for one may suit the other.
    pub fn is_like(self, other: JsonType) -> bool {
        self.or(other) != JsonType::Mixed || !self.is_definite() || !other.is_definite()
    }

    /// The type that holds both.
    fn or(self, other: JsonType) -> JsonType {
        match self == other {
            true => self,
            false if self.is_number() && other.is_number() => JsonType::Number,
            false => JsonType::Mixed,
        }
    }
}

/// A schema that may not have been read yet.
#[derive(Clone)]
pub enum JsonSchema<'d> {
    Written(Node<'d>),
    /// What several schemas say of one property, or of their elements.
    Combined(Rc<Combination<'d>>),
}

pub struct Combination<'d> {
    pub is_union: bool,
    pub parts: Vec<JsonSchema<'d>>,
    pub resolved: OnceCell<SchemaRef<'d>>,
}

pub type SchemaRef<'d> = Rc<ResolvedSchema<'d>>;

/// The top level of a schema.
#[derive(Clone, Default)]
pub struct ResolvedSchema<'d> {
    pub ty: JsonType,
    pub properties: IndexMap<&'d str, JsonSchema<'d>>,
    pub required: BTreeSet<&'d str>,
    /// The properties that only some variants of a union have, and whether all those require it.
    pub in_variants: BTreeMap<&'d str, bool>,
    /// The properties that show which variant an object is.
    pub selectors: BTreeSet<&'d str>,
    /// An array's items, or a map's values.
    pub element: Option<JsonSchema<'d>>,
    /// Its `enum`, without null.
    pub choices: Rc<IndexSet<Value>>,
    pub is_nullable: bool,
    /// It allows no members but its properties.
    pub is_closed: bool,
    /// Its format or a flag says that it is a secret.
    pub is_marked_secret: bool,
    /// The places that declare its properties. Two with the same are the same schema.
    pub origins: BTreeSet<*const Tree>,
    /// The schemas that its discriminator chooses among, which are not part of it yet.
    pub subtypes: Rc<[Node<'d>]>,
    pub with_subtypes: OnceCell<SchemaRef<'d>>,
    keywords: BTreeMap<&'static str, &'d Tree>,
}

/// The start of a description, which is all that a guess needs, however long the rest is.
pub fn opening(text: &str, characters: usize) -> &str {
    &text[..text.char_indices().nth(characters).map_or(text.len(), |(end, _)| end)]
}

impl<'d> ResolvedSchema<'d> {
    pub fn of_type(ty: JsonType) -> ResolvedSchema<'d> {
        ResolvedSchema { ty, ..ResolvedSchema::default() }
    }

    /// The value of one of [`KEYWORDS`].
    pub fn keyword(&self, name: &str) -> &'d Tree {
        self.keywords.get(name).copied().unwrap_or(&Tree::Null)
    }

    pub fn has(&self, flag: &str) -> bool {
        matches!(self.keyword(flag), Tree::Bool(true))
    }

    pub fn number(&self, keyword: &str) -> Option<&'d Number> {
        if let Tree::Number(number) = self.keyword(keyword) { Some(number) } else { None }
    }

    pub fn description(&self) -> &'d str {
        self.keyword("description").text()
    }

    /// The one value that it can have.
    pub fn constant(&self) -> Option<&Value> {
        self.choices.first().filter(|_| self.choices.len() == 1)
    }

    pub fn is_file(&self) -> bool {
        self.keyword("format").text() == "binary"
    }

    /// Whether it is an object with named members.
    pub fn is_record(&self) -> bool {
        self.ty == JsonType::Object && !self.properties.is_empty()
    }

    pub fn is_same(&self, other: &ResolvedSchema) -> bool {
        !self.origins.is_empty() && self.origins == other.origins
    }

    /// How many of its properties `other` has too.
    pub fn shared_with(&self, other: &ResolvedSchema) -> usize {
        self.properties.keys().filter(|name| other.properties.contains_key(*name)).count()
    }

    /// Whether it describes `object`, and not a task or a report: that has most of its properties.
    pub fn is_about(&self, object: &ResolvedSchema) -> bool {
        2 * self.shared_with(object) >= self.properties.len()
    }

    /// What `node` says by itself, apart from the schemas that it combines.
    pub fn of(node: Node<'d>) -> ResolvedSchema<'d> {
        let keywords = KEYWORDS.iter().filter(|keyword| node.get(keyword).exists());
        let choices = node.get("enum").items().chain([node.get("const")]);
        let elements = ["items", "additionalProperties"].map(|key| node.get(key));
        let properties = node.get("properties");
        let types = || node.get("type").items().chain([node.get("type")]).map(Node::text);
        let is_any = |flags: &[&str]| flags.iter().any(|flag| node.get(flag).is_true());
        let mut schema = ResolvedSchema {
            properties: properties.members().map(|(n, p)| (n, JsonSchema::Written(p))).collect(),
            required: node.get("required").items().map(Node::text).collect(),
            element: elements
                .into_iter()
                .find(|element| element.members().next().is_some())
                .map(JsonSchema::Written),
            choices: Rc::new(choices.filter_map(|choice| choice.tree.scalar()).collect()),
            is_nullable: is_any(&["nullable", "x-nullable"]) || types().any(|name| name == "null"),
            is_closed: *node.get("additionalProperties").tree == Tree::Bool(false),
            is_marked_secret: is_any(&SECRET_FLAGS) || node.get("format").text() == "password",
            keywords: keywords.map(|keyword| (*keyword, node.get(keyword).tree)).collect(),
            ..ResolvedSchema::default()
        };
        // In Swagger 2.0 the discriminator is only a name.
        let discriminator =
            [node.get("discriminator"), node.get("discriminator").get("propertyName")];
        schema
            .selectors
            .extend(discriminator.map(Node::text).into_iter().filter(|n| !n.is_empty()));
        if !schema.properties.is_empty() {
            schema.origins.insert(properties.tree);
        }
        let named = types().filter_map(|name| match name {
            "boolean" => Some(JsonType::Bool),
            "integer" => Some(JsonType::Integer),
            "number" => Some(JsonType::Number),
            "string" | "file" => Some(JsonType::String),
            "array" => Some(JsonType::Array),
            "object" => Some(JsonType::Object),
            _ => None,
        });
        schema.ty = named.reduce(JsonType::or).unwrap_or(match schema.choices.first() {
            _ if node.get("items").exists() => JsonType::Array,
            _ if !schema.properties.is_empty() || schema.element.is_some() => JsonType::Object,
            Some(Value::String(_)) => JsonType::String,
            _ => JsonType::Unstated,
        });
        if schema.choices.len() > MOST_CHOICES {
            schema.choices = Rc::default();
        }
        schema
    }

    /// The members and elements of all `parts`, which are the variants of a union or else all hold.
    fn gather(parts: &[SchemaRef<'d>], is_union: bool) -> ResolvedSchema<'d> {
        let combine = |mut parts: Vec<JsonSchema<'d>>| {
            // Subtypes repeat what they inherit.
            parts.dedup_by(|a, b| match (a, b) {
                (JsonSchema::Written(a), JsonSchema::Written(b)) => std::ptr::eq(a.tree, b.tree),
                _ => false,
            });
            if parts.len() < 2 {
                return parts.pop();
            }
            let combination = Combination { is_union, parts, resolved: OnceCell::new() };
            Some(JsonSchema::Combined(combination.into()))
        };
        let mut properties: IndexMap<&str, Vec<JsonSchema>> = IndexMap::new();
        for (name, schema) in parts.iter().flat_map(|part| &part.properties) {
            properties.entry(name).or_default().push(schema.clone());
        }
        ResolvedSchema {
            properties: properties
                .into_iter()
                .filter_map(|(name, parts)| Some((name, combine(parts)?)))
                .collect(),
            in_variants: parts.iter().flat_map(|part| part.in_variants.clone()).collect(),
            selectors: parts.iter().flat_map(|part| &part.selectors).copied().collect(),
            element: combine(parts.iter().filter_map(|part| part.element.clone()).collect()),
            origins: parts.iter().flat_map(|part| &part.origins).copied().collect(),
            is_nullable: parts.iter().any(|part| part.is_nullable),
            is_closed: parts.iter().any(|part| part.is_closed),
            is_marked_secret: parts.iter().any(|part| part.is_marked_secret),
            ..ResolvedSchema::default()
        }
    }

    /// An `allOf`. Of two that set a keyword, the first counts.
    pub fn all(parts: &[SchemaRef<'d>]) -> ResolvedSchema<'d> {
        let types = || parts.iter().map(|part| part.ty);
        let stated = types().rfind(|ty| ty.is_definite());
        let choices = parts.iter().map(|part| &part.choices).filter(|choices| !choices.is_empty());
        let subtypes = parts.iter().map(|part| &part.subtypes).find(|all| !all.is_empty());
        ResolvedSchema {
            ty: stated.or(types().find(|ty| *ty == JsonType::Mixed)).unwrap_or_default(),
            required: parts.iter().flat_map(|part| &part.required).copied().collect(),
            choices: choices.into_iter().next().cloned().unwrap_or_default(),
            subtypes: subtypes.cloned().unwrap_or_default(),
            keywords: parts.iter().rev().flat_map(|part| part.keywords.clone()).collect(),
            ..ResolvedSchema::gather(parts, false)
        }
    }

    /// A `oneOf` or an `anyOf`.
    pub fn union(all: &[SchemaRef<'d>]) -> ResolvedSchema<'d> {
        // Beside other types, the empty string is how a form says null.
        let is_blank = |part: &ResolvedSchema| part.constant().and_then(Value::as_str) == Some("");
        let mut parts = all.to_vec();
        parts.retain(|part| part.ty != JsonType::Unstated && !is_blank(part));
        let (objects, others): (Vec<_>, Vec<_>) =
            parts.iter().partition(|part| part.properties.contains_key("id"));
        if let [id] = others[..]
            && !objects.is_empty()
            && matches!(id.ty, JsonType::String | JsonType::Integer)
        {
            return ResolvedSchema::clone(id);
        }
        let mut union = ResolvedSchema::gather(&parts, true);
        union.is_nullable = all.iter().any(|part| part.is_nullable);
        if let Some(first) = parts.first() {
            union.ty = parts.iter().fold(first.ty, |ty, part| ty.or(part.ty));
            union.required = first.required.clone();
            union.required.retain(|name| parts.iter().all(|part| part.required.contains(name)));
            union.keywords = first.keywords.clone();
            union.keywords.retain(|name, value| {
                let is_same = |other: &Tree| std::ptr::eq(other, *value) || other == *value;
                *name == "description" || parts.iter().all(|part| is_same(part.keyword(name)))
            });
            union.subtypes = if parts.len() == 1 { first.subtypes.clone() } else { Rc::default() };
        }
        for name in union.properties.keys() {
            if !parts.iter().all(|part| part.properties.contains_key(name)) {
                union.in_variants.entry(name).or_insert(false);
            }
        }
        // A variant may also be no more than a list of the properties that it requires.
        let required = all.iter().flat_map(|part| &part.required);
        for name in required.filter(|name| !union.required.contains(*name)) {
            if !union.properties.contains_key(name) || union.in_variants.contains_key(name) {
                let mut holders = parts.iter().filter(|part| part.properties.contains_key(name));
                union.in_variants.insert(name, holders.all(|part| part.required.contains(name)));
            }
        }
        let has_blank = all.iter().any(|part| is_blank(part));
        if has_blank {
            union.keywords.retain(|name, _| !["pattern", "minLength"].contains(name));
        }
        let count: usize = parts.iter().map(|part| part.choices.len()).sum();
        if count <= MOST_CHOICES && parts.iter().all(|part| !part.choices.is_empty()) {
            let blank = (has_blank && union.ty == JsonType::String).then(|| Value::string(""));
            union.choices = match (&parts[..], blank) {
                ([only], None) => only.choices.clone(),
                (_, blank) => {
                    let choices = parts.iter().flat_map(|part| part.choices.iter().cloned());
                    Rc::new(choices.chain(blank).collect())
                }
            };
        }
        union
    }
}
