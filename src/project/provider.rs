//! The provider that a command works on.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::cannot;
use crate::{
    manifest::{self, Manifest},
    protocol::handshake::COOKIE,
    schema::ProviderSchema,
};

/// A provider whose full schema is known.
pub enum Provider {
    /// A folder with a manifest.
    Folder(Manifest),
    /// An executable that describes itself.
    Executable(PathBuf, ProviderSchema),
}

impl Provider {
    /// Reads and checks the folder or the executable at `path`.
    pub fn load(path: &Path) -> Result<Provider, String> {
        if path.ends_with(manifest::FILE_NAME) {
            return Manifest::load(&Path::new(".").join(path).with_file_name(""))
                .map(Provider::Folder);
        }
        if !path.is_file() {
            return Manifest::load(path).map(Provider::Folder);
        }
        let path = std::path::absolute(path).map_err(cannot("find", path))?;
        let mut describe = Command::new(&path);
        describe.arg("describe").env_remove(COOKIE.0).stdin(Stdio::null());
        let output = describe.output().map_err(cannot("run", &path))?;
        let text = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() || text.is_empty() {
            return Err(format!(
                "{} gave no schema; name a manifest's folder, or a provider built with terrashim\n{}",
                path.display(),
                String::from_utf8_lossy(&output.stderr).trim_end()
            ));
        }
        Ok(Provider::Executable(path, manifest::parse_schema(&text)?))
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
    pub fn executable(&self) -> Result<PathBuf, String> {
        match self {
            Provider::Folder(_) => {
                std::env::current_exe().map_err(cannot("find", Path::new("terrashim")))
            }
            Provider::Executable(path, _) => Ok(path.clone()),
        }
    }
}
