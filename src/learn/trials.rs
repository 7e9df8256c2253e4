//! Tries each member alone on the least object: sets it, changes it, and removes it.

use std::time::Duration;

use super::{
    facts::Fact,
    findings::Finding,
    habits::{Reading, agrees},
    lab::Reply,
    members::{Body, Member, along, is_empty, is_same_or_empty, member_of, with},
    sandbox::{Halt, Result},
    search::is_marked,
    study::{Made, Study, TRIES_OF_A_GOOD_BODY},
};
use crate::{
    handler::Method,
    harness::conformance::{BLANK, Pin, mark},
    schema::Shape,
    value::{Value, hcl},
};

/// How long a read waits, to show that a change was ignored and is not only late.
pub const A_LITTLE_LATER: Duration = Duration::from_secs(1);

/// Spellings of a plain text that an API may not keep.
fn spellings(member: &Member, is_address: bool) -> Vec<Pin> {
    let is_plain = member.values.contains(&Pin::Value(Value::string(&mark(1))));
    let endings = ["Ab", " "].into_iter().take(if is_address { 1 } else { 2 });
    let endings =
        endings.filter(|_| is_plain && !member.is_secret && !member.attribute.is_unreadable());
    endings.map(|ending| Pin::Value(Value::string(&(mark(4) + ending)))).collect()
}

impl Study<'_> {
    pub fn finding(&mut self, member: &Member) -> &mut Finding {
        self.findings.members.entry(member.names.clone()).or_default()
    }

    pub fn can_update(&self, member: &Member) -> bool {
        !self.lab().declared().requests(Method::Update).is_empty() && !self.is_fixed(&member.names)
    }

    pub fn is_late(&self, member: &Member) -> bool {
        self.lab().declared().mapping.keys.of(&member.names[0]).after_create
    }

    /// The members that have values of their own to try.
    pub fn leaves(&self) -> Vec<Member> {
        let null = Pin::Value(Value::Null);
        let members = self.subject.members.iter().filter(|own| !own.is_object());
        let mut leaves: Vec<Member> = members.cloned().collect();
        for leaf in &mut leaves {
            leaf.values.retain(|value| *value != null);
            // The search may have found a value that no source has.
            if let Some(found) = self.subject.least.get(&leaf.names) {
                let next = found.map(&|value| bumped(value));
                let known = std::mem::take(&mut leaf.values)
                    .into_iter()
                    .filter(|own| own != found && *own != next);
                leaf.values = [found.clone()]
                    .into_iter()
                    .chain((next != *found).then_some(next.clone()))
                    .chain(known)
                    .collect();
            }
        }
        leaves.retain(|leaf| !leaf.values.is_empty());
        leaves
    }

    /// `body` with `value` for `member`.
    pub fn body_with(&self, body: &Body, member: &Member, value: &Pin) -> Body {
        with(&self.subject.members, body, &member.names, value)
    }

    /// Makes the least object. The caller holds no other, since a failure deletes all of the study's.
    async fn least_object(&mut self) -> Result<Made> {
        for _ in 0..TRIES_OF_A_GOOD_BODY {
            let made = self.create(&self.subject.least.clone()).await?.1;
            if let Some(made) = made.filter(Made::is_read) {
                return Ok(made);
            }
            // It was accepted before, so the API has failed, or a trial has spoiled a parent.
            self.tidy().await?;
            tokio::time::sleep(A_LITTLE_LATER).await;
        }
        Err(Halt::Type("the body that it accepted once is now refused".into()))
    }

    /// Learns the keys with which the least object settles, and changes a value that never does.
    pub async fn settle_least(&mut self) -> Result<()> {
        let made = self.least_object().await?;
        self.learn_filled(&made);
        self.learn_shown_once(&made);
        let mut unsettled = Vec::new();
        for member in self.leaves().into_iter().filter(|own| made.body.contains_key(&own.names)) {
            let reading = self.judge(&made, &member, &Value::Null);
            let shown = [(
                member_of(&self.block(), &made.config, &member.names).clone(),
                made.json.clone(),
            )];
            if reading != Reading::Back && !self.learn_source(&member, &shown) && !reading.settles()
            {
                unsettled.push((member, reading));
            }
        }
        let json = made.json.clone();
        self.discard(Some(made)).await?;
        for (member, reading) in unsettled {
            self.try_by_create(&member, &Value::Null, 1).await?;
            let is_absent =
                member.names.len() == 1 && json.get(&self.field(&member.names[0])).is_none();
            if let Some(value) = self.finding(&member).created.first().cloned() {
                self.subject.least.insert(member.names.clone(), value);
            } else if reading == Reading::Old && (is_absent || member.is_secret) {
                self.learn_unreadable(&member);
            }
        }
        Ok(())
    }

    pub fn learn_unreadable(&mut self, member: &Member) -> bool {
        let seen = "it is accepted, and no part of a read has it";
        self.learn(Fact::of_type("unreadable", true, seen).at(&self.block(), &member.names))
    }

    /// Tries every member, as far as the budget goes.
    pub async fn try_members(&mut self) -> Result<()> {
        let (mut leaves, least) = (self.leaves(), self.subject.least.clone());
        // Plain text is the likeliest to be accepted, and so shows whether updates work at all.
        leaves.sort_by_key(|own| {
            let is_near = own.has_place_in(&least);
            (!is_near, own.names.len(), least.contains_key(&own.names), !is_marked(&own.values[0]))
        });
        let first = self.least_object().await?;
        let (initial, mut object) = (first.clone(), Some(first));
        self.let_clocks_tick().await;
        let (mut creatable, sandbox) = (Vec::new(), self.bench.sandbox.clone());
        for member in leaves.iter().take_while(|_| !sandbox.is_running_low()) {
            if self.can_update(member) {
                self.try_by_update(member, &mut object).await?;
            }
            let is_in_url = self.lab().is_in_url(member);
            if self.finding(member).updated.is_empty() && !self.is_late(member) && !is_in_url {
                // Only one object exists at a time, so that none can set off another.
                creatable.push(member);
            }
        }
        self.discard(object).await?;
        for member in creatable
            .into_iter()
            .take_while(|_| sandbox.tally.lock().requests * 4 < sandbox.budget * 3)
        {
            let before = if least.contains_key(&member.names) {
                Value::Null
            } else {
                self.seen(&initial, &member.names)
            };
            self.try_by_create(member, &before, if self.can_update(member) { 2 } else { 1 })
                .await?;
        }
        self.question_replace(&leaves).await?;
        self.learn_unstable();
        self.learn_defaults(&leaves);
        Ok(())
    }

    /// Creates objects until `wanted` values of `member` have settled. Without it, it is `before`.
    pub async fn try_by_create(
        &mut self,
        member: &Member,
        before: &Value,
        wanted: usize,
    ) -> Result<()> {
        let is_least = self.subject.least.contains_key(&member.names);
        let is_address = self.lab().declared().address.contains(&member.names);
        let (mut values, mut failures) = (member.values.clone(), 0);
        // A value that it would have anyway shows nothing, until another has.
        values
            .sort_by_key(|value| value.constant().is_some_and(|own| is_same_or_empty(own, before)));
        let spellings = if is_least { spellings(member, is_address) } else { Vec::new() };
        for (index, value) in values.iter().chain(&spellings).enumerate() {
            let (is_spelling, count) = (index >= values.len(), self.finding(member).created.len());
            let is_telling = value.constant().is_none_or(|own| own != before && !is_empty(own));
            if is_spelling && count == 0
                || !is_spelling && (count >= wanted || failures >= 4 || count == 0 && !is_telling)
            {
                continue;
            }
            self.finding(member).was_tried = true;
            let (reply, made) =
                self.create(&self.body_with(&self.subject.least, member, value)).await?;
            let reading = made
                .as_ref()
                .filter(|_| matches!(reply, Reply::Accepted))
                .map(|made| self.read_back(made, member, before));
            if reading.is_some_and(Reading::settles) && !is_spelling {
                self.finding(member).created.push(value.clone());
            } else {
                failures += if reading == Some(Reading::Old) { 2 } else { 1 };
            }
            self.discard(made).await?;
        }
        Ok(())
    }

    /// Judges `member` in `made`, and learns all that this shows.
    fn read_back(&mut self, made: &Made, member: &Member, before: &Value) -> Reading {
        if self.retype(made) {
            return Reading::Other;
        }
        let reading = self.judge(made, member, before);
        let ours = member_of(&self.block(), &made.config, &member.names).clone();
        let finding = self.finding(member);
        finding.is_readable |= reading == Reading::Back;
        finding.was_ignored |= reading == Reading::Old;
        if matches!(reading, Reading::Old | Reading::Unread) && !finding.is_readable {
            finding.unshown.push((ours, made.json.clone()));
            let shown = finding.unshown.clone();
            if self.learn_source(member, &shown) {
                self.finding(member).is_readable = true;
                return Reading::Back;
            }
        }
        if reading.settles() {
            self.learn_filled(made);
        }
        reading
    }

    /// Updates `made` to `value` for `member`. It gives nothing if that is refused.
    pub async fn change(
        &mut self,
        made: &mut Made,
        member: &Member,
        value: &Pin,
    ) -> Result<(Reply, Option<Reading>)> {
        let (earlier, wanted) = (made.clone(), self.body_with(&made.body, member, value));
        let mut reply = self.update(made, &wanted).await?;
        if let Some(complaint) = reply.complaint().filter(|own| own.status != 0).cloned()
            && !self.findings.was_update_accepted
            && self.findings.update_repairs < 12
        {
            self.findings.update_repairs += 1;
            reply = self.make_update_work(made, &wanted, &complaint).await?.unwrap_or(reply);
        }
        if let Some(complaint) = reply.complaint() {
            let refused = self.findings.refusals.entry(complaint.gist()).or_default();
            refused.insert(member.names.clone());
            return Ok((reply, None));
        }
        self.findings.was_update_accepted = true;
        let before = self.seen(&earlier, &member.names);
        let mut reading = self.read_back(made, member, &before);
        if reading == Reading::Old && !std::mem::replace(&mut self.findings.has_waited, true) {
            tokio::time::sleep(A_LITTLE_LATER).await;
            self.look(made).await;
            reading = self.read_back(made, member, &before);
            if reading == Reading::Back {
                self.learn_lag();
            }
        }
        if reading.settles() && made.body.len() <= self.subject.least.len() + 1 {
            self.note_effects(&earlier, made, member);
        }
        Ok((reply, Some(reading)))
    }

    async fn try_by_update(&mut self, member: &Member, object: &mut Option<Made>) -> Result<()> {
        let mut made = match object.take() {
            Some(made) => made,
            None => self.least_object().await?,
        };
        let (initial, facts, mut failures) =
            (self.seen(&made, &member.names), self.subject.facts.len(), 0);
        let is_least = self.subject.least.contains_key(&member.names);
        // A flag's first value may be the one that it has, and then comes again.
        for value in member.values.iter().chain(&member.values[..1]) {
            let finding = self.finding(member).clone();
            if finding.updated.len() >= 2 || failures >= 4 || !made.is_read() {
                break;
            }
            let config =
                self.config(&self.body_with(&made.body, member, value), made.number).await?;
            let (ours, now) = (
                member_of(&self.block(), &config, &member.names).clone(),
                self.seen(&made, &member.names),
            );
            let is_no_change =
                ours == now || is_empty(&ours) && is_empty(&now) && finding.updated.is_empty();
            if is_no_change || config == made.config || finding.updated.contains(value) {
                continue;
            }
            self.finding(member).was_tried = true;
            let body = made.body.clone();
            match self.change(&mut made, member, value).await?.1 {
                Some(reading) if reading.settles() => {
                    self.finding(member).updated.push(value.clone())
                }
                Some(reading) => {
                    failures += if reading == Reading::Old { 2 } else { 1 };
                    made.body = body;
                }
                None => failures += 1,
            }
        }
        let updated = self.finding(member).updated.clone();
        if !updated.is_empty() && made.is_read() {
            let is_address = self.lab().declared().address.contains(&member.names);
            for spelling in spellings(member, is_address) {
                self.change(&mut made, member, &spelling).await?;
            }
            if !is_least
                && self.seen(&made, &member.names) == initial
                && self.finding(member).is_readable
            {
                self.change(&mut made, member, &updated[0]).await?;
            }
        }
        // A key for reading it makes what was read before mean something else.
        let is_reread = self.subject.facts[facts..]
            .iter()
            .any(|fact| ["from", "type", "unreadable"].contains(&fact.key()));
        let initial = if is_reread && !is_least { Value::Null } else { initial };
        match self.restore(&mut made, member, &initial).await? && !is_reread {
            true => *object = Some(made),
            false => self.discard(Some(made)).await?,
        }
        Ok(())
    }

    /// Takes `made` back to the least body, and says whether `member` is then as it was.
    async fn restore(&mut self, made: &mut Made, member: &Member, initial: &Value) -> Result<bool> {
        let (least, block) = (self.subject.least.clone(), self.block());
        let is_restored = |study: &Study, made: &Made| {
            let now = study.seen(made, &member.names);
            made.is_read() && is_same_or_empty(&now, initial)
        };
        let was_set = !self.finding(member).updated.is_empty();
        if !was_set
            && is_restored(self, made)
            && agrees(&made.config, &made.stored.state)
            && made.body == least
        {
            return Ok(true);
        }
        if !made.is_read() {
            return Ok(false);
        }
        let is_accepted = matches!(self.update(made, &least).await?, Reply::Accepted);
        if least.contains_key(&member.names) || !was_set || is_accepted && is_restored(self, made) {
            return Ok(is_accepted && is_restored(self, made));
        }
        self.finding(member).sticks = true;
        let Some(attribute) = along(&block, &member.names).pop() else { return Ok(false) };
        let first = match &attribute.shape {
            _ if !initial.is_null() => initial.clone(),
            Shape::String if attribute.custom_type().is_none() => Value::string(""),
            Shape::Bool => Value::Bool(false),
            Shape::Number(_) => 0.into(),
            other => other.empty(),
        };
        if first.is_null() {
            return Ok(false);
        }
        let reply =
            self.update(made, &self.body_with(&least, member, &Pin::Value(first.clone()))).await?;
        if !matches!(reply, Reply::Accepted) || !is_restored(self, made) {
            return Ok(false);
        }
        self.finding(member).reset = Some(first);
        Ok(matches!(self.update(made, &least).await?, Reply::Accepted) && is_restored(self, made))
    }

    /// Where the API takes null for no change, a default is sent in its place. Only an empty value
    /// or the document's is written: any other may be this user's, or this parent's.
    fn learn_defaults(&mut self, leaves: &[Member]) {
        let block = self.block();
        for member in leaves {
            let Finding { reset: Some(reset), is_entangled: false, is_readable: true, .. } =
                self.finding(member).clone()
            else {
                continue;
            };
            let suggested =
                self.bench.sources.suggestions.of(&self.subject.name, &member.names).get("default");
            let is_wanted = along(&block, &member.names).pop().is_some_and(|own| {
                !own.has_default() && (!own.computed || own.options().server_default)
            });
            if is_wanted
                && member.names.len() == 1
                && (is_empty(&reset) || suggested == Some(&reset))
            {
                let seen =
                    "it starts with this value; null leaves a change in place, and this undoes it";
                let fact =
                    Fact::of_type("default", hcl::literal(&reset), seen).at(&block, &member.names);
                self.finding(member).sticks = !self.learn(fact);
            }
        }
    }
}

/// `value` with the next number in each of its marks.
fn bumped(value: &Value) -> Value {
    match value.as_str() {
        Some(text) => Value::string(&text.replace(&format!("{BLANK}1"), &format!("{BLANK}2"))),
        None => value.map_children(|_, child| bumped(child)),
    }
}
