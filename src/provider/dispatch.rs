//! One call to the handler: its values, its deadline, its retries, and the words for its failure.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until, timeout},
};

use super::{Session, Target};
use crate::{
    handler::{
        Answer, Call, CallContext, Cause, Checkpoint, Dialect, Handler, HandlerError, Method,
        Params,
    },
    lifecycle::{Phase, fill_defaults, reconcile, warnings},
    schema::{Contains, Diagnostic, Kind, Numbers, Secrets},
    value::{PathRef, Value, ValueError},
};

/// How long a handler has after its deadline, to stop and say what exists.
const GRACE_AFTER_DEADLINE: Duration = Duration::from_secs(10);
/// How long a call that changes nothing is waited for after Stop.
const GRACE_AFTER_STOP: Duration = Duration::from_secs(1);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// How the error of a create ends when its fate is unknown.
pub const MAY_EXIST: &str = "The object may exist all the same. If it does, import it.";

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

/// A call that has ended.
pub(super) struct Finished<'a> {
    target: Target<'a>,
    call: Call,
    dialect: Dialect,
    pub result: Result<Answer, HandlerError>,
}

impl Session {
    /// The sensitive values among the provider's settings.
    pub fn secrets(&self) -> Secrets {
        self.settings.lock().secrets.clone()
    }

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

/// Calls the handler, again while it says that is safe, until `limit` has passed.
async fn call_until(
    handler: &dyn Handler,
    call: &Call,
    limit: Duration,
) -> Result<Answer, HandlerError> {
    let (deadline, cancelled) = (Instant::now() + limit, &call.context.cancelled);
    let mut backoff = FIRST_BACKOFF;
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
            () = sleep_until(deadline) => {
                cancelled.cancel();
                let silent = HandlerError::new(Cause::NoAnswer, "the handler timed out", "");
                let result = timeout(GRACE_AFTER_DEADLINE, attempt).await.unwrap_or(Err(silent));
                let late = format!("Its deadline of {limit:?} passed. Give it longer in timeouts.");
                return result.map_err(|failure| adding(failure, &late));
            }
        };
        let (failure, wait) = match result {
            Err(failure @ HandlerError { cause: Cause::Retryable(asked), .. }) => {
                (failure, asked.unwrap_or_default().max(backoff))
            }
            other => return other,
        };
        if call.method == Method::Create && call.context.reported().state.is_some() {
            return Err(adding(
                failure,
                "It was not tried again, because it had reported an object.",
            ));
        }
        if wait >= deadline.saturating_duration_since(Instant::now()) {
            return Err(adding(
                failure,
                &format!("It can't be tried again within its deadline of {limit:?}."),
            ));
        }
        call.context
            .log(tracing::Level::INFO, &format!("trying again in {wait:?}: {}", failure.message));
        if call.context.while_wanted(tokio::time::sleep(wait)).await.is_none() {
            return Err(adding(failure, "The run was stopped before it could be tried again."));
        }
        backoff = (backoff * 2).min(LONGEST_BACKOFF);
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

impl Finished<'_> {
    pub fn scrub(&self, text: &str) -> String {
        self.call.context.scrub(text)
    }

    /// What the handler said exists, before it answered or failed.
    pub fn reported(&self) -> Checkpoint {
        self.call.context.reported()
    }

    /// `state`, and whatever checkpoints reported that it leaves out.
    pub fn with_checkpoints(&self, state: Option<Value>) -> Value {
        // A state that is no object must reach conversion, which names its fault.
        if let Some(state) =
            state.as_ref().filter(|s| s.fields().is_none() && self.reported().state.is_none())
        {
            return state.clone();
        }
        self.call.context.report(Checkpoint { state, private: None });
        self.reported().state.unwrap_or_default()
    }

    /// Whether the handler lacks the method.
    pub fn is_unsupported(&self) -> bool {
        self.result.as_ref().is_err_and(|failure| failure.cause == Cause::NoSuchMethod)
    }

    /// The answer, or the error that the user reads.
    pub fn answer(&self) -> Result<&Answer, Diagnostic> {
        self.result.as_ref().map_err(|failure| {
            let (method, name) = (self.call.method.name(), self.target.name);
            let message = match self.scrub(&failure.message) {
                message if message.trim().is_empty() => "the handler gave no reason".into(),
                message => message,
            };
            let (first_line, more) = message.split_once('\n').unwrap_or((&message, ""));
            let place = if failure.path.is_root() {
                String::new()
            } else {
                format!("At {}.", failure.path)
            };
            let doubt = match (failure.cause, self.call.method) {
                (Cause::NoAnswer, Method::Create) if self.reported().state.is_none() => MAY_EXIST,
                _ => "",
            };
            let parts = [more, &self.scrub(&failure.detail), &self.scrub(&place), doubt];
            let detail: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
            Diagnostic::error(
                format!("{method} of {name} failed: {first_line}"),
                detail.join("\n\n"),
            )
            .at(&failure.path, self.target.block())
        })
    }

    /// The answer's `state`, which must be there, though it may be null.
    pub fn state(&self) -> Result<&Value, Diagnostic> {
        // An empty list means null inside an object. Here it must not pass for gone, or unchanged.
        let state = self.answer()?.state.as_ref().filter(|state| state.items() != Some(&[]));
        state.ok_or_else(|| self.no_state())
    }

    /// The answer's `state`, which must be an object.
    pub fn object(&self) -> Result<&Value, Diagnostic> {
        Some(self.state()?).filter(|state| !state.is_null()).ok_or_else(|| self.no_state())
    }

    pub fn no_state(&self) -> Diagnostic {
        let ending = match self.call.method {
            Method::Read => ", or {\"state\": null} if the object is gone.".into(),
            Method::Data => ", or an error if nothing matches.".into(),
            Method::Create => format!(". {MAY_EXIST}"),
            _ => ".".into(),
        };
        let summary = format!(
            "The {} handler of {} gave no state",
            self.call.method.name(),
            self.target.name
        );
        Diagnostic::error(summary, format!("It must answer {{\"state\": {{…}}}}{ending}"))
    }

    /// An error for a fault in the answer.
    pub fn unusable(&self, fault: &ValueError) -> Diagnostic {
        let summary = format!(
            "The {} handler of {} gave an unusable answer",
            self.call.method.name(),
            self.target.name
        );
        self.explain(&summary, fault)
    }

    fn explain(&self, summary: &str, fault: &ValueError) -> Diagnostic {
        let mut diagnostic = self.target.invalid(summary, fault);
        // The answer may have a secret in an attribute that isn't marked as one.
        diagnostic.detail = self.scrub(&diagnostic.detail);
        diagnostic
    }

    /// Lays `answer` over `base`, and adds an error for each part that is unusable.
    pub fn merge_answer(
        &self,
        base: &Value,
        answer: &Value,
        phase: Phase,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Value {
        let (block, Dialect { numbers, ignore_unknown_keys }) = (self.target.block(), self.dialect);
        let warn = |summary: &str, doubt| self.explain(summary, &doubt).into_warning();
        if numbers == Numbers::WideAsStrings {
            let warnings = warnings::passed_through_a_float(block, base, answer).into_iter();
            diagnostics
                .extend(warnings.map(|d| warn("The handler may have rounded an integer", d)));
        }
        if ignore_unknown_keys {
            let doubt = warnings::left_in_an_envelope(block, answer);
            diagnostics.extend(doubt.map(|d| warn("Nothing of the handler's answer was used", d)));
        }
        let reconciled = reconcile(block, base, answer, phase, ignore_unknown_keys);
        diagnostics.extend(reconciled.faults.iter().map(|fault| self.unusable(fault)));
        diagnostics.extend(reconciled.rounded.iter().map(|fault| {
            let error = self.target.invalid("The handler rounded an integer", fault);
            if self.call.method == Method::Read { error.into_warning() } else { error }
        }));
        reconciled.value
    }
}
