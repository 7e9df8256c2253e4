//! Attributes as the JSON that is sent: the variables `fields` and `changes`.

use super::mapping::{AttributeKeys, Mapping};
use crate::{
    expression::Marked,
    schema::{Attribute, Block, Contains, Shape},
    value::{Text, Value, json},
};

/// Writes the default body of one request.
pub struct Writer<'a> {
    pub mapping: &'a Mapping,
    /// The request replaces the whole object, so a map's removed keys need not be named.
    pub is_put: bool,
}

impl Writer<'_> {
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
        match (shape, new) {
            (_, Value::Null | Value::Unknown(_)) => Value::Null,
            (Shape::String, Value::String(text)) if keys.is_parsed => {
                json::parse(text.as_bytes()).unwrap_or_else(|_| new.clone())
            }
            (Shape::Object(block), _) => self.object(block, keys, [old, new], &|_| true),
            (Shape::Map(element), Value::Map(entries)) => {
                let old_entries = old.fields().filter(|_| !self.is_put).into_iter();
                let removed = old_entries.flat_map(|old| old.names().iter());
                let removed = removed.map(|key| (key.clone(), Value::Null));
                let kept = entries.iter().map(|(key, new)| {
                    let old = old.get(key).unwrap_or(&Value::Null);
                    (key.clone(), self.value(element, keys, [old, new]))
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
        let secret: Vec<Text> =
            secret.filter_map(|a| self.mapping.name(a, self.mapping.keys.of(&a.name))).collect();
        Marked::object(
            fields.iter().map(|(name, value)| {
                (name.clone(), Marked::new(value.clone(), secret.contains(name)))
            }),
        )
    }
}

/// The JSON merge patch of RFC 7396 that turns `old` into `new`.
pub fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Some(olds), Some(news)) = (old.fields(), new.fields()) else { return new.clone() };
    let removed = olds.names().iter().filter(|name| news.get(name).is_none());
    let changed = news.iter().filter_map(|(name, new)| match olds.get(name) {
        Some(old) if old == new => None,
        Some(old) => Some((name.clone(), merge_patch(old, new))),
        None => Some((name.clone(), new.clone())),
    });
    Value::object(removed.map(|name| (name.clone(), Value::Null)).chain(changed))
}

/// `planned`, with the write-only values that only `config` has.
pub fn with_write_only(block: &Block, planned: &Value, config: &Value) -> Value {
    let Some(fields) = planned.fields().filter(|_| block.contains(Contains::WRITE_ONLY)) else {
        return planned.clone();
    };
    planned.map_children(|index, planned| {
        let name = &fields.names()[index];
        let (Some(attribute), Some(config)) = (block.attribute(name), config.get(name)) else {
            return planned.clone();
        };
        match (&attribute.shape, attribute.shape.block()) {
            _ if attribute.write_only => config.clone(),
            (Shape::Object(inner), _) => with_write_only(inner, planned, config),
            (_, Some(inner)) => planned.map_children(|index, element| {
                with_write_only(inner, element, config.child(index))
            }),
            (_, None) => planned.clone(),
        }
    })
}
