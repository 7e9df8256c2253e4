//! Holds a release's schema to that of the release before it.
//!
//! While a resource's `version` stays the same, the engine strips from its state whatever the new
//! schema lacks, before the provider sees it.

use std::{cmp::Ordering, fs};

use anyhow::{Context, Result, ensure};
use semver::Version;

use super::{mirror::Release, provider::Provider};
use crate::{
    engine::{PLUGIN_PREFIX, Platform},
    manifest::{FILE_NAME, Manifest},
    schema::{Block, Kind, ProviderSchema, Shape},
};

/// Refuses a change since the newest of the earlier `releases` that needs a raised `version`.
///
/// It gives a warning if that release can't be read.
pub fn check_against(schema: &ProviderSchema, releases: Vec<Release>) -> Result<Option<String>> {
    let own: Version = schema.version.parse()?;
    let earlier = releases.into_iter().filter(|release| release.version < own);
    let rank =
        |release: &Release| (release.version.clone(), release.platform == Platform::current());
    let Some(release) = earlier.max_by_key(rank) else { return Ok(None) };
    let old = match schema_of(&release) {
        Ok(old) => old,
        Err(error) => {
            let path = release.path.display();
            return Ok(Some(format!("the schema was not compared with that of {path}: {error:#}")));
        }
    };
    let mut faults = Vec::new();
    for (name, old) in old.types(Kind::Resource) {
        let Some(new) = schema.types(Kind::Resource).get(name) else { continue };
        let (change, needed) = match new.version.cmp(&old.version) {
            Ordering::Less => (Some("its version was lowered".into()), old.version),
            Ordering::Equal => (loss_in(&old.block, &new.block, ""), old.version.saturating_add(1)),
            Ordering::Greater => continue,
        };
        faults.extend(change.map(|change| format!("\n  {name}: {change}; set version = {needed}")));
    }
    ensure!(
        faults.is_empty(),
        "state that {} stored would be damaged or refused by this release:{}",
        release.version,
        faults.concat()
    );
    Ok(None)
}

fn schema_of(release: &Release) -> Result<ProviderSchema> {
    let scratch = tempfile::tempdir()?;
    let folder = if release.path.is_dir() {
        &release.path
    } else {
        release.open()?.extract(&scratch)?;
        scratch.path()
    };
    if folder.join(FILE_NAME).exists() {
        return Ok(Manifest::load(folder)?.schema);
    }
    ensure!(release.platform == Platform::current(), "its executable is for another platform");
    let mut files = fs::read_dir(folder)?.flatten();
    let plugin = files.find(|file| file.file_name().to_string_lossy().starts_with(PLUGIN_PREFIX));
    Ok(Provider::load(&plugin.context("it holds no provider")?.path())?.schema().clone())
}

/// The first change to an attribute of `old` by which a stored value would be lost.
fn loss_in(old: &Block, new: &Block, prefix: &str) -> Option<String> {
    old.attributes().iter().find_map(|attribute| {
        let path = format!("{prefix}{}", attribute.name);
        match new.attribute(&attribute.name) {
            Some(kept) => loss_at(&attribute.shape, &kept.shape, &path),
            None => Some(format!("{path} was removed")),
        }
    })
}

fn loss_at(old: &Shape, new: &Shape, path: &str) -> Option<String> {
    use Shape::{Any, Bool, List, Map, Number, Object, Set, String, Tuple};
    match (old, new) {
        (_, Any) | (Bool | Number(_) | String, Bool | Number(_) | String) => None,
        (Object(old), Object(new)) => loss_in(old, new, &format!("{path}.")),
        (List(old) | Set(old), List(new) | Set(new)) | (Map(old), Map(new)) => {
            loss_at(old, new, path)
        }
        (Tuple(old), Tuple(new)) if old.len() == new.len() => {
            old.iter().zip(new.iter()).find_map(|(old, new)| loss_at(old, new, path))
        }
        _ => Some(format!("{path} has another type")),
    }
}
