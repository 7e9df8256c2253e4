//! JSON Schemas, one level at a time, with `$ref`, `allOf` and unions worked out.
//!
//! Each is outlined once and only when it is asked for, so recursion and sharing cost nothing.

use std::{
    cell::{OnceCell, RefCell},
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};

use super::document::Node;
use crate::value::{Value, tree::Tree};

/// How deep `allOf`, `oneOf` and `anyOf` may lie inside one another.
const DEEPEST: usize = 64;
/// The keywords that say something of a value, and nothing of its structure.
const KEYWORDS: [&str; 13] = [
    "description",
    "format",
    "default",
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
];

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
        matches!(self, JsonType::Bool | JsonType::Integer | JsonType::Number | JsonType::String)
    }

    pub fn is_definite(self) -> bool {
        !matches!(self, JsonType::Unstated | JsonType::Mixed)
    }

    /// The type that holds both.
    fn or(self, other: JsonType) -> JsonType {
        match (self, other) {
            _ if self == other => self,
            (JsonType::Integer, JsonType::Number) | (JsonType::Number, JsonType::Integer) => {
                JsonType::Number
            }
            _ => JsonType::Mixed,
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
    is_union: bool,
    parts: Vec<JsonSchema<'d>>,
    outline: OnceCell<Rc<Outline<'d>>>,
}

/// The top level of a schema.
#[derive(Clone, Default)]
pub struct Outline<'d> {
    pub ty: JsonType,
    pub properties: IndexMap<&'d str, JsonSchema<'d>>,
    pub required: BTreeSet<&'d str>,
    /// An array's items, or a map's values.
    pub element: Option<JsonSchema<'d>>,
    /// Its `enum`, without null.
    pub choices: IndexSet<Value>,
    /// The places that declare its properties. Two outlines with the same are the same schema.
    pub origins: BTreeSet<*const Tree>,
    keywords: BTreeMap<&'static str, &'d Tree>,
}

impl<'d> Outline<'d> {
    /// The value of one of [`KEYWORDS`].
    pub fn keyword(&self, name: &str) -> &'d Tree {
        self.keywords.get(name).copied().unwrap_or(&Tree::Null)
    }

    pub fn has(&self, flag: &str) -> bool {
        matches!(self.keyword(flag), Tree::Bool(true))
    }

    /// Whether it is an object with named members.
    pub fn is_record(&self) -> bool {
        self.ty == JsonType::Object && !self.properties.is_empty()
    }

    pub fn is_same(&self, other: &Outline) -> bool {
        !self.origins.is_empty() && self.origins == other.origins
    }

    /// What `node` says by itself, apart from the schemas that it combines.
    fn of(node: Node<'d>) -> Outline<'d> {
        let keywords = KEYWORDS.iter().filter(|keyword| node.get(keyword).exists());
        let choices = node.get("enum").items().chain([node.get("const")]);
        let elements = ["items", "additionalProperties"].map(|key| node.get(key));
        let properties = node.get("properties");
        let mut outline = Outline {
            ty: JsonType::Unstated,
            properties: properties.members().map(|(n, p)| (n, JsonSchema::Written(p))).collect(),
            required: node.get("required").items().map(Node::text).collect(),
            element: elements
                .into_iter()
                .find(|e| e.members().next().is_some())
                .map(JsonSchema::Written),
            choices: choices.filter_map(|choice| choice.tree.scalar()).collect(),
            origins: BTreeSet::new(),
            keywords: keywords.map(|keyword| (*keyword, node.get(keyword).tree)).collect(),
        };
        if !outline.properties.is_empty() {
            outline.origins.insert(properties.tree);
        }
        let names = node.get("type").items().chain([node.get("type")]);
        let named = names.filter_map(|name| match name.text() {
            "boolean" => Some(JsonType::Bool),
            "integer" => Some(JsonType::Integer),
            "number" => Some(JsonType::Number),
            "string" => Some(JsonType::String),
            "array" => Some(JsonType::Array),
            "object" => Some(JsonType::Object),
            _ => None,
        });
        outline.ty = named.reduce(JsonType::or).unwrap_or(match outline.choices.first() {
            _ if node.get("items").exists() => JsonType::Array,
            _ if !outline.properties.is_empty() || outline.element.is_some() => JsonType::Object,
            Some(Value::String(_)) => JsonType::String,
            _ => JsonType::Unstated,
        });
        outline
    }

    /// The members and elements of all `parts`, which are the alternatives of a union or else all hold.
    fn gather(parts: &[Rc<Outline<'d>>], is_union: bool) -> Outline<'d> {
        let combine = |mut parts: Vec<JsonSchema<'d>>| match parts.len() {
            0 | 1 => parts.pop(),
            _ => {
                let combination = Combination { is_union, parts, outline: OnceCell::new() };
                Some(JsonSchema::Combined(combination.into()))
            }
        };
        let mut properties: IndexMap<&str, Vec<JsonSchema>> = IndexMap::new();
        for (name, schema) in parts.iter().flat_map(|part| &part.properties) {
            properties.entry(name).or_default().push(schema.clone());
        }
        Outline {
            properties: properties
                .into_iter()
                .filter_map(|(n, p)| Some((n, combine(p)?)))
                .collect(),
            element: combine(parts.iter().filter_map(|part| part.element.clone()).collect()),
            origins: parts.iter().flat_map(|part| &part.origins).copied().collect(),
            ..Outline::default()
        }
    }

    /// An `allOf`. Of two that set a keyword, the first counts.
    fn all(parts: &[Rc<Outline<'d>>]) -> Outline<'d> {
        let types = || parts.iter().map(|part| part.ty);
        let stated = types().rfind(|ty| ty.is_definite());
        let choices = parts.iter().map(|part| &part.choices).find(|choices| !choices.is_empty());
        Outline {
            ty: stated.or(types().find(|ty| *ty == JsonType::Mixed)).unwrap_or_default(),
            required: parts.iter().flat_map(|part| &part.required).copied().collect(),
            choices: choices.cloned().unwrap_or_default(),
            keywords: parts.iter().rev().flat_map(|part| part.keywords.clone()).collect(),
            ..Outline::gather(parts, false)
        }
    }

    /// A `oneOf` or an `anyOf`.
    fn union(mut parts: Vec<Rc<Outline<'d>>>) -> Outline<'d> {
        // Null is always allowed, and in a form the empty string stands for it.
        let is_blank = |part: &Outline| part.choices.iter().map(Value::as_str).eq([Some("")]);
        parts.retain(|part| part.ty != JsonType::Unstated && !is_blank(part));
        let (objects, others): (Vec<_>, Vec<_>) =
            parts.iter().partition(|part| part.properties.contains_key("id"));
        if let [id] = others[..]
            && !objects.is_empty()
            && matches!(id.ty, JsonType::String | JsonType::Integer)
        {
            return Outline::clone(id);
        }
        let Some(first) = parts.first() else { return Outline::default() };
        let mut union = Outline::gather(&parts, true);
        union.ty = parts.iter().fold(first.ty, |ty, part| ty.or(part.ty));
        union.required = first.required.clone();
        union.required.retain(|name| parts.iter().all(|part| part.required.contains(name)));
        union.keywords = first.keywords.clone();
        union.keywords.retain(|name, value| {
            *name == "description" || parts.iter().all(|part| part.keyword(name) == *value)
        });
        if parts.iter().all(|part| !part.choices.is_empty()) {
            union.choices = parts.iter().flat_map(|part| part.choices.clone()).collect();
        }
        union
    }
}

/// The outlines of one document.
#[derive(Default)]
pub struct Outlines<'d> {
    known: RefCell<HashMap<*const Tree, Rc<Outline<'d>>>>,
}

impl<'d> Outlines<'d> {
    pub fn of(&self, schema: &JsonSchema<'d>) -> Result<Rc<Outline<'d>>> {
        self.within(schema, &mut Vec::new())
    }

    pub fn of_node(&self, node: Node<'d>) -> Result<Rc<Outline<'d>>> {
        self.of(&JsonSchema::Written(node))
    }

    /// The outline of the elements of `outline`. It is unstated if there are none.
    pub fn element(&self, outline: &Outline<'d>) -> Result<Rc<Outline<'d>>> {
        outline.element.as_ref().map_or(Ok(Rc::default()), |element| self.of(element))
    }

    pub fn property(&self, outline: &Outline<'d>, name: &str) -> Result<Option<Rc<Outline<'d>>>> {
        outline.properties.get(name).map(|schema| self.of(schema)).transpose()
    }

    /// `open` has the schemas whose outlines wait for this one.
    fn within(
        &self,
        schema: &JsonSchema<'d>,
        open: &mut Vec<*const Tree>,
    ) -> Result<Rc<Outline<'d>>> {
        ensure!(open.len() < DEEPEST, "allOf and unions nest past the limit of {DEEPEST} levels");
        match schema {
            JsonSchema::Written(node) => self.written(*node, open),
            JsonSchema::Combined(combination) => {
                if let Some(outline) = combination.outline.get() {
                    return Ok(outline.clone());
                }
                open.push(std::ptr::null());
                let parts = combination.parts.iter().map(|part| self.within(part, open));
                let parts: Vec<_> = parts.collect::<Result<_>>()?;
                open.pop();
                let outline =
                    if combination.is_union { Outline::union(parts) } else { Outline::all(&parts) };
                Ok(combination.outline.get_or_init(|| outline.into()).clone())
            }
        }
    }

    fn written(&self, node: Node<'d>, open: &mut Vec<*const Tree>) -> Result<Rc<Outline<'d>>> {
        let place = std::ptr::from_ref(node.tree);
        if let Some(outline) = self.known.borrow().get(&place) {
            return Ok(outline.clone());
        }
        let own = Rc::new(Outline::of(node));
        // A base may be a union of the very schemas that extend it.
        if open.contains(&place) {
            return Ok(own);
        }
        open.push(place);
        let mut read = |node: Node<'d>| self.within(&JsonSchema::Written(node), open);
        let mut parts = vec![own];
        if node.get("$ref").exists() {
            parts.push(read(node.follow()?)?);
        }
        for part in node.get("allOf").items() {
            parts.push(read(part)?);
        }
        for union in ["oneOf", "anyOf"].map(|key| node.get(key)).into_iter().filter(|u| u.exists())
        {
            parts.push(Outline::union(union.items().map(&mut read).collect::<Result<_>>()?).into());
        }
        open.pop();
        let outline = match &parts[..] {
            [only] => only.clone(),
            [_, only] if node.members().count() == 1 => only.clone(),
            _ => Outline::all(&parts).into(),
        };
        self.known.borrow_mut().insert(place, outline.clone());
        Ok(outline)
    }
}
