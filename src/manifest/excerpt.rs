//! A manifest cut up by type, so that one type can be read without the others.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    overrides::{Files, OVERRIDE_FILES, has_glob},
    source::{LoadError, Source},
    syntax::{Node, parse_file},
};
use crate::{schema::Kind, value::Text};

/// One top-level block, with whatever follows it up to the next.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Excerpt {
    /// The file's path in the manifest's folder.
    file: Text,
    lines_before: usize,
    text: String,
}

/// Every block of a manifest.
#[derive(Default)]
pub struct Excerpts {
    /// The provider block, the functions, and the blocks of a layer that are for many types.
    pub common: Vec<Excerpt>,
    /// The types. Those of one name stay together, since a list needs its resource.
    pub by_name: BTreeMap<Text, Vec<Excerpt>>,
}

impl Excerpt {
    /// Blocks that are to count as those of the layer `file`.
    pub fn of_layer(file: &str, text: String) -> Excerpt {
        Excerpt { file: file.into(), lines_before: 0, text }
    }

    /// Its text, if it is from `file`.
    pub fn text_in(&self, file: &str) -> Option<&str> {
        (self.file == file).then_some(&self.text)
    }

    /// The small manifest that `excerpts` of the one in `folder` make up.
    pub(super) fn files(folder: &Path, excerpts: Vec<Excerpt>) -> Files {
        let mut sources: Vec<_> = excerpts.into_iter().map(|own| own.into_source(folder)).collect();
        sources.sort_by_key(|source| source.layer.is_some());
        Files { is_partial: true, ..Files::new(sources) }
    }

    fn into_source(self, folder: &Path) -> Source {
        let mut source = Source::new(Source::name_of(&folder.join(&*self.file)), self.text);
        source.lines_before = self.lines_before;
        source.layer = OVERRIDE_FILES.into_iter().find(|layer| self.file == *layer);
        source
    }
}

impl Excerpts {
    /// Cuts up the manifest in `folder`, which must have no faults.
    pub fn of(folder: &Path) -> Result<Excerpts, LoadError> {
        let mut excerpts = Excerpts::default();
        for source in &Files::read(folder)?.sources {
            let mut starts = Vec::new();
            parse_file(source, ".", block_starts, |found| starts.extend(found))
                .map_err(|fault| LoadError::Invalid(source.report(&[fault], &[])))?;
            starts.sort();
            let file = Path::new(&source.name).file_name().unwrap_or_default().to_string_lossy();
            for (index, (at, type_name)) in starts.iter().enumerate() {
                let end = starts.get(index + 1).map_or(source.start + source.text.len(), |n| n.0);
                let excerpt = Excerpt {
                    file: Text::new(source.layer.unwrap_or(&file)),
                    lines_before: source.location(*at).line - 1,
                    text: source.between(*at, end).into(),
                };
                match type_name {
                    Some(name) => excerpts.by_name.entry(name.clone()).or_default().push(excerpt),
                    None => excerpts.common.push(excerpt),
                }
            }
        }
        Ok(excerpts)
    }
}

/// Where each block starts, and its name if it declares a type.
fn block_starts(top: Node) -> Vec<(usize, Option<Text>)> {
    let start = |node: &Node| {
        let is_type = Kind::ALL.iter().any(|kind| kind.keyword() == node.keyword);
        (node.at, node.labels.first().filter(|_| is_type && !has_glob(node)).cloned())
    };
    top.blocks.iter().map(start).collect()
}
