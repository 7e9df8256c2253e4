//! The form of a resource's import ID.

use std::fmt;

use crate::value::{Text, Value, hcl::quote};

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

    /// The ID of `object`, if it can be imported and has a value for every part.
    pub fn of(&self, object: &Value) -> Option<String> {
        self.fill(|path| {
            match path.iter().try_fold(object, |value, name| value.get(name))?.bare() {
                Value::String(text) => Some(text.to_string()),
                primitive @ Value::Bool(_) => Some(primitive.to_string()),
                other => other.as_number().map(ToString::to_string),
            }
        })
    }

    /// The form as users are shown it, such as `<project>/<id>`, if the type can be imported.
    pub fn form(&self) -> Option<String> {
        self.fill(|path| Some(format!("<{}>", path.join("."))))
    }

    fn fill(&self, text_of: impl Fn(&[Text]) -> Option<String>) -> Option<String> {
        let ImportId::Form(parts) = self else { return None };
        let texts = parts.iter().map(|part| match part {
            IdPart::Literal(text) => Some(text.to_string()),
            IdPart::Attribute(path) => text_of(path),
        });
        texts.collect()
    }

    /// Each attribute with its stretch of `id`, if that has the form. The last takes the rest.
    pub fn split<'a>(&self, id: &'a str) -> Option<Vec<(&[Text], &'a str)>> {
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
                    found.push((&path[..], &rest[..length]));
                    rest = &rest[length..];
                }
            }
            parts = later;
        }
        let is_whole = rest.is_empty() && found.iter().all(|(_, text)| !text.is_empty());
        is_whole.then_some(found)
    }
}

/// As a manifest writes it.
impl fmt::Display for ImportId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ImportId::Form(parts) = self else { return f.write_str("null") };
        f.write_str("\"")?;
        for part in parts {
            match part {
                // Before `${`, a bare dollar sign would be read as an escape.
                IdPart::Literal(text) if text.ends_with('$') => write!(f, "${{{}}}", quote(text))?,
                IdPart::Literal(text) => {
                    let quoted = quote(text);
                    f.write_str(&quoted[1..quoted.len() - 1])?;
                }
                IdPart::Attribute(path) => write!(f, "${{self.{}}}", path.join("."))?,
            }
        }
        f.write_str("\"")
    }
}
