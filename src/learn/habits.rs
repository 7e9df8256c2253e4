//! Whether a value that was sent reads back, and the key that explains it if it doesn't.

use super::{
    facts::Fact,
    guard::has_mark,
    members::{Member, Names, along, is_empty, is_same_or_empty, member_of, sets},
    requests::places,
    study::{Made, Study},
};
use crate::{
    expression::to_text,
    harness::conformance::PREFIX,
    lifecycle::{Habit, SchemaCursor, advise, same_meaning},
    schema::{Attribute, Block, Shape},
    value::{Text, Value, hcl, json},
};

/// What a read shows of a value that the API has accepted.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// The same, by the attribute's keys.
    Back,
    /// Nothing, and a refresh keeps it.
    Unread,
    /// What was there before.
    Old,
    /// Something else, or no object at all.
    Other,
}

impl Reading {
    pub fn settles(self) -> bool {
        matches!(self, Reading::Back | Reading::Unread)
    }
}

/// Whether `state` has all that `config` sets.
pub fn agrees(config: &Value, state: &Value) -> bool {
    match config {
        _ if config.is_null() || config == state => true,
        Value::Object(_) | Value::List(_) | Value::Set(_) => {
            let (ours, theirs) = (config.children(), state.children());
            !state.is_null()
                && ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| agrees(a, b))
        }
        _ => false,
    }
}

/// The names of what `theirs` has beyond `ours`: keys at any depth, and texts in lists.
fn additions(ours: &Value, theirs: &Value, names: &mut Vec<Text>) {
    for (index, child) in theirs.children().iter().enumerate() {
        match theirs.fields().map(|fields| &fields.names()[index]) {
            Some(name) => match ours.get(name) {
                Some(own) => additions(own, child, names),
                None => names.push(name.clone()),
            },
            None if ours.children().contains(child) => {}
            None => names.extend(to_text(child)),
        }
    }
}

impl Study<'_> {
    /// Judges `member` in the last read of `made`, which had `before`. It learns a habit if one fits.
    pub fn judge(&mut self, made: &Made, member: &Member, before: &Value) -> Reading {
        for _ in 0..3 {
            let block = self.block();
            let attributes = along(&block, &member.names);
            let Some(attribute) = attributes.last().filter(|_| made.is_read()) else {
                break;
            };
            let (ours, theirs) =
                (member_of(&block, &made.config, &member.names), self.seen(made, &member.names));
            let is_in_url = self.lab().is_in_url(member);
            if attributes.iter().any(|own| own.is_unreadable() || own.write_only) || is_in_url {
                return if is_in_url { Reading::Back } else { Reading::Unread };
            }
            if agrees(ours, member_of(&block, &self.settled(made), &member.names)) {
                return if theirs.is_null() && !is_empty(ours) {
                    Reading::Unread
                } else {
                    Reading::Back
                };
            }
            let is_old = is_same_or_empty(&theirs, before);
            match self.habit(attribute, member, [ours, &theirs], is_old) {
                Some(fact) if self.learn(fact.clone().at(&block, &member.names)) => {}
                _ if is_old => return Reading::Old,
                _ => break,
            }
        }
        Reading::Other
    }

    /// The narrowest key by which `theirs` is the same as `ours`.
    fn habit(
        &self,
        attribute: &Attribute,
        member: &Member,
        [ours, theirs]: [&Value; 2],
        is_old: bool,
    ) -> Option<Fact> {
        let advice =
            advise(attribute, ours, theirs).into_iter().next().filter(|own| own.path.len() == 1)?;
        let habit = advice.habit;
        let mut value = habit.value(false);
        match habit {
            Habit::Masks | Habit::MasksMembers(_) if !is_empty(theirs) => {}
            Habit::Masks | Habit::MasksMembers(_) | Habit::OmitsEmpty => return None,
            _ if is_old => return None,
            // The word may be a parent's name, or the user's.
            Habit::Cuts(_) if habit.quotes_a_word() => return None,
            Habit::Adds => {
                let parsed = |own: &Value| {
                    own.as_str()
                        .and_then(|text| json::parse(text.as_bytes()).ok())
                        .unwrap_or(own.clone())
                };
                let mut names = Vec::new();
                additions(&parsed(ours), &parsed(theirs), &mut names);
                names.sort();
                names.dedup();
                // What an earlier request sent is no addition: the API has failed to remove it.
                let was_sent = |name: &Text| {
                    let mut values =
                        member.values.iter().flat_map(|pin| pin.constant()).map(parsed);
                    name.to_lowercase().contains(PREFIX)
                        || values.any(|own| {
                            own.get(name).is_some() || own.children().contains(&Value::string(name))
                        })
                };
                let is_lasting = |name: &Text| {
                    !name.contains(['*', '?']) && name.matches(char::is_numeric).count() < 4
                };
                if names.is_empty() || names.iter().any(|name| was_sent(name) || !is_lasting(name))
                {
                    return None;
                }
                value = hcl::strings(&names);
            }
            _ => {}
        }
        let finding = habit.finding().to_lowercase();
        Some(Fact::of_type(
            habit.key(),
            value,
            format!("of a value and what a read gives for it, {finding}"),
        ))
    }

    /// Learns of each attribute that `made` has never set, and for which a plan would undo a read.
    pub fn learn_filled(&mut self, made: &Made) {
        fn walk(
            block: &Block,
            [config, state]: [&Value; 2],
            outer: &[Text],
            found: &mut Vec<Names>,
        ) {
            for (index, own) in
                block.attributes().iter().enumerate().filter(|(_, own)| own.is_settable())
            {
                let (ours, theirs) = (config.child(index), state.child(index));
                let names = [outer, std::slice::from_ref(&own.name)].concat();
                let is_unplanned =
                    own.default().map_or(!own.computed && !theirs.is_absent(), |default| {
                        !agrees(default, theirs)
                    });
                match (own.shape.block(), &own.shape) {
                    _ if ours.is_absent() => {
                        found.extend((is_unplanned && !own.write_only).then_some(names))
                    }
                    (Some(inner), Shape::Object(_)) => walk(inner, [ours, theirs], &names, found),
                    (Some(inner), _) => {
                        walk(inner, [ours.child(0), theirs.child(0)], &names, found)
                    }
                    _ => {}
                }
            }
        }
        let (block, mut found) = (self.block(), Vec::new());
        if made.is_read() {
            walk(&block, [&made.config, &made.stored.state], &[], &mut found);
        }
        for names in found.iter().filter(|names| !sets(&made.body, names)) {
            let has_default = along(&block, names).last().is_some_and(|own| own.has_default());
            let seen = if has_default {
                "left unset, it reads as another value than its default"
            } else {
                "the API fills it when it is unset"
            };
            // Where no update could clear it, it can only be computed.
            let computed =
                Fact::of_type("computed", true, seen).and("optional", true).and("stable", true);
            let facts = [Fact::of_type("server_default", true, seen), computed].into_iter();
            _ = facts
                .skip(usize::from(self.is_fixed(names)))
                .any(|fact| self.learn(fact.at(&block, names)));
        }
    }

    /// Learns of each computed text that the create of `made` gave, and a read doesn't.
    pub fn learn_shown_once(&mut self, made: &Made) {
        let (block, lab) = (self.block(), self.lab());
        for own in
            block.attributes().iter().filter(|own| !own.is_settable() && !own.is_unreadable())
        {
            let names = std::slice::from_ref(&own.name);
            let Some(given) = made
                .created
                .get(&own.name)
                .filter(|given| given.as_str().is_some_and(|text| text.len() >= 8))
            else {
                continue;
            };
            let theirs = self.seen(made, names);
            let is_masked =
                advise(own, given, &theirs).iter().any(|advice| advice.habit == Habit::Masks)
                    && theirs.as_str().is_some_and(|text| text.contains('*'));
            let is_elsewhere =
                made.json.contains(&|part| part == given) || lab.declared().is_address(&own.name);
            if (is_empty(&theirs) || is_masked) && !is_elsewhere && made.is_read() {
                self.learn(
                    Fact::of_type("unreadable", true, "a create gives it, and a read doesn't")
                        .at(&block, names),
                );
            }
        }
    }

    /// Looks in the answers for the values that were sent for `member`, and learns where it is read
    /// from. Each of `shown` is a value with the object's JSON afterwards.
    pub fn learn_source(&mut self, member: &Member, shown: &[(Value, Value)]) -> bool {
        let (block, [name]) = (self.block(), &member.names[..]) else { return false };
        let Some(attribute) = block.attribute(name).filter(|own| !own.write_only) else {
            return false;
        };
        let is_marked = shown.iter().any(|(ours, _)| has_mark(ours, &self.bench.sandbox.mark));
        let is_varied = shown.iter().any(|(ours, _)| *ours != shown[0].0);
        let cursor = SchemaCursor::of(attribute);
        let mut all = shown.iter().map(|(ours, json)| {
            let is_ours = |own: &Value| {
                !own.is_null()
                    && own.fields().is_some() == ours.fields().is_some()
                    && same_meaning(cursor, ours, own)
            };
            places(json, "object", &is_ours).into_iter().map(|found| found.0).collect::<Vec<_>>()
        });
        let mut common = all.next().unwrap_or_default();
        all.for_each(|places| common.retain(|place| places.contains(place)));
        // A value that shows in another member which users can set has only had an effect on that.
        let own = hcl::member("object", &self.field(name));
        let others =
            block.attributes().iter().filter(|other| other.is_settable() && other.name != *name);
        let others: Vec<String> =
            others.map(|other| hcl::member("object", &self.field(&other.name))).collect();
        // A list that has one element now may have none later.
        common.retain(|place| !place.contains("[0]"));
        common.retain(|place| {
            !others.iter().any(|other| {
                place.strip_prefix(other).is_some_and(|rest| {
                    !rest.starts_with(|c: char| c == '_' || c.is_alphanumeric())
                })
            })
        });
        let has_from = self.lab().declared().mapping.keys.of(name).from.is_some();
        let place = match &common[..] {
            _ if common.contains(&own) && (is_marked || is_varied) => &own,
            [first, ..] if is_marked => first,
            [only] if is_varied => only,
            _ => return false,
        };
        let fact = match *place == own && !has_from {
            true if attribute.is_unreadable() => {
                Fact::of_type("unreadable", false, "a read gives what was sent")
            }
            true => return false,
            false => {
                Fact::of_type("from", place, "what was sent is read there").and("unreadable", false)
            }
        };
        self.learn(fact.at(&block, &member.names))
    }
}
