//! What a comparison forgives. `equality` does the comparing, and `fingerprint` the hashing.

mod equality;
mod fingerprint;

pub(super) use self::fingerprint::{Mask, MaskedSearch};
use super::cursor::SchemaCursor;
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
    /// An answer has all that a configuration sets, on the right.
    pub const FILLED_IN: Comparison = Comparison { unfilled_matches_any: true, ..Comparison::SAME };

    /// Whether the left may have more than the right, in or inside `attribute`.
    pub fn allows_additions(self, attribute: &Attribute) -> bool {
        self.has_habits && attribute.contains(Contains::IGNORE_ADDED)
    }

    fn passes_over(self, attribute: &Attribute) -> bool {
        (self.by_meaning && attribute.write_only)
            || (self.settable_only && !attribute.is_settable())
            || (self.has_habits && attribute.is_unreadable())
            || (self.has_habits && attribute.unreadable_members().is_some())
            || (self.skips_replace_if && attribute.options().replace_if.is_some())
    }

    /// Whether the attribute's value on one side matches anything on the other.
    fn matches_any(self, attribute: &Attribute, value: &Value, on_left: bool) -> bool {
        if on_left {
            self.unset_matches_any && value.is_null() && attribute.is_handler_computed()
        } else {
            self.unfilled_matches_any && value.is_absent()
        }
    }

    /// Whether an attribute's `value` means that it is empty, or is left out of an answer.
    fn counts_as_empty(self, cursor: SchemaCursor, value: &Value) -> bool {
        means_empty(cursor, value) || (self.left_is_answer && value.is_unknown())
    }

    /// What the left may have beyond the right, at `cursor`.
    pub fn added(self, cursor: SchemaCursor<'_>) -> Option<&Added> {
        cursor.attribute.ignore_added().filter(|_| self.has_habits)
    }

    /// One value for all the leaves that mean the same, where that is more than one.
    fn canonical(self, cursor: SchemaCursor, leaf: &Value) -> Option<Value> {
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
}
