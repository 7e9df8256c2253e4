//! The members that the manifest doesn't declare, which a body that replaces them must repeat.

use std::collections::HashMap;

use super::{
    declared::parts_read,
    mapping::{AttributeKeys, Mapping},
    merge::{is_hidden, is_mask, pair, without_hidden},
    object::without,
};
use crate::{
    lifecycle::SchemaCursor,
    schema::{Attribute, Block, Shape},
    value::{Text, Value},
};

/// One place in an object, as attributes and as JSON.
#[derive(Clone, Copy)]
pub struct Both<'v> {
    pub attributes: &'v Value,
    pub json: &'v Value,
}

impl<'v> Both<'v> {
    fn entry(self, key: &str) -> Both<'v> {
        let [attributes, json] =
            [self.attributes, self.json].map(|map| map.get(key).unwrap_or(&Value::Null));
        Both { attributes, json }
    }

    fn child(self, index: usize) -> Both<'v> {
        Both { attributes: self.attributes.child(index), json: self.json.child(index) }
    }
}

/// How much of an object a request replaces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Replaces {
    /// Its lists, as a merge patch does.
    Lists,
    /// Perhaps each object inside it too, as many a PATCH does.
    Members,
    /// All of it.
    Whole,
}

pub struct Keeper<'a> {
    pub mapping: &'a Mapping,
    /// The attributes that the update changes.
    pub changed: &'a [Text],
    /// The names of the members that were added.
    pub kept: Vec<Text>,
}

impl Keeper<'_> {
    /// The JSON of `sent`, with the members of `read` that it would otherwise erase.
    pub fn body(&mut self, block: &Block, [sent, read]: [Both; 2], replaces: Replaces) -> Value {
        let keys = &self.mapping.keys;
        // An attribute's old value must not go back under the name that it is read from.
        let sources = self.changed.iter().filter_map(|name| keys.of(name).from.as_ref());
        let sources = sources.flat_map(|from| parts_read(from, &["object"]));
        let json = sources.fold(read.json.clone(), |json, names| without_member(&json, &names));
        self.object(block, keys, [sent, Both { json: &json, ..read }], (replaces, true))
    }

    fn object(
        &mut self,
        block: &Block,
        keys: &AttributeKeys,
        [sent, read]: [Both; 2],
        (replaces, is_top): (Replaces, bool),
    ) -> Value {
        let (Some(members), Some(theirs)) = (sent.json.fields(), read.json.fields()) else {
            return sent.json.clone();
        };
        let named = block.attributes().iter();
        let named =
            named.filter_map(|own| Some((self.mapping.name(own, keys.of(&own.name))?, own)));
        let named: HashMap<Text, &Attribute> = named.collect();
        let mut all = Vec::new();
        for (name, json) in members.iter() {
            let inner = named.get(name).filter(|own| keys.of(&own.name).from.is_none());
            let Some((attribute, theirs)) = inner.zip(theirs.get(name)) else {
                all.push((name.clone(), json.clone()));
                continue;
            };
            let [ours, others] =
                [sent, read].map(|o| o.attributes.get(&attribute.name).unwrap_or(&Value::Null));
            let both = [Both { attributes: ours, json }, Both { attributes: others, json: theirs }];
            let replaces = if replaces == Replaces::Lists { replaces } else { Replaces::Whole };
            let cursor = SchemaCursor::of(attribute);
            all.push((name.clone(), self.value(cursor, keys.of(&attribute.name), both, replaces)));
        }
        let is_kept = |name: &Text| match named.get(name) {
            None => true,
            Some(own) if is_hidden(own) => false,
            Some(own) if is_top => self.mapping.in_url.contains(&own.name),
            // An element that loses its ID becomes another.
            Some(own) => !own.is_settable(),
        };
        let lacking =
            theirs.iter().filter(|(name, _)| members.get(name).is_none() && is_kept(name));
        let lacking = lacking.filter(|(_, json)| replaces == Replaces::Whole && !is_mask(json));
        let lacking: Vec<_> =
            lacking.map(|(name, json)| (name.clone(), without_masks(json))).collect();
        self.kept.extend(lacking.iter().map(|member| member.0.clone()));
        Value::object(all.into_iter().chain(lacking))
    }

    fn value(
        &mut self,
        cursor: SchemaCursor,
        keys: &AttributeKeys,
        [sent, read]: [Both; 2],
        replaces: Replaces,
    ) -> Value {
        let element = cursor.child(0);
        match (cursor.shape, sent.json.fields()) {
            _ if !matches!(cursor.shape.innermost(), Shape::Object(_)) => sent.json.clone(),
            (Shape::Object(block), _) => self.object(block, keys, [sent, read], (replaces, false)),
            (_, Some(entries)) => sent.json.map_children(|index, _| {
                let key = &entries.names()[index];
                self.value(element, keys, [sent.entry(key), read.entry(key)], replaces)
            }),
            _ if read.json.items().is_none() => sent.json.clone(),
            _ => {
                let places =
                    pair(cursor, sent.attributes, &without_hidden(cursor.shape, read.attributes));
                sent.json.map_children(|index, json| {
                    let Some(place) = places.get(index).copied().flatten() else {
                        return json.clone();
                    };
                    let both = [sent.child(index), read.child(place)];
                    self.value(element, keys, both, Replaces::Whole)
                })
            }
        }
    }
}

fn without_member(json: &Value, names: &[Text]) -> Value {
    let (Some(members), [name, inner @ ..]) = (json.fields(), names) else { return json.clone() };
    let kept = members.iter().filter(|(own, _)| *own != name || !inner.is_empty());
    Value::object(kept.map(|(own, value)| {
        (own.clone(), if own == name { without_member(value, inner) } else { value.clone() })
    }))
}

/// `json`, less the members in it that are masks.
pub fn without_masks(json: &Value) -> Value {
    without(json, &|_, member| is_mask(member))
}
