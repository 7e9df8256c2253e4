//! Reading and writing files, with errors that name them.

use std::{fs, io, path::Path};

use anyhow::{Error, Result, ensure};

use crate::value::strip_bom;

/// The error for a failed attempt to `verb` the file at `path`.
pub fn cannot<E: Into<io::Error>>(verb: &str, path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::new(cause.into()).context(format!("can't {verb} {}", path.display()))
}

/// The text of a file of at most `most_bytes`, without a byte-order mark.
pub fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    let size = fs::metadata(path).map_err(cannot("read", path))?.len();
    ensure!(size <= most_bytes, "{} is past the limit of {} MiB", path.display(), most_bytes >> 20);
    let text = fs::read_to_string(path).map_err(cannot("read", path))?;
    Ok(strip_bom(&text).into())
}

/// Writes a file, and the folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::write(path, bytes)).map_err(cannot("write", path))
}
