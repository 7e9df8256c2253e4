//! A value: making one, and reaching the parts inside it.

use std::sync::Arc;

use super::{Fields, Names, Number, Path, PathRef, Step, Text, Type, normalize};

/// A value of the engine. Its type comes from the schema, except under `Dynamic`.
///
/// Clones share their contents. The derived order is the canonical order of a set.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// A bool.
    Bool(bool),
    /// An exact number.
    Number(Number),
    /// A string in Unicode NFC, as the engine holds it.
    String(Text),
    /// A list or a tuple.
    List(Arc<[Value]>),
    /// A set in canonical order. Build one with [`Value::set`].
    Set(Arc<[Value]>),
    /// A map.
    Map(Fields),
    /// An object.
    Object(Fields),
    /// A value where the schema says `any`, with its concrete type.
    Dynamic(Arc<(Type, Value)>),
    /// No value.
    #[default]
    Null,
    /// A value that is known only after apply.
    Unknown(Option<Arc<Refinements>>),
}

/// What is already known about an unknown value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Refinements {
    /// `Some(false)` means never null.
    pub null: Option<bool>,
    /// The start of a string.
    pub prefix: Option<Text>,
    /// A number's lower bound, and whether it is inclusive.
    pub lower: Option<(Number, bool)>,
    /// A number's upper bound, and whether it is inclusive.
    pub upper: Option<(Number, bool)>,
    /// A collection's least length.
    pub min_length: Option<u64>,
    /// A collection's greatest length.
    pub max_length: Option<u64>,
}

impl Value {
    /// An unknown with no refinements.
    pub const UNKNOWN: Value = Value::Unknown(None);

    /// A string, normalised.
    pub fn string(text: &str) -> Value {
        Value::String(normalize(text))
    }

    /// A list or a tuple.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(items.into_iter().collect())
    }

    /// A set: sorted, and without repeats but for elements that hold an unknown.
    pub fn set(items: impl IntoIterator<Item = Value>) -> Value {
        let mut items: Vec<Value> = items.into_iter().collect();
        items.sort_unstable();
        items.dedup_by(|a, b| a == b && a.is_wholly_known());
        Value::Set(items.into())
    }

    /// An object from names and values in any order.
    pub fn object<K: Into<Text>>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
        Value::Object(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// `value` with its concrete type, for a place where the schema says `any`.
    pub fn dynamic(ty: Type, value: Value) -> Value {
        match value {
            // A wrapper never holds another, so that looking inside one takes no loop.
            Value::Dynamic(typed) if ty != Type::Dynamic => Value::dynamic(ty, typed.1.clone()),
            _ if ty == Type::Dynamic => value,
            _ => Value::Dynamic(Arc::new((ty, value))),
        }
    }

    /// An unknown that will not be null.
    pub fn unknown_not_null() -> Value {
        Value::Unknown(Some(Arc::new(Refinements { null: Some(false), ..Default::default() })))
    }

    /// The value without its `Dynamic` wrapper, if it has one.
    pub fn bare(&self) -> &Value {
        match self {
            Value::Dynamic(typed) => &typed.1,
            other => other,
        }
    }

    /// Whether the value is null, typed or not.
    pub fn is_null(&self) -> bool {
        matches!(self.bare(), Value::Null)
    }

    /// Whether the value itself is unknown. Its elements may be when it is not.
    pub fn is_unknown(&self) -> bool {
        matches!(self.bare(), Value::Unknown(_))
    }

    /// Whether no part of the value is unknown.
    pub fn is_wholly_known(&self) -> bool {
        !self.contains(&Value::is_unknown)
    }

    /// Whether the value is a list, set or map with no elements.
    pub fn is_empty_collection(&self) -> bool {
        let bare = self.bare();
        matches!(bare, Value::List(_) | Value::Set(_) | Value::Map(_)) && bare.children().is_empty()
    }

    /// Whether the value is null, or a collection with no elements.
    pub fn is_absent(&self) -> bool {
        self.is_null() || self.is_empty_collection()
    }

    /// Whether `test` holds for the value or any part of it.
    pub fn contains(&self, test: &impl Fn(&Value) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.contains(test))
    }

    /// The elements or attribute values, in order. Other values have none.
    // Every walk calls it for every value, and a build for size would not inline it.
    #[inline(always)]
    pub fn children(&self) -> &[Value] {
        match self.bare() {
            Value::List(items) | Value::Set(items) => items,
            Value::Map(fields) | Value::Object(fields) => fields.values(),
            _ => &[],
        }
    }

    /// The child at `index`, or null: an absent object has only null attributes.
    pub fn child(&self, index: usize) -> &Value {
        self.children().get(index).unwrap_or(&Value::Null)
    }

    /// The same kind of collection or object, with each child replaced.
    pub fn map_children(&self, mut replace: impl FnMut(usize, &Value) -> Value) -> Value {
        let children = self.children().iter().enumerate();
        self.with_children(children.map(|(index, child)| replace(index, child)))
    }

    /// The same kind of collection or object around `children`: one a key, where there are keys.
    pub fn with_children(&self, children: impl IntoIterator<Item = Value>) -> Value {
        match self {
            Value::List(_) => Value::list(children),
            Value::Set(_) => Value::set(children),
            Value::Map(fields) => Value::Map(Fields::new(fields.names().clone(), children)),
            Value::Object(fields) => Value::Object(Fields::new(fields.names().clone(), children)),
            Value::Dynamic(typed) => {
                Value::dynamic(typed.0.clone(), typed.1.with_children(children))
            }
            other => other.clone(),
        }
    }

    /// The elements of a list, tuple or set.
    pub fn items(&self) -> Option<&[Value]> {
        match self.bare() {
            Value::List(items) | Value::Set(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a map or an object.
    pub fn fields(&self) -> Option<&Fields> {
        match self.bare() {
            Value::Map(fields) | Value::Object(fields) => Some(fields),
            _ => None,
        }
    }

    /// The keys of a map, or the attributes' names of an object.
    pub fn names(&self) -> Option<&Names> {
        self.fields().map(Fields::names)
    }

    /// Each key or attribute's name with its value. Other values have none.
    pub fn entries(&self) -> impl Iterator<Item = (&Text, &Value)> {
        self.fields().into_iter().flat_map(Fields::iter)
    }

    /// The child that has the key or the index of `other`'s child at `index`, or null.
    pub fn counterpart(&self, other: &Value, index: usize) -> &Value {
        let Some(names) = other.names() else { return self.child(index) };
        self.fields().and_then(|own| own.get_near(&names[index], index)).unwrap_or(&Value::Null)
    }

    /// The attribute or map element called `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.fields()?.get(name)
    }

    /// The part of the value at `path`.
    pub fn at(&self, path: &Path) -> Option<&Value> {
        path.steps()
            .iter()
            .try_fold(self, |value, step| value.children().get(value.position(step)?))
    }

    /// Where among the children `step` leads.
    pub fn position(&self, step: &Step) -> Option<usize> {
        match step {
            Step::Attribute(name) | Step::Key(name) => self.fields()?.names().position(name),
            Step::Index(index) => (*index < self.items()?.len()).then_some(*index),
        }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match self.bare() {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// The number, if the value is one.
    pub fn as_number(&self) -> Option<&Number> {
        match self.bare() {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The value with null wherever it is unknown.
    pub fn without_unknowns(&self) -> Value {
        match self {
            Value::Unknown(_) => Value::Null,
            Value::Dynamic(typed) => Value::dynamic(typed.0.clone(), typed.1.without_unknowns()),
            known if known.is_wholly_known() => known.clone(),
            other => other.map_children(|_, child| child.without_unknowns()),
        }
    }

    /// The paths of the parts for which `test` holds, outermost only.
    pub fn paths_where(&self, test: &impl Fn(&Value) -> bool) -> Vec<Path> {
        fn walk(
            value: &Value,
            at: &PathRef,
            test: &impl Fn(&Value) -> bool,
            found: &mut Vec<Path>,
        ) {
            if test(value) {
                return found.push(at.path());
            }
            for (index, child) in value.children().iter().enumerate() {
                walk(child, &at.child(value, index), test, found);
            }
        }
        let mut found = Vec::new();
        walk(self, &PathRef::Root, test, &mut found);
        found
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Value {
        Value::Number(number.into())
    }
}
