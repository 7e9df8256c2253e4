//! `openapi.values.json`: the values that a document suggests, for `terrashim learn` to try.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Map, Value as Json, json};

use super::{context::Context, resolved::ResolvedSchema};
use crate::value::tree::Tree;

pub const VALUES_FILE: &str = "openapi.values.json";
const FORMAT: u64 = 1;

/// What is suggested for each attribute of one type, by the names that lead to it.
pub type Suggestions = BTreeMap<String, Map<String, Json>>;

pub fn to_text(types: &BTreeMap<String, Suggestions>) -> Result<String> {
    Ok(serde_json::to_string_pretty(&json!({"format": FORMAT, "types": types}))? + "\n")
}

/// What `schema` suggests. `outer_example` is its part of the example of the object around it.
pub fn suggested(
    [schema, leaf]: [&ResolvedSchema; 2],
    outer_example: &Tree,
    context: &Context,
) -> Map<String, Json> {
    let copy = |tree: &Tree| {
        let size = || to_json(tree).to_string().len();
        (*tree != Tree::Null && context.may_copy(tree, size)).then(|| to_json(tree))
    };
    let listed = schema.keyword("examples").items().iter().take(3);
    let examples = [schema.keyword("example"), outer_example].into_iter().chain(listed);
    let mut examples: Vec<Json> = examples.filter_map(copy).collect();
    examples.dedup();
    let entries = [
        ("default", copy(schema.keyword("default"))),
        ("examples", (!examples.is_empty()).then(|| examples.into())),
        ("format", copy(leaf.keyword("format"))),
        ("pattern", copy(leaf.keyword("pattern"))),
    ];
    entries.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}

fn to_json(tree: &Tree) -> Json {
    match tree {
        Tree::Null => Json::Null,
        Tree::Bool(flag) => Json::Bool(*flag),
        Tree::Number(number) => number.to_string().parse().map_or(Json::Null, Json::Number),
        Tree::String(text) => text.as_str().into(),
        Tree::Array(items) => items.iter().map(to_json).collect(),
        Tree::Object(_) => tree.members().map(|(name, member)| (name, to_json(member))).collect(),
    }
}
