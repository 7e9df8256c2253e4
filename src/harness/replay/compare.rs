//! Whether a live value means the same as a recorded one.

use std::{
    collections::{HashSet, VecDeque},
    slice::from_ref,
};

use super::{
    bindings::{AttributeRef, Binding, Bindings},
    ignore::Ignored,
};
use crate::{
    harness::{cursor::MessageCursor, fields::text_of},
    schema::Shape,
    value::{Fields, Path, PathRef, Step, Text, Value},
};

/// Two values that should have been the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Difference {
    /// Where they are.
    pub path: Path,
    /// What the recording has.
    pub recorded: Value,
    /// What the provider gave this time.
    pub live: Value,
    /// Whether they must not be shown.
    pub is_secret: bool,
    /// The paths, here or inside, of values that the provider chooses, which may differ in each run.
    pub chosen: Vec<String>,
}

/// The comparisons of one call: what decides them, and what they found.
pub struct Comparer<'a> {
    /// The call's type, as a configuration names it.
    pub label: &'a str,
    /// The paths that may differ.
    pub ignored: &'a Ignored,
    /// What has differed so far.
    pub bindings: &'a Bindings,
    /// The strings that configurations have sent, if the recording has placeholders.
    pub sent: Option<&'a HashSet<Text>>,
    /// What differs.
    pub differences: Vec<Difference>,
    /// What takes the place of recorded values from now on.
    pub new_bindings: Vec<Binding>,
}

/// A missing key is compared as null, so the keys that really hold null are compared apart.
fn null_keys(map: &Fields) -> Vec<&Text> {
    map.iter().filter(|entry| entry.1.is_null()).map(|entry| entry.0).collect()
}

/// `path` with no indexes or keys, which then stands for all of them.
fn attributes_of(path: &Path) -> Path {
    path.steps().iter().filter(|step| matches!(step, Step::Attribute(_))).cloned().collect()
}

/// Adds the computed attributes in which two bags of values differ. Sets that differ can't be paired.
fn find_chosen(
    recorded: &[&Value],
    live: &[&Value],
    cursor: MessageCursor,
    path: Path,
    found: &mut Vec<String>,
) {
    fn inside<'a>(values: &[&'a Value], take: impl Fn(&'a Value) -> &'a [Value]) -> Vec<&'a Value> {
        let mut parts: Vec<&Value> = values.iter().flat_map(|value| take(value)).collect();
        parts.sort();
        parts
    }
    match cursor.schema.shape {
        _ if recorded == live => {}
        _ if cursor.is_computed => found.push(path.to_string()),
        Shape::Object(block) => {
            for (index, attribute) in block.attributes().iter().enumerate() {
                let [a, b] =
                    [recorded, live].map(|side| inside(side, |v| from_ref(v.child(index))));
                let cursor = cursor.inner(index);
                let mut path = path.clone();
                path.push(Step::Attribute(attribute.name.clone()));
                find_chosen(&a, &b, cursor, path, found);
            }
        }
        Shape::List(_) | Shape::Set(_) | Shape::Map(_) => {
            let [a, b] = [recorded, live].map(|side| inside(side, Value::children));
            if a.len() == b.len() {
                find_chosen(&a, &b, cursor.inner(0), path, found);
            }
        }
        _ => {}
    }
}

impl Comparer<'_> {
    /// The bindings under which two values mean the same, if they do. Nothing is noted.
    pub fn trial(
        &self,
        a: &Value,
        b: &Value,
        cursor: MessageCursor,
        at: &PathRef,
    ) -> Option<Vec<Binding>> {
        let mut trial = Comparer { differences: Vec::new(), new_bindings: Vec::new(), ..*self };
        trial.compare(a, b, cursor, at);
        trial.differences.is_empty().then_some(trial.new_bindings)
    }

    /// Whether the path is ignored.
    pub fn ignores(&self, at: &PathRef) -> bool {
        !self.ignored.is_empty() && self.ignored.covers(self.label, &at.path())
    }

    /// Whether `recorded` stands for a secret that the provider made, which is seen for the first time.
    fn is_stand_in(&self, recorded: &Value, live: &Value, cursor: MessageCursor) -> bool {
        let Some(sent) = self.sent.filter(|_| cursor.is_secret) else { return false };
        let is_new = |text: &Text| !sent.contains(text) && !self.bindings.knows(text);
        let is_known = |value: &Value| !value.is_null() && !value.is_unknown();
        is_known(recorded)
            && is_known(live)
            && match recorded {
                Value::String(text) => is_new(text),
                Value::Bool(_) | Value::Number(_) => cursor.is_computed,
                Value::Map(fields) => fields.names().iter().any(is_new),
                _ => false,
            }
    }

    /// Compares two values of one shape.
    pub fn compare(&mut self, recorded: &Value, live: &Value, cursor: MessageCursor, at: &PathRef) {
        let label = self.label;
        let site = || AttributeRef::new(label, cursor);
        if self.ignores(at) || self.is_stand_in(recorded, live, cursor) {
            return self.bind(recorded, live, cursor);
        }
        match (recorded, live) {
            // Refinements only narrow an unknown, and a provider is free to drop them.
            _ if recorded.is_unknown() && live.is_unknown() => {}
            (Value::Dynamic(a), Value::Dynamic(b)) if a.0 == b.0 => {
                self.compare(&a.1, &b.1, cursor, at)
            }
            (Value::Set(a), Value::Set(b)) if a.len() == b.len() && self.pair(a, b, cursor, at) => {
            }
            (Value::List(a), Value::List(b)) if a.len() == b.len() => {
                for (index, (a, b)) in a.iter().zip(b.iter()).enumerate() {
                    self.compare(a, b, cursor.child(recorded, index), &PathRef::Index(at, index));
                }
            }
            (Value::Object(a), Value::Object(b)) | (Value::Map(a), Value::Map(b))
                if matches!(recorded, Value::Object(_)) || null_keys(a) == null_keys(b) =>
            {
                let mut unseen: HashSet<&Text> = b.names().iter().collect();
                for (index, (key, child)) in a.iter().enumerate() {
                    let key = self.bindings.name_in(b, key);
                    let (cursor, at) = (cursor.child(recorded, index), at.child(recorded, index));
                    self.compare(child, b.get(&key).unwrap_or(&Value::Null), cursor, &at);
                    unseen.remove(&key);
                }
                for (index, (key, child)) in b.iter().enumerate() {
                    if unseen.contains(key) {
                        let at = at.child(live, index);
                        self.compare(&Value::Null, child, cursor.child(live, index), &at);
                    }
                }
            }
            _ if recorded == live => {}
            _ if text_of(recorded).is_some()
                && !matches!(recorded, Value::Dynamic(_))
                && self.bindings.explain(recorded, live, &site()) => {}
            _ => {
                let MessageCursor { is_secret, is_computed, .. } = cursor;
                let (path, recorded, live) = (at.path(), recorded.clone(), live.clone());
                // Later calls must not act on whatever has the recorded ID now.
                if is_computed && !cursor.schema.attribute.is_settable() {
                    self.bind(&recorded, &live, cursor);
                }
                let mut chosen = Vec::new();
                find_chosen(&[&recorded], &[&live], cursor, attributes_of(&path), &mut chosen);
                self.differences.push(Difference { path, recorded, live, is_secret, chosen });
            }
        }
    }

    /// Whether the elements of two sets can be paired with no difference.
    fn pair(
        &mut self,
        recorded: &[Value],
        live: &[Value],
        cursor: MessageCursor,
        at: &PathRef,
    ) -> bool {
        let cursor = cursor.inner(0);
        let at = PathRef::Index(at, 0);
        // Sorted by what can't differ, partners mostly meet at the first try.
        let sorted = |elements: &[Value]| {
            let mut elements = elements.to_vec();
            elements.sort_by_cached_key(|element| self.fixed_part(element, cursor, &at));
            elements
        };
        let mut unpaired = VecDeque::from(sorted(live));
        let mut bindings = Vec::new();
        for element in sorted(recorded) {
            let partner = unpaired.iter().enumerate().find_map(|(index, candidate)| {
                Some((index, self.trial(&element, candidate, cursor, &at)?))
            });
            let Some((index, made)) = partner else { return false };
            unpaired.remove(index);
            bindings.extend(made);
        }
        self.new_bindings.extend(bindings);
        true
    }

    fn fixed_part(&self, value: &Value, cursor: MessageCursor, at: &PathRef) -> Value {
        if cursor.is_secret || value.is_unknown() || self.ignores(at) {
            return Value::Null;
        }
        value.map_children(|index, child| {
            self.fixed_part(child, cursor.child(value, index), &at.child(value, index))
        })
    }

    fn bind(&mut self, recorded: &Value, live: &Value, cursor: MessageCursor) {
        let is_secret = cursor.is_secret && self.sent.is_some();
        let mut note = |recorded: &Value, live: &Value| {
            let (recorded, live) = (recorded.bare().clone(), live.bare().clone());
            let site = AttributeRef::new(self.label, cursor);
            self.new_bindings.push(Binding { site, recorded, live, is_secret });
        };
        if text_of(recorded).is_some() {
            return note(recorded, live);
        }
        // The placeholders of a secret map's keys are in the order of the keys.
        let is_secret_map = is_secret && matches!(recorded, Value::Map(_));
        if let (true, Some(a), Some(b)) = (is_secret_map, recorded.fields(), live.fields()) {
            for (a, b) in a.names().iter().zip(b.names().iter()) {
                note(&Value::String(a.clone()), &Value::String(b.clone()));
            }
        }
        for (index, child) in recorded.children().iter().enumerate() {
            let partner = match recorded.fields().filter(|_| !is_secret_map) {
                Some(fields) => live.get(&fields.names()[index]).unwrap_or(&Value::Null),
                None => live.child(index),
            };
            self.bind(child, partner, cursor.child(recorded, index));
        }
    }
}
