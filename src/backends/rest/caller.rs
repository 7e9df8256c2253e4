//! One declared request, from its keys to the judgement of its response.

use std::sync::Arc;

use http::{StatusCode, header};
use url::Url;

use super::{
    bindings::{Bindings, Result, unusable},
    connection::Connection,
    declared::{Api, Body, Request, RestType, Target},
    encoding,
    response::{Label, Response},
    transport::{Outgoing, Verdict},
};
use crate::{
    expression::{Expression, Marked, to_text},
    handler::{Cause, HandlerError},
    schema::Block,
    value::{Value, json},
};

/// What the requests of one call have in common.
pub struct Caller<'a> {
    pub api: &'a Api,
    pub settings: &'a Block,
    pub declared: &'a RestType,
    pub connection: Arc<Connection>,
    /// Only `provider`.
    pub bindings: Bindings<'a>,
}

/// A response, with the keys that judge it and the variables that they see.
pub struct Reply<'a> {
    pub request: &'a Request,
    pub response: Response,
    pub bindings: Bindings<'a>,
    wants_html: bool,
}

impl<'a> Caller<'a> {
    /// Builds `request`. `after` is the response that a poll's URL comes from.
    pub fn prepare(
        &self,
        request: &Request,
        bindings: &Bindings,
        fields: &Value,
        after: Option<&Response>,
    ) -> Result<Outgoing> {
        let url = self.url(request, bindings, after)?;
        let line = self.connection.line(&request.method, &url);
        let label = Label { line, location: request.location.clone() };
        let mut headers = encoding::headers(bindings, &request.headers)?;
        let content = match &request.body {
            Body::None => Value::Null,
            Body::Fields => fields.clone(),
            Body::Computed(body) => bindings.value(body)?,
        };
        let mut body = None;
        if !content.is_null() {
            body = Some(encoding::body(&content, &mut headers).ok_or_else(|| {
                let remedy = "Its Content-Type is neither JSON nor a form, so make body a string.";
                label.error(Cause::NotSent, "was not sent", &[remedy])
            })?);
        }
        let method = request.method.clone();
        Ok(Outgoing { label, method, url, headers, body, is_mutation: false })
    }

    fn url(&self, request: &Request, bindings: &Bindings, after: Option<&Response>) -> Result<Url> {
        let mut parameters = Vec::new();
        for layer in &request.query {
            for (name, value) in encoding::entries(bindings, "query", layer)? {
                parameters.retain(|earlier: &(_, _)| earlier.0 != name);
                parameters.push((name, value));
            }
        }
        let mut url = match (&request.target, after) {
            (Target::Path(path), _) => self.connection.url(&path.render(|e| bindings.value(e))?),
            (Target::Url(url), Some(response)) => {
                let url = bindings.text("url", Some(url))?.and_then(|u| response.url.join(&u).ok());
                self.connection.trusted(response, "the url to wait on", url)?
            }
            (Target::Url(url), None) => return Err(unusable(url, "only a wait has a url", "")),
        };
        encoding::complete_query(&mut url, &parameters);
        Ok(url)
    }

    /// Sends `outgoing`, which was built from `request`, as often as the table of retries allows.
    pub async fn send(
        &self,
        request: &'a Request,
        bindings: Bindings<'a>,
        outgoing: Outgoing,
    ) -> Result<Reply<'a>> {
        let judge = |response: &Response| {
            // A key that fails here must not hide the response, which may tell of a new object.
            let holds = |condition: &Option<Expression>, default| match condition {
                None => default,
                Some(condition) => {
                    let bindings = bindings.clone().with("response", response.variable());
                    bindings.holds(Some(condition), default).unwrap_or(false)
                }
            };
            match response.status {
                status if holds(&request.retry, status == StatusCode::TOO_MANY_REQUESTS) => {
                    Verdict::Busy
                }
                status if status.is_server_error() && !holds(&request.gone, false) => {
                    Verdict::Broken
                }
                _ => Verdict::Final,
            }
        };
        let accept = outgoing.headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
        let wants_html = accept.is_some_and(|accept| accept.contains("html"));
        let response = self.connection.send(bindings.context, outgoing, judge).await?;
        let bindings = bindings.with("response", response.variable());
        let reply = Reply { request, response, bindings, wants_html };
        if reply.response.is_busy {
            let ended = "The call ended before it could be tried again.";
            return Err(reply.response.error(Cause::Reported, "", &[&self.excerpt(&reply), ended]));
        }
        Ok(reply)
    }

    /// Fails unless the API did what `reply` answers. Its body may still have been lost.
    pub fn accepted(&self, reply: &Reply, is_mutation: bool) -> Result<()> {
        let Reply { request, response, bindings, .. } = reply;
        let unknown = if is_mutation { Cause::NoAnswer } else { Cause::Reported };
        let message = error_message(bindings, request.error.as_ref());
        let told = message.as_ref().ok().and_then(Option::as_deref);
        let but = told.map(|message| format!(": {message}")).unwrap_or_default();
        let (cause, remedy) = match response.status.as_u16() {
            200..=299 if response.is_web_page() && !reply.wants_html => {
                let remedy = "Check the API's url and credentials: this may be a login page.";
                return Err(response.error(unknown, ", but with a web page, not JSON", &[remedy]));
            }
            200..=299 | 303 if told.is_none() => {
                return message.map(drop).map_err(|error| HandlerError { cause: unknown, ..error });
            }
            302 => (unknown, "A change is never redirected. Use the final address."),
            301 | 307 | 308 => {
                (Cause::Reported, "A change is never redirected. Use the final address.")
            }
            401 | 403 => (Cause::Reported, "Check the credentials, and what they may do."),
            500.. if is_mutation => (unknown, "What it did is unknown, so it was not sent again."),
            _ => (Cause::Reported, ""),
        };
        Err(response.error(cause, &but, &[&self.excerpt(reply), remedy]))
    }

    /// Fails unless a read's `reply` is a whole and good answer.
    pub fn answered(&self, reply: &Reply) -> Result<()> {
        self.accepted(reply, false)?;
        reply.is_whole()
    }

    fn excerpt(&self, reply: &Reply) -> String {
        let (mapping, mut names) = (&self.declared.mapping, Vec::new());
        mapping.secret_names(&self.declared.schema.block, &mapping.keys, &mut names);
        mapping.secret_names(self.settings, &Default::default(), &mut names);
        reply.response.excerpt(self.bindings.context, &names)
    }

    /// The error for an object that must exist, and that `reply` lacks.
    pub fn not_found(&self, reply: &Reply) -> HandlerError {
        let but = match reply.response.status.is_success() {
            true => ", but without the object",
            false => "",
        };
        reply.response.error(Cause::Reported, but, &[&self.excerpt(reply)])
    }

    /// Makes sure that an object is gone, and not hidden by bad credentials or a wrong URL.
    pub async fn probe(&self) -> Result<()> {
        let Some(probe) = &self.api.probe else { return Ok(()) };
        let probed = async {
            let outgoing = self.prepare(probe, &self.bindings, &Value::Null, None)?;
            self.answered(&self.send(probe, self.bindings.clone(), outgoing).await?)
        };
        probed.await.map_err(|error| HandlerError {
            message: format!("the object reads as gone, but the probe {}", error.message),
            detail: format!(
                "Bad credentials or a wrong URL look the same, so it does not count as gone.\n\n{}",
                error.detail
            ),
            ..error
        })
    }
}

impl Reply<'_> {
    pub fn is_gone(&self) -> Result<bool> {
        let status = self.response.status;
        let by_status = status == StatusCode::NOT_FOUND || status == StatusCode::GONE;
        match self.bindings.holds(self.request.gone.as_ref(), by_status) {
            // The key was written for other bodies. The status is the news.
            Err(_) if !status.is_success() => Ok(false),
            // A key such as `response.body.id == null` holds for what is no answer at all.
            Ok(_) if status.is_success() && self.response.is_web_page() => Ok(false),
            Ok(_) if status.is_success() && self.response.lost.is_some() => Ok(false),
            holds => holds,
        }
    }

    pub fn is_whole(&self) -> Result<()> {
        let Some(lost) = &self.response.lost else { return Ok(()) };
        let but = ", but its body can't be read";
        Err(self.response.error(Cause::Reported, but, &[&format!("{lost}.")]))
    }

    pub fn result(&self) -> Result<Value> {
        match &self.request.result {
            Some(result) => self.bindings.value(result),
            None => Ok(self.response.body.clone()),
        }
    }

    /// The error for a `result` that is not what is `due`.
    pub fn wrong_result(&self, result: &Value, due: &str) -> HandlerError {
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
        let but = format!(", but its result is {found}, not {due}");
        self.response.error(Cause::Reported, &but, &[&remedy])
    }
}

/// The message that the key `error` gives, if it gives one.
pub fn error_message(bindings: &Bindings, error: Option<&Expression>) -> Result<Option<String>> {
    let Some(error) = error else { return Ok(None) };
    let message = bindings.value(error)?;
    if message.is_absent() || message == Value::Bool(false) || message.as_str() == Some("") {
        return Ok(None);
    }
    Ok(Some(to_text(&message).map_or_else(|| json::to_string(&message), String::from)))
}

/// The value of `each` for every time that `request` is to be sent.
pub fn repeats<'a>(
    request: &Request,
    bindings: impl FnOnce() -> Bindings<'a>,
) -> Result<Vec<Marked>> {
    let mut elements = vec![Marked::default()];
    if request.for_each.is_none() && request.when.is_none() {
        return Ok(elements);
    }
    let bindings = bindings();
    if let Some(for_each) = &request.for_each {
        let (list, is_sensitive) = bindings.evaluate(for_each)?;
        if list.items().is_none() && !list.is_null() {
            let remedy = "For a map, use keys(…) or values(…).";
            return Err(unusable(for_each, "for_each is not a list or a set", remedy));
        }
        let marked = |each: &Value| Marked::new(each.clone(), is_sensitive);
        elements = list.children().iter().map(marked).collect();
    }
    let Some(when) = &request.when else { return Ok(elements) };
    let mut wanted = Vec::new();
    for each in elements {
        if bindings.clone().with("each", each.clone()).holds(Some(when), true)? {
            wanted.push(each);
        }
    }
    Ok(wanted)
}
