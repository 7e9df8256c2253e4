//! The releases that a folder holds already, and the lists that make it a network mirror.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use semver::Version;
use serde_json::{Value, json};
use zip::ZipArchive;

use crate::{
    engine::{
        PLUGIN_PREFIX, Platform,
        checksum::{h1, sha256},
    },
    manifest::files::write_file,
};

/// One version of a provider, for one platform.
pub struct Release {
    pub version: Version,
    pub platform: Platform,
    /// An archive, or an installed folder.
    pub path: PathBuf,
}

/// The paths in `folder`, each with its name.
fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
}

impl Release {
    /// The archives of the provider `name` in `folder`.
    pub fn packed(folder: &Path, name: &str) -> Vec<Release> {
        let start = format!("{PLUGIN_PREFIX}{name}_");
        let release = |(file, path): (String, PathBuf)| {
            let (version, platform) =
                file.strip_prefix(&start)?.strip_suffix(".zip")?.split_once('_')?;
            Some(Release { version: version.parse().ok()?, platform: platform.parse().ok()?, path })
        };
        entries(folder).filter_map(release).collect()
    }

    /// The folders `VERSION/PLATFORM` in `folder`.
    pub fn unpacked(folder: &Path) -> Vec<Release> {
        let of_version = |(version, folder): (String, PathBuf)| {
            entries(&folder).filter_map(move |(platform, path)| {
                Some(Release {
                    version: version.parse().ok()?,
                    platform: platform.parse().ok()?,
                    path,
                })
            })
        };
        entries(folder).flat_map(of_version).collect()
    }

    pub fn open(&self) -> Result<ZipArchive<File>> {
        let open = || anyhow::Ok(ZipArchive::new(File::open(&self.path)?)?);
        open().with_context(|| format!("can't read {}", self.path.display()))
    }

    fn checksum(&self) -> Result<String> {
        let (mut archive, mut files) = (self.open()?, Vec::new());
        for index in 0..archive.len() {
            let file = archive.by_index(index)?;
            files.push((file.name().to_owned(), sha256(file)?));
        }
        Ok(h1(files))
    }
}

/// Writes `index.json` and each `VERSION.json` for the archives in `folder`, of which `new` has just
/// been written. It gives the index's path.
pub fn write_lists(folder: &Path, name: &str, new: &Path) -> Result<PathBuf> {
    let list_of = |version: &str| folder.join(format!("{version}.json"));
    let mut versions = BTreeMap::<String, Value>::new();
    for release in Release::packed(folder, name) {
        let (version, platform) = (release.version.to_string(), release.platform.to_string());
        // To take every old archive's checksum again would cost more with each release.
        let listed = fs::read(list_of(&version)).unwrap_or_default();
        let mut listed: Value = serde_json::from_slice(&listed).unwrap_or_default();
        let entry = match listed.pointer_mut(&format!("/archives/{platform}")) {
            Some(entry) if release.path != new => entry.take(),
            _ => {
                let url = release.path.file_name().unwrap_or_default().to_string_lossy();
                json!({"url": url, "hashes": [release.checksum()?]})
            }
        };
        versions.entry(version).or_default()["archives"][platform] = entry;
    }
    for (version, list) in &versions {
        write_file(&list_of(version), format!("{list:#}\n").as_bytes())?;
    }
    let versions: Value = versions.into_keys().map(|version| (version, json!({}))).collect();
    let index = folder.join("index.json");
    write_file(&index, format!("{:#}\n", json!({"versions": versions})).as_bytes())?;
    Ok(index)
}
