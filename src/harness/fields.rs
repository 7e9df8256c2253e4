//! The parts of a decoded message.

use crate::{
    expression::to_text,
    value::{Text, Value},
};

/// The text of a string or a number. A bool is too common to stand for anything.
pub fn text_of(value: &Value) -> Option<Text> {
    to_text(value).filter(|_| !matches!(value.bare(), Value::Bool(_)))
}

/// The field `name` of `message`. Protobuf leaves out what is null.
pub fn field<'a>(message: &'a Value, name: &str) -> &'a Value {
    message.get(name).unwrap_or(&Value::Null)
}

/// The entries of a map or an object. Any other value has none.
pub fn entries(value: &Value) -> impl Iterator<Item = (&Text, &Value)> {
    value.fields().into_iter().flat_map(|fields| fields.iter())
}

/// `message` with the field `name` set, or removed if there is no `value`.
pub fn with_field(message: &Value, name: &str, value: Option<Value>) -> Value {
    let others = entries(message).filter(|entry| entry.0 != name);
    let others = others.map(|(name, v)| (name.clone(), v.clone()));
    Value::object(others.chain(value.map(|value| (name.into(), value))))
}

/// The top-level attribute of a path in words, and the rest.
pub fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.find(['.', '[']).unwrap_or(path.len()))
}
