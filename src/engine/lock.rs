//! The providers that `init` chose, and where it put them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use semver::Version;

use super::{PLUGIN_PREFIX, Platform, requirements::parse_blocks};
use crate::manifest::syntax::{Expr, Node};

pub const FILE_NAME: &str = ".terraform.lock.hcl";

/// One provider of the lock file.
pub struct Locked {
    /// Its whole address.
    pub source: String,
    pub version: Version,
    /// The checksums of its packages, for any platform.
    pub hashes: Vec<String>,
}

/// The providers in the lock file of `folder`, which need not have one.
pub fn read(folder: &Path) -> Result<Vec<Locked>> {
    let path = folder.join(FILE_NAME);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let read = || {
        let blocks = parse_blocks(&fs::read_to_string(&path)?)?;
        let providers = blocks.iter().filter(|block| block.keyword == "provider");
        providers.map(Locked::read).collect::<Option<_>>().context("a provider's block is damaged")
    };
    read().with_context(|| format!("can't read {}", path.display()))
}

impl Locked {
    fn read(block: &Node) -> Option<Locked> {
        let hashes = block.entry("hashes").map(|entry| entry.value.list(Expr::string));
        Some(Locked {
            source: block.labels.first()?.to_string(),
            version: block.entry("version")?.value.string().ok()?.parse().ok()?,
            hashes: hashes.transpose().ok()?.unwrap_or_default(),
        })
    }

    /// The folder of its files, or a link to that.
    pub fn package(&self, data_folder: &Path) -> PathBuf {
        let release = format!("providers/{}/{}/{}", self.source, self.version, Platform::current());
        data_folder.join(release)
    }

    /// The file in `package` that an engine would start.
    pub fn executable(&self, package: &Path) -> Result<PathBuf> {
        let prefix =
            format!("{PLUGIN_PREFIX}{}", self.source.rsplit('/').next().unwrap_or_default());
        let is_executable = |path: &PathBuf| {
            let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(&prefix));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
                && !path.is_dir()
        };
        let files = fs::read_dir(package)?.flatten().map(|entry| entry.path());
        let first = files.filter(is_executable).min();
        Ok(std::path::absolute(
            first.with_context(|| format!("{} holds no {prefix}", package.display()))?,
        )?)
    }
}

/// Whether `written` names the provider whose whole address is `source`.
///
/// An address with no host fits any host, and a bare name is in the namespace `hashicorp`.
pub fn names(written: &str, source: &str) -> bool {
    let without_host = source.split_once('/').map_or("", |(_, rest)| rest);
    let bare = without_host.strip_prefix("hashicorp/");
    let mut forms = [source, without_host].into_iter().chain(bare);
    forms.any(|form| form.eq_ignore_ascii_case(written))
}
