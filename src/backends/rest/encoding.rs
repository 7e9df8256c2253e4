//! Values as the parts of a request: its query, its headers and its body.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use regex::bytes::Regex;
use ring::digest;
use url::{Url, form_urlencoded};

use super::{
    bindings::{Bindings, Result, unusable},
    object::members,
};
use crate::{
    expression::{Expression, to_text},
    value::{Fields, Text, Value, json},
};

/// The media type of a form.
pub const FORM: &str = "application/x-www-form-urlencoded";
const JSON: HeaderValue = HeaderValue::from_static("application/json");

/// The entries of an object, or none for null.
pub fn entries(bindings: &Bindings, key: &str, object: &Expression) -> Result<Vec<(Text, Value)>> {
    let value = bindings.value(object)?;
    if value.fields().is_none() && !value.is_null() {
        return Err(unusable(object, format!("{key} is not an object"), "Write { name = … }."));
    }
    Ok(members(&value).collect())
}

/// Sets each parameter in `url`, in place of any of that name. Null only removes it.
pub fn set_query(url: &mut Url, parameters: &[(Text, Value)]) {
    if parameters.is_empty() {
        return;
    }
    let is_replaced = |name: &str| {
        let outer = name.split_once('[').map_or(name, |(outer, _)| outer);
        parameters.iter().any(|parameter| parameter.0 == name || parameter.0 == outer)
    };
    let mut pairs: Vec<_> = url.query_pairs().into_owned().filter(|p| !is_replaced(&p.0)).collect();
    for (name, value) in parameters {
        flatten(name, value, None, &mut pairs);
    }
    url.set_query(None);
    if !pairs.is_empty() {
        url.query_pairs_mut().extend_pairs(pairs);
    }
}

/// Adds the parameters that `url` lacks, and leaves the rest of it as the API wrote it.
pub fn complete_query(url: &mut Url, parameters: &[(Text, Value)]) {
    let mut pairs = Vec::new();
    for (name, value) in parameters {
        flatten(name, value, None, &mut pairs);
    }
    pairs.retain(|(name, _)| !url.query_pairs().any(|present| present.0 == *name));
    if !pairs.is_empty() {
        url.query_pairs_mut().extend_pairs(pairs);
    }
}

/// An object gives `a[b]=c`, a list of objects `a[0][b]=c`, and any other list repeats its name.
fn flatten(name: &str, value: &Value, null: Option<&str>, pairs: &mut Vec<(String, String)>) {
    if let Some(null) = null.filter(|_| value.is_empty_collection()) {
        pairs.push((name.into(), null.into()));
    } else if let Some(fields) = value.fields() {
        for (key, value) in fields.iter() {
            flatten(&format!("{name}[{key}]"), value, null, pairs);
        }
    } else if let Some(items) = value.items() {
        for (index, item) in items.iter().enumerate() {
            match item.fields() {
                Some(_) => flatten(&format!("{name}[{index}]"), item, null, pairs),
                None => flatten(name, item, null, pairs),
            }
        }
    } else if let Some(text) = to_text(value).as_deref().or(null) {
        pairs.push((name.into(), text.into()));
    }
}

/// A form. Null and an empty collection are nothing after the `=`, which is how forms remove a value.
pub fn form<'v>(entries: impl IntoIterator<Item = (&'v Text, &'v Value)>) -> Bytes {
    let mut pairs = Vec::new();
    for (name, value) in entries {
        flatten(name, value, Some(""), &mut pairs);
    }
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish().into()
}

/// The body of a request that has nothing to remove, in which `tags=` could only mean one empty tag.
pub fn without_removals(content: Value, headers: &HeaderMap) -> Value {
    if content.fields().is_none() || media_type(headers) != FORM {
        return content;
    }
    let kept = members(&content).filter(|(_, member)| !member.is_empty_collection());
    Value::object(kept.map(|(name, member)| (name, without_removals(member, headers))))
}

/// The headers of each layer, over those before it.
pub fn headers(bindings: &Bindings, layers: &[Expression]) -> Result<HeaderMap> {
    let mut headers = HeaderMap::from_iter([(header::ACCEPT, JSON)]);
    for layer in layers {
        for (written, value) in entries(bindings, "headers", layer)? {
            let refusal =
                |remedy| unusable(layer, format!("the header {written:?} can't be sent"), remedy);
            let name = HeaderName::try_from(written.as_str())
                .map_err(|_| refusal("Use letters, digits and dashes in its name."))?;
            if name == header::CONTENT_LENGTH || name == header::TRANSFER_ENCODING {
                return Err(refusal("terrashim sets it itself."));
            }
            headers.remove(&name);
            let values = value.items().unwrap_or(std::slice::from_ref(&value));
            for value in values.iter().filter(|value| !value.is_null()) {
                // A secret that was read from a file often ends in a line break.
                let line = to_text(value).and_then(|text| text.trim().parse::<HeaderValue>().ok());
                headers.append(&name, line.ok_or_else(|| refusal("Make it one line of text."))?);
            }
        }
    }
    // This is a credential even where its setting isn't marked as one.
    if let Some(Ok(text)) = headers.get(header::AUTHORIZATION).map(HeaderValue::to_str) {
        let credential = text.split_once(' ').map_or(text, |(_, credential)| credential);
        bindings.context.hide(&Value::string(credential));
    }
    Ok(headers)
}

/// `value` in the form that `Content-Type` names, which is set to JSON if there is none.
///
/// It gives nothing if that form can't hold the value.
pub fn body(value: &Value, headers: &mut HeaderMap) -> Option<Bytes> {
    headers.entry(header::CONTENT_TYPE).or_insert(JSON);
    let media_type = media_type(headers);
    match value.fields() {
        _ if media_type.ends_with("/json") || media_type.ends_with("+json") => {
            Some(json::to_string(value).into())
        }
        Some(fields) if media_type == FORM => Some(form(fields.iter())),
        Some(fields) if media_type.starts_with("multipart/") => {
            let (boundary, body) = multipart(fields)?;
            let content_type = format!("{media_type}; boundary={boundary}");
            headers.insert(header::CONTENT_TYPE, content_type.parse().ok()?);
            Some(body.into())
        }
        Some(fields) if fields.names().len() == 1 => {
            from_base64(fields.get("base64")?).map(Bytes::from)
        }
        _ => value.as_str().map(|text| text.to_owned().into()),
    }
}

fn content_type(headers: &HeaderMap) -> &str {
    headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// `Content-Type` without its parameters.
pub fn media_type(headers: &HeaderMap) -> String {
    content_type(headers).split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// The boundary of a multipart body.
pub fn boundary(headers: &HeaderMap) -> Option<&str> {
    Some(content_type(headers).split_once("boundary=")?.1.trim_matches('"'))
}

/// The headers and the content of each part of such a body.
pub fn parts<'a>(body: &'a [u8], boundary: &str) -> Vec<(&'a str, &'a [u8])> {
    let boundary = regex::escape(boundary);
    let between = Regex::new(&format!(r"(?:\A|\r\n)--{boundary}(?:--)?(?:\r\n|\z)"));
    let split = |part: &'a [u8]| {
        let end = part.windows(4).position(|bytes| bytes == b"\r\n\r\n")?;
        Some((str::from_utf8(&part[..end]).ok()?, &part[end + 4..]))
    };
    between.iter().flat_map(|between| between.split(body)).filter_map(split).collect()
}

fn from_base64(text: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.as_str()?.replace(['\r', '\n'], "")).ok()
}

/// A boundary, and a body with a part for each member, or for each element of one that is a list.
fn multipart(members: &Fields) -> Option<(String, Vec<u8>)> {
    let mut parts = Vec::new();
    for (name, member) in members.iter() {
        let elements = member.items().filter(|items| !items.is_empty());
        for value in elements.unwrap_or(std::slice::from_ref(member)) {
            parts.extend(part(name, value)?);
        }
    }
    // No content can hold its own hash, and the same content always gets the same boundary.
    let hash = digest::digest(&digest::SHA256, &parts.concat());
    let boundary: String = hash.as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    let mut body = Vec::new();
    for part in parts {
        body.extend([b"--", boundary.as_bytes(), b"\r\n", &part, b"\r\n"].concat());
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    Some((boundary, body))
}

/// One part with its headers, or none for a file that has no content.
fn part(name: &str, value: &Value) -> Option<Option<Vec<u8>>> {
    const OF_A_FILE: [&str; 4] = ["base64", "content", "content_type", "filename"];
    // As browsers do, so that a name stays inside its quotes.
    let quote = |name: &str| {
        name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C")
    };
    let given = |key| value.get(key).filter(|member| !member.is_null());
    let is_file = value.get("base64").or(value.get("filename")).is_some();
    let mut head = format!("Content-Disposition: form-data; name=\"{}\"", quote(name));
    let (content_type, content) = match value.fields() {
        Some(fields) if is_file => {
            fields.names().iter().all(|key| OF_A_FILE.contains(&key.as_str())).then_some(())?;
            let content = match (given("base64"), given("content")) {
                (Some(encoded), None) => from_base64(encoded)?,
                (None, Some(text)) => text.as_str()?.into(),
                (None, None) => return Some(None),
                (Some(_), Some(_)) => return None,
            };
            let filename = given("filename").map_or(Some(name.into()), to_text)?;
            head += &format!("; filename=\"{}\"", quote(&filename));
            (
                Some(
                    given("content_type")
                        .map_or(Some("application/octet-stream"), Value::as_str)?,
                ),
                content,
            )
        }
        _ if value.is_absent() => (None, Vec::new()),
        _ => match to_text(value) {
            Some(text) => (None, text.as_bytes().into()),
            None => (Some("application/json"), json::to_string(value).into()),
        },
    };
    if let Some(content_type) = content_type {
        HeaderValue::from_str(content_type).ok()?;
        head += &format!("\r\nContent-Type: {content_type}");
    }
    Some(Some([head.as_bytes(), b"\r\n\r\n", &content].concat()))
}
