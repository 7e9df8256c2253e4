//! What a comparison forgives, and a hash that agrees with that. `equality` does the comparing.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashSet, quality::FixedState};

use super::{added, cursor::SchemaCursor, dynamic};
use crate::{
    schema::{Added, Attribute, Contains, CustomType, Shape},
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
    /// The left is from the remote: `unreadable` attributes are passed over, and `ignore_added` holds.
    pub has_habits: bool,
    /// An attribute that is null is the same as one that is `""`, `0`, `false` or empty.
    pub empty_is_null: bool,
    /// Attributes with `replace_if` are passed over.
    pub skips_replace_if: bool,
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

/// Whether a remote that omits what is empty would omit `value`.
pub(super) fn is_empty(value: &Value) -> bool {
    let has_no_members =
        matches!(value, Value::Dynamic(_)) && value.fields().is_some_and(|f| f.values().is_empty());
    value.is_absent() || is_zero(value.bare()) || has_no_members
}

/// Whether an attribute's `value` is empty in some spelling, as `"0s"` is for a duration.
pub(super) fn means_empty(cursor: SchemaCursor, value: &Value) -> bool {
    let is_other_spelling = || {
        let (zero, canonical) =
            (cursor.attribute.zero(), |leaf| Comparison::SAME.canonical(cursor, leaf));
        *value == zero || canonical(value).is_some_and(|own| Some(own) == canonical(&zero))
    };
    let has_spellings = cursor.attribute.contains(Contains::SEMANTIC_EQUALITY | Contains::RETYPED);
    is_empty(value) || (has_spellings && matches!(value, Value::String(_)) && is_other_spelling())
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
        has_habits: false,
        empty_is_null: false,
        skips_replace_if: false,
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

    pub fn passes_over(self, attribute: &Attribute) -> bool {
        (self.by_meaning && attribute.write_only)
            || (self.settable_only && !attribute.is_settable())
            || (self.has_habits && attribute.is_unreadable())
            || (self.skips_replace_if && attribute.options().replace_if.is_some())
    }

    /// Whether the attribute's value on one side matches anything on the other.
    pub fn matches_any(self, attribute: &Attribute, value: &Value, on_left: bool) -> bool {
        if on_left {
            self.unset_matches_any && value.is_null() && attribute.is_handler_computed()
        } else {
            self.unfilled_matches_any && value.is_absent()
        }
    }

    /// Whether an attribute's `value` means that it is empty, or is left out of an answer.
    pub fn counts_as_empty(self, cursor: SchemaCursor, value: &Value) -> bool {
        means_empty(cursor, value) || (self.left_is_answer && value.is_unknown())
    }

    /// What the left may have beyond the right, at `cursor`.
    pub fn added(self, cursor: SchemaCursor<'_>) -> Option<&Added> {
        cursor.attribute.ignore_added().filter(|_| self.has_habits)
    }

    /// One value for all the leaves that mean the same, where that is more than one.
    pub fn canonical(self, cursor: SchemaCursor, leaf: &Value) -> Option<Value> {
        if !self.by_meaning || !cursor.attribute.contains(Contains::SEMANTIC_EQUALITY) {
            return None;
        }
        let narrowed = match (cursor.shape, leaf) {
            (Shape::Number(width), Value::Number(number)) if width.is_float() => {
                width.narrow(number).map(Value::Number)
            }
            _ => None,
        };
        // Where `normalize` fails, the value stands for itself, and a check says why.
        let normal = cursor.attribute.normal_form(narrowed.as_ref().unwrap_or(leaf));
        let normal = normal.ok().flatten().or(narrowed);
        match (normal.as_ref().unwrap_or(leaf), cursor.attribute.custom_type()) {
            (Value::String(text), Some(custom)) if custom != CustomType::Multiset => {
                custom.canonical(text).ok().map(Value::String).or(normal)
            }
            _ => normal,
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
            Shape::Map(_) => {
                children.fold(hash(value.fields().map(|f| f.names())), |all, c| hash((all, c)))
            }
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
