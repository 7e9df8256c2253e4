//! A manifest's files, and faults shown at their lines.

use std::{
    collections::BTreeSet,
    fmt, fs, io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use crate::{
    expression::{ExpressionError, Location},
    value::{ByteSize, MAX_MESSAGE_BYTES, strip_bom},
};

/// The manifest's main file.
pub const FILE_NAME: &str = "provider.hcl";
const MOST_BYTES: u64 = 256 << 20;
const LONGEST_LINE_SHOWN: usize = 200;

/// A fault with its remedy, at an offset in the manifest's files.
#[derive(Debug)]
pub struct ManifestError {
    pub at: usize,
    pub message: String,
    /// Its line holds a secret, and so is not quoted.
    hides_line: bool,
}

impl ManifestError {
    pub fn new(at: usize, message: impl Into<String>) -> ManifestError {
        ManifestError { at, message: message.into(), hides_line: false }
    }

    /// The same fault, on a line that holds a secret if `is_secret`.
    pub fn hiding_line(self, is_secret: bool) -> ManifestError {
        ManifestError { hides_line: self.hides_line || is_secret, ..self }
    }
}

impl From<ExpressionError> for ManifestError {
    fn from(error: ExpressionError) -> ManifestError {
        ManifestError::new(error.location.offset, error.message)
    }
}

/// What stops a manifest from being loaded or served.
#[derive(Debug)]
pub enum LoadError {
    /// A file or the folder, by the name that users gave it, can't be read.
    Unreadable(String, io::Error),
    /// A file is past the limit on its size.
    TooLarge(String),
    /// Every fault in the text, each shown at its line.
    Invalid(Vec<String>),
    /// The schema is sound, but nothing would answer its calls.
    NoHandler,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LoadError::Unreadable(name, cause) => match cause.kind() {
                io::ErrorKind::NotFound => {
                    write!(f, "there is no {name}; write one, or start with `terrashim new`")
                }
                io::ErrorKind::InvalidData => write!(f, "{name} is not UTF-8; save it as UTF-8"),
                _ => write!(f, "can't read {name}: {cause}"),
            },
            LoadError::TooLarge(name) => {
                write!(f, "{name} is past the limit of {}; split it", ByteSize(MAX_MESSAGE_BYTES))
            }
            LoadError::Invalid(faults) => f.write_str(&faults.join("\n\n")),
            LoadError::NoHandler => f.write_str("the manifest has no handler block"),
        }
    }
}

impl std::error::Error for LoadError {}

/// One file of a manifest.
#[derive(Default)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// The offset of its first byte. Offsets run on from file to file, so one also names its file.
    pub start: usize,
    /// How many lines of the file come before `text`, where that is an excerpt.
    pub lines_before: usize,
    /// The layer of changes that it is, or is an excerpt of.
    pub layer: Option<&'static str>,
    line_starts: OnceLock<Vec<usize>>,
}

/// Whether a file called `name` is a further part of the manifest beside it.
pub fn is_part(name: &str) -> bool {
    // Editors and macOS leave hidden files with the same ending.
    name.ends_with(".provider.hcl") && !name.starts_with('.')
}

impl Source {
    pub fn new(name: String, mut text: String) -> Source {
        // Most files need no copy.
        if strip_bom(&text).len() < text.len() || text.contains('\r') {
            text = strip_bom(&text).replace("\r\n", "\n");
        }
        Source { name, text, ..Source::default() }
    }

    /// Text that is no file's.
    pub fn verbatim(text: &str) -> Source {
        Source { text: text.into(), ..Source::default() }
    }

    /// Gives each of `sources` offsets of its own.
    pub fn in_sequence(sources: Vec<Source>) -> Vec<Arc<Source>> {
        let mut next = 0;
        let place = |source: Source| {
            let start = next;
            next += source.text.len() + 1;
            Arc::new(Source { start, ..source })
        };
        sources.into_iter().map(place).collect()
    }

    /// Whether the offset `at` lies in this file, or at its end.
    pub fn holds(&self, at: usize) -> bool {
        (self.start..=self.start + self.text.len()).contains(&at)
    }

    /// The text from one offset to another.
    pub fn between(&self, at: usize, end: usize) -> &str {
        self.text.get(at - self.start..end - self.start).unwrap_or_default()
    }

    /// The file and line of the offset `at`.
    pub fn location(&self, at: usize) -> Location {
        Location { file: self.name.as_str().into(), line: self.line(at), offset: at }
    }

    fn line(&self, at: usize) -> usize {
        self.lines_before + self.line_starts().partition_point(|start| self.start + start <= at)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends = self.text.trim_end().match_indices('\n').map(|(at, _)| at + 1);
            [0].into_iter().chain(ends).collect()
        })
    }

    /// `provider.hcl`, then every `*.provider.hcl` in name order.
    pub fn read_all(folder: &Path) -> Result<Vec<Source>, LoadError> {
        let first = Source::read(&folder.join(FILE_NAME))?;
        let parts = Source::parts(folder)?.into_iter().map(|part| Source::read(&part));
        [Ok(first)].into_iter().chain(parts).collect()
    }

    /// The paths of those further files.
    pub fn parts(folder: &Path) -> Result<Vec<PathBuf>, LoadError> {
        let unlisted = |error| LoadError::Unreadable(folder.display().to_string(), error);
        let mut parts = Vec::new();
        for entry in fs::read_dir(folder).map_err(unlisted)? {
            let entry = entry.map_err(unlisted)?;
            if is_part(&entry.file_name().to_string_lossy()) {
                parts.push(entry.path());
            }
        }
        parts.sort();
        Ok(parts)
    }

    /// What errors call the file at `path`.
    pub fn name_of(path: &Path) -> String {
        path.strip_prefix(".").unwrap_or(path).display().to_string()
    }

    pub fn read(path: &Path) -> Result<Source, LoadError> {
        let name = Source::name_of(path);
        if fs::metadata(path).is_ok_and(|file| file.len() > MOST_BYTES) {
            return Err(LoadError::TooLarge(name));
        }
        match fs::read_to_string(path) {
            Ok(text) => Ok(Source::new(name, text)),
            Err(error) => Err(LoadError::Unreadable(name, error)),
        }
    }

    /// Each problem that lies in this file, with its line, in the order of the text.
    ///
    /// A problem in `consequences` is left out where its line has one in `causes`.
    pub fn report(&self, causes: &[ManifestError], consequences: &[ManifestError]) -> Vec<String> {
        let line_of =
            |problem: &ManifestError| self.holds(problem.at).then(|| self.line(problem.at));
        let caused: BTreeSet<usize> = causes.iter().filter_map(line_of).collect();
        let secrets = causes.iter().chain(consequences).filter(|problem| problem.hides_line);
        let hidden: BTreeSet<usize> = secrets.filter_map(line_of).collect();
        let is_new =
            |problem: &&ManifestError| line_of(problem).is_some_and(|l| !caused.contains(&l));
        let shown = causes.iter().chain(consequences.iter().filter(is_new));
        let mut shown: Vec<_> = shown.filter_map(|p| Some((line_of(p)?, &p.message))).collect();
        shown.sort_by_key(|(line, _)| *line);
        let show = |(line, message): (usize, &String)| match self.quote(line) {
            text if text.is_empty() || hidden.contains(&line) => {
                format!("{}:{line}: {message}", self.name)
            }
            text => format!("{}:{line}: {message}\n{line:>5} | {}", self.name, text.trim_end()),
        };
        shown.into_iter().map(show).collect()
    }

    /// The start of a line, with nothing in it that a terminal would act on.
    fn quote(&self, line: usize) -> String {
        let text = self.text[self.line_starts()[line - self.lines_before - 1]..]
            .chars()
            .take_while(|c| *c != '\n');
        let visible = |c: char| if c.is_control() && c != '\t' { '\u{fffd}' } else { c };
        text.take(LONGEST_LINE_SHOWN).map(visible).collect()
    }
}
