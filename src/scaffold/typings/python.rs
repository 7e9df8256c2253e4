//! Types as Python's `TypedDict`s.

use std::fmt::Write;

use super::{
    names::is_plain,
    records::{Json, MARK, Record, string_literal},
};

/// Keywords, and names that would hide a type from the annotations after them.
const RESERVED: &str = "False None True Any and as assert async await bool break class continue def \
    del dict elif else except finally float for from global if import in int is lambda list \
    nonlocal not or pass raise return str try while with yield";

pub fn module(records: &[Record]) -> String {
    let mut text = format!(
        "\"\"\"{MARK}\n\n\
         No key is required, since an answer may leave any out. In `config`, an attribute with a\n\
         default is None where users set nothing, and in `prior` any may be None after an import.\n\
         \"\"\"\n\n\
         from __future__ import annotations\n\nfrom typing import Any, TypedDict\n"
    );
    for Record { name, fields } in records {
        if !fields.iter().all(|field| is_plain(&field.name, RESERVED)) {
            _ = write!(text, "\n\n{name} = TypedDict(\n    \"{name}\",\n    {{\n");
            for field in fields {
                let (key, ty) = (string_literal(&field.name), annotation(&field.ty));
                _ = writeln!(text, "        {key}: \"{ty}\",");
            }
            text += "    },\n    total=False,\n)\n";
            continue;
        }
        _ = write!(text, "\n\nclass {name}(TypedDict, total=False):\n");
        for field in fields {
            _ = writeln!(text, "    {}: {}", field.name, annotation(&field.ty));
            if !field.description.is_empty() {
                // Inner quotes are escaped, so two more on each side are safe.
                _ = writeln!(text, "    \"\"{}\"\"", string_literal(&field.description));
            }
        }
        if fields.is_empty() {
            text += "    pass\n";
        }
    }
    text
}

fn annotation(ty: &Json) -> String {
    match ty {
        Json::Any => "Any".into(),
        Json::Bool => "bool".into(),
        Json::Integer => "int".into(),
        Json::Number => "float".into(),
        Json::String => "str".into(),
        Json::List(element) => format!("list[{}]", annotation(element)),
        Json::Map(element) => format!("dict[str, {}]", annotation(element)),
        Json::Nullable(inner) => format!("{} | None", annotation(inner)),
        Json::Record(name) => name.clone(),
    }
}
