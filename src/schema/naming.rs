//! The few values by which a person can find an object, or import it.

use super::{Attribute, Block};
use crate::value::{Text, Value};

/// Longer text is content, and names nothing.
const MAX_NAME_BYTES: usize = 2048;

/// The attributes that name `object`, or else all its short ones. None of them is a secret.
pub fn naming_attributes<'a>(block: &'a Block, object: &'a Value) -> Vec<(&'a Text, &'a Value)> {
    let members = block.attributes().iter().zip(object.children());
    let short = members.filter(|(attribute, value)| !attribute.is_secret() && is_short(value));
    let has_names = short.clone().any(|(attribute, _)| is_name(attribute));
    let chosen = short.filter(|(attribute, _)| !has_names || is_name(attribute));
    chosen.map(|(attribute, value)| (&attribute.name, value.bare())).collect()
}

fn is_name(attribute: &Attribute) -> bool {
    let is_lasting = attribute.identity || attribute.stable || attribute.replace;
    is_lasting || attribute.is_required() || matches!(attribute.name.as_str(), "id" | "name")
}

fn is_short(value: &Value) -> bool {
    match value.bare() {
        Value::String(text) => text.len() <= MAX_NAME_BYTES,
        Value::Number(_) | Value::Bool(_) => true,
        _ => false,
    }
}
