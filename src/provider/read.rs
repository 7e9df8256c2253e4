//! Refreshing a managed resource.

use super::{Outcome, Request, Session, Target, private::Private};
use crate::{
    handler::Method,
    lifecycle::{Phase, rules},
    schema::Diagnostic,
    value::Value,
};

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
        let mut private = Private::decode(&request.private)?;
        private.unfilled.extend(self.stripped.lock().get(prior).into_iter().flatten().cloned());
        let call =
            self.dispatch(target, Method::Read, prior).extras(private.for_handler(), &request.meta);
        let finished = call.prior(prior)?.send(&mut outcome.diagnostics).await;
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
        private
            .unfilled
            .retain(|name| state.get(name).is_some_and(|value| value.contains(&Value::is_absent)));
        (outcome.state, outcome.private) = (state, private.encode());
        Ok(())
    }
}
