//! Waiting for a slow mutation: on its task, or on the object itself.

use std::time::Duration;

use http::header;

use super::{
    bindings::{Bindings, Result},
    caller::Exchange,
    change::{Change, Progress},
    declared::{Request, Wait},
    judge::error_message,
    object::{amend, given},
    transport::{heeds_retry_after, sleep},
};
use crate::{
    expression::Marked,
    handler::{Backoff, CallContext, Cause, HandlerError, Method},
    value::Value,
};

/// The pauses between two looks at something that takes time.
const POLLING: Backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(5));
/// These are about the object, and would fail on its task.
const CONDITIONS: [header::HeaderName; 5] = [
    header::IF_MATCH,
    header::IF_NONE_MATCH,
    header::IF_MODIFIED_SINCE,
    header::IF_UNMODIFIED_SINCE,
    header::IF_RANGE,
];

/// Looks at the object that go on for a limited time.
pub struct Polling {
    left: Duration,
    pauses: Backoff,
}

impl Polling {
    pub fn within(timeout: Duration) -> Polling {
        Polling { left: timeout, pauses: POLLING }
    }

    /// Waits for the next look, and says whether there is to be one.
    pub async fn goes_on(&mut self, context: &CallContext) -> bool {
        let pause = self.pauses.pause().min(self.left);
        self.left -= pause;
        !pause.is_zero() && sleep(context, pause).await
    }
}

impl<'a> Change<'a> {
    /// Polls the task that `started` answered, until it ends.
    pub async fn wait_for_task(
        &mut self,
        wait: &Wait,
        poll: &'a Request,
        started: &Exchange<'a>,
    ) -> Result<()> {
        let after = Some(&started.response);
        let mut outgoing = self.object.caller.prepare(poll, &started.bindings, after)?;
        CONDITIONS.iter().for_each(|name| _ = outgoing.headers.remove(name));
        let (mut pauses, mut retry_after) = (POLLING, started.response.retry_after);
        loop {
            self.pause(wait, &mut pauses, retry_after).await?;
            let caller = &self.object.caller;
            let polled = caller.send(poll, started.bindings.clone(), outgoing.clone()).await?;
            caller.answered(&polled)?;
            let bindings = polled.bindings.clone().with("object", polled.response.body.clone());
            let failure = error_message(&bindings, wait.error.as_ref())?;
            if failure.is_none() && bindings.holds(wait.until.as_ref(), true)? {
                let Some(result) = &wait.result else { return Ok(()) };
                let (object, json) = (&self.object, bindings.value(result)?);
                let decoded = object.decode(&json, &bindings, false);
                // Where the object has an ID already, the one in a task's result doesn't replace it.
                self.take(&object.filter_answer(&object.known, &decoded.attributes, true));
                return decoded.fault.map_or(Ok(()), Err);
            }
            self.take_address(wait, &bindings);
            if let Some(message) = failure {
                if self.progress != Progress::Stored {
                    self.progress = Progress::NotStarted;
                }
                let did = format!("started a task that failed: {message}");
                let source = format!("{} said so.", polled.response.label.line);
                return Err(started.response.label.error(Cause::Reported, &did, &[&source]));
            }
            heeds_retry_after(&self.object.call.context, &polled.response)?;
            retry_after = polled.response.retry_after;
        }
    }

    /// Learns a new object's ID from a task that has not succeeded, so that it is never lost.
    fn take_address(&mut self, wait: &Wait, bindings: &Bindings) {
        let object = &self.object;
        let Some(Ok(json)) = wait.result.as_ref().map(|result| bindings.value(result)) else {
            return;
        };
        let told = object.decode(&json, bindings, false).attributes;
        let answer = object.filter_answer(&object.known, &told, true);
        let address = amend(object.block, &Value::Null, |attribute| {
            let name = &attribute.name;
            let is_lacking =
                object.declared.is_address(name) && given(&object.known, name).is_none();
            answer.get(name).filter(|_| is_lacking).cloned()
        });
        self.take(&address);
    }

    /// Reads the object until `until` holds, or after a delete until it is gone.
    pub async fn wait_for_object(&mut self, wait: &Wait, started: &Exchange<'a>) -> Result<()> {
        let is_delete = self.object.operation == Method::Delete;
        let mut timeout = match self.object.operation {
            Method::Create => self.object.declared.appears_within(),
            _ => Duration::ZERO,
        };
        let (mut pauses, mut retry_after) = (POLLING, started.response.retry_after);
        loop {
            self.pause(wait, &mut pauses, retry_after).await?;
            let object = &self.object;
            let lookup = match is_delete {
                true => object.look_up_briefly(&object.known).await,
                false => object.look_up_within(&self.without_planned_ids(), timeout).await,
            };
            let remote = match lookup {
                Ok(remote) if remote.json.is_null() => return Ok(()),
                Err(missing) if is_delete && missing.is_gone() => return Ok(()),
                other => other?,
            };
            timeout = Duration::ZERO;
            self.take(&remote.answer);
            let response = remote.exchange.as_ref().map(|exchange| &exchange.response);
            let known = Marked::by_block(self.object.known.without_unknowns(), self.object.block);
            let bindings = started.bindings.clone().with("self", known);
            let bindings = bindings.with("object", remote.json.clone());
            let bindings =
                bindings.with("response", response.map(|r| r.variable()).unwrap_or_default());
            if let Some(message) = error_message(&bindings, wait.error.as_ref())? {
                let did = format!("was accepted, but then failed: {message}");
                return Err(started.response.label.error(Cause::Reported, &did, &[]));
            }
            if bindings.holds(wait.until.as_ref(), !is_delete)? {
                return Ok(());
            }
            retry_after = response.and_then(|response| response.retry_after);
        }
    }

    async fn pause(
        &self,
        wait: &Wait,
        pauses: &mut Backoff,
        asked: Option<Duration>,
    ) -> Result<()> {
        // `Retry-After: 0` must not make a busy loop.
        let pause = asked.filter(|asked| !asked.is_zero()).unwrap_or_else(|| pauses.pause());
        if sleep(&self.object.call.context, pause).await {
            return Ok(());
        }
        let detail =
            format!("The API may still be at work. The wait is declared at {}.", wait.location);
        Err(HandlerError::new(Cause::Reported, "the call ended before its wait did", detail))
    }
}
