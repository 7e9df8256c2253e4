//! `server_default`: which such attributes users had set, and which of them they have removed since.

use std::collections::BTreeSet;

use super::{children::match_children, comparison::Comparison, cursor::SchemaCursor};
use crate::{
    schema::{Block, Contains, Shape},
    value::{Path, PathRef, Text, Value, json},
};

/// The names that lead to an attribute in a stored object. An element of a list or set is named by
/// the JSON of its `key`, since it may move.
pub type Place = Vec<Text>;

/// The places in `state` of the `server_default` attributes that `config` sets.
pub fn configured_places(block: &Block, config: &Value, state: &Value) -> BTreeSet<Place> {
    let mut places = BTreeSet::new();
    walk(block, config, state, &mut |found| {
        places.extend((!found.new.is_null()).then(|| found.place.to_vec()));
        None
    });
    places
}

/// `config`, with an unknown at each of `configured` that it no longer sets, which plans an update.
pub fn mark_removed(
    block: &Block,
    config: &Value,
    prior: &Value,
    configured: &BTreeSet<Place>,
) -> Value {
    if configured.is_empty() {
        return config.clone();
    }
    walk(block, config, prior, &mut |found| {
        (found.new.is_null() && found.had_value(configured)).then_some(Value::UNKNOWN)
    })
}

/// The attributes for which an update sends null.
#[derive(Default)]
pub struct Cleared {
    /// Their paths in the plan.
    pub paths: Vec<Path>,
    places: BTreeSet<Place>,
}

impl Cleared {
    /// Those of `configured` that `planned` leaves to the remote.
    pub fn find(
        block: &Block,
        planned: &Value,
        prior: &Value,
        configured: &BTreeSet<Place>,
    ) -> Cleared {
        let mut cleared = Cleared::default();
        walk(block, planned, prior, &mut |found| {
            if found.new.is_unknown() && found.had_value(configured) {
                cleared.paths.push(found.at.path());
                cleared.places.insert(found.place.to_vec());
            }
            None
        });
        cleared
    }

    /// The paths in `state` of those that still have their value of `prior`.
    pub fn unchanged(&self, block: &Block, state: &Value, prior: &Value) -> Vec<Path> {
        let mut paths = Vec::new();
        walk(block, state, prior, &mut |found| {
            let is_same = || Comparison::SAME.matches(found.cursor, found.new, found.stored);
            paths.extend((self.places.contains(found.place) && is_same()).then(|| found.at.path()));
            None
        });
        paths
    }
}

/// A `server_default` attribute that a new value and a stored one both have.
struct Found<'a> {
    cursor: SchemaCursor<'a>,
    new: &'a Value,
    stored: &'a Value,
    /// Where it is in the new value.
    at: &'a PathRef<'a>,
    /// Where it is in the stored one.
    place: &'a [Text],
}

impl Found<'_> {
    fn had_value(&self, configured: &BTreeSet<Place>) -> bool {
        !self.stored.is_null() && configured.contains(self.place)
    }
}

type Visit<'a> = &'a mut dyn FnMut(Found) -> Option<Value>;

/// `new`, with what `visit` gives in place of each such attribute.
fn walk(block: &Block, new: &Value, stored: &Value, visit: Visit) -> Value {
    Walk { visit, place: Place::new() }.object(block, new, stored, &PathRef::Root)
}

struct Walk<'a> {
    visit: Visit<'a>,
    place: Place,
}

impl Walk<'_> {
    fn object(&mut self, block: &Block, object: &Value, stored: &Value, at: &PathRef) -> Value {
        if !block.contains(Contains::SERVER_DEFAULT) || stored.is_null() {
            return object.clone();
        }
        object.map_children(|index, new| {
            let (attribute, stored) = (&block.attributes()[index], stored.child(index));
            let (cursor, at) = (SchemaCursor::of(attribute), &at.child(object, index));
            self.place.push(attribute.name.clone());
            let replaced = match attribute.options().server_default {
                true => (self.visit)(Found { cursor, new, stored, at, place: &self.place }),
                false => None,
            };
            let value = replaced.unwrap_or_else(|| self.inside(cursor, new, stored, at));
            self.place.pop();
            value
        })
    }

    fn inside(&mut self, cursor: SchemaCursor, new: &Value, stored: &Value, at: &PathRef) -> Value {
        let Some(block) = cursor.shape.block().filter(|b| b.contains(Contains::SERVER_DEFAULT))
        else {
            return new.clone();
        };
        if matches!(cursor.shape, Shape::Object(_)) {
            return self.object(block, new, stored, at);
        }
        // A key that the handler chooses is null in a configuration, and may be unknown in a plan.
        let comparisons = [Comparison::UNCHANGED, Comparison::SAME_ELEMENT, Comparison::KEPT];
        let (partners, key) = (match_children(cursor, new, stored, &comparisons), cursor.key());
        new.map_children(|index, element| {
            let Some(partner) = partners[index] else { return element.clone() };
            let old = stored.child(partner);
            self.place.push(match stored.fields() {
                Some(entries) => entries.names()[partner].clone(),
                None => {
                    json::to_string(&Value::list(key.iter().map(|&i| old.child(i).clone()))).into()
                }
            });
            let value = self.object(block, element, old, &at.child(new, index));
            self.place.pop();
            value
        })
    }
}
