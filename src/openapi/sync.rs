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
    changes::{Changes, Declared},
    document::Document,
    generate::{Generated, generate},
    lock::{LOCK_FILE, Lock, file_of},
};
use crate::{
    manifest::{
        FILE_NAME,
        files::{cannot, read_text},
        is_part,
    },
    value::MAX_MESSAGE_BYTES,
};

/// What a sync is going to do.
pub struct SyncPlan {
    folder: PathBuf,
    pub generated: Generated,
    /// The new text of each file that changes, or none if it goes.
    pub writes: BTreeMap<String, Option<String>>,
    /// Each type or attribute that changes in a way that users must know about.
    pub changes: Vec<String>,
    /// The files that users have edited.
    pub left_alone: Vec<String>,
    /// The files that users' state or configurations still need, each with the reason.
    pub kept: Vec<(String, String)>,
}

impl SyncPlan {
    /// Compares `folder` with what `document` gives. With no `only`, the globs stay as they were.
    pub fn plan(folder: &Path, document: &Path, only: &[String]) -> Result<SyncPlan> {
        let before = Lock::read(folder)?;
        let mut lock = before.clone();
        if !only.is_empty() {
            lock.only = only.into();
        }
        let document = Document::load(document)?;
        let (plan, versioned) = SyncPlan::compare(folder, &document, &before, lock.clone())?;
        if versioned.history == lock.history {
            return Ok(plan);
        }
        // Only the comparison shows which versions must rise, so the files are generated once more.
        lock.history = versioned.history;
        let mut plan = SyncPlan::compare(folder, &document, &before, lock.clone())?.0;
        for (name, history) in &lock.history {
            if history.version > before.history.get(name).map_or(0, |old| old.version) {
                let (provider, version) = (&lock.provider, history.version);
                plan.changes.push(format!("raised the version of {provider}_{name} to {version}"));
            }
        }
        Ok(plan)
    }

    /// The plan that goes from `before` to `lock`, and that lock with the versions that it needs.
    fn compare(
        folder: &Path,
        document: &Document,
        before: &Lock,
        mut lock: Lock,
    ) -> Result<(SyncPlan, Lock)> {
        let generated = generate(document, &mut lock)?;
        // Only what is really in the folder can be removed, whatever names the lock has.
        let entries = fs::read_dir(folder).map_err(cannot("read", folder))?.flatten();
        let present = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut files: BTreeSet<String> =
            present.filter(|name| is_part(name) && before.files.contains_key(name)).collect();
        files.extend(generated.files.keys().cloned());
        lock.files.retain(|file, _| files.contains(file));
        let types: BTreeMap<String, _> =
            before.types.iter().map(|(pattern, name)| (file_of(name), (pattern, name))).collect();

        let (writes, changes, left_alone, kept) = Default::default();
        let mut plan =
            SyncPlan { folder: folder.into(), generated, writes, changes, left_alone, kept };
        for file in files {
            let (path, new) = (folder.join(&file), plan.generated.files.get(&file));
            let is_there = path.symlink_metadata().is_ok();
            let old = is_there.then(|| read_text(&path, MAX_MESSAGE_BYTES)).transpose()?;
            let old = old.map(|text| text.replace("\r\n", "\n"));
            if old.as_ref() == new {
                new.iter().for_each(|text| lock.record(&file, text));
                continue;
            }
            if old.as_ref().is_some_and(|old| !before.is_untouched(&file, old)) {
                plan.left_alone.push(file);
                continue;
            }
            let [was, is] = [old.as_ref(), new].map(|text| declared(&plan.generated, &file, text));
            let changes = Changes::between(&was, &is);
            if let Some(&(pattern, name)) = types.get(&file) {
                let reason = match &changes.stranding {
                    _ if new.is_none() => {
                        let is_wanted = plan.generated.wanted.contains(pattern);
                        is_wanted.then(|| "its path no longer gives a resource".into())
                    }
                    Some(reason) => Some(reason.clone()),
                    // The document may be the same, and only be read otherwise than it was.
                    None if old.is_some() && before.is_unrenewed(name) => {
                        changes.breaking.first().map(|line| format!("it would change: {line}"))
                    }
                    None => None,
                };
                if let Some(reason) = reason {
                    plan.kept.push((file, reason));
                    continue;
                }
                // Of a file that users deleted, the checksum alone says whether its schema may differ.
                let is_unknown =
                    old.is_none() && new.is_some_and(|new| !before.is_untouched(&file, new));
                let was = before.history.get(name).cloned().unwrap_or_default();
                if changes.retypes_state || is_unknown {
                    lock.history.entry(name.clone()).or_default().version = was.version + 1;
                }
                if changes.changes_identity || is_unknown {
                    let raised = was.identity_version + 1;
                    lock.history.entry(name.clone()).or_default().identity_version = raised;
                }
            }
            match new {
                Some(text) => lock.record(&file, text),
                None => _ = lock.files.remove(&file),
            }
            plan.changes.extend(changes.lines);
            plan.writes.insert(file, new.cloned());
        }
        if lock != *before {
            plan.writes.insert(LOCK_FILE.into(), Some(lock.to_text()?));
        }
        Ok((plan, lock))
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

fn declared(generated: &Generated, file: &str, text: Option<&String>) -> Declared {
    let declared = text.and_then(|text| match file {
        FILE_NAME => crate::manifest::parse_schema(text).ok().map(|s| Declared::settings(&s)),
        _ if is_part(file) => generated.schema_with(text).ok().map(|s| Declared::types(&s)),
        _ => None,
    });
    declared.unwrap_or_default()
}
