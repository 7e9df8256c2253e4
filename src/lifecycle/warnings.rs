//! What is usable in an answer, but is most likely a slip that would go unnoticed.

use std::collections::BTreeSet;

use super::{
    cursor::{SchemaCursor, find_faults},
    rounding::{each_part, looks_rounded, nearest_float},
};
use crate::{
    coerce::Width,
    schema::{Block, Contains, Shape},
    value::{MAX_FAULTS, PathRef, Value, ValueError},
};

/// The new integers that a handler which takes them as strings answered as a float would have them.
pub fn passed_through_a_float(block: &Block, base: &Value, answer: &Value) -> Vec<ValueError> {
    if !answer.contains(&is_rounded_number) {
        return Vec::new();
    }
    let (mut given, mut found) = (BTreeSet::new(), Vec::new());
    note_floats(base, &mut given);
    let mut judge = |cursor: SchemaCursor, part: &Value, at: &PathRef| {
        let is_wide =
            matches!(cursor.shape, Shape::Number(Width::Int64 | Width::Uint64) | Shape::String);
        let is_new = || nearest_float(part).is_none_or(|float| !given.contains(&float));
        if is_wide && is_rounded_number(part) && is_new() && found.len() < MAX_FAULTS {
            let problem = "came as a JSON number, and looks rounded through a float. JSON.parse, \
                response.json() and jq round the service's own integers; read them as text, and \
                answer with strings";
            found.push(ValueError::about(at, part, problem));
        }
    };
    for (name, value) in answer.entries() {
        let Some(attribute) = block.attribute(name) else { continue };
        let at = PathRef::Attribute(&PathRef::Root, name);
        each_part(SchemaCursor::of(attribute), value, &at, &mut judge);
    }
    found
}

fn is_rounded_number(value: &Value) -> bool {
    value.as_number().is_some() && looks_rounded(value)
}

/// Adds the floats that the large integers in `value` round to.
fn note_floats(value: &Value, floats: &mut BTreeSet<u64>) {
    floats.extend(nearest_float(value));
    value.children().iter().for_each(|child| note_floats(child, floats));
}

/// The key that all of an answer's attributes lie under, if `ignore_unknown_keys` would drop it.
pub fn left_in_an_envelope(block: &Block, answer: &Value) -> Option<ValueError> {
    let has_attributes =
        |value: &Value| value.entries().any(|(name, _)| block.position(name).is_some());
    let mut entries = answer.fields().filter(|_| !has_attributes(answer))?.iter();
    let (key, _) =
        entries.find(|(_, inner)| has_attributes(inner) || has_attributes(inner.child(0)))?;
    let problem = "the attributes are inside this key, which the schema lacks, so all were \
        dropped; answer with what it holds";
    Some(ValueError::new(&PathRef::Attribute(&PathRef::Root, key), problem))
}

/// The leaves of `state` on which `normalize` fails, and which are so compared as they are spelled.
pub fn without_normal_form(block: &Block, state: &Value) -> Vec<ValueError> {
    find_faults(block, state, Contains::NORMALIZE, |cursor, value, at| match cursor.shape {
        Shape::Bool | Shape::Number(_) | Shape::String | Shape::Any => {
            cursor.attribute.check_normal_form(value, at).err()
        }
        _ => None,
    })
}
