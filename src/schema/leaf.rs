//! Judges the strings, numbers and bools of an attribute.

use super::{Attribute, Shape};
use crate::{
    coerce::{Constraint, canonical_number},
    value::{PathRef, Value, ValueError},
};

impl Attribute {
    /// Judges a string, number or bool of this attribute: its width, validators and custom type.
    pub fn check_leaf(&self, shape: &Shape, value: &Value, at: &PathRef) -> Result<(), ValueError> {
        let options = self.options();
        match (shape, value) {
            (Shape::Number(width), Value::Number(number)) if !width.fits(number) => {
                return Err(ValueError::about(at, value, width.refusal()));
            }
            (Shape::String, Value::String(text)) => {
                if let Some(custom) = options.custom_type {
                    custom
                        .canonical(text)
                        .map_err(|problem| ValueError::about(at, value, problem))?;
                }
                if let Some(Constraint::Number(width)) = options.handler_type {
                    canonical_number(value, width, at)?;
                }
            }
            (Shape::Bool | Shape::Number(_), Value::Bool(_) | Value::Number(_)) => {}
            _ => return Ok(()),
        }
        options.validators.check_primitive(value, at)
    }

    /// Judges every leaf that collections hold in `value`.
    pub(super) fn check_leaves(&self, value: &Value, at: &PathRef) -> Result<(), ValueError> {
        self.check_leaf(self.shape.innermost(), value, at)?;
        let mut children = value.children().iter().enumerate();
        children.try_for_each(|(index, child)| self.check_leaves(child, &at.child(value, index)))
    }
}
