//! Holds `src/` to the table in `docs/architecture.md`.

use std::{collections::BTreeMap, fs, path::Path};

use regex::Regex;

fn sources(folder: &Path) -> Vec<(String, String)> {
    let read = |path: &Path| match path.file_name().unwrap().to_str().unwrap() {
        "tests.rs" | "properties.rs" => Vec::new(),
        _ if path.is_dir() => sources(path),
        name if name.ends_with(".rs") => {
            vec![(path.display().to_string(), fs::read_to_string(path).unwrap())]
        }
        _ => Vec::new(),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| read(&entry.unwrap().path())).collect()
}

/// The first segment of every path that starts at the crate's root, also inside `crate::{…}`.
fn roots(source: &str) -> Vec<String> {
    let (single, group) =
        (Regex::new(r"\bcrate::(\w+)").unwrap(), Regex::new(r"use crate::\{([^;]*)\};").unwrap());
    let inner = Regex::new(r"\{[^{}]*\}").unwrap();
    let mut found: Vec<String> =
        single.captures_iter(source).map(|path| path[1].to_owned()).collect();
    for import in group.captures_iter(source) {
        let mut list = import[1].to_owned();
        while inner.is_match(&list) {
            list = inner.replace_all(&list, "").into();
        }
        found
            .extend(list.split(',').map(|path| path.trim().split("::").next().unwrap().to_owned()));
    }
    found
}

#[test]
fn each_folder_uses_only_what_it_may() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let mut allowed: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for row in Regex::new(r"(?m)^\| `(\w+)/` \|.*\| ([^|]*) \|\r?$").unwrap().captures_iter(&page) {
        let named = allowed
            .iter()
            .filter(|(name, _)| &row[2] == "all" || row[2].split(", ").any(|n| n == *name));
        let reach = named.flat_map(|(_, reach)| reach.clone()).chain([row[1].to_owned()]).collect();
        allowed.insert(row[1].to_owned(), reach);
    }
    let folders = fs::read_dir(root.join("src"))
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(allowed.len(), folders.count());

    for (folder, reach) in &allowed {
        for (file, source) in sources(&root.join("src").join(folder)) {
            for used in roots(&source).iter().filter(|used| allowed.contains_key(*used)) {
                assert!(reach.contains(used), "{file} uses {used}");
            }
        }
    }
}
