//! JSON or YAML as an untyped tree, whose objects keep the order of their members.

use std::fmt;

use indexmap::IndexMap;
use serde::{
    Serialize, Serializer,
    de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor},
};

use super::{Number, Text, Value};

/// A value of a document. Asking for a member that it lacks gives null.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Tree {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(Text),
    Array(Vec<Tree>),
    Object(Box<IndexMap<Text, Tree>>),
}

impl Tree {
    pub fn get(&self, name: &str) -> &Tree {
        match self {
            Tree::Object(members) => members.get(name).unwrap_or(&Tree::Null),
            _ => &Tree::Null,
        }
    }

    pub fn items(&self) -> &[Tree] {
        if let Tree::Array(items) = self { items } else { &[] }
    }

    /// Its text, which is empty if it is no string.
    pub fn text(&self) -> &str {
        if let Tree::String(text) = self { text } else { "" }
    }

    /// Its value, if it is a bool, a number or a string.
    pub fn scalar(&self) -> Option<Value> {
        match self {
            Tree::Bool(flag) => Some(Value::Bool(*flag)),
            Tree::Number(number) => Some(Value::Number(number.clone())),
            Tree::String(text) => Some(Value::string(text)),
            Tree::Null | Tree::Array(_) | Tree::Object(_) => None,
        }
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Tree)> {
        let members = if let Tree::Object(members) = self { Some(&**members) } else { None };
        members.into_iter().flatten().map(|(name, member)| (name.as_str(), member))
    }
}

impl<N: Into<Text>> FromIterator<(N, Tree)> for Tree {
    fn from_iter<I: IntoIterator<Item = (N, Tree)>>(members: I) -> Tree {
        Tree::Object(Box::new(
            members.into_iter().map(|(name, tree)| (name.into(), tree)).collect(),
        ))
    }
}

impl From<&Value> for Tree {
    fn from(value: &Value) -> Tree {
        match value {
            Value::Null | Value::Unknown(_) => Tree::Null,
            Value::Bool(flag) => Tree::Bool(*flag),
            Value::Number(number) => Tree::Number(number.clone()),
            Value::String(text) => Tree::String(text.clone()),
            Value::List(items) | Value::Set(items) => {
                Tree::Array(items.iter().map(Tree::from).collect())
            }
            Value::Map(fields) | Value::Object(fields) => {
                fields.iter().map(|(name, member)| (name.clone(), member.into())).collect()
            }
            Value::Dynamic(typed) => Tree::from(&typed.1),
        }
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Tree::String(text) => out.serialize_str(text),
            Tree::Array(items) => out.collect_seq(items),
            Tree::Object(_) => out.collect_map(self.members()),
            Tree::Null | Tree::Bool(_) | Tree::Number(_) => self.scalar().serialize(out),
        }
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Tree, D::Error> {
        input.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Null)
    }

    fn visit_none<E>(self) -> Result<Tree, E> {
        Ok(Tree::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Tree, E> {
        Ok(Tree::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Tree, E> {
        Ok(Tree::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Tree, E> {
        Ok(Tree::Number(number.into()))
    }

    fn visit_i128<E>(self, number: i128) -> Result<Tree, E> {
        Ok(Tree::Number(number.into()))
    }

    fn visit_u128<E>(self, number: u128) -> Result<Tree, E> {
        Ok(number.to_string().parse().map_or(Tree::Null, Tree::Number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Tree, E> {
        Ok(number.to_string().parse().map_or(Tree::Null, Tree::Number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Tree, E> {
        Ok(Tree::String(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Tree, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element()? {
            items.push(item);
        }
        Ok(Tree::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Tree, A::Error> {
        let mut members = IndexMap::new();
        // In YAML a key may be an unquoted number, such as a status code, or the word null.
        while let Some((name, member)) = input.next_entry::<Option<String>, Tree>()? {
            members.insert(name.as_deref().unwrap_or("null").into(), member);
        }
        Ok(Tree::Object(Box::new(members)))
    }
}
