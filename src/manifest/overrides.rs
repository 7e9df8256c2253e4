//! The layers of changes to a generated manifest, merged over its blocks key by key.

use std::{collections::HashMap, convert::identity, path::Path, sync::Arc};

use super::{
    reader::Reader,
    source::{LoadError, ManifestError, Source},
    syntax::{Entry, Expr, Form, Node, parse_file},
};
use crate::{
    schema::Globs,
    spelling::suggest,
    value::{Text, Value},
};

/// The file of users' own changes.
pub const OVERRIDE_FILE: &str = "override.hcl";
/// The file of the keys that `terrashim learn` has found.
pub const LEARNED_OVERRIDE_FILE: &str = "learned/override.hcl";
/// The layers, by their paths in the manifest's folder. A later one wins.
pub const OVERRIDE_FILES: [&str; 2] = [LEARNED_OVERRIDE_FILE, OVERRIDE_FILE];

/// The files of a manifest, with its layers last.
pub struct Files {
    pub sources: Vec<Arc<Source>>,
    /// They are excerpts, and so lack most of the types.
    pub is_partial: bool,
}

impl Files {
    pub fn new(sources: Vec<Source>) -> Files {
        Files { sources: Source::in_sequence(sources), is_partial: false }
    }

    /// Only a provider with an `api` block has layers. In any other folder, files of those names
    /// belong to something else.
    pub fn read(folder: &Path) -> Result<Files, LoadError> {
        let mut sources = Source::read_all(folder)?;
        for layer in OVERRIDE_FILES {
            let path = folder.join(layer);
            if path.is_file() && sources.iter().any(declares_api) {
                let mut source = Source::read(&path)?;
                source.layer = Some(layer);
                sources.push(source);
            }
        }
        Ok(Files::new(sources))
    }

    /// The sources of one layer, or of none.
    pub fn of_layer(&self, wanted: Option<&str>) -> impl Iterator<Item = &Arc<Source>> {
        self.sources.iter().filter(move |source| source.layer == wanted)
    }

    /// Has `read` read the top level in parts, and hands those to `take` in order. It gives the
    /// faults of syntax, and those of the layers' own keys.
    pub fn parse<T: Send>(
        &self,
        module: &str,
        read: fn(Node) -> T,
        mut take: impl FnMut(T),
    ) -> Vec<ManifestError> {
        if self.sources.iter().all(|source| source.layer.is_none()) {
            let faults =
                self.sources.iter().map(|source| parse_file(source, module, read, &mut take));
            return faults.filter_map(Result::err).collect();
        }
        let mut reader = Reader::default();
        let base = whole(self.of_layer(None), module, &mut reader);
        let layers =
            OVERRIDE_FILES.map(|layer| whole(self.of_layer(Some(layer)), module, &mut reader));
        if let Some(mut base) = base.filter(|_| reader.problems.is_empty()) {
            // An empty file has no top level.
            for mut layer in layers.into_iter().flatten() {
                // A block for one type wins over those for many.
                for block in layer.blocks.extract_if(.., |block| has_glob(block)) {
                    reader.merge_glob(&mut base, &block, self.is_partial);
                }
                reader.merge(&mut base, layer);
            }
            take(read(base));
        }
        reader.problems
    }
}

fn declares_api(source: &Source) -> bool {
    let mut has_api = false;
    // A fault of syntax is reported when the manifest is read.
    _ = parse_file(&Arc::new(Source::verbatim(&source.text)), ".", identity, |top| {
        let providers = top.blocks.iter().filter(|block| block.keyword == "provider");
        has_api |=
            providers.flat_map(|provider| &provider.blocks).any(|inner| inner.keyword == "api");
    });
    has_api
}

/// The top levels of `sources` as one.
fn whole<'s>(
    sources: impl Iterator<Item = &'s Arc<Source>>,
    module: &str,
    reader: &mut Reader,
) -> Option<Node> {
    let mut whole: Option<Node> = None;
    for source in sources {
        let parsed = parse_file(source, module, identity, |part| match &mut whole {
            Some(whole) => {
                whole.entries.extend(part.entries);
                whole.blocks.extend(part.blocks);
            }
            None => whole = Some(part),
        });
        reader.problems.extend(parsed.err());
    }
    whole
}

/// What a block is known by.
fn header(node: &Node) -> (Text, Vec<Text>) {
    (node.keyword.clone(), node.labels.clone())
}

/// Whether a top-level block is for many types.
pub fn has_glob(block: &Node) -> bool {
    block.labels.first().is_some_and(|name| name.contains(['*', '?']))
}

/// `changes`, less the attributes that `base` lacks. Those that stay are added to `found`.
fn existing_part(base: &Node, changes: &Node, found: &mut Vec<usize>) -> Node {
    let mut part = changes.clone();
    part.blocks.retain_mut(|inner| {
        let Some(old) = base.blocks.iter().find(|old| header(old) == header(inner)) else {
            return inner.labels.is_empty() && inner.entry("drop").is_none();
        };
        found.push(inner.at);
        *inner = existing_part(old, inner, found);
        true
    });
    part
}

/// The first attribute in `block`, at any depth, that is not among `found`.
fn never_found<'n>(block: &'n Node, found: &[usize]) -> Option<&'n Node> {
    let mut named = block.blocks.iter().filter(|inner| !inner.labels.is_empty());
    named.find_map(|inner| match found.contains(&inner.at) {
        true => never_found(inner, found),
        false => Some(inner),
    })
}

fn is_on(node: &Node, key: &str) -> bool {
    node.entry(key)
        .is_some_and(|entry| matches!(entry.value.form, Form::Literal(Value::Bool(true))))
}

/// Removes the keys of `base` that can't stand beside those of `changes`. An attribute has one way
/// to get a value when it is unset, and the later layer chooses it.
fn give_way(base: &mut Node, changes: &Node) {
    let sets = |key: &str| changes.entry(key).is_some();
    if is_on(changes, "server_default") {
        base.entries.retain(|old| !["default", "computed", "stable"].contains(&&*old.key));
    } else if sets("computed") || sets("optional") && !is_on(changes, "optional") {
        base.entries.retain(|old| old.key != "default");
    }
    let is_off = |key: &str| sets(key) && !is_on(changes, key);
    let is_required = is_off("optional") && is_on(base, "server_default");
    if sets("default") || is_off("computed") || is_off("server_default") || is_required {
        base.entries.retain(|old| old.key != "stable_unless");
    }
    let Some(flag) = base.entry("server_default").filter(|_| is_on(base, "server_default")) else {
        return;
    };
    let instead: &[&str] = match () {
        () if sets("server_default") => &["optional"],
        () if sets("default") => &[],
        () if is_on(changes, "write_only") || sets("computed") && !is_on(changes, "computed") => {
            &["optional"]
        }
        () if sets("computed") || sets("stable") || is_on(changes, "replace") => {
            &["optional", "computed", "stable"]
        }
        () if sets("optional") && !is_on(changes, "optional") => &[],
        () => return,
    };
    let entries: Vec<Entry> =
        instead.iter().map(|key| Entry { key: Text::from(*key), ..flag.clone() }).collect();
    base.entries.retain(|old| old.key != "server_default" && !instead.contains(&&*old.key));
    base.entries.extend(entries);
}

/// Takes the attribute `name`, which is dropped, out of each `only` of the type.
fn forget(ty: &mut Node, name: &str) {
    let entries = ty.blocks.iter_mut().flat_map(|block| &mut block.entries);
    for only in entries.filter(|entry| entry.key == "only") {
        if let Form::List(names) = &mut only.value.form {
            names.retain(|item| !matches!(&item.form, Form::String(text) if text == name));
        }
    }
}

impl Reader {
    /// Merges `block` over each type that its name matches, as far as that has its attributes.
    fn merge_glob(&mut self, top: &mut Node, block: &Node, is_partial: bool) {
        let (globs, mut found) = (Globs::new(block.labels.clone()), Vec::new());
        let is_matched = |old: &&Node| {
            old.keyword == block.keyword && old.labels.first().is_some_and(|n| globs.matches(n))
        };
        let for_type = |old: &Node| {
            let mut part = existing_part(old, block, &mut found);
            part.labels.clone_from(&old.labels);
            part
        };
        let mut changes = block.clone();
        changes.entries.clear();
        changes.blocks = top.blocks.iter().filter(is_matched).map(for_type).collect();
        let unused =
            if changes.blocks.is_empty() { Some(block) } else { never_found(block, &found) };
        if let Some(unused) = unused.filter(|_| !is_partial) {
            let (keyword, name) = (&unused.keyword, unused.labels.concat());
            self.refuse(
                unused.at,
                format!("no {keyword} matches {name}; fix or remove this block"),
            );
        }
        self.merge(top, changes);
    }

    fn merge(&mut self, base: &mut Node, changes: Node) {
        give_way(base, &changes);
        for entry in changes.entries {
            base.entries.retain(|old| old.key != entry.key);
            base.entries.push(entry);
        }
        let mut blocks: Vec<Option<Node>> = base.blocks.drain(..).map(Some).collect();
        let mut places: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, block) in blocks.iter().flatten().enumerate() {
            places.entry(header(block)).or_default().push(index);
        }
        let mut repeats: HashMap<_, usize> = HashMap::new();
        changes.blocks.iter().for_each(|block| *repeats.entry(header(block)).or_default() += 1);

        let mut dropped = Vec::new();
        for mut block in changes.blocks {
            let (key, at) = (header(&block), block.at);
            let is_dropped = self.or_default(&block, "drop", Expr::flag);
            block.entries.retain(|entry| entry.key != "drop");
            let old = places.remove(&key).unwrap_or_default();
            // Blocks with no names can't be paired, so they replace all. But where later requests
            // have `only`, the first is the main one, and a single block changes that.
            let has_only = |index: &usize| blocks[*index].iter().any(|b| b.entry("only").is_some());
            let has_main = old.iter().skip(1).all(has_only);
            let is_series = key.1.is_empty() && (!has_main || repeats[&key] > 1);
            if is_dropped || is_series {
                old.iter().for_each(|index| blocks[*index] = None);
            }
            if is_dropped && old.is_empty() {
                let others =
                    places.keys().filter(|other| other.0 == key.0).flat_map(|other| &other.1);
                let mut others: Vec<&str> = others.map(Text::as_str).collect();
                others.sort_unstable();
                let hint = key
                    .1
                    .first()
                    .filter(|_| !others.is_empty())
                    .map(|name| suggest(name, others.into_iter()));
                self.refuse(
                    at,
                    format!(
                        "there is no such {} to drop; {}",
                        key.0,
                        hint.as_deref().unwrap_or("remove this block")
                    ),
                );
            } else if is_dropped && key.0 == "resource" {
                // A list is nothing without its resource.
                let list = places.get(&("list".into(), key.1)).into_iter().flatten();
                list.for_each(|index| blocks[*index] = None);
            } else if is_dropped {
                dropped.extend(key.1);
            } else if let Some(index) = old.first().filter(|_| !is_series) {
                blocks[*index].iter_mut().for_each(|old| self.merge(old, block.clone()));
                places.insert(key, old);
            } else {
                dropped.retain(|name| !key.1.contains(name));
                blocks.push(Some(block));
            }
        }
        base.blocks = blocks.into_iter().flatten().collect();
        dropped.iter().for_each(|name| forget(base, name));
    }
}
