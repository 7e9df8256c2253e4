//! Finds the lines of a schema's faults. The text is parsed again, so that loading keeps no spans.

use std::{collections::HashMap, convert::identity};

use super::{
    source::{ManifestError, Source},
    syntax::{Node, parse_file},
};
use crate::schema::{Place, SchemaError};

/// The faults that lie in each of `sources`.
pub fn locate(faults: &[SchemaError], sources: &[Source]) -> Vec<Vec<ManifestError>> {
    let mut by_block: HashMap<(String, String), Vec<&SchemaError>> = HashMap::new();
    for fault in faults {
        let (keyword, name) = match &fault.place {
            Place::Provider | Place::Meta => ("provider", ""),
            Place::Type(kind, name) => (kind.keyword(), name.as_str()),
            Place::Function(name) => ("function", name.as_str()),
        };
        by_block.entry((keyword.into(), name.into())).or_default().push(fault);
    }
    let in_source = |source: &Source| {
        let mut problems = Vec::new();
        // A fault of syntax was reported when the text was first parsed.
        _ = parse_file(&source.text, ".", identity, |top| {
            for node in &top.blocks {
                let name = node.labels.first().filter(|_| node.keyword != "provider");
                let key =
                    (node.keyword.to_string(), name.map(|n| n.to_string()).unwrap_or_default());
                let faults = by_block.remove(&key).unwrap_or_default();
                problems.extend(
                    faults.iter().map(|f| ManifestError::new(offset(f, node), f.to_string())),
                );
            }
        });
        problems
    };
    sources.iter().map(in_source).collect()
}

fn offset(fault: &SchemaError, mut node: &Node) -> usize {
    if fault.place == Place::Meta {
        node = node.blocks.iter().find(|inner| inner.keyword == "provider_meta").unwrap_or(node);
    }
    for name in &fault.path {
        // Of two blocks with one name, the second is the fault.
        match node.blocks.iter().rfind(|inner| inner.labels.first() == Some(name)) {
            Some(inner) => node = inner,
            None => return node.entry("type").map_or(node.at, |entry| entry.at),
        }
    }
    node.entry(fault.key).map_or(node.at, |entry| entry.at)
}
