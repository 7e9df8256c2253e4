//! Conversion between strings, numbers and bools, as the engine does it.

use smol_str::ToSmolStr;

use super::{Constraint, Width};
use crate::value::{Number, PathRef, Text, Value, ValueError};

/// A string, number or bool as text.
pub fn to_text(value: &Value) -> Option<Text> {
    match value.bare() {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_smolstr()),
        Value::Bool(flag) => Some(flag.to_smolstr()),
        _ => None,
    }
}

/// Converts a known, non-null `value` to a primitive constraint, or says what is wrong with it.
pub fn convert_primitive(value: &Value, to: &Constraint) -> Result<Value, String> {
    match (to, value) {
        (Constraint::String, Value::String(_)) | (Constraint::Bool, Value::Bool(_)) => {
            Ok(value.clone())
        }
        (Constraint::String, Value::Number(number)) => Ok(Value::String(number.to_smolstr())),
        (Constraint::String, Value::Bool(flag)) => Ok(Value::String(flag.to_smolstr())),
        (Constraint::Bool, _) => match value.as_str() {
            Some("true" | "1") => Ok(Value::Bool(true)),
            Some("false" | "0") => Ok(Value::Bool(false)),
            _ => Err("is not a bool; use true or false".into()),
        },
        (Constraint::Number(width), _) => {
            let number = value.as_number().cloned().or_else(|| value.as_str()?.parse().ok());
            number.filter(|n| width.fits(n)).map(Value::Number).ok_or_else(|| width.refusal())
        }
        _ => Err(format!("is not a {to}; use a value of that type")),
    }
}

/// The number that a string spells in its one canonical way, so that it converts back unchanged.
pub fn canonical_number(text: &Value, width: Width, at: &PathRef) -> Result<Number, ValueError> {
    let spelling = text.as_str().unwrap_or_default();
    match spelling.parse::<Number>() {
        Ok(number) if width.fits(&number) && number.to_smolstr() == spelling => Ok(number),
        Ok(number) if width.fits(&number) => {
            let problem = "is not in canonical digits; write it with no leading zero, plus sign, \
                point or exponent";
            Err(ValueError::about(at, text, problem))
        }
        _ => Err(ValueError::about(at, text, width.refusal())),
    }
}

/// Judges the leaves of an answer for an attribute that is a string on one side and a number on the other.
pub(super) fn check_digits(value: &Value, width: Width, at: &PathRef) -> Result<(), ValueError> {
    match value.bare() {
        text @ Value::String(_) => canonical_number(text, width, at).map(drop),
        Value::Number(number) if width.fits(number) => Ok(()),
        Value::Number(_) | Value::Bool(_) => Err(ValueError::about(at, value, width.refusal())),
        other => (other.children().iter().enumerate())
            .try_for_each(|(index, child)| check_digits(child, width, &at.child(other, index))),
    }
}

/// Refuses a value with a number in it that an engine would store with other digits.
pub fn check_precision(value: &Value, at: &PathRef) -> Result<(), ValueError> {
    if value.as_number().is_some_and(|number| !number.survives_the_engine()) {
        let problem = "is past the limit of 153 significant digits, and the engine would change it; \
            make it a string, or round it";
        return Err(ValueError::about(at, value, problem));
    }
    let mut children = value.children().iter().enumerate();
    children.try_for_each(|(index, child)| check_precision(child, &at.child(value, index)))
}
