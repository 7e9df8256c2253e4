//! What an update does to the members that it doesn't set: `stable` and `stable_unless`.

use super::{
    facts::Fact,
    members::{Member, Names, along, is_empty, is_same_or_empty, member_of, sets},
    study::{Made, Study},
    trials::A_LITTLE_LATER,
};
use crate::{
    harness::conformance::has_word,
    schema::{Attribute, Block, CustomType, Shape},
    value::{Text, Value, hcl},
};

/// Other objects refer to such values. A count or a status may keep still only by chance.
const HANDLES: &str = "id uuid uid arn urn url uri href link";

/// The stable computed attributes of `block` and of the single objects in it.
fn stable_attributes(block: &Block, outer: &[Text], found: &mut Vec<Names>) {
    for own in block.attributes().iter().filter(|own| !own.is_unreadable()) {
        let names = [outer, std::slice::from_ref(&own.name)].concat();
        match &own.shape {
            Shape::Object(inner) if own.is_settable() => stable_attributes(inner, &names, found),
            _ if own.stable && own.options().stable_unless.is_empty() => found.push(names),
            _ => {}
        }
    }
}

impl Study<'_> {
    /// Waits until a stable time would show that an update changes it.
    pub async fn let_clocks_tick(&self) {
        let (block, mut stable) = (self.block(), Vec::new());
        stable_attributes(&block, &[], &mut stable);
        let may_tick = |names: &Names| {
            self.is_time(names) && !has_word(&names[names.len() - 1], "created creation")
        };
        if stable.iter().any(may_tick) {
            tokio::time::sleep(A_LITTLE_LATER).await;
        }
    }

    fn is_time(&self, names: &Names) -> bool {
        let is_time = |own: &&Attribute| {
            own.custom_type() == Some(CustomType::Rfc3339)
                || has_word(&own.name, "at time timestamp date")
        };
        along(&self.block(), names).last().is_some_and(is_time)
    }

    /// Notes what else has changed from `earlier` to `made`, in an update of `member`.
    pub fn note_effects(&mut self, earlier: &Made, made: &Made, member: &Member) {
        let (block, lab, mut stable) = (self.block(), self.lab(), Vec::new());
        let [before, after] = [earlier, made].map(|own| lab.convert(&own.answer).0);
        let has_changed = |names: &Names| {
            let [before, after] = [&before, &after].map(|own| member_of(&block, own, names));
            let is_related = names.starts_with(&member.names) || member.names.starts_with(names);
            !is_same_or_empty(before, after) && !is_related
        };
        stable_attributes(&block, &[], &mut stable);
        for names in
            stable.into_iter().filter(|names| has_changed(names) && !sets(&made.body, names))
        {
            self.findings.unstable.entry(names).or_default().insert(member.names.clone());
        }
        let others =
            self.subject.members.iter().filter(|own| !own.is_object() && !own.values.is_empty());
        let others: Vec<Member> = others.filter(|own| has_changed(&own.names)).cloned().collect();
        for other in others {
            self.finding(&other).is_entangled = true;
            // Whether a time has moved depends on the clock, and so says nothing of this member.
            let is_cause = !self.is_time(&other.names);
            self.finding(member).is_entangled |= is_cause;
        }
    }

    /// An update that changes a stable value would break what refers to it.
    pub fn learn_unstable(&mut self) {
        let (block, lab) = (self.block(), self.lab());
        let updated = self.findings.members.values().filter(|own| !own.updated.is_empty()).count();
        for (names, causes) in std::mem::take(&mut self.findings.unstable) {
            let causes_are_siblings =
                causes.iter().all(|cause| cause[..cause.len() - 1] == names[..names.len() - 1]);
            let is_derived =
                causes.len() * 2 <= updated && causes_are_siblings && !self.is_time(&names);
            let siblings: Vec<Text> =
                causes.iter().map(|cause| cause[cause.len() - 1].clone()).collect();
            let fact = match is_derived {
                true => Fact::of_type(
                    "stable_unless",
                    hcl::strings(&siblings),
                    "it changed with these, and with no other member",
                ),
                false => Fact::of_type("stable", false, "updates change it"),
            };
            if is_derived || !lab.declared().address.contains(&names) {
                self.learn(fact.at(&block, &names));
            }
        }
    }

    /// Notes which attributes are the same in the answers `before` and `after` an update.
    pub fn note_survivors(&mut self, before: &Value, after: &Value) {
        let [Some(fields), Some(_)] = [before, after].map(Value::fields) else { return };
        for (name, old) in fields.iter().filter(|(_, old)| !old.is_unknown() && !is_empty(old)) {
            let survives = self.findings.survives_updates.entry(name.clone()).or_insert(true);
            *survives &= after.get(name) == Some(old);
        }
    }

    /// Learns `stable` for each ID or URL that no update has changed, if every member was tried.
    pub fn learn_stable(&mut self) {
        let is_settled = |member: &Member| {
            let finding = self.findings.members.get(&member.names);
            finding.is_some_and(|own| !own.updated.is_empty() || own.was_ignored)
        };
        let members = self.subject.members.iter();
        let mut updatable = members.filter(|own| !own.is_object() && self.can_update(own));
        if !updatable.all(is_settled) {
            return;
        }
        let block = self.block();
        for own in block.attributes().iter().filter(|own| !own.is_settable() && !own.stable) {
            let is_handle = has_word(own.name.rsplit('_').next().unwrap_or_default(), HANDLES);
            if is_handle && self.findings.survives_updates.get(&own.name) == Some(&true) {
                let fact = Fact::of_type("stable", true, "no update of any member changes it");
                self.learn(fact.at(&block, std::slice::from_ref(&own.name)));
            }
        }
    }
}
