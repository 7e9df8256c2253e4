//! Reading and writing files, with errors that name them.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

use anyhow::{Error, Result, anyhow, ensure};

use crate::value::{ByteSize, strip_bom};

/// The error for a failed attempt to `verb` the file at `path`.
pub fn cannot<E: Into<io::Error>>(verb: &str, path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::new(cause.into()).context(format!("can't {verb} {}", path.display()))
}

/// The text of a file of at most `most_bytes`, without a byte-order mark.
pub fn read_text(path: &Path, most_bytes: usize) -> Result<String> {
    let file = fs::File::open(path).map_err(cannot("read", path))?;
    let mut bytes = Vec::new();
    // A pipe has no length to look at first.
    let size =
        file.take(most_bytes as u64 + 1).read_to_end(&mut bytes).map_err(cannot("read", path))?;
    ensure!(size <= most_bytes, "{} is past the limit of {}", path.display(), ByteSize(most_bytes));
    let text = std::str::from_utf8(&bytes);
    let text = text.map_err(|_| anyhow!("{} is not UTF-8; save it as UTF-8", path.display()))?;
    Ok(strip_bom(text).into())
}

/// Writes a file, and the folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::write(path, bytes)).map_err(cannot("write", path))
}
