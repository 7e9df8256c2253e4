//! The `h1:` checksum of a provider's folder, as the lock file has it.

use std::{
    fs::{File, Metadata},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::cache::Cache;
use crate::engine::checksum::{h1, sha256};

const KIND: &str = "checksums";
/// A file that changed this lately could change again within one tick of its file system's clock.
const SETTLING: Duration = Duration::from_secs(2);

/// A file, by its name inside the package.
type Member = (String, PathBuf);

/// The checksum of `package`, which must be one of `allowed`, if any are listed.
///
/// A good one is remembered for as long as no file's identity, size or times change.
pub fn verify(package: &Path, allowed: &[String], cache: &Cache) -> Result<String> {
    let is_allowed = |checksum: &String| allowed.is_empty() || allowed.contains(checksum);
    let unreadable = || format!("can't read {}; run init", package.display());
    let members = members(package).with_context(unreadable)?;
    let before = stamp(&members);
    let remembered = before.as_ref().and_then(|stamp| cache.get(KIND, stamp));
    let remembered = remembered.map(|checksum| String::from_utf8_lossy(&checksum).into_owned());
    if let Some(checksum) = remembered.filter(is_allowed) {
        return Ok(checksum);
    }
    let checksum = hash(&members).with_context(unreadable)?;
    ensure!(
        is_allowed(&checksum),
        "the files in {} do not match any of the checksums in the lock file; remove them, and run init",
        package.display()
    );
    if let Some(before) = before.filter(|before| stamp(&members).as_ref() == Some(before)) {
        cache.put(KIND, &before, checksum.as_bytes());
    }
    Ok(checksum)
}

fn members(package: &Path) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    for entry in WalkDir::new(package).min_depth(1) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            let parts =
                entry.path().strip_prefix(package)?.iter().map(|part| part.to_string_lossy());
            members.push((parts.collect::<Vec<_>>().join("/"), entry.into_path()));
        }
    }
    members.sort();
    Ok(members)
}

fn hash(members: &[Member]) -> Result<String> {
    let file = |(name, path): &Member| Ok((name.clone(), sha256(File::open(path)?)?));
    members.iter().map(file).collect::<Result<_>>().map(h1)
}

/// A text that changes whenever a file does, if there can be one.
fn stamp(members: &[Member]) -> Option<String> {
    let line = |(name, path): &Member| {
        let metadata = path.metadata().ok()?;
        let (identity, changed) = identity(&metadata)?;
        let line = format!(
            "{name:?} {identity:?} {} {:?} {changed:?}\n",
            metadata.len(),
            metadata.modified().ok()?
        );
        (changed.elapsed().ok()? >= SETTLING).then_some(line)
    };
    members.iter().map(line).collect()
}

/// A file's device and inode, and the time of its last change, which no program can set back.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> Option<([u64; 2], SystemTime)> {
    use std::os::unix::fs::MetadataExt;
    let changed =
        Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some(([metadata.dev(), metadata.ino()], SystemTime::UNIX_EPOCH.checked_add(changed)?))
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> Option<([u64; 2], SystemTime)> {
    None
}
