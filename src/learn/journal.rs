//! The objects that a run may have made, on disk, so that the next run can delete what it left.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    manifest::files::{cannot, write_file},
    value::{Text, Value, json},
};

/// It exists only while objects may.
pub const FILE_NAME: &str = "terrashim-learn.json";
const FORMAT: u64 = 1;

/// One object.
#[derive(Clone, Deserialize, Serialize)]
pub struct Entry {
    pub number: u64,
    #[serde(rename = "type")]
    pub type_name: Text,
    /// Its attributes as JSON, less secrets.
    object: String,
    /// An answer has identified it. Otherwise it is only what was about to be sent.
    pub is_confirmed: bool,
    /// What the names of its run start with.
    pub mark: String,
    /// The API has accepted its delete.
    pub is_deleted: bool,
}

impl Entry {
    pub fn object(&self) -> Value {
        json::parse(self.object.as_bytes()).unwrap_or_default()
    }

    pub fn set_object(&mut self, object: &Value) {
        self.object = json::to_string(object);
    }
}

#[derive(Default, Deserialize, Serialize)]
pub struct Journal {
    format: u64,
    /// The origin of the API that has the objects.
    sandbox: String,
    /// The keys of each type so far, which a delete may need.
    pub layers: BTreeMap<Text, String>,
    /// The oldest first.
    pub entries: Vec<Entry>,
    count: u64,
    #[serde(skip)]
    path: PathBuf,
}

impl Journal {
    /// The journal in `folder`, with what an earlier run on `sandbox` has left in it.
    pub fn open(folder: &Path, sandbox: &str) -> Result<Journal> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            return Ok(Journal {
                format: FORMAT,
                sandbox: sandbox.into(),
                path,
                ..Journal::default()
            });
        }
        let bytes = fs::read(&path).map_err(cannot("read", &path))?;
        let journal: Journal = serde_json::from_slice(&bytes).with_context(|| {
            format!("{FILE_NAME} is damaged; delete the objects that it names, and then the file")
        })?;
        ensure!(journal.format == FORMAT, "{FILE_NAME} needs a newer terrashim");
        ensure!(
            journal.sandbox == sandbox,
            "{FILE_NAME} lists objects that an earlier run left on {}; run learn on that sandbox \
             once more, or delete the file if they are gone",
            journal.sandbox
        );
        Ok(Journal { path, ..journal })
    }

    /// Notes an object that is about to be made, and gives the number of its entry.
    pub fn add(&mut self, type_name: &Text, object: &Value, mark: &str) -> Result<u64> {
        self.count += 1;
        self.entries.push(Entry {
            number: self.count,
            type_name: type_name.clone(),
            object: json::to_string(object),
            is_confirmed: false,
            mark: mark.into(),
            is_deleted: false,
        });
        self.save().map(|()| self.count)
    }

    pub fn change(&mut self, number: u64, change: impl FnOnce(&mut Entry)) -> Result<()> {
        self.entries.iter_mut().find(|entry| entry.number == number).map(change);
        self.save()
    }

    pub fn remove(&mut self, number: u64) -> Result<()> {
        self.entries.retain(|entry| entry.number != number);
        self.save()
    }

    fn save(&self) -> Result<()> {
        if self.entries.is_empty() {
            return match self.path.exists() {
                true => fs::remove_file(&self.path).map_err(cannot("remove", &self.path)),
                false => Ok(()),
            };
        }
        // A kill must not find it half written.
        let staged = self.path.with_extension("json.new");
        write_file(&staged, &serde_json::to_vec_pretty(self)?)?;
        fs::rename(&staged, &self.path).map_err(cannot("write", &self.path))
    }
}
