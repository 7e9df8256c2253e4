//! The stored form of a recording: JSON Lines, with a header, outlines of types, and calls,
//! each after the HTTP requests that it made.
//!
//! Every release must read what earlier ones wrote. Members may be added; any other change needs
//! a new version.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Error, Result, anyhow, bail};
use tonic::Status;

use super::marks::unmark;
use crate::{
    backends::rest::{RoundTrip, Traffic},
    client::{catalog::TypeName, rpc::Rpc},
    schema::Kind,
    value::{MAX_DEPTH, PathRef, Text, Value, json, strip_bom_bytes},
};

pub(super) const FORMAT: &str = "terrashim_recording";
/// Version 1 has no HTTP requests, and its calls stand in the order to play them in.
pub(super) const VERSION: i64 = 2;
/// The largest recording that is read.
pub const MAX_BYTES: u64 = 1 << 30;
/// A dynamic value's type takes two levels for each of its own, inside a message inside a line.
const MAX_LINE_DEPTH: usize = 2 * MAX_DEPTH + 8;

/// What a recording says of itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// The provider's address.
    pub source: String,
    /// The protocol that it spoke. Calls always have their names in protocol 6.
    pub protocol: u32,
    /// Whether secrets were replaced.
    pub has_placeholders: bool,
    /// Whether the provider's HTTP requests were recorded.
    pub has_requests: bool,
    /// The IDs of the calls, in the order that they ended. It is empty if they stand in that order.
    pub order: Vec<Text>,
}

/// What the provider declared of a type that the calls use.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// The type.
    pub type_name: TypeName,
    /// The version of its stored state.
    pub version: i64,
    /// A few words for each attribute's path.
    pub attributes: Value,
}

/// One call, with all that came of it. Messages are objects of their fields.
#[derive(Clone, Debug)]
pub struct RecordedCall {
    /// Its name in the header's `order`, if that has any.
    pub id: Text,
    /// Each connection has its own provider configuration.
    pub connection: i64,
    /// What was called.
    pub method: Rpc,
    /// The request.
    pub request: Value,
    /// The reply, or a stream's events.
    pub replies: Vec<Value>,
    /// The gRPC error that ended it, as its code's name and its message.
    pub error: Option<(Text, Text)>,
    /// Whether the engine hung up before the end.
    pub is_cancelled: bool,
    /// The settings that a REST provider took from its environment, as it was configured.
    pub environment: Option<Value>,
    /// Its HTTP requests.
    pub traffic: Traffic,
}

/// A whole recording. Outlines and calls have their line numbers.
#[derive(Debug)]
pub struct Recording {
    /// Its first line.
    pub header: Header,
    /// The types that it uses.
    pub outlines: Vec<(usize, Outline)>,
    /// The calls, in the order that they ended.
    pub calls: Vec<(usize, RecordedCall)>,
    /// Whether it ends in part of a line, which was left out.
    pub is_cut_short: bool,
}

/// A gRPC error as a call holds it.
pub fn grpc_error(status: &Status) -> (Text, Text) {
    (format!("{:?}", status.code()).into(), status.message().into())
}

fn is_set(json: &Value, member: &str) -> bool {
    json.get(member) == Some(&Value::Bool(true))
}

impl Header {
    fn read(line: &[u8]) -> Result<Header> {
        if !line.windows(FORMAT.len()).any(|part| part == FORMAT.as_bytes()) {
            bail!(
                "this is not a recording: its first line must be an object with {FORMAT:?}; \
                 make one with `terrashim record`"
            );
        }
        let damaged = "the first line is damaged";
        let json = json::parse(line).context(damaged)?;
        let version = json.get(FORMAT).and_then(Value::as_number);
        if let Some(version) = version.filter(|version| **version > VERSION.into()) {
            bail!(
                "the recording has version {version}, and this terrashim reads up to {VERSION}; \
                 use a newer terrashim, or record again"
            );
        }
        let header = || {
            whole(&json, FORMAT).and_then(|v| require(v >= 1, FORMAT, "a version"))?;
            let protocol = whole(&json, "protocol")?;
            require(matches!(protocol, 5 | 6), "protocol", "5 or 6")?;
            let placeholders = json.get("placeholders");
            require(matches!(placeholders, Some(Value::Bool(_))), "placeholders", "true or false")?;
            Ok::<_, Error>(Header {
                source: text(&json, "source")?.into(),
                protocol: protocol as u32,
                has_placeholders: is_set(&json, "placeholders"),
                has_requests: is_set(&json, "requests"),
                order: text(&json, "order")
                    .unwrap_or_default()
                    .split_whitespace()
                    .map(Text::from)
                    .collect(),
            })
        };
        header().context(damaged)
    }
}

impl Outline {
    fn read(json: &Value) -> Result<Outline> {
        let keyword = text(json, "schema")?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.keyword() == keyword);
        require(kind.is_some() || keyword == "provider", "schema", "a kind of type")?;
        Ok(Outline {
            type_name: (kind, text(json, "name")?.into()),
            version: whole(json, "version")?,
            attributes: object(json.get("attributes"), "attributes")?,
        })
    }
}

impl RecordedCall {
    /// A call that has only begun.
    pub fn new(connection: i64, method: Rpc, request: Value) -> RecordedCall {
        RecordedCall {
            id: Text::default(),
            connection,
            method,
            request,
            replies: Vec::new(),
            error: None,
            is_cancelled: false,
            environment: None,
            traffic: Traffic::default(),
        }
    }

    fn read(json: &Value, exchanges: Vec<RoundTrip>) -> Result<RecordedCall> {
        let name = text(json, "call")?;
        let method = Rpc::named(name);
        let method = method.ok_or_else(|| anyhow!("{name:?} is not a provider's call"))?;
        let error = json
            .get("error")
            .map(|e| anyhow::Ok((text(e, "code")?.into(), text(e, "message")?.into())));
        let error = error.transpose()?;
        let is_cancelled = is_set(json, "cancelled");
        let replies = if method.is_stream() {
            let events = json.get("replies").and_then(Value::items);
            require(events.is_some(), "replies", "an array")?;
            let events = events.unwrap_or_default().iter();
            events.map(|event| object(Some(event), "replies")).collect::<Result<_>>()?
        } else if error.is_some() || is_cancelled {
            Vec::new()
        } else {
            vec![object(json.get("reply"), "reply")?]
        };
        let request = object(json.get("request"), "request")?;
        Ok(RecordedCall {
            id: text(json, "id").unwrap_or_default().into(),
            replies,
            error,
            is_cancelled,
            environment: optional_object(json, "environment")?,
            traffic: Traffic { exchanges, ..Traffic::default() },
            ..RecordedCall::new(whole(json, "connection")?, method, request)
        })
    }
}

fn read_exchange(json: &Value) -> Result<RoundTrip> {
    Ok(RoundTrip {
        line: text(json, "http")?.into(),
        is_login: is_set(json, "login"),
        request: object(json.get("request"), "request")?,
        response: optional_object(json, "response")?.unwrap_or_default(),
    })
}

fn optional_object(json: &Value, member: &str) -> Result<Option<Value>> {
    json.get(member).map(|given| object(Some(given), member)).transpose()
}

fn require(holds: bool, member: &str, due: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| missing(member, due))
}

fn missing(member: &str, due: &str) -> Error {
    anyhow!("{member:?} must be {due}")
}

fn text<'a>(json: &'a Value, member: &str) -> Result<&'a str> {
    json.get(member).and_then(Value::as_str).ok_or_else(|| missing(member, "a string"))
}

fn whole(json: &Value, member: &str) -> Result<i64> {
    let number = json.get(member).and_then(|value| value.as_number()?.to_i64());
    number.ok_or_else(|| missing(member, "a whole number"))
}

fn object(json: Option<&Value>, member: &str) -> Result<Value> {
    match json.map(|json| unmark(json, &PathRef::Root)).transpose()? {
        Some(object @ Value::Object(_)) => Ok(object),
        _ => Err(missing(member, "an object")),
    }
}

/// Whether `line` is the start of some JSON, and not JSON with a fault in it.
fn is_unfinished(line: &[u8]) -> bool {
    let parsed = serde_json::from_slice::<serde::de::IgnoredAny>(line);
    // A cut inside a number or a character is not reported as the end of the input.
    parsed.is_err_and(|error| error.is_eof() || error.column() >= line.len())
}

impl Recording {
    /// Reads a recording. It touches nothing but `bytes`.
    pub fn read(bytes: &[u8]) -> Result<Recording> {
        let bytes = strip_bom_bytes(bytes);
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').zip(1..);
        let lines = lines.flat_map(|(line, number)| {
            line.split_inclusive(|byte| *byte == b'\r').map(move |line| (line, number))
        });
        let mut lines = lines.filter(|(line, _)| !line.trim_ascii().is_empty());
        let header = Header::read(lines.next().map_or(&[], |(line, _)| line))?;
        let mut recording =
            Recording { header, outlines: Vec::new(), calls: Vec::new(), is_cut_short: false };
        let mut exchanges = Vec::new();
        for (line, number) in lines {
            if !matches!(line.last(), Some(b'\n' | b'\r')) && is_unfinished(line) {
                recording.is_cut_short = true;
            } else if let Err(fault) = recording.read_line(line, number, &mut exchanges) {
                let remedy = "restore the file, or record again";
                bail!("line {number} is damaged: {fault:#}; {remedy}");
            }
        }
        recording.put_in_order();
        Ok(recording)
    }

    /// A call that the header doesn't name is played after the one above it.
    fn put_in_order(&mut self) {
        let order = &self.header.order;
        let places: HashMap<&Text, usize> = order.iter().zip(1..).collect();
        let present: HashSet<&Text> = self.calls.iter().map(|(_, call)| &call.id).collect();
        // What followed a call that was cut off may depend on it.
        let lost = order.iter().position(|id| self.is_cut_short && !present.contains(id));
        let mut place = 0;
        let mut placed: Vec<_> = std::mem::take(&mut self.calls)
            .into_iter()
            .map(|call| {
                place = places.get(&call.1.id).copied().unwrap_or(place);
                (place, call)
            })
            .filter(|(place, _)| lost.is_none_or(|lost| *place <= lost))
            .collect();
        placed.sort_by_key(|(place, _)| *place);
        self.calls = placed.into_iter().map(|(_, call)| call).collect();
    }

    /// `exchanges` are those since the last call.
    fn read_line(
        &mut self,
        line: &[u8],
        number: usize,
        exchanges: &mut Vec<RoundTrip>,
    ) -> Result<()> {
        let json = json::parse_nested(line.trim_ascii(), MAX_LINE_DEPTH);
        let json = json.map_err(|fault| anyhow!(fault.to_string().replace("line 1 ", "")))?;
        if json.get(FORMAT).is_some() {
            bail!("a second recording starts there, and each needs its own file");
        } else if json.get("schema").is_some() {
            self.outlines.push((number, Outline::read(&json)?));
        } else if json.get("http").is_some() {
            exchanges.push(read_exchange(&json)?);
        } else {
            self.calls.push((number, RecordedCall::read(&json, std::mem::take(exchanges))?));
        }
        Ok(())
    }
}
