//! A response's bytes as a value. A member that can't be read spoils only itself.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use crate::{
    backends::jsonrpc::quote_non_finite,
    value::{Fields, MAX_DEPTH, Names, Text, Value},
};

/// JSON if it is that, or else text, or null for nothing. With `is_text`, a scalar stays text.
///
/// Strings stay as the API spelled them. A number or a nesting past the limits is an unknown.
pub fn parse(bytes: &[u8], is_text: bool) -> Value {
    let text = String::from_utf8_lossy(bytes);
    let is_structure = text.trim_ascii_start().starts_with(['{', '[']);
    let parsed = match text.trim_ascii() {
        "" => Some(Value::Null),
        _ if is_structure => {
            from_json(text.as_bytes()).or_else(|| from_json(&quote_non_finite(text.as_bytes())))
        }
        _ if is_text => None,
        _ => from_json(text.as_bytes()).filter(Value::is_wholly_known),
    };
    parsed.unwrap_or_else(|| Value::String(text.as_ref().into()))
}

fn from_json(text: &[u8]) -> Option<Value> {
    Some(Builder::default().value(serde_json::from_slice(text).ok()?, 0))
}

#[derive(Default)]
struct Builder {
    /// The names of the last object at each depth, which the next one there usually has too.
    names: Vec<Names>,
}

impl Builder {
    fn value(&mut self, raw: &RawValue, depth: usize) -> Value {
        let text = raw.get();
        let value = match text.as_bytes().first() {
            Some(b'n') => Some(Value::Null),
            Some(b't') => Some(Value::Bool(true)),
            Some(b'f') => Some(Value::Bool(false)),
            Some(b'"') => serde_json::from_str(text).ok().map(|Lossy(text)| Value::String(text)),
            Some(b'[' | b'{') if depth == MAX_DEPTH => None,
            Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(text).ok().map(|items| {
                Value::list(items.into_iter().map(|item| self.value(item, depth + 1)))
            }),
            Some(b'{') => {
                serde_json::from_str(text).ok().map(|members| self.object(members, depth))
            }
            _ => text.parse().ok().map(Value::Number),
        };
        value.unwrap_or(Value::UNKNOWN)
    }

    fn object(&mut self, Members(members): Members, depth: usize) -> Value {
        let (names, raws) = Names::split(members);
        if self.names.len() <= depth {
            self.names.resize(depth + 1, Names::default());
        }
        if self.names[depth] != names {
            self.names[depth] = names;
        }
        let names = self.names[depth].clone();
        Value::Object(Fields::new(names, raws.into_iter().map(|raw| self.value(raw, depth + 1))))
    }
}

/// A string in which half of a surrogate pair, as a preview that was cut has, is replaced.
struct Lossy(Text);

impl<'de> Deserialize<'de> for Lossy {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Lossy, D::Error> {
        input.deserialize_bytes(Lossy(Text::default()))
    }
}

impl de::Visitor<'_> for Lossy {
    type Value = Lossy;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Lossy, E> {
        Ok(Lossy(match String::from_utf8_lossy(bytes) {
            Cow::Borrowed(text) => text.into(),
            // Each of a surrogate's three bytes was replaced.
            Cow::Owned(text) => text.replace("\u{fffd}\u{fffd}\u{fffd}", "\u{fffd}").into(),
        }))
    }
}

/// An object's members, with their values still unread.
struct Members<'a>(Vec<(Text, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Lossy(name), raw)) = map.next_entry()? {
            self.0.push((name, raw));
        }
        Ok(self)
    }
}
