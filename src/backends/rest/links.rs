//! The `Link` header of RFC 8288.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, percent_encode};
use regex::Regex;

use crate::value::{Text, Value};

/// One parameter, with its name and its quoted or bare value.
const PARAMETER: &str = r#"\s*;\s*([^\s;,="]*)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;,"]*)))?"#;
const BETWEEN_LINKS: [char; 3] = [' ', '\t', ','];

static PARAMETERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(PARAMETER).expect("the pattern is valid"));
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let link = format!(r"^<([^>]*)>((?:{PARAMETER})*)\s*(?:,|$)");
    Regex::new(&link).expect("the pattern is valid")
});

/// The URL of each relation in `headers`, or nothing if one of them is malformed.
pub fn parse<'h>(headers: impl Iterator<Item = &'h [u8]>) -> Option<Value> {
    let mut found: Vec<(Text, Value)> = Vec::new();
    for header in headers {
        // Bytes outside ASCII go back to the API as they came, whatever their encoding.
        let header = percent_encode(header, &AsciiSet::EMPTY).to_string();
        let mut rest = header.trim_start_matches(BETWEEN_LINKS);
        while !rest.is_empty() {
            let link = LINK.captures(rest)?;
            let parameter = |name: &str| {
                let mut all = PARAMETERS.captures_iter(&link[2]);
                let first = all.find(|parameter| parameter[1].eq_ignore_ascii_case(name))?;
                first.get(2).or(first.get(3)).map(|value| value.as_str().replace('\\', ""))
            };
            // With an anchor, the link starts from something else than this response.
            if parameter("anchor").is_none_or(|anchor| anchor.is_empty()) {
                let relations = parameter("rel").unwrap_or_default().to_lowercase();
                let url = Value::string(link[1].trim());
                found.extend(relations.split_whitespace().map(|name| (name.into(), url.clone())));
            }
            rest = rest[link[0].len()..].trim_start_matches(BETWEEN_LINKS);
        }
    }
    // Of a repeated relation, the first wins.
    Some(Value::object(found.into_iter().rev()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(headers: &[&[u8]]) -> Option<Option<String>> {
        let links = parse(headers.iter().copied())?;
        Some(links.get("next").and_then(Value::as_str).map(String::from))
    }

    #[test]
    fn every_legal_form_gives_its_next_page() {
        for (header, url) in [
            (
                &br#"</a?x=1,2;3>; title="t"; REL="Next last", <http://h/b>;rel=prev, <c>"#[..],
                "/a?x=1,2;3",
            ),
            (br#"</no>; title="a, <b>; rel=next"; rel=prev, </a>;rel = next"#, "/a"),
            (br#"</a>; title="say \"; rel=prev"; rel="next""#, "/a"),
            (br#"</no>; rel=prev; rel=next,, </a>; crossorigin; rel=next;"#, "/a"),
            (br##"</no>; rel=next; anchor="#other", </a>; rel=next, </no>; rel=next"##, "/a"),
            (b"</a>;\ttitle*=UTF-8''zo%C3%AB;\trel=next", "/a"),
            (b"</a?after=zo%09>; rel=next", "/a?after=zo%09"),
            ("</a?after=zoë>; rel=next".as_bytes(), "/a?after=zo%C3%AB"),
            (b"</a?after=zo\xeb>; rel=next", "/a?after=zo%EB"),
        ] {
            assert_eq!(next(&[b"</first>; rel=first", header]), Some(Some(url.into())));
        }
        assert_eq!(next(&[b"", b"</a>; rel=prev"]), Some(None));
    }

    #[test]
    fn a_malformed_header_is_not_the_last_page() {
        for header in ["/a; rel=next", "</a; rel=next", "</a>; rel=\"next", "</a> rel=next"] {
            assert_eq!(next(&[header.as_bytes()]), None, "{header}");
        }
    }
}
