//! Sends a request again, only where that can't do anything twice.

use std::time::Duration;

use tracing::Level;

use super::SendError;
use crate::handler::{Backoff, CallContext, HandlerError};

/// What came of a request says about sending it again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It is the answer.
    Final,
    /// Nothing was changed, and the server wants to be asked later.
    Busy,
    /// The server or the connection failed, perhaps after the work was done.
    Broken,
    /// No connection was made.
    Unreachable,
}

/// One sending of a request.
pub struct Attempt<T> {
    /// What the caller gets if there is no further attempt.
    pub result: Result<T, HandlerError>,
    /// Whether there may be one.
    pub verdict: Verdict,
    /// How long the server asks to be left alone.
    pub retry_after: Option<Duration>,
    /// What happened, for the log.
    pub summary: String,
}

impl Verdict {
    /// The verdict on a request that got no response.
    pub fn of(error: &SendError) -> Verdict {
        match error {
            SendError::Unreachable(_) => Verdict::Unreachable,
            SendError::Lost(_) => Verdict::Broken,
            SendError::Tls(_) | SendError::TooLong | SendError::Compressed(_) => Verdict::Final,
        }
    }
}

impl<T> Attempt<T> {
    /// One that no other follows.
    pub fn last(result: Result<T, HandlerError>) -> Attempt<T> {
        Attempt { result, verdict: Verdict::Final, retry_after: None, summary: String::new() }
    }

    /// One that got no response.
    pub fn failed(verdict: Verdict, failure: HandlerError) -> Attempt<T> {
        Attempt { summary: failure.message.clone(), verdict, ..Attempt::last(Err(failure)) }
    }
}

/// The last attempt. It is still `Busy` if the call ended first.
pub async fn with_retries<T, F: Future<Output = Attempt<T>>>(
    context: &CallContext,
    is_mutation: bool,
    attempt: impl Fn() -> F,
) -> Attempt<T> {
    let (mut while_busy, mut more_tries) = (Backoff::WHILE_BUSY, Backoff::while_unreachable());
    loop {
        let tried = attempt().await;
        let pause = match tried.verdict {
            Verdict::Busy => Some(while_busy.pause()),
            Verdict::Unreachable => more_tries.next(),
            Verdict::Broken if !is_mutation => more_tries.next(),
            Verdict::Broken | Verdict::Final => None,
        };
        let Some(pause) = pause else { return tried };
        let pause = pause.max(tried.retry_after.unwrap_or_default());
        context.log(Level::INFO, &format!("trying again in {pause:.1?}: {}", tried.summary));
        if context.while_wanted(context.pause(pause)).await.is_none() {
            return tried;
        }
    }
}
