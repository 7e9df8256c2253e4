//! What a manifest holds once it has been read.

use std::path::{Path, PathBuf};

use super::{
    backend::{Backend, Transport},
    load_error::LoadError,
};
use crate::{provider::Pipeline, schema::ProviderSchema};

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
