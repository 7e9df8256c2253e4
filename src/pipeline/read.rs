//! Refreshing a managed resource.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Outcome, Request, Session, Target, answer::Finished, private::Private};
use crate::{
    handler::{Backoff, Method},
    lifecycle::{Phase, rules},
    schema::Diagnostic,
    value::Value,
};

const WHILE_UNSEEN: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(3));

impl Session {
    /// Reads the object. On any error its state stays as it was.
    pub async fn read(&self, target: Target<'_>, request: &Request) -> Outcome {
        let mut outcome = Outcome::unchanged(request);
        if request.prior.is_null() {
            return outcome;
        }
        if let Err(unknown) = self.require_settings(&format!("{} was not refreshed", target.name)) {
            return outcome.ending(Err(unknown.into_warning()));
        }
        let steps = self.read_into(&mut outcome, target, request).await;
        outcome.ending(steps)
    }

    async fn read_into(
        &self,
        outcome: &mut Outcome,
        target: Target<'_>,
        request: &Request,
    ) -> Result<(), Diagnostic> {
        let (block, prior) = (target.block(), &request.prior);
        let mut private = Private::decode_for(block, &request.private)?;
        private.unfilled.extend(self.stripped.lock().get(prior).into_iter().flatten().cloned());
        let mut finished = self.find(target, request, &private, &mut outcome.diagnostics).await?;
        finished.is_of_stub = std::mem::take(&mut private.is_stub);
        private.unseen_since = None;
        let state = match finished.state()? {
            Value::Null => Value::Null,
            answer => finished.merge_answer(prior, answer, Phase::Read, &mut outcome.diagnostics),
        };
        // A stub or an older state may lack such a value, and must stay possible to repair.
        if rules::check_not_null(block, prior).is_empty() {
            outcome
                .diagnostics
                .extend(rules::check_not_null(block, &state).iter().map(|f| finished.unusable(f)));
        }
        if outcome.has_errors() {
            return Ok(());
        }
        private.keep(finished.answer()?.private.clone());
        private.backend = finished.call.context.backend_private.lock().clone();
        private
            .unfilled
            .retain(|name| state.get(name).is_some_and(|value| value.contains(&Value::is_absent)));
        (outcome.state, outcome.private) = (state, private.encode());
        Ok(())
    }

    /// Reads the object, again while nothing is found and it may yet appear.
    async fn find<'a>(
        &'a self,
        target: Target<'a>,
        request: &Request,
        private: &Private,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Finished<'a>, Diagnostic> {
        let deadline = private.time_to_appear(target.schema).map(|time| Instant::now() + time);
        let mut backoff = WHILE_UNSEEN;
        loop {
            let time_left = deadline.and_then(|end| end.checked_duration_since(Instant::now()));
            let mut call = self.dispatch(target, Method::Read, &request.prior);
            call.backend_private = private.backend.clone();
            let call = call.extras(private.for_handler(), &request.meta).prior(&request.prior)?;
            let mut said = Vec::new();
            let finished = call.send(&mut said).await;
            let Some(time_left) = time_left.filter(|_| finished.state().is_ok_and(Value::is_null))
            else {
                diagnostics.append(&mut said);
                return Ok(finished);
            };
            let pause = sleep(backoff.pause().min(time_left));
            finished.call.context.while_wanted(pause).await.ok_or_else(|| {
                let summary = format!("The new {} has not appeared yet", target.name);
                Diagnostic::error(
                    summary,
                    "The run was stopped while it waited. It stays in state.",
                )
            })?;
        }
    }
}
