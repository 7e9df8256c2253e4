//! Sends one request, as often as its verdicts allow.

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, header};
use tracing::{Level, level_filters::LevelFilter};
use url::Url;

use super::{
    bindings::Result,
    response::{Label, Response},
};
pub use crate::backends::http::Verdict;
use crate::{
    backends::http::{Attempt, Client, SendError, with_retries},
    handler::{CallContext, Cause, HandlerError},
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
}

/// The last response to `outgoing`.
pub async fn deliver(
    client: &Client,
    context: &CallContext,
    outgoing: &Outgoing,
    judge: impl Fn(&Response) -> Verdict,
) -> Result<Response> {
    let attempt = || async {
        let response = match attempt(client, context, outgoing).await {
            Ok(Ok(response)) => response,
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
async fn attempt(
    client: &Client,
    context: &CallContext,
    outgoing: &Outgoing,
) -> Result<std::result::Result<Response, SendError>> {
    let Outgoing { label, method, url, .. } = outgoing;
    if context.cancelled.is_cancelled() {
        return Err(label.error(Cause::NotSent, "was not sent, because the call was stopped", &[]));
    }
    let mut request = reqwest::Request::new(method.clone(), url.clone());
    *request.headers_mut() = outgoing.headers.clone();
    *request.body_mut() = outgoing.body.clone().map(Into::into);
    if outgoing.body.is_none() && matches!(*method, Method::POST | Method::PUT | Method::PATCH) {
        request.headers_mut().insert(header::CONTENT_LENGTH, HeaderValue::from(0));
    }

    let began = Instant::now();
    let mut sending = std::pin::pin!(client.send(request, context));
    let sent = match context.cancelled.run_until_cancelled(&mut sending).await {
        Some(sent) => sent,
        None if outgoing.is_mutation => {
            *context.silence.lock() = Some(label.error(Cause::NoAnswer, "got no answer", &[]));
            sending.await
        }
        None => return Err(label.error(Cause::Reported, "got no answer in time", &[])),
    };
    if LevelFilter::current() >= Level::DEBUG {
        let status = sent.as_ref().map_or("no answer", |response| response.status.as_str());
        context.log(Level::DEBUG, &format!("{}: {status} in {:.1?}", label.line, began.elapsed()));
    }
    Ok(sent.map(|response| Response::new(label.clone(), url.clone(), response)))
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
