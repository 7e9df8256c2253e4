//! JSON with exact numbers: plain, as handlers speak it, and typed, as engines store it.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::{Fields, MAX_DEPTH, Names, PathRef, Text, Type, Value, ValueError, normalize};

/// Reads JSON as the engine's `jsondecode` does: arrays become tuples, and objects objects.
pub fn parse(text: &[u8]) -> Result<Value, ValueError> {
    parse_nested(text, MAX_DEPTH)
}

/// Reads JSON that may nest `max_depth` levels, for text that holds a value inside other JSON.
pub fn parse_nested(text: &[u8], max_depth: usize) -> Result<Value, ValueError> {
    parse_with(text, max_depth, normalize)
}

/// Reads JSON as an engine stores it, where a type takes two levels for each of its own.
pub fn parse_stored(text: &[u8]) -> Result<Value, ValueError> {
    parse_nested(text, 2 * MAX_DEPTH + 2)
}

/// Reads JSON that the engine never looks into, such as private data, and normalises no string.
pub fn parse_verbatim(text: &[u8]) -> Result<Value, ValueError> {
    parse_with(text, MAX_DEPTH + 1, |text| text.into())
}

fn parse_with(
    text: &[u8],
    max_depth: usize,
    to_text: fn(&str) -> Text,
) -> Result<Value, ValueError> {
    // Each level is scanned once for each level around it, so depth is judged first, in one pass.
    if is_deeper_than(text, max_depth) {
        return Err(too_deep());
    }
    let raw = serde_json::from_slice(text).map_err(|error| invalid(&PathRef::Root, &error))?;
    from_raw(raw, &PathRef::Root, to_text)
}

pub(super) fn too_deep() -> ValueError {
    ValueError::new(
        &PathRef::Root,
        "the nesting is past the limit of 128 levels; flatten the value",
    )
}

fn invalid(at: &PathRef, error: &serde_json::Error) -> ValueError {
    ValueError::new(at, format!("invalid JSON: {error}"))
}

fn is_deeper_than(text: &[u8], max_depth: usize) -> bool {
    let (mut depth, mut in_string) = (0usize, false);
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'\\', true) => _ = bytes.next(),
            (b'"', _) => in_string = !in_string,
            (b'[' | b'{', false) if depth == max_depth => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// A JSON string, borrowed from the input when it has no escapes.
#[derive(Deserialize)]
pub struct Borrowed<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// An object's members, with their values still unread.
pub struct Members<'a, Name = Borrowed<'a>>(pub Vec<(Name, &'a RawValue)>);

impl<'de, Name: Deserialize<'de>> Deserialize<'de> for Members<'de, Name> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Members(Vec::new()))
    }
}

impl<'de, Name: Deserialize<'de>> de::Visitor<'de> for Members<'de, Name> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

fn from_raw(raw: &RawValue, at: &PathRef, to_text: fn(&str) -> Text) -> Result<Value, ValueError> {
    fn read<'a, T: Deserialize<'a>>(text: &'a str, at: &PathRef) -> Result<T, ValueError> {
        serde_json::from_str(text).map_err(|error| invalid(at, &error))
    }
    let text = raw.get();
    Ok(match text.as_bytes().first() {
        Some(b'n') => Value::Null,
        Some(b't') => Value::Bool(true),
        Some(b'f') => Value::Bool(false),
        Some(b'"') => Value::String(to_text(&read::<Borrowed>(text, at)?.0)),
        Some(b'[') => {
            let items = read::<Vec<&RawValue>>(text, at)?.into_iter().enumerate();
            let items =
                items.map(|(index, item)| from_raw(item, &PathRef::Index(at, index), to_text));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        Some(b'{') => {
            let members = read::<Members>(text, at)?.0.into_iter();
            let (names, raws) =
                Names::split(members.map(|(name, raw)| (to_text(&name.0), raw)).collect());
            let values = names.iter().zip(raws);
            let values =
                values.map(|(name, raw)| from_raw(raw, &PathRef::Attribute(at, name), to_text));
            let values = values.collect::<Result<_, _>>()?;
            Value::Object(Fields::from_shared(names, values))
        }
        _ => Value::Number(
            text.parse().map_err(|why| ValueError::new(at, format!("a number {why}")))?,
        ),
    })
}

/// Plain JSON: an unknown is null, a set is an array, and a dynamic value has no wrapper.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null | Value::Unknown(_) => out.serialize_unit(),
            Value::Bool(flag) => out.serialize_bool(*flag),
            Value::Number(number) => match number.to_i128() {
                Some(whole) => out.serialize_i128(whole),
                None => RawValue::from_string(number.to_string())
                    .map_err(ser::Error::custom)?
                    .serialize(out),
            },
            Value::String(text) => out.serialize_str(text),
            Value::List(items) | Value::Set(items) => out.collect_seq(items.iter()),
            Value::Map(fields) | Value::Object(fields) => out.collect_map(fields.iter()),
            Value::Dynamic(typed) => typed.1.serialize(out),
        }
    }
}

/// The plain JSON text of `value`.
pub fn to_string(value: &Value) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The JSON text that an engine stores for `value`: each dynamic part has its type beside it.
#[cfg(feature = "harness")]
pub fn to_stored(value: &Value) -> String {
    fn stored(value: &Value) -> Value {
        match value {
            Value::Dynamic(typed) => {
                let ty = parse_stored(&typed.0.to_json()).unwrap_or_default();
                Value::object([("value", stored(&typed.1)), ("type", ty)])
            }
            other => other.map_children(|_, child| stored(child)),
        }
    }
    to_string(&stored(value))
}

/// The type and the content of a dynamic value as an engine stores it, if `json` is one.
pub fn stored_dynamic(json: &Value) -> Option<(Type, &Value)> {
    let Value::Object(fields) = json else { return None };
    let ty = fields.get("type").filter(|_| fields.values().len() == 2)?;
    let (ty, content) = (Type::from_value(ty).ok()?, fields.get("value")?);
    // A plain object may have these two attributes too.
    is_stored_as(content, &ty).then_some((ty, content))
}

fn is_stored_as(json: &Value, ty: &Type) -> bool {
    let is_alike = match (ty, json) {
        (_, Value::Null) | (Type::Dynamic, _) => return true,
        (Type::Bool, Value::Bool(_))
        | (Type::Number, Value::Number(_))
        | (Type::String, Value::String(_))
        | (Type::List(_) | Type::Set(_), Value::List(_))
        | (Type::Map(_), Value::Object(_)) => true,
        (Type::Tuple(members), Value::List(items)) => members.len() == items.len(),
        (Type::Object(names, _), Value::Object(fields)) => names == fields.names(),
        _ => false,
    };
    let mut children = json.children().iter().enumerate();
    is_alike && children.all(|(index, child)| is_stored_as(child, ty.child(index)))
}
