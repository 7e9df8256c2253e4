//! Puts one call to the handler together: its values, its secrets and its deadline.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use smol_str::format_smolstr;
use tokio::sync::mpsc;

use super::{Session, Target, answer::Finished, retry::call_until};
use crate::{
    handler::{Answer, Call, CallContext, Dialect, HandlerError, Method, Params},
    lifecycle::{fill_defaults, merge_reports},
    masking::Secrets,
    schema::{Contains, Diagnostic, Kind, Numbers},
    value::{ByteSize, MAX_FAULTS, PathRef, Text, Value, json},
};

/// With a plan's three copies of the object, private data must fit in one message, as Base64.
const MAX_PRIVATE_BYTES: usize = 32 << 20;
/// For one call. They share its reply with the object.
const MAX_WARNINGS: usize = 100;

/// A call that is being put together.
pub(super) struct Dispatch<'a> {
    session: &'a Session,
    target: Target<'a>,
    method: Method,
    timeout: Duration,
    pub dialect: Dialect,
    /// `config`, `prior` and `planned` are set through the methods of those names.
    pub params: Params,
    pub secrets: Secrets,
    pub progress: Option<mpsc::Sender<String>>,
    /// What the back end has kept in the private data.
    pub backend_private: Value,
    /// The text of the lock that it holds while it runs.
    pub lock: Option<Text>,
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
        let handler = self.pipeline.handler();
        let dialect = handler.dialect_for(target.kind, target.name, method);
        let respelled = (dialect.numbers != Numbers::Exact).then(|| {
            let block = self.pipeline.settings().block();
            block.to_handler(&settings.value, dialect.numbers, &PathRef::Root).ok()
        });
        Dispatch {
            dialect,
            session: self,
            target,
            method,
            timeout: target.schema.timeout(operation, object),
            params: Params {
                type_name: target.name.clone(),
                provider: respelled.flatten().unwrap_or_else(|| settings.value.clone()),
                ..Params::default()
            },
            secrets: settings.secrets.clone(),
            progress: None,
            backend_private: Value::Null,
            lock: None,
        }
    }
}

impl<'a> Dispatch<'a> {
    fn handler_form(&mut self, object: &Value) -> Result<Option<Value>, Diagnostic> {
        let (block, numbers) = (self.target.block(), self.dialect.numbers);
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
            let converted = schema.block.to_handler(&meta, self.dialect.numbers, &PathRef::Root);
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
        let Dispatch { session, target, method, params, dialect, .. } = self;
        let answers_secrets =
            target.kind == Some(Kind::Ephemeral) || target.block().contains(Contains::SECRET);
        let mut context = CallContext::new(target.name.clone(), self.secrets, answers_secrets);
        context.cancelled = session.stop.lock().child_token();
        context.engine_gone = session.left.clone();
        context.connection = session.settings.lock().connection.clone();
        context.progress = self.progress;
        context.backend_private = self.backend_private.into();
        let schema = &session.pipeline.schema;
        context.provider = format_smolstr!("{}/{}", schema.name, schema.version);
        let block = target.schema.block.clone();
        context.merge_states =
            Some(Box::new(move |earlier, later| merge_reports(&block, earlier, later)));
        let call = Call { method, kind: target.kind, params, context: Arc::new(context) };

        let (handler, began) = (session.pipeline.handler(), Instant::now());
        let mut result = match session.pipeline.locks.take(self.lock, &call.context).await {
            Ok(_held) => call_until(handler, &call, self.timeout).await,
            Err(stopped) => Err(stopped),
        };
        session.pipeline.count(&call, began.elapsed(), result.is_err());
        diagnostics.extend(refuse_large_private(&call, &mut result));
        let reported = call.context.reported();
        call.context.finish(|secrets| {
            let answered = result.iter().flat_map(|answer| {
                let items = answer.items.iter().map(|item| &item.0);
                answer.state.iter().chain(&answer.planned).chain(items)
            });
            answered.chain(&reported.state).for_each(|state| learn_secrets(secrets, target, state));
        });

        let finished = Finished { target, call, dialect, result, is_of_stub: false };
        if let Ok(answer) = &finished.result {
            diagnostics.extend(answer.warnings.iter().take(MAX_WARNINGS).map(|warning| {
                let message = Diagnostic::error(
                    finished.scrub(&warning.message),
                    finished.scrub(&warning.detail),
                );
                message.into_warning().at(&warning.path, target.block())
            }));
            if answer.warnings.len() > MAX_WARNINGS {
                let summary = format!("The handler of {} gave more warnings", target.name);
                let detail = format!("Those past the limit of {MAX_WARNINGS} were left out.");
                diagnostics.push(Diagnostic::error(summary, detail).into_warning());
            }
            diagnostics.extend(
                answer.faults.iter().take(MAX_FAULTS).map(|fault| finished.unusable(fault)),
            );
        }
        finished
    }
}

/// Drops new private data that is past its limit, so that the object can still be stored.
fn refuse_large_private(
    call: &Call,
    result: &mut Result<Answer, HandlerError>,
) -> Option<Diagnostic> {
    let is_too_large = |private: &mut Value| {
        call.params.private.as_ref() != Some(private)
            && json::to_string(private).len() > MAX_PRIVATE_BYTES
    };
    let was_reported = call.context.refuse_private(is_too_large);
    let answered = result.as_mut().ok().and_then(|answer| answer.private.take_if(is_too_large));
    (was_reported || answered.is_some()).then(|| {
        let summary = format!("The private data of {} was not stored", call.params.type_name);
        let limit = ByteSize(MAX_PRIVATE_BYTES);
        Diagnostic::error(
            summary,
            format!("It is past the limit of {limit}. Keep large content outside state."),
        )
    })
}

fn learn_secrets(secrets: &mut Secrets, target: Target, object: &Value) {
    match target.kind {
        Some(Kind::Ephemeral) => secrets.add_all(object),
        _ => secrets.add(target.block(), object),
    }
}
