//! Finds the least body that the API accepts for a type, led by its complaints.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use super::{
    borrowed::{borrow_parents, borrow_values},
    complaint::Complaint,
    facts::Fact,
    lab::{Lab, Reply},
    members::{Body, Member, complete, sets, with},
    sandbox::{Halt, Result},
    study::{Bench, Needs, Study, Subject},
};
use crate::{
    backends::rest::attributes_in,
    handler::Method,
    harness::conformance::{BLANK, Pin, formed_texts, is_naming, mark},
    schema::Shape,
    value::{Text, Value},
};

const MOST_TRIES: usize = 40;

/// Why no object of a type could be made.
#[derive(Clone)]
pub enum Obstacle {
    /// It would not be safe to try.
    Skipped(&'static str),
    /// These members need values from a person. The API's last complaint is there, if it was asked.
    NeedsExample(Vec<String>, Option<Complaint>),
    /// What went wrong, and the details, which may differ from run to run.
    Failed(String, String),
}

pub type Found<T> = Result<std::result::Result<T, Obstacle>>;

pub fn is_marked(pin: &Pin) -> bool {
    matches!(pin, Pin::Value(value) if value.as_str().is_some_and(|text| text.contains(BLANK)))
}

impl Bench {
    /// Finds the least body of `name`, and first of the types that it may refer to. `waiting` are
    /// those that refer to it.
    pub async fn prepare(&mut self, name: &Text, waiting: &[&Text]) -> Result<()> {
        if self.subjects.contains_key(name) || waiting.contains(&name) {
            return Ok(());
        }
        let subject = match self.subject(name, &[waiting, &[name]].concat()).await? {
            Ok(subject) => {
                self.sandbox.begin_type();
                let mut study = Study::new(self, subject);
                let found = study.find_least().await;
                study.tidy().await?;
                match found {
                    Err(Halt::Type(why)) => Err(Obstacle::Failed(why, String::new())),
                    found => found?.map(|()| study.subject),
                }
            }
            obstacle => obstacle,
        };
        self.subjects.insert(name.clone(), subject);
        Ok(())
    }

    async fn subject(&mut self, name: &Text, waiting: &[&Text]) -> Found<Subject> {
        let declared = self.sources.references.types.get(name);
        let Some(declared) = declared.filter(|own| own.schema.hooks.is_empty()) else {
            return Ok(Err(Obstacle::Skipped("a handler serves it")));
        };
        if declared.adopt || declared.requests(Method::Delete).is_empty() {
            return Ok(Err(Obstacle::Skipped("what an experiment did to it could not be undone")));
        }
        let lab = Lab::load(&self.sandbox, name, "", Some(Duration::ZERO))
            .map_err(anyhow::Error::from)?;
        let mut members = self.sources.members(name, lab.block());
        let has_borrowed_parent = borrow_parents(&lab, &mut members).await;
        borrow_values(&lab, &mut members);
        for member in &mut members {
            // Each would cost a parent of its own, and a large type has hundreds.
            if member.names.len() > 2 && !member.attribute.is_required() && !member.is_pinned {
                member.values.retain(|value| value.referents().is_empty());
            }
            for other in member.values.iter().flat_map(Pin::referents) {
                Box::pin(self.prepare(other, waiting)).await?;
            }
            let is_made = |other: &Text| matches!(self.subjects.get(other), Some(Ok(_)));
            member.values.retain(|value| value.referents().into_iter().all(is_made));
        }
        let least = complete(&members, Body::new());
        let is_missing = |own: &&Member| {
            own.attribute.must_be_written() && own.values.is_empty() && own.has_place_in(&least)
        };
        let missing: Vec<String> = members.iter().filter(is_missing).map(Member::name).collect();
        if !missing.is_empty() {
            return Ok(Err(Obstacle::NeedsExample(missing, None)));
        }
        let is_others = |own: &Member| {
            (own.is_pinned || has_borrowed_parent && !own.values.iter().any(is_marked))
                && own.values.iter().all(|value| value.referents().is_empty())
        };
        if !self.named.contains(name)
            && members.iter().all(|own| is_others(own) && lab.is_in_url(own))
        {
            return Ok(Err(Obstacle::Skipped(
                "it joins objects that were there before; name it with --resource",
            )));
        }
        let mut needs = Needs::new();
        for parent in least
            .values()
            .flat_map(Pin::referents)
            .filter_map(|other| self.subjects[other].as_ref().ok())
        {
            needs.extend(parent.needs.clone());
        }
        let (name, lab, facts, notes) = (name.clone(), Arc::new(lab), Vec::new(), Vec::new());
        Ok(Ok(Subject {
            name,
            lab,
            facts,
            members,
            least,
            needs,
            lags: false,
            lingers: false,
            notes,
        }))
    }
}

impl Study<'_> {
    /// Leaves in the subject a body whose object can be made, read and deleted.
    async fn find_least(&mut self) -> Found<()> {
        let (required, all_members) = (self.subject.least.clone(), self.subject.members.clone());
        self.keep_possible_references();
        let mut found = self.search(&required).await?;
        let wants_list =
            |complaint: &Complaint| complaint.names("list") || complaint.names("array");
        if let Err(Obstacle::NeedsExample(_, Some(complaint))) = &found
            && wants_list(complaint)
            && self.lab().declared().requests(Method::Create)[0].written_body().is_none()
            && self.learn(
                Fact::of_type("body", "[fields]", "a create is accepted only in a list")
                    .inside("create"),
            )
        {
            match self.search(&required).await? {
                Ok(body) => found = Ok(body),
                Err(_) => self.unlearn(),
            }
        }
        if let Err(Obstacle::NeedsExample(_, Some(complaint))) = &found
            && let Some(body) = self.add_missing_members(&required, complaint.clone()).await?
        {
            found = Ok(body);
        }
        for (parent, switch) in
            if found.is_err() { self.switches_of_parents(&required) } else { Vec::new() }
        {
            self.tidy().await?;
            let plain = self.subject.needs.clone();
            self.subject.needs.entry(parent).or_default().extend(switch);
            self.subject.members.clone_from(&all_members);
            self.keep_possible_references();
            self.bench.sandbox.begin_type();
            if let Ok(body) = self.search(&required).await? {
                found = Ok(body);
                break;
            }
            self.subject.needs = plain;
        }
        self.subject.least = match found {
            Ok(body) => body,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        self.settle_least().await.map(Ok)
    }

    /// Drops each reference to a type that needs more of its parents than this one's have.
    fn keep_possible_references(&mut self) {
        let Subject { members, needs, .. } = &mut self.subject;
        let is_possible = |other: &Text| {
            let mut theirs = self.bench.subjects[other].iter().flat_map(|other| &other.needs);
            theirs.all(|(parent, body)| needs.get(parent) == Some(body))
        };
        for member in members {
            member.values.retain(|value| value.referents().into_iter().all(is_possible));
        }
    }

    /// The flags that only a parent's create has, such as one that fills it with a first content.
    fn switches_of_parents(&self, body: &Body) -> Vec<(Text, Body)> {
        let (mut switches, mut due) = (Vec::new(), vec![body]);
        let mut visited = BTreeSet::new();
        while let Some(body) = due.pop() {
            for name in body.values().flat_map(Pin::referents).filter(|name| visited.insert(*name))
            {
                let Ok(parent) = &self.bench.subjects[name] else { continue };
                due.push(&parent.least);
                let on = Pin::Value(Value::Bool(true));
                let flags = parent.members.iter().filter(|own| {
                    own.attribute.replace
                        && own.attribute.is_unreadable()
                        && own.values.first() == Some(&on)
                });
                switches
                    .extend(flags.map(|flag| {
                        (name.clone(), Body::from([(flag.names.clone(), on.clone())]))
                    }));
            }
        }
        switches.truncate(3);
        switches
    }

    /// Whether `member` has an effect on the create. A written body may use one that is set later.
    fn reaches_create(&self, member: &Member) -> bool {
        let mut creates = self.subject.lab.declared().requests(Method::Create).iter();
        !self.is_late(member)
            || creates.any(|own| attributes_in(own.inputs()).contains(&member.names))
    }

    /// `required`, switched off, and with a name that shows whose object it is.
    pub fn first_body(&self, required: &Body) -> Body {
        let (members, lab, mut body) = (&self.subject.members, self.lab(), required.clone());
        let can_create = |own: &&Member| self.reaches_create(own);
        for member in members.iter().filter(can_create) {
            let is_address = lab.declared().address.contains(&member.names);
            let value = member.off().filter(|_| member.names.len() == 1);
            if let Some(value) = value.as_ref().or(member.values.first().filter(|_| is_address)) {
                body = with(members, &body, &member.names, value);
            }
        }
        let markable = members.iter().filter(can_create).filter(|own| {
            own.names.len() == 1
                && !own.attribute.is_unreadable()
                && own.values.first().is_some_and(is_marked)
        });
        let named = markable
            .filter(|own| is_naming(&own.attribute.name) || own.attribute.name == "description");
        match named.min_by_key(|own| own.attribute.name != "name") {
            Some(name) if !body.values().any(is_marked) => {
                with(members, &body, &name.names, &name.values[0])
            }
            _ => body,
        }
    }

    /// Follows each new complaint, and goes back where one leads nowhere.
    pub async fn search(&mut self, required: &Body) -> Found<Body> {
        let first = self.first_body(required);
        let (mut due, mut tried) = (vec![required.clone(), first.clone()], Vec::new());
        let (mut gists, mut obstacle) = (BTreeSet::new(), None);
        while let Some(body) = due.pop().filter(|_| tried.len() < MOST_TRIES) {
            if tried.contains(&body) {
                continue;
            }
            tried.push(body.clone());
            let (reply, made) = match self.create(&body).await {
                Err(Halt::Type(_)) if obstacle.is_some() => break,
                created => created?,
            };
            let Some(complaint) = reply.complaint() else {
                return match self.make_it_work(&body, made).await? {
                    Ok(()) => self.without_needless(body, &first).await.map(Ok),
                    Err(obstacle) => Ok(Err(obstacle)),
                };
            };
            self.discard(made).await?;
            if matches!(complaint.status, 401 | 405) {
                let why = format!("its create is answered with {}", complaint.status);
                return Ok(Err(Obstacle::Failed(why, complaint.shown())));
            }
            if gists.insert(complaint.gist()) {
                due.extend(self.moves(&body, complaint).into_iter().rev());
            }
            // Later complaints are mostly about what was added in vain.
            obstacle.get_or_insert_with(|| {
                let blamed =
                    self.blamed(&body, complaint).into_iter().filter(|own| !own.is_object());
                let mut names: Vec<String> = blamed.take(3).map(Member::name).collect();
                let made_up =
                    body.iter().filter(|(_, pin)| is_marked(pin)).map(|(names, _)| names.join("."));
                let unset = self.subject.members.iter().filter(|own| !sets(&body, &own.names));
                let others = made_up.chain(unset.map(Member::name));
                names.extend(others.take(if names.is_empty() { 3 } else { 0 }));
                Obstacle::NeedsExample(names, Some(complaint.clone()))
            });
        }
        Ok(Err(obstacle.unwrap_or(Obstacle::NeedsExample(Vec::new(), None))))
    }

    /// The members that `complaint` names, the most fully named first.
    pub fn blamed(&self, body: &Body, complaint: &Complaint) -> Vec<&Member> {
        let named = |own: &Member| own.names.iter().filter(|name| complaint.names(name)).count();
        let is_blamed = |own: &&Member| {
            complaint.names(&own.attribute.name)
                && (own.has_place_in(body) || named(own) == own.names.len())
        };
        let mut blamed: Vec<&Member> = self.subject.members.iter().filter(is_blamed).collect();
        blamed.sort_by_key(|own| (own.names.len() - named(own), std::cmp::Reverse(named(own))));
        blamed
    }

    /// The bodies to try after `body` was refused with `complaint`, the likeliest first.
    fn moves(&self, body: &Body, complaint: &Complaint) -> Vec<Body> {
        let members = &self.subject.members;
        let can_create = |own: &&Member| self.reaches_create(own);
        let blamed: Vec<&Member> =
            self.blamed(body, complaint).into_iter().filter(can_create).collect();
        let (mut added, mut changed) = (Vec::new(), Vec::new());
        for member in &blamed {
            let is_set = sets(body, &member.names);
            let mut values = member.values.clone();
            if member.is_object() && is_set {
                continue;
            } else if !member.is_pinned {
                values.splice(..0, from_complaint(member, body.get(&member.names), complaint));
            }
            let bodies = values
                .iter()
                .take(if is_set { 6 } else { 2 })
                .map(|value| with(members, body, &member.names, value));
            if is_set { &mut changed } else { &mut added }.extend(bodies);
        }
        // A complaint may name only the object that lacks something, or nothing at all.
        let is_inside = |own: &&Member| match own.names.split_last() {
            Some((_, [])) => blamed.is_empty(),
            Some((_, outer)) => {
                blamed.iter().any(|named| named.names == outer && sets(body, outer))
            }
            None => false,
        };
        let others = members
            .iter()
            .filter(can_create)
            .filter(is_inside)
            .filter(|own| !own.values.is_empty());
        let guesses = others.flat_map(|own| {
            let values = own.values.iter().filter(|value| body.get(&own.names) != Some(value));
            let values = values
                .filter(|value| !is_marked(value) || !body.get(&own.names).is_some_and(is_marked));
            values
                .take(if sets(body, &own.names) { 2 } else { 1 })
                .map(|value| with(members, body, &own.names, value))
        });
        added.into_iter().chain(changed).chain(guesses.take(12)).collect()
    }

    /// `body`, less each member that the search has added and the API can do without.
    async fn without_needless(&mut self, mut body: Body, first: &Body) -> Result<Body> {
        let added: Vec<_> =
            body.keys().filter(|names| !first.contains_key(*names)).cloned().collect();
        for names in added.iter().filter(|_| added.len() > 1) {
            let mut less = body.clone();
            less.retain(|other, _| !other.starts_with(names));
            let less = complete(&self.subject.members, less);
            if less.len() < body.len() {
                let (reply, made) = self.create(&less).await?;
                if matches!(reply, Reply::Accepted) && made.is_some() {
                    body = less;
                }
                self.discard(made).await?;
            }
        }
        Ok(body)
    }
}

/// The values that `complaint` suggests for `member`: a choice that it quotes, or a key that it misses.
fn from_complaint(member: &Member, current: Option<&Pin>, complaint: &Complaint) -> Vec<Pin> {
    let (attribute, text) = (&member.attribute, |text: &str| Value::string(text));
    match &attribute.shape {
        Shape::String
            if !is_naming(&attribute.name) && member.values.first().is_some_and(is_marked) =>
        {
            complaint.quoted().iter().map(|word| Pin::Value(text(word))).collect()
        }
        Shape::Map(element) if matches!(**element, Shape::String) => {
            let Some(Pin::Value(current)) = current else { return Vec::new() };
            let entries = current.fields().into_iter().flat_map(|fields| fields.iter());
            let kept: Vec<(Text, Value)> = entries
                .filter(|(key, _)| !key.starts_with("terrashim"))
                .map(|(k, v)| (k.clone(), v.clone()))
                .collect();
            let with_key = |key: String| {
                let value = formed_texts(&key, "", "")
                    .unwrap_or_else(|| vec![mark(1)])
                    .into_iter()
                    .next()?;
                Some(Pin::Value(Value::object(
                    kept.iter().cloned().chain([(key.into(), text(&value))]),
                )))
            };
            complaint.words_after(&attribute.name).into_iter().filter_map(with_key).collect()
        }
        _ => Vec::new(),
    }
}
