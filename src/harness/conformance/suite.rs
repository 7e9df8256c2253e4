//! All the cases of one resource type.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail};

use super::{
    case::{Case, Step},
    generate::Generator,
    life::{Halt, Life},
    lookups::Lookups,
    options::{Check, Progress},
    pinned::Pinned,
    pins::Pins,
    resource::{Object, Resource},
    rule::CaseError,
    shrink::simpler_cases,
};
use crate::{
    backends::rest::part,
    lifecycle,
    schema::{Contains, ImportId, Kind},
    value::{Text, Value},
};

/// For each case that is asked for, how many may be refused before the run gives up.
const DISCARDS_PER_CASE: usize = 20;
const CHANGES_PER_CASE: usize = 2;
/// Shrinking stops when it has left this many objects behind.
const MOST_ABANDONED: usize = 8;

/// The cases of one type.
pub struct Suite<'a, 'b> {
    life: &'a mut Life<'b>,
    resource: Resource,
    pinned: Pinned,
    generator: Generator,
}

/// What came of the cases so far.
#[derive(Default)]
struct Tally {
    passed: usize,
    discarded: usize,
    imported: usize,
    read_as_data: usize,
    never_read: BTreeSet<Text>,
}

/// A case, cut off after the step that broke a rule.
struct Failure {
    case: Case,
    broken: CaseError,
}

impl Tally {
    fn pass(&mut self, lookups: Lookups) {
        self.passed += 1;
        self.imported += usize::from(lookups.is_imported);
        self.read_as_data += usize::from(lookups.is_read_as_data);
        self.never_read.extend(lookups.never_read);
    }
}

impl Failure {
    fn new(mut case: Case, broken: CaseError, steps: usize) -> Failure {
        case.truncate(steps);
        Failure { case, broken }
    }
}

impl<'a, 'b> Suite<'a, 'b> {
    /// Makes the objects that the type's pins refer to. `waiting` are the types that refer to this one.
    pub async fn prepare(
        life: &'a mut Life<'b>,
        pins: &Pins,
        name: &Text,
        waiting: &[&Text],
    ) -> Result<Suite<'a, 'b>> {
        if waiting.contains(&name) {
            bail!("the pins of {name} lead back to itself; pin a value instead");
        }
        let type_name = (Some(Kind::Resource), name.clone());
        let resource = Resource::of(&life.engine.catalog, name)?;
        for other in pins.referents(&type_name) {
            if !life.engine.alive.iter().any(|made| made.0.name == *other) {
                let waiting = [waiting, &[name]].concat();
                Box::pin(Suite::prepare(life, pins, other, &waiting)).await?.make_one().await?;
            }
        }
        let pinned = pins.resolve(&type_name, &|other, attribute| {
            let made = life.engine.alive.iter().find(|made| made.0.name == *other);
            let names: Vec<Text> = attribute.split('.').map(Text::from).collect();
            made.map(|made| part(&made.1.state, &names).clone()).unwrap_or_default()
        })?;
        // Each type has its own sequence, so that a seed means the same when one type is run alone.
        let mix = |seed: u64, byte| seed.wrapping_mul(257) ^ u64::from(byte);
        let seed = name.bytes().fold(life.options.seed, mix).wrapping_add(waiting.len() as u64);
        Ok(Suite { life, resource, pinned, generator: Generator::new(seed) })
    }

    /// Creates an ordinary object, and leaves it.
    async fn make_one(&mut self) -> Result<()> {
        let name = self.resource.name.clone();
        let failed = |why: String| anyhow!("can't make the {name} that a pin refers to: {why}");
        let mut refusal = String::new();
        for attempt in 0..10 * DISCARDS_PER_CASE {
            self.generator.is_plain = attempt == 0;
            let step = Step { config: self.config(None)?, unknown: Vec::new() };
            match self.life.validate(&self.resource, std::slice::from_ref(&step)).await {
                Err(Halt::Refused(why)) => refusal = why,
                _ => {
                    let applied = self.life.apply(&self.resource, &Object::default(), &step).await;
                    return applied.map_err(|broken| failed(broken.detail));
                }
            }
        }
        Err(failed(refusal))
    }

    /// Runs the cases, and sums them up. The error is the report of a failure.
    pub async fn run(mut self, progress: &dyn Fn(Progress)) -> Result<String> {
        let (wanted, mut tally) = (self.life.options.cases as usize, Tally::default());
        let (mut refusal, mut shown) = (String::new(), None);
        while tally.passed < wanted && tally.discarded < wanted.saturating_mul(DISCARDS_PER_CASE) {
            if shown.replace(tally.passed) != Some(tally.passed) {
                progress(Progress::Case(tally.passed));
            }
            self.generator.is_plain = tally.passed + tally.discarded == 0;
            let case = self.case().await?;
            match self.life.run(&self.resource, &case).await {
                Ok(lookups) => tally.pass(lookups),
                Err(Halt::Refused(why)) => (tally.discarded, refusal) = (tally.discarded + 1, why),
                Err(Halt::CaseError(broken, steps)) => {
                    let (number, mut failure) =
                        (tally.passed + 1, Failure::new(case, broken, steps));
                    if self.life.options.shrinks > 0 {
                        progress(Progress::Found(format!(
                            "shrinking case {number}, in which {}",
                            failure.broken
                        )));
                    }
                    let is_simplest = self.shrink(&mut failure, progress).await;
                    bail!(self.report(number, &failure, is_simplest));
                }
                Err(Halt::Interrupted) => bail!("interrupted"),
            }
        }
        let Tally { passed, discarded, .. } = tally;
        if passed < wanted.div_ceil(2) {
            bail!(
                "too few cases: {passed} of {wanted} ran, and {discarded} were discarded by the \
                 provider's validation, the last with:\n{refusal}\n\
                 Pin what it refuses: --pin {}.ATTRIBUTE=VALUE",
                self.resource.name
            );
        }
        Ok(self.summary(&tally))
    }

    fn summary(&self, tally: &Tally) -> String {
        let Tally { passed, discarded, imported, read_as_data, never_read } = tally;
        let Resource { name, schema, .. } = &self.resource;
        let mut summary = format!("{passed} cases passed, {discarded} discarded");
        let is_refused = schema.as_ref().is_some_and(|s| s.import_id == Some(ImportId::Refused));
        summary += &match imported {
            _ if !self.life.checks(Check::Import) => String::new(),
            _ if is_refused => "; it has no import".into(),
            0 => "; import not checked, since none succeeded by ID or identity".into(),
            _ if imported < passed => format!("; {imported} imported"),
            _ => String::new(),
        };
        let has_data = self.life.engine.catalog.schema(Some(Kind::Data), name).is_some();
        summary += &match read_as_data {
            _ if !self.life.options.reads_data || !has_data => String::new(),
            0 => "; data source not checked, since the resource lacks what it asks for".into(),
            _ => format!("; {read_as_data} read as data"),
        };
        for attribute in never_read {
            summary += &format!(
                "\n  {attribute}: an import leaves it out. If no read gives it, add `unreadable = true` to it."
            );
        }
        summary
    }

    /// A configuration that passes terrashim's own validation: a new one, or `old` with some changes.
    fn config(&mut self, old: Option<&Value>) -> Result<Value> {
        let (block, pinned) = (&self.resource.block, &self.pinned);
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
            let is_valid = lifecycle::validate(block, &config).errors.is_empty();
            if Some(&config) != old && is_valid && !self.resource.has_blank_name(&config) {
                break;
            }
        }
        // Where no change can be sent, the object stays as it is.
        Ok(old.filter(|_| self.resource.has_blank_name(&config)).cloned().unwrap_or(config))
    }

    fn step(&mut self, old: Option<&Value>) -> Result<Step> {
        let config = self.config(old)?;
        let rng = &mut self.generator.rng;
        let set = config.children().iter().enumerate().filter(|(_, value)| !value.is_null());
        let is_known = self.generator.is_plain || !self.life.checks(Check::Unknown);
        let has_unknowns = !is_known && rng.u8(..3) == 0;
        let seeded = set.filter(|_| has_unknowns).map(|(index, _)| (index, rng.u64(..)));
        let unknown = seeded.filter(|(_, seed)| seed.is_multiple_of(3));
        Ok(Step { unknown: unknown.collect(), config })
    }

    async fn case(&mut self) -> Result<Case> {
        let mut case = vec![self.step(None)?];
        let tries = if self.life.checks(Check::Update) { 3 * CHANGES_PER_CASE } else { 0 };
        if tries == 0 || self.life.validate(&self.resource, &case).await.is_err() {
            return Ok(case);
        }
        // A change that is refused costs only itself.
        for _ in 0..tries {
            let old = case[case.len() - 1].config.clone();
            let step = self.step(Some(&old))?;
            if step.config != old
                && !matches!(
                    self.life.validate(&self.resource, std::slice::from_ref(&step)).await,
                    Err(Halt::Refused(_))
                )
            {
                case.push(step);
            }
            if case.len() > CHANGES_PER_CASE {
                break;
            }
        }
        Ok(case)
    }

    /// Makes `failure` simpler while it breaks the same rule. Says whether nothing was left to try.
    async fn shrink(&mut self, failure: &mut Failure, progress: &dyn Fn(Progress)) -> bool {
        let most_abandoned = self.life.engine.abandoned.len() + MOST_ABANDONED;
        let (mut tried, mut runs) = (Vec::new(), 0);
        'simpler: loop {
            for candidate in simpler_cases(&failure.case, &self.resource.block, &self.pinned) {
                if runs >= self.life.options.shrinks
                    || self.life.engine.abandoned.len() >= most_abandoned
                    || self.life.stop.is_cancelled()
                {
                    return false;
                }
                if tried.contains(&candidate) {
                    continue;
                }
                tried.push(candidate.clone());
                // A case that is refused makes no object, and so doesn't count.
                if self.life.validate(&self.resource, &candidate).await.is_err() {
                    continue;
                }
                progress(Progress::Shrinking(runs));
                runs += 1;
                if let Err(Halt::CaseError(again, steps)) =
                    self.life.run(&self.resource, &candidate).await
                    && again.rule == failure.broken.rule
                {
                    *failure = Failure::new(candidate, again, steps);
                    continue 'simpler;
                }
            }
            return true;
        }
    }

    fn report(
        &self,
        number: usize,
        Failure { case, broken }: &Failure,
        is_simplest: bool,
    ) -> String {
        let Resource { name, block, .. } = &self.resource;
        let mut report = format!("case {number} failed: {broken}\n");
        for (index, step) in case.iter().enumerate() {
            let heading = if index == 0 { "Apply" } else { "Then apply" };
            report +=
                &format!("\n# {heading}:\n{}\n", step.to_hcl(name, block, &self.pinned.indexes()));
        }
        let seed = self.life.options.seed;
        report += &format!("\nTo run it again, add: --seed {seed} --resource {name}");
        if !is_simplest {
            report += "\nShrinking stopped early, so a simpler case may fail too; see --shrink.";
        }
        report + broken.rule.hint()
    }
}
