//! Recognises an integer that a handler passed through a 64-bit float.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::cursor::SchemaCursor;
use crate::{
    coerce::{Rules, convert},
    schema::{Attribute, Block, Contains, Shape},
    value::{MAX_FAULTS, Number, PathRef, Value, ValueError},
};

pub(super) const REMEDY: &str = "it was rounded through a float, as JavaScript and jq do with large \
    integers; set int64_as_string = true in the handler block, and keep such numbers as strings";

/// The integer in `value`, if it is one that a float may not hold.
fn large_integer(value: &Value) -> Option<i128> {
    let whole = match value.bare() {
        Value::Number(number) => number.to_i128()?,
        Value::String(text) if (16..=40).contains(&text.len()) => text.parse().ok()?,
        _ => return None,
    };
    (whole.unsigned_abs() >= 1 << 53).then_some(whole)
}

/// Whether `value` is a large integer that a float holds exactly, or prints as.
pub fn looks_rounded(value: &Value) -> bool {
    large_integer(value).is_some_and(|whole| {
        let float = whole as f64;
        float as i128 == whole || Number::from_f64(float).and_then(|n| n.to_i128()) == Some(whole)
    })
}

/// Finds the integers of `base` that `answer` has rounded, and gives the answer with them restored.
///
/// Where a rounded value can do no harm, it is restored only if `always`: it may be a real change.
pub(super) fn restore(
    block: &Block,
    base: &Value,
    answer: &Value,
    always: bool,
) -> (Value, Vec<ValueError>) {
    let mut faults = Vec::new();
    let Some(given) = answer.fields().filter(|_| answer.contains(&looks_rounded)) else {
        return (answer.clone(), faults);
    };
    let restored = answer.map_children(|index, value| {
        let name = &given.names()[index];
        let Some(position) = block.position(name) else { return value.clone() };
        let attribute = &block.attributes()[position];
        let cursor = SchemaCursor::of(attribute);
        let mut originals = Originals::missing_from(value, cursor, base.child(position));
        let at = PathRef::Attribute(&PathRef::Root, name);
        let restored = originals.restore(cursor, value, &at, &mut faults);
        // A wrong ID would lose the object, or destroy it.
        let is_vital = attribute.identity
            || name == "id"
            || attribute.contains(Contains::HANDLER_COMPUTED | Contains::REPLACE);
        let is_unusable = || convert(value, &attribute.shape.constraint(), Rules::Answer).is_err();
        if always || is_vital || is_unusable() { restored } else { value.clone() }
    });
    faults.truncate(MAX_FAULTS);
    (restored, faults)
}

/// The bits of the float that `value` rounds to, if it is a large integer.
pub(super) fn nearest_float(value: &Value) -> Option<u64> {
    large_integer(value).map(|whole| (whole as f64).to_bits())
}

/// The place of a child of `value`, which is not converted yet: an object may stand in a list of
/// one, or for one.
fn inside<'a>(cursor: SchemaCursor<'a>, value: &Value, index: usize) -> Option<SchemaCursor<'a>> {
    match (cursor.shape, value.fields()) {
        (Shape::Object(block), Some(fields)) => {
            block.attribute(&fields.names()[index]).map(SchemaCursor::of)
        }
        (Shape::Object(_), None) => Some(cursor),
        (Shape::List(_) | Shape::Set(_), Some(_)) => inside(cursor.child(0), value, index),
        _ => Some(cursor.child(index)),
    }
}

/// The large integers of one attribute, by its address, that round to one float, by its bits.
type Neighbours = (*const Attribute, u64);

/// Visits `value`, which is not converted yet, and each part of it that the schema explains.
pub(super) fn each_part(
    cursor: SchemaCursor,
    value: &Value,
    at: &PathRef,
    visit: &mut impl FnMut(SchemaCursor, &Value, &PathRef),
) {
    visit(cursor, value, at);
    for (index, child) in value.children().iter().enumerate() {
        if let Some(cursor) = inside(cursor, value, index) {
            each_part(cursor, child, &at.child(value, index), visit);
        }
    }
}

fn large_integers(cursor: SchemaCursor, value: &Value) -> Vec<(Neighbours, i128)> {
    let mut found = Vec::new();
    each_part(cursor, value, &PathRef::Root, &mut |cursor, part, _| {
        if !matches!(cursor.shape, Shape::Number(width) if width.is_float()) {
            let neighbours =
                nearest_float(part).map(|float| (std::ptr::from_ref(cursor.attribute), float));
            found.extend(neighbours.zip(large_integer(part)));
        }
    });
    found
}

/// The large integers that a handler was given.
struct Originals {
    given: BTreeSet<(Neighbours, i128)>,
    /// Those that its answer lacks, in their order. One that came back was not rounded, so a
    /// number beside it is another number.
    missing: BTreeMap<Neighbours, VecDeque<i128>>,
}

impl Originals {
    fn missing_from(answer: &Value, cursor: SchemaCursor, base: &Value) -> Originals {
        let given = large_integers(cursor, base);
        let answered = BTreeSet::from_iter(large_integers(cursor, answer));
        let mut missing: BTreeMap<Neighbours, VecDeque<i128>> = BTreeMap::new();
        for (neighbours, whole) in given.iter().filter(|entry| !answered.contains(entry)) {
            missing.entry(*neighbours).or_default().push_back(*whole);
        }
        Originals { given: given.into_iter().collect(), missing }
    }

    /// The missing integer that `value` is the rounded form of.
    fn take(&mut self, cursor: SchemaCursor, value: &Value) -> Option<i128> {
        let neighbours: Neighbours = (cursor.attribute, nearest_float(value)?);
        if !looks_rounded(value) || self.given.contains(&(neighbours, large_integer(value)?)) {
            return None;
        }
        self.missing.get_mut(&neighbours)?.pop_front()
    }

    fn restore(
        &mut self,
        cursor: SchemaCursor,
        value: &Value,
        at: &PathRef,
        faults: &mut Vec<ValueError>,
    ) -> Value {
        let Some(original) = self.take(cursor, value) else {
            return value.map_children(|index, child| match inside(cursor, value, index) {
                Some(cursor) => self.restore(cursor, child, &at.child(value, index), faults),
                None => child.clone(),
            });
        };
        let original = Value::Number(original.into());
        let problem = format!("the handler was given {{}} and answered {{}}: {REMEDY}");
        faults.push(ValueError::new(at, problem).showing(&original).showing(value));
        original
    }
}
