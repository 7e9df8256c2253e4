//! One declared request, from its keys to its response.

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
    expression::{Expression, Marked},
    handler::Cause,
    schema::Block,
    value::{Text, Value},
};

/// What the requests of one call have in common.
#[derive(Clone)]
pub struct Caller<'a> {
    pub api: &'a Api,
    pub settings: &'a Block,
    pub declared: &'a RestType,
    pub connection: Arc<Connection>,
    /// Only `provider`.
    pub bindings: Bindings<'a>,
}

/// A request and its response, with the variables that its keys see.
pub struct Exchange<'a> {
    pub request: &'a Request,
    pub response: Response,
    pub bindings: Bindings<'a>,
    pub wants_html: bool,
}

impl<'a> Caller<'a> {
    /// Builds `request`, less its body. `after` is the response that a poll's URL comes from.
    pub fn prepare(
        &self,
        request: &Request,
        bindings: &Bindings,
        after: Option<&Response>,
    ) -> Result<Outgoing> {
        let url = self.url(request, bindings, after)?;
        let line = self.connection.line(&request.method, &url);
        let label = Label { line, location: request.location.clone() };
        let headers = encoding::headers(bindings, &request.headers)?;
        let outgoing = Outgoing::new(label, request.method.clone(), url);
        let (is_mutation, secret_names) = (request.is_mutation, self.secret_names());
        Ok(Outgoing { headers, is_mutation, secret_names, ..outgoing })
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
            (Target::Path(path), _) => {
                let path = path.render(|e| bindings.value(e))?;
                self.connection.url(request.server.as_ref(), bindings, &path)?
            }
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
    ) -> Result<Exchange<'a>> {
        let accept = outgoing.headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
        let wants_html = accept.is_some_and(|accept| accept.contains("html"));
        let page = outgoing.is_shared.then(|| self.connection.shared.page(&outgoing));
        let respond = || self.respond(request, &bindings, outgoing);
        let response = match page {
            Some(page) => Box::pin(page.get_or_try_init(respond)).await?.clone(),
            None => respond().await?,
        };
        let bindings = bindings.with("response", response.variable());
        Ok(Exchange { request, response, bindings, wants_html })
    }

    /// Fails unless the read `request`, which is about no object, succeeds.
    pub async fn ask(&self, request: &'a Request) -> Result<()> {
        let outgoing = self.prepare(request, &self.bindings, None)?;
        Ok(self.answered(&self.send(request, self.bindings.clone(), outgoing).await?)?)
    }

    async fn respond(
        &self,
        request: &Request,
        bindings: &Bindings<'a>,
        outgoing: Outgoing,
    ) -> Result<Response> {
        let verdict = |response: &Response| {
            // A key that fails here must not hide the response, which may tell of a new object.
            let holds = |condition: &Option<Expression>, default| match condition {
                None => default,
                Some(condition) => {
                    let bindings = bindings.clone().with("response", response.variable());
                    bindings.holds(Some(condition), default).unwrap_or(false)
                }
            };
            let (status, is_broken) = (response.status, response.status.is_server_error());
            let may_retry = !is_broken || !request.has_limited_retry;
            if may_retry && holds(&request.retry, status == StatusCode::TOO_MANY_REQUESTS) {
                Verdict::Busy
            } else if is_broken && !holds(&request.gone, false) {
                Verdict::Broken
            } else {
                Verdict::Final
            }
        };
        let response = self.connection.send(bindings.context, outgoing, verdict).await?;
        if response.is_busy {
            let ended = "The call ended before it could be tried again.";
            return Err(response.error(Cause::Reported, "", &[&self.excerpt(&response), ended]));
        }
        Ok(response)
    }

    /// What an error may show of the body of `response`.
    pub fn excerpt(&self, response: &Response) -> String {
        response.excerpt(self.bindings.context, &self.secret_names())
    }

    fn secret_names(&self) -> Vec<Text> {
        let (mapping, mut names) = (&self.declared.mapping, Vec::new());
        mapping.secret_names(&self.declared.schema.block, &mapping.keys, &mut names);
        mapping.secret_names(self.settings, &Default::default(), &mut names);
        names
    }
}

impl Exchange<'_> {
    pub fn result(&self) -> Result<Value> {
        match &self.request.result {
            Some(result) => self.bindings.value(result),
            None => Ok(self.response.body.clone()),
        }
    }
}

/// What `request` sends, or null for nothing. `default` is its default body.
pub fn content(request: &Request, bindings: &Bindings, default: Value) -> Result<Value> {
    let body = match &request.body {
        Body::None => return Ok(Value::Null),
        Body::Fields => return Ok(default),
        Body::Computed(body) => body,
    };
    let remedy = "The request was not sent. Give it a value with coalesce, or send it only when \
                  it has one, with when. To send no body, write body = null.";
    Some(bindings.value(body)?)
        .filter(|content| !content.is_null() || body.is_null())
        .ok_or_else(|| unusable(body, "the request's body came out as null", remedy))
}

/// Gives `outgoing` the body for `content`, unless that is null.
pub fn set_body(outgoing: &mut Outgoing, content: &Value) -> Result<()> {
    if !content.is_null() {
        outgoing.body = Some(encoding::body(content, &mut outgoing.headers).ok_or_else(|| {
            let remedy = "Its body doesn't suit its Content-Type. A form or a multipart body is an \
                object, in which a file is { filename = …, base64 = … }. Any other body that isn't \
                JSON is a string, or { base64 = … }. Check that the base64 is valid.";
            outgoing.label.error(Cause::NotSent, "was not sent", &[remedy])
        })?);
    }
    Ok(())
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
