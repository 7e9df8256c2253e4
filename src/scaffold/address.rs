//! A provider's name, and its first address and version.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::engine::PLUGIN_PREFIX;

pub const FIRST_VERSION: &str = "0.1.0";

/// The address of a provider that has none yet.
pub fn example_source(name: &str) -> String {
    format!("example.com/acme/{name}")
}

/// The provider's name that a folder's name gives.
pub fn name_of(folder: &Path) -> Result<String> {
    let folder = std::path::absolute(folder)?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_prefix(PLUGIN_PREFIX).unwrap_or(&name);
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    let is_reserved = name == "terraform" || name.starts_with("terraform-");
    ensure!(
        name.starts_with(char::is_alphabetic) && name.split('-').all(is_word) && !is_reserved,
        "a provider's name starts with a letter, has only a-z, 0-9 and single dashes, and doesn't \
         start with the word terraform: try one such as acme-dns"
    );
    Ok(name.into())
}
