//! A hash that agrees with a comparison, so that elements can be paired without comparing them all.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashSet, quality::FixedState};

use super::{Comparison, is_zero};
use crate::{
    lifecycle::{added, cursor::SchemaCursor, dynamic},
    schema::{Attribute, CustomType, Shape},
    value::Value,
};

/// Attributes, by address, that a fingerprint leaves out.
pub type Mask = Vec<usize>;

/// What [`Comparison::find_masked`] looks for, and finds. A place is the hash of a path.
pub struct MaskedSearch<'a> {
    pub mask: &'a Mask,
    pub on_left: bool,
    /// The places that match anything in some element of the other side.
    pub open_opposite: &'a HashSet<u64>,
    /// The places that match anything.
    pub open: Vec<u64>,
    /// A hash of each masked leaf and its place. A partner has them all too.
    pub leaves: Vec<u64>,
}

fn address(attribute: &Attribute) -> usize {
    std::ptr::from_ref(attribute).addr()
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Comparison {
    /// Whether `value` as a whole matches anything on the other side.
    fn is_wildcard(self, cursor: SchemaCursor, value: &Value, on_left: bool) -> bool {
        let is_unknown = match cursor.shape {
            Shape::Any => !value.is_wholly_known(),
            _ => value.is_unknown(),
        };
        (self.unknown_matches_any && is_unknown)
            || (cursor.is_whole() && self.matches_any(cursor.attribute, value, on_left))
    }

    /// Whether `value` may match one that has more in it, or less.
    fn may_differ_by_additions(self, cursor: SchemaCursor, value: &Value, on_left: bool) -> bool {
        self.added(cursor).is_some()
            && match cursor.shape {
                _ if !on_left && value.is_null() => true,
                Shape::Bool | Shape::Number(_) | Shape::Object(_) | Shape::Tuple(_) => false,
                Shape::String => cursor.attribute.custom_type() == Some(CustomType::Json),
                Shape::Any | Shape::List(_) | Shape::Set(_) | Shape::Map(_) => true,
            }
    }

    /// Adds to `mask` the attributes that match anything somewhere in `value`.
    pub fn find_wildcards(
        self,
        cursor: SchemaCursor,
        value: &Value,
        on_left: bool,
        mask: &mut Mask,
    ) {
        let is_wildcard = self.is_wildcard(cursor, value, on_left);
        if (is_wildcard || self.may_differ_by_additions(cursor, value, on_left))
            && let Err(place) = mask.binary_search(&address(cursor.attribute))
        {
            mask.insert(place, address(cursor.attribute));
        }
        if !is_wildcard && !matches!(cursor.shape, Shape::Any) {
            for (index, child) in value.children().iter().enumerate() {
                self.find_wildcards(cursor.child(index), child, on_left, mask);
            }
        }
    }

    /// What a fingerprint under `mask` is blind to in `value`, which lies at `place`.
    ///
    /// A mask leaves an attribute out of every element of an inner collection, even if it matches
    /// anything in only one. No leaf is given from the places in `open_opposite`.
    pub fn find_masked(
        self,
        cursor: SchemaCursor,
        value: &Value,
        (place, is_masked): (u64, bool),
        search: &mut MaskedSearch,
    ) {
        let is_passed_over = cursor.is_whole() && self.passes_over(cursor.attribute);
        if is_passed_over || search.open_opposite.contains(&place) {
            return;
        }
        let is_masked = is_masked || search.mask.binary_search(&address(cursor.attribute)).is_ok();
        if self.is_wildcard(cursor, value, search.on_left) {
            search.open.push(place);
        } else if let Some(inside) =
            self.added(cursor).and_then(|_| added::structure(cursor, value))
        {
            find_untyped_leaves(&inside, place, &mut search.leaves);
        } else if matches!(cursor.shape, Shape::Any) || value.children().is_empty() {
            let leaf = self.fingerprint(cursor, value, &Mask::new());
            search.leaves.extend((is_masked && leaf != 0).then(|| hash((place, leaf))));
        } else {
            for (index, child) in value.children().iter().enumerate() {
                let step = match value.fields() {
                    Some(fields) => hash(&fields.names()[index]),
                    None if cursor.is_unordered() || self.added(cursor).is_some() => 0,
                    None => index as u64,
                };
                self.find_masked(
                    cursor.child(index),
                    child,
                    (hash((place, step)), is_masked),
                    search,
                );
            }
        }
    }

    /// A hash that is equal for values that match, if `mask` has their open attributes.
    pub fn fingerprint(self, cursor: SchemaCursor, value: &Value, mask: &Mask) -> u64 {
        let is_left_out = mask.binary_search(&address(cursor.attribute)).is_ok()
            || (cursor.is_whole() && self.passes_over(cursor.attribute));
        if is_left_out
            || value.is_absent()
            || (self.empty_is_null && cursor.is_whole() && self.counts_as_empty(cursor, value))
        {
            return 0;
        }
        let children = value.children().iter().enumerate();
        let children =
            children.map(|(index, child)| self.fingerprint(cursor.child(index), child, mask));
        match cursor.shape {
            Shape::Bool | Shape::Number(_) | Shape::String => {
                let canonical = self.canonical(cursor, value);
                let leaf = canonical.as_ref().unwrap_or(value);
                if self.zero_is_unset && is_zero(leaf) { 0 } else { hash(leaf) }
            }
            Shape::Any => {
                dynamic::fingerprint(self.canonical(cursor, value).as_ref().unwrap_or(value))
            }
            _ if cursor.is_unordered() => {
                children.fold(1, |sum, child| sum.wrapping_add(hash(child)))
            }
            Shape::Map(_) => children.fold(hash(value.names()), |all, c| hash((all, c))),
            _ => children.fold(1, |all, child| hash((all, child))),
        }
    }
}

/// Adds a hash of each string, number and bool in `value`, with its place but for indexes.
fn find_untyped_leaves(value: &Value, place: u64, leaves: &mut Vec<u64>) {
    if matches!(value.bare(), Value::Bool(_) | Value::Number(_) | Value::String(_)) {
        leaves.push(hash((place, dynamic::fingerprint(value))));
    }
    for (index, child) in value.children().iter().enumerate() {
        let name = value.fields().map(|fields| &fields.names()[index]);
        find_untyped_leaves(child, hash((place, name)), leaves);
    }
}
