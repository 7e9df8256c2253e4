//! What an HTTP handler's response means for its call.

use http::StatusCode;

use super::{Response, SendError};
use crate::{
    backends::{jsonrpc, jsonrpc::Message},
    handler::{Answer, Call, Cause, Checkpoint, HandlerError},
    value::strip_bom_bytes,
};

/// Each request has a response of its own, and a retry must be the same to the byte.
pub(super) const REQUEST_ID: u64 = 1;

/// The outcome of `call`. `is_repeat` says that its `Idempotency-Key` was sent before.
pub(super) fn read(
    response: Response,
    call: &Call,
    host: &str,
    is_repeat: bool,
) -> Result<Answer, HandlerError> {
    let still_runs = is_repeat && response.status == StatusCode::CONFLICT;
    let by_status = refusal(&response, host, still_runs);
    let body = response.body.map_err(|error| unanswered(&error, host));
    if response.status.is_success() {
        return reply(&body?, call)?;
    }
    // The body of an error is not shown unless it is JSON-RPC: it may hold unknown secrets.
    match body.and_then(|body| reply(&body, call)) {
        Ok(Err(told)) if still_runs => Err(HandlerError { message: told.message, ..by_status }),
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

/// The failure for a request that got no whole response.
pub(super) fn unanswered(error: &SendError, host: &str) -> HandlerError {
    let (message, detail) = match error {
        SendError::TooLong => return jsonrpc::too_long(),
        SendError::Compressed(_) => {
            (format!("the answer of the handler at {host} can't be read"), format!("{error}."))
        }
        SendError::Unreachable(_) => (
            format!("the handler at {host} can't be reached"),
            format!("{error}. Nothing was sent. Check the handler's url."),
        ),
        SendError::Tls(_) => {
            (format!("TLS to the handler at {host} failed"), format!("{error}. Nothing was sent."))
        }
        SendError::Lost(_) => (
            format!("the connection to the handler at {host} was lost before it answered"),
            format!("{error}. See the handler's log."),
        ),
    };
    HandlerError::new(error.cause(), message, detail)
}

/// The outcome that `body` tells of, if it is JSON.
fn reply(body: &[u8], call: &Call) -> Result<Result<Answer, HandlerError>, HandlerError> {
    let body = strip_bom_bytes(body);
    let read = |text: &[u8]| Message::parse(text).map(|message| message.reply(call, REQUEST_ID));
    read(body)
        .or_else(|_| read(&jsonrpc::quote_non_finite(body)))
        .map_err(|error| jsonrpc::not_json(&error))
}

fn refusal(response: &Response, host: &str, still_runs: bool) -> HandlerError {
    let (cause, remedy) = match response.status.as_u16() {
        _ if still_runs => (
            Cause::NoAnswer,
            "409 to a repeated Idempotency-Key means that the first request still runs.",
        ),
        429 | 503 => (Cause::Retryable(response.retry_after()), ""),
        // See Other is how a server says that the work is done.
        303 => (Cause::NoAnswer, "Redirects are not followed. Answer the request itself."),
        300..400 => (Cause::Reported, "Redirects are not followed. Put the final address in url."),
        401 | 403 => (Cause::Reported, "Check the credentials that headers_from_env names."),
        400..500 => (Cause::Reported, "Check the handler's url and headers."),
        _ => (Cause::NoAnswer, "What it did is unknown, so it was not asked again. See its log."),
    };
    HandlerError::new(cause, format!("the handler at {host} answered {}", response.status), remedy)
}
