//! Text as a part of a Markdown page.

use super::Text;

/// A run of backticks longer than any in `text`, and at least `least` long.
pub fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// `text` as code inside a line.
pub fn code(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text.replace('\n', "\\n"))
}

/// Each of `names` as code, with commas between them.
pub fn code_list(names: &[Text]) -> String {
    names.iter().map(|name| code(name)).collect::<Vec<_>>().join(", ")
}

/// A description as Markdown.
pub fn prose(text: &str, is_plain: bool) -> String {
    let mut markdown = String::new();
    for c in text.trim().chars() {
        markdown.extend((is_plain && "\\*_[]<>#|&~".contains(c)).then_some('\\'));
        markdown.push(c);
    }
    markdown
}
