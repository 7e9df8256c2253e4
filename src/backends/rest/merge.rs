//! Lays a plan's changes over the object as the API has it now.
//!
//! A value that the plan changes is the plan's. Any other is the API's, also where the state has
//! never seen it. In the result, an unknown is a value that is not to be sent.

use std::sync::LazyLock;

use super::object::{members, normalized};
use crate::{
    lifecycle::{SchemaCursor, pair_children, restore_unreadable_members, same_meaning},
    schema::{Attribute, Block, Contains, CustomType, Shape},
    value::{Text, Value, json},
};

/// One place in the state, in the plan and at the API. The last is unknown if it wasn't read.
#[derive(Clone, Copy)]
pub struct Versions<'v> {
    pub prior: &'v Value,
    pub planned: &'v Value,
    pub remote: &'v Value,
}

/// Whether no read can be trusted to give the value of `attribute`.
pub fn is_hidden(attribute: &Attribute) -> bool {
    attribute.is_secret() || attribute.is_unreadable()
}

/// Whether `value` is what APIs show in the place of a secret.
pub fn is_mask(value: &Value) -> bool {
    let is_star = |letter| matches!(letter, '*' | '•' | '●');
    value.as_str().is_some_and(|text| text.chars().count() > 2 && text.chars().all(is_star))
}

/// The value to send for `attribute`.
pub fn merge(attribute: &Attribute, versions: Versions, merger: Merger) -> Value {
    let remote = without_hidden(&attribute.shape, versions.remote);
    merger.attribute(attribute, Versions { remote: &remote, ..versions })
}

/// `value`, with an unknown for each hidden attribute in it.
pub fn without_hidden(shape: &Shape, value: &Value) -> Value {
    match (shape, value.fields()) {
        _ if !shape.contains(Contains::SECRET | Contains::UNREADABLE) => value.clone(),
        (Shape::Object(block), Some(_)) => block.object(|_, inner| match value.get(&inner.name) {
            Some(value) if !is_hidden(inner) => without_hidden(&inner.shape, value),
            _ => Value::UNKNOWN,
        }),
        _ => value.map_children(|index, child| without_hidden(shape.child(index), child)),
    }
}

fn is_same(cursor: SchemaCursor, one: &Value, other: &Value) -> bool {
    one == other || same_meaning(cursor, &normalized(one), &normalized(other))
}

/// For each element of `new`, the index of the element of `old` that it is.
pub fn pair(cursor: SchemaCursor, new: &Value, old: &Value) -> Vec<Option<usize>> {
    static LIST_OF_ANY: LazyLock<Shape> = LazyLock::new(|| Shape::List(Shape::Any.into()));
    let shape = if matches!(cursor.shape, Shape::Any) { &LIST_OF_ANY } else { cursor.shape };
    pair_children(SchemaCursor { shape, ..cursor }, &normalized(new), &normalized(old))
}

#[derive(Clone, Copy)]
pub struct Merger {
    /// The key of that name, if the object was read.
    pub omits_empty: bool,
    pub is_put: bool,
}

impl Merger {
    /// Whether the plan leaves `attribute` to the API, and changes what its value came from.
    pub fn is_outdated(&self, attribute: &Attribute, [prior, planned]: [&Value; 2]) -> bool {
        let changes = |name: &Text| {
            planned.get(name).is_some_and(|new| !new.is_unknown() && prior.get(name) != Some(new))
        };
        // Only a PUT removes a member by leaving it out.
        let is_left = |value: &Value| value.is_unknown() || (value.is_null() && self.is_put);
        attribute.options().stable_unless.iter().any(changes)
            && planned.get(&attribute.name).is_some_and(is_left)
    }

    fn attribute(&self, attribute: &Attribute, versions: Versions) -> Value {
        let Versions { prior, planned, remote } = versions;
        if is_hidden(attribute) {
            // An import or `ignore_changes` brings the API's mask into a plan.
            let has_stars =
                |value: &Value| value.as_str().is_some_and(|text| text.contains("****"));
            let is_stale = planned == prior && (is_mask(planned) || planned.contains(&has_stars));
            return if is_stale { Value::UNKNOWN } else { planned.clone() };
        }
        let is_vital = attribute.replace || attribute.identity || attribute.name == "id";
        let is_cleared = self.omits_empty && remote.is_unknown() && !is_vital;
        let remote = if is_cleared && *prior != attribute.zero() { &Value::Null } else { remote };
        let cursor = SchemaCursor::of(attribute);
        let unmasked = restore_unreadable_members(cursor, remote, prior);
        self.value(cursor, Versions { remote: unmasked.as_ref().unwrap_or(remote), ..versions })
    }

    fn value(&self, cursor: SchemaCursor, versions: Versions) -> Value {
        let Versions { prior, planned, remote } = versions;
        let is_changed = || !is_same(cursor, planned, prior);
        let is_json = cursor.attribute.custom_type() == Some(CustomType::Json);
        match cursor.shape {
            _ if planned.is_unknown() && remote.is_null() => Value::UNKNOWN,
            _ if planned.is_unknown() => remote.clone(),
            _ if planned.is_null() && prior.is_null() && !remote.is_unknown() => remote.clone(),
            _ if planned.is_null() && cursor.attribute.ignore_added().is_none() => Value::Null,
            _ if remote.is_null() && !prior.is_absent() && !is_changed() => Value::Null,
            Shape::Object(block) if !planned.is_null() => self.object(block, versions),
            Shape::String if is_json && remote.as_str().is_some() => {
                self.json_text(cursor, versions)
            }
            Shape::Map(_) | Shape::Any if planned.fields().or(remote.fields()).is_some() => {
                self.entries(cursor, versions)
            }
            Shape::List(_) | Shape::Set(_) | Shape::Any
                if planned.items().or(remote.items()).is_some() =>
            {
                self.elements(cursor, versions)
            }
            _ if is_changed() || remote.is_unknown() || is_same(cursor, remote, prior) => {
                planned.clone()
            }
            _ => remote.clone(),
        }
    }

    fn object(&self, block: &Block, Versions { prior, planned, remote }: Versions) -> Value {
        // An object that wasn't read has left nothing out.
        let merger = Merger { omits_empty: self.omits_empty && remote.fields().is_some(), ..*self };
        block.object(|_, attribute| {
            if self.is_outdated(attribute, [prior, planned]) {
                return Value::UNKNOWN;
            }
            let [prior, planned] =
                [prior, planned].map(|object| object.get(&attribute.name).unwrap_or(&Value::Null));
            let remote = remote.get(&attribute.name).unwrap_or(&Value::UNKNOWN);
            merger.attribute(attribute, Versions { prior, planned, remote })
        })
    }

    fn json_text(&self, cursor: SchemaCursor, versions: Versions) -> Value {
        let [prior, planned, remote] = [versions.prior, versions.planned, versions.remote]
            .map(|text| text.as_str().and_then(|text| json::parse(text.as_bytes()).ok()))
            .map(Option::unwrap_or_default);
        let inside = SchemaCursor { shape: &Shape::Any, ..cursor };
        match self.value(inside, Versions { prior: &prior, planned: &planned, remote: &remote }) {
            merged if merged == planned => versions.planned.clone(),
            merged => Value::string(&json::to_string(&merged)),
        }
    }

    fn entries(&self, cursor: SchemaCursor, versions: Versions) -> Value {
        let Versions { prior, planned, remote } = versions;
        if planned.fields().is_none() && !planned.is_null() {
            return self.whole(cursor, versions);
        }
        let (element, remote) = (cursor.child(0), &normalized(remote));
        let planned_entries = planned.fields().into_iter().flat_map(|fields| fields.iter());
        let mut merged: Vec<(Text, Value)> = Vec::new();
        for (key, planned) in planned_entries {
            let (old, theirs) = (prior.get(key), remote.get(key));
            let is_removed_by_others = remote.fields().is_some()
                && theirs.is_none()
                && old.is_some_and(|old| !old.is_null() && is_same(element, planned, old));
            let value = match old {
                _ if is_removed_by_others => continue,
                None if planned.is_null() => Value::Null,
                _ => {
                    let (prior, remote) =
                        (old.unwrap_or(&Value::Null), theirs.unwrap_or(&Value::UNKNOWN));
                    self.value(element, Versions { prior, planned, remote })
                }
            };
            merged.push((key.clone(), value));
        }
        let is_added = |key: &Text| prior.get(key).is_none() && planned.get(key).is_none();
        merged.extend(members(remote).filter(|(key, _)| is_added(key)));
        match cursor.shape {
            _ if merged.is_empty() && planned.is_null() => Value::Null,
            Shape::Map(_) => Value::Map(merged.into_iter().collect()),
            _ => Value::object(merged),
        }
    }

    fn elements(&self, cursor: SchemaCursor, versions: Versions) -> Value {
        let Versions { prior, planned, remote } = versions;
        if planned.items().is_none() && !planned.is_null() {
            return self.whole(cursor, versions);
        }
        let (element, is_read) = (cursor.child(0), remote.items().is_some());
        let olds = pair(cursor, planned, prior);
        let at_api = if is_read { places_at_api(cursor, prior, remote) } else { Vec::new() };
        let mut is_spoken_for = vec![false; remote.children().len()];
        at_api.iter().flatten().for_each(|&index| is_spoken_for[index] = true);

        let mut merged = Vec::new();
        for (planned, old) in planned.children().iter().zip(olds) {
            let prior = old.map_or(&Value::Null, |index| prior.child(index));
            let place = old.and_then(|index| at_api.get(index).copied().flatten());
            if is_read && old.is_some() && place.is_none() && is_same(element, planned, prior) {
                continue;
            }
            let remote = place.map_or(&Value::UNKNOWN, |index| remote.child(index));
            merged.push(self.value(element, Versions { prior, planned, remote }));
        }
        // Someone else may have added just what the plan adds.
        let others = remote.items().into_iter().flatten().zip(is_spoken_for);
        let others = Value::list(others.filter(|other| !other.1).map(|other| other.0.clone()));
        let twins = pair(cursor, &others, planned);
        for (other, twin) in others.children().iter().zip(twins) {
            let is_twin =
                |index| !cursor.key().is_empty() || is_same(element, other, planned.child(index));
            merged.extend((!twin.is_some_and(is_twin)).then(|| other.clone()));
        }
        if merged.is_empty() && planned.is_null() { Value::Null } else { Value::list(merged) }
    }

    /// For values of different kinds, which have no parts in common.
    fn whole(&self, cursor: SchemaCursor, Versions { prior, planned, remote }: Versions) -> Value {
        if is_same(cursor, planned, prior) { remote.clone() } else { planned.clone() }
    }
}

/// For each element of `prior`, its index in `remote`.
fn places_at_api(cursor: SchemaCursor, prior: &Value, remote: &Value) -> Vec<Option<usize>> {
    let mut places = pair(cursor, prior, remote);
    if !cursor.key().is_empty() {
        return places;
    }
    // An object that the API has added to is like no other, and is known only by its order.
    let mut is_free: Vec<bool> = remote.children().iter().map(|e| e.fields().is_some()).collect();
    places.iter().flatten().for_each(|&index| is_free[index] = false);
    let mut free = (0..is_free.len()).filter(|&index| is_free[index]);
    if cursor.attribute.contains(Contains::IGNORE_ADDED) {
        places.iter_mut().filter(|place| place.is_none()).for_each(|place| *place = free.next());
    }
    places
}

/// `planned`, with the write-only values that only `config` has.
pub fn with_write_only(block: &Block, planned: &Value, config: &Value) -> Value {
    with_configured(block, [planned, config], Contains::WRITE_ONLY, &|attribute, _, config| {
        attribute.write_only.then(|| config.clone())
    })
}

/// `planned`, with an unknown for each secret that the API chose, since its value may be a mask.
pub fn without_unconfigured_secrets(block: &Block, planned: &Value, config: &Value) -> Value {
    let hidden = Contains::SECRET | Contains::UNREADABLE;
    with_configured(block, [planned, config], hidden, &|attribute, planned, config| {
        let is_chosen = config.is_null() && attribute.is_handler_computed();
        is_hidden(attribute).then(|| if is_chosen { Value::UNKNOWN } else { planned.clone() })
    })
}

/// `planned`, with what `choose` makes of any attribute that has `wanted`, and its configuration.
fn with_configured(
    block: &Block,
    [planned, config]: [&Value; 2],
    wanted: Contains,
    choose: &dyn Fn(&Attribute, &Value, &Value) -> Option<Value>,
) -> Value {
    let Some(fields) = planned.fields().filter(|_| block.contains(wanted)) else {
        return planned.clone();
    };
    planned.map_children(|index, planned| {
        let name = &fields.names()[index];
        let Some(attribute) = block.attribute(name) else { return planned.clone() };
        let config = config.get(name).unwrap_or(&Value::Null);
        match (choose(attribute, planned, config), &attribute.shape, attribute.shape.block()) {
            (Some(chosen), ..) => chosen,
            (_, Shape::Object(inner), _) => {
                with_configured(inner, [planned, config], wanted, choose)
            }
            (_, shape, Some(inner)) if inner.contains(wanted) => {
                let places = match shape {
                    Shape::Set(_) => pair(SchemaCursor::of(attribute), planned, config),
                    _ => (0..planned.children().len()).map(Some).collect(),
                };
                planned.map_children(|index, element| {
                    let config = places[index].map_or(element, |place| config.child(place));
                    with_configured(inner, [element, config], wanted, choose)
                })
            }
            _ => planned.clone(),
        }
    })
}
