//! The function `direxists`.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use terrashim::{Context, Error, Function, Model, Result};

use crate::content::failed;

/// Tells whether a folder exists.
///
/// A path that names anything else is an error. `~` is not expanded.
#[derive(Model)]
pub struct Arguments {
    /// The folder, absolute or relative to the engine's working folder.
    path: PathBuf,
}

pub struct DirExists;

impl Function for DirExists {
    type Arguments = Arguments;
    type Output = bool;

    async fn call(&self, _: &Context, Arguments { path }: Arguments) -> Result<bool> {
        // The join makes an empty path the working folder.
        match tokio::fs::metadata(Path::new(".").join(&path)).await {
            Ok(found) if found.is_dir() => Ok(true),
            Ok(_) => Err(Error::new(format!("{} is not a folder", path.display())).at("path")),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(failed("look at", &path, "path")(error)),
        }
    }
}
