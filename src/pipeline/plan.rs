//! Planning a managed resource.

use super::{Outcome, Request, Session, Target, apply::really_changed, private::Private};
use crate::{
    handler::Method,
    lifecycle::{self, HookAnswer, Leniency, Phase, rules, server_default},
    schema::{Attribute, Contains, Diagnostic, Hook},
    value::{Path, Step, Text, Value},
};

impl Session {
    /// Plans a create or an update. A null configuration plans a delete.
    pub async fn plan(&self, target: Target<'_>, request: &Request) -> Outcome {
        let mut outcome = Outcome { private: request.private.clone(), ..Outcome::default() };
        if request.config.is_null() {
            return outcome;
        }
        let steps = self.plan_into(&mut outcome, target, request).await;
        outcome.ending(steps)
    }

    async fn plan_into(
        &self,
        outcome: &mut Outcome,
        target: Target<'_>,
        request: &Request,
    ) -> Result<(), Diagnostic> {
        let (block, prior) = (target.block(), &request.prior);
        let private = Private::decode_for(block, &request.private)?;
        let config = self.with_defaults(target, &request.config)?;
        let leniency = Leniency {
            zero_is_unset: !private.has_real_zeros,
            unfilled: &private.unfilled,
            is_imported: private.is_imported,
            omits_empty: target.schema.omits_empty == Some(true),
        };
        let replacements = |leniency| {
            lifecycle::replacements(block, prior, &config, leniency).map_err(|fault| {
                target.invalid(&format!("{} can't be planned", target.name), &fault)
            })
        };
        let to_plan = server_default::mark_removed(block, &config, prior, &private.configured);
        outcome.state = lifecycle::plan(block, prior, &to_plan);
        outcome.replace = replacements(leniency)?;
        if target.schema.has(Hook::Plan) {
            // In a replacement, the engine hands over the private data of the old object.
            let own = if prior.is_null() { Private::default() } else { private.clone() };
            Box::pin(self.ask_plan_hook(outcome, target, request, &to_plan, own)).await?;
        }
        if outcome.replace.is_empty() && !prior.is_null() && !private.unfilled.is_empty() {
            let first_values = replacements(Leniency { unfilled: &[], ..leniency })?;
            for name in &private.unfilled {
                let path = Path::attribute(name.clone());
                let warning = first_unreadable(target, name, prior, &config)
                    .or_else(|| first_values.contains(&path).then(|| only_stored(target, &path)));
                outcome.diagnostics.extend(warning);
            }
        }
        if outcome.replace.is_empty() && !prior.is_null() && outcome.state != *prior {
            Box::pin(self.check_update(outcome, target, request, &private)).await?;
        }
        let faults = rules::check_plan(block, prior, &request.config, &outcome.state);
        let summary = || format!("The plan for {} breaks the engine's rules", target.name);
        outcome.diagnostics.extend(faults.iter().map(|fault| target.invalid(&summary(), fault)));
        Ok(())
    }

    /// Has a back end that makes an API's requests say whether they can carry out the update.
    async fn check_update(
        &self,
        outcome: &mut Outcome,
        target: Target<'_>,
        Request { prior, config, .. }: &Request,
        private: &Private,
    ) -> Result<(), Diagnostic> {
        let (block, planned) = (target.block(), &outcome.state);
        let handler = self.pipeline.handler();
        if !handler.dialect_for(target.kind, target.name, Method::CheckUpdate).is_the_api {
            return Ok(());
        }
        let cleared = server_default::Cleared::find(block, planned, prior, &private.configured);
        let mut changed = really_changed(target, [prior, planned], private, &cleared).1;
        // The first value after an import may be the one that the object has.
        changed.retain(|name| {
            !private.unfilled.contains(name)
                || prior.get(name).is_some_and(|own| !own.contains(&Value::is_absent))
        });
        let call = self.dispatch(target, Method::CheckUpdate, &Value::Null);
        let mut call = call.config(config)?.prior(prior)?.planned(planned)?;
        call.params.changed = Some(changed);
        call.send(&mut outcome.diagnostics).await.answer().map(drop)
    }

    async fn ask_plan_hook(
        &self,
        outcome: &mut Outcome,
        target: Target<'_>,
        request: &Request,
        config: &Value,
        mut private: Private,
    ) -> Result<(), Diagnostic> {
        let (block, prior, planned) = (target.block(), &request.prior, outcome.state.clone());
        let call = self
            .dispatch(target, Method::Plan, &Value::Null)
            .extras(private.for_handler(), &request.meta);
        let call = call.config(&request.config)?.prior(prior)?.planned(&planned)?;
        let finished = call.send(&mut outcome.diagnostics).await;
        if finished.is_unsupported() {
            return Ok(());
        }
        let answer = finished.answer()?;
        let amended = match &answer.planned {
            Some(values) => {
                finished.merge_answer(&planned, values, Phase::Plan, &mut outcome.diagnostics)
            }
            None => planned.clone(),
        };
        let hook_answer =
            HookAnswer { planned: &planned, amended: &amended, unknown: &answer.unknown };
        outcome.state = lifecycle::amend_plan(block, prior, config, hook_answer)
            .map_err(|fault| finished.unusable(&fault))?;
        for path in answer.replace.iter().filter(|_| !prior.is_null()) {
            let Some((top @ Step::Attribute(_), ..)) = block.follow(path).into_iter().next() else {
                let detail =
                    format!("replace has the path {path}, which the schema lacks; fix it.");
                return Err(Diagnostic::error(
                    format!("The plan hook of {} gave an unusable answer", target.name),
                    detail,
                ));
            };
            let top = Path::from_iter([top]);
            let is_unknown = outcome.state.at(&top).is_some_and(Value::is_unknown);
            if (is_unknown || prior.at(path) != outcome.state.at(path))
                && !outcome.replace.contains(&top)
            {
                outcome.replace.push(top);
            }
        }
        // The old object's private data must go back as it came, for its delete. The plan that is
        // made during apply, for the create, comes with none.
        if !prior.is_null() || request.private.is_empty() {
            private.keep(answer.private.clone());
            private.is_of_new_object = prior.is_null() && !private.handler.is_null();
            outcome.keep_private(private, block, config);
        }
        Ok(())
    }
}

/// The warning for the first value of an attribute that replaces, where no read has given one.
fn only_stored(target: Target, path: &Path) -> Diagnostic {
    let summary = format!("The value of {path} may only be stored");
    let detail = format!(
        "A change to {path} replaces a {}, but the state has no value to compare this one with, as \
         after an import. So the plan is an update, which may not reach the real object. If that has \
         another value, apply with -replace and the object's address.",
        target.name
    );
    Diagnostic::error(summary, detail).into_warning().at(path, target.block())
}

/// The warning for the first value of an `unreadable` attribute in `name`, if `config` has one.
fn first_unreadable(
    target: Target,
    name: &Text,
    prior: &Value,
    config: &Value,
) -> Option<Diagnostic> {
    let block = target.block();
    let attribute = block.attribute(name).filter(|own| own.contains(Contains::UNREADABLE))?;
    let gains = |wanted: &dyn Fn(&Attribute) -> bool| {
        let count = |object: &Value| {
            let alone = block.object(|index, own| match own.name == *name {
                true => object.child(index).clone(),
                false => Value::Null,
            });
            lifecycle::values_of(block, &alone, Contains::UNREADABLE, wanted).len()
        };
        count(config) > count(prior)
    };
    if !gains(&Attribute::is_unreadable) {
        return None;
    }
    let fate = match attribute.replace || gains(&|own| own.is_unreadable() && own.replace) {
        true => {
            "It can't be changed in place, so the configured value will only be stored. If the \
            real object has another, apply with -replace and the object's address."
        }
        false => "So the plan is an update, which sends the configured value.",
    };
    let detail = format!("The API never gives it back, so the import left it null. {fate}");
    let warning = Diagnostic::error(format!("The value of {name} can't be compared"), detail);
    Some(warning.into_warning().at(&Path::attribute(name.clone()), block))
}
