//! Runs the experiments on one type in order, and proves the result by whole lives.

use std::{sync::Arc, time::Duration};

use super::{
    habits::agrees,
    members::{Body, Member, member_of},
    sandbox::{Halt, Result},
    study::{Study, Subject},
    whole::Bodies,
};
use crate::{
    client::catalog::Catalog,
    handler::Method,
    harness::conformance::{Conformance, Engine, Halt as LifeHalt, Life, Resource, Step},
    pipeline::Pipeline,
    schema::ImportId,
};

/// What came of a type for which a body was found.
pub struct Verdict {
    pub subject: Subject,
    /// Why it is not proven, and details that may differ from run to run.
    pub shortfall: Option<(String, String)>,
    /// Its least object has passed a whole life, and so can be a parent in `main.tf`.
    pub is_usable: bool,
    /// Two bodies whose members can each be mixed with the other's, and with the least.
    pub variants: [Body; 2],
}

impl Study<'_> {
    pub async fn conclude(mut self) -> Result<Verdict> {
        let mut variants = [(); 2].map(|()| self.subject.least.clone());
        let shortfall = self.experiment(&mut variants).await;
        self.tidy().await?;
        let shortfall = match shortfall {
            Err(Halt::Type(why)) => Some((why, String::new())),
            other => other?,
        };
        let is_usable = self.findings.has_lived;
        Ok(Verdict { subject: self.subject, shortfall, is_usable, variants })
    }

    async fn experiment(&mut self, variants: &mut [Body; 2]) -> Result<Option<(String, String)>> {
        self.try_members().await?;
        let mut kept = self.assemble().await?;
        let [full, ..] = self.bodies(&kept);
        self.retry_ignored(&full).await?;
        self.learn_fixed(&full).await?;
        self.learn_required(&full).await?;
        self.question_required().await?;
        self.learn_unique().await?;
        self.learn_order(&kept).await?;
        self.learn_paging().await?;
        self.learn_stable();
        self.note_the_rest(&kept);

        let is_updated =
            |study: &Study, own: &Member| !study.findings.members[&own.names].updated.is_empty();
        let is_read = |own: &&Member| self.findings.members[&own.names].is_readable;
        let updatable: Vec<&Member> = kept.iter().filter(|own| is_updated(self, own)).collect();
        let witness =
            updatable.iter().copied().find(is_read).or(updatable.first().copied()).cloned();
        let [_, changed, _] = self.bodies(witness.as_slice());
        let whole = self.bodies(&kept);
        for life in [&[self.subject.least.clone(), changed][..], &whole] {
            if let Some(failure) = self.live(life).await? {
                return Ok(Some(failure));
            }
            self.findings.has_lived = true;
        }
        if let Some(witness) = &witness
            && !self.sees_drift(witness).await?
        {
            return Ok(Some(("a change by someone else is not seen".into(), String::new())));
        }
        // `terrashim test` mixes values freely, and makes one object of each type that is referred to.
        kept.retain(|own| {
            let finding = &self.findings.members[&own.names];
            let is_free = !finding.is_entangled && !finding.sticks && own.off().is_none();
            let can_change = !finding.updated.is_empty() || !self.can_update(own);
            is_free
                && can_change
                && finding.values().iter().all(|value| value.referents().is_empty())
        });
        // No life so far need have removed a nested object as a whole.
        let [first, ..] = self.bodies(&kept);
        let least = self.subject.least.clone();
        let is_nested = |own: &Member| own.names.len() > 1;
        if kept.iter().any(is_nested) && self.live(&[first, least]).await?.is_some() {
            kept.retain(|own| !is_nested(own));
        }
        let [first, second, _]: Bodies = self.bodies(&kept);
        *variants = [first, second];

        let lab = self.lab();
        let is_open = |own: &&Member| self.can_update(own) && !lab.is_in_url(own);
        let has_update = !lab.declared().requests(Method::Update).is_empty()
            && self.leaves().iter().any(|own| is_open(&own));
        let why = "create, read and delete; no update was accepted";
        Ok((has_update && witness.is_none()).then(|| (why.into(), String::new())))
    }

    /// Lists the members that are in no proof, by why.
    fn note_the_rest(&mut self, kept: &[Member]) {
        let mut lists: [(&str, Vec<String>); 6] = [
            "not tried",
            "no value was accepted and read back",
            "accepted, and ignored",
            "changed only on a full object",
            "proven only alone",
            "stays as it is when removed",
        ]
        .map(|heading| (heading, Vec::new()));
        let least = self.subject.least.clone();
        for member in
            self.subject.members.clone().iter().filter(|own| !own.is_object() && !own.is_pinned)
        {
            let (finding, is_kept) =
                (self.finding(member).clone(), kept.iter().any(|own| own.names == member.names));
            let list = match () {
                () if is_kept && finding.sticks => 5,
                () if is_kept || least.contains_key(&member.names) => continue,
                () if !finding.values().is_empty() => 4,
                () if finding.needs_others => 3,
                () if finding.was_ignored => 2,
                () => usize::from(finding.was_tried),
            };
            lists[list].1.push(member.name());
        }
        for (heading, names) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            let more = names
                .len()
                .checked_sub(12)
                .filter(|more| *more > 0)
                .map(|more| format!(" and {more} more"));
            self.note(format!(
                "{heading}: {}{}",
                names[..names.len().min(12)].join(", "),
                more.unwrap_or_default()
            ));
        }
    }

    /// Whether a refresh of an old state shows a change of `member`, where a read gives that at all.
    async fn sees_drift(&mut self, member: &Member) -> Result<bool> {
        let ([first, second, _], block) = (self.bodies(std::slice::from_ref(member)), self.block());
        let start = if first == second { self.subject.least.clone() } else { first };
        if !self.finding(member).is_readable {
            return Ok(true);
        }
        let Some(mut made) = self.create(&start).await?.1 else { return Ok(false) };
        let old = made.stored.state.clone();
        self.update(&mut made, &second).await?;
        let refreshed = self.lab().refreshed(&old, &made.answer);
        let [old, refreshed] =
            [&old, &refreshed].map(|state| member_of(&block, state, &member.names));
        let is_seen =
            made.is_read() && (old.is_null() != refreshed.is_null() || !agrees(old, refreshed));
        self.discard(Some(made)).await.map(|()| is_seen)
    }

    /// Plays `bodies` as `terrashim test` plays a case, and says which rule that broke.
    async fn live(&mut self, bodies: &[Body]) -> Result<Option<(String, String)>> {
        let (number, mut steps) = (self.new_number(), Vec::new());
        for body in bodies {
            steps.push(Step { config: self.config(body, number).await?, unknown: Vec::new() });
        }
        steps.dedup();
        let is_slow = self.subject.lags || self.subject.lingers;
        let lab = self.load((!is_slow).then_some(Duration::from_secs(2)));
        let lab = lab.ok_or_else(|| Halt::Type("its keys don't go together".into()))?;
        let (schema, sandbox) =
            (lab.session.pipeline().schema().clone(), self.bench.sandbox.clone());
        let catalog = Catalog::of(schema.clone())?;
        let resource = Resource::of(&catalog, &self.subject.name)?;
        let pipeline = Pipeline::new(schema, Arc::clone(&lab.guard) as _);
        let engine = Engine::serving(pipeline, catalog, sandbox.settings.clone()).await?;
        let options = Conformance::default();
        let mut life = Life { engine, options: &options, stop: sandbox.stop.clone() };
        let outcome = life.run(&resource, &steps).await;
        life.engine.shut_down().await;
        lab.guard.refusal.lock().take().map_or(Ok(()), Err)?;
        let form = lab.declared().schema.import_form();
        Ok(match outcome {
            Ok(lookups)
                if !lookups.is_imported && form.is_some_and(|form| form != ImportId::Refused) =>
            {
                Some(("an import doesn't find it".into(), String::new()))
            }
            Ok(_) => None,
            Err(LifeHalt::Refused(why)) => Some(("its own validation refuses it".into(), why)),
            Err(LifeHalt::CaseError(broken, _)) => Some((broken.rule.to_string(), broken.detail)),
            Err(LifeHalt::Interrupted) => return sandbox.may_go_on().map(|()| None),
        })
    }
}
