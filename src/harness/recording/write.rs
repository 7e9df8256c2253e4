//! Writes the lines of the stored format, with the marks that stand for what JSON lacks.

use smol_str::format_smolstr;

use super::format::{FORMAT, Header, Outline, RecordedCall, VERSION};
use crate::{
    schema::Kind,
    value::{Number, Refinements, Value, json},
};

impl Header {
    /// Its line.
    pub fn to_line(&self) -> String {
        line([
            (FORMAT, VERSION.into()),
            ("source", Value::string(&self.source)),
            ("protocol", i64::from(self.protocol).into()),
            ("placeholders", Value::Bool(self.has_placeholders)),
            ("requests", flag(self.has_requests)),
            ("order", words(&self.order.join(" "))),
        ])
    }
}

impl Outline {
    /// Its line.
    pub fn to_line(&self) -> String {
        let (kind, name) = &self.type_name;
        line([
            ("schema", Value::string(kind.map_or("provider", Kind::keyword))),
            ("name", Value::String(name.clone())),
            ("version", self.version.into()),
            ("attributes", self.attributes.clone()),
        ])
    }
}

impl RecordedCall {
    /// Its line, after those of its HTTP requests.
    pub fn to_line(&self) -> String {
        let error = self.error.clone().map(|(code, message)| {
            Value::object([("code", Value::String(code)), ("message", Value::String(message))])
        });
        let requests = self.traffic.exchanges.iter().map(|exchange| {
            line([
                ("http", Value::String(exchange.line.clone())),
                ("login", flag(exchange.is_login)),
                ("request", exchange.request.clone()),
                ("response", exchange.response.clone()),
            ])
        });
        requests.collect::<String>()
            + &line([
                ("connection", self.connection.into()),
                ("call", Value::string(self.method.name())),
                ("request", self.request.clone()),
                ("environment", self.environment.clone().unwrap_or_default()),
                match self.method.is_stream() {
                    true => ("replies", Value::list(self.replies.iter().cloned())),
                    false => ("reply", self.replies.first().cloned().unwrap_or_default()),
                },
                ("error", error.unwrap_or_default()),
                ("cancelled", flag(self.is_cancelled)),
                ("id", words(&self.id)),
            ])
    }
}

/// One line, with its members in the order given, which is the order that reads best.
fn line(members: impl IntoIterator<Item = (&'static str, Value)>) -> String {
    let members = members.into_iter().filter(|(_, value)| !value.is_null());
    let members =
        members.map(|(name, value)| format!("\"{name}\":{}", json::to_string(&mark(&value))));
    format!("{{{}}}\n", members.collect::<Vec<_>>().join(","))
}

/// Null, and so left out, unless it is set.
fn flag(is_set: bool) -> Value {
    if is_set { Value::Bool(true) } else { Value::Null }
}

/// Null, and so left out, if it is empty.
fn words(text: &str) -> Value {
    if text.is_empty() { Value::Null } else { Value::string(text) }
}

/// `value` with no unknown or dynamic part left.
fn mark(value: &Value) -> Value {
    match value {
        Value::Unknown(refined) => Value::object([(
            "$unknown",
            refinements(&refined.as_deref().cloned().unwrap_or_default()),
        )]),
        Value::Dynamic(typed) => {
            let ty = json::parse_stored(&typed.0.to_json()).unwrap_or_default();
            Value::object([("$type", ty), ("$value", mark(&typed.1))])
        }
        Value::Map(fields) | Value::Object(fields) => {
            Value::object(fields.iter().map(|(key, v)| {
                (
                    if key.starts_with('$') { format_smolstr!("${key}") } else { key.clone() },
                    mark(v),
                )
            }))
        }
        Value::List(items) | Value::Set(items) => Value::list(items.iter().map(mark)),
        primitive => primitive.clone(),
    }
}

fn refinements(refined: &Refinements) -> Value {
    let bound = |bound: &Option<(Number, bool)>| {
        let (number, is_inclusive) = bound.clone()?;
        Some(Value::list([Value::Number(number), Value::Bool(is_inclusive)]))
    };
    let length = |length: Option<u64>| length.map(|length| Value::Number(length.into()));
    let entries = [
        ("null", refined.null.map(Value::Bool)),
        ("prefix", refined.prefix.clone().map(Value::String)),
        ("lower", bound(&refined.lower)),
        ("upper", bound(&refined.upper)),
        ("min_length", length(refined.min_length)),
        ("max_length", length(refined.max_length)),
    ];
    Value::object(entries.into_iter().filter_map(|(name, value)| Some((name, value?))))
}
