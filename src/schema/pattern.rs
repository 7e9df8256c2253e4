//! Regular expressions and globs, which are compiled when they are first used.

use std::{ops::Deref, sync::OnceLock};

use regex::Regex;

use crate::value::Text;

/// The text of a regular expression.
#[derive(Clone, Debug)]
pub struct LazyRegex {
    text: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl LazyRegex {
    /// The compiled expression.
    pub fn regex(&self) -> Result<&Regex, &regex::Error> {
        self.compiled.get_or_init(|| Regex::new(&self.text)).as_ref()
    }
}

impl From<String> for LazyRegex {
    fn from(text: String) -> LazyRegex {
        LazyRegex { text, compiled: OnceLock::new() }
    }
}

impl Deref for LazyRegex {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// Names in which `*` stands for any text and `?` for one character.
#[derive(Clone, Debug)]
pub struct Globs {
    written: Vec<Text>,
    any_of_them: LazyRegex,
}

impl Globs {
    /// Takes the globs as they are written.
    pub fn new(written: Vec<Text>) -> Globs {
        let translate = |glob: &Text| -> String {
            let pieces = glob.chars().map(|character| match character {
                '*' => ".*".into(),
                '?' => ".".into(),
                other => regex::escape(&other.to_string()),
            });
            pieces.collect()
        };
        let choices: Vec<String> = written.iter().map(translate).collect();
        Globs { any_of_them: format!("^(?s:{})$", choices.join("|")).into(), written }
    }

    /// The globs as they are written.
    pub fn written(&self) -> &[Text] {
        &self.written
    }

    /// Whether there are any, and not too many to compile.
    pub fn are_usable(&self) -> bool {
        !self.written.is_empty() && self.any_of_them.regex().is_ok()
    }

    /// Whether one of them matches the whole of `name`.
    pub fn matches(&self, name: &str) -> bool {
        self.any_of_them.regex().is_ok_and(|regex| regex.is_match(name))
    }
}
