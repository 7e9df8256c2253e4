//! The key `path`: a template whose values each become one segment.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;

use super::{
    bindings::{Result, unusable},
    declared::parts_read,
};
use crate::{
    expression::{Expression, TemplatePart, to_text},
    value::{Text, Value},
};

/// Everything but the characters that RFC 3986 leaves unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A path under the API's URL.
#[derive(Clone, Debug)]
pub struct PathTemplate(pub Vec<TemplatePart>);

/// The attributes of `self` that `expressions` read, once each and in the order of their text.
///
/// Each is given by the names that lead to it.
pub fn attributes_in<'e>(expressions: impl IntoIterator<Item = &'e Expression>) -> Vec<Vec<Text>> {
    let mut found = Vec::new();
    for names in expressions.into_iter().flat_map(|own| parts_read(own, &["self", "planned"])) {
        if !names.is_empty() && !found.contains(&names) {
            found.push(names);
        }
    }
    found
}

impl PathTemplate {
    /// What stands in each `${…}`.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.0.iter().filter_map(|part| match part {
            TemplatePart::Interpolated(expression) => Some(expression),
            TemplatePart::Literal(_) => None,
        })
    }

    /// The path without its last segment. One that ends in a slash has a parent that does.
    pub fn parent(&self) -> PathTemplate {
        let mut parts = self.0.clone();
        let mut ending = "";
        if let Some(TemplatePart::Literal(last)) = parts.last_mut()
            && let Some(rest) = last.strip_suffix('/')
        {
            (*last, ending) = (rest.into(), "/");
        }
        while let Some(part) = parts.pop() {
            if let TemplatePart::Literal(text) = part
                && let Some((before, _)) = text.rsplit_once('/')
            {
                parts.push(TemplatePart::Literal(format!("{before}{ending}").into()));
                break;
            }
        }
        PathTemplate(parts)
    }

    /// The text that stands in `path` for each `${…}`, if `path` ends as the template does.
    pub fn parse(&self, path: &str) -> Option<Vec<(&Expression, String)>> {
        let pattern = self.0.iter().map(|part| match part {
            TemplatePart::Literal(text) => regex::escape(&decoded(text)),
            TemplatePart::Interpolated(part) if part.as_reference().is_some() => "([^/]+)".into(),
            // It may be a list of segments.
            TemplatePart::Interpolated(_) => "(.+)".into(),
        });
        let pattern: String = pattern.collect();
        let pattern = Regex::new(&format!("{}/?$", pattern.trim_end_matches('/'))).ok()?;
        let path = decoded(path);
        let found = pattern.captures(&path)?;
        let texts = found.iter().skip(1).flatten().map(|text| text.as_str().replace('\0', "/"));
        Some(self.expressions().zip(texts).collect())
    }

    /// Whether it has the text of `other`.
    pub fn is_written_as(&self, other: &PathTemplate) -> bool {
        fn text(part: &TemplatePart) -> &str {
            match part {
                TemplatePart::Literal(text) => text,
                TemplatePart::Interpolated(expression) => expression.source(),
            }
        }
        self.0.iter().map(text).eq(other.0.iter().map(text))
    }

    /// The template of its last segment alone.
    pub fn last_segment(&self) -> PathTemplate {
        let (mut parts, kept) = (self.0.clone(), self.parent().0.len());
        parts.drain(..kept.saturating_sub(1));
        if let Some(TemplatePart::Literal(first)) = parts.first_mut() {
            *first = first[first.rfind('/').unwrap_or(0)..].into();
        }
        PathTemplate(parts)
    }

    /// Whether its last segment has a `${…}`, so that it names one object and not a list.
    pub fn names_one(&self) -> bool {
        self.last_segment().expressions().next().is_some()
    }

    /// The path, with the value that `evaluate` gives each `${…}`.
    pub fn render(&self, evaluate: impl Fn(&Expression) -> Result<Value>) -> Result<String> {
        let mut path = String::new();
        for part in &self.0 {
            match part {
                TemplatePart::Literal(text) => path += text,
                TemplatePart::Interpolated(expression) => {
                    let value = evaluate(expression)?;
                    let segments = value.items().filter(|segments| !segments.is_empty());
                    let segments = segments.unwrap_or(std::slice::from_ref(&value));
                    for (index, value) in segments.iter().enumerate() {
                        path += if index == 0 { "" } else { "/" };
                        path.extend(utf8_percent_encode(&segment(expression, value)?, ESCAPED));
                    }
                }
            }
        }
        Ok(path)
    }
}

/// `path` without its escapes. A slash inside a segment becomes a NUL, to stay apart.
fn decoded(path: &str) -> String {
    let segment = |text| percent_decode_str(text).decode_utf8_lossy().replace('/', "\0");
    path.split('/').map(segment).collect::<Vec<_>>().join("/")
}

/// Refuses what would name another object, or a whole collection.
fn segment(expression: &Expression, value: &Value) -> Result<Text> {
    let fault = match to_text(value) {
        Some(text) if text.is_empty() => "is empty",
        Some(text) if text == "." || text == ".." => "is a dot segment",
        Some(text) => return Ok(text),
        None if value.is_null() => "is null",
        None if value.is_empty_collection() => "is empty",
        None => "is not a string or a number",
    };
    let problem = format!("{} {fault}, so it can't be part of a path", expression.source());
    let remedy = "The request was not sent, since it would have named another object.";
    Err(unusable(expression, problem, remedy))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expression::{Location, Scope};

    fn template(text: &str) -> PathTemplate {
        let expression = Expression::parse(&format!("\"{text}\""), Location::default()).unwrap();
        PathTemplate(expression.parts().unwrap())
    }

    fn render(path: &PathTemplate) -> Result<String> {
        path.render(|part| Ok(part.evaluate(&Scope::new()).unwrap().value))
    }

    #[test]
    fn each_value_is_one_segment_and_a_list_is_several() {
        let path = template(r#"/a/${"x/y?z#%2e é"}/${["b", 9223372036854775807]}/${"..."}"#);
        let expected = "/a/x%2Fy%3Fz%23%252e%20%C3%A9/b/9223372036854775807/...";
        assert_eq!(render(&path).unwrap(), expected);
    }

    #[test]
    fn what_would_name_another_object_is_refused() {
        for value in ["null", r#""""#, r#"".""#, r#""..""#, "[]", r#"["a", ".."]"#, "{}", "[[1]]"] {
            let error = render(&template(&format!("/a/${{{value}}}"))).unwrap_err();
            assert!(error.message.contains("can't be part of a path"), "{value}");
        }
    }

    #[test]
    fn the_parent_lacks_the_last_segment() {
        for (path, parent) in [
            ("/a/${1}/b/${2}", "/a/1/b"),
            ("/a/${1}/", "/a/"),
            ("/a/${1}/${2}.json", "/a/1"),
            ("/a/${1}/b", "/a/1"),
            ("/${1}", ""),
        ] {
            assert_eq!(render(&template(path).parent()).unwrap(), parent);
        }
    }
}
