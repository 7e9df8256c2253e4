//! Tells a saved plan or a state by its content, since users may call it anything.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use serde::de::IgnoredAny;
use zip::ZipArchive;

/// The members of a state, of an encrypted plan or state, and of what `show -json` prints.
const TELLING_MEMBERS: [[&str; 2]; 3] = [
    ["lineage", "serial"],
    ["encrypted_data", "encryption_version"],
    ["format_version", "terraform_version"],
];

/// Whether the file is a plan or a state, and so holds its user's values.
pub fn is_plan_or_state(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut start)?;
    if start.starts_with(b"PK") {
        let archive = ZipArchive::new(File::open(path)?);
        return Ok(archive.is_ok_and(|archive| archive.index_for_name("tfplan").is_some()));
    }
    if start.iter().find(|byte| byte.is_ascii_graphic()) != Some(&b'{') {
        return Ok(false);
    }
    // The names are ASCII. So this also reads the UTF-16 that PowerShell's `>` writes.
    let mut ascii = fs::read(path)?;
    ascii.retain(u8::is_ascii_graphic);
    let mut objects = serde_json::Deserializer::from_slice(&ascii).into_iter();
    let members: BTreeMap<String, IgnoredAny> =
        objects.next().and_then(Result::ok).unwrap_or_default();
    Ok(TELLING_MEMBERS.iter().any(|names| names.iter().all(|name| members.contains_key(*name))))
}
