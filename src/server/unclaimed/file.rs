//! The file of objects that may be in no state, and the warning that is made from it.

use std::{
    fs::{File, OpenOptions},
    io::{self, BufRead, BufReader, Read, Write},
    path::{self, PathBuf},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    schema::Diagnostic,
    server::state::Mode,
    value::{ByteSize, strip_bom_bytes},
};

const FILE_NAME: &str = "terrashim-unclaimed.jsonl";
pub(super) const VERSION: u64 = 1;
const MAX_READ_BYTES: usize = 64 << 20;
/// The warning names this many objects, and counts the others.
const MAX_SHOWN: usize = 50;
const MAX_UNWRITTEN: usize = 10_000;

/// One line of the file.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Note {
    pub terrashim_unclaimed: u64,
    pub time: String,
    pub provider: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// False if the create got no usable answer, and reported nothing.
    pub confirmed: bool,
    /// The engine had the reply before it died, so it may well have stored the object.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub delivered: bool,
    pub object: Box<RawValue>,
}

/// What a line of any version has.
#[derive(Deserialize)]
struct Versioned {
    terrashim_unclaimed: u64,
}

impl Note {
    /// What happened to the object, which is called `object` there.
    pub fn sentence(&self, object: &str) -> String {
        let Note { type_name, time, .. } = self;
        match self.confirmed {
            true => format!("{type_name} {object} was created"),
            // With no ID, the time may be all that tells the object from others.
            false => format!("{type_name} {object} may have been created at {time}"),
        }
    }
}

/// The file in the working folder, which for a plugin is its engine's.
pub(super) struct NoteFile {
    /// A server inside a test has none.
    path: Option<PathBuf>,
    /// What could not be written, as on a sidecar's read-only root.
    unwritten: Mutex<Vec<Note>>,
}

impl NoteFile {
    pub fn new(mode: Mode) -> NoteFile {
        let path = match mode {
            Mode::Launched => Some(FILE_NAME.into()),
            // Its users work in other folders, so the warning must say where it is.
            Mode::Sidecar => Some(path::absolute(FILE_NAME).unwrap_or_else(|_| FILE_NAME.into())),
            #[cfg(feature = "harness")]
            Mode::InProcess => None,
        };
        NoteFile { path, unwritten: Mutex::default() }
    }

    pub fn append(&self, note: Note) {
        let Some(path) = &self.path else { return };
        let write = || -> io::Result<()> {
            let line = serde_json::to_string(&note)? + "\n";
            // One write, so that the lines of several plugins never mix.
            OpenOptions::new().create(true).append(true).open(path)?.write_all(line.as_bytes())
        };
        if let Err(error) = write() {
            tracing::error!("can't write {}: {error}", path.display());
            let mut unwritten = self.unwritten.lock();
            if unwritten.len() < MAX_UNWRITTEN {
                unwritten.push(note);
            }
        }
    }

    pub fn reminder(&self, source: &str) -> Option<Diagnostic> {
        let path = self.path.as_ref()?;
        let mut contents = match File::open(path).and_then(|file| Contents::read(file, source)) {
            Ok(contents) => contents,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Contents::default(),
            Err(error) => Contents { unreadable: Some(error), ..Contents::default() },
        };
        let unwritten = self.unwritten.lock().clone();
        let ending = match unwritten.is_empty() {
            true => format!("remove the file {}", path.display()),
            false => format!("restart the sidecar, which could not write {}", path.display()),
        };
        contents.notes.splice(..0, unwritten);
        let paragraphs = contents.paragraphs();
        if paragraphs.is_empty() {
            return None;
        }
        let detail = format!(
            "{}\n\nImport any that is not in state, or delete it by hand. There may be others, \
             which the provider could not know were lost, so compare the service with the state. \
             Then {ending}.",
            paragraphs.join("\n\n")
        );
        let summary = "An earlier run may have left objects out of state";
        Some(Diagnostic::error(summary, detail).into_warning())
    }
}

/// What the file holds for one provider. No line goes uncounted.
#[derive(Default)]
struct Contents {
    notes: Vec<Note>,
    newer_lines: usize,
    damaged_lines: usize,
    is_cut_short: bool,
    unreadable: Option<io::Error>,
}

impl Contents {
    fn read(file: impl Read, source: &str) -> io::Result<Contents> {
        let (mut contents, mut start) = (Contents::default(), file.take(MAX_READ_BYTES as u64));
        for line in BufReader::new(&mut start).split(b'\n') {
            contents.add(strip_bom_bytes(&line?).trim_ascii(), source);
        }
        contents.is_cut_short = start.limit() == 0;
        contents.notes.sort_by_key(|note| note.delivered);
        Ok(contents)
    }

    fn add(&mut self, line: &[u8], source: &str) {
        let version = serde_json::from_slice(line).map(|line: Versioned| line.terrashim_unclaimed);
        match (version, serde_json::from_slice::<Note>(line)) {
            _ if line.is_empty() => {}
            (Ok(version), _) if version > VERSION => self.newer_lines += 1,
            (Ok(VERSION), Ok(note)) if note.provider == source => self.notes.push(note),
            (Ok(VERSION), Ok(_)) => {}
            _ => self.damaged_lines += 1,
        }
    }

    fn paragraphs(&self) -> Vec<String> {
        let shown = self.notes.iter().take(MAX_SHOWN).map(|note| {
            let ending =
                if note.delivered { ", and the engine was told before it died" } else { "" };
            note.sentence(note.object.get()) + ending
        });
        let mut paragraphs = Vec::new();
        if !self.notes.is_empty() {
            paragraphs.push(shown.collect::<Vec<_>>().join("\n"));
        }
        if self.notes.len() > MAX_SHOWN {
            paragraphs.push(format!("The file lists {} more.", self.notes.len() - MAX_SHOWN));
        }
        if self.newer_lines > 0 {
            paragraphs.push(format!(
                "{} in a newer format than version {VERSION}, which this release reads. Use the \
                 newer release of the provider that wrote the file.",
                lines_are(self.newer_lines)
            ));
        }
        if self.damaged_lines > 0 {
            let lines = lines_are(self.damaged_lines);
            paragraphs.push(format!("{lines} damaged, or not UTF-8. Read the file yourself."));
        }
        if self.is_cut_short {
            let limit = ByteSize(MAX_READ_BYTES);
            paragraphs.push(format!("Only the first {limit} of the file were read."));
        }
        if let Some(error) = &self.unreadable {
            paragraphs.push(format!("The file that lists them can't be read: {error}."));
        }
        paragraphs
    }
}

fn lines_are(count: usize) -> String {
    match count {
        1 => "1 line of the file is".into(),
        _ => format!("{count} lines of the file are"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(version: u64, provider: &str, id: usize, more: &str) -> String {
        format!(
            r#"{{"terrashim_unclaimed":{version},"time":"","provider":"{provider}","type":"t_x","confirmed":true,{more}"object":{{"id":{id}}}}}"#
        )
    }

    fn said(text: &str) -> Vec<String> {
        Contents::read(text.as_bytes(), "ours").unwrap().paragraphs()
    }

    #[test]
    fn a_file_as_an_editor_saves_it_says_the_same() {
        let (first, second) = (line(1, "ours", 1, ""), line(1, "ours", 2, ""));
        let expected = ["t_x {\"id\":1} was created\nt_x {\"id\":2} was created"];
        assert_eq!(said(&format!("{first}\n{second}\n")), expected);
        assert_eq!(said(&format!("\u{feff}{first}\r\n\r\n  \r\n{second}")), expected);
        assert!(said(&line(1, "theirs", 1, "")).is_empty());
    }

    #[test]
    fn a_newer_or_damaged_line_is_not_read_and_is_told_of() {
        let other_shape = r#"{"terrashim_unclaimed":3,"objects":[]}"#;
        let lines =
            [&line(2, "ours", 1, ""), other_shape, "{\"terrashim_uncl", &line(1, "ours", 4, "")];
        let [read, newer, damaged] = &said(&lines.join("\n"))[..] else { panic!() };
        assert_eq!(read, "t_x {\"id\":4} was created");
        assert!(newer.starts_with("2 lines of the file are in a newer format than version 1"));
        assert!(damaged.starts_with("1 line of the file is damaged"));
    }

    #[test]
    fn a_long_list_starts_with_what_no_engine_heard_of_and_counts_the_rest() {
        let mut lines: Vec<_> =
            (0..2000).map(|id| line(1, "ours", id, "\"delivered\":true,")).collect();
        lines.push(line(1, "ours", 2000, ""));
        let [shown, rest] = &said(&lines.join("\n"))[..] else { panic!() };
        assert!(
            shown.starts_with("t_x {\"id\":2000} was created\nt_x {\"id\":0} was created, and")
        );
        assert_eq!((shown.lines().count(), &**rest), (50, "The file lists 1951 more."));
    }
}
