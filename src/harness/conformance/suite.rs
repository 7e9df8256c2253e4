//! All the cases of one resource type.

use anyhow::{Error, Result, anyhow, bail};

use super::{
    Check, Conformance,
    case::{Case, Step},
    engine::{CaseError, Object, Resource},
    generate::{Generator, Pinned},
    life::{CREATE_FAILED, Halt, Life, STILL_THERE},
    pins::{Pin, Pins},
    shrink::simpler_cases,
};
use crate::{
    harness::settings::fit,
    lifecycle,
    schema::{Contains, Kind},
    value::{Text, Value},
};

/// For each case that is asked for, how many may be refused before the run gives up.
const DISCARDS_PER_CASE: usize = 20;
const CHANGES_PER_CASE: usize = 2;
const MOST_SHRINKS: usize = 400;
/// Shrinking stops when it has left this many objects behind.
const MOST_ABANDONED: usize = 8;

/// The cases of one type, and what came of them.
pub struct Suite<'a, 'b> {
    options: &'a Conformance,
    life: &'a mut Life<'b>,
    resource: Resource,
    pinned: Vec<(usize, Value)>,
    generator: Generator,
    discarded: usize,
}

fn interrupted() -> Error {
    anyhow!("interrupted")
}

impl<'a, 'b> Suite<'a, 'b> {
    /// Makes the objects that the type's pins refer to. `waiting` are the types that refer to this one.
    pub async fn prepare(
        options: &'a Conformance,
        life: &'a mut Life<'b>,
        pins: &Pins,
        name: &Text,
        waiting: &[&Text],
    ) -> Result<Suite<'a, 'b>> {
        if waiting.contains(&name) {
            bail!("the pins of {name} lead back to itself; pin a value instead");
        }
        let type_name = (Some(Kind::Resource), name.clone());
        let catalog = life.engine.catalog.clone();
        let resource = Resource {
            name: name.clone(),
            block: catalog.block(&type_name)?,
            version: catalog.version(&type_name),
        };
        let mut pinned = Vec::new();
        for (attribute, pin) in pins.of(&type_name) {
            let Some(index) = resource.block.position(attribute) else { continue };
            let value = match pin {
                Pin::Value(value) => value.clone(),
                Pin::Reference(other, source) => {
                    if !life.engine.alive.iter().any(|made| made.0.name == *other) {
                        let waiting = [waiting, &[name]].concat();
                        let mut suite =
                            Box::pin(Suite::prepare(options, life, pins, other, &waiting)).await?;
                        suite.make_one().await?;
                    }
                    let made = life.engine.alive.iter().find(|made| made.0.name == *other);
                    let value = made.and_then(|made| made.1.state.get(source));
                    fit(&resource.block.attributes()[index], value.unwrap_or(&Value::Null))?
                }
            };
            pinned.push((index, value));
        }
        // Each type has its own sequence, so that a seed means the same when one type is run alone.
        let seed =
            name.bytes().fold(options.seed, |seed, byte| seed.wrapping_mul(257) ^ u64::from(byte));
        let seed = seed.wrapping_add(waiting.len() as u64);
        Ok(Suite { options, life, resource, pinned, generator: Generator::new(seed), discarded: 0 })
    }

    /// Creates an ordinary object, and leaves it.
    async fn make_one(&mut self) -> Result<()> {
        let name = self.resource.name.clone();
        let failed = |why: String| anyhow!("can't make the {name} that a pin refers to: {why}");
        let mut refusal = String::new();
        for attempt in 0..10 * DISCARDS_PER_CASE {
            self.generator.is_plain = attempt == 0;
            let step = Step { config: self.config(None)?, unknown: Vec::new() };
            match self.life.validate(&self.resource, &step).await {
                Err(Halt::Refused(why)) => refusal = why,
                _ => {
                    let applied = self.life.apply(&self.resource, &Object::default(), &step).await;
                    return applied.map_err(|broken| failed(broken.detail));
                }
            }
        }
        Err(failed(refusal))
    }

    /// Runs the cases. The error is the report of a failure.
    pub async fn run(mut self, progress: &dyn Fn(&str, usize)) -> Result<String> {
        let (wanted, mut passed, mut imported) = (self.options.cases, 0, 0);
        let (mut refusal, mut shown) = (String::new(), None);
        while passed < wanted && self.discarded < wanted.saturating_mul(DISCARDS_PER_CASE) {
            if shown.replace(passed) != Some(passed) {
                progress(&self.resource.name, passed);
            }
            self.generator.is_plain = passed + self.discarded == 0;
            let case = self.case().await?;
            match self.life.run(&self.resource, &case).await {
                Ok(is_imported) => {
                    (passed, imported) = (passed + 1, imported + usize::from(is_imported))
                }
                Err(Halt::Refused(why)) => (self.discarded, refusal) = (self.discarded + 1, why),
                Err(Halt::CaseError(broken, steps)) => {
                    let (case, broken) =
                        self.shrink(case[..steps.min(case.len())].to_vec(), broken).await;
                    bail!(self.failure(passed + 1, &case, &broken));
                }
                Err(Halt::Interrupted) => return Err(interrupted()),
            }
        }
        let discarded = self.discarded;
        if passed < wanted.div_ceil(2) {
            bail!(
                "too few cases: {passed} of {wanted} ran, and {discarded} were discarded by the provider's validation, \
                 the last with:\n{refusal}\nPin what it refuses: --pin {}.ATTRIBUTE=VALUE",
                self.resource.name
            );
        }
        let imports = match imported {
            _ if self.options.skipped.contains(&Check::Import) => String::new(),
            0 => "; import not checked, since none succeeded by id or identity".into(),
            _ if imported < passed => format!("; {imported} imported"),
            _ => String::new(),
        };
        Ok(format!("{passed} cases passed, {discarded} discarded{imports}"))
    }

    /// A configuration that passes terrashim's own validation: a new one, or `old` with some changes.
    fn config(&mut self, old: Option<&Value>) -> Result<Value> {
        let (block, pinned): (_, &Pinned) = (&self.resource.block, &self.pinned);
        let mut config = Value::Null;
        for _ in 0..50 {
            let fresh = self.generator.config(block, pinned).map_err(|attribute| {
                anyhow!("can't find a value that the validators of {attribute} allow; pin the attribute that holds it with --pin")
            })?;
            config = old.map_or(fresh.clone(), |old| {
                let rng = &mut self.generator.rng;
                // An update in place is where most faults are, and any replacement would hide it.
                let may_replace = rng.u8(..4) == 0;
                let is_open = |index: &usize| {
                    may_replace || !block.attributes()[*index].contains(Contains::REPLACE)
                };
                let mut differing: Vec<usize> = (0..old.children().len())
                    .filter(|i| old.child(*i) != fresh.child(*i))
                    .filter(is_open)
                    .collect();
                rng.shuffle(&mut differing);
                differing.truncate(if rng.bool() { 1 } else { usize::MAX });
                old.map_children(|index, value| {
                    if differing.contains(&index) { fresh.child(index) } else { value }.clone()
                })
            });
            if Some(&config) != old && lifecycle::validate(block, &config).errors.is_empty() {
                break;
            }
        }
        Ok(config)
    }

    fn step(&mut self, old: Option<&Value>) -> Result<Step> {
        let config = self.config(old)?;
        let rng = &mut self.generator.rng;
        let set = config.children().iter().enumerate().filter(|(_, value)| !value.is_null());
        let is_known = self.generator.is_plain || self.options.skipped.contains(&Check::Unknown);
        let has_unknowns = !is_known && rng.u8(..3) == 0;
        let seeded = set.filter(|_| has_unknowns).map(|(index, _)| (index, rng.u64(..)));
        let unknown = seeded.filter(|(_, seed)| seed.is_multiple_of(3));
        Ok(Step { unknown: unknown.collect(), config })
    }

    async fn case(&mut self) -> Result<Case> {
        let mut case = vec![self.step(None)?];
        let tries =
            if self.options.skipped.contains(&Check::Update) { 0 } else { 3 * CHANGES_PER_CASE };
        if tries == 0 || self.life.validate(&self.resource, &case[0]).await.is_err() {
            return Ok(case);
        }
        // A change that is refused costs only itself.
        for _ in 0..tries {
            let old = case[case.len() - 1].config.clone();
            let step = self.step(Some(&old))?;
            if step.config != old
                && !matches!(self.life.validate(&self.resource, &step).await, Err(Halt::Refused(_)))
            {
                case.push(step);
            }
            if case.len() > CHANGES_PER_CASE {
                break;
            }
        }
        Ok(case)
    }

    async fn shrink(&mut self, mut case: Case, mut broken: CaseError) -> (Case, CaseError) {
        let most_abandoned = self.life.engine.abandoned.len() + MOST_ABANDONED;
        let mut tried: Vec<Case> = Vec::new();
        'simpler: loop {
            for candidate in simpler_cases(&case, &self.resource.block, &self.pinned) {
                if tried.len() >= MOST_SHRINKS
                    || self.life.engine.abandoned.len() >= most_abandoned
                    || self.life.stop.is_cancelled()
                {
                    break 'simpler;
                }
                if tried.contains(&candidate) {
                    continue;
                }
                let outcome = self.life.run(&self.resource, &candidate).await;
                tried.push(candidate.clone());
                if let Err(Halt::CaseError(again, steps)) = outcome
                    && again.rule == broken.rule
                {
                    (case, broken) = (candidate[..steps.min(candidate.len())].to_vec(), again);
                    continue 'simpler;
                }
            }
            break;
        }
        (case, broken)
    }

    fn failure(&self, number: usize, case: &Case, broken: &CaseError) -> String {
        let Resource { name, block, .. } = &self.resource;
        let hidden: Vec<usize> = self.pinned.iter().map(|pin| pin.0).collect();
        let mut report = format!(
            "case {number} failed: {}\n  {}\n",
            broken.rule,
            broken.detail.replace('\n', "\n  ")
        );
        for (index, step) in case.iter().enumerate() {
            let heading = if index == 0 { "Apply" } else { "Then apply" };
            report += &format!("\n# {heading}:\n{}\n", step.to_hcl(name, block, &hidden));
        }
        report += match broken.rule {
            STILL_THERE => "\nIf this resource has no remote that could tell, pass --skip gone.",
            CREATE_FAILED => {
                "\nIf an attribute must name something real, pin it: --pin TYPE.ATTRIBUTE=VALUE.\nIf the provider needs other settings, give them: --setting NAME=VALUE."
            }
            _ => "",
        };
        report + &format!("\nTo run it again, add: --seed {} --resource {name}", self.options.seed)
    }
}
