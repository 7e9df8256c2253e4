//! Waiting for a slow mutation: on its task, or on the object itself.

use std::time::Duration;

use http::header;

use super::{
    bindings::{Bindings, Result},
    caller::{Reply, error_message},
    change::{Change, Standing},
    declared::{Request, Wait},
    object::{Source, amend, known},
    read::{Lookup, POLLING},
    transport::sleep,
};
use crate::{
    expression::Marked,
    handler::{Backoff, Cause, HandlerError, Method},
    value::Value,
};

impl<'a> Change<'a> {
    /// Polls the task that `started` answered, until it ends.
    pub async fn wait_for_task(
        &mut self,
        wait: &Wait,
        poll: &'a Request,
        started: &Reply<'a>,
    ) -> Result<()> {
        let after = Some(&started.response);
        let mut outgoing =
            self.object.caller.prepare(poll, &started.bindings, &Value::Null, after)?;
        // An inherited condition is about the object, and would fail on the task.
        outgoing.headers.remove(header::IF_MATCH);
        let (mut pauses, mut retry_after) = (POLLING, started.response.retry_after);
        loop {
            self.pause(wait, &mut pauses, retry_after).await?;
            let caller = &self.object.caller;
            let reply = caller.send(poll, started.bindings.clone(), outgoing.clone()).await?;
            caller.answered(&reply)?;
            let bindings = reply.bindings.clone().with("object", reply.response.body.clone());
            let failure = error_message(&bindings, wait.error.as_ref())?;
            if failure.is_none() && bindings.holds(wait.until.as_ref(), true)? {
                let Some(result) = &wait.result else { return Ok(()) };
                return self.take_result(&bindings.value(result)?, &bindings, Source::Part);
            }
            self.take_address(wait, &bindings);
            if let Some(message) = failure {
                if self.standing != Standing::Stored {
                    self.standing = Standing::Untouched;
                }
                let did = format!("started a task that failed: {message}");
                let polled = format!("{} said so.", reply.response.label.line);
                return Err(started.response.label.error(Cause::Reported, &did, &[&polled]));
            }
            retry_after = reply.response.retry_after;
        }
    }

    /// Learns a new object's ID from a task that has not succeeded, so that it is never lost.
    fn take_address(&mut self, wait: &Wait, bindings: &Bindings) {
        let object = &self.object;
        let Some(Ok(json)) = wait.result.as_ref().map(|result| bindings.value(result)) else {
            return;
        };
        let (answer, _) = object.decode(&object.current, &json, bindings, Source::Part);
        let address = amend(object.block, &Value::Null, |attribute| {
            let name = &attribute.name;
            let is_due = object.declared.is_address(name) && known(&object.current, name).is_none();
            answer.get(name).filter(|_| is_due).cloned()
        });
        self.take(&address);
    }

    /// Reads the object until `until` holds, or after a delete until it is gone.
    pub async fn wait_for_object(&mut self, wait: &Wait, started: &Reply<'a>) -> Result<()> {
        let is_delete = self.object.operation == Method::Delete;
        let mut patience = match self.object.operation {
            Method::Create => self.object.declared.appears_within(),
            _ => Duration::ZERO,
        };
        let (mut pauses, mut retry_after) = (POLLING, started.response.retry_after);
        loop {
            self.pause(wait, &mut pauses, retry_after).await?;
            let reading = match self.object.look_up_within(&self.object.current, patience).await? {
                Lookup::Found(reading) if reading.is_real() => reading,
                Lookup::Found(_) => return Ok(()),
                Lookup::Missing(_) if is_delete => return Ok(()),
                Lookup::Missing(missing) => return Err(missing),
            };
            patience = Duration::ZERO;
            self.take(&reading.answer);
            let response = reading.reply.as_ref().map(|reply| &reply.response);
            let current =
                Marked::by_block(self.object.current.without_unknowns(), self.object.block);
            let bindings = started.bindings.clone().with("self", current);
            let bindings = bindings.with("object", reading.json.clone());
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
