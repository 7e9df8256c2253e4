//! Generated files that people read and edit, laid out as a person would write them.

use std::fmt::{Display, Write};

use super::{
    is_plain, quote,
    section::{LINE_WIDTH, Layout, Section},
};

/// `text` on one line, with nothing that would end a comment or that a terminal would act on.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The expression for the member `name` of `object`.
pub fn member(object: &str, name: &str) -> String {
    if is_plain(name) { format!("{object}.{name}") } else { format!("{object}[{}]", quote(name)) }
}

/// A list of items that are HCL already, on several lines if it is long.
pub fn wrapped_list(items: Vec<String>) -> String {
    const WIDTH: usize = LINE_WIDTH - 20;
    let line = items.join(", ");
    if line.len() <= WIDTH {
        return format!("[{line}]");
    }
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.len() + item.len() < WIDTH) {
            Some(line) => _ = write!(line, " {item},"),
            None => lines.push(format!("  {item},")),
        }
    }
    format!("[\n{}\n]", lines.join("\n"))
}

impl Section {
    /// Sets `description`, as a heredoc if it has several lines.
    pub fn describe(&mut self, text: &str) {
        let text = text.trim().replace("\r\n", "\n");
        let suits_heredoc = text.contains('\n')
            && !text.contains(|c: char| c.is_control() && c != '\n')
            && !text.contains("${")
            && !text.contains("%{")
            && text.lines().all(|line| line.trim() != "EOT");
        if suits_heredoc {
            self.set("description", format!("<<-EOT\n  {}\nEOT", text.replace('\n', "\n  ")));
        } else if !text.is_empty() {
            self.set("description", quote(&text));
        }
        // As Markdown, a tag would become part of the registry's page.
        let has_tag = text.split('<').skip(1).any(|rest| !rest.starts_with([' ', '=']));
        self.set_some("description_kind", has_tag.then(|| quote("plain")));
    }

    /// Asks users, in a comment, to look at something that was guessed.
    pub fn check(&mut self, guess: impl Display) {
        self.comments.push(format!("check: {}", one_line(&guess.to_string())));
    }

    /// How many comments it has, with those inside it.
    pub fn count_checks(&self) -> usize {
        self.comments.len() + self.inner.iter().map(Section::count_checks).sum::<usize>()
    }

    /// Adds `inner`, unless it says nothing.
    pub fn add(&mut self, inner: Section) {
        if !inner.keys.is_empty() || !inner.inner.is_empty() || !inner.comments.is_empty() {
            self.inner.push(inner);
        }
    }

    /// Adds its text to `out`. A short block takes one line.
    pub fn write(&self, out: &mut String, indent: usize) {
        self.write_as(Layout::Compact, out, indent);
    }
}
