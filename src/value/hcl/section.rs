//! A block of HCL, before it is laid out.

use std::fmt::{Display, Write};

use super::quote;
use crate::value::Text;

/// A block, with its keys and the blocks inside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    /// Its keyword and labels.
    pub header: String,
    /// The lines of the comment above it.
    pub comments: Vec<String>,
    /// Each key with its value, which is HCL already.
    pub keys: Vec<(Text, String)>,
    /// Whole lines that stand after the keys.
    pub verbatim: String,
    /// The blocks inside it.
    pub inner: Vec<Section>,
}

impl Section {
    /// A block with no labels, or with those that `header` has already.
    pub fn new(header: &str) -> Section {
        Section { header: header.into(), ..Section::default() }
    }

    /// A block with one label.
    pub fn named(keyword: &str, name: &str) -> Section {
        Section::new(&format!("{keyword} {}", quote(name)))
    }

    /// Sets `key` to HCL text.
    pub fn set(&mut self, key: &str, value: impl Display) {
        self.keys.push((key.into(), value.to_string()));
    }

    /// Sets `key`, if there is a value.
    pub fn set_some(&mut self, key: &str, value: Option<impl Display>) {
        value.into_iter().for_each(|value| self.set(key, value));
    }

    /// Sets `key` to true, or leaves it out.
    pub fn flag(&mut self, key: &str, is_set: bool) {
        self.set_some(key, is_set.then_some(true));
    }

    /// Its text, with each key on a line of its own, and each value exactly as it was given.
    pub fn expanded(&self) -> String {
        let mut text = String::new();
        self.write_as(Layout::Expanded, &mut text, 0);
        text
    }

    pub(super) fn write_as(&self, layout: Layout, out: &mut String, indent: usize) {
        for comment in &self.comments {
            _ = writeln!(out, "{:indent$}# {comment}", "");
        }
        if layout != Layout::Expanded
            && let Some(line) = self.as_line()
        {
            _ = writeln!(out, "{:indent$}{line}", "");
            return;
        }
        _ = writeln!(out, "{:indent$}{} {{", "", self.header);
        let width = self.keys.iter().map(|(key, _)| key.chars().count()).max().unwrap_or(0);
        for (key, value) in &self.keys {
            let (first, rest) = value.split_once('\n').unwrap_or((value, ""));
            _ = writeln!(out, "{:indent$}  {:width$} = {first}", "", key.as_str());
            for line in rest.split_terminator('\n') {
                // A heredoc keeps the spaces of a blank line.
                let line =
                    if line.trim().is_empty() && layout != Layout::Expanded { "" } else { line };
                let margin =
                    if layout == Layout::Expanded || line.is_empty() { 0 } else { indent + 2 };
                _ = writeln!(out, "{:margin$}{line}", "");
            }
        }
        *out += &self.verbatim;
        // A blank line sets off the keys, and in a compact layout the attributes from other blocks.
        let is_attribute = |section: &Section| section.header.starts_with("attribute ");
        for (index, inner) in self.inner.iter().enumerate() {
            let is_set_off = match index.checked_sub(1) {
                None => !self.keys.is_empty(),
                Some(_) if layout == Layout::Expanded => false,
                Some(previous) => is_attribute(&self.inner[previous]) != is_attribute(inner),
            };
            out.extend(is_set_off.then_some('\n'));
            inner.write_as(layout, out, indent + 2);
        }
        _ = writeln!(out, "{:indent$}}}", "");
    }

    /// Its one line, if it is short enough for that.
    fn as_line(&self) -> Option<String> {
        let line = match &self.keys[..] {
            _ if !self.inner.is_empty() || !self.verbatim.is_empty() => return None,
            [] => format!("{} {{}}", self.header),
            [(key, value)] => format!("{} {{ {key} = {value} }}", self.header),
            _ => return None,
        };
        Some(line).filter(|line| line.len() < LINE_WIDTH && !line.contains('\n'))
    }
}

pub(super) const LINE_WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Expanded,
    /// A short block takes one line, and the later lines of a value are indented.
    #[cfg(feature = "cli")]
    Compact,
}
