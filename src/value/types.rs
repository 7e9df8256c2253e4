//! A concrete type, its parts, and its JSON form.

use std::{fmt, sync::Arc};

use serde::{Serialize, Serializer};

use super::{MAX_DEPTH, Names, PathRef, Text, Value, ValueError, hcl, json};

/// A type of the engine. It has no optional attributes, defaults or widths: a constraint has those.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// `bool`
    Bool,
    /// `number`
    Number,
    /// `string`
    String,
    /// `list(T)`
    List(Arc<Type>),
    /// `set(T)`
    Set(Arc<Type>),
    /// `map(T)`
    Map(Arc<Type>),
    /// `object({…})`, with one type for each name.
    Object(Names, Arc<[Type]>),
    /// `tuple([…])`
    Tuple(Arc<[Type]>),
    /// `any`: each value brings its own type.
    Dynamic,
}

impl Type {
    /// An object type from attributes in any order.
    pub fn object(attributes: impl IntoIterator<Item = (Text, Type)>) -> Type {
        let (names, types) = Names::split(attributes.into_iter().collect());
        Type::Object(names, types.into())
    }

    /// The element type of a collection, or the member types of an object or a tuple.
    pub fn parts(&self) -> &[Type] {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => {
                std::slice::from_ref(element)
            }
            Type::Object(_, members) | Type::Tuple(members) => members,
            _ => &[],
        }
    }

    /// The type of a value's child at `index`.
    pub fn child(&self, index: usize) -> &Type {
        let index = if self.is_collection() { 0 } else { index };
        self.parts().get(index).unwrap_or(&Type::Dynamic)
    }

    /// The same kind of type around other `parts`.
    pub fn with_parts(&self, parts: impl IntoIterator<Item = Type>) -> Type {
        let mut parts = parts.into_iter();
        let mut element = || Arc::new(parts.next().unwrap_or(Type::Dynamic));
        match self {
            Type::List(_) => Type::List(element()),
            Type::Set(_) => Type::Set(element()),
            Type::Map(_) => Type::Map(element()),
            Type::Object(names, _) => Type::Object(names.clone(), parts.collect()),
            Type::Tuple(_) => Type::Tuple(parts.collect()),
            primitive => primitive.clone(),
        }
    }

    /// Whether this is a list, a set or a map.
    pub fn is_collection(&self) -> bool {
        matches!(self, Type::List(_) | Type::Set(_) | Type::Map(_))
    }

    /// Whether `any` appears anywhere in the type.
    pub fn has_dynamic(&self) -> bool {
        *self == Type::Dynamic || self.parts().iter().any(Type::has_dynamic)
    }

    /// Reads a type's JSON text. Optional attributes become ordinary ones.
    pub fn from_json(text: &[u8]) -> Result<Type, ValueError> {
        Type::from_value(&json::parse_stored(text)?)
    }

    /// Reads a type's JSON, already parsed.
    pub fn from_value(json: &Value) -> Result<Type, ValueError> {
        read(json, 0)
    }

    /// The type's JSON text.
    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    fn keyword(&self) -> &'static str {
        match self {
            Type::Bool => "bool",
            Type::Number => "number",
            Type::String => "string",
            Type::List(_) => "list",
            Type::Set(_) => "set",
            Type::Map(_) => "map",
            Type::Object(..) => "object",
            Type::Tuple(_) => "tuple",
            Type::Dynamic => "dynamic",
        }
    }
}

fn read(json: &Value, depth: usize) -> Result<Type, ValueError> {
    if depth > MAX_DEPTH {
        return Err(json::too_deep());
    }
    let inner = |json: &Value| read(json, depth + 1);
    let all = |members: &Value| members.children().iter().map(inner).collect::<Result<_, _>>();
    let keyword = json.as_str().or_else(|| json.items()?.first()?.as_str());
    Ok(match (keyword, json.children()) {
        (Some("bool"), []) => Type::Bool,
        (Some("number"), []) => Type::Number,
        (Some("string"), []) => Type::String,
        (Some("dynamic"), []) => Type::Dynamic,
        (Some("list"), [_, element]) => Type::List(Arc::new(inner(element)?)),
        (Some("set"), [_, element]) => Type::Set(Arc::new(inner(element)?)),
        (Some("map"), [_, element]) => Type::Map(Arc::new(inner(element)?)),
        (Some("tuple"), [_, members @ Value::List(_)]) => Type::Tuple(all(members)?),
        (Some("object"), [_, members @ Value::Object(fields), ..]) => {
            Type::Object(fields.names().clone(), all(members)?)
        }
        _ => return Err(ValueError::about(&PathRef::Root, json, "is not a type")),
    })
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        struct Members<'a>(&'a Names, &'a [Type]);
        impl Serialize for Members<'_> {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_map(self.0.iter().zip(self.1))
            }
        }
        let keyword = self.keyword();
        match self {
            Type::Object(names, members) => (keyword, Members(names, members)).serialize(out),
            Type::Tuple(members) => (keyword, &**members).serialize(out),
            _ if self.is_collection() => (keyword, self.child(0)).serialize(out),
            _ => keyword.serialize(out),
        }
    }
}

/// The type as a configuration writes it. Recordings hold this text, so it can't change.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Dynamic => f.write_str("any"),
            Type::Object(names, members) => {
                let members = names.iter().zip(members.iter());
                let members: Vec<_> = members.map(|(name, ty)| format!("{name} = {ty}")).collect();
                write!(f, "object({{{}}})", members.join(", "))
            }
            Type::Tuple(members) => {
                write!(f, "tuple({})", hcl::list(members.iter().map(Type::to_string)))
            }
            _ if self.is_collection() => write!(f, "{}({})", self.keyword(), self.child(0)),
            _ => f.write_str(self.keyword()),
        }
    }
}
