//! What a configured value must satisfy, beyond its type.

use super::pattern::LazyRegex;
use crate::value::{Number, PathRef, Text, Value, ValueError};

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
    pub fn check_primitive(&self, value: &Value, at: &PathRef) -> Result<(), ValueError> {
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
    pub fn check_range(
        &self,
        number: &Number,
        value: &Value,
        at: &PathRef,
    ) -> Result<(), ValueError> {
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
