//! What a response means. Every read, page, poll, probe and mutation is judged here.
//!
//! [`Caller::judge`] goes by the status, the headers and the form of the body. Where it finds
//! content that should be the object, [`Object::recognise`] makes sure that it is.

use http::StatusCode;
use url::Url;

use super::{
    bindings::{Bindings, Result},
    caller::{Caller, Exchange},
    decode::{Decoded, lay_over},
    object::{Object, members},
};
use crate::{
    expression::{Expression, to_text},
    handler::{Cause, HandlerError},
    value::{Value, json},
};

pub enum Judgement {
    /// The request succeeded, and its body is the API's own. It may be a task: see `is_task`.
    Content,
    /// There is no such object.
    Gone,
    /// The API refused, and changed nothing.
    Error(HandlerError),
    /// Nothing can be told from it, not even whether a mutation took effect.
    Unclear(HandlerError),
}

/// Why a look at an address did not give the object, with the error for a caller that needs it.
pub struct NotFound {
    pub why: Why,
    pub error: HandlerError,
}

pub enum Why {
    /// `gone` holds, or `match` finds nothing. A handler's read brings no evidence.
    Gone(Option<Box<Evidence>>),
    /// The address redirects to an object with another name, and so is free.
    Redirected,
    /// Another object is there.
    Another,
    /// The status is 401 or 403.
    Denied,
    Failed,
}

/// The response that said gone.
pub struct Evidence {
    pub url: Url,
    /// It is a 2xx, so the API is there.
    pub is_success: bool,
    /// It has a body that is no JSON, as the page of a proxy has.
    pub is_page: bool,
}

impl From<HandlerError> for NotFound {
    fn from(error: HandlerError) -> NotFound {
        NotFound { why: Why::Failed, error }
    }
}

impl From<NotFound> for HandlerError {
    fn from(not_found: NotFound) -> HandlerError {
        not_found.error
    }
}

impl NotFound {
    pub fn is_gone(&self) -> bool {
        matches!(self.why, Why::Gone(_))
    }

    /// Whether the address is no object's own.
    pub fn is_free(&self) -> bool {
        matches!(self.why, Why::Gone(_) | Why::Redirected)
    }
}

impl Caller<'_> {
    pub fn judge(&self, exchange: &Exchange) -> Judgement {
        let Exchange { request, response, bindings, .. } = exchange;
        let unclear = |error: HandlerError| {
            let cause = if request.is_mutation { Cause::NoAnswer } else { Cause::Reported };
            Judgement::Unclear(HandlerError { cause, ..error })
        };
        match exchange.is_gone() {
            Ok(true) => return Judgement::Gone,
            Ok(false) => {}
            Err(fault) => return unclear(fault),
        }
        let message = error_message(bindings, request.error.as_ref());
        let told = message.as_ref().ok().and_then(Option::as_deref);
        let failure = |remedy: &str| {
            let but = told.map(|message| format!(": {message}")).unwrap_or_default();
            response.error(Cause::Reported, &but, &[&self.excerpt(response), remedy])
        };
        let has_task = request.wait.as_ref().is_some_and(|wait| wait.poll.is_some());
        const FINAL_ADDRESS: &str = "A change is never redirected. Use the final address.";
        match response.status.as_u16() {
            200..=299 if response.is_web_page() && !exchange.wants_html => {
                let remedy = "Check the API's url and credentials: this may be a login page.";
                unclear(response.error(
                    Cause::Reported,
                    ", but with a web page, not JSON",
                    &[remedy],
                ))
            }
            200..=299 | 303 if told.is_some() => Judgement::Error(failure("")),
            303 if !has_task && !self.leads_to_object(exchange) => unclear(failure(
                "It does not lead to the object's path, and may lead to a login page. If it leads \
                 to a task, add wait { url = response.headers.location }.",
            )),
            200..=299 | 303 => match message {
                Err(fault) => unclear(fault),
                Ok(_) if request.is_mutation => Judgement::Content,
                Ok(_) => exchange.is_whole().map_or_else(unclear, |()| Judgement::Content),
            },
            302 => unclear(failure(FINAL_ADDRESS)),
            301 | 307 | 308 => Judgement::Error(failure(FINAL_ADDRESS)),
            401 | 403 => Judgement::Error(failure("Check the credentials, and what they may do.")),
            408 | 500.. if request.is_mutation => {
                unclear(failure("What it did is unknown, so it was not sent again."))
            }
            _ => Judgement::Error(failure("")),
        }
    }

    /// Fails unless the response to a read is the API's whole answer.
    pub fn answered(&self, exchange: &Exchange) -> std::result::Result<(), NotFound> {
        match self.judge(exchange) {
            Judgement::Content => Ok(()),
            Judgement::Gone => Err(self.gone(exchange)),
            Judgement::Error(error) | Judgement::Unclear(error) => {
                let is_denied = matches!(exchange.response.status.as_u16(), 401 | 403);
                Err(NotFound { why: if is_denied { Why::Denied } else { Why::Failed }, error })
            }
        }
    }

    /// The outcome of an `exchange` that lacks the object.
    pub fn gone(&self, Exchange { response, .. }: &Exchange) -> NotFound {
        let is_success = response.status.is_success();
        let is_page = response.body.as_str().is_some();
        let but = if is_success { ", but without the object" } else { "" };
        NotFound {
            why: Why::Gone(Some(
                Evidence { url: response.url.clone(), is_success, is_page }.into(),
            )),
            error: response.error(Cause::Reported, but, &[&self.excerpt(response)]),
        }
    }

    /// Whether the `Location` header has the form of the object's path.
    fn leads_to_object(&self, exchange: &Exchange) -> bool {
        let path = self.declared.path.as_ref().zip(exchange.response.location());
        path.is_some_and(|(path, location)| path.parse(location.path()).is_some())
    }
}

impl Exchange<'_> {
    fn is_gone(&self) -> Result<bool> {
        let Exchange { request, response, bindings, .. } = self;
        if !request.may_be_gone {
            return Ok(false);
        }
        let status = response.status;
        let by_status = status == StatusCode::NOT_FOUND || status == StatusCode::GONE;
        match bindings.holds(request.gone.as_ref(), by_status) {
            // The key was written for other bodies. The status is the news.
            Err(_) if !status.is_success() => Ok(false),
            // A key such as `response.body.id == null` holds for what is no answer at all.
            Ok(_) if status.is_success() && (response.is_web_page() || response.lost.is_some()) => {
                Ok(false)
            }
            holds => holds,
        }
    }

    /// Whether the body of this accepted mutation may be about the work, and not the object.
    pub fn is_task(&self) -> bool {
        self.response.status == StatusCode::ACCEPTED
    }

    pub fn is_whole(&self) -> Result<()> {
        let Some(lost) = &self.response.lost else { return Ok(()) };
        let but = ", but its body can't be read";
        Err(self.response.error(Cause::Reported, but, &[&format!("{lost}.")]))
    }

    /// Fails if a body that has no attribute says, as many APIs do with a 200, that it failed.
    pub fn admits_no_failure(&self) -> Result<()> {
        let member = |name| self.response.body.get(name).unwrap_or(&Value::Null);
        let flag = ["ok", "success"].into_iter().find(|name| *member(name) == Value::Bool(false));
        let errors = || ["error", "errors"].into_iter().find(|name| is_message(member(name)));
        let Some(name) = flag.or_else(errors).filter(|_| self.request.error.is_none()) else {
            return Ok(());
        };
        let remedy = "Say with error where the API's message is, as in \
                      error = response.body.error, or write error = null if this is no failure.";
        let but = format!(", but its member {name} tells of a failure");
        let cause = if self.request.is_mutation { Cause::NoAnswer } else { Cause::Reported };
        Err(self.response.error(cause, &but, &[remedy]))
    }

    /// The error for a `result` that is not what is `expected`.
    pub fn wrong_result(&self, result: &Value, expected: &str) -> HandlerError {
        let found = match result.bare() {
            Value::Null => "null",
            Value::String(_) => "text",
            Value::List(_) | Value::Set(_) => "a list",
            Value::Map(_) | Value::Object(_) => "an object",
            _ => "a number or a bool",
        };
        let remedy = match self.response.body.as_str().map(|text| json::parse(text.as_bytes())) {
            Some(Err(fault)) => format!("The body is not JSON: {}.", fault.problem),
            _ => "Say with result where that is in the response.".into(),
        };
        let but = format!(", but its result is {found}, not {expected}");
        self.response.error(Cause::Reported, &but, &[&remedy])
    }
}

impl Object<'_> {
    /// Fails if the attributes that `exchange` gave for `ours` are those of another object.
    pub fn recognise(
        &self,
        ours: &Value,
        attributes: &Value,
        Exchange { response, .. }: &Exchange,
    ) -> std::result::Result<(), NotFound> {
        let led_to = response.was_redirected.then(|| self.address_in(&response.url)).flatten();
        let theirs = lay_over(&led_to.unwrap_or_else(|| self.nothing()), attributes);
        let other_name = match self.has_same_id(ours, &theirs) {
            true => None,
            false => self.other_name(ours, &theirs, response.was_redirected),
        };
        let (why, part) = match (other_name, self.other_id(ours, &theirs)) {
            (Some(name), _) if response.was_redirected => (Why::Redirected, name),
            (_, Some(part)) | (Some(part), _) => (Why::Another, part),
            (None, None) => return Ok(()),
        };
        let part = part.join(".");
        let remedy = format!(
            "It may be someone else's, so the state was left as it is. If it is yours, remove the \
             resource from the state and import it. If the API only spells {part} in another way, \
             say so with from or normalize."
        );
        let but = format!(", but with an object that has another {part}");
        Err(NotFound { why, error: response.error(Cause::Reported, &but, &[&remedy]) })
    }

    /// Whether `decoded` shows that the result of `exchange` is about an object of this type.
    pub fn looks_like_one(&self, decoded: &Decoded, json: &Value, exchange: &Exchange) -> bool {
        // A result that the manifest builds has its members whatever was answered.
        let is_built = exchange.request.result.as_ref().is_some_and(|r| r.as_reference().is_none());
        let is_hollow = |member: &Value| match member.items() {
            Some(items) => !items.is_empty() && items.iter().all(Value::is_null),
            None => member.is_null(),
        };
        decoded.has_attribute && !(is_built && json.children().iter().all(is_hollow))
    }

    /// Fails unless a read may give no attribute at all, as `exchange` did with `json`.
    pub fn may_be_blank(&self, json: &Value, exchange: &Exchange) -> Result<()> {
        let (declared, mapping) = (self.declared, &self.declared.mapping);
        let mut readable = self.block.attributes().iter().filter(|attribute| {
            let is_in_path =
                declared.is_address(&attribute.name) || mapping.in_url.contains(&attribute.name);
            let is_read = declared.path.is_some() || self.is_left_open(attribute);
            mapping.is_readable(attribute) && is_read && !is_in_path
        });
        if readable.next().is_none() || (declared.adopt && json.children().is_empty()) {
            return Ok(());
        }
        let has_attribute =
            |json: &Value| self.decode(json, &exchange.bindings, false).has_attribute;
        let result = match members(json).find(|(_, inner)| has_attribute(inner)) {
            Some((name, _)) => {
                format!("It seems to be in {name}: add result = response.body.{name}.")
            }
            None => "If it is elsewhere in the answer, say where with result.".into(),
        };
        let remedy = format!(
            "That is not taken for the object. {result} If this answer means that there is none, \
             say so with gone."
        );
        Err(exchange.response.error(Cause::Reported, ", but with no attribute", &[&remedy]))
    }
}

/// Whether `value` says anything, as the place of an error's message.
fn is_message(value: &Value) -> bool {
    let is_blank = value.fields().is_some_and(|members| members.values().is_empty());
    let nothing = [Value::Bool(false), Value::from(0), Value::string("")];
    !value.is_absent() && !is_blank && !nothing.contains(value)
}

/// The message that the key `error` gives, if it gives one.
pub fn error_message(bindings: &Bindings, error: Option<&Expression>) -> Result<Option<String>> {
    let Some(error) = error else { return Ok(None) };
    let message = Some(bindings.value(error)?).filter(is_message);
    Ok(message.map(|text| to_text(&text).map_or_else(|| json::to_string(&text), String::from)))
}
