//! A request and its response as plain values, for the log and for recordings.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use tracing::Level;
use url::form_urlencoded;

use crate::{
    backends::{
        http::{Response, SendError},
        rest::{encoding, object::members, transport::Outgoing},
    },
    expression::to_text,
    handler::{CallContext, Cause},
    value::{Text, Value, json, strip_bom_bytes},
};

/// How much of a message is logged. Twice as much is masked first, so that no secret is cut.
const LOGGED_CHARACTERS: usize = 4000;
/// How the names of credentials end, whether a schema knows of them or not.
const CREDENTIALS: [&str; 11] = [
    "accesskey",
    "apikey",
    "authorization",
    "cookie",
    "credential",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "token",
];

/// One request, and what came of it.
#[derive(Clone, Debug, Default)]
pub struct RoundTrip {
    /// The method, and the path below the API's URL.
    pub line: Text,
    /// Whether it asked for a token or a cookie.
    pub is_login: bool,
    /// Its `query`, `headers` and `body`.
    pub request: Value,
    /// `status`, `headers`, and `json` or `text`. An `error` stands for what never arrived.
    pub response: Value,
}

/// Whether a member, a parameter or a header of this name is likely to hold a credential.
pub fn names_a_credential(name: &str) -> bool {
    let letters = name.replace(['-', '_'], "").to_ascii_lowercase();
    CREDENTIALS.iter().any(|end| letters.trim_end_matches('s').ends_with(end))
}

impl RoundTrip {
    /// `outgoing`, with no response yet.
    pub fn of(outgoing: &Outgoing) -> RoundTrip {
        let body = outgoing.body.as_ref().map(|body| request_body(body, &outgoing.headers));
        let mut headers = outgoing.headers.clone();
        // A boundary follows from the content, and says nothing of its own.
        if encoding::boundary(&headers).is_some() {
            let media_type = encoding::media_type(&headers).parse::<HeaderValue>();
            headers.extend(media_type.map(|value| (header::CONTENT_TYPE, value)));
        }
        let query = pairs(outgoing.url.query().unwrap_or_default().as_bytes());
        let query = Some(query).filter(|query| !query.children().is_empty());
        let members =
            [("query", query), ("headers", Some(header_values(&headers))), ("body", body)];
        let request = members.into_iter().filter_map(|(name, value)| Some((name, value?)));
        RoundTrip {
            line: outgoing.label.line.as_str().into(),
            is_login: outgoing.is_login,
            request: Value::object(request),
            response: Value::Null,
        }
    }

    /// The same, with what came of it.
    pub fn answered(self, sent: &Result<Response, SendError>) -> RoundTrip {
        let failure = |error: &SendError| {
            let is_unsent = error.cause() == Cause::NotSent;
            ("error", Value::string(if is_unsent { "not sent" } else { "lost" }))
        };
        let members = match sent {
            Err(error) => vec![failure(error)],
            Ok(Response { status, headers, body }) => {
                let status = ("status", i64::from(status.as_u16()).into());
                let mut members = vec![status, ("headers", header_values(headers))];
                members.extend(match body.as_deref().map(strip_bom_bytes) {
                    Err(error) => Some(failure(error)),
                    Ok([]) => None,
                    Ok(bytes) => Some(match document(bytes) {
                        Some(json) => ("json", json),
                        None => ("text", Value::String(String::from_utf8_lossy(bytes).into())),
                    }),
                });
                members
            }
        };
        RoundTrip { response: Value::object(members), ..self }
    }

    /// Undoes [`answered`](Self::answered).
    pub fn to_response(&self) -> Result<Response, SendError> {
        let text = |name| self.response.get(name).and_then(to_text);
        let failure = text("error").map(|error| match error.as_str() {
            "lost" => SendError::Lost("the connection was lost in the recording".into()),
            _ => SendError::Unreachable("there was no connection in the recording".into()),
        });
        let Some(status) = text("status").and_then(|code| code.parse::<StatusCode>().ok()) else {
            return Err(failure.unwrap_or(SendError::Lost("the recording has no status".into())));
        };
        let mut headers = HeaderMap::new();
        let recorded = self.response.get("headers").into_iter().flat_map(members);
        for (name, values) in recorded {
            for value in values.items().unwrap_or(std::slice::from_ref(&values)) {
                let value = value.as_str().and_then(|text| text.parse::<HeaderValue>().ok());
                if let (Ok(name), Some(value)) = (name.parse::<header::HeaderName>(), value) {
                    headers.append(name, value);
                }
            }
        }
        let body = self.response.get("json").map(json::to_string).or(text("text").map(Into::into));
        Ok(Response {
            status,
            headers,
            body: failure.map_or(Ok(body.unwrap_or_default().into()), Err),
        })
    }

    /// Logs both halves. Nothing says yet which part of a login's response is the secret.
    pub fn log(&self, context: &CallContext, secret_names: &[Text]) {
        let halves = [("request", &self.request), ("response", &self.response)];
        for (half, message) in &halves[..if self.is_login { 1 } else { 2 }] {
            let start = |text: &str, length| text.chars().take(length).collect::<String>();
            let text = json::to_string(&without_secrets(message, secret_names));
            let masked = context.scrub(&start(&text, 2 * LOGGED_CHARACTERS));
            let shown = start(&masked, LOGGED_CHARACTERS);
            let more = if shown.len() < masked.len() { "…" } else { "" };
            context.log(Level::TRACE, &format!("{}: {half} {shown}{more}", self.line));
        }
    }
}

fn without_secrets(value: &Value, secret_names: &[Text]) -> Value {
    value.map_children(|index, child| match value.fields().map(|fields| &fields.names()[index]) {
        Some(name)
            if !child.is_null() && (secret_names.contains(name) || names_a_credential(name)) =>
        {
            Value::string("(sensitive)")
        }
        _ => without_secrets(child, secret_names),
    })
}

/// A JSON object or array. The spelling of a scalar may matter, so that stays text.
fn document(bytes: &[u8]) -> Option<Value> {
    let is_document = matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..]);
    is_document.then(|| json::parse_verbatim(bytes).ok()).flatten()
}

/// A body by its meaning: JSON, the fields of a form, parts, text, or else base64.
fn request_body(body: &[u8], headers: &HeaderMap) -> Value {
    let content = |bytes: &[u8]| {
        document(bytes).unwrap_or_else(|| match str::from_utf8(bytes) {
            Ok(text) => Value::String(text.into()),
            Err(_) => Value::String(BASE64_STANDARD.encode(bytes).into()),
        })
    };
    if let Some(boundary) = encoding::boundary(headers) {
        let parts = encoding::parts(body, boundary).into_iter().map(|(head, bytes)| {
            let name = head.split('"').nth(1).unwrap_or_default();
            Value::object([("headers", Value::string(head)), (name, content(bytes))])
        });
        return Value::list(parts);
    }
    if encoding::media_type(headers) == encoding::FORM { pairs(body) } else { content(body) }
}

fn pairs(encoded: &[u8]) -> Value {
    by_name(form_urlencoded::parse(encoded).map(|(name, value)| (name.into(), value.into())))
}

fn header_values(headers: &HeaderMap) -> Value {
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into();
    by_name(headers.iter().map(|(name, value)| (name.as_str().into(), text(value))))
}

/// An object with a string for each name, or a list for one that is repeated.
fn by_name(entries: impl Iterator<Item = (Text, Text)>) -> Value {
    let mut groups = std::collections::BTreeMap::<Text, Vec<Value>>::new();
    for (name, value) in entries {
        groups.entry(name).or_default().push(Value::String(value));
    }
    let member =
        |mut group: Vec<Value>| if group.len() == 1 { group.remove(0) } else { Value::list(group) };
    Value::object(groups.into_iter().map(|(name, group)| (name, member(group))))
}
