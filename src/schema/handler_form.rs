//! An object as the handler has it: each number at its width, and in its `handler_type`.

use std::sync::Arc;

use smol_str::ToSmolStr;

use super::{Attribute, Block, Contains, Kind, ProviderSchema, Schema, Shape};
use crate::{
    coerce::{Constraint, Width, canonical_number},
    value::{Number, PathRef, Value, ValueError},
};

/// How a handler takes numbers that a 64-bit float may not hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Numbers {
    /// As numbers.
    #[default]
    Exact,
    /// As strings, for JavaScript: `int64_as_string`.
    WideAsStrings,
}

impl Block {
    /// The object to give a handler.
    pub fn to_handler(
        &self,
        value: &Value,
        numbers: Numbers,
        at: &PathRef,
    ) -> Result<Value, ValueError> {
        if !self.contains(CONVERTED) || !matches!(value, Value::Object(_)) {
            return Ok(value.clone());
        }
        let shown = self.attributes().iter().zip(value.children()).filter(|(a, _)| !a.internal);
        let values = shown.clone().map(|(attribute, child)| {
            attribute.to_handler(child, numbers, &PathRef::Attribute(at, &attribute.name))
        });
        let values = values.collect::<Result<Vec<_>, _>>()?;
        Ok(if values.len() == self.attributes().len() {
            value.with_children(values)
        } else {
            Value::object(shown.map(|(attribute, _)| attribute.name.clone()).zip(values))
        })
    }
}

const CONVERTED: Contains = Contains::NUMBER.union(Contains::RETYPED).union(Contains::DYNAMIC);

impl Attribute {
    /// Whether `integers_as_strings` makes its numbers strings. At the top, it may be the type's `id`.
    pub fn has_wide_integers(&self, is_at_top: bool) -> bool {
        let is_id = is_at_top && self.name == "id";
        let is_wide = match self.shape.innermost() {
            Shape::Number(Width::Int64 | Width::Uint64) => true,
            Shape::Number(width) => is_id && !width.is_float(),
            _ => false,
        };
        is_wide && self.options().handler_type.is_none()
    }

    /// This attribute's value to give a handler.
    pub fn to_handler(
        &self,
        value: &Value,
        numbers: Numbers,
        at: &PathRef,
    ) -> Result<Value, ValueError> {
        if self.contains(CONVERTED) {
            self.part_to_handler(&self.shape, value, numbers, at)
        } else {
            Ok(value.clone())
        }
    }

    fn part_to_handler(
        &self,
        shape: &Shape,
        value: &Value,
        numbers: Numbers,
        at: &PathRef,
    ) -> Result<Value, ValueError> {
        let at_width = |number: Number, width: Width| {
            if numbers.are_strings_at(width) {
                Value::String(number.to_smolstr())
            } else {
                Value::Number(number)
            }
        };
        Ok(match (shape, value, &self.options().handler_type) {
            (Shape::Object(block), ..) => block.to_handler(value, numbers, at)?,
            (Shape::Any, ..) => numbers.untyped(value),
            (Shape::String, Value::String(_), Some(Constraint::Number(width))) => {
                // Its width was judged in the configuration, and may have been narrowed since.
                at_width(canonical_number(value, Width::Exact, at)?, *width)
            }
            // It is in the form of a handler that takes exact numbers already.
            (Shape::String, Value::Number(number), Some(Constraint::Number(width))) => {
                at_width(number.clone(), *width)
            }
            (Shape::Number(_), Value::Number(number), Some(Constraint::String)) => {
                Value::String(number.to_smolstr())
            }
            (Shape::Number(width), Value::Number(number), _) if !width.is_float() => {
                at_width(number.clone(), *width)
            }
            // Stored state may be out of range. It goes on as it is, so that it can be repaired.
            (Shape::Number(width), Value::Number(number), _) => {
                at_width(width.narrow(number).unwrap_or_else(|| number.clone()), *width)
            }
            _ if value.children().is_empty() => value.clone(),
            _ => {
                let children = value.children().iter().enumerate().map(|(index, child)| {
                    self.part_to_handler(
                        shape.child(index),
                        child,
                        numbers,
                        &at.child(value, index),
                    )
                });
                let children = children.collect::<Result<Vec<_>, _>>()?;
                // A set keeps its order, so that an index means the same element on both sides.
                match value {
                    Value::Set(_) => Value::list(children),
                    _ => value.with_children(children),
                }
            }
        })
    }
}

impl Numbers {
    /// Whether a number of `width` travels as a string.
    pub fn are_strings_at(self, width: Width) -> bool {
        self == Numbers::WideAsStrings
            && matches!(width, Width::Int64 | Width::Uint64 | Width::Exact)
    }

    /// A value that no schema explains. A number in it stays one, unless a float would change it.
    pub fn untyped(self, value: &Value) -> Value {
        match value.bare() {
            _ if self == Numbers::Exact => value.clone(),
            Value::Number(number) if Width::Float64.narrow(number).as_ref() != Some(number) => {
                Value::String(number.to_smolstr())
            }
            other => other.map_children(|_, child| self.untyped(child)),
        }
    }
}

impl ProviderSchema {
    /// With `integers_as_strings`, for an engine whose numbers are floats: makes each wide integer and
    /// each numeric `id` a string that the handler has as a number. Every type must have been declared.
    pub fn retype_integers(&mut self) {
        if !std::mem::take(&mut self.integers_as_strings) {
            return;
        }
        let publish = |schema: &mut Schema| schema.block = with_strings(&schema.block, true);
        for kind in Kind::ALL {
            self.types_mut(kind).values_mut().for_each(publish);
        }
        self.meta.iter_mut().chain([&mut self.settings]).for_each(publish);
    }
}

fn with_strings(block: &Arc<Block>, is_at_top: bool) -> Arc<Block> {
    if !block.contains(Contains::NUMBER) {
        return block.clone();
    }
    Arc::new(block.map_attributes(|attribute| {
        let becomes_string = attribute.has_wide_integers(is_at_top);
        if let (true, &Shape::Number(width)) = (becomes_string, attribute.shape.innermost()) {
            attribute.options_mut().handler_type = Some(Constraint::Number(width));
        }
        attribute.shape = attribute.shape.map_inside(&|inside| match inside {
            Shape::Number(_) if becomes_string => Shape::String,
            Shape::Object(inner) => Shape::Object(with_strings(inner, false)),
            other => other.clone(),
        });
    }))
}
