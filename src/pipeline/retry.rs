//! Holds a call to its deadline, and repeats it while the handler says that is safe.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::FutureExt;
use tokio::{
    task::coop::unconstrained,
    time::{Instant, sleep_until, timeout},
};

use crate::handler::{Answer, Backoff, Call, CallContext, Cause, Handler, HandlerError, Method};

/// How long a handler has after its deadline, to stop and say what exists.
const GRACE_AFTER_DEADLINE: Duration = Duration::from_secs(10);
/// How long a call that changes nothing is waited for after Stop.
const GRACE_AFTER_STOP: Duration = Duration::from_secs(1);
/// How long an engine may be kept waiting for a `close`. After 10 seconds OpenTofu hangs or crashes.
pub const TIME_TO_CLOSE: Duration = Duration::from_secs(8);
/// A `close` is not tried again later than this, so that its last error can still reach the engine.
const TIME_TO_RETRY_CLOSE: Duration = Duration::from_secs(6);

/// Calls the handler, again while it says that is safe, until `limit` has passed.
pub(super) async fn call_until(
    handler: &dyn Handler,
    call: &Call,
    limit: Duration,
) -> Result<Answer, HandlerError> {
    let start = Instant::now();
    let (deadline, cancelled) = (start + limit, &call.context.cancelled);
    call.context.first_deadline.get_or_init(|| deadline);
    let mut backoff = Backoff::WHILE_BUSY;
    loop {
        let attempt = AssertUnwindSafe(async { handler.call(call).await }).catch_unwind();
        let mut attempt = std::pin::pin!(
            attempt.map(|caught| caught.unwrap_or_else(|panic| Err(panicked(&*panic))))
        );
        let result = tokio::select! {
            biased;
            result = &mut attempt => result,
            () = cancelled.cancelled(), if !call.method.is_mutation() => {
                let stopped = HandlerError::new(Cause::NoAnswer, "the run was stopped", "");
                return timeout(GRACE_AFTER_STOP, attempt).await.unwrap_or(Err(stopped));
            }
            // A busy attempt uses up the task's turn, which must not keep its deadline from passing.
            () = unconstrained(passed(deadline, &call.context)) => {
                cancelled.cancel();
                let silent = HandlerError::new(Cause::NoAnswer, "the handler timed out", "");
                let silent = |_| Err(call.context.silence.lock().take().unwrap_or(silent));
                let result = timeout(GRACE_AFTER_DEADLINE, attempt).await.unwrap_or_else(silent);
                let late = format!("Its deadline of {limit:?} passed. Give it longer in timeouts.");
                return result.map_err(|failure| adding(failure, &late));
            }
        };
        let (failure, wait) = match result {
            Err(failure @ HandlerError { cause: Cause::Retryable(asked), .. }) => {
                (failure, asked.unwrap_or_default().max(backoff.pause()))
            }
            other => return other,
        };
        let refusal = |sentence: &str| Err(adding(failure.clone(), sentence));
        if call.method == Method::Create && call.context.reported().state.is_some() {
            return refusal("It was not tried again, because it had reported an object.");
        }
        if call.method == Method::Close
            && start.elapsed().saturating_add(wait) > TIME_TO_RETRY_CLOSE
        {
            return refusal("An engine can't wait for a close to be tried any longer.");
        }
        let extended = deadline + call.context.time_queued().await;
        if wait >= extended.saturating_duration_since(Instant::now()) {
            return refusal(&format!("It can't be tried again within its deadline of {limit:?}."));
        }
        call.context
            .log(tracing::Level::INFO, &format!("trying again in {wait:.1?}: {}", failure.message));
        if call.context.while_wanted(tokio::time::sleep(wait)).await.is_none() {
            return refusal("The run was stopped before it could be tried again.");
        }
    }
}

/// Waits for `deadline`, which moves back by as long as the call waits in queues.
async fn passed(deadline: Instant, context: &CallContext) {
    let mut extended = deadline;
    while Instant::now() < extended {
        sleep_until(extended).await;
        extended = deadline + context.time_queued().await;
    }
}

fn adding(failure: HandlerError, sentence: &str) -> HandlerError {
    HandlerError {
        detail: format!("{}\n\n{sentence}", failure.detail).trim_start().into(),
        ..failure
    }
}

fn panicked(panic: &(dyn std::any::Any + Send)) -> HandlerError {
    let message = panic
        .downcast_ref::<&str>()
        .copied()
        .or(panic.downcast_ref::<String>().map(String::as_str));
    HandlerError::new(Cause::NoAnswer, "the handler panicked", message.unwrap_or_default())
}
