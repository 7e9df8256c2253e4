//! The handler protocol's JSON-RPC, as processes and HTTP endpoints speak it.

use std::{borrow::Cow, sync::LazyLock};

use regex::bytes::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use time::{OffsetDateTime, format_description::well_known::Rfc3339};
use tracing::Level;

use crate::{
    handler::{
        Answer, Call, CallContext, Cause, Checkpoint, HandlerError, Method, Params, Warning,
    },
    value::{
        ByteSize, MAX_DEPTH, MAX_MESSAGE_BYTES, Path, PathRef, Step, Value, ValueError,
        json::{self, Borrowed, Members},
        normalize,
    },
};

const METHOD_NOT_FOUND: i64 = -32601;
/// The members that a result may have.
const RESULT_MEMBERS: [&str; 11] = [
    "state", "identity", "value", "private", "planned", "cursor", "unknown", "replace", "renew_at",
    "items", "warnings",
];

/// The failure for an answer that is past its limit.
pub fn too_long() -> HandlerError {
    let detail = "Keep large content outside the answer.";
    let message =
        format!("the handler's answer is past the limit of {}", ByteSize(MAX_MESSAGE_BYTES));
    HandlerError::new(Cause::NoAnswer, message, detail)
}

/// The failure for an answer that can't be read. It is not shown: it may hold unknown secrets.
pub fn not_json(error: &serde_json::Error) -> HandlerError {
    // Any other kind of error quotes what it found.
    let fault = if error.is_data() { "It is not an object".into() } else { error.to_string() };
    let detail = format!("{fault}. Write each answer with a JSON library, on one line.");
    HandlerError::new(Cause::NoAnswer, "the handler's answer is not valid JSON", detail)
}

/// The request for `call`, as one line.
pub fn request(call: &Call, id: u64) -> Vec<u8> {
    #[derive(Serialize)]
    struct Request<'a> {
        jsonrpc: &'static str,
        id: u64,
        method: &'static str,
        params: WithUnknowns<'a>,
    }
    #[derive(Serialize)]
    struct WithUnknowns<'a> {
        #[serde(flatten)]
        params: &'a Params,
        #[serde(skip_serializing_if = "Option::is_none")]
        unknown: Option<Vec<Path>>,
    }
    let params = &call.params;
    let root = if call.method == Method::Validate { &params.config } else { &params.planned };
    let unknown = root.as_ref().map(|root| root.paths_where(&Value::is_unknown));
    let params = WithUnknowns { params, unknown };
    let request = Request { jsonrpc: "2.0", id, method: call.method.name(), params };
    let mut line = serde_json::to_vec(&request).unwrap_or_default();
    line.push(b'\n');
    line
}

/// The notification that asks a handler to stop the call `id`, as one line.
pub fn cancel(id: u64) -> Vec<u8> {
    format!("{{\"jsonrpc\":\"2.0\",\"method\":\"cancel\",\"params\":{{\"id\":{id}}}}}\n")
        .into_bytes()
}

/// A JSON object that a handler sent, with its members still unread.
pub struct Message<'a>(Members<'a>);

/// How much an object looks like a call's result, and not like a line of a log.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// It has members that no result has, and not what the call asks for.
    Unlikely,
    /// It has no member that a result lacks, but not what the call asks for.
    Possible,
    /// It has what the call asks for, among members that no result has.
    Likely,
    /// It has what the call asks for, and only members of a result.
    Sure,
    /// It says that it is JSON-RPC.
    Reply,
}

/// `text` with Python's bare `NaN` and `Infinity` quoted, so that they spoil only their own attribute.
pub fn quote_non_finite(text: &[u8]) -> Cow<'_, [u8]> {
    static TOKENS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).ok());
    let quote = |found: &Captures| match found.get(1) {
        Some(token) => [b"\"", token.as_bytes(), b"\""].concat(),
        None => found[0].to_vec(),
    };
    TOKENS.as_ref().map_or(text.into(), |tokens| tokens.replace_all(text, quote))
}

impl<'a> Message<'a> {
    /// Reads `text`, if it is one JSON object.
    pub fn parse(text: &'a [u8]) -> serde_json::Result<Message<'a>> {
        serde_json::from_slice(text).map(Message)
    }

    fn raw(&self, name: &str) -> Option<&'a RawValue> {
        self.0.0.iter().rev().find(|(Borrowed(own), _)| own == name).map(|(_, raw)| *raw)
    }

    fn read<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.raw(name)?.get()).ok()
    }

    fn object(&self, name: &str) -> Message<'a> {
        Message(self.read(name).unwrap_or(Members(Vec::new())))
    }

    /// A member as text, whatever its type.
    fn text(&self, name: &str) -> String {
        let raw = self.raw(name).map(RawValue::get).filter(|raw| *raw != "null");
        self.read(name).or(raw.map(String::from)).unwrap_or_default()
    }

    fn path(&self) -> Path {
        let single = || self.read::<Step>("path").map(|step| Path::from_iter([step]));
        self.read("path").or_else(single).unwrap_or_default()
    }

    /// Whether it says that it is JSON-RPC.
    pub fn is_rpc(&self) -> bool {
        self.read::<&str>("jsonrpc") == Some("2.0")
    }

    /// Whether it asks for no reply, and is none.
    pub fn is_notification(&self) -> bool {
        self.is_rpc() && self.raw("method").is_some() && self.raw("id").is_none()
    }

    /// The call that it says it belongs to: a reply's `id`, or a notification's `params.id`.
    pub fn call_id(&self) -> Option<u64> {
        let id =
            if self.is_notification() { self.object("params").text("id") } else { self.text("id") };
        id.parse().ok().filter(|_| self.is_rpc())
    }

    /// How much it looks like the bare result of a call to `method`.
    pub fn likelihood(&self, method: Method) -> Likelihood {
        let holds_objects = |name| {
            self.raw(name)
                .is_some_and(|raw| raw.get().starts_with(['{', '[']) || raw.get() == "null")
        };
        let has_what_is_asked = match method {
            Method::Call => self.raw("value").is_some(),
            Method::List => holds_objects("items"),
            Method::Plan => ["planned", "unknown", "replace"].into_iter().any(holds_objects),
            Method::UpgradeIdentity => holds_objects("identity") || holds_objects("state"),
            _ => holds_objects("state"),
        };
        let has_strays = self.0.0.iter().any(|(name, _)| !RESULT_MEMBERS.contains(&&*name.0));
        match (has_what_is_asked, has_strays) {
            _ if self.is_rpc() => Likelihood::Reply,
            (true, false) => Likelihood::Sure,
            (true, true) => Likelihood::Likely,
            (false, false) => Likelihood::Possible,
            (false, true) => Likelihood::Unlikely,
        }
    }

    /// Whether it is a reply to the request `id`.
    pub fn answers(&self, id: u64) -> bool {
        // JSON-RPC gives a null id to the error for a request that could not be read.
        let is_ours =
            self.text("id") == id.to_string() || (self.text("id").is_empty() && self.is_error());
        self.is_rpc() && is_ours && (self.raw("result").is_some() || self.is_error())
    }

    fn is_error(&self) -> bool {
        self.raw("error").is_some_and(|error| error.get() != "null")
    }

    /// Acts on a notification. One that this release doesn't know is passed over.
    pub async fn notify(&self, context: &CallContext) {
        let params = self.object("params");
        match self.text("method").as_str() {
            "checkpoint" => params.report(context),
            "progress" => context.progress(&params.text("message")).await,
            "log" => {
                let level = params.text("level").to_lowercase().replace("warning", "warn");
                context.log(level.parse().unwrap_or(Level::INFO), &params.text("message"));
            }
            other => context.log(Level::DEBUG, &format!("passing over the notification {other}")),
        }
    }

    /// Tells `context` of the `state` and `private` members.
    pub fn report(&self, context: &CallContext) {
        let private =
            self.raw("private").and_then(|raw| json::parse_verbatim(raw.get().as_bytes()).ok());
        context.report(Checkpoint {
            state: self.raw("state").map(|raw| object(raw, &mut Vec::new())),
            private,
        });
    }

    /// The outcome of `call`, which was sent with `id`.
    pub fn reply(&self, call: &Call, id: u64) -> Result<Answer, HandlerError> {
        if !self.answers(id) {
            // Whatever is wrong with the message, an object that it tells of exists.
            if self.raw("id").is_none() || self.text("id") == id.to_string() {
                self.report(&call.context);
                self.object("result").report(&call.context);
            }
            let detail = format!(
                "A reply has \"jsonrpc\": \"2.0\", the request's \"id\" ({id}), and \"result\" or \
                 \"error\". Print anything else to stderr."
            );
            return Err(HandlerError::new(
                Cause::NoAnswer,
                "the handler sent a JSON object that is not the JSON-RPC reply",
                detail,
            ));
        }
        if !self.is_error() {
            return Ok(result(
                self.raw("result").map_or("null", RawValue::get).as_bytes(),
                call.method,
            ));
        }
        let (error, mut message) =
            (self.object("error"), self.read::<String>("error").unwrap_or_default());
        let data = error.object("data");
        data.report(&call.context);
        message.push_str(&error.text("message"));
        let cause = match (error.read("code"), data.read("retryable")) {
            (Some(METHOD_NOT_FOUND), _) => Cause::NoSuchMethod,
            (_, Some(true)) => Cause::Retryable(None),
            _ => Cause::Reported,
        };
        let detail = error.read("data").unwrap_or_else(|| data.text("detail"));
        Err(HandlerError { cause, message, detail, path: data.path() })
    }
}

/// Reads an object attribute by attribute, so that one that is past a limit spoils no other.
fn object(raw: &RawValue, faults: &mut Vec<ValueError>) -> Value {
    match serde_json::from_str::<Members>(raw.get()) {
        Ok(members) => attributes(members.0.iter(), faults),
        Err(_) => json::parse(raw.get().as_bytes())
            .map_err(|fault| faults.push(fault))
            .unwrap_or(Value::UNKNOWN),
    }
}

fn attributes<'a>(
    members: impl Iterator<Item = &'a (Borrowed<'a>, &'a RawValue)>,
    faults: &mut Vec<ValueError>,
) -> Value {
    Value::object(members.map(|(Borrowed(name), raw)| {
        let name = normalize(name);
        let value =
            json::parse_nested(raw.get().as_bytes(), MAX_DEPTH - 1).unwrap_or_else(|fault| {
                faults.push(fault.under(Step::Attribute(name.clone())));
                Value::UNKNOWN
            });
        (name, value)
    }))
}

/// Reads the bare result of a call to `method`.
pub fn result(text: &[u8], method: Method) -> Answer {
    let mut answer = Answer::default();
    let malformed = |problem: &str| ValueError::new(&PathRef::Root, problem);
    let result = match Message::parse(text) {
        Ok(result) => result,
        Err(_) => {
            let has_content = !matches!(
                method,
                Method::Delete | Method::Validate | Method::Close | Method::Invoke
            );
            if has_content && text != b"null" {
                answer.faults.push(malformed(
                    "the result is not a JSON object; answer like {\"state\": {…}}",
                ));
            }
            return answer;
        }
    };
    let mut strays = Vec::new();
    for member @ (Borrowed(name), raw) in &result.0.0 {
        let faults = &mut answer.faults;
        let mut verbatim =
            || json::parse_verbatim(raw.get().as_bytes()).map_err(|f| faults.push(f)).ok();
        match &**name {
            "state" => answer.state = Some(object(raw, faults)),
            "identity" if method == Method::UpgradeIdentity => {
                answer.state = Some(object(raw, faults))
            }
            "value" => {
                answer.value = json::parse(raw.get().as_bytes()).map_err(|f| faults.push(f)).ok()
            }
            "private" => answer.private = verbatim(),
            _ if raw.get() == "null" => {}
            "planned" => answer.planned = Some(object(raw, faults)),
            "cursor" => answer.cursor = verbatim(),
            "unknown" | "replace" => match result.read(name) {
                Some(paths) if name == "unknown" => answer.unknown = paths,
                Some(paths) => answer.replace = paths,
                None => faults.push(malformed(&format!(
                    "{name} is not a list of paths; write it like [[\"rules\", 0, \"id\"]]"
                ))),
            },
            "renew_at" => match OffsetDateTime::parse(&result.text(name), &Rfc3339) {
                Ok(instant) => answer.renew_at = Some(instant),
                Err(_) => faults.push(malformed(
                    "renew_at is not an RFC 3339 time; write it like \"2030-01-31T12:00:00Z\"",
                )),
            },
            "items" => match result.read::<Vec<Members>>(name) {
                Some(items) => answer.items.extend(items.into_iter().map(Message).map(|item| {
                    let state = item.raw("state").map(|state| object(state, faults));
                    (state.unwrap_or_default(), item.text("display_name").into())
                })),
                None => faults.push(malformed(
                    "items is not a list of objects; give each a state and a display_name",
                )),
            },
            "warnings" => {
                let warnings = result.read::<Vec<&RawValue>>(name).unwrap_or_else(|| vec![raw]);
                answer.warnings.extend(warnings.into_iter().map(warning));
            }
            _ => strays.push(member),
        }
    }
    if answer.state.is_none()
        && !strays.is_empty()
        && matches!(method, Method::Create | Method::Update)
    {
        // The author forgot the wrapper, and the object exists all the same.
        answer.state = Some(attributes(strays.into_iter(), &mut answer.faults));
        answer
            .faults
            .push(malformed("the result has no state; put the attributes inside {\"state\": {…}}"));
    }
    answer
}

fn warning(raw: &RawValue) -> Warning {
    match Message::parse(raw.get().as_bytes()) {
        Ok(warning) => Warning {
            message: warning.text("message"),
            detail: warning.text("detail"),
            path: warning.path(),
        },
        Err(_) => {
            let message = serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().to_owned());
            Warning { message, ..Warning::default() }
        }
    }
}
