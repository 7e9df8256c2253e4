//! A response's bytes as a value. A member that can't be read spoils only itself.

mod wanted;

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

pub use self::wanted::Wanted;
use crate::{
    backends::jsonrpc::quote_non_finite,
    value::{Fields, MAX_DEPTH, Names, Text, Value, json::Members},
};

/// Below this size all of a body is built, so that errors can tell what else it holds.
const LARGE_BYTES: usize = 1 << 20;

/// JSON if it is that, or else text, or null for nothing. With `is_text`, a scalar stays text.
///
/// Strings stay as the API spelled them. A number or a nesting past the limits is an unknown.
pub fn parse(bytes: &[u8], is_text: bool, wanted: Option<&Wanted>) -> Value {
    let whole = Wanted::whole();
    let wanted = wanted.filter(|_| bytes.len() >= LARGE_BYTES).unwrap_or(&whole);
    let from_json =
        |text: &[u8]| Some(Builder::default().value(serde_json::from_slice(text).ok()?, wanted, 0));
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

#[derive(Default)]
struct Builder {
    /// The names of the last object at each depth, which the next one there usually has too.
    names: Vec<Names>,
}

impl Builder {
    fn value(&mut self, raw: &RawValue, wanted: &Wanted, depth: usize) -> Value {
        let text = raw.get();
        let value = match text.as_bytes().first() {
            Some(b'n') => Some(Value::Null),
            Some(b't') => Some(Value::Bool(true)),
            Some(b'f') => Some(Value::Bool(false)),
            Some(b'"') => serde_json::from_str(text).ok().map(|Lossy(text)| Value::String(text)),
            Some(b'[' | b'{') if depth == MAX_DEPTH => None,
            Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(text).ok().map(|items| {
                Value::list(items.into_iter().map(|item| self.value(item, wanted, depth + 1)))
            }),
            Some(b'{') => {
                serde_json::from_str(text).ok().map(|members| self.object(members, wanted, depth))
            }
            _ => text.parse().ok().map(Value::Number),
        };
        value.unwrap_or(Value::UNKNOWN)
    }

    fn object(&mut self, members: Members<Lossy>, wanted: &Wanted, depth: usize) -> Value {
        // The top level keeps its scalars, which may say that this is an error.
        let is_kept = |raw: &RawValue| depth == 0 && !raw.get().starts_with(['[', '{']);
        let members = members.0.into_iter().map(|(Lossy(name), raw)| (name, raw));
        let kept = members.filter(|(name, raw)| wanted.member(name).is_some() || is_kept(raw));
        let (names, raws) = Names::split(kept.collect());
        if self.names.len() <= depth {
            self.names.resize(depth + 1, Names::default());
        }
        if self.names[depth] != names {
            self.names[depth] = names;
        }
        let names = self.names[depth].clone();
        let values = names.iter().zip(raws);
        let values = values
            .map(|(name, raw)| self.value(raw, wanted.member(name).unwrap_or(wanted), depth + 1));
        Value::Object(Fields::new(names.clone(), values))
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
