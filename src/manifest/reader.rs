//! Reads a block's keys, and goes on after a fault so that all are reported at once.

use super::{
    source::ManifestError,
    syntax::{Expr, Node},
};
use crate::{schema::ProviderSchema, spelling::suggest, value::Text};

/// Keys that authors bring from the Go SDKs and JSON Schema, with the manifest's own.
const SYNONYMS: [(&str, &str); 8] = [
    ("force_new", "replace"),
    ("requires_replace", "replace"),
    ("use_state_for_unknown", "stable"),
    ("schema_version", "version"),
    ("enum", "one_of"),
    ("regex", "pattern"),
    ("minimum", "min"),
    ("maximum", "max"),
];

/// What a kind of block may hold.
pub struct Grammar<'a> {
    pub is_named: bool,
    pub keys: &'a [&'a [&'static str]],
    pub blocks: &'a [&'static str],
}

type LaterCheck = Box<dyn FnOnce(&ProviderSchema) -> Result<(), ManifestError> + Send>;

/// The faults found so far, and the checks that wait for the rest of the manifest.
#[derive(Default)]
pub struct Reader {
    pub problems: Vec<ManifestError>,
    /// Where a described Rust provider has a function in the place of an expression.
    pub rust_functions: Vec<usize>,
    later: Vec<LaterCheck>,
}

impl Reader {
    /// Runs `check` when every file has been read, since the provider block may come last.
    pub fn later(
        &mut self,
        check: impl FnOnce(&ProviderSchema) -> Result<(), ManifestError> + Send + 'static,
    ) {
        self.later.push(Box::new(check));
    }

    /// Takes over what another reader has found, and has yet to check.
    pub fn absorb(&mut self, other: Reader) {
        self.problems.extend(other.problems);
        self.rust_functions.extend(other.rust_functions);
        self.later.extend(other.later);
    }

    /// Runs the checks that waited for `schema`.
    pub fn finish(&mut self, schema: &ProviderSchema) {
        self.problems.extend(self.later.drain(..).filter_map(|check| check(schema).err()));
    }

    pub fn refuse(&mut self, at: usize, message: impl Into<String>) {
        self.problems.push(ManifestError::new(at, message));
    }

    /// Refuses each of `keys` that `node` sets, with the `message` for that key.
    pub fn refuse_keys(&mut self, node: &Node, keys: &[&str], message: impl Fn(&str) -> String) {
        for entry in keys.iter().filter_map(|key| node.entry(key)) {
            self.refuse(entry.at, message(&entry.key));
        }
    }

    /// Refuses what `grammar` doesn't allow in `node`, and gives its name.
    pub fn open(&mut self, node: &Node, grammar: &Grammar) -> Text {
        self.open_with(node, grammar, std::iter::empty())
    }

    /// The same for a block that also takes the keys in `more`.
    pub fn open_with(
        &mut self,
        node: &Node,
        grammar: &Grammar,
        more: impl Iterator<Item = &'static str> + Clone,
    ) -> Text {
        let keyword = &node.keyword;
        match (grammar.is_named, node.labels.len()) {
            (true, 1) | (false, 0) => {}
            (true, _) => self
                .refuse(node.at, format!("this block takes one name; write {keyword} \"NAME\" {{")),
            (false, _) => {
                self.refuse(node.at, format!("this block takes no name; write {keyword} {{"))
            }
        }
        let place =
            || if keyword.is_empty() { "the top level".into() } else { format!("this {keyword}") };
        let keys = grammar.keys.iter().flat_map(|keys| keys.iter().copied()).chain(more);
        let is_key = |name: &str| keys.clone().any(|key| key == name);
        for entry in node.entries.iter().filter(|entry| !is_key(&entry.key)) {
            let hint = match entry.key.as_str() {
                key if grammar.blocks.contains(&key) => "it is a block, so remove the =".into(),
                "required" if is_key("optional") => {
                    "an attribute is required unless it is optional, computed or has a default"
                        .into()
                }
                "required" | "optional" if is_key("min_items") => {
                    "a block is optional unless it has min_items".into()
                }
                key => match SYNONYMS.iter().find(|pair| pair.0 == key && is_key(pair.1)) {
                    Some((_, ours)) => format!("did you mean {ours}?"),
                    None => suggest(key, keys.clone()),
                },
            };
            self.refuse(entry.at, format!("{} takes no key {}; {hint}", place(), entry.key));
        }
        for block in node.blocks.iter().filter(|b| !grammar.blocks.contains(&b.keyword.as_str())) {
            let hint = match block.keyword.as_str() {
                key if is_key(key) => format!("it is a key, so write {key} = …"),
                other => suggest(other, grammar.blocks.iter().copied()),
            };
            self.refuse(block.at, format!("{} takes no block {}; {hint}", place(), block.keyword));
        }
        node.labels.first().cloned().unwrap_or_default()
    }

    /// The value of `key`, unless it is absent or at fault.
    pub fn get<T>(
        &mut self,
        node: &Node,
        key: &str,
        read: impl FnOnce(&Expr) -> Result<T, ManifestError>,
    ) -> Option<T> {
        let read = read(&node.entry(key)?.value);
        let named = read.map_err(|mut problem| {
            problem.message = format!("{key}: {}", problem.message);
            self.problems.push(problem);
        });
        named.ok()
    }

    /// The value of `key`, or its type's default.
    pub fn or_default<T: Default>(
        &mut self,
        node: &Node,
        key: &str,
        read: impl FnOnce(&Expr) -> Result<T, ManifestError>,
    ) -> T {
        self.get(node, key, read).unwrap_or_default()
    }

    /// The value of a key that must be there. `example` is such a value.
    pub fn require<T>(
        &mut self,
        node: &Node,
        (key, example): (&str, &str),
        read: impl FnOnce(&Expr) -> Result<T, ManifestError>,
    ) -> Option<T> {
        if node.entry(key).is_none() {
            let keyword = &node.keyword;
            self.refuse(node.at, format!("this {keyword} has no {key}; add {key} = {example}"));
        }
        self.get(node, key, read)
    }

    /// The inner block called `keyword`, of which there may be one.
    pub fn only<'n>(&mut self, node: &'n Node, keyword: &str) -> Option<&'n Node> {
        let mut blocks = node.blocks.iter().filter(|block| block.keyword == keyword);
        let first = blocks.next();
        for repeat in blocks {
            self.refuse(repeat.at, format!("there is a {keyword} block already; merge the two"));
        }
        first
    }
}
