//! Creating, updating and deleting. Whatever fails, what exists stays in state.

use super::{
    Outcome, Request, Session, Target, answer::Finished, locks::lock_of, private::Private,
};
use crate::{
    handler::Method,
    lifecycle::{
        self, AnswerSource, Interpretation, Phase, rules,
        server_default::{Cleared, configured_places},
    },
    schema::{Block, Contains, Diagnostic, has_errors},
    value::{Path, PathRef, Step, Text, Value, ValueError},
};

impl Session {
    /// Carries out a plan.
    pub async fn apply(&self, target: Target<'_>, request: &Request) -> Outcome {
        let mut outcome = Outcome::unchanged(request);
        let steps = self.apply_into(&mut outcome, target, request).await;
        outcome.ending(steps)
    }

    async fn apply_into(
        &self,
        outcome: &mut Outcome,
        target: Target<'_>,
        request: &Request,
    ) -> Result<(), Diagnostic> {
        let (block, Request { prior, planned, config, .. }) = (target.block(), request);
        let mut private = Private::decode_for(block, &request.private)?;
        if std::mem::take(&mut private.is_of_new_object) && !prior.is_null() {
            // The engine gives the delete of a replacement what was planned for the create.
            private = Private::default();
        }
        let cleared = Cleared::find(block, planned, prior, &private.configured);
        let (method, changed) = match (prior.is_null(), planned.is_null()) {
            (true, true) => return Ok(()),
            (true, false) => (Method::Create, Vec::new()),
            (false, true) => (Method::Delete, Vec::new()),
            (false, false) => (Method::Update, changed_or_cleared(block, prior, planned, &cleared)),
        };
        if method == Method::Update
            && changed.is_empty()
            && planned.is_wholly_known()
            && changes_timeouts(block, request)
        {
            outcome.state = planned.clone();
            return Ok(());
        }
        self.require_settings(&format!("{} was left as it is", target.name))?;

        let timed = if method == Method::Delete { prior } else { planned };
        let mut call =
            self.dispatch(target, method, timed).extras(private.for_handler(), &request.meta);
        if method != Method::Delete {
            call = call.config(config)?.planned(planned)?;
        }
        if method != Method::Create {
            call = call.prior(prior)?;
        }
        call.params.changed = (method == Method::Update).then(|| changed.clone());
        call.backend_private = private.backend.clone();
        call.params.cleared.clone_from(&cleared.paths);
        let locked = if method == Method::Create { planned } else { prior };
        let settings = self.settings.lock().configured.clone();
        call.lock = lock_of(target.schema, locked, &settings).map_err(|fault| {
            target.invalid(&format!("{} was left as it is", target.name), &fault)
        })?;
        let finished = call.send(&mut outcome.diagnostics).await;
        let reported = finished.reported();
        private.keep(reported.private);
        private.backend = finished.call.context.backend_private.lock().clone();
        if method == Method::Create && (finished.result.is_ok() || reported.state.is_some()) {
            private.note_creation(target.schema);
        }

        let diagnostics = &mut outcome.diagnostics;
        match finished.answer() {
            Ok(_) if method == Method::Delete => {
                (outcome.state, outcome.private) = Default::default();
                return Ok(());
            }
            Ok(answer) => {
                let object = finished.object().ok();
                let has_no_state = match &answer.state {
                    None => {
                        method == Method::Create
                            && reported.state.is_none()
                            && !planned.is_wholly_known()
                    }
                    Some(_) => object.is_none(),
                };
                diagnostics.extend(has_no_state.then(|| finished.no_state()));
                outcome.may_exist = has_no_state && method == Method::Create;
                let state = finished.with_checkpoints(object.cloned());
                outcome.state = complete(&finished, block, request, &state, diagnostics);
                let unchanged = cleared.unchanged(block, &outcome.state, prior);
                diagnostics.extend(unchanged.into_iter().map(|path| not_reset(target, path)));
                private.keep(answer.private.clone());
            }
            Err(_) if method == Method::Update && finished.is_unsupported() => {
                outcome.state = update_in_state_only(target, request, &private, &cleared)?;
            }
            Err(failure) => {
                diagnostics.push(failure);
                outcome.may_exist = finished.may_exist();
                if let Some(state) = &reported.state {
                    let base = if method == Method::Create { planned } else { prior };
                    outcome.state = finished.merge_answer(base, state, Phase::Read, diagnostics);
                }
                // What the call sent may have arrived, and what it cleared may not have.
                private.configured.extend(configured_places(block, config, &outcome.state));
                private.has_real_zeros |= method == Method::Create
                    && lifecycle::holds_replaceable_zero(block, &outcome.state);
                outcome.keep_private(private, block, config);
                return Ok(());
            }
        }
        private.is_imported = false;
        private.configured = configured_places(block, config, &outcome.state);
        private.unfilled.retain(|name| !changed.contains(name));
        private.has_real_zeros = lifecycle::holds_replaceable_zero(block, &outcome.state);
        outcome.keep_private(private, block, config);
        Ok(())
    }
}

/// The top-level attributes that `planned` changes, or in which it clears something.
fn changed_or_cleared(
    block: &Block,
    prior: &Value,
    planned: &Value,
    cleared: &Cleared,
) -> Vec<Text> {
    let mut names = lifecycle::changed(block, prior, planned);
    for path in &cleared.paths {
        if let [Step::Attribute(name), ..] = path.steps() {
            names.push(name.clone());
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

fn not_reset(target: Target, path: Path) -> Diagnostic {
    let problem = "this was removed from the configuration, and still has its old value. Unless \
        that is the API's own default, the API takes null for no change; give the attribute a \
        default in place of server_default";
    let fault = ValueError { path, ..ValueError::new(&PathRef::Root, problem) };
    target.invalid(&format!("A value of {} was not reset", target.name), &fault).into_warning()
}

fn changes_timeouts(block: &Block, request: &Request) -> bool {
    let mut attributes = block.attributes().iter().enumerate();
    attributes.any(|(i, attribute)| {
        attribute.internal && request.prior.child(i) != request.planned.child(i)
    })
}

/// The state after a mutation that succeeded, with an error for each rule that its answer breaks.
fn complete(
    finished: &Finished,
    block: &Block,
    Request { prior, planned, .. }: &Request,
    answer: &Value,
    diagnostics: &mut Vec<Diagnostic>,
) -> Value {
    let phase = if prior.is_null() { Phase::Apply } else { Phase::Update };
    let state = finished.merge_answer(planned, answer, phase, diagnostics);
    let (state, lost) = lifecycle::fill_unanswered(block, prior, &state);
    // A remote that omits what is empty leaves out a value that has become so.
    if !has_errors(diagnostics) && finished.target.schema.omits_empty != Some(true) {
        let summary = format!("The update of {} lost a computed value", finished.target.name);
        diagnostics.extend(lost.iter().map(|value| finished.warning(&summary, value)));
    }
    let state = match finished.dialect.is_the_api {
        true => hold_to_plan(finished, planned, state, diagnostics),
        false => state,
    };
    let mut faults = rules::check_not_null(block, &state);
    if faults.is_empty() {
        faults = rules::check_result(block, planned, &state);
    }
    diagnostics.extend(faults.iter().map(|fault| finished.unusable(fault)));
    state
}

/// `state`, but with the planned value and a warning wherever it contradicts the plan.
fn hold_to_plan(
    finished: &Finished,
    planned: &Value,
    state: Value,
    diagnostics: &mut Vec<Diagnostic>,
) -> Value {
    let (block, name) = (finished.target.block(), finished.target.name);
    let faults = rules::check_result(block, planned, &state);
    if faults.is_empty() {
        return state;
    }
    let summary = format!("The API changed a value of {name}, and the planned one was stored");
    for fault in faults {
        // Where a habit fits, its advice takes the place of this.
        let problem = "the plan has {} but the answer has {}. If the API only respells it, give it \
            normalize or a custom_type; if the API chooses it, give it a default or make it \
            computed; if it is elsewhere in the answer, say where with from";
        let fault = ValueError { problem: problem.into(), ..fault };
        diagnostics.push(finished.warning(&summary, &fault));
    }
    lifecycle::keep_plan(block, planned, &state)
}

/// The plan as the remote has it now, and the attributes in which that is not as planned. Null
/// against empty is no change to a remote.
pub(super) fn really_changed(
    target: Target,
    [prior, planned]: [&Value; 2],
    private: &Private,
    cleared: &Cleared,
) -> (Value, Vec<Text>) {
    // An import took the remote's word for what it adds, and has no value for what it hides.
    let source = if private.is_imported { AnswerSource::Response } else { AnswerSource::Handler };
    let omits_empty = target.schema.omits_empty == Some(true);
    let reading = Interpretation { source, omits_empty, ..Interpretation::default() };
    let kept = lifecycle::reconcile(target.block(), planned, prior, Phase::Apply, reading).value;
    let changed = changed_or_cleared(target.block(), &kept, planned, cleared);
    (kept, changed)
}

/// An update for a handler that has none. It can store a change only where none is due remotely:
/// null against empty, or a change to a `replace` attribute that planning chose not to replace for.
fn update_in_state_only(
    target: Target,
    request: &Request,
    private: &Private,
    cleared: &Cleared,
) -> Result<Value, Diagnostic> {
    let (block, Request { prior, planned, .. }) = (target.block(), request);
    let (kept, really_changed) = really_changed(target, [prior, planned], private, cleared);
    let needs_handler = |name: &&Text| {
        let is_first_value = prior.get(name).is_some_and(|value| value.children().is_empty());
        block.attribute(name).is_some_and(|attribute| {
            !(attribute.replace || (is_first_value && attribute.contains(Contains::REPLACE)))
        })
    };
    let stuck: Vec<&str> = really_changed.iter().filter(needs_handler).map(Text::as_str).collect();
    if stuck.is_empty() {
        return Ok(block.object(|index, attribute| {
            match really_changed.contains(&attribute.name) {
                true => planned.child(index).without_unknowns(),
                false => kept.child(index).clone(),
            }
        }));
    }
    let detail = format!(
        "The configuration changes {}, and the handler has no update. Write one, or mark {0} with replace.",
        stuck.join(", ")
    );
    Err(Diagnostic::error(format!("{} can't be updated in place", target.name), detail))
}
