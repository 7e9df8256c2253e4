//! Finds the lines of a schema's faults. The text is parsed again, so that loading keeps no spans.

use std::{
    collections::HashMap,
    convert::identity,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    GENERATED_HEADER, LEARNED_OVERRIDE_FILE, overrides::Files, source::ManifestError, syntax::Node,
};
use crate::schema::{Declared, Locator, SchemaError, SchemaPlace};

/// Each of `faults` at its place in `files`.
pub fn locate(faults: &[SchemaError], files: &Files) -> Vec<ManifestError> {
    let mut by_block: HashMap<(String, String), Vec<&SchemaError>> = HashMap::new();
    for fault in faults {
        let (keyword, name) = match &fault.place {
            SchemaPlace::Provider | SchemaPlace::Meta => ("provider", ""),
            SchemaPlace::Type(kind, name) => (kind.keyword(), name.as_str()),
            SchemaPlace::Function(name) => ("function", name.as_str()),
        };
        by_block.entry((keyword.into(), name.into())).or_default().push(fault);
    }
    let mut problems = Vec::new();
    // A fault of syntax was reported when the text was first parsed.
    _ = files.parse(".", identity, |top| {
        for node in &top.blocks {
            let name = node.labels.first().filter(|_| node.keyword != "provider");
            let key = (node.keyword.to_string(), name.map(|n| n.to_string()).unwrap_or_default());
            let faults = by_block.remove(&key).unwrap_or_default();
            problems.extend(faults.iter().map(|fault| place(fault, node)));
        }
    });
    problems
}

fn place(fault: &SchemaError, mut node: &Node) -> ManifestError {
    if fault.place == SchemaPlace::Meta {
        node = node.blocks.iter().find(|inner| inner.keyword == "provider_meta").unwrap_or(node);
    }
    let (mut key, mut is_secret) = (fault.key, false);
    for name in &fault.path {
        // Of two blocks with one name, the second is the fault.
        let Some(inner) = node.blocks.iter().rfind(|inner| inner.labels.first() == Some(name))
        else {
            key = "type";
            break;
        };
        node = inner;
        is_secret |= node.declares_secret();
    }
    let at = node.entry(key).map_or(node.at, |entry| entry.at);
    ManifestError::new(at, fault.to_string()).hiding_line(is_secret && key == "default")
}

impl Node {
    fn declares_secret(&self) -> bool {
        let mut flags = ["sensitive", "write_only"].into_iter().filter_map(|key| self.entry(key));
        flags.any(|entry| entry.value.flag().unwrap_or(true))
    }
}

/// What finds a declaration's line in the manifest in `folder`, by reading that again.
pub fn locator(folder: PathBuf) -> Locator {
    Locator(Arc::new(move |kind, name, path| {
        let files = Files::read(&folder).ok()?;
        let (place, path) = (SchemaPlace::Type(kind, name.into()), path.to_vec());
        let wanted = SchemaError { place, path, key: "", message: String::new() };
        let at = locate(&[wanted], &files).pop()?.at;
        let source = files.sources.iter().find(|source| source.holds(at))?;
        if source.text.starts_with(GENERATED_HEADER) || source.layer == Some(LEARNED_OVERRIDE_FILE)
        {
            return Some(Declared::Generated);
        }
        let file = Path::new(&source.name).file_name()?.display();
        Some(Declared::At(format!("{file}:{}", source.location(at).line)))
    }))
}
