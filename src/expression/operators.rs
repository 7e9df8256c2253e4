//! HCL's conversions between strings, numbers and bools, and its operators on known values.

use bigdecimal::{BigDecimal, Zero};
use hcl_edit::expr::BinaryOperator;

use super::error::ErrorKind;
use crate::{
    coerce::{Constraint, convert_primitive},
    value::{Number, Value},
};

pub fn to_number(value: &Value) -> Option<Number> {
    value.as_number().cloned().or_else(|| value.as_str()?.parse().ok())
}

/// A value as a condition, where null is false.
pub fn to_bool(value: &Value) -> Option<bool> {
    match value.bare() {
        Value::Null => Some(false),
        other => Some(convert_primitive(other, &Constraint::Bool).ok()? == Value::Bool(true)),
    }
}

/// What kind of value this is, for a message that must not show it.
pub fn describe(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "a bool",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::List(_) => "a list",
        Value::Set(_) => "a set",
        Value::Map(_) => "a map",
        Value::Object(_) => "an object",
        Value::Dynamic(typed) => describe(&typed.1),
        Value::Null => "null",
        Value::Unknown(_) => "unknown",
    }
}

/// `value` in the one form that all values equal to it have. JSON knows no sets and no maps, so
/// those count as lists and objects.
pub fn canonical(value: &Value) -> Value {
    let children = value.children().iter().map(canonical);
    match value.bare() {
        Value::List(_) | Value::Set(_) => Value::list(children),
        Value::Map(fields) | Value::Object(fields) => {
            Value::Object(fields.clone()).with_children(children)
        }
        other => other.clone(),
    }
}

/// Whether two values have the same [`canonical`] form.
pub fn equal(a: &Value, b: &Value) -> bool {
    let is_alike = match (a.bare(), b.bare()) {
        (Value::List(a) | Value::Set(a), Value::List(b) | Value::Set(b)) => a.len() == b.len(),
        (Value::Map(a) | Value::Object(a), Value::Map(b) | Value::Object(b)) => {
            a.names() == b.names()
        }
        (a, b) => a == b,
    };
    is_alike && a.children().iter().zip(b.children()).all(|(a, b)| equal(a, b))
}

/// Orders two numbers, or computes with them.
pub fn on_numbers(
    operator: BinaryOperator,
    a: &Number,
    b: &Number,
) -> Result<Value, (ErrorKind, &'static str)> {
    let decimal = |number: &Number| number.to_string().parse::<BigDecimal>().unwrap_or_default();
    let result = match operator {
        BinaryOperator::Less => return Ok(Value::Bool(a < b)),
        BinaryOperator::LessEq => return Ok(Value::Bool(a <= b)),
        BinaryOperator::Greater => return Ok(Value::Bool(a > b)),
        BinaryOperator::GreaterEq => return Ok(Value::Bool(a >= b)),
        BinaryOperator::Plus => decimal(a) + decimal(b),
        BinaryOperator::Minus => decimal(a) - decimal(b),
        BinaryOperator::Mul => decimal(a) * decimal(b),
        _ if decimal(b).is_zero() => {
            return Err((ErrorKind::WrongValue, "this divides by zero; test for zero first"));
        }
        BinaryOperator::Div => decimal(a) / decimal(b),
        _ => decimal(a) % decimal(b),
    };
    let too_long = (ErrorKind::Limit, "this result is past the limit of 10,000 digits");
    result.to_plain_string().parse().map(Value::Number).or(Err(too_long))
}
