//! The form of a resource's import ID.

use std::{borrow::Cow, fmt};

use percent_encoding::percent_decode_str;

use crate::value::{Text, hcl::in_template};
#[cfg(feature = "harness")]
use crate::{coerce::to_text, value::Value};

/// How the text that users import by is made of an object's attributes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ImportId {
    /// The type can't be imported.
    Refused,
    /// These parts, one after another.
    Form(Vec<IdPart>),
}

/// A stretch of an import ID.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IdPart {
    /// Fixed text.
    Literal(Text),
    /// The value of an attribute, by the names that lead to it.
    Attribute(Vec<Text>),
}

impl ImportId {
    /// Reads a template such as `${self.project}/${self.id}`. Only attributes can be filled in.
    pub fn parse(template: &str) -> Option<ImportId> {
        let literal = |text: &str| (!text.is_empty()).then(|| IdPart::Literal(text.into()));
        let mut stretches = template.split("${");
        let mut parts = Vec::from_iter(stretches.next().and_then(literal));
        for stretch in stretches {
            let (path, after) = stretch.strip_prefix("self.")?.split_once('}')?;
            parts.push(IdPart::Attribute(path.split('.').map(Text::from).collect()));
            parts.extend(literal(after));
        }
        Some(ImportId::Form(parts))
    }

    /// The ID that imports `object`, if there is one.
    #[cfg(feature = "harness")]
    pub fn of(&self, object: &Value) -> Option<String> {
        let text_at = |path: &[Text]| {
            to_text(path.iter().try_fold(object, |v, name| v.get(name))?).map(String::from)
        };
        let id = self.fill(|path, later| match self.is_encoded() {
            true => Some(encode(text_at(path)?, later)),
            false => text_at(path),
        })?;
        let comes_back =
            |(path, text): &(&[Text], Cow<str>)| text_at(path).as_deref() == Some(text);
        self.split(&id)?.iter().all(comes_back).then(|| id.clone())
    }

    /// Whether its parts are percent-encoded. A sole attribute needs no escapes, and may be a URL.
    fn is_encoded(&self) -> bool {
        let is_attribute = |part: &&IdPart| matches!(part, IdPart::Attribute(_));
        matches!(self, ImportId::Form(parts) if parts.iter().filter(is_attribute).count() > 1)
    }

    /// The form as users are shown it, such as `<project>/<id>`, if the type can be imported.
    pub fn form(&self) -> Option<String> {
        self.fill(|path, _| Some(format!("<{}>", path.join("."))))
    }

    /// `text_of` is given an attribute's path, and the parts that follow it.
    fn fill(&self, text_of: impl Fn(&[Text], &[IdPart]) -> Option<String>) -> Option<String> {
        let ImportId::Form(parts) = self else { return None };
        let texts = parts.iter().enumerate().map(|(index, part)| match part {
            IdPart::Literal(text) => Some(text.to_string()),
            IdPart::Attribute(path) => text_of(path, &parts[index + 1..]),
        });
        texts.collect()
    }

    /// Each attribute with its stretch of `id`, if that has the form. The last takes the rest.
    pub fn split<'a>(&self, id: &'a str) -> Option<Vec<(&[Text], Cow<'a, str>)>> {
        let ImportId::Form(parts) = self else { return None };
        let (mut rest, mut parts, mut found) = (id, &parts[..], Vec::new());
        while let [part, later @ ..] = parts {
            match part {
                IdPart::Literal(text) => rest = rest.strip_prefix(text.as_str())?,
                IdPart::Attribute(path) => {
                    let length = match later {
                        [IdPart::Literal(ending)] => rest.strip_suffix(ending.as_str())?.len(),
                        [IdPart::Literal(separator), ..] => rest.find(separator.as_str())?,
                        _ => rest.len(),
                    };
                    let text = &rest[..length];
                    found.push((
                        &path[..],
                        if self.is_encoded() { decode(text) } else { text.into() },
                    ));
                    rest = &rest[length..];
                }
            }
            parts = later;
        }
        let is_whole = rest.is_empty() && found.iter().all(|(_, text)| !text.is_empty());
        is_whole.then_some(found)
    }
}

/// `text` with its escapes undone. A percent sign that starts none stands for itself.
fn decode(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8().unwrap_or(text.into())
}

/// `text` with only the escapes that it needs in front of the parts `later`.
#[cfg(feature = "harness")]
fn encode(text: String, later: &[IdPart]) -> String {
    let cutting = match later {
        [IdPart::Literal(separator), _, ..] => separator
            .chars()
            .next()
            .filter(|_| format!("{text}{separator}").find(separator.as_str()) != Some(text.len())),
        _ => None,
    };
    if cutting.is_none() && decode(&text) == text {
        return text;
    }
    let escaped = |c: char| match c == '%' || Some(c) == cutting {
        true => c.to_string().bytes().map(percent_encoding::percent_encode_byte).collect(),
        false => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

/// As a manifest writes it.
impl fmt::Display for ImportId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ImportId::Form(parts) = self else { return f.write_str("null") };
        f.write_str("\"")?;
        for part in parts {
            match part {
                IdPart::Literal(text) => f.write_str(&in_template(text))?,
                IdPart::Attribute(path) => write!(f, "${{self.{}}}", path.join("."))?,
            }
        }
        f.write_str("\"")
    }
}

#[cfg(all(test, feature = "harness"))]
mod tests {
    use super::*;

    #[test]
    fn the_id_of_an_object_always_imports_it() {
        for (template, a, b, id) in [
            ("${self.a}/${self.b}", "group/app", "x/y", "group%2Fapp/x/y"),
            ("${self.a}/${self.b}", "50%", "a%20b", "50%/a%2520b"),
            ("${self.a}::${self.b}", "a:b", "c", "a:b::c"),
            ("${self.a}::${self.b}", "a:", "c", "a%3A::c"),
            ("${self.a}→${self.b}.json", "%→", "b.json", "%25%E2%86%92→b.json.json"),
            ("${self.a}", "https://example.com/a%20b", "", "https://example.com/a%20b"),
        ] {
            let form = ImportId::parse(template).unwrap();
            let object = Value::object([("a", Value::string(a)), ("b", Value::string(b))]);
            assert_eq!(form.of(&object).as_deref(), Some(id));
            assert_eq!(form.split(id).unwrap()[0].1, a);
        }
    }
}
