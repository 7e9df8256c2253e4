//! Holds `src/` to the table in `docs/architecture.md`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::LazyLock,
};

use regex::Regex;

/// A module's path from the crate's root, or an item's.
type Name = Vec<String>;

/// The code of each module, without comments, strings and tests.
struct Crate(BTreeMap<Name, String>);

static RE_EXPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bpub(?:\([^)]*\))? use ([^;]*);").unwrap());
static PATH_START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|[^:\w])(\w+::)").unwrap());
static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\s*(\w+|\*)(?: as (\w+))?").unwrap());

fn code_of(source: &str) -> String {
    static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
        let inline_tests = r"(?ms:^mod tests \{.*?^\})";
        let texts = r###"(?s:r##".*?"##|r#".*?"#|\br".*?"|"(?:\\.|[^"\\])*")|'\\?.'"###;
        Regex::new(&format!(r"{inline_tests}|//.*|{texts}|pub\(in [^)]*\)")).unwrap()
    });
    NOT_CODE.replace_all(source, "").into()
}

/// The paths that `text` starts with, as in `a::{b, c::d as e}`, each with the name that it gets.
fn expand(text: &mut &str, prefix: &[String]) -> Vec<(Name, String)> {
    if let Some(rest) = text.trim_start().strip_prefix('{') {
        *text = rest;
        let mut paths = expand(text, prefix);
        while let Some(rest) = text.trim_start().strip_prefix(',') {
            *text = rest;
            paths.extend(expand(text, prefix));
        }
        *text = text.trim_start().strip_prefix('}').unwrap_or(text);
        return paths;
    }
    let Some(word) = WORD.captures(text) else { return Vec::new() };
    *text = &text[word[0].len()..];
    let path = [prefix, &[word[1].to_owned()]].concat();
    match text.strip_prefix("::").filter(|rest| !rest.starts_with('<')) {
        Some(rest) => {
            *text = rest;
            expand(text, &path)
        }
        None => vec![(path, word.get(2).map_or(&word[1], |alias| alias.as_str()).to_owned())],
    }
}

impl Crate {
    fn read() -> Crate {
        let mut modules = Crate(BTreeMap::new());
        modules.add_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
        modules
    }

    fn add_folder(&mut self, folder: &Path, name: &[String]) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let inner = [name, &[stem.to_owned()]].concat();
            if matches!(stem, "tests" | "properties" | "main") {
                continue;
            } else if path.is_dir() {
                self.add_folder(&path, &inner);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let module = if matches!(stem, "mod" | "lib") { name.to_vec() } else { inner };
                self.0.insert(module, code_of(&fs::read_to_string(&path).unwrap()));
            }
        }
    }

    /// The module that defines what `path` names in `module`, if that is of this crate.
    fn resolve(&self, module: &Name, path: &[String]) -> Option<Name> {
        let mut at = module.clone();
        for (index, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ if index == 0 => return None,
                _ => {
                    let origin = self.re_exports(&at).into_iter().find(|(_, name)| name == segment);
                    let Some((origin, _)) = origin else { break };
                    return self.resolve(&at, &[&origin, &path[index + 1..]].concat());
                }
            }
        }
        Some(at)
    }

    fn re_exports(&self, module: &Name) -> Vec<(Name, String)> {
        let statements = RE_EXPORT.captures_iter(&self.0[module]);
        statements.flat_map(|statement| expand(&mut &statement[1], &[])).collect()
    }

    /// The modules that `module` uses. To pass on a child's item is not to use it.
    fn used_by(&self, module: &Name) -> BTreeSet<Name> {
        let code = RE_EXPORT.replace_all(&self.0[module], "");
        let starts = PATH_START.captures_iter(&code).map(|start| start.get(1).unwrap().start());
        let written = starts.flat_map(|start| expand(&mut &code[start..], &[]));
        let mut used: BTreeSet<Name> =
            written.filter_map(|(path, _)| self.resolve(module, &path)).collect();
        let words: BTreeSet<&str> =
            code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        for (path, name) in self.re_exports(module) {
            let Some(origin) = self.resolve(module, &path) else { continue };
            let is_only_declared = origin.last() == Some(&name);
            if !origin.starts_with(module) || (words.contains(&*name) && !is_only_declared) {
                used.insert(origin);
            }
        }
        used
    }
}

/// The folders that each folder may use, itself included.
fn table() -> BTreeMap<String, Vec<String>> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md");
    let page = fs::read_to_string(page).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)/` \|.*\| ([^|]*) \|\r?$").unwrap();
    let mut rows = Vec::from_iter(row.captures_iter(&page).map(|row| row.extract::<2>().1));
    let mut allowed = BTreeMap::from([("nothing".to_owned(), Vec::new())]);
    while !rows.is_empty() {
        let is_ready = |[_, named]: &[&str; 2]| {
            rows.len() == 1 || named.split(", ").all(|name| allowed.contains_key(name))
        };
        let [folder, named] =
            rows.remove(rows.iter().position(is_ready).expect("folders form a circle"));
        let used = allowed
            .iter()
            .filter(|(name, _)| named == "all" || named.split(", ").any(|n| n == *name));
        let reach = used.flat_map(|(_, reach)| reach.clone()).chain([folder.to_owned()]).collect();
        allowed.insert(folder.to_owned(), reach);
    }
    allowed.remove("nothing");
    allowed
}

#[test]
fn each_folder_uses_only_what_it_may() {
    let (modules, allowed) = (Crate::read(), table());
    let folders = modules.0.keys().filter(|module| module.len() > 1).map(|module| &module[0]);
    assert_eq!(folders.collect::<BTreeSet<_>>(), allowed.keys().collect());

    for module in modules.0.keys().filter(|module| !module.is_empty()) {
        let Some(reach) = allowed.get(&module[0]) else { continue };
        for used in modules.used_by(module).iter().filter_map(|used| used.first()) {
            // A lone file, which is no folder, is for all to use.
            assert!(
                reach.contains(used) || !allowed.contains_key(used),
                "{} uses {used}",
                module.join("/")
            );
        }
    }
}

#[test]
fn a_use_is_found_however_it_is_written() {
    let name = |path: &str| -> Name { path.split_terminator('/').map(String::from).collect() };
    let with = |code: &str| {
        let modules = [
            ("", "pub use high::Thing as Public;"),
            ("high", "mod thing; pub use thing::Thing;"),
            ("high/thing", "use crate::low::inner;"),
            ("low", "mod inner;"),
            ("low/inner", code),
        ];
        Crate(modules.into_iter().map(|(path, code)| (name(path), code_of(code))).collect())
    };
    for code in [
        "use crate::Public;",
        "use crate::{low::{self}, high::{\nThing as Other,\n}};",
        "fn f() { super::super::high::Thing::new::<u8>() }",
        "pub use crate::high::Thing;",
    ] {
        assert!(with(code).used_by(&name("low/inner")).contains(&name("high/thing")), "{code}");
    }
    assert!(
        with("// crate::Public\nconst A: &str = \"crate::Public\";")
            .used_by(&name("low/inner"))
            .is_empty()
    );
}
