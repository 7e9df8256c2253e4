//! `provider.hcl` into a provider.

mod attribute;
mod backend;
mod declaration;
mod expression;
mod load_error;
mod locate;
mod mask;
mod reader;
pub mod source;
pub mod syntax;

use std::path::{Path, PathBuf};

use backend::{Backend, Transport};
use declaration::{Declarations, Draft};
pub use load_error::LoadError;
use reader::Reader;
pub use source::is_part;
use source::{ManifestError, Source};

use crate::{coerce::Constraint, provider::Pipeline, schema::ProviderSchema};

/// The manifest's main file.
pub const FILE_NAME: &str = "provider.hcl";
/// The variable that makes `terrashim` itself the plugin for the manifest in a folder.
pub const FOLDER_VARIABLE: &str = "TERRASHIM_PROVIDER_DIR";
/// A file that stands in for the manifest beside a plugin, and holds the path of its folder.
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
    /// The globs of what is shipped, if it has any.
    pub files: Option<Vec<String>>,
}

impl Manifest {
    /// Reads and checks the manifest in `folder`. The error shows every fault at its line.
    pub fn load(folder: &Path) -> Result<Manifest, LoadError> {
        let absolute = std::path::absolute(folder)
            .map_err(|error| LoadError::Unreadable(folder.display().to_string(), error))?;
        let manifest = Manifest { folder: absolute.components().collect(), ..Manifest::default() };
        read(
            Source::read_all(folder)?,
            Draft { manifest, needs_handler: true, has_provider: false },
        )
    }

    /// The handler's program and its arguments. An HTTP handler has none.
    pub fn command(&self) -> &[String] {
        match self.backend.as_ref().map(|backend| &backend.transport) {
            Some(Transport::Process { command, .. }) => command,
            _ => &[],
        }
    }

    /// The files in the manifest's folder that the handler's command names.
    pub fn handler_files(&self) -> impl Iterator<Item = &Path> {
        self.command().iter().map(Path::new).filter(|path| path.starts_with(&self.folder))
    }

    /// The provider, ready to serve. Its handler starts with the first call that needs it.
    pub fn into_pipeline(self) -> Result<Pipeline, LoadError> {
        let handler = self.backend.ok_or(LoadError::NoHandler)?.into_handler()?;
        Ok(Pipeline::new(self.schema, handler))
    }
}

/// Reads and checks manifest text that need have no `handler` block.
pub fn parse_schema(text: &str) -> Result<ProviderSchema, LoadError> {
    let source = Source::new(FILE_NAME.into(), text.into());
    read(vec![source], Draft::default()).map(|manifest| manifest.schema)
}

/// Reads a type expression.
pub fn parse_type(text: &str) -> Result<Constraint, ManifestError> {
    syntax::parse_expression(text.trim())?.constraint()
}

fn read(sources: Vec<Source>, mut draft: Draft) -> Result<Manifest, LoadError> {
    let module = draft.manifest.folder.to_string_lossy().into_owned();
    let sources = Source::in_sequence(sources);
    let mut reader = Reader::default();
    let mut is_whole = true;
    for source in &sources {
        let parsed = syntax::parse_file(source, &module, Declarations::read, |declared| {
            reader.declare(declared, &mut draft);
        });
        is_whole &= parsed.is_ok();
        reader.problems.extend(parsed.err());
    }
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
    let located = locate::locate(&faults, &sources);
    let reports = sources.iter().flat_map(|source| source.report(&reader.problems, &located));
    Err(LoadError::Invalid(reports.collect()))
}
