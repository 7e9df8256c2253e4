//! `provider.hcl` into a provider.
//!
//! `source` reads the files, and `syntax` parses them into blocks and keys. A `Reader` then turns
//! each block into a part of the schema, and goes on after a fault so that all are reported at once.
//! `locate` finds the lines of the faults that only the whole schema shows. `rest` reads an API's
//! requests, and `routes` joins each type to its back end.
//! `overrides` merges the layers of changes over the other files, and `excerpt` cuts a manifest up by type.

mod attribute;
mod backend;
mod contents;
mod declaration;
mod excerpt;
#[cfg(feature = "cli")]
pub mod files;
mod formulas;
mod generated;
#[cfg(feature = "cli")]
pub mod index;
mod keys;
mod literal;
mod load_error;
mod locate;
mod mask;
mod overrides;
mod reader;
mod rest;
mod routes;
pub mod source;
pub mod syntax;
mod tls;

use std::path::Path;

pub use contents::Manifest;
use declaration::{Declarations, Draft};
pub use excerpt::{Excerpt, Excerpts};
pub use generated::{GENERATED_HEADER, open_checks};
pub use load_error::LoadError;
use overrides::Files;
pub use overrides::{LEARNED_OVERRIDE_FILE, OVERRIDE_FILE, OVERRIDE_FILES};
pub use reader::{Grammar, Reader};
pub use routes::Started;
pub use source::{FILE_NAME, is_part};
use source::{ManifestError, Source};

use crate::{coerce::Constraint, schema::ProviderSchema};

/// The variable that makes `terrashim` itself the plugin for the manifest in a folder.
pub const FOLDER_VARIABLE: &str = "TERRASHIM_PROVIDER_DIR";
/// A file that stands in for the manifest beside a plugin, and holds the path of its folder.
pub const POINTER_NAME: &str = "provider.path";

impl Manifest {
    /// Reads and checks the manifest in `folder`. The error shows every fault at its line.
    pub fn load(folder: &Path) -> Result<Manifest, LoadError> {
        Manifest::of_files(folder, Files::read(folder)?)
    }

    /// Reads only `excerpts` of the manifest in `folder`.
    pub fn from_excerpts(folder: &Path, excerpts: Vec<Excerpt>) -> Result<Manifest, LoadError> {
        Manifest::of_files(folder, Excerpt::files(folder, excerpts))
    }

    fn of_files(folder: &Path, files: Files) -> Result<Manifest, LoadError> {
        let absolute = std::path::absolute(folder)
            .map_err(|error| LoadError::Unreadable(folder.display().to_string(), error))?;
        let manifest = Manifest { folder: absolute.components().collect(), ..Manifest::default() };
        read(files, Draft { manifest, needs_handler: true, ..Draft::default() })
    }
}

/// Reads and checks manifest text that need have no `handler` block.
pub fn parse_schema(text: &str) -> Result<ProviderSchema, LoadError> {
    let source = Source::new(FILE_NAME.into(), text.into());
    read(Files::new(vec![source], Vec::new()), Draft::default()).map(|manifest| manifest.schema)
}

/// Reads a type expression.
pub fn parse_type(text: &str) -> Result<Constraint, ManifestError> {
    syntax::parse_expression(text.trim())?.constraint()
}

fn read(files: Files, mut draft: Draft) -> Result<Manifest, LoadError> {
    let module = draft.manifest.folder.to_string_lossy().into_owned();
    let mut reader = Reader::default();
    let unread =
        files.parse(&module, Declarations::read, |declared| reader.declare(declared, &mut draft));
    let is_whole = unread.is_empty();
    reader.problems.extend(unread);
    if draft.needs_handler {
        for at in std::mem::take(&mut reader.rust_functions) {
            reader.refuse(at, "this stands for a Rust provider's function; write an expression");
        }
    }
    draft.manifest.schema.retype_integers();
    if is_whole && draft.has_provider {
        let routes = std::mem::take(&mut draft.routes);
        draft.manifest.routes = reader.routes(routes, &mut draft.manifest.schema);
    }
    draft.complete_types();
    let mut faults = Vec::new();
    if is_whole {
        if draft.has_provider {
            reader.finish(&draft.manifest.schema);
        } else {
            let remedy = "add one with a source, a version and a handler";
            reader.refuse(0, format!("there is no provider block; {remedy}"));
        }
        faults = draft.manifest.schema.check();
    }
    if faults.is_empty() && reader.problems.is_empty() {
        return Ok(draft.manifest);
    }
    let located = locate::locate(&faults, &files);
    let reports = files.sources.iter().flat_map(|source| source.report(&reader.problems, &located));
    Err(LoadError::Invalid(reports.collect()))
}
