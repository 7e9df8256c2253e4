//! The experiments on one type: what is known of it, its objects, and their parents.

use std::{collections::BTreeMap, convert::identity, sync::Arc, time::Duration};

use super::{
    facts::{self, Fact},
    findings::Findings,
    guard::over,
    lab::{Lab, Reply, Stored},
    members::{Body, Member, Names, Sources, along, member_of, nested},
    sandbox::{Halt, Result, Sandbox},
    search::Obstacle,
    sweep::Sweep,
    trials::A_LITTLE_LATER,
};
use crate::{
    backends::rest::part,
    harness::conformance::{PREFIX, Pin, fill},
    manifest::{OVERRIDE_FILE, source::Source, syntax::parse_file},
    schema::{Block, Globs},
    value::{Text, Value},
};

/// How long a change may take to show, at an API that was seen to be slow.
const LAG: Duration = Duration::from_secs(5);

/// How often a body that the API has accepted before is sent, until its failure ends the type.
pub const TRIES_OF_A_GOOD_BODY: usize = 3;

/// What other types must have, beyond their least, to be parents of this one.
pub type Needs = BTreeMap<Text, Body>;

/// What is known of one type.
#[derive(Clone)]
pub struct Subject {
    pub name: Text,
    pub lab: Arc<Lab>,
    pub facts: Vec<Fact>,
    pub members: Vec<Member>,
    /// The fewest members that the API accepts.
    pub least: Body,
    pub needs: Needs,
    /// A change takes a while to show in reads.
    pub lags: bool,
    /// A deleted object can be read for a while.
    pub lingers: bool,
    /// What is left for a person. It has nothing that differs from run to run.
    pub notes: Vec<String>,
}

/// What lasts from one type to the next.
pub struct Bench {
    pub sandbox: Arc<Sandbox>,
    pub sources: Sources,
    /// The types that `--resource` names.
    pub named: Vec<Text>,
    /// The probe fails without credentials, so a refusal of one object says something of that.
    pub has_sound_probe: bool,
    /// The types for which a body was sought.
    pub subjects: BTreeMap<Text, std::result::Result<Subject, Obstacle>>,
    /// What may exist, though it can't be shown to be this run's.
    pub possible_leftovers: Vec<String>,
    /// The number in each unique name, by the object and the member that have it.
    pub serials: BTreeMap<(usize, Names), usize>,
    pub objects: usize,
}

pub struct Study<'a> {
    pub bench: &'a mut Bench,
    pub subject: Subject,
    /// The state of the one object of each type that is referred to.
    parents: BTreeMap<Text, Value>,
    /// The number of the first entry in the journal that may be this study's.
    first_entry: u64,
    /// terrashim's own error in the last create or update.
    pub error: Option<String>,
    pub findings: Findings,
}

/// An object that exists.
#[derive(Clone)]
pub struct Made {
    /// It decides the object's unique names.
    pub number: usize,
    pub body: Body,
    pub config: Value,
    pub stored: Stored,
    /// The state that its create gave.
    pub created: Value,
    /// The last read of it, as JSON and as the back end decodes that. They are null if it failed.
    pub json: Value,
    pub answer: Value,
}

impl Made {
    /// Whether the last read found it.
    pub fn is_read(&self) -> bool {
        !self.answer.is_null()
    }
}

impl<'a> Study<'a> {
    pub fn new(bench: &'a mut Bench, subject: Subject) -> Study<'a> {
        let first_entry =
            bench.sandbox.journal.lock().entries.last().map_or(0, |last| last.number + 1);
        Study {
            bench,
            subject,
            parents: BTreeMap::new(),
            first_entry,
            error: None,
            findings: Findings::default(),
        }
    }

    pub fn lab(&self) -> Arc<Lab> {
        self.subject.lab.clone()
    }

    pub fn block(&self) -> Arc<Block> {
        self.subject.lab.block().clone()
    }

    pub fn note(&mut self, note: String) {
        if !self.subject.notes.contains(&note) {
            self.subject.notes.push(note);
        }
    }

    /// The type with its facts so far, for which reads are repeated for `appears_within`.
    pub fn load(&self, appears_within: Option<Duration>) -> Option<Lab> {
        let layer = facts::to_hcl(&self.subject.name, &self.subject.facts);
        Lab::load(&self.bench.sandbox, &self.subject.name, &layer, appears_within).ok()
    }

    /// Reads the type again, and says whether its facts go together.
    pub fn reload(&mut self) -> bool {
        let lab = self.load(Some(if self.subject.lags { LAG } else { Duration::ZERO }));
        lab.map(|lab| self.subject.lab = Arc::new(lab)).is_some()
    }

    /// Takes `fact` as true from here on, unless its key is set already or can't stand there.
    pub fn learn(&mut self, fact: Fact) -> bool {
        if self.subject.facts.iter().any(|known| known.name() == fact.name()) {
            return false;
        }
        if self.is_users_own(&fact) {
            self.note(format!("{OVERRIDE_FILE} sets {}, but {}", fact.name(), fact.evidence));
            return false;
        }
        self.subject.facts.push(fact);
        self.reload() || self.subject.facts.pop().is_none()
    }

    /// Takes back the last fact, which did not help.
    pub fn unlearn(&mut self) {
        self.subject.facts.pop();
        self.reload();
    }

    /// Takes back all that was learned since the facts were `facts`.
    pub fn go_back_to(&mut self, facts: Vec<Fact>) {
        self.subject.facts = facts;
        self.reload();
    }

    fn is_users_own(&self, fact: &Fact) -> bool {
        let (excerpts, name, mut is_set) =
            (&self.bench.sandbox.excerpts, &self.subject.name, false);
        let all = excerpts.common.iter().chain(excerpts.by_name.get(name).into_iter().flatten());
        for text in all.filter_map(|excerpt| excerpt.text_in(OVERRIDE_FILE)) {
            _ = parse_file(&Arc::new(Source::verbatim(text)), ".", identity, |top| {
                let mut own = top.blocks.iter().filter(|block| block.keyword == fact.keyword());
                is_set |= own.any(|block| {
                    Globs::new(block.labels.clone()).matches(name) && fact.is_set_in(block)
                });
            });
        }
        is_set
    }

    /// Whether an update of the member at `names` would replace the object.
    pub fn is_fixed(&self, names: &[Text]) -> bool {
        along(&self.block(), names).iter().any(|attribute| attribute.replace)
    }

    /// What the last read of `made` gave for the member at `names`.
    pub fn seen(&self, made: &Made, names: &[Text]) -> Value {
        member_of(&self.block(), &self.subject.lab.convert(&made.answer).0, names).clone()
    }

    /// A number that no object has had.
    pub fn new_number(&mut self) -> usize {
        self.bench.objects += 1;
        self.bench.objects
    }

    /// The configuration that `body` gives the object `number`. It makes the parents that are missing.
    pub async fn config(&mut self, body: &Body, number: usize) -> Result<Value> {
        self.config_of(&self.block(), body, number).await
    }

    async fn config_of(&mut self, block: &Block, body: &Body, number: usize) -> Result<Value> {
        for parent in body.values().flat_map(Pin::referents) {
            Box::pin(self.make_parent(parent)).await?;
        }
        let Bench { serials, sandbox, .. } = &mut *self.bench;
        let mut unique = |names: &Names, pin: &Pin| {
            let count = serials.len();
            let serial = *serials.entry((number, names.clone())).or_insert(count);
            let digits =
                [1296, 36, 1].map(|place| char::from_digit((serial / place % 36) as u32, 36));
            let run = sandbox.mark.chars().skip(PREFIX.len());
            let token: String = run.chain(digits.into_iter().flatten()).collect();
            pin.map(&|value| fill(value, &token))
        };
        let look_up = |parent: &Text, handle: &Text| {
            let names: Names = handle.split('.').map(Text::from).collect();
            self.parents.get(parent).map(|state| part(state, &names).clone()).unwrap_or_default()
        };
        let mut values = Vec::new();
        for attribute in block.attributes() {
            let pin = nested(body, attribute, std::slice::from_ref(&attribute.name), &mut unique);
            // What doesn't fit is left out, and so refused with the other faults of a configuration.
            let value = pin.and_then(|pin| pin.choices(attribute, &look_up).ok()?.pop());
            values.push(value.unwrap_or_else(|| attribute.absent()));
        }
        Ok(block.object(|index, _| values[index].clone()))
    }

    async fn make_parent(&mut self, name: &Text) -> Result<()> {
        if self.parents.contains_key(name) {
            return Ok(());
        }
        let failed = || Halt::Type(format!("it needs a {name}, which can't be made"));
        let Some(Ok(Subject { lab, mut least, .. })) = self.bench.subjects.get(name).cloned()
        else {
            return Err(failed());
        };
        least.extend(self.subject.needs.get(name).cloned().unwrap_or_default());
        for _ in 0..TRIES_OF_A_GOOD_BODY {
            let number = self.new_number();
            let config = self.config_of(lab.block(), &least, number).await?;
            let applied = lab.apply(&Stored::default(), &config).await?;
            if applied.error.is_none() {
                self.parents.insert(name.clone(), applied.stored.state);
                return Ok(());
            }
            tokio::time::sleep(A_LITTLE_LATER).await;
        }
        Err(failed())
    }

    /// Makes an object of `body`. It is given if it exists, even where the rest of its create failed.
    pub async fn create(&mut self, body: &Body) -> Result<(Reply, Option<Made>)> {
        let number = self.new_number();
        self.create_as(body, number).await
    }

    pub async fn create_as(&mut self, body: &Body, number: usize) -> Result<(Reply, Option<Made>)> {
        let config = self.config(body, number).await?;
        let applied = self.lab().apply(&Stored::default(), &config).await?;
        self.error = applied.error;
        if applied.stored.state.is_null() {
            return Ok((applied.reply, None));
        }
        let (created, json, answer) = (applied.stored.state.clone(), Value::Null, Value::Null);
        let mut made = Made {
            number,
            body: body.clone(),
            config,
            stored: applied.stored,
            created,
            json,
            answer,
        };
        self.look(&mut made).await;
        Ok((applied.reply, Some(made)))
    }

    pub async fn update(&mut self, made: &mut Made, body: &Body) -> Result<Reply> {
        let config = self.config(body, made.number).await?;
        let applied = self.lab().apply(&made.stored, &config).await?;
        (made.stored, self.error) = (applied.stored, applied.error);
        if let Reply::Accepted = applied.reply {
            (made.body, made.config) = (body.clone(), config);
        }
        if applied.reply.complaint().is_none_or(|complaint| complaint.status != 0) {
            let before = made.answer.clone();
            self.look(made).await;
            self.note_survivors(&before, &made.answer);
        }
        Ok(applied.reply)
    }

    /// Refreshes `made`, and says whether it was found.
    pub async fn look(&mut self, made: &mut Made) -> bool {
        let (lab, began) = (self.lab(), std::time::Instant::now());
        loop {
            let sighting = lab.guard.look(&made.stored.state).await.ok().flatten();
            (made.json, made.answer) =
                sighting.map(|seen| (seen.json, seen.answer)).unwrap_or_default();
            if made.is_read() {
                let refreshed = lab.refreshed(&made.stored.state, &made.answer);
                made.stored.state = lab.guard.with_address_of(&refreshed, &made.stored.state);
            }
            if made.is_read() || !self.subject.lags || began.elapsed() > LAG {
                return made.is_read();
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// The state that a refresh gives `made`, if the API has taken its configuration.
    pub fn settled(&self, made: &Made) -> Value {
        self.subject.lab.refreshed(&over(&made.stored.state, &made.config), &made.answer)
    }

    /// Deletes `made`. What that leaves is in the journal.
    pub async fn discard(&mut self, made: Option<Made>) -> Result<()> {
        match made {
            Some(made) => self.lab().apply(&made.stored, &Value::Null).await.map(drop),
            None => Ok(()),
        }
    }

    /// Deletes all that this study has made, with the parents.
    pub async fn tidy(&mut self) -> Result<()> {
        let known = self.bench.subjects.values().flatten().chain([&self.subject]);
        let sandbox = self.bench.sandbox.clone();
        let mut sweep = Sweep::new(&sandbox).using(known.map(|subject| subject.lab.guard.clone()));
        sweep.once(|entry| entry.number >= self.first_entry && !entry.is_deleted).await?;
        self.bench.possible_leftovers.append(&mut sweep.possible_leftovers);
        self.parents.clear();
        // An API may give the IDs of these parents to the next ones.
        sandbox.listings.lock().retain(|(name, in_url), _| {
            let members = self
                .bench
                .subjects
                .get(name)
                .and_then(|own| own.as_ref().ok())
                .unwrap_or(&self.subject);
            let is_parent = |name: &Text| {
                members.least.get(&vec![name.clone()]).is_none_or(|pin| !pin.referents().is_empty())
            };
            !in_url.fields().is_some_and(|fields| fields.names().iter().any(is_parent))
        });
        Ok(())
    }
}
