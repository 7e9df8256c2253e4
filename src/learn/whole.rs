//! Puts the members together: finds the fullest object that lives a whole life, and tries on that
//! what could not be settled on the least.

use super::{
    facts::Fact,
    guard::has_mark,
    habits::{Reading, agrees},
    lab::Reply,
    members::{Body, Member, Names, along, is_empty, is_same_or_empty, member_of, sets},
    sandbox::Result,
    search::is_marked,
    study::{Made, Study},
    trials::A_LITTLE_LATER,
};
use crate::{
    harness::conformance::Pin,
    schema::Shape,
    value::{Text, Value, hcl},
};

/// The bodies of one life: a create, an update, and the removal of all that can be removed.
pub type Bodies = [Body; 3];

impl Study<'_> {
    /// The life in which the members `chosen` are set, besides the least.
    pub fn bodies(&mut self, chosen: &[Member]) -> Bodies {
        let least = self.subject.least.clone();
        let [mut first, mut second, mut last] = [(); 3].map(|()| least.clone());
        for member in chosen {
            let finding = self.finding(member).clone();
            let mut values = finding.values().to_vec();
            // What is switched on is likelier to be needed by others than to forbid them.
            values.sort_by_key(|value| value.constant().is_some_and(is_empty));
            let own = least.get(&member.names).or(values.first());
            let Some(own) = own.cloned() else { continue };
            let next = finding.updated.iter().find(|other| **other != own).unwrap_or(&own);
            first = self.body_with(&first, member, &own);
            second = self.body_with(&second, member, next);
            if !least.contains_key(&member.names) && (finding.updated.is_empty() || finding.sticks)
            {
                last = self.body_with(&last, member, next);
            }
        }
        [first, second, last]
    }

    /// The members that `made` doesn't have as its configuration says.
    fn unsettled(&self, made: &Made) -> Vec<Names> {
        let (block, state) = (self.block(), self.settled(made));
        let differs = |names: &&Names| {
            let is_write_only = along(&block, names).iter().any(|own| own.write_only);
            !is_write_only
                && !agrees(member_of(&block, &made.config, names), member_of(&block, &state, names))
        };
        made.body.keys().filter(differs).cloned().collect()
    }

    /// Takes an object through `bodies`. If that fails, it gives the members that seem at fault.
    async fn rehearse(&mut self, bodies: &Bodies) -> Result<Option<Vec<Names>>> {
        let (mut reply, mut object) = self.create(&bodies[0]).await?;
        let mut blamed = None;
        for (step, body) in bodies.iter().enumerate() {
            if let Some(made) = object.as_mut().filter(|made| made.body != *body) {
                reply = self.update(made, body).await?;
            }
            blamed = match (reply.complaint(), &object) {
                (Some(complaint), _) => Some(
                    self.blamed(&bodies[0], complaint)
                        .iter()
                        .map(|own| own.names.clone())
                        .collect(),
                ),
                (None, Some(made)) if made.is_read() => {
                    if step == 0 {
                        self.learn_filled(made);
                    }
                    Some(self.unsettled(made))
                        .filter(|names| !names.is_empty() || self.error.is_some())
                }
                _ => Some(Vec::new()),
            };
            if blamed.is_some() {
                break;
            }
        }
        self.discard(object).await?;
        Ok(blamed)
    }

    /// As many of the members that settled alone as go through a life together.
    pub async fn assemble(&mut self) -> Result<Vec<Member>> {
        let mut all = self.leaves();
        all.retain(|member| !self.finding(member).values().is_empty());
        let has_defaults = self.subject.facts.iter().any(|fact| fact.key() == "default");
        let updatable =
            all.iter().find(|own| !self.findings.members[&own.names].updated.is_empty()).cloned();
        let least_life = self.bodies(updatable.as_slice());
        if has_defaults
            && self
                .rehearse(&[2, 0, 2].map(|step: usize| least_life[step].clone()))
                .await?
                .is_some()
        {
            // Each undid a change alone, but the API doesn't take them in every request.
            self.subject.facts.retain(|fact| fact.key() != "default");
            self.reload();
            self.findings.members.values_mut().for_each(|own| own.sticks |= own.reset.is_some());
        }
        let (mut kept, mut due, sandbox) = (Vec::new(), vec![all], self.bench.sandbox.clone());
        while let Some(mut group) =
            due.pop().filter(|_| sandbox.tally.lock().requests * 10 < sandbox.budget * 9)
        {
            let bodies = self.bodies(&[&kept[..], &group].concat());
            let Some(blamed) = self.rehearse(&bodies).await? else {
                kept.append(&mut group);
                continue;
            };
            if let [only] = &group[..] {
                if self.learn_after_create(only).await? {
                    due.push(group);
                }
                continue;
            }
            let (suspects, others): (Vec<_>, Vec<_>) =
                group.iter().cloned().partition(|own| blamed.contains(&own.names));
            if !suspects.is_empty() && !others.is_empty() {
                due.extend([suspects, others]);
            } else if !group.is_empty() {
                let later = group.split_off(group.len() / 2);
                due.extend([later, group]);
            }
        }
        Ok(kept)
    }

    /// Learns that a create can't set `member`, if updates can and it fails with each of their values.
    async fn learn_after_create(&mut self, member: &Member) -> Result<bool> {
        let finding = self.finding(member).clone();
        if member.names.len() > 1
            || self.is_late(member)
            || !finding.is_readable
            || finding.updated.is_empty()
        {
            return Ok(false);
        }
        let mut failures = 0;
        for value in &finding.updated {
            let (reply, made) =
                self.create(&self.body_with(&self.subject.least, member, value)).await?;
            let is_failure = match (&reply, &made) {
                (Reply::Accepted, Some(made)) => {
                    made.is_read() && self.unsettled(made).contains(&member.names)
                }
                (Reply::Refused(complaint), None) => complaint.is_about_content(),
                _ => false,
            };
            failures += usize::from(is_failure);
            self.discard(made).await?;
        }
        // One of a flag's two values is the one that it has anyway.
        let is_flag = matches!(member.attribute.shape, Shape::Bool);
        let fact = Fact::of_type("after_create", true, "an update sets it, and a create doesn't");
        Ok(failures >= if is_flag { 1 } else { 2 }
            && self.learn(fact.at(&self.block(), &member.names)))
    }

    /// Tries again, on an object of `full`, each member that the least object ignored.
    pub async fn retry_ignored(&mut self, full: &Body) -> Result<()> {
        let mut ignored = self.leaves();
        ignored.retain(|own| {
            let finding = self.finding(own).clone();
            finding.was_ignored && finding.values().is_empty() && self.can_update(own)
        });
        let mut withheld = self.leaves();
        withheld.retain(|own| {
            let is_declared = along(&self.block(), &own.names)
                .iter()
                .any(|own| own.is_unreadable() || own.write_only);
            let finding = self.finding(own).clone();
            own.is_secret
                && !is_declared
                && !finding.is_readable
                && full.get(&own.names).is_some_and(is_marked)
        });
        let is_needed = !ignored.is_empty() || !withheld.is_empty();
        let mut object = if is_needed { self.create(full).await?.1 } else { None };
        for member in &withheld {
            let Some(made) = object.as_ref().filter(|made| made.is_read()) else { break };
            let sent = member_of(&self.block(), &made.config, &member.names)
                .as_str()
                .map(str::to_lowercase);
            if sent.is_some_and(|sent| !has_mark(&made.json, &sent)) {
                self.learn_unreadable(member);
            }
        }
        let mut unread = Vec::new();
        for member in &ignored {
            let Some(made) = object.as_mut().filter(|made| made.is_read()) else { break };
            let now = self.seen(made, &member.names);
            let is_new =
                |value: &&Pin| value.constant().is_none_or(|own| !is_same_or_empty(own, &now));
            let Some(value) = member.values.iter().find(is_new) else { continue };
            let body = made.body.clone();
            match self.change(made, member, value).await?.1 {
                Some(Reading::Back) => self.finding(member).needs_others = true,
                // Any other member may be one that the API ignores, and to say so would hide that.
                Some(Reading::Old) if member.is_secret && is_marked(value) => {
                    made.body = body;
                    unread.push((member, value));
                }
                _ => made.body = body,
            }
        }
        self.discard(object).await?;
        for (member, value) in unread {
            if self.learn_unreadable(member) {
                self.finding(member).updated.push(value.clone());
            }
        }
        Ok(())
    }

    /// Learns `replace` for each member that a create sets and no update changes.
    pub async fn learn_fixed(&mut self, full: &Body) -> Result<()> {
        let has_changed =
            self.findings.members.values().any(|own| own.is_readable && !own.updated.is_empty());
        'members: for member in self.leaves().iter().filter(|_| has_changed) {
            let finding = self.finding(member).clone();
            let ([one, other], []) = (&finding.created[..], &finding.updated[..]) else { continue };
            if !finding.is_readable
                || !self.can_update(member)
                || self.bench.sandbox.may_go_on().is_err()
            {
                continue;
            }
            let least = self.subject.least.clone();
            let trials = [
                (&least, one, other),
                (&least, other, one),
                (full, one, other),
                (full, other, one),
            ];
            for (index, (body, from, to)) in trials.into_iter().enumerate() {
                if !self
                    .resists(&self.body_with(body, member, from), member, to, index == 0)
                    .await?
                {
                    continue 'members;
                }
            }
            if self.yields_among_ignored(full, member, [one, other]).await? {
                self.finding(member).needs_others = true;
                continue;
            }
            let seen = "a create sets two values, and no update changes either to the other";
            self.learn(Fact::of_type("replace", true, seen).at(&self.block(), &member.names));
        }
        Ok(())
    }

    /// Whether `member` changes in an update that also has the members which seemed to be ignored.
    async fn yields_among_ignored(
        &mut self,
        full: &Body,
        member: &Member,
        [from, to]: [&Pin; 2],
    ) -> Result<bool> {
        let mut body = full.clone();
        for other in self.leaves().iter().filter(|own| own.names != member.names) {
            if self.finding(other).was_ignored
                && self.can_update(other)
                && !sets(full, &other.names)
            {
                body = self.body_with(&body, other, &other.values[0]);
            }
        }
        if body == *full {
            return Ok(false);
        }
        let Some(mut made) = self.create(&self.body_with(&body, member, from)).await?.1 else {
            return Ok(false);
        };
        let reading = self.change(&mut made, member, to).await?.1;
        self.discard(Some(made)).await.map(|()| reading == Some(Reading::Back))
    }

    /// Whether an object of `body` keeps its `member` when an update sends `value`.
    async fn resists(
        &mut self,
        body: &Body,
        member: &Member,
        value: &Pin,
        waits: bool,
    ) -> Result<bool> {
        let Some(mut made) = self.create(body).await?.1 else { return Ok(false) };
        let mut resists = made.is_read() && !self.unsettled(&made).contains(&member.names);
        let before = self.seen(&made, &member.names);
        if resists {
            resists = match self.change(&mut made, member, value).await? {
                // One bad member refuses the whole body, whichever member is changed.
                (Reply::Refused(complaint), _) => {
                    let refused = self.findings.refusals.get(&complaint.gist());
                    complaint.is_about_content()
                        && complaint.names(&member.attribute.name)
                        && refused.is_none_or(|members| members.len() == 1)
                }
                (_, Some(Reading::Old)) if waits => {
                    tokio::time::sleep(A_LITTLE_LATER).await;
                    self.look(&mut made).await && self.seen(&made, &member.names) == before
                }
                (_, reading) => reading == Some(Reading::Old),
            };
        }
        self.discard(Some(made)).await?;
        Ok(resists)
    }

    /// Learns of each optional member that the API refuses to do without, whatever else is set.
    pub async fn learn_required(&mut self, full: &Body) -> Result<()> {
        let members = self.subject.members.clone();
        let is_top = |own: &&Member| own.names.len() == 1;
        // One that could not be tried may be what stands in for it.
        if members.iter().filter(is_top).any(|own| !sets(full, &own.names) && !self.is_late(own)) {
            return Ok(());
        }
        let least = self.subject.least.clone();
        let optional = members
            .iter()
            .filter(is_top)
            .filter(|own| !own.attribute.is_required() && least.contains_key(&own.names));
        'members: for member in optional.filter(|own| !own.is_pinned && !own.is_object()) {
            for body in [&least, full] {
                let mut less = body.clone();
                less.remove(&member.names);
                let (reply, made) = self.create(&less).await?;
                self.discard(made).await?;
                if !matches!(reply, Reply::Refused(own) if own.is_about_content() && own.names(&member.attribute.name))
                {
                    continue 'members;
                }
            }
            let fact = Fact::of_type(
                "optional",
                false,
                "a create without it is refused, whatever else is set",
            );
            self.learn(
                fact.and("computed", false).and("stable", false).at(&self.block(), &member.names),
            );
        }
        Ok(())
    }

    /// Creates the same object twice, and learns `unique` if the API answers with the first.
    pub async fn learn_unique(&mut self) -> Result<()> {
        let (lab, least) = (self.lab(), self.subject.least.clone());
        let is_named = lab.declared().address.iter().all(|names| least.contains_key(names));
        if is_named || !lab.declared().unique.is_empty() {
            return Ok(());
        }
        let Some(mut first) = self.create(&least).await?.1 else { return Ok(()) };
        let mut unique: Vec<Text> = Vec::new();
        let is_upsert = self.lands_on(&mut first, &least).await?;
        let leaves = self
            .leaves()
            .into_iter()
            .filter(|own| is_upsert && own.names.len() == 1 && least.contains_key(&own.names));
        for member in leaves.filter(|own| !lab.is_in_url(own)) {
            let other = member.values.get(1).filter(|_| member.values[0].referents().is_empty());
            let is_part = match other {
                Some(other) => {
                    !self.lands_on(&mut first, &self.body_with(&least, &member, other)).await?
                }
                // With a parent among them, no create is refused that the API would have taken.
                None => true,
            };
            unique.extend(is_part.then(|| member.names[0].clone()));
        }
        let fact = Fact::of_type(
            "unique",
            hcl::strings(&unique),
            "a second create with the same values answers with the first object",
        );
        if !unique.is_empty() && self.learn(fact) {
            // The key needs a list of the collection, in which it must find this very object.
            let is_guarded = !self.lands_on(&mut first, &least).await?;
            let (reply, other) = self.create(&least).await?;
            self.discard(other).await?;
            if !is_guarded || !matches!(reply, Reply::Accepted) || self.error.is_some() {
                self.unlearn();
                unique.clear();
            }
        }
        if is_upsert && unique.is_empty() {
            self.note("a create overwrites a like object; give the type a list and unique".into());
        }
        self.discard(Some(first)).await
    }

    /// Whether a create of `body`, with the names of `first`, is answered with that object.
    async fn lands_on(&mut self, first: &mut Made, body: &Body) -> Result<bool> {
        self.look(first).await;
        let (_, second) = self.create_as(body, first.number).await?;
        let address = |state: &Value| self.subject.lab.guard.address(state);
        if second
            .as_ref()
            .is_some_and(|second| address(&second.stored.state) == address(&first.stored.state))
        {
            return Ok(true);
        }
        self.discard(second).await.map(|()| false)
    }
}
