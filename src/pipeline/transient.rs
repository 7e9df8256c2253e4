//! What has no prior state: data sources, ephemeral resources and actions.

use bytes::Bytes;
use tokio::sync::mpsc;

use super::{Outcome, Request, Session, Target, answer::Finished, private::Private};
use crate::{
    handler::Method,
    lifecycle::{self, Phase, rules},
    schema::Diagnostic,
    value::Value,
};

impl Session {
    /// Reads a data source.
    pub async fn read_data(&self, target: Target<'_>, request: &Request) -> Outcome {
        let mut outcome = Outcome::default();
        let finished = match self.produce(&mut outcome, target, Method::Data, request).await {
            Ok(finished) => finished,
            Err(failure) => return outcome.ending(Err(failure)),
        };
        if !outcome.has_errors() {
            let (state, disagreements) =
                lifecycle::keep_configured(target.block(), &request.config, &outcome.state);
            let summary =
                format!("The data handler of {} contradicts the configuration", target.name);
            outcome.diagnostics.extend(disagreements.iter().map(|d| finished.warning(&summary, d)));
            outcome.state = state;
        }
        outcome
    }

    /// Opens an ephemeral resource.
    pub async fn open(&self, target: Target<'_>, request: &Request) -> Outcome {
        let mut outcome = Outcome::default();
        let finished = match self.produce(&mut outcome, target, Method::Open, request).await {
            Ok(finished) => finished,
            Err(failure) => return outcome.ending(Err(failure)),
        };
        let Ok(answer) = finished.answer() else {
            // A part of it is open, and an engine closes nothing that came with an error.
            if let Some(handler) = finished.reported().private {
                let private = Private { handler, ..Private::default() }.encode();
                let closed = self.follow_up(target, Method::Close, private).await;
                outcome.diagnostics.extend(closed.diagnostics);
            }
            return outcome;
        };
        let handler = answer.private.clone().unwrap_or_default();
        let lease = answer.renew_at.map(|_| format!("{:x}", fastrand::u64(..)).into());
        outcome.private = Private { handler, lease, ..Private::default() }.encode();
        outcome.renew_at = answer.renew_at;
        if !outcome.has_errors() {
            // The engine holds an ephemeral resource to its configuration.
            let faults =
                rules::check_plan(target.block(), &Value::Null, &request.config, &outcome.state);
            outcome.diagnostics.extend(faults.iter().map(|fault| finished.unusable(fault)));
        }
        if outcome.has_errors() {
            // It is open, and an engine closes nothing that came with an error.
            let closed = self.follow_up(target, Method::Close, outcome.private.clone()).await;
            outcome.diagnostics.extend(closed.diagnostics);
        }
        outcome
    }

    /// Has the handler complete the configuration. It fails only if the handler was not asked.
    async fn produce<'a>(
        &'a self,
        outcome: &mut Outcome,
        target: Target<'a>,
        method: Method,
        request: &Request,
    ) -> Result<Finished<'a>, Diagnostic> {
        self.require_settings(&format!("{} can't be read yet", target.name))?;
        let (block, diagnostics) = (target.block(), &mut outcome.diagnostics);
        let config = self.with_defaults(target, &request.config)?;
        let call =
            self.dispatch(target, method, &config).extras(None, &request.meta).config(&config)?;
        let finished = call.send(diagnostics).await;
        match finished.object() {
            Ok(answer) => {
                let planned = lifecycle::plan(block, &Value::Null, &config);
                outcome.state = finished.merge_answer(&planned, answer, Phase::Apply, diagnostics);
                let faults = rules::check_not_null(block, &outcome.state);
                diagnostics.extend(faults.iter().map(|fault| finished.unusable(fault)));
            }
            Err(failure) => diagnostics.push(failure),
        }
        Ok(finished)
    }

    /// Renews or closes an ephemeral resource, which is known only by its private data.
    pub async fn follow_up(&self, target: Target<'_>, method: Method, private: Bytes) -> Outcome {
        let mut outcome = Outcome { private, ..Outcome::default() };
        let steps = async {
            let mut private = Private::decode(&outcome.private)?;
            if let (Method::Close, Some(lease)) = (method, &private.lease) {
                private.keep(self.renewed.lock().remove(lease));
            }
            let mut call = self
                .dispatch(target, method, &Value::Null)
                .extras(private.for_handler(), &Value::Null);
            call.secrets.add_all(&private.handler);
            let finished = call.send(&mut outcome.diagnostics).await;
            if method == Method::Close && finished.is_unsupported() {
                return Ok(());
            }
            let answer = finished.answer()?;
            private.keep(answer.private.clone());
            if let (Method::Renew, Some(lease)) = (method, &private.lease) {
                self.renewed.lock().insert(lease.clone(), private.handler.clone());
            }
            (outcome.private, outcome.renew_at) = (private.encode(), answer.renew_at);
            Ok(())
        };
        let steps = steps.await;
        outcome.ending(steps)
    }

    /// Runs an action, and sends what it says of its progress to `progress`.
    pub async fn invoke(
        &self,
        target: Target<'_>,
        config: &Value,
        progress: mpsc::Sender<String>,
    ) -> Vec<Diagnostic> {
        let mut outcome = Outcome::default();
        let steps = async {
            self.require_settings(&format!("{} was not run", target.name))?;
            let config = self.with_defaults(target, &target.arguments(config))?;
            let mut call = self.dispatch(target, Method::Invoke, &config).config(&config)?;
            call.progress = Some(progress);
            call.send(&mut outcome.diagnostics).await.answer().map(drop)
        };
        let steps = steps.await;
        outcome.ending(steps).diagnostics
    }
}
