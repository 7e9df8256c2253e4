//! What one run learns of a provider's files, kept for the next. It holds no configuration.
//!
//! A file is the SHA-256 of its content, and then that content. Its name is the SHA-256 of its key.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use bytes::Bytes;
use etcetera::BaseStrategy;
use ring::digest::{SHA256, SHA256_OUTPUT_LEN, digest};

use crate::{client::logs, engine::checksum::hex};

/// Each version of the format has a folder of its own, so that releases can share a cache.
const FOLDER: &str = "terrashim/front/v1";

/// Files in the user's cache folder. Whatever is missing or damaged is only worked out again.
#[derive(Clone, Default)]
pub struct Cache(Option<PathBuf>);

impl Cache {
    /// The user's cache. The default one keeps nothing.
    pub fn of_user() -> Cache {
        Cache(etcetera::choose_base_strategy().ok().map(|base| base.cache_dir().join(FOLDER)))
    }

    fn path(&self, kind: &str, key: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(kind).join(hex(digest(&SHA256, key.as_bytes()))))
    }

    pub fn get(&self, kind: &str, key: &str) -> Option<Bytes> {
        let file = Bytes::from(fs::read(self.path(kind, key)?).ok()?);
        let (checksum, content) = file.split_at_checked(SHA256_OUTPUT_LEN)?;
        (digest(&SHA256, content).as_ref() == checksum).then(|| file.slice(SHA256_OUTPUT_LEN..))
    }

    /// Writes a file whole or not at all, since other runs may be reading it.
    pub fn put(&self, kind: &str, key: &str, content: &[u8]) {
        let Some(path) = self.path(kind, key) else { return };
        let write = || {
            let folder = path.with_file_name("");
            fs::create_dir_all(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(digest(&SHA256, content).as_ref())?;
            file.write_all(content)?;
            file.persist(&path)?;
            io::Result::Ok(())
        };
        if let Err(error) = write() {
            logs::note(format_args!("can't write {}: {error}", path.display()));
        }
    }
}
