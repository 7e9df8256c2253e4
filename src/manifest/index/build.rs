//! Making an index, for a release or for a working folder.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use etcetera::BaseStrategy;
use prost::Message;
use regex::bytes::Regex;
use tempfile::NamedTempFile;

use super::file::{self, Entry, Fingerprint, Header, Index, Section};
use crate::{
    manifest::{self, Excerpts, Manifest},
    protocol::schema::{encode_provider, identities},
    schema::Kind,
};

/// A smaller manifest is parsed in a few milliseconds.
const LEAST_BYTES: u64 = 64 << 10;

/// The index to ship with the manifest in `folder`, if that is large.
pub fn for_shipping(folder: &Path) -> Result<Option<NamedTempFile>> {
    let index = build(folder, &env::temp_dir())?;
    if let Some(index) = &index {
        // It holds the manifest's text, so it is for the same readers.
        let readers = fs::metadata(folder.join(manifest::FILE_NAME))?.permissions();
        index.as_file().set_permissions(readers)?;
    }
    Ok(index)
}

/// A current index of the manifest in `folder`, in the user's cache, and the manifest without its
/// types. There is none if the manifest is small or at fault, or if the cache can't be written.
pub fn in_cache(folder: &Path) -> Option<(PathBuf, Manifest)> {
    if Fingerprint::of(folder).ok()?.bytes() < LEAST_BYTES {
        return None;
    }
    let cache = etcetera::choose_base_strategy().ok()?.cache_dir().join("terrashim/indexes");
    let absolute = std::path::absolute(folder).ok()?;
    // Two folders with one checksum would only take turns at rebuilding.
    let path =
        cache.join(format!("{:08x}", crc32fast::hash(absolute.as_os_str().as_encoded_bytes())));
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let is_from_this_build = modified(&path) >= modified(&env::current_exe().ok()?);
    let index = match Index::open(&path, folder) {
        Ok(index) if is_from_this_build => index,
        _ => {
            fs::create_dir_all(&cache).ok()?;
            build(folder, &cache).ok()??.persist(&path).ok()?;
            Index::open(&path, folder).ok()?
        }
    };
    Some((path, Manifest::from_excerpts(folder, index.header.common).ok()?))
}

/// Writes a file in `place` that only its owner can read.
fn build(folder: &Path, place: &Path) -> Result<Option<NamedTempFile>> {
    let fingerprint = Fingerprint::of(folder)?;
    if fingerprint.bytes() < LEAST_BYTES {
        return Ok(None);
    }
    let (manifest, excerpts) = (Manifest::load(folder)?, Excerpts::of(folder)?);
    ensure!(fingerprint == Fingerprint::of(folder)?, "the manifest is being edited; try again");
    let encoded = encode_provider(&manifest.schema);
    // A description that holds `${path.module}` differs from folder to folder.
    if Regex::new(&regex::escape(&manifest.folder.to_string_lossy()))?.is_match(&encoded) {
        return Ok(None);
    }

    let mut sections = Vec::new();
    let mut add = |bytes: &[u8]| -> Section {
        sections.extend_from_slice(bytes);
        sections.len() - bytes.len()..sections.len()
    };
    let mut header = Header {
        manifest: fingerprint,
        schema: add(&encoded),
        identities: add(&identities(&manifest.schema).encode_to_vec()),
        common: excerpts.common,
        types: Default::default(),
    };
    for (name, excerpts) in excerpts.by_name {
        let kinds = Kind::ALL.map(|kind| manifest.schema.types(kind).contains_key(&name));
        header.types.insert(name, Entry { kinds, excerpts: add(&rmp_serde::to_vec(&excerpts)?) });
    }
    let mut index = NamedTempFile::new_in(place)?;
    file::write(&mut index, &header, &sections)?;
    Ok(Some(index))
}
