//! Types as TypeScript declarations, which JSDoc comments can name.

use std::fmt::Write;

use super::{
    names::is_plain,
    records::{Json, MARK, Record, string_literal},
};

pub fn module(records: &[Record]) -> String {
    let mut text = format!(
        "// {MARK}\n//\n\
         // An answer may leave any key out. In `config`, an attribute with a default is null where\n\
         // users set nothing, and in `prior` any may be null after an import.\n"
    );
    for Record { name, fields } in records {
        _ = write!(text, "\nexport interface {name} {{\n");
        for field in fields {
            if !field.description.is_empty() {
                _ = writeln!(text, "  /** {} */", field.description.replace("*/", "*\\/"));
            }
            let name = &field.name;
            let key = if is_plain(name, "") { name.clone() } else { string_literal(name) };
            _ = writeln!(text, "  {key}: {};", annotation(&field.ty));
        }
        text += "}\n";
    }
    text
}

fn annotation(ty: &Json) -> String {
    match ty {
        Json::Any => "unknown".into(),
        Json::Bool => "boolean".into(),
        Json::Integer | Json::Number => "number".into(),
        Json::String => "string".into(),
        Json::List(element) => format!("{}[]", annotation(element)),
        Json::Map(element) => format!("Record<string, {}>", annotation(element)),
        Json::Nullable(inner) => format!("{} | null", annotation(inner)),
        Json::Record(name) => name.clone(),
    }
}
