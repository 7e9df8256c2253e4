//! Recognises an integer that a handler passed through a 64-bit float.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    coerce::{Rules, convert},
    schema::{Block, Contains, Shape},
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
        let originals = Originals::of(&attribute.shape, base.child(position));
        let restored =
            replace(value, &originals, &PathRef::Attribute(&PathRef::Root, name), &mut faults);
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

/// Large integers, by the bits of the float that each rounds to.
#[derive(Default)]
pub(super) struct Originals(BTreeMap<u64, BTreeSet<i128>>);

impl Originals {
    pub fn of(shape: &Shape, value: &Value) -> Originals {
        let mut originals = Originals::default();
        originals.collect(shape, value);
        originals
    }

    fn collect(&mut self, shape: &Shape, value: &Value) {
        let is_float = matches!(shape, Shape::Number(width) if width.is_float());
        if let Some(whole) = large_integer(value).filter(|_| !is_float) {
            self.0.entry((whole as f64).to_bits()).or_default().insert(whole);
        }
        for (index, child) in value.children().iter().enumerate() {
            self.collect(shape.child(index), child);
        }
    }

    /// Those that round to the same float as `value`.
    pub fn near(&self, value: &Value) -> Option<&BTreeSet<i128>> {
        self.0.get(&(large_integer(value)? as f64).to_bits())
    }
}

fn replace(
    value: &Value,
    originals: &Originals,
    at: &PathRef,
    faults: &mut Vec<ValueError>,
) -> Value {
    let original = large_integer(value).filter(|_| looks_rounded(value)).and_then(|whole| {
        let near = originals.near(value)?;
        near.first().filter(|_| !near.contains(&whole))
    });
    let Some(&original) = original else {
        return value.map_children(|index, child| {
            replace(child, originals, &at.child(value, index), faults)
        });
    };
    let original = Value::Number(original.into());
    let problem = format!("the handler was given {{}} and answered {{}}: {REMEDY}");
    faults.push(ValueError::new(at, problem).showing(&original).showing(value));
    original
}
