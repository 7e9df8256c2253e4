//! An object as the engine has it.
//!
//! To the engine, list or map blocks with `any` inside are one dynamic value that holds a tuple or
//! an object. Everywhere else in terrashim they are a list or a map, like other blocks.

use super::{Attribute, Block, Contains, Shape};
use crate::{
    coerce::{Rules, agree_on_types, convert},
    value::{Fields, PathRef, Step, Type, Value, ValueError, msgpack, split_dynamic, wrap_dynamic},
};

impl Attribute {
    fn is_one_dynamic_value(&self) -> bool {
        self.is_block()
            && self.contains(Contains::DYNAMIC)
            && matches!(self.shape, Shape::List(_) | Shape::Map(_))
    }

    /// The type that the engine gives this attribute's value.
    pub fn implied_type(&self) -> Type {
        match &self.shape {
            _ if self.is_one_dynamic_value() => Type::Dynamic,
            Shape::Object(block) => block.implied_type().clone(),
            other => other.constraint().implied_type(),
        }
    }

    fn pack(&self, value: &Value, at: &PathRef) -> Result<Value, ValueError> {
        let Some(block) = self.shape.block().filter(|_| self.is_block()) else {
            return agree_on_types(value, &self.implied_type(), at);
        };
        if !self.is_one_dynamic_value() || value.is_null() || value.is_unknown() {
            return block.pack(value, at);
        }
        let elements = value.children().iter().enumerate().map(|(index, element)| {
            Ok(split_dynamic(block.implied_type(), &block.pack(element, &at.child(value, index))?))
        });
        let (types, elements): (Vec<_>, Vec<_>) = elements.collect::<Result<_, ValueError>>()?;
        Ok(match value.names() {
            Some(keys) => Value::dynamic(
                Type::Object(keys.clone(), types.into()),
                Value::Object(Fields::new(keys.clone(), elements)),
            ),
            None => Value::dynamic(Type::Tuple(types.into()), Value::list(elements)),
        })
    }
}

impl Block {
    /// The type that the engine gives an object of this block.
    pub fn implied_type(&self) -> &Type {
        let types = || self.attributes().iter().map(Attribute::implied_type).collect();
        self.implied_type.get_or_init(|| Type::Object(self.names().clone(), types()))
    }

    /// Reads an object from the engine's msgpack, sharing the strings that it has in common with `similar`.
    pub fn decode_sharing(&self, bytes: &[u8], similar: &Value) -> Result<Value, ValueError> {
        let value = msgpack::decode_sharing(bytes, self.implied_type(), similar)?;
        if !self.contains(Contains::DYNAMIC) || !self.contains(Contains::BLOCK) {
            return Ok(value);
        }
        let mut fault = None;
        let unpacked = value.map_children(|index, child| {
            let attribute = &self.attributes()[index];
            if !attribute.is_block() || !attribute.contains(Contains::DYNAMIC) {
                return child.clone();
            }
            let uniform = attribute.shape.constraint().implied_type();
            let (concrete, bare) = split_dynamic(&attribute.implied_type(), child);
            let rules = Rules::Overlay { ignore_unknown_keys: false };
            convert(&wrap_dynamic(&uniform, &concrete, &bare), &(&uniform).into(), rules)
                .map_err(|error| fault = Some(error.under(Step::Attribute(attribute.name.clone()))))
                .unwrap_or_default()
        });
        fault.map_or(Ok(unpacked), Err)
    }

    /// Writes an object as msgpack for the engine.
    pub fn encode(&self, value: &Value) -> Result<Vec<u8>, ValueError> {
        self.encode_as(value, msgpack::Fractions::Decimal)
    }

    /// The same, with a choice of how fractions are written.
    pub fn encode_as(
        &self,
        value: &Value,
        fractions: msgpack::Fractions,
    ) -> Result<Vec<u8>, ValueError> {
        msgpack::encode_as(&self.pack(value, &PathRef::Root)?, self.implied_type(), fractions)
    }

    /// Writes an object as the JSON that an engine stores.
    #[cfg(feature = "harness")]
    pub fn to_stored(&self, value: &Value) -> Result<String, ValueError> {
        self.pack(value, &PathRef::Root).map(|packed| crate::value::json::to_stored(&packed))
    }

    /// The object with exactly the [`implied_type`](Self::implied_type).
    fn pack(&self, value: &Value, at: &PathRef) -> Result<Value, ValueError> {
        if !self.contains(Contains::DYNAMIC) || !matches!(value, Value::Object(_)) {
            return Ok(value.clone());
        }
        let packed = self.attributes().iter().zip(value.children()).map(|(attribute, child)| {
            if attribute.contains(Contains::DYNAMIC) {
                attribute.pack(child, &PathRef::Attribute(at, &attribute.name))
            } else {
                Ok(child.clone())
            }
        });
        Ok(value.with_children(packed.collect::<Result<Vec<_>, _>>()?))
    }
}
