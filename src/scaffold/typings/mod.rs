//! A handler's types in its own language, generated from the schema.
//!
//! `records` turns a schema into the JSON objects that a handler sees, and `python` and `typescript`
//! write those down; [`Typings`] keeps their files up to date. `rust` is different: its models are
//! written once, from an imported schema, and are the schema from then on.

mod names;
mod python;
mod records;
mod rust;
mod typescript;

use std::fs;

use anyhow::{Context, Result, bail};
pub use names::camel_case;
use records::{MARK, records};
pub use rust::Models;

use crate::{
    manifest::{
        Manifest,
        files::{cannot, write_file},
    },
    schema::{Numbers, ProviderSchema},
};

/// A language that types are generated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Typings {
    /// TypedDicts, in provider_types.py
    Python,
    /// TypeScript declarations, in provider_types.d.mts
    Node,
}

impl Typings {
    /// The generated file's name.
    pub fn file_name(self) -> &'static str {
        match self {
            Typings::Python => "provider_types.py",
            Typings::Node => "provider_types.d.mts",
        }
    }

    /// The generated file's text.
    pub fn generate(self, schema: &ProviderSchema, numbers: Numbers) -> String {
        let records = records(schema, numbers);
        match self {
            Typings::Python => python::module(&records),
            Typings::Node => typescript::module(&records),
        }
    }

    /// The language of the types that `manifest` has already, or else of its handler.
    pub fn of(manifest: &Manifest) -> Result<Typings> {
        let all = [(Typings::Python, "python"), (Typings::Node, "node")];
        let program = manifest.commands().next().map_or("", String::as_str);
        let present = all.iter().find(|known| manifest.folder.join(known.0.file_name()).exists());
        let found = present.or_else(|| all.iter().find(|known| program.contains(known.1)));
        let refusal = "can't tell the handler's language; add --lang python or --lang node";
        found.map(|known| known.0).context(refusal)
    }

    fn for_manifest(self, manifest: &Manifest) -> String {
        let numbers = manifest.backend.as_ref().map(|backend| backend.dialect.numbers);
        self.generate(&manifest.schema, numbers.unwrap_or_default())
    }

    /// The text of the generated file, if there is one.
    fn written(self, manifest: &Manifest) -> Result<Option<String>> {
        let path = manifest.folder.join(self.file_name());
        path.exists().then(|| fs::read_to_string(&path)).transpose().map_err(cannot("read", &path))
    }

    /// Whether the generated file is there, and up to date.
    pub fn is_current(self, manifest: &Manifest) -> Result<bool> {
        let written = self.written(manifest)?;
        Ok(written.is_some_and(|old| old.lines().eq(self.for_manifest(manifest).lines())))
    }

    /// What to say of a file that is not current.
    pub fn stale(self) -> String {
        format!("{} is out of date; run `terrashim types`", self.file_name())
    }

    /// Writes the generated file, unless one that people wrote has its name.
    pub fn renew(self, manifest: &Manifest) -> Result<()> {
        let path = manifest.folder.join(self.file_name());
        if self.written(manifest)?.is_some_and(|old| !old.contains(MARK)) {
            bail!("{} was not generated; move it away first", path.display());
        }
        write_file(&path, self.for_manifest(manifest).as_bytes())
    }
}
