//! `override.hcl`: users' changes to a generated manifest, merged over its blocks key by key.

use std::{collections::HashMap, convert::identity, path::Path, sync::Arc};

use super::{
    load_error::LoadError,
    reader::Reader,
    source::{ManifestError, Source},
    syntax::{Expr, Node, parse_file},
};
use crate::{schema::suggest, value::Text};

/// The file's name.
pub const OVERRIDE_FILE: &str = "override.hcl";

/// The files of a manifest, with the override last if there is one.
pub struct Files {
    pub sources: Vec<Arc<Source>>,
    /// How many of the last sources are the override's: the file, or excerpts of it.
    overrides: usize,
}

impl Files {
    pub fn new(mut sources: Vec<Source>, overrides: Vec<Source>) -> Files {
        let count = overrides.len();
        sources.extend(overrides);
        Files { sources: Source::in_sequence(sources), overrides: count }
    }

    /// Only a provider with an `api` block has an override. In any other folder, a file of that name
    /// belongs to something else.
    pub fn read(folder: &Path) -> Result<Files, LoadError> {
        let (sources, path) = (Source::read_all(folder)?, folder.join(OVERRIDE_FILE));
        let has_override = path.is_file() && sources.iter().any(declares_api);
        Ok(Files::new(sources, if has_override { vec![Source::read(&path)?] } else { Vec::new() }))
    }

    /// Has `read` read the top level in parts, and hands those to `take` in order. It gives the
    /// faults of syntax, and those of the override's own keys.
    pub fn parse<T: Send>(
        &self,
        module: &str,
        read: fn(Node) -> T,
        mut take: impl FnMut(T),
    ) -> Vec<ManifestError> {
        let (generated, overrides) = self.sources.split_at(self.sources.len() - self.overrides);
        if overrides.is_empty() {
            let faults =
                self.sources.iter().map(|source| parse_file(source, module, read, &mut take));
            return faults.filter_map(Result::err).collect();
        }
        let mut reader = Reader::default();
        let base = whole(generated, module, &mut reader);
        let changes = whole(overrides, module, &mut reader);
        if let Some(mut base) = base.filter(|_| reader.problems.is_empty()) {
            // An empty file has no top level.
            if let Some(changes) = changes {
                reader.merge(&mut base, changes);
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
fn whole(sources: &[Arc<Source>], module: &str, reader: &mut Reader) -> Option<Node> {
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

impl Reader {
    fn merge(&mut self, base: &mut Node, changes: Node) {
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

        for mut block in changes.blocks {
            let (key, at) = (header(&block), block.at);
            let is_dropped = self.or_default(&block, "drop", Expr::flag);
            block.entries.retain(|entry| entry.key != "drop");
            let old = places.remove(&key).unwrap_or_default();
            // Blocks with no names, such as several requests, can't be paired, so they replace all.
            let is_series = key.1.is_empty() && (old.len() > 1 || repeats[&key] > 1);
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
            } else if let Some(index) = old.first().filter(|_| !is_dropped && !is_series) {
                blocks[*index].iter_mut().for_each(|old| self.merge(old, block.clone()));
                places.insert(key, old);
            } else if !is_dropped {
                blocks.push(Some(block));
            }
        }
        base.blocks = blocks.into_iter().flatten().collect();
    }
}
