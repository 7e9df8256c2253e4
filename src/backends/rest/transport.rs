//! Sends one request, as often as its verdicts allow.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, header};
use tracing::{Level, level_filters::LevelFilter};
use url::Url;

use super::{
    bindings::Result,
    body::Wanted,
    connection::{RateLimit, RoundTrip, Tap},
    response::{Label, Response},
};
pub use crate::backends::http::Verdict;
use crate::{
    backends::http::{self as client, Attempt, Client, SendError, Tls, with_retries},
    handler::{CallContext, Cause, HandlerError},
    value::Text,
};

/// A request that is ready to be sent.
#[derive(Clone)]
pub struct Outgoing {
    pub label: Label,
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    /// It may change something. The operation decides this, since some APIs read by POST.
    pub is_mutation: bool,
    /// The JSON members that hold secrets, here or in the response.
    pub secret_names: Vec<Text>,
    /// What is read of the response, if that is less than all.
    pub wanted: Option<Arc<Wanted>>,
    /// Its response may be one that another refresh has read.
    pub is_shared: bool,
    /// Its response is a credential.
    pub is_login: bool,
}

/// What carries one configuration's requests to one origin.
pub struct Transport {
    /// An offline replay has none.
    client: Option<Client>,
    limit: Option<Arc<RateLimit>>,
    tap: Option<Arc<Tap>>,
}

type Sent = std::result::Result<client::Response, SendError>;

impl Outgoing {
    /// A read with no headers and no body.
    pub fn new(label: Label, method: Method, url: Url) -> Outgoing {
        let (headers, secret_names) = (HeaderMap::new(), Vec::new());
        Outgoing {
            label,
            method,
            url,
            headers,
            body: None,
            is_mutation: false,
            secret_names,
            wanted: None,
            is_shared: false,
            is_login: false,
        }
    }

    fn to_request(&self) -> reqwest::Request {
        let mut request = reqwest::Request::new(self.method.clone(), self.url.clone());
        *request.headers_mut() = self.headers.clone();
        *request.body_mut() = self.body.clone().map(Into::into);
        if self.body.is_none() && matches!(self.method, Method::POST | Method::PUT | Method::PATCH)
        {
            request.headers_mut().insert(header::CONTENT_LENGTH, HeaderValue::from(0));
        }
        request
    }
}

impl Transport {
    pub fn new(
        origin: &Url,
        context: &CallContext,
        tls: &Tls,
        limit: Option<Arc<RateLimit>>,
        tap: Option<Arc<Tap>>,
    ) -> Result<Transport> {
        if tap.as_ref().is_some_and(|tap| tap.is_offline) {
            return Ok(Transport { client: None, limit: None, tap });
        }
        let client = Some(Client::new(origin, &context.provider, tls, true)?);
        Ok(Transport { client, limit, tap })
    }

    /// The last response to `outgoing`.
    pub async fn deliver(
        &self,
        context: &CallContext,
        outgoing: &Outgoing,
        judge: impl Fn(&Response) -> Verdict,
    ) -> Result<Response> {
        let attempt = || async {
            let response = match self.attempt(context, outgoing).await {
                Ok(Ok(response)) => Response::new(outgoing, response),
                Ok(Err(error)) => {
                    return Attempt::failed(Verdict::of(&error), unanswered(outgoing, &error));
                }
                Err(stopped) => return Attempt::last(Err(stopped)),
            };
            let verdict = match judge(&response) {
                Verdict::Final if response.is_cut_off() => Verdict::Broken,
                verdict => verdict,
            };
            let is_repeated =
                verdict == Verdict::Busy || (verdict == Verdict::Broken && !outgoing.is_mutation);
            if is_repeated && let Err(too_long) = heeds_retry_after(context, &response) {
                return Attempt::last(Err(too_long));
            }
            let summary = match verdict {
                Verdict::Final => String::new(),
                _ => format!("{} answered {}", response.label.line, response.status.as_str()),
            };
            Attempt { verdict, retry_after: response.retry_after, summary, result: Ok(response) }
        };
        let last = with_retries(context, outgoing.is_mutation, attempt).await;
        last.result.map(|response| Response { is_busy: last.verdict == Verdict::Busy, ..response })
    }

    async fn attempt(&self, context: &CallContext, outgoing: &Outgoing) -> Result<Sent> {
        let not_sent = |why| {
            outgoing.label.error(Cause::NotSent, &format!("was not sent, because {why}"), &[])
        };
        let turn = match &self.limit {
            Some(limit) => context.queue(limit.turn()).await.map(Some),
            None => Some(None),
        };
        let _turn = turn
            .filter(|_| !context.cancelled.is_cancelled())
            .ok_or_else(|| not_sent("the call was stopped"))?;

        let (began, is_traced) = (Instant::now(), LevelFilter::current() >= Level::TRACE);
        let asked = (is_traced || self.tap.is_some()).then(|| RoundTrip::of(outgoing));
        let sent = match &self.client {
            Some(client) => send(client, context, outgoing).await,
            None => {
                context.skips_pauses.store(true, Relaxed);
                let answer = self
                    .tap
                    .as_ref()
                    .zip(asked.as_ref())
                    .and_then(|(tap, asked)| tap.answer(asked));
                let answer = answer.map(|recorded| recorded.to_response());
                answer.ok_or_else(|| not_sent("the recording has no answer to it"))
            }
        };
        if let Some(mut exchange) = asked {
            if let Ok(sent) = &sent {
                exchange = exchange.answered(sent);
            }
            if is_traced {
                exchange.log(context, &outgoing.secret_names);
            }
            if let Some(tap) = &self.tap {
                tap.note(exchange, context.secrets(), &outgoing.secret_names);
            }
        }
        let sent = sent?;
        if LevelFilter::current() >= Level::DEBUG {
            let status = sent.as_ref().map_or("no answer", |response| response.status.as_str());
            let line = &outgoing.label.line;
            context.log(Level::DEBUG, &format!("{line}: {status} in {:.1?}", began.elapsed()));
        }
        Ok(sent)
    }
}

/// Fails if `response` asks for a pause that the call has no time for.
pub fn heeds_retry_after(context: &CallContext, response: &Response) -> Result<()> {
    let left = context.deadline().map(|end| end.saturating_duration_since(Instant::now().into()));
    match response.retry_after.zip(left) {
        Some((asked, left)) if asked > left => {
            let but =
                format!(", and asks for a pause of {asked:.0?}, which ends past the deadline");
            let remedy = "Try again later, or give it longer in timeouts.";
            Err(response.error(Cause::Reported, &but, &[remedy]))
        }
        _ => Ok(()),
    }
}

/// Waits for `pause`, and says whether the call is still to go on.
pub async fn sleep(context: &CallContext, pause: Duration) -> bool {
    context.cancelled.run_until_cancelled(context.pause(pause)).await.is_some()
}

/// A mutation that has begun is never abandoned, since its answer may hold a new object's ID.
async fn send(client: &Client, context: &CallContext, outgoing: &Outgoing) -> Result<Sent> {
    let mut sending = std::pin::pin!(client.send(outgoing.to_request(), context));
    match context.cancelled.run_until_cancelled(&mut sending).await {
        Some(sent) => Ok(sent),
        None if outgoing.is_mutation => {
            let silence = outgoing.label.error(Cause::NoAnswer, "got no answer", &[]);
            *context.silence.lock() = Some(silence);
            Ok(sending.await)
        }
        None => Err(outgoing.label.error(Cause::Reported, "got no answer in time", &[])),
    }
}

fn unanswered(outgoing: &Outgoing, error: &SendError) -> HandlerError {
    let origin = outgoing.url.origin().ascii_serialization();
    match error.cause() {
        Cause::NotSent => {
            let did = format!("was not sent, because {origin} can't be reached");
            outgoing.label.error(Cause::NotSent, &did, &[&format!("{error}.")])
        }
        _ if outgoing.is_mutation => {
            let fate = format!("{error}. What it did is unknown, so it was not sent again.");
            outgoing.label.error(Cause::NoAnswer, "got no answer", &[&fate])
        }
        _ => outgoing.label.error(Cause::Reported, "got no answer", &[&format!("{error}.")]),
    }
}
