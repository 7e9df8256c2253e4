//! A call that has ended: the state in its answer, or the words for its failure.

use super::Target;
use crate::{
    handler::{Answer, Call, Cause, Checkpoint, Dialect, HandlerError, Method},
    lifecycle::{AnswerSource, Interpretation, Phase, reconcile, warnings},
    schema::{Diagnostic, Numbers},
    value::{Value, ValueError},
};

/// How the error of a create ends when its fate is unknown.
const MAY_EXIST: &str = "The object may exist all the same. If it does, import it.";

/// A call that has ended.
pub(super) struct Finished<'a> {
    pub target: Target<'a>,
    pub call: Call,
    pub dialect: Dialect,
    pub result: Result<Answer, HandlerError>,
    /// It read an object of which there was only an import's stub.
    pub is_of_stub: bool,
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

    /// Whether this is a create that got no answer and reported nothing.
    pub fn may_exist(&self) -> bool {
        let is_unanswered = matches!(&self.result, Err(error) if error.cause == Cause::NoAnswer);
        self.call.method == Method::Create && is_unanswered && self.reported().state.is_none()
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
            let ending = if self.may_exist() { MAY_EXIST } else { "" };
            let parts = [more, &self.scrub(&failure.detail), &self.scrub(&place), ending];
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
        let (method, name) = (self.call.method.name(), self.target.name);
        let summary = match self.dialect.is_the_api {
            true => format!("The API's answer to the {method} of {name} is unusable"),
            false => format!("The {method} handler of {name} gave an unusable answer"),
        };
        self.explain(&summary, fault)
    }

    /// A warning about the answer.
    pub fn warning(&self, summary: &str, warning: &ValueError) -> Diagnostic {
        self.explain(summary, warning).into_warning()
    }

    fn explain(&self, summary: &str, fault: &ValueError) -> Diagnostic {
        let mut diagnostic = self.target.invalid(summary, &self.target.with_advice(fault));
        // The answer may have a secret in an attribute that isn't marked as one.
        diagnostic.detail = self.scrub(&diagnostic.detail);
        diagnostic
    }

    fn reading(&self) -> Interpretation {
        let source = match self.call.method {
            Method::Read if !self.is_of_stub => AnswerSource::Read,
            Method::Read | Method::Import | Method::List => AnswerSource::FirstRead,
            Method::Create | Method::Update | Method::Delete | Method::Data | Method::Open => {
                AnswerSource::Response
            }
            _ => AnswerSource::Handler,
        };
        // An import hook need give only what the read needs.
        let is_whole = source != AnswerSource::Handler && self.call.method != Method::Import;
        let omits_empty = is_whole && self.target.schema.omits_empty == Some(true);
        Interpretation {
            source,
            omits_empty,
            ignore_unknown_keys: self.dialect.ignore_unknown_keys,
        }
    }

    /// Lays `answer` over `base`, and adds an error for each part that is unusable.
    pub fn merge_answer(
        &self,
        base: &Value,
        answer: &Value,
        phase: Phase,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Value {
        let (block, Dialect { numbers, ignore_unknown_keys, .. }) =
            (self.target.block(), self.dialect);
        if numbers == Numbers::WideAsStrings {
            let warnings = warnings::passed_through_a_float(block, base, answer).into_iter();
            diagnostics.extend(
                warnings.map(|d| self.warning("The handler may have rounded an integer", &d)),
            );
        }
        if ignore_unknown_keys {
            let warning = warnings::left_in_an_envelope(block, answer);
            diagnostics.extend(
                warning.map(|d| self.warning("Nothing of the handler's answer was used", &d)),
            );
        }
        let reconciled = reconcile(block, base, answer, phase, self.reading());
        let unnormalized = warnings::without_normal_form(block, &reconciled.value).into_iter();
        diagnostics.extend(unnormalized.map(|d| self.warning("A value has no normal form", &d)));
        diagnostics.extend(reconciled.faults.iter().map(|fault| self.unusable(fault)));
        diagnostics.extend(reconciled.rounded.iter().map(|fault| {
            let error = self.target.invalid("The handler rounded an integer", fault);
            if self.call.method == Method::Read { error.into_warning() } else { error }
        }));
        reconciled.value
    }
}
