//! Recognises what the engine leaves of a stored `any` value whose attribute is now an object.
//!
//! Such a value is stored as `{"value": …, "type": …}`. Unless the schema's version has risen, the
//! engine removes the keys that the new type lacks before it shows the state to a provider.

use super::cursor::SchemaCursor;
use crate::{
    schema::{Block, Shape},
    value::{Text, Type, Value, json::stored_dynamic},
};

/// `stored`, the JSON of a state, with null for each attribute that the engine stripped of its
/// value, and the top-level attributes that this concerns.
pub fn clear_stripped(block: &Block, stored: &Value) -> (Value, Vec<Text>) {
    if !stored.children().iter().any(|value| value.contains(&has_only_wrapper_keys)) {
        return (stored.clone(), Vec::new());
    }
    let cleared = clear_object(block, stored);
    let changed = cleared.entries().zip(stored.children()).filter(|((_, new), old)| new != old);
    let names = changed.map(|((name, _), _)| name.clone()).collect();
    (cleared, names)
}

fn has_only_wrapper_keys(json: &Value) -> bool {
    let is_wrapper_key = |name: &Text| name == "type" || name == "value";
    json.fields().is_some_and(|fields| fields.names().iter().all(is_wrapper_key))
}

fn clear_object(block: &Block, json: &Value) -> Value {
    let Some(fields) = json.fields() else { return json.clone() };
    json.map_children(|index, value| match block.attribute(&fields.names()[index]) {
        Some(attribute) => clear(SchemaCursor::of(attribute), value).unwrap_or_default(),
        None => value.clone(),
    })
}

/// `None` if the value of the cursor's attribute is lost.
fn clear(cursor: SchemaCursor, json: &Value) -> Option<Value> {
    match cursor.shape {
        Shape::Any => Some(json.clone()),
        _ if stored_dynamic(json).is_some() => Some(json.clone()),
        _ if is_stripped(cursor, json) => None,
        Shape::Object(block) => Some(clear_object(block, json)),
        _ => {
            let children = json.children().iter().enumerate();
            let cleared = children.map(|(index, child)| clear(cursor.child(index), child));
            Some(json.with_children(cleared.collect::<Option<Vec<_>>>()?))
        }
    }
}

fn is_stripped(cursor: SchemaCursor, json: &Value) -> bool {
    if !has_only_wrapper_keys(json) {
        return false;
    }
    let own_type = match cursor.shape {
        Shape::Object(block) => block.attribute("type").map(|own| &own.shape),
        other => other.element(),
    };
    // `["list", "string"]` names a type, and is also an ordinary list of strings.
    let has_type = !matches!(own_type, Some(Shape::List(_) | Shape::Set(_) | Shape::Tuple(_)))
        && json.get("type").is_some_and(|ty| ty.items().is_some() && Type::from_value(ty).is_ok());
    match (cursor.shape, json.get("value")) {
        (Shape::Object(_) | Shape::Map(_), _) if has_type => true,
        // A block was never `any`, and may well have had no attributes.
        (Shape::Object(block), None) => {
            json.children().is_empty()
                && !cursor.attribute.is_block()
                && !block.attributes().is_empty()
        }
        (Shape::Object(block), Some(Value::Object(_))) => block
            .attribute("value")
            .is_some_and(|own| !matches!(own.shape, Shape::Object(_) | Shape::Map(_) | Shape::Any)),
        _ => false,
    }
}
