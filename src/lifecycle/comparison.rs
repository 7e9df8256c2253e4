//! When two values mean the same, and a hash that agrees with that.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashSet, quality::FixedState};

use super::{cursor::SchemaCursor, dynamic, pairing};
use crate::{
    schema::{Attribute, CustomType, Shape},
    value::Value,
};

/// What a comparison of a left value with a right one forgives.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    /// Custom types and float widths hold.
    pub by_meaning: bool,
    /// Null is the same as an empty collection.
    pub null_is_empty: bool,
    /// An attribute that the left leaves to the handler matches anything.
    pub unset_matches_any: bool,
    /// An unknown on either side matches anything. Otherwise it matches nothing.
    pub unknown_matches_any: bool,
    /// Attributes that users can't set are passed over.
    pub settable_only: bool,
    /// The left is an answer, whose dynamic parts lost their types in JSON.
    pub left_is_answer: bool,
    /// Values of `any` match if they are the same in JSON.
    pub ignores_types: bool,
    /// Null on the left matches `""`, `0` and `false` on the right.
    pub zero_is_unset: bool,
    /// An attribute that is absent on the right matches anything.
    pub unfilled_matches_any: bool,
}

/// Attributes, by address, that a fingerprint leaves out.
pub(super) type Mask = Vec<usize>;

/// What [`Comparison::find_masked`] looks for, and finds. A place is the hash of a path.
pub(super) struct MaskedSearch<'a> {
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

pub(super) fn is_zero(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.to_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        _ => false,
    }
}

impl Comparison {
    /// Two configured values.
    pub const SAME: Comparison = Comparison {
        by_meaning: true,
        null_is_empty: false,
        unset_matches_any: false,
        unknown_matches_any: false,
        settable_only: false,
        left_is_answer: false,
        ignores_types: false,
        zero_is_unset: false,
        unfilled_matches_any: false,
    };
    /// A configuration asks for nothing that the state lacks.
    pub const UNCHANGED: Comparison = Comparison { unset_matches_any: true, ..Comparison::SAME };
    /// A configured element is the stored one.
    pub const SAME_ELEMENT: Comparison =
        Comparison { null_is_empty: true, ignores_types: true, ..Comparison::UNCHANGED };
    /// A plan changes nothing that is known yet.
    pub const KEPT: Comparison = Comparison { unknown_matches_any: true, ..Comparison::SAME };
    /// An answer says the same as the value beneath it.
    pub const ANSWER: Comparison =
        Comparison { null_is_empty: true, left_is_answer: true, ..Comparison::KEPT };
    /// The engine's own comparison of a plan with a result.
    pub const EXACT: Comparison = Comparison { by_meaning: false, ..Comparison::KEPT };

    fn passes_over(self, attribute: &Attribute) -> bool {
        (self.by_meaning && attribute.write_only)
            || (self.settable_only && !attribute.is_settable())
    }

    /// Whether the attribute's value on one side matches anything on the other.
    fn matches_any(self, attribute: &Attribute, value: &Value, on_left: bool) -> bool {
        if on_left {
            self.unset_matches_any && value.is_null() && attribute.is_handler_computed()
        } else {
            self.unfilled_matches_any && value.is_absent()
        }
    }

    pub fn matches(self, cursor: SchemaCursor, left: &Value, right: &Value) -> bool {
        if cursor.is_whole()
            && (self.passes_over(cursor.attribute)
                || self.matches_any(cursor.attribute, left, true)
                || self.matches_any(cursor.attribute, right, false))
        {
            return true;
        }
        if left.is_unknown() || right.is_unknown() {
            return self.unknown_matches_any;
        }
        if left.is_null() || right.is_null() {
            return left == right
                || (self.null_is_empty && left.is_absent() && right.is_absent())
                || (self.zero_is_unset && is_zero(right));
        }
        let (lefts, rights) = (left.children(), right.children());
        match cursor.shape {
            Shape::Bool | Shape::Number(_) | Shape::String => {
                left == right
                    || self
                        .canonical(cursor, left)
                        .is_some_and(|l| Some(l) == self.canonical(cursor, right))
            }
            Shape::Any if !left.is_wholly_known() || !right.is_wholly_known() => {
                self.unknown_matches_any
            }
            Shape::Any if self.left_is_answer => dynamic::means_the_same(left, right),
            Shape::Any => {
                left == right || (self.ignores_types && dynamic::differs_only_in_type(left, right))
            }
            _ if lefts.len() != rights.len() => false,
            Shape::Map(_)
                if left.fields().map(|f| f.names()) != right.fields().map(|f| f.names()) =>
            {
                false
            }
            Shape::Set(_) => self.all_pair(cursor, lefts, rights),
            Shape::List(_) if self.by_meaning && cursor.is_multiset() => {
                self.all_pair(cursor, lefts, rights)
            }
            _ => self.matches_in_order(cursor, lefts, rights),
        }
    }

    pub fn matches_in_order(self, cursor: SchemaCursor, lefts: &[Value], rights: &[Value]) -> bool {
        let mut pairs = lefts.iter().zip(rights).enumerate();
        pairs.all(|(index, (left, right))| self.matches(cursor.child(index), left, right))
    }

    pub fn all_pair(self, cursor: SchemaCursor, lefts: &[Value], rights: &[Value]) -> bool {
        if let ([left], [right]) = (lefts, rights) {
            return self.matches(cursor.child(0), left, right);
        }
        pairing::pair(cursor.child(0), &[], lefts, rights, &[self]).iter().all(Option::is_some)
    }

    /// One value for all the leaves that mean the same, where that is more than one.
    fn canonical(self, cursor: SchemaCursor, leaf: &Value) -> Option<Value> {
        match (cursor.shape, leaf, cursor.attribute.custom_type()) {
            _ if !self.by_meaning => None,
            (Shape::Number(width), Value::Number(number), _) if width.is_float() => {
                width.narrow(number).map(Value::Number)
            }
            (_, Value::String(text), Some(custom)) if custom != CustomType::Multiset => {
                custom.canonical(text).ok().map(Value::String)
            }
            _ => None,
        }
    }

    /// Whether `value` as a whole matches anything on the other side.
    fn is_wildcard(self, cursor: SchemaCursor, value: &Value, on_left: bool) -> bool {
        let is_unknown = match cursor.shape {
            Shape::Any => !value.is_wholly_known(),
            _ => value.is_unknown(),
        };
        (self.unknown_matches_any && is_unknown)
            || (cursor.is_whole() && self.matches_any(cursor.attribute, value, on_left))
    }

    /// Adds to `mask` the attributes that match anything somewhere in `value`.
    pub fn find_wildcards(
        self,
        cursor: SchemaCursor,
        value: &Value,
        on_left: bool,
        mask: &mut Mask,
    ) {
        if self.is_wildcard(cursor, value, on_left) {
            if let Err(place) = mask.binary_search(&address(cursor.attribute)) {
                mask.insert(place, address(cursor.attribute));
            }
        } else if !matches!(cursor.shape, Shape::Any) {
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
        } else if matches!(cursor.shape, Shape::Any) || value.children().is_empty() {
            let leaf = self.fingerprint(cursor, value, &Mask::new());
            search.leaves.extend((is_masked && leaf != 0).then(|| hash((place, leaf))));
        } else {
            for (index, child) in value.children().iter().enumerate() {
                let step = match value.fields() {
                    Some(fields) => hash(&fields.names()[index]),
                    None if cursor.is_unordered() => 0,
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
        if is_left_out || value.is_absent() {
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
            Shape::Any => dynamic::fingerprint(value),
            _ if cursor.is_unordered() => {
                children.fold(1, |sum, child| sum.wrapping_add(hash(child)))
            }
            Shape::Map(_) => {
                children.fold(hash(value.fields().map(|f| f.names())), |all, c| hash((all, c)))
            }
            _ => children.fold(1, |all, child| hash((all, child))),
        }
    }
}
