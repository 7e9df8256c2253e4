//! A manifest's files, and faults shown at their lines.

use std::{fmt::Write, fs, path::Path};

use super::{FILE_NAME, load_error::LoadError};

const MOST_BYTES: u64 = 256 << 20;
const LONGEST_LINE_SHOWN: usize = 200;

/// A fault with its remedy, at an offset in a file.
#[derive(Debug)]
pub struct ManifestError {
    pub at: usize,
    pub message: String,
}

impl ManifestError {
    pub fn new(at: usize, message: impl Into<String>) -> ManifestError {
        ManifestError { at, message: message.into() }
    }
}

pub struct Source {
    pub name: String,
    pub text: String,
}

/// Whether a file called `name` is a further part of the manifest beside it.
pub fn is_part(name: &str) -> bool {
    // Editors and macOS leave hidden files with the same ending.
    name.ends_with(".provider.hcl") && !name.starts_with('.')
}

impl Source {
    pub fn new(name: String, mut text: String) -> Source {
        if text.starts_with('\u{feff}') || text.contains('\r') {
            text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        }
        Source { name, text }
    }

    /// `provider.hcl`, then every `*.provider.hcl` in name order.
    pub fn read_all(folder: &Path) -> Result<Vec<Source>, LoadError> {
        let mut sources = vec![Source::read(&folder.join(FILE_NAME))?];
        let unlisted = |error| LoadError::Unreadable(folder.display().to_string(), error);
        let mut parts = Vec::new();
        for entry in fs::read_dir(folder).map_err(unlisted)? {
            let entry = entry.map_err(unlisted)?;
            if is_part(&entry.file_name().to_string_lossy()) {
                parts.push(entry.path());
            }
        }
        parts.sort();
        for part in parts {
            sources.push(Source::read(&part)?);
        }
        Ok(sources)
    }

    fn read(path: &Path) -> Result<Source, LoadError> {
        let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
        if fs::metadata(path).is_ok_and(|file| file.len() > MOST_BYTES) {
            return Err(LoadError::TooLarge(name));
        }
        match fs::read_to_string(path) {
            Ok(text) => Ok(Source::new(name, text)),
            Err(error) => Err(LoadError::Unreadable(name, error)),
        }
    }

    /// Each problem with its line, in the order of the text.
    ///
    /// A problem in `consequences` is left out where its line has one in `causes`.
    pub fn report(
        &self,
        causes: Vec<ManifestError>,
        consequences: Vec<ManifestError>,
    ) -> Vec<String> {
        if causes.is_empty() && consequences.is_empty() {
            return Vec::new();
        }
        let ends = self.text.trim_end().match_indices('\n').map(|(at, _)| at + 1);
        let starts: Vec<usize> = [0].into_iter().chain(ends).collect();
        let line_of = |problem: ManifestError| {
            (starts.partition_point(|start| *start <= problem.at), problem.message)
        };
        let mut found: Vec<_> = causes.into_iter().map(line_of).collect();
        found.sort_by_key(|(line, _)| *line);
        let is_new = |line: &usize| found.binary_search_by_key(line, |cause| cause.0).is_err();
        let more: Vec<_> = consequences.into_iter().map(line_of).filter(|p| is_new(&p.0)).collect();
        found.extend(more);
        found.sort_by_key(|(line, _)| *line);
        let show = |(line, message): (usize, String)| {
            let mut shown = format!("{}:{line}: {message}", self.name);
            let text = self.text[starts[line - 1]..].chars().take_while(|c| *c != '\n');
            let visible = |c: char| if c.is_control() && c != '\t' { '\u{fffd}' } else { c };
            let text: String = text.take(LONGEST_LINE_SHOWN).map(visible).collect();
            // The line of a secret's default must not be quoted.
            if !message.contains("(sensitive") && !text.is_empty() {
                _ = write!(shown, "\n{line:>5} | {}", text.trim_end());
            }
            shown
        };
        found.into_iter().map(show).collect()
    }
}
