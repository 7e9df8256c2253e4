//! What an API says when it refuses a request, and which members that names.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;

use super::sandbox::{body, status};
use crate::{backends::rest::RoundTrip, harness::conformance::PREFIX, value::Value};

const LONGEST_SHOWN: usize = 300;

#[derive(Clone, Default)]
pub struct Complaint {
    /// It is 0 if no response came.
    pub status: i64,
    pub text: String,
    /// Its words in snake case, with an underscore on each side of each.
    words: String,
}

/// Adds the texts of an error's body, less what only repeats the request.
fn gather(value: &Value, sent: &Value, texts: &mut Vec<String>) {
    if value.fields().is_some() && sent.contains(&|part| part == value) {
        return;
    }
    texts.extend(value.as_str().filter(|text| !text.starts_with("http")).map(Into::into));
    for (index, child) in value.children().iter().enumerate() {
        // Many frameworks answer with a list of messages under each member's name.
        let is_messages = child.items().is_some_and(|all| {
            all.iter().all(|one| one.as_str().is_some_and(|text| text.contains(' ')))
        });
        let name = value.fields().filter(|_| is_messages).map(|fields| &fields.names()[index]);
        texts.extend(name.map(ToString::to_string));
        gather(child, sent, texts);
    }
}

impl Complaint {
    pub fn of(exchange: &RoundTrip) -> Complaint {
        let mut texts = Vec::new();
        gather(body(exchange), exchange.request.get("body").unwrap_or(&Value::Null), &mut texts);
        Complaint {
            status: status(exchange).unwrap_or(0),
            ..Complaint::of_terrashim(&texts.join(" "))
        }
    }

    /// The reason for which no request was sent.
    pub fn of_terrashim(text: &str) -> Complaint {
        static MARK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&format!(r"(?i){PREFIX}\w{{7}}")).unwrap());
        let text: String = MARK.replace_all(text, PREFIX).chars().take(4000).collect();
        // A word such as ETag is one name, and one such as LoginName is two.
        let words = format!("_{}_{}_", text.to_snake_case(), text.to_lowercase().to_snake_case());
        Complaint { status: 0, words, text }
    }

    /// Whether it has `name`, however that is spelled.
    pub fn names(&self, name: &str) -> bool {
        [name.to_snake_case(), name.replace('_', "")]
            .iter()
            .any(|name| self.words.contains(&format!("_{name}_")))
    }

    /// Whether it is about the content of the request, and not the server or the credentials.
    pub fn is_about_content(&self) -> bool {
        matches!(self.status, 400 | 409 | 422)
    }

    /// What tells it from other complaints, whatever IDs and times they have.
    pub fn gist(&self) -> String {
        let words = self.words.split('_').filter(|word| !word.contains(char::is_numeric));
        format!("{} {}", self.status, words.collect::<Vec<_>>().join(" "))
    }

    /// The words in quotes, which may be the values that are allowed.
    pub fn quoted(&self) -> Vec<String> {
        static QUOTED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"["'`]([A-Za-z][\w-]{0,39})["'`]"#).unwrap());
        let words = QUOTED.captures_iter(&self.text).map(|found| found[1].to_owned());
        words.filter(|word| !word.starts_with(PREFIX)).take(4).collect()
    }

    /// The last words after `name`, which may be the keys that a map of that name lacks.
    pub fn words_after(&self, name: &str) -> Vec<String> {
        let words = self
            .text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty());
        let after: Vec<&str> =
            words.skip_while(|word| word.to_snake_case() != name).skip(1).take(6).collect();
        after.into_iter().rev().take(3).map(Into::into).collect()
    }

    /// The words next to one that says something is lacking, which may be the name of that.
    pub fn lacking(&self) -> Vec<String> {
        const CUES: [&str; 4] = ["required", "missing", "blank", "mandatory"];
        const FILLERS: &str = "a an the this is are was be can t cannot must may not but field \
            property parameter member argument attribute body value";
        let is_cue = |word: &str| CUES.contains(&word.to_lowercase().as_str());
        let words = self.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let words: Vec<&str> = words
            .filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()))
            .filter(|word| !FILLERS.split(' ').any(|filler| word.eq_ignore_ascii_case(filler)))
            .collect();
        let beside_cues = words.windows(2).filter_map(|pair| match pair {
            [word, cue] | [cue, word] if is_cue(cue) && !is_cue(word) => Some((*word).to_owned()),
            _ => None,
        });
        beside_cues.collect()
    }

    /// As a person is shown it.
    pub fn shown(&self) -> String {
        let text: String =
            crate::value::hcl::one_line(&self.text).chars().take(LONGEST_SHOWN).collect();
        if self.status == 0 { text } else { format!("{} {text}", self.status) }
    }
}
