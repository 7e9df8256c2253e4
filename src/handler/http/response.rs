//! What an HTTP response means for its call.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, Response, StatusCode, header::RETRY_AFTER};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};

use super::{REQUEST_ID, lost};
use crate::{
    handler::{
        Answer, Call, Cause, Checkpoint, HandlerError,
        jsonrpc::{self, Message},
    },
    value::MAX_MESSAGE_BYTES,
};

pub(super) async fn read(
    response: Response<Incoming>,
    call: &Call,
    host: &str,
) -> Result<Answer, HandlerError> {
    let (head, body) = response.into_parts();
    let body = collect(body, host).await;
    if head.status.is_success() {
        return reply(&body?, call)?;
    }
    // The body of an error is not shown unless it is JSON-RPC: it may hold unknown secrets.
    let by_status = refusal(head.status, &head.headers, host);
    match body.and_then(|body| reply(&body, call)) {
        Ok(Err(told)) if told.cause != Cause::NoAnswer => Err(match by_status.cause {
            retryable @ Cause::Retryable(_) => HandlerError { cause: retryable, ..told },
            _ => told,
        }),
        Ok(Ok(Answer { state, private, .. })) => {
            call.context.report(Checkpoint { state, private });
            Err(by_status)
        }
        _ => Err(by_status),
    }
}

/// The body, with no room made for it on the word of its header.
async fn collect(mut body: Incoming, host: &str) -> Result<Vec<u8>, HandlerError> {
    let mut bytes = Vec::new();
    while body.size_hint().lower().saturating_add(bytes.len() as u64) <= MAX_MESSAGE_BYTES as u64 {
        let Some(frame) = body.frame().await else { return Ok(bytes) };
        if let Some(data) = frame.map_err(|error| lost(host, &error))?.data_ref() {
            if bytes.len() + data.len() > MAX_MESSAGE_BYTES {
                break;
            }
            bytes.extend_from_slice(data);
        }
    }
    Err(jsonrpc::too_long())
}

/// The outcome that `body` tells of, if it is JSON.
fn reply(body: &[u8], call: &Call) -> Result<Result<Answer, HandlerError>, HandlerError> {
    let body = body.strip_prefix(jsonrpc::BYTE_ORDER_MARK).unwrap_or(body);
    let read = |text: &[u8]| Message::parse(text).map(|message| message.reply(call, REQUEST_ID));
    read(body)
        .or_else(|_| read(&jsonrpc::quote_non_finite(body)))
        .map_err(|error| jsonrpc::not_json(&error))
}

fn refusal(status: StatusCode, headers: &HeaderMap, host: &str) -> HandlerError {
    let (cause, remedy) = match status.as_u16() {
        429 | 503 => (Cause::Retryable(retry_after(headers)), ""),
        // See Other is how a server says that the work is done.
        303 => (Cause::NoAnswer, "Redirects are not followed. Answer the request itself."),
        300..400 => (Cause::Reported, "Redirects are not followed. Put the final address in url."),
        401 | 403 => (Cause::Reported, "Check the credentials that headers_from_env names."),
        400..500 => (Cause::Reported, "Check the handler's url and headers."),
        _ => (Cause::NoAnswer, "What it did is unknown, so it was not asked again. See its log."),
    };
    HandlerError::new(cause, format!("the handler at {host} answered {status}"), remedy)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date =
        || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    text.parse().ok().map(Duration::from_secs).or_else(until_date)
}
