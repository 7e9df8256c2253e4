//! The guesses in a manifest's generated files that nobody has settled.

use std::{convert::identity, path::Path};

use super::{GENERATED_HEADER, overrides::Files, source::LoadError, syntax::Node};

/// How many `# check:` comments stand above blocks of which no layer sets a key.
pub fn open_checks(folder: &Path) -> Result<usize, LoadError> {
    let (files, mut count) = (Files::read(folder)?, 0);
    if files.of_layer(None).any(|source| source.text.starts_with(GENERATED_HEADER)) {
        // Faults were reported when the manifest was read.
        _ = files.parse(".", identity, |top| count += open_checks_in(&top, &files));
    }
    Ok(count)
}

fn open_checks_in(node: &Node, files: &Files) -> usize {
    let is_generated = |at: usize| files.of_layer(None).any(|source| source.holds(at));
    let count = |block: &Node| {
        let source = files.of_layer(None).find(|source| source.holds(block.at));
        let above = source.map_or("", |source| source.between(source.start, block.at));
        let comments = above.trim_end().lines().rev();
        let own = comments.take_while(|line| line.trim_start().starts_with("# check:")).count();
        let is_open = own > 0 && block.entries.iter().all(|entry| is_generated(entry.at));
        open_checks_in(block, files) + if is_open { own } else { 0 }
    };
    node.blocks.iter().map(count).sum()
}
