//! Values as HCL text.

use std::fmt::Write;

use super::{Text, Value};

/// `text` as an HCL string in which nothing is filled in.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.replace("${", "$${").replace("%{", "%%{").chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            '\t' => quoted += "\\t",
            _ if c.is_control() => _ = write!(quoted, "\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

fn key(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !["for", "null", "true", "false"].contains(&name);
    if is_plain { name.into() } else { quote(name) }
}

/// A list of items that are HCL already.
pub fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

/// An object of values that are HCL already.
pub fn object<'a>(entries: impl Iterator<Item = (&'a Text, String)>) -> String {
    let entries: Vec<_> = entries.map(|(name, value)| format!("{} = {value}", key(name))).collect();
    if entries.is_empty() { "{}".into() } else { format!("{{ {} }}", entries.join(", ")) }
}

/// A known value as HCL.
pub fn literal(value: &Value) -> String {
    match value {
        Value::Null | Value::Unknown(_) => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quote(text),
        Value::List(items) | Value::Set(items) => list(items.iter().map(literal)),
        Value::Map(fields) | Value::Object(fields) => {
            object(fields.iter().map(|(name, value)| (name, literal(value))))
        }
        Value::Dynamic(typed) => literal(&typed.1),
    }
}
