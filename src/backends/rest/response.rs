//! What the API answered, as expressions and users see it.

use std::time::Duration;

use http::{HeaderMap, StatusCode, header};
use url::Url;

use super::{body, links, object::without, transport::Outgoing};
use crate::{
    backends::{http as client, http::SendError},
    expression::Location,
    handler::{CallContext, Cause, HandlerError},
    value::{Text, Value, json, strip_bom_bytes},
};

/// The members of the variable `response`.
pub const RESPONSE_MEMBERS: [&str; 4] = ["body", "headers", "links", "status"];
/// How much of a body an error shows.
const SHOWN_BYTES: usize = 1024;
/// How much of it is masked first. It is more, so that the cut falls inside no secret.
const MASKED_BYTES: usize = 16 * SHOWN_BYTES;

/// A request as messages and logs name it.
#[derive(Clone)]
pub struct Label {
    /// Its method and path.
    pub line: String,
    /// The block that declares it.
    pub location: Location,
}

impl Label {
    /// The error in which the request `did` something. Each of `paragraphs` may be empty.
    pub fn error(&self, cause: Cause, did: &str, paragraphs: &[&str]) -> HandlerError {
        let place = format!("The request is declared at {}.", self.location);
        let mut detail: Vec<&str> = paragraphs.iter().copied().filter(|p| !p.is_empty()).collect();
        detail.push(&place);
        HandlerError::new(cause, format!("{} {did}", self.line), detail.join("\n\n"))
    }
}

#[derive(Clone)]
pub struct Response {
    pub label: Label,
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub retry_after: Option<Duration>,
    /// Parsed JSON, else text, or null if it is empty or was lost. Its strings are not normalised.
    pub body: Value,
    pub body_bytes: usize,
    /// Why the body is not all there.
    pub lost: Option<SendError>,
    /// It asked for the request to be sent again, and the call ended first.
    pub is_busy: bool,
    pub was_redirected: bool,
}

impl Response {
    pub fn new(outgoing: &Outgoing, response: client::Response) -> Response {
        let retry_after = response.retry_after();
        let client::Response { status, headers, body } = response;
        let bytes = strip_bom_bytes(body.as_deref().unwrap_or_default());
        let content_type = headers.get(header::CONTENT_TYPE).map(|name| name.as_bytes());
        let is_text =
            content_type.is_some_and(|name| name.to_ascii_lowercase().starts_with(b"text/"));
        Response {
            label: outgoing.label.clone(),
            url: outgoing.url.clone(),
            status,
            headers,
            retry_after,
            body: body::parse(bytes, is_text, outgoing.wanted.as_deref()),
            body_bytes: bytes.len(),
            is_busy: false,
            was_redirected: false,
            lost: body.err(),
        }
    }

    pub fn is_cut_off(&self) -> bool {
        matches!(self.lost, Some(SendError::Lost(_)))
    }

    /// The variable `response`.
    pub fn variable(&self) -> Value {
        let headers = self.headers.keys().map(|name| {
            let values = self.headers.get_all(name).iter();
            let values: Vec<_> = values.map(|v| String::from_utf8_lossy(v.as_bytes())).collect();
            (name.as_str(), Value::string(&values.join(", ")))
        });
        let status = i64::from(self.status.as_u16()).into();
        let members =
            [self.body.clone(), Value::object(headers), self.links().unwrap_or_default(), status];
        Value::object(RESPONSE_MEMBERS.into_iter().zip(members))
    }

    /// The URLs of its `Link` headers by their relation, unless one of them is malformed.
    pub fn links(&self) -> Option<Value> {
        links::parse(self.headers.get_all(header::LINK).iter().map(|line| line.as_bytes()))
    }

    /// The URL in its `Location` header.
    pub fn location(&self) -> Option<Url> {
        self.url
            .join(std::str::from_utf8(self.headers.get(header::LOCATION)?.as_bytes()).ok()?)
            .ok()
    }

    /// Whether the body is a whole HTML page, as a login form or a proxy's notice is.
    pub fn is_web_page(&self) -> bool {
        let text = self.body.as_str().unwrap_or_default().trim_start();
        let starts_with =
            |tag: &str| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
        let content_type = self.headers.get(header::CONTENT_TYPE);
        let says_html = content_type.is_some_and(|name| name.as_bytes().starts_with(b"text/html"));
        starts_with("<!doctype html") || starts_with("<html") || (says_html && starts_with("<"))
    }

    /// The error in which the request answered its status, and then `but`.
    pub fn error(&self, cause: Cause, but: &str, paragraphs: &[&str]) -> HandlerError {
        let reason = self.status.canonical_reason().map(|reason| format!(" {reason}"));
        let (code, reason) = (self.status.as_u16(), reason.unwrap_or_default());
        self.label.error(cause, &format!("answered {code}{reason}{but}"), paragraphs)
    }

    /// The start of a body that isn't 2xx, less the members called one of `secret_names`.
    pub fn excerpt(&self, context: &CallContext, secret_names: &[Text]) -> String {
        let text = match self.body.as_str() {
            _ if self.status.is_success() || self.body.is_null() => return String::new(),
            Some(text) => text.to_owned(),
            None => json::to_string(&without(&self.body, &|name, _| secret_names.contains(name))),
        };
        let masked = context.scrub(start(&text, MASKED_BYTES));
        let masked = masked.trim().replace(|c: char| c.is_control() && c != '\n', " ");
        let shown = start(&masked, SHOWN_BYTES);
        format!("{shown}{}", if shown.len() < masked.len() { "…" } else { "" })
    }
}

fn start(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}
