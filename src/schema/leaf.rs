//! Judges the strings, numbers and bools of an attribute.

use super::{Attribute, CustomType, FormulaError, Shape};
use crate::{
    coerce::{Constraint, Rules, canonical_number, convert},
    value::{PathRef, Value, ValueError, json},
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
                    let number = canonical_number(value, width, at)?;
                    options.validators.check_range(&number, value, at)?;
                }
            }
            (Shape::Bool | Shape::Number(_), Value::Bool(_) | Value::Number(_)) => {}
            _ => return Ok(()),
        }
        options.validators.check_primitive(value, at)?;
        self.check_normal_form(value, at)
    }

    /// What `normalize` makes of a leaf, if it has that key and the leaf is known and not null.
    pub fn normal_form(&self, leaf: &Value) -> Result<Option<Value>, FormulaError> {
        let formula = self.options().normalize.as_ref();
        let Some(formula) = formula.filter(|_| !leaf.is_null() && leaf.is_wholly_known()) else {
            return Ok(None);
        };
        Ok(match formula.call(&[leaf])?.bare() {
            unknown if !unknown.is_wholly_known() => None,
            // As text, a list is like a tuple and a map like an object.
            compound if !compound.children().is_empty() => {
                Some(Value::string(&json::to_string(compound)))
            }
            primitive => Some(primitive.clone()),
        })
    }

    /// Fails if `normalize` does on `leaf`.
    pub fn check_normal_form(&self, leaf: &Value, at: &PathRef) -> Result<(), ValueError> {
        self.normal_form(leaf).map(drop).map_err(|error| error.of("normalize", at))
    }

    /// Its `""`, `0`, `false` or empty collection, or null if it can have none.
    pub fn zero(&self) -> Value {
        let is_number = self.options().handler_type.is_some()
            || self.custom_type() == Some(CustomType::Duration);
        let zero = match &self.shape {
            Shape::Bool => Value::Bool(false),
            Shape::Number(_) => Value::from(0),
            Shape::String if is_number => Value::string("0"),
            Shape::String => Value::string(""),
            other => other.empty(),
        };
        if self.check_leaf(&self.shape, &zero, &PathRef::Root).is_ok() { zero } else { Value::Null }
    }

    /// `default` at the attribute's type, if it is valid there.
    pub fn check_default(&self, default: &Value) -> Result<Value, ValueError> {
        let default = convert(default, &self.shape.constraint(), Rules::Engine)?;
        self.options().validators.check_length(&default, &PathRef::Root)?;
        self.check_leaves(&default, &PathRef::Root).map(|()| default)
    }

    /// Judges every leaf that collections hold in `value`.
    fn check_leaves(&self, value: &Value, at: &PathRef) -> Result<(), ValueError> {
        self.check_leaf(self.shape.innermost(), value, at)?;
        let mut children = value.children().iter().enumerate();
        children.try_for_each(|(index, child)| self.check_leaves(child, &at.child(value, index)))
    }
}
