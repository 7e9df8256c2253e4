//! Deleting. It succeeds only when the object is gone.

use super::{
    bindings::Result,
    caller::Exchange,
    change::{Change, Progress},
    judge::{NotFound, Why},
    wait::Polling,
};
use crate::handler::{Answer, Cause, HandlerError, Method, Warning};

impl<'a> Change<'a> {
    pub async fn delete(&mut self) -> Result<Answer> {
        if self.is_taken_over() {
            return Ok(warning(
                "The old object was not deleted, because it is the new one too",
                "The API answered the create of its replacement with this same object. If that \
                 happens to objects with one name, say so with unique.",
            ));
        }
        let object = &self.object;
        let is_sent = !object.declared.requests(Method::Delete).is_empty();
        if is_sent && object.declared.has_id_beside_address() && object.declared.has_read() {
            // Someone else's object may have taken this one's name since the plan.
            match object.look_up_briefly(&object.known).await {
                Ok(remote) => {
                    self.object.known = object.with_address_of(&object.known, &remote.answer)
                }
                Err(missing) if missing.is_gone() => {}
                Err(other) => return Err(other.error),
            }
        }
        let key = self.object.key_of(&self.object.known);
        let sent = self.send_all().await;
        let answer = match sent {
            Ok(()) if !self.object.declared.confirms_delete => Answer::default(),
            Ok(()) if self.progress != Progress::NotStarted => self.confirm_delete().await?,
            Err(failure) if !self.object.declared.has_read() => return Err(failure),
            // It failed, or found nothing to delete, as a token that may only read does too.
            _ => match self.object.look_up_surely(&self.object.known).await {
                Err(missing) if missing.is_gone() => Answer::default(),
                Ok(_) => {
                    return Err(sent
                        .err()
                        .unwrap_or_else(|| still_there("found nothing to delete")));
                }
                Err(other) => return Err(sent.err().unwrap_or(other.error)),
            },
        };
        let mut created = self.object.shared().created.lock();
        if created.get(&key) == Some(&self.object.private.created) {
            created.remove(&key);
        }
        Ok(answer)
    }

    /// Whether another resource of this run was created at this object's address.
    fn is_taken_over(&self) -> bool {
        let created = self.object.shared().created.lock();
        let mark = created.get(&self.object.key_of(&self.object.known));
        mark.is_some_and(|mark| *mark != self.object.private.created)
    }

    /// Reads until the object is gone, after a delete that the API accepted.
    async fn confirm_delete(&mut self) -> Result<Answer> {
        let object = &self.object;
        let mut polling = Polling::within(object.declared.appears_within());
        // An answer that says nothing may be a refusal, so one 404 of a proxy must not confirm it.
        let mut misses_wanted = if self.is_unconfirmed { 2 } else { 1 };
        loop {
            match object.look_up_briefly(&object.known).await {
                Err(NotFound { why: Why::Gone(_), .. }) if misses_wanted > 1 => misses_wanted -= 1,
                Err(missing) if missing.is_free() => {
                    return Ok(Answer::default());
                }
                Err(NotFound { why: Why::Another, .. })
                    if object.declared.has_id_beside_address() =>
                {
                    return Ok(Answer::default());
                }
                Err(NotFound { why: Why::Denied, error }) => {
                    let detail =
                        format!("The API accepted the delete, and then {}.", error.message);
                    return Ok(warning(
                        "It could not be confirmed that the object is gone",
                        &detail,
                    ));
                }
                // A read of something that is half deleted may fail.
                Err(_) if polling.goes_on(&object.call.context).await => {}
                Err(other) => return Err(other.error),
                // The API has given its ID to a new object.
                Ok(_) if self.is_taken_over() => return Ok(Answer::default()),
                Ok(_) if polling.goes_on(&object.call.context).await => {}
                Ok(_) => return Err(still_there("was accepted")),
            }
        }
    }

    /// Whether a removal that found its object gone is to be sent once more, to make sure.
    pub async fn is_worth_repeating(&self, exchange: &Exchange<'a>) -> Result<bool> {
        let (object, caller) = (&self.object, &self.object.caller);
        match (object.operation, caller.gone(exchange).why) {
            // A read follows.
            (Method::Delete, _) if object.declared.confirms_delete => Ok(false),
            (Method::Delete, Why::Gone(Some(evidence))) => {
                caller.prepare_second_look(&evidence).await
            }
            _ => caller.probe().await.map(|()| false),
        }
    }
}

fn still_there(outcome: &str) -> HandlerError {
    let detail = "It stays in state. Check that the credentials may delete it. If the API only marks \
                  it as deleted, say with gone how a read shows that, or write confirm = false in \
                  the delete block. If deleting takes longer, add a wait block there.";
    let message = format!("the delete {outcome}, but the object can still be read");
    HandlerError::new(Cause::Reported, message, detail)
}

/// An answer that only warns.
pub fn warning(message: &str, detail: &str) -> Answer {
    let warning = Warning { message: message.into(), detail: detail.into(), ..Warning::default() };
    Answer { warnings: vec![warning], ..Answer::default() }
}
