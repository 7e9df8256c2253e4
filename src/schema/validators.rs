//! What a configured value must satisfy, beyond its type, and the judging of its leaves by that.

use super::{Attribute, CustomType, FormulaError, LazyRegex, Shape};
use crate::{
    coerce::{Constraint, Rules, canonical_number, convert},
    value::{Number, PathRef, Text, Value, ValueError, json},
};

/// An attribute's validators. On a collection, lengths judge it and the others its elements.
#[derive(Clone, Debug, Default)]
pub struct Validators {
    /// The values allowed, or none for any.
    pub one_of: Vec<Value>,
    /// The least number.
    pub min: Option<Number>,
    /// The greatest number.
    pub max: Option<Number>,
    /// The fewest characters or elements.
    pub min_length: Option<u64>,
    /// The most characters or elements.
    pub max_length: Option<u64>,
    /// A regular expression that a string must contain a match of.
    pub pattern: Option<LazyRegex>,
    /// Attributes of the same object that can't be set with this one.
    pub conflicts_with: Vec<Text>,
    /// Attributes of the same object that must be set with this one.
    pub requires: Vec<Text>,
}

impl Validators {
    /// Judges a known string, number or bool.
    fn check_primitive(&self, value: &Value, at: &PathRef) -> Result<(), ValueError> {
        let refuse = |problem: String| Err(ValueError::about(at, value, problem));
        if !self.one_of.is_empty() && !self.one_of.contains(value) {
            let allowed: Vec<_> = self.one_of.iter().map(Value::to_string).collect();
            return refuse(format!("is not allowed; use one of {}", allowed.join(", ")));
        }
        match (value, self.pattern.as_ref().map(LazyRegex::regex)) {
            (Value::Number(number), _) => self.check_range(number, value, at),
            (Value::String(text), Some(Ok(regex))) if !regex.is_match(text) => {
                refuse(format!("does not match the pattern {regex}; use text that does"))
            }
            _ => Ok(()),
        }
    }

    /// Judges `number`, which is `value` or what that spells.
    fn check_range(&self, number: &Number, value: &Value, at: &PathRef) -> Result<(), ValueError> {
        bounds(number, &self.min, &self.max).map_or(Ok(()), |range| {
            Err(ValueError::about(at, value, format!("is out of range; use a number {range}")))
        })
    }

    /// Judges the length of a string, or of a collection whose length is known.
    pub fn check_length(&self, value: &Value, at: &PathRef) -> Result<(), ValueError> {
        if self.min_length.is_none() && self.max_length.is_none() {
            return Ok(());
        }
        let (length, unit) = match value {
            Value::String(text) => (text.chars().count(), "characters"),
            // Unknown elements may turn out equal.
            Value::Set(_) if !value.is_wholly_known() => return Ok(()),
            Value::List(_) | Value::Set(_) | Value::Map(_) => (value.children().len(), "elements"),
            _ => return Ok(()),
        };
        bounds(&(length as u64), &self.min_length, &self.max_length).map_or(Ok(()), |range| {
            let problem = format!("has the wrong length; use a number of {unit} {range}");
            Err(ValueError::about(at, value, problem))
        })
    }
}

/// The range in words, if `value` lies outside it.
fn bounds<T: Ord + std::fmt::Display>(
    value: &T,
    min: &Option<T>,
    max: &Option<T>,
) -> Option<String> {
    match (min, max) {
        (Some(min), Some(max)) if value < min || value > max => {
            Some(format!("from {min} to {max}"))
        }
        (Some(min), None) if value < min => Some(format!("of at least {min}")),
        (None, Some(max)) if value > max => Some(format!("of at most {max}")),
        _ => None,
    }
}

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
