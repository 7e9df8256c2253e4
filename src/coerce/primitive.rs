//! Conversion between strings, numbers and bools, as the engine does it.

use smol_str::ToSmolStr;

use super::Constraint;
use crate::value::Value;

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
