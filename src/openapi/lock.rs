//! `openapi.lock`: what was decided and written when the manifest was last generated.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use super::names::is_type_name;
use crate::{
    backends::rest::Casing,
    manifest::{FILE_NAME, files::read_text},
    value::MAX_MESSAGE_BYTES,
};

pub const LOCK_FILE: &str = "openapi.lock";
const FORMAT: u64 = 2;

/// What users' state of one type depends on, apart from the document.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// The resource's keys of these names.
    pub version: u64,
    pub identity_version: u64,
    /// If the type was generated under format 1, the checksum that its file had then. Such a type
    /// keeps its sets, and gets no default that would plan a change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lock {
    format: u64,
    pub provider: String,
    /// The globs of `--only`.
    pub only: Vec<String>,
    /// The key `names` of the `api` block, or `snake_case` if it has none.
    names: String,
    /// Each type's name without the provider's, by the pattern of its path.
    pub types: BTreeMap<String, String>,
    /// By those names, for the types that have any.
    pub history: BTreeMap<String, History>,
    /// The checksum of each generated file, as it was written.
    pub files: BTreeMap<String, String>,
}

impl Lock {
    pub fn new(provider: &str, only: &[String]) -> Lock {
        Lock { format: FORMAT, provider: provider.into(), only: only.into(), ..Lock::default() }
    }

    pub fn read(folder: &Path) -> Result<Lock> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let path = folder.join(LOCK_FILE);
        let shown = path.display();
        ensure!(
            path.exists(),
            "there is no {shown}; sync works on a folder from `terrashim new --from-openapi`"
        );
        let text = read_text(&path, MAX_MESSAGE_BYTES)?;
        let damaged = || format!("{shown} is damaged; restore it from version control");
        let Versioned { format } = serde_json::from_str(&text).with_context(damaged)?;
        ensure!(
            (1..=FORMAT).contains(&format),
            "{shown} has format {format}, and this terrashim reads up to {FORMAT}; update it"
        );
        let mut lock: Lock = serde_json::from_str(&text).with_context(damaged)?;
        // These become the names of files.
        ensure!(lock.types.values().all(|name| is_type_name(name)), damaged());
        if format == 1 {
            let history = |name: &String| {
                let earlier = Some(lock.files.get(&file_of(name)).cloned().unwrap_or_default());
                (name.clone(), History { earlier, ..History::default() })
            };
            lock.history = lock.types.values().map(history).collect();
            lock.format = FORMAT;
        }
        Ok(lock)
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// How properties are spelled, once that is decided.
    pub fn casing(&self) -> Option<Casing> {
        let named = Casing::NAMES.iter().find(|named| named.1 == self.names);
        (!self.names.is_empty()).then(|| named.map_or(Casing::Unchanged, |named| named.0))
    }

    pub fn set_casing(&mut self, casing: Casing) {
        let named = Casing::NAMES.iter().find(|named| named.0 == casing);
        self.names = named.map_or("snake_case", |named| named.1).into();
    }

    /// Notes that `file` is written with `text`.
    pub fn record(&mut self, file: &str, text: &str) {
        self.files.insert(file.into(), checksum(text));
    }

    /// Whether the file of the type `name` was last written under format 1.
    pub fn is_unrenewed(&self, name: &str) -> bool {
        let earlier = self.history.get(name).and_then(|history| history.earlier.as_ref());
        earlier.is_some() && earlier == self.files.get(&file_of(name))
    }

    /// Whether `text` is what `file` was written with.
    pub fn is_untouched(&self, file: &str, text: &str) -> bool {
        self.files.get(file) == Some(&checksum(text))
    }
}

/// The file of the type that is called `name`.
pub fn file_of(name: &str) -> String {
    format!("{name}.{FILE_NAME}")
}

/// Git may change the ends of lines, which is no edit.
fn checksum(text: &str) -> String {
    BASE64_STANDARD.encode(digest(&SHA256, text.replace("\r\n", "\n").as_bytes()))
}
