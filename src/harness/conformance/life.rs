//! Takes one case through create, read, plan, update, import, delete and read.

use tokio_util::sync::CancellationToken;

use super::{
    Check,
    case::Step,
    engine::{CaseError, Engine, Object, Plan, Resource},
};
use crate::{
    client::published::name_object,
    harness::fields::text_of,
    lifecycle::{looks_rounded, rules::check_result},
    schema::Contains,
    value::{PathRef, Value, ValueError},
};

/// The rule that a provider with no remote to ask always breaks.
pub const STILL_THERE: &str = "a deleted object is still there";
/// The rule that is broken when an attribute must be real and isn't.
pub const CREATE_FAILED: &str = "the create failed";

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
    /// The checks to leave out.
    pub skipped: &'a [Check],
    /// Ends the run at the next step, which is never in the middle of a call.
    pub stop: CancellationToken,
}

impl Life<'_> {
    /// Runs a case, and deletes what it made however it ends. Says whether an import was checked.
    pub async fn run(&mut self, resource: &Resource, case: &[Step]) -> Result<bool, Halt> {
        let others = self.engine.alive.len();
        let outcome = self.live(resource, case).await;
        self.clean_up(others).await;
        outcome
    }

    /// Deletes all but the `kept` oldest objects.
    pub async fn clean_up(&mut self, kept: usize) {
        while self.engine.alive.len() > kept {
            _ = self.destroy().await;
        }
    }

    /// Fails if the provider's validation refuses the step.
    pub async fn validate(&mut self, resource: &Resource, step: &Step) -> Result<(), Halt> {
        let veiled = (!step.unknown.is_empty()).then(|| step.veiled(&resource.block));
        for config in veiled.iter().chain([&step.config]) {
            if let Some(refusal) = self.engine.refusal(resource, config).await? {
                return Err(Halt::Refused(refusal));
            }
        }
        Ok(())
    }

    async fn live(&mut self, resource: &Resource, case: &[Step]) -> Result<bool, Halt> {
        for step in case {
            self.validate(resource, step).await?;
        }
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
        let is_imported =
            !self.skipped.contains(&Check::Import) && self.import(resource, &object).await?;
        self.destroy().await?;
        Ok(is_imported)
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
            let object = name_object(&resource.name, &resource.block, &applied.state);
            self.engine.alive.pop();
            _ = self.engine.delete(resource, &applied).await;
            self.engine
                .abandoned
                .push(format!("{object}: it was made, but the provider can't find it"));
            let is_rounded = applied.state.get("id").is_some_and(looks_rounded);
            let hint = if is_rounded { "; its id looks rounded through a float" } else { "" };
            return Err(CaseError {
                rule: "an object is gone right after its apply",
                detail: format!("the read of {object} found nothing{hint}"),
            });
        }
        let identifies = |index: usize| {
            let attribute = &resource.block.attributes()[index];
            attribute.is_handler_computed() && (attribute.name == "id" || attribute.identity)
        };
        let renamed =
            changes(&applied.state, &read.state, "the apply gave {}, but the read gives {}");
        let renamed: Vec<_> = renamed
            .into_iter()
            .filter(|change| identifies(change.0))
            .map(|change| change.1)
            .collect();
        resource.hold("an object's ID changed", &renamed)?;
        if let Some(last) = self.engine.alive.last_mut() {
            last.1 = read.clone();
        }

        let plan = self.engine.plan(resource, &read, config).await?;
        let planned =
            changes(&read.state, &plan.object.state, "the read gives {}, but the plan has {}");
        // Once anything changes, computed values turn unknown. They are a consequence, and not the cause.
        let (unknown, known): (Vec<_>, Vec<_>) = planned
            .into_iter()
            .map(|change| change.1)
            .partition(|fault| fault.values[1].is_unknown());
        resource.hold(
            "the plan after an apply is not empty",
            if known.is_empty() { &unknown } else { &known },
        )?;
        Ok(read)
    }

    /// Says whether the object could be imported. Only a provider's documentation knows its ids' form.
    async fn import(&mut self, resource: &Resource, object: &Object) -> Result<bool, CaseError> {
        let id = object.state.get("id").and_then(text_of);
        let mut is_imported = false;
        let ways = [(id, None), (None, object.identity.clone())];
        for (id, identity) in ways.into_iter().filter(|way| way.0.is_some() || way.1.is_some()) {
            let Some(stub) = self.engine.import(resource, id, identity).await? else { continue };
            let read = self.engine.read(resource, &stub).await.ok();
            let Some(read) = read.filter(|read| !read.state.is_null()) else { continue };
            let differs = |(index, _): &(usize, ValueError)| {
                let attribute = &resource.block.attributes()[*index];
                // Another provider may fill in defaults that nothing here knows about.
                let is_exact = self.engine.catalog.full.is_some()
                    && !attribute.contains(
                        Contains::SEMANTIC_EQUALITY | Contains::DYNAMIC | Contains::DEFAULT,
                    );
                (is_exact || attribute.name == "id")
                    && contradict(object.state.child(*index), read.state.child(*index))
            };
            let found =
                changes(&object.state, &read.state, "the state has {}, but the import gives {}");
            let faults: Vec<_> = found.into_iter().filter(differs).map(|change| change.1).collect();
            resource.hold("an import gives another object", &faults)?;
            is_imported = true;
        }
        Ok(is_imported)
    }

    /// Deletes the newest object, and sees that it is gone.
    async fn destroy(&mut self) -> Result<(), CaseError> {
        let Some((resource, object)) = self.engine.alive.last().cloned() else { return Ok(()) };
        let named = name_object(&resource.name, &resource.block, &object.state);
        let destroyed = async {
            self.engine.delete(&resource, &object).await?;
            if !self.skipped.contains(&Check::Gone)
                && !self.engine.read(&resource, &object).await?.state.is_null()
            {
                return Err(CaseError {
                    rule: STILL_THERE,
                    detail: format!("the read of {named} still finds it"),
                });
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
    let rule = "the final plan is inconsistent with the first";
    if last.replaces {
        return Err(CaseError { rule, detail: "an update became a replacement".into() });
    }
    let mut faults = check_result(&resource.block, &first.object.state, &last.object.state);
    // The others are about unknowns, which a plan may have.
    faults.retain(|fault| fault.values.len() == 2 && !last.is_legacy);
    faults.iter_mut().for_each(|fault| {
        fault.problem = "the first plan has {}, but the final plan has {}".into()
    });
    resource.hold(rule, &faults)
}

/// The attributes that differ, each with its index, and with the innermost part that differs.
fn changes(before: &Value, after: &Value, problem: &str) -> Vec<(usize, ValueError)> {
    fn innermost(a: &Value, b: &Value, at: &PathRef, problem: &str) -> ValueError {
        let is_alike = match (a, b) {
            (Value::Object(a), Value::Object(b)) | (Value::Map(a), Value::Map(b)) => {
                a.names() == b.names()
            }
            _ => false,
        };
        let pairs = a.children().iter().zip(b.children()).enumerate();
        match pairs
            .filter(|(_, (a, b))| is_alike && a != b)
            .min_by_key(|(_, (_, b))| b.is_unknown())
        {
            Some((index, (x, y))) => innermost(x, y, &at.child(a, index), problem),
            None => ValueError::new(at, problem).showing(a).showing(b),
        }
    }
    let pairs =
        before.children().iter().zip(after.children()).enumerate().filter(|(_, (a, b))| a != b);
    pairs
        .map(|(index, (a, b))| {
            (index, innermost(a, b, &PathRef::Root.child(before, index), problem))
        })
        .collect()
}

/// Whether two values disagree where both say something. An import need not fill in everything.
fn contradict(a: &Value, b: &Value) -> bool {
    match (a, b) {
        _ if a == b || a.is_absent() || b.is_absent() => false,
        _ if a.children().is_empty() || a.children().len() != b.children().len() => true,
        (Value::Set(a), Value::Set(b)) => a.iter().any(|a| b.iter().all(|b| contradict(a, b))),
        _ => a.children().iter().zip(b.children()).any(|(a, b)| contradict(a, b)),
    }
}
