//! Writing HCL: values here, blocks in `section`, and what only generated files need in `generated`.

#[cfg(feature = "cli")]
mod generated;
mod section;

use std::fmt::Write;

#[cfg(feature = "cli")]
pub use self::generated::{member, one_line, wrapped_list};
pub use self::section::Section;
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

/// `text` as a part of a quoted template, in which `${…}` may follow.
pub fn in_template(text: &str) -> String {
    let quoted = quote(text);
    // Before `${`, a bare dollar sign would be read as an escape.
    if text.ends_with('$') { format!("${{{quoted}}}") } else { quoted[1..quoted.len() - 1].into() }
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn key(name: &str) -> String {
    let is_keyword = ["for", "null", "true", "false"].contains(&name);
    if is_plain(name) && !is_keyword { name.into() } else { quote(name) }
}

/// A list of strings.
pub fn strings(texts: &[Text]) -> String {
    list(texts.iter().map(|text| quote(text)))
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
