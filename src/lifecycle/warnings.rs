//! What is usable in an answer, but is most likely a slip that would go unnoticed.

use std::collections::BTreeSet;

use super::{
    cursor::find_faults,
    rounding::{looks_rounded, nearest_float},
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
    let mut floats = Floats { given: BTreeSet::new(), found: Vec::new() };
    floats.note_given(base);
    floats.in_object(block, answer, &PathRef::Root);
    floats.found
}

fn is_rounded_number(value: &Value) -> bool {
    value.as_number().is_some() && looks_rounded(value)
}

struct Floats {
    /// The floats that the handler's own large integers round to.
    given: BTreeSet<u64>,
    found: Vec<ValueError>,
}

impl Floats {
    fn note_given(&mut self, value: &Value) {
        self.given.extend(nearest_float(value));
        value.children().iter().for_each(|child| self.note_given(child));
    }

    /// `answer` is not converted yet, so it may be the object, or a list of it.
    fn in_object(&mut self, block: &Block, answer: &Value, at: &PathRef) {
        for (index, child) in answer.children().iter().enumerate() {
            let at = at.child(answer, index);
            match answer.fields().map(|fields| block.attribute(&fields.names()[index])) {
                Some(Some(attribute)) => self.in_part(&attribute.shape, child, &at),
                Some(None) => {}
                None => self.in_object(block, child, &at),
            }
        }
    }

    fn in_part(&mut self, shape: &Shape, answer: &Value, at: &PathRef) {
        match shape {
            Shape::Object(block) => self.in_object(block, answer, at),
            Shape::Number(Width::Int64 | Width::Uint64) | Shape::String => {
                let is_new =
                    || nearest_float(answer).is_none_or(|float| !self.given.contains(&float));
                if is_rounded_number(answer) && is_new() && self.found.len() < MAX_FAULTS {
                    let problem = "came as a JSON number, and looks rounded through a float. \
                        JSON.parse, response.json() and jq round the service's own \
                        integers; read them as text, and answer with strings";
                    self.found.push(ValueError::about(at, answer, problem));
                }
            }
            Shape::Any => {}
            _ => {
                for (index, child) in answer.children().iter().enumerate() {
                    self.in_part(shape.child(index), child, &at.child(answer, index));
                }
            }
        }
    }
}

/// The key that all of an answer's attributes lie under, if `ignore_unknown_keys` would drop it.
pub fn left_in_an_envelope(block: &Block, answer: &Value) -> Option<ValueError> {
    let has_attributes = |value: &Value| {
        let mut names = value.fields().into_iter().flat_map(|fields| fields.names().iter());
        names.any(|name| block.position(name).is_some())
    };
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
