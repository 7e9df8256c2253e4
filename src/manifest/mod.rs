//! `provider.hcl` into a provider.
//!
//! `source` reads the files, and `syntax` parses them into blocks and keys. A `Reader` then turns
//! each block into a part of the schema, and goes on after a fault so that all are reported at once.
//! `locate` finds the lines of the faults that only the whole schema shows. `rest` reads an API's
//! requests, and `routes` joins each type to its back end.
//! `overrides` merges the layers of changes over the other files, and `excerpt` cuts a manifest up by type.

mod attribute;
mod backend;
mod declaration;
#[cfg(feature = "cli")]
mod excerpt;
#[cfg(feature = "cli")]
pub mod files;
mod formulas;
#[cfg(feature = "cli")]
mod generated;
#[cfg(feature = "cli")]
pub mod index;
mod keys;
mod literal;
mod locate;
mod mask;
mod overrides;
mod reader;
mod rest;
mod routes;
pub mod source;
pub mod syntax;
mod tls;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use backend::Backend;
use declaration::{Declarations, Draft};
#[cfg(feature = "cli")]
pub use excerpt::{Excerpt, Excerpts};
#[cfg(feature = "cli")]
pub use generated::open_checks;
use overrides::Files;
pub use overrides::LEARNED_OVERRIDE_FILE;
#[cfg(feature = "cli")]
pub use overrides::{OVERRIDE_FILE, OVERRIDE_FILES};
#[cfg(feature = "cli")]
pub use reader::Grammar;
pub use reader::Reader;
use routes::{Routes, Started};
use source::Source;
#[cfg(feature = "cli")]
pub use source::is_part;
pub use source::{FILE_NAME, LoadError};

use crate::{handler::Handler, pipeline::Pipeline, schema::ProviderSchema};

/// The variable that makes `terrashim` itself the plugin for the manifest in a folder.
pub const FOLDER_VARIABLE: &str = "TERRASHIM_PROVIDER_DIR";
/// The first line of a generated file.
pub const GENERATED_HEADER: &str =
    "# Generated from an OpenAPI document. Put your changes in override.hcl.\n";
/// A file that stands in for the manifest beside a plugin, and holds the path of its folder.
#[cfg(feature = "cli")]
pub const POINTER_NAME: &str = "provider.path";

/// A manifest with no faults.
#[derive(Debug, Default)]
pub struct Manifest {
    /// Where it is, as an absolute path.
    pub folder: PathBuf,
    /// What it declares.
    pub schema: ProviderSchema,
    /// How its handler is reached.
    pub backend: Option<Backend>,
    /// Its `api`, and the types that the provider's handler doesn't serve alone.
    pub routes: Routes,
    /// The globs of what is shipped, if it has any.
    pub files: Option<Vec<String>>,
}

impl Manifest {
    /// Reads and checks the manifest in `folder`. The error shows every fault at its line.
    pub fn load(folder: &Path) -> Result<Manifest, LoadError> {
        Manifest::of_files(folder, Files::read(folder)?)
    }

    /// Reads only `excerpts` of the manifest in `folder`.
    #[cfg(feature = "cli")]
    pub fn from_excerpts(folder: &Path, excerpts: Vec<Excerpt>) -> Result<Manifest, LoadError> {
        Manifest::of_files(folder, Excerpt::files(folder, excerpts))
    }

    fn of_files(folder: &Path, files: Files) -> Result<Manifest, LoadError> {
        let absolute = std::path::absolute(folder)
            .map_err(|error| LoadError::Unreadable(folder.display().to_string(), error))?;
        let manifest = Manifest { folder: absolute.components().collect(), ..Manifest::default() };
        read(files, Draft { manifest, needs_handler: true, ..Draft::default() })
    }

    /// The program and the arguments of the provider's handler, and then of the types' own.
    #[cfg(feature = "cli")]
    pub fn commands(&self) -> impl Iterator<Item = &String> {
        self.backend.iter().chain(self.routes.handlers.values()).flat_map(Backend::command)
    }

    /// The files in the manifest's folder that the handlers' commands name.
    #[cfg(feature = "cli")]
    pub fn handler_files(&self) -> impl Iterator<Item = &Path> {
        self.commands().map(Path::new).filter(|path| path.starts_with(&self.folder))
    }

    /// The provider, ready to serve. Its handler starts with the first call that needs it.
    pub fn into_pipeline(self) -> Result<Pipeline, LoadError> {
        let (schema, handler) = self.into_parts(&mut Started::default())?;
        Ok(Pipeline::new(schema, handler))
    }

    /// What it declares, and what serves that. It shares the handlers that are in `started`.
    pub fn into_parts(
        self,
        started: &mut Started,
    ) -> Result<(ProviderSchema, Arc<dyn Handler>), LoadError> {
        let handler = self.routes.into_handler(self.backend, &self.schema, started)?;
        Ok((self.schema, handler))
    }
}

/// Reads and checks manifest text that need have no `handler` block.
pub fn parse_schema(text: &str) -> Result<ProviderSchema, LoadError> {
    let source = Source::new(FILE_NAME.into(), text.into());
    read(Files::new(vec![source]), Draft::default()).map(|manifest| manifest.schema)
}

/// Reads a type expression.
#[cfg(feature = "cli")]
pub fn parse_type(text: &str) -> Result<crate::coerce::Constraint, source::ManifestError> {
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
