//! What a manifest holds once it has been read.

#[cfg(feature = "cli")]
use std::path::Path;
use std::{path::PathBuf, sync::Arc};

use super::{
    backend::Backend,
    load_error::LoadError,
    routes::{Routes, Started},
};
use crate::{handler::Handler, pipeline::Pipeline, schema::ProviderSchema};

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
