//! Takes one case through create, read, plan, update, import, delete and read.

use tokio_util::sync::CancellationToken;

use super::{
    case::Step,
    differences::{changes, reworded},
    engine::Engine,
    lookups::Lookups,
    options::{Check, Conformance},
    resource::{Object, Plan, Resource},
    rule::{CaseError, Rule},
};
use crate::{
    lifecycle::{looks_rounded, rules::check_result},
    value::Value,
};

/// Why a case did not reach its end.
pub enum Halt {
    /// The provider's validation refused it.
    Refused(String),
    /// The provider broke a rule, after it was given this many steps.
    CaseError(CaseError, usize),
    /// The run was interrupted.
    Interrupted,
}

impl From<CaseError> for Halt {
    fn from(broken: CaseError) -> Halt {
        Halt::CaseError(broken, usize::MAX)
    }
}

/// An engine, with what the person asked of the run.
pub struct Life<'a> {
    /// The provider.
    pub engine: Engine,
    /// What was asked.
    pub options: &'a Conformance,
    /// Ends the run at the next step, which is never in the middle of a call.
    pub stop: CancellationToken,
}

impl Life<'_> {
    /// Runs a case, and deletes what it made however it ends.
    pub async fn run(&mut self, resource: &Resource, case: &[Step]) -> Result<Lookups, Halt> {
        let others = self.engine.alive.len();
        let outcome = self.live(resource, case).await;
        self.clean_up(others).await;
        outcome
    }

    /// Deletes all but the `kept` oldest objects.
    pub async fn clean_up(&mut self, kept: usize) {
        while self.engine.alive.len() > kept {
            self.refresh().await;
            _ = self.destroy().await;
        }
    }

    /// Reads the newest object, as an engine does before it destroys. Until a read has found a new
    /// object, `appears_within` would keep it from counting as gone.
    async fn refresh(&mut self) {
        let Some((resource, object)) = self.engine.alive.last().cloned() else { return };
        let read = self.engine.read(&resource, &object).await.ok();
        if let (Some(read), Some(last)) =
            (read.filter(|read| !read.state.is_null()), self.engine.alive.last_mut())
        {
            last.1 = read;
        }
    }

    /// Fails if the provider's validation refuses any of the steps.
    pub async fn validate(&mut self, resource: &Resource, steps: &[Step]) -> Result<(), Halt> {
        let with_unknowns = steps.iter().filter(|step| !step.unknown.is_empty());
        let veiled: Vec<Value> = with_unknowns.map(|step| step.veiled(&resource.block)).collect();
        for config in veiled.iter().chain(steps.iter().map(|step| &step.config)) {
            if let Some(refusal) = self.engine.refusal(resource, config).await? {
                return Err(Halt::Refused(refusal));
            }
        }
        Ok(())
    }

    async fn live(&mut self, resource: &Resource, case: &[Step]) -> Result<Lookups, Halt> {
        self.validate(resource, case).await?;
        let mut object = Object::default();
        for (index, step) in case.iter().enumerate() {
            if self.stop.is_cancelled() {
                return Err(Halt::Interrupted);
            }
            let applied = async {
                self.apply(resource, &object, step).await?;
                self.settle(resource, &step.config).await
            };
            object = applied.await.map_err(|broken| Halt::CaseError(broken, index + 1))?;
        }
        let mut lookups = Lookups::default();
        if self.checks(Check::Import) {
            lookups.import(&mut self.engine, resource, &object).await?;
        }
        if self.options.reads_data {
            lookups.read_data(&mut self.engine, resource, &object.state).await?;
        }
        self.destroy().await?;
        Ok(lookups)
    }

    /// Whether `check` is part of the run.
    pub fn checks(&self, check: Check) -> bool {
        !self.options.skipped.contains(&check)
    }

    /// Plans twice and applies, as `tofu apply` does.
    pub async fn apply(
        &mut self,
        resource: &Resource,
        prior: &Object,
        step: &Step,
    ) -> Result<(), CaseError> {
        let (veiled, mut prior) = (step.veiled(&resource.block), prior.clone());
        let mut first = self.engine.plan(resource, &prior, &veiled).await?;
        if first.replaces {
            prior = Object::default();
            first = self.engine.plan(resource, &prior, &veiled).await?;
            self.destroy().await?;
        }
        let last = self.engine.plan(resource, &prior, &step.config).await?;
        check_final_plan(resource, &first, &last)?;
        if last.object.state == prior.state {
            return Ok(());
        }
        self.engine.apply(resource, &prior.state, &last, &step.config).await
    }

    /// Reads the newest object and plans again, which must change nothing.
    async fn settle(&mut self, resource: &Resource, config: &Value) -> Result<Object, CaseError> {
        let applied = self.engine.alive.last().map(|last| last.1.clone()).unwrap_or_default();
        let mut read = self.engine.reload(resource, &applied).await?;
        if !read.state.is_null() {
            read = self.engine.read(resource, &read).await?;
        }
        if read.state.is_null() {
            let object = resource.name_of(&applied.state);
            self.engine.alive.pop();
            _ = self.engine.delete(resource, &applied).await;
            self.engine
                .abandoned
                .push(format!("{object}: it was made, but the provider can't find it"));
            let is_rounded = applied.state.get("id").is_some_and(looks_rounded);
            let hint = if is_rounded { "; its id looks rounded through a float" } else { "" };
            return Err(
                Rule::GoneAfterApply.broken(format!("the read of {object} found nothing{hint}"))
            );
        }
        let identifies = |index: usize| {
            let attribute = &resource.block.attributes()[index];
            attribute.is_handler_computed() && (attribute.name == "id" || attribute.identity)
        };
        let problem = "the apply gave {}, but the read gives {}";
        let renamed = changes(&applied.state, &read.state, problem, identifies);
        resource.hold(Rule::IdChanged, &renamed)?;
        if let Some(last) = self.engine.alive.last_mut() {
            last.1 = read.clone();
        }

        let plan = self.engine.plan(resource, &read, config).await?;
        let problem = "the read gives {}, but the plan has {}";
        let planned = changes(&read.state, &plan.object.state, problem, |_| true);
        // Once anything changes, computed values turn unknown. They are a consequence, and not the cause.
        let (unknown, known): (Vec<_>, Vec<_>) =
            planned.into_iter().partition(|fault| fault.values[1].is_unknown());
        let faults = if known.is_empty() { &unknown } else { &known };
        if let Err(mut broken) = resource.hold(Rule::PlanNotEmpty, faults) {
            let advice = resource.advice(&plan.object.state, &read.state);
            broken.detail.extend(advice.iter().map(|sentence| format!("\n{sentence}")));
            return Err(broken);
        }
        Ok(read)
    }

    /// Deletes the newest object, and sees that it is gone.
    async fn destroy(&mut self) -> Result<(), CaseError> {
        let Some((resource, object)) = self.engine.alive.last().cloned() else { return Ok(()) };
        let named = resource.name_of(&object.state);
        let destroyed = async {
            self.engine.delete(&resource, &object).await?;
            if self.checks(Check::Gone)
                && !self.engine.read(&resource, &object).await?.state.is_null()
            {
                return Err(Rule::StillThere.broken(format!("the read of {named} still finds it")));
            }
            Ok(())
        };
        let destroyed = destroyed.await;
        self.engine.alive.pop();
        if let Err(broken) = &destroyed {
            self.engine.abandoned.push(format!("{named}: {}", broken.rule));
        }
        destroyed
    }
}

/// The plan made during apply must keep all that the first one knew.
fn check_final_plan(resource: &Resource, first: &Plan, last: &Plan) -> Result<(), CaseError> {
    let rule = Rule::InconsistentFinalPlan;
    if last.replaces {
        return Err(rule.broken("an update became a replacement"));
    }
    let mut faults = check_result(&resource.block, &first.object.state, &last.object.state);
    // The others are about unknowns, which a plan may have.
    faults.retain(|fault| fault.values.len() == 2 && !last.is_legacy);
    resource.hold(rule, &reworded(faults, "the first plan has {}, but the final plan has {}"))
}
