//! Recorded values that came out differently in the replay, and where they turn up later.
//!
//! The wire doesn't say which values are references. A long value is taken to be one wherever it
//! appears. A short one, such as the ID 1, needs a sign: the attribute is named after its source,
//! or was unknown in a plan.

use std::collections::{HashMap, HashSet};

use crate::{
    harness::{cursor::MessageCursor, fields::text_of, recording::replacer::Replacer},
    schema::Shape,
    value::{Fields, Text, Value},
};

/// A value this long is unlikely to appear twice by chance.
const DISTINCTIVE: usize = 8;

/// An attribute of a type, at any depth.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttributeRef {
    /// The type, as a configuration names it.
    pub label: Text,
    /// The attribute's own name.
    pub attribute: Text,
}

impl AttributeRef {
    /// The attribute at `place`, in the type `label`.
    pub fn new(label: &str, cursor: MessageCursor) -> AttributeRef {
        AttributeRef { label: label.into(), attribute: cursor.schema.attribute.name.clone() }
    }

    /// How much its name suggests that it refers to `source`, as `pool_id` does to `ipam_pool.id`.
    fn likeness(&self, source: &AttributeRef) -> u8 {
        let stem = |name: &str| Some(name.strip_suffix(source.attribute.as_str())?.to_owned());
        let stem = stem(&self.attribute).or_else(|| stem(self.attribute.strip_suffix('s')?));
        match stem.as_deref().map(|stem| (stem, stem.strip_suffix('_'))) {
            Some(("", _)) if self.label.ends_with(source.label.as_str()) => 3,
            Some((_, Some(stem))) if source.label.ends_with(stem) => 3,
            Some((_, Some(stem))) if stem.split('_').any(|word| source.label.contains(word)) => 2,
            Some(("", _) | (_, Some(_))) => 1,
            _ => 0,
        }
    }
}

/// A live value that takes a recorded one's place.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// Where the provider gave it.
    pub site: AttributeRef,
    /// What the recording has.
    pub recorded: Value,
    /// What the provider gave this time.
    pub live: Value,
    /// Whether the recorded value is a placeholder.
    pub is_secret: bool,
}

/// Every binding so far.
#[derive(Default)]
pub struct Bindings {
    /// By the recorded value's text, since a configuration may turn a number into a string.
    by_text: HashMap<Text, Vec<Binding>>,
    inside_text: Replacer,
    /// The attributes whose configuration was unknown in some plan.
    references: HashSet<AttributeRef>,
}

/// `live` as a string or a number, whichever `recorded` is.
fn like(recorded: &Value, live: &Value) -> Value {
    let converted = text_of(live).and_then(|text| match recorded {
        Value::String(_) => Some(Value::String(text)),
        _ => text.parse().ok().map(Value::Number),
    });
    converted.unwrap_or_else(|| recorded.clone())
}

impl Bindings {
    /// Notes the attributes that are unknown in the configuration of a plan.
    pub fn find_references(&mut self, label: &str, config: &Value, cursor: MessageCursor) {
        if config.is_unknown() {
            self.references.insert(AttributeRef::new(label, cursor));
        }
        for (index, child) in config.children().iter().enumerate() {
            self.find_references(label, child, cursor.child(config, index));
        }
    }

    /// Adds a binding. Of those that fit a place equally well, the latest wins.
    pub fn add(&mut self, binding: Binding) {
        let (Some(recorded), Some(live)) = (text_of(&binding.recorded), text_of(&binding.live))
        else {
            return;
        };
        if recorded.len() >= DISTINCTIVE && recorded != live {
            self.inside_text.insert(recorded.clone(), live);
        }
        let others = self.by_text.entry(recorded).or_default();
        others.retain(|other| *other != binding);
        others.push(binding);
    }

    /// Whether anything takes the place of `recorded`.
    pub fn knows(&self, recorded: &Text) -> bool {
        self.by_text.contains_key(recorded)
    }

    /// Whether `live` has taken the place of `recorded` anywhere.
    pub fn stands_for(&self, recorded: &str, live: &str) -> bool {
        let mut known = self.by_text.get(recorded).into_iter().flatten();
        known.any(|binding| text_of(&binding.live).is_some_and(|text| text == live))
    }

    fn candidates(&self, recorded: &Value, site: &AttributeRef) -> impl Iterator<Item = &Binding> {
        let text = text_of(recorded).unwrap_or_default();
        let is_sure = text.len() >= DISTINCTIVE || self.references.contains(site);
        let known = self.by_text.get(&text).into_iter().flatten();
        known.filter(move |binding| is_sure || site.likeness(&binding.site) > 0)
    }

    /// Whether `live` at `site` is what the bindings make of `recorded`.
    pub fn explain(&self, recorded: &Value, live: &Value, site: &AttributeRef) -> bool {
        let live_text = text_of(live);
        self.candidates(recorded, site).any(|binding| text_of(&binding.live) == live_text)
            || matches!((recorded, live), (Value::String(a), Value::String(b)) if self.inside_text.replace(a) == *b)
    }

    /// An id, or a part of an identity, to import an object of the type `label` by.
    pub fn identifier(&self, label: &str, id: &Value) -> Value {
        let known = text_of(id).and_then(|id| self.by_text.get(&id)).into_iter().flatten();
        let own = known.filter(|binding| binding.site.label == label);
        match own.max_by_key(|binding| binding.site.attribute == "id") {
            Some(binding) => like(id, &binding.live),
            None => self.substitute(label, id, MessageCursor::root(&Shape::String)),
        }
    }

    /// A configuration, with live values where it refers to recorded ones.
    pub fn substitute(&self, label: &str, value: &Value, cursor: MessageCursor) -> Value {
        if let Value::Dynamic(typed) = value {
            return Value::dynamic(typed.0.clone(), self.substitute(label, &typed.1, cursor));
        }
        if text_of(value).is_none() {
            let substituted = value.map_children(|index, child| {
                self.substitute(label, child, cursor.child(value, index))
            });
            return match substituted {
                Value::Map(fields) => {
                    Value::Map(fields.iter().map(|(key, v)| (self.key(key), v.clone())).collect())
                }
                other => other,
            };
        }
        let site = AttributeRef::new(label, cursor);
        // What users set is not a reference to what the provider answered for the same attribute.
        let (own, others): (Vec<_>, Vec<_>) = self
            .candidates(value, &site)
            .partition(|binding| binding.site == site && !binding.is_secret);
        let best = others.into_iter().max_by_key(|binding| site.likeness(&binding.site));
        match (value, best) {
            (_, Some(binding)) => like(value, &binding.live),
            (Value::String(text), None) if own.is_empty() => Value::String(self.key(text)),
            _ => value.clone(),
        }
    }

    /// The name in `live` of the member that was recorded as `name`.
    pub fn name_in(&self, live: &Fields, name: &Text) -> Text {
        if live.get(name).is_some() { name.clone() } else { self.key(name) }
    }

    /// A map's key, or other text, with live values in it.
    pub fn key(&self, recorded: &Text) -> Text {
        self.inside_text.replace(recorded)
    }
}
