//! Values, paths and diagnostics, to and from their wire types.

use super::wire::{self, attribute_path::step::Selector};
use crate::{
    coerce::{Rules, convert},
    schema::{Block, Diagnostic, Severity},
    value::{Path, Step, Type, Value, ValueError, json::parse_stored, msgpack},
};

/// Reads an object of `block`. An omitted one is null.
pub fn decode_object(
    given: Option<&wire::DynamicValue>,
    block: &Block,
) -> Result<Value, ValueError> {
    decode_sharing(given, block, &Value::Null)
}

/// The same, sharing the strings that the object has in common with `similar`.
pub fn decode_sharing(
    given: Option<&wire::DynamicValue>,
    block: &Block,
    similar: &Value,
) -> Result<Value, ValueError> {
    match given {
        Some(given) if given.msgpack.is_empty() && !given.json.is_empty() => {
            convert(&parse_stored(&given.json)?, block.constraint(), Rules::Stored)
        }
        Some(given) => block.decode_sharing(&given.msgpack, similar),
        None => Ok(Value::Null),
    }
}

/// Reads a value of any type, such as a function's argument.
pub fn decode_value(given: &wire::DynamicValue, ty: &Type) -> Result<Value, ValueError> {
    if given.msgpack.is_empty() && !given.json.is_empty() {
        convert(&parse_stored(&given.json)?, &ty.into(), Rules::Stored)
    } else {
        msgpack::decode(&given.msgpack, ty)
    }
}

impl From<Vec<u8>> for wire::DynamicValue {
    fn from(msgpack: Vec<u8>) -> Self {
        wire::DynamicValue { msgpack: msgpack.into(), ..Default::default() }
    }
}

impl From<&Path> for wire::AttributePath {
    fn from(path: &Path) -> Self {
        let steps = path.steps().iter().map(|step| match step {
            Step::Attribute(name) => Selector::AttributeName(name.to_string()),
            Step::Key(key) => Selector::ElementKeyString(key.to_string()),
            Step::Index(index) => Selector::ElementKeyInt(*index as i64),
        });
        let steps = steps.map(|selector| wire::attribute_path::Step { selector: Some(selector) });
        wire::AttributePath { steps: steps.collect() }
    }
}

impl From<Diagnostic> for wire::Diagnostic {
    fn from(diagnostic: Diagnostic) -> Self {
        let severity = match diagnostic.severity {
            Severity::Error => wire::diagnostic::Severity::Error,
            Severity::Warning => wire::diagnostic::Severity::Warning,
        };
        wire::Diagnostic {
            severity: severity.into(),
            attribute: (!diagnostic.path.is_root()).then(|| (&diagnostic.path).into()),
            summary: diagnostic.summary,
            detail: diagnostic.detail,
        }
    }
}
