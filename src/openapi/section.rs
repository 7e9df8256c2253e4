//! A block of a generated manifest, laid out as a person would write it.

use std::fmt::{Display, Write};

use crate::value::hcl::quote;

const LINE_WIDTH: usize = 100;

#[derive(Clone, Default)]
pub struct Section {
    header: String,
    /// What was guessed. Each stands above the block, as a comment.
    checks: Vec<String>,
    keys: Vec<(&'static str, String)>,
    pub inner: Vec<Section>,
}

/// `text` on one line, with nothing that would end a comment or that a terminal would act on.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The expression for the member `name` of `object`.
pub fn member(object: &str, name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { format!("{object}.{name}") } else { format!("{object}[{}]", quote(name)) }
}

/// `text` as a part of a quoted template, in which `${…}` may follow.
pub fn in_template(text: &str) -> String {
    let quoted = quote(text);
    // Before `${`, a bare dollar sign would be read as an escape.
    if text.ends_with('$') { format!("${{{quoted}}}") } else { quoted[1..quoted.len() - 1].into() }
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
    pub fn new(keyword: &str) -> Section {
        Section { header: keyword.into(), ..Section::default() }
    }

    pub fn named(keyword: &str, name: &str) -> Section {
        Section::new(&format!("{keyword} {}", quote(name)))
    }

    /// Sets `key` to HCL text.
    pub fn set(&mut self, key: &'static str, value: impl Display) {
        self.keys.push((key, value.to_string()));
    }

    pub fn set_some(&mut self, key: &'static str, value: Option<impl Display>) {
        self.keys.extend(value.map(|value| (key, value.to_string())));
    }

    pub fn flag(&mut self, key: &'static str, is_set: bool) {
        self.set_some(key, is_set.then_some(true));
    }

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

    /// Asks users to look at something that was guessed.
    pub fn check(&mut self, doubt: impl Display) {
        self.checks.push(one_line(&doubt.to_string()));
    }

    /// How many such comments it has, with those inside it.
    pub fn count_checks(&self) -> usize {
        self.checks.len() + self.inner.iter().map(Section::count_checks).sum::<usize>()
    }

    /// Adds `inner`, unless it says nothing.
    pub fn add(&mut self, inner: Section) {
        if !inner.keys.is_empty() || !inner.inner.is_empty() || !inner.checks.is_empty() {
            self.inner.push(inner);
        }
    }

    /// Its one line, if it is short enough for that.
    fn as_line(&self) -> Option<String> {
        let line = match &self.keys[..] {
            _ if !self.inner.is_empty() => return None,
            [] => format!("{} {{}}", self.header),
            [(key, value)] => format!("{} {{ {key} = {value} }}", self.header),
            _ => return None,
        };
        Some(line).filter(|line| line.len() < LINE_WIDTH && !line.contains('\n'))
    }

    pub fn write(&self, out: &mut String, indent: usize) {
        let mut line = |text: &str| {
            let text = format!("{:indent$}{text}", "");
            _ = writeln!(out, "{}", text.trim_end());
        };
        self.checks.iter().for_each(|doubt| line(&format!("# check: {doubt}")));
        if let Some(whole) = self.as_line() {
            return line(&whole);
        }
        line(&format!("{} {{", self.header));
        let width = self.keys.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
        for (key, value) in &self.keys {
            format!("{key:width$} = {value}").lines().for_each(|text| line(&format!("  {text}")));
        }
        for (index, inner) in self.inner.iter().enumerate() {
            // A blank line sets off the keys, and the requests from the attributes.
            let is_attribute = |section: &Section| section.header.starts_with("attribute ");
            let is_set_off = match index.checked_sub(1) {
                None => !self.keys.is_empty(),
                Some(previous) => is_attribute(&self.inner[previous]) != is_attribute(inner),
            };
            if is_set_off {
                out.push('\n');
            }
            inner.write(out, indent + 2);
        }
        _ = writeln!(out, "{:indent$}}}", "");
    }
}
