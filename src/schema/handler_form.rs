//! An object as the handler has it: each number at its width, and in its `handler_type`.

use smol_str::ToSmolStr;

use super::{Attribute, Block, Contains, Shape};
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
