//! Sends one request, and again only where that can't do anything twice.

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, header};
use tracing::{Level, level_filters::LevelFilter};
use url::Url;

use super::{
    bindings::Result,
    response::{Label, Response},
};
use crate::{
    backends::http::{Client, SendError},
    handler::{Backoff, CallContext, Cause, HandlerError},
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

/// What a response says about sending its request again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It is the answer.
    Final,
    /// Nothing was changed, and the API wants to be asked later.
    Busy,
    /// The server failed.
    Broken,
}

/// The last response to `outgoing`.
pub async fn deliver(
    client: &Client,
    context: &CallContext,
    outgoing: &Outgoing,
    judge: impl Fn(&Response) -> Verdict,
) -> Result<Response> {
    let (mut while_busy, mut more_tries) = (Backoff::WHILE_BUSY, Backoff::while_unreachable());
    let is_read = !outgoing.is_mutation;
    loop {
        let sent = attempt(client, context, outgoing).await?;
        let (pause, is_busy) = match &sent {
            Ok(response) => match judge(response) {
                Verdict::Busy => (Some(while_busy.pause()).max(response.retry_after), true),
                Verdict::Broken if is_read => (more_tries.next(), false),
                Verdict::Final if is_read && response.is_cut_off() => (more_tries.next(), false),
                _ => (None, false),
            },
            Err(SendError::Unreachable { .. }) => (more_tries.next(), false),
            Err(SendError::Lost(_)) if is_read => (more_tries.next(), false),
            Err(_) => (None, false),
        };
        let last = sent.map_err(|error| unanswered(outgoing, &error));
        let Some(pause) = pause else { return last };
        let reason = match &last {
            Ok(response) => {
                format!("{} answered {}", response.label.line, response.status.as_str())
            }
            Err(failure) => failure.message.clone(),
        };
        context.log(Level::INFO, &format!("trying again in {pause:.1?}: {reason}"));
        if context.while_wanted(tokio::time::sleep(pause)).await.is_none() {
            return last.map(|response| Response { is_busy, ..response });
        }
    }
}

/// Waits for `pause`, and says whether the call is still to go on.
pub async fn sleep(context: &CallContext, pause: Duration) -> bool {
    context.cancelled.run_until_cancelled(tokio::time::sleep(pause)).await.is_some()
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
    let mut sending = std::pin::pin!(client.send(request));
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
