//! Puts one call to the handler together: its values, its secrets and its deadline.

use std::{sync::Arc, time::Duration};

use tokio::sync::mpsc;

use super::{Session, Target, answer::Finished, retry::call_until};
use crate::{
    handler::{Call, CallContext, Method, Params},
    lifecycle::fill_defaults,
    schema::{Contains, Diagnostic, Kind, Secrets},
    value::{PathRef, Value},
};

/// A call that is being put together.
pub(super) struct Dispatch<'a> {
    session: &'a Session,
    target: Target<'a>,
    method: Method,
    timeout: Duration,
    /// `config`, `prior` and `planned` are set through the methods of those names.
    pub params: Params,
    pub secrets: Secrets,
    pub progress: Option<mpsc::Sender<String>>,
}

impl Session {
    /// Starts a call about `object`, whose `timeouts` block may set its deadline.
    pub(super) fn dispatch<'a>(
        &'a self,
        target: Target<'a>,
        method: Method,
        object: &Value,
    ) -> Dispatch<'a> {
        let operation = match method {
            Method::Data | Method::Import => "read",
            other => other.name(),
        };
        let settings = self.settings.lock().clone();
        Dispatch {
            session: self,
            target,
            method,
            timeout: target.schema.timeout(operation, object),
            params: Params {
                type_name: target.name.clone(),
                provider: settings.value.clone(),
                ..Params::default()
            },
            secrets: settings.secrets.clone(),
            progress: None,
        }
    }
}

impl<'a> Dispatch<'a> {
    fn handler_form(&mut self, object: &Value) -> Result<Option<Value>, Diagnostic> {
        let (block, numbers) =
            (self.target.block(), self.session.pipeline.handler.dialect().numbers);
        let converted = block.to_handler(object, numbers, &PathRef::Root);
        let converted = converted.map_err(|fault| self.target.invalid("Invalid value", &fault))?;
        learn_secrets(&mut self.secrets, self.target, &converted);
        Ok(Some(converted))
    }

    pub fn config(mut self, config: &Value) -> Result<Self, Diagnostic> {
        self.params.config = self.handler_form(config)?;
        Ok(self)
    }

    pub fn prior(mut self, prior: &Value) -> Result<Self, Diagnostic> {
        self.params.prior = self.handler_form(prior)?;
        Ok(self)
    }

    pub fn planned(mut self, planned: &Value) -> Result<Self, Diagnostic> {
        self.params.planned = self.handler_form(planned)?;
        Ok(self)
    }

    /// Adds the private data and the module's `provider_meta`.
    pub fn extras(mut self, private: Option<Value>, meta: &Value) -> Self {
        let pipeline = &self.session.pipeline;
        if let Some(schema) = pipeline.schema.meta.as_ref().filter(|_| !meta.is_null()) {
            let meta = fill_defaults(&schema.block, meta);
            self.secrets.add(&schema.block, &meta);
            let converted =
                schema.block.to_handler(&meta, pipeline.handler.dialect().numbers, &PathRef::Root);
            self.params.provider_meta = Some(converted.unwrap_or(meta));
        }
        self.params.private = private;
        self
    }

    /// Says that the answer holds objects of `resource`, as a list's does.
    pub fn answering(mut self, resource: Target<'a>) -> Self {
        self.target.schema = resource.schema;
        self
    }

    /// Makes the call, and adds the handler's warnings and what could not be read of its answer.
    pub async fn send(self, diagnostics: &mut Vec<Diagnostic>) -> Finished<'a> {
        let Dispatch { session, target, method, params, .. } = self;
        let answers_secrets =
            target.kind == Some(Kind::Ephemeral) || target.block().contains(Contains::SECRET);
        let mut context = CallContext::new(target.name.clone(), self.secrets, answers_secrets);
        context.cancelled = session.stop.lock().child_token();
        context.engine_gone = session.left.clone();
        context.connection = session.settings.lock().connection.clone();
        context.progress = self.progress;
        let call = Call { method, kind: target.kind, params, context: Arc::new(context) };

        let handler = session.pipeline.handler();
        let result = call_until(handler, &call, self.timeout).await;
        let reported = call.context.reported();
        call.context.finish(|secrets| {
            let answered = result.iter().flat_map(|answer| {
                let items = answer.items.iter().map(|item| &item.0);
                answer.state.iter().chain(&answer.planned).chain(items)
            });
            answered.chain(&reported.state).for_each(|state| learn_secrets(secrets, target, state));
        });

        let finished = Finished { target, call, dialect: handler.dialect(), result };
        if let Ok(answer) = &finished.result {
            diagnostics.extend(answer.warnings.iter().map(|warning| {
                let message = Diagnostic::error(
                    finished.scrub(&warning.message),
                    finished.scrub(&warning.detail),
                );
                message.into_warning().at(&warning.path, target.block())
            }));
            diagnostics.extend(answer.faults.iter().map(|fault| finished.unusable(fault)));
        }
        finished
    }
}

fn learn_secrets(secrets: &mut Secrets, target: Target, object: &Value) {
    match target.kind {
        Some(Kind::Ephemeral) => secrets.add_all(object),
        _ => secrets.add(target.block(), object),
    }
}
