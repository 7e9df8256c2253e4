//! The folder `learned/`. Each file has a part for each type, so that one type can be learned anew.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use crate::manifest::{
    LEARNED_OVERRIDE_FILE,
    files::{read_text, write_file},
};

pub const MAIN_FILE: &str = "learned/main.tf";
pub const README_FILE: &str = "learned/README.md";
const MOST_BYTES: usize = 64 << 20;
const MOST_LINES_SHOWN: usize = 5;

/// One file. A part starts at a line with one of `HEADINGS` and the name of its type.
pub struct File {
    name: &'static str,
    path: PathBuf,
    old: Option<String>,
    /// By their heading's place in `HEADINGS`, and their type.
    parts: BTreeMap<(usize, String), String>,
}

const HEADINGS: [&str; 3] = ["## ", "### For ", "| `"];

impl File {
    /// The file `name` in `folder`, with the parts that it has of `types`.
    pub fn read(folder: &Path, name: &'static str, is_type: impl Fn(&str) -> bool) -> Result<File> {
        let path = folder.join(name);
        let old = path.exists().then(|| read_text(&path, MOST_BYTES)).transpose()?;
        let old = old.map(|text| text.replace("\r\n", "\n"));
        let (mut parts, mut current) = (BTreeMap::<_, String>::new(), None);
        for line in old.iter().flat_map(|text| text.lines()) {
            let heading = HEADINGS.iter().enumerate().find_map(|(index, start)| {
                Some((index, line.strip_prefix(start)?.split('`').next()?.to_owned()))
            });
            current = heading.or(current);
            match &current {
                Some(key) => *parts.entry(key.clone()).or_default() += &format!("{line}\n"),
                None => {
                    let format = line
                        .trim_start_matches(['#', '<', '!', '-', ' '])
                        .strip_prefix("format = ");
                    ensure!(
                        format.is_none_or(|own| own.split(' ').next() == Some("1")),
                        "{name} needs a newer terrashim"
                    );
                }
            }
        }
        parts.retain(|(_, type_name), _| is_type(type_name));
        Ok(File { name, path, old, parts })
    }

    /// Makes `text` the part of a type. An empty one removes it.
    pub fn set(&mut self, type_name: &str, text: &str) {
        self.set_as(0, type_name, text);
    }

    /// The same for a part that must come after those of all types.
    pub fn set_last(&mut self, type_name: &str, text: &str) {
        self.set_as(1, type_name, text);
    }

    fn set_as(&mut self, heading: usize, type_name: &str, text: &str) {
        let key = (heading, type_name.to_owned());
        match text.is_empty() {
            true => self.parts.remove(&key),
            false => self.parts.insert(key, format!("{}{type_name}\n{text}", HEADINGS[heading])),
        };
    }

    /// Sets the type's row of a table.
    pub fn set_row(&mut self, type_name: &str, cells: &[&str]) {
        let cells: Vec<String> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
        self.parts.insert(
            (2, type_name.into()),
            format!("{}{type_name}` | {} |", HEADINGS[2], cells.join(" | ")),
        );
    }

    /// Writes `start` and the parts, unless `is_dry`. If that is a change, it gives its name and
    /// the first lines that differ.
    pub fn write(self, start: &str, is_dry: bool) -> Result<Option<String>> {
        let mut text = format!("{}\n", start.trim_end());
        for ((heading, _), part) in &self.parts {
            text += &format!("{}{}\n", if *heading == 2 { "" } else { "\n" }, part.trim_end());
        }
        let is_changed = self.old.as_ref() != Some(&text);
        if is_changed && !is_dry {
            write_file(&self.path, text.as_bytes())?;
        }
        let lines = self.old.map(|old| differing_lines(&old, &text)).unwrap_or_default();
        Ok(is_changed.then(|| format!("{}{lines}", self.name)))
    }
}

/// The first of the lines between what `old` and `new` both start and end with.
fn differing_lines(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let same_ending = ends.take_while(|(old, new)| old == new).count();
    let shown = |sign: char, lines: &[&str]| -> String {
        let differing = lines[start..lines.len() - same_ending].iter().take(MOST_LINES_SHOWN);
        differing.map(|line| format!("\n  {sign} {line}")).collect()
    };
    shown('-', &old) + &shown('+', &new)
}

/// The configuration that was proven for the resource `type_name`, if there is one.
pub fn learned_example(folder: &Path, type_name: &str) -> Result<Option<String>> {
    if !fs::exists(folder.join(LEARNED_OVERRIDE_FILE)).unwrap_or(false) {
        return Ok(None);
    }
    let part = File::read(folder, MAIN_FILE, |name| name == type_name)?.parts.into_values().next();
    Ok(part.and_then(|part| Some(format!("{}\n", part.split_once('\n')?.1.trim_end()))))
}
