//! A provider that terrashim serves, found by its folder or its executable.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{
    backends::rest::Probe,
    client::block_on,
    harness::ProviderPath,
    manifest::{FILE_NAME, Manifest, files::cannot},
    scaffold::typings::Typings,
    schema::ProviderSchema,
};

/// A provider whose full schema is known.
#[expect(clippy::large_enum_variant, reason = "a command has only one")]
pub enum Provider {
    /// A folder with a manifest.
    Folder(Manifest),
    /// An executable that describes itself.
    Executable(PathBuf, ProviderSchema),
}

impl Provider {
    /// Reads and checks the folder or the executable at `path`.
    pub fn load(path: &Path) -> Result<Provider> {
        let found = ProviderPath::new(path)?;
        if let Some(manifest) = found.manifest()? {
            return Ok(Provider::Folder(manifest));
        }
        let schema = block_on(async || found.catalog().await)?.full.clone().with_context(|| {
            let remedy = "only schema, test, record and replay work on it";
            format!("{} was not built with terrashim; {remedy}", path.display())
        })?;
        // A copy of terrashim is nothing without the files beside it.
        let beside = path.with_file_name(FILE_NAME);
        if beside.exists() {
            return Provider::load(&beside);
        }
        Ok(Provider::Executable(found.path().into(), schema))
    }

    /// What it declares.
    pub fn schema(&self) -> &ProviderSchema {
        match self {
            Provider::Folder(manifest) => &manifest.schema,
            Provider::Executable(_, schema) => schema,
        }
    }

    /// The manifest's folder, if it has one.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Provider::Folder(manifest) => Some(&manifest.folder),
            Provider::Executable(..) => None,
        }
    }

    /// The executable that an engine launches for it.
    pub fn executable(&self) -> Result<PathBuf> {
        match self {
            Provider::Folder(_) => {
                std::env::current_exe().map_err(cannot("find", Path::new("terrashim")))
            }
            Provider::Executable(path, _) => Ok(path.clone()),
        }
    }

    /// What an engine takes, but the author is unlikely to have meant.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<String> = foreign_names(self.schema()).collect();
        let Provider::Folder(manifest) = self else { return warnings };
        if manifest.routes.api.as_ref().is_some_and(|api| matches!(api.probe, Probe::PathsAbove(_)))
        {
            warnings.push(
                "the api has no probe, so an object that is gone is an error unless a path above it \
                 can be read; add probe = \"/a/path/that/needs/credentials\""
                    .into(),
            );
        }
        let missing = manifest.handler_files().filter(|file| !file.exists());
        warnings.extend(missing.map(|file| {
            format!("the handler's command names {}, which is not there", file.display())
        }));
        let is_stale = |typings: &Typings| {
            manifest.folder.join(typings.file_name()).exists()
                && typings.is_current(manifest).is_ok_and(|is_current| !is_current)
        };
        warnings.extend(Typings::of(manifest).ok().filter(is_stale).map(Typings::stale));
        warnings
    }
}

/// An engine tells a type's provider by the first word of its name.
fn foreign_names(schema: &ProviderSchema) -> impl Iterator<Item = String> {
    let foreign =
        schema.all_types().filter(|(_, name, _)| name.split('_').next() != Some(&schema.name));
    foreign.map(|(kind, name, _)| {
        let (keyword, provider) = (kind.keyword(), &schema.name);
        format!("{keyword} {name}: users must add provider = {provider} to it; name it {provider}_{name}")
    })
}
