//! The mark that ties a saved plan to the overlays that made it.
//!
//! Under other overlays the engine would find the plan inconsistent, but only when it comes to a
//! resource that has rules, and so after it has changed others.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

/// A member of the plan, which engines pass over. It holds the overlays' checksum.
const MARK: &str = "terrashim-overlays-v1";

/// An encrypted plan is a JSON object, and any other an archive.
fn as_json(plan: &Path) -> Option<Map<String, Value>> {
    serde_json::from_reader(io::BufReader::new(File::open(plan).ok()?)).ok()
}

/// Adds the `checksum` of its overlays to a plan that the engine has just saved.
pub fn mark(plan: &Path, checksum: &str) -> Result<()> {
    let write = || -> Result<()> {
        if let Some(mut members) = as_json(plan) {
            members.insert(MARK.into(), checksum.into());
            return Ok(fs::write(plan, Value::from(members).to_string())?);
        }
        let mut archive =
            ZipWriter::new_append(File::options().read(true).write(true).open(plan)?)?;
        archive.start_file(MARK, SimpleFileOptions::default())?;
        archive.write_all(checksum.as_bytes())?;
        archive.finish()?;
        Ok(())
    };
    write().with_context(|| format!("can't note the overlays in {}", plan.display()))
}

/// Refuses a plan that was made under other overlays than those with `checksum`.
pub fn check(plan: &Path, checksum: Option<&str>) -> Result<()> {
    let marked = match (as_json(plan), File::open(plan).map(ZipArchive::new)) {
        (Some(members), _) => members.get(MARK).and_then(Value::as_str).map(String::from),
        (None, Ok(Ok(mut archive))) => {
            archive.by_name(MARK).ok().map(io::read_to_string).transpose()?
        }
        // The engine says what is wrong with it.
        (None, _) => return Ok(()),
    };
    let difference = match (marked.as_deref(), checksum) {
        (marked, checksum) if marked == checksum => return Ok(()),
        (None, _) => "with no overlay, and this apply has one",
        (_, None) => "with an overlay, and this apply has none",
        _ => "with other overlays than this apply has",
    };
    bail!(
        "{} was made {difference}. Nothing was changed; plan again, or apply it with the overlays \
         that made it",
        plan.display()
    )
}
