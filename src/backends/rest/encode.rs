//! Attributes as the JSON that is sent.

use super::mapping::{AttributeKeys, Mapping};
use crate::{
    expression::Marked,
    schema::{Attribute, Block, Contains, Shape},
    value::{Text, Value, json},
};

/// Writes attributes under their JSON names.
pub struct Encoder<'a> {
    pub mapping: &'a Mapping,
    /// The request replaces the whole object, so removed keys need not be named.
    pub is_put: bool,
}

impl Encoder<'_> {
    /// The members for the attributes of `new` that `is_sent` picks, and null for those that only
    /// `old` has.
    pub fn object(
        &self,
        block: &Block,
        keys: &AttributeKeys,
        [old, new]: [&Value; 2],
        is_sent: &dyn Fn(&Attribute) -> bool,
    ) -> Value {
        let sent = block.attributes().iter().filter(|a| a.is_settable() && is_sent(a));
        Value::object(sent.filter_map(|attribute| {
            let keys = keys.of(&attribute.name);
            let old = old.get(&attribute.name).unwrap_or(&Value::Null);
            let new = new.get(&attribute.name)?;
            if new.is_unknown() || (new.is_null() && old.is_null()) {
                return None;
            }
            let name = self.mapping.name(attribute, keys)?;
            Some((name, self.value(&attribute.shape, keys, [old, new])))
        }))
    }

    fn value(&self, shape: &Shape, keys: &AttributeKeys, [old, new]: [&Value; 2]) -> Value {
        match (shape, new.bare()) {
            (_, Value::Null | Value::Unknown(_)) => Value::Null,
            (Shape::String, Value::String(text)) if keys.is_parsed => {
                let parsed = |text: &str| json::parse_verbatim(text.as_bytes()).ok();
                let old = old.as_str().and_then(parsed).unwrap_or_default();
                let Some(new) = parsed(text) else { return new.clone() };
                self.value(&Shape::Any, keys, [&old, &new])
            }
            (Shape::Object(block), _) => self.object(block, keys, [old, new], &|_| true),
            (Shape::Map(_) | Shape::Any, Value::Map(entries) | Value::Object(entries)) => {
                let old_entries = old.fields().filter(|_| !self.is_put).into_iter();
                let removed = old_entries.flat_map(|old| old.names().iter());
                let removed = removed.map(|key| (key.clone(), Value::Null));
                let kept = entries.iter().map(|(key, new)| {
                    let old = old.get(key).unwrap_or(&Value::Null);
                    (key.clone(), self.value(shape.child(0), keys, [old, new]))
                });
                // Of a repeated name, the last wins.
                Value::object(removed.chain(kept))
            }
            // A list is replaced as a whole, so nothing is removed from inside its elements.
            (Shape::List(_) | Shape::Set(_) | Shape::Tuple(_), _) => {
                Value::list(new.children().iter().enumerate().map(|(index, element)| {
                    self.value(shape.child(index), keys, [&Value::Null, element])
                }))
            }
            _ => new.clone(),
        }
    }

    /// `members` of an object of `block`, with those that hold a secret marked.
    pub fn marked(&self, block: &Block, members: Value) -> Marked {
        let Some(fields) = members.fields().filter(|_| block.contains(Contains::SECRET)) else {
            return members.into();
        };
        let secret = block.attributes().iter().filter(|a| a.contains(Contains::SECRET));
        let secret: Vec<Text> = secret.filter_map(|a| self.mapping.member(a)).collect();
        Marked::object(
            fields.iter().map(|(name, value)| {
                (name.clone(), Marked::new(value.clone(), secret.contains(name)))
            }),
        )
    }
}
