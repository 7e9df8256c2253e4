//! `terrashim sync`: the generated files of a folder, from a newer document.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use tempfile::NamedTempFile;

use super::{
    generate::{Generated, generate},
    lock::{LOCK_FILE, Lock},
};
use crate::{
    manifest::{
        FILE_NAME,
        files::{cannot, read_text},
        is_part,
    },
    schema::{Block, ProviderSchema, Syntax},
    value::MAX_MESSAGE_BYTES,
};

/// What a sync is going to do.
pub struct Renewal {
    folder: PathBuf,
    pub generated: Generated,
    /// The new text of each file that changes, or none if it goes.
    pub writes: BTreeMap<String, Option<String>>,
    /// Each type or attribute that is added, removed or retyped.
    pub changes: Vec<String>,
    /// The files that users have edited.
    pub left_alone: Vec<String>,
}

impl Renewal {
    /// Compares `folder` with what `document` gives. With no `only`, the globs stay as they were.
    pub fn plan(folder: &Path, document: &Path, only: &[String]) -> Result<Renewal> {
        let before = Lock::read(folder)?;
        let mut lock = before.clone();
        if !only.is_empty() {
            lock.only = only.into();
        }
        let generated = generate(document, &mut lock)?;
        // Only what is really in the folder can be removed, whatever names the lock has.
        let entries = fs::read_dir(folder).map_err(cannot("read", folder))?.flatten();
        let present = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut files: BTreeSet<String> =
            present.filter(|name| is_part(name) && before.files.contains_key(name)).collect();
        files.extend(generated.files.keys().cloned());
        lock.files.retain(|file, _| files.contains(file));

        let (mut writes, mut changes, mut left_alone) = (BTreeMap::new(), Vec::new(), Vec::new());
        for file in files {
            let (path, new) = (folder.join(&file), generated.files.get(&file));
            let is_there = path.symlink_metadata().is_ok();
            let old = is_there.then(|| read_text(&path, MAX_MESSAGE_BYTES)).transpose()?;
            let old = old.map(|text| text.replace("\r\n", "\n"));
            let is_current = old.as_ref() == new;
            if !is_current && old.as_ref().is_some_and(|old| !before.is_untouched(&file, old)) {
                left_alone.push(file);
                continue;
            }
            match new {
                Some(text) => lock.record(&file, text),
                None => _ = lock.files.remove(&file),
            }
            if !is_current {
                let [old_types, new_types] =
                    [old.as_ref(), new].map(|text| declared(&generated, &file, text));
                changes.extend(differences(&old_types, &new_types));
                writes.insert(file, new.cloned());
            }
        }
        if lock != before {
            writes.insert(LOCK_FILE.into(), Some(lock.to_text()?));
        }
        Ok(Renewal { folder: folder.into(), generated, writes, changes, left_alone })
    }

    /// Writes every file beside its place first, so that a full disk changes nothing.
    pub fn write(&self) -> Result<()> {
        let mut staged = Vec::new();
        for (file, text) in &self.writes {
            let stage = |text: &String| -> std::io::Result<NamedTempFile> {
                #[cfg_attr(not(unix), expect(unused_mut))]
                let mut builder = tempfile::Builder::new();
                // As for any new file, the umask has the last word.
                #[cfg(unix)]
                builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
                let mut staging = builder.tempfile_in(&self.folder)?;
                staging.write_all(text.as_bytes()).map(|()| staging)
            };
            let staging =
                text.as_ref().map(stage).transpose().map_err(cannot("write in", &self.folder))?;
            staged.push((self.folder.join(file), staging.map(NamedTempFile::into_temp_path)));
        }
        // A file that a stopped sync has written is current, and so needs no lock to be known again.
        staged.sort_by_key(|(path, _)| path.ends_with(LOCK_FILE));
        for (path, staging) in staged {
            match staging {
                Some(staging) => staging.persist(&path).map_err(cannot("write", &path))?,
                None => fs::remove_file(&path).map_err(cannot("remove", &path))?,
            }
        }
        Ok(())
    }
}

/// The type of everything that a file declares, by its name. A type itself has none.
type Declared = BTreeMap<String, String>;

fn declared(generated: &Generated, file: &str, text: Option<&String>) -> Declared {
    let mut all = Declared::new();
    let parse = |text: &String| match file {
        FILE_NAME => crate::manifest::parse_schema(text).ok(),
        _ => generated.schema_with(text).ok(),
    };
    let schema: ProviderSchema = text.and_then(parse).unwrap_or_default();
    if file == FILE_NAME {
        add_attributes("provider", &schema.settings.block, &mut all);
    }
    for (kind, name, declared) in schema.all_types() {
        let place = format!("{} {name}", kind.keyword());
        add_attributes(&place, &declared.block, &mut all);
        all.insert(place, String::new());
    }
    all
}

fn add_attributes(place: &str, block: &Block, all: &mut Declared) {
    for attribute in block.attributes() {
        let place = format!("{place}.{}", attribute.name);
        let ty = match (attribute.syntax, attribute.shape.block()) {
            (Syntax::Nested(nesting), Some(inner)) => {
                add_attributes(&place, inner, all);
                format!("nesting {}", nesting.name())
            }
            _ if attribute.options().handler_type.is_some() => "JSON text".into(),
            _ => attribute.shape.constraint().to_string(),
        };
        all.insert(place, ty);
    }
}

fn differences(old: &Declared, new: &Declared) -> Vec<String> {
    // What lies inside something that is listed goes without saying.
    let is_news = |place: &&String| match place.rsplit_once('.') {
        Some(("provider", _)) | None => true,
        Some((parent, _)) => old.get(parent) == new.get(parent),
    };
    let places: BTreeSet<&String> = old.keys().chain(new.keys()).filter(is_news).collect();
    let line = |place: &String| match (old.get(place), new.get(place)) {
        (None, _) => Some(format!("added {place}")),
        (_, None) => Some(format!("removed {place}")),
        (Some(old), Some(new)) => {
            (old != new).then(|| format!("retyped {place} from {old} to {new}"))
        }
    };
    places.into_iter().filter_map(line).collect()
}
