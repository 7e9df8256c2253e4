//! Joins what a handler has said of one object in the course of a call: checkpoints, then its answer.
//!
//! The reports stay as the handler gave them, so that `reconcile` finds their faults afterwards.

use super::{children::pair_children, cursor::SchemaCursor};
use crate::{
    schema::{Block, Shape},
    value::{Fields, MAX_FAULTS, Value},
};

/// `later`, with each attribute that it leaves out taken from `earlier`, at every depth.
pub fn merge_reports(block: &Block, earlier: &Value, later: &Value) -> Value {
    // A report that is no object must not erase one that was.
    let is_erased = as_object(later).is_none() && as_object(earlier).is_some();
    if is_erased { earlier.clone() } else { object(block, earlier, later) }
}

/// Where one object is due, a handler may give a list of one.
fn as_object(value: &Value) -> Option<&Fields> {
    match value.items() {
        Some([only]) => only.fields(),
        _ => value.fields(),
    }
}

fn object(block: &Block, earlier: &Value, later: &Value) -> Value {
    let (Some(earlier), Some(later)) = (as_object(earlier), as_object(later)) else {
        return later.clone();
    };
    // Members that the schema lacks are kept for the error that names them, but can't pile up.
    let (declared, strays): (Vec<_>, Vec<_>) =
        earlier.iter().partition(|(name, _)| block.attribute(name).is_some());
    let kept = declared.into_iter().chain(strays.into_iter().take(MAX_FAULTS));
    let given = later.iter().map(|(name, new)| match (block.attribute(name), earlier.get(name)) {
        (Some(attribute), Some(old)) => {
            (name.clone(), value(SchemaCursor::of(attribute), old, new))
        }
        _ => (name.clone(), new.clone()),
    });
    Value::object(kept.map(|(name, old)| (name.clone(), old.clone())).chain(given))
}

fn value(cursor: SchemaCursor, earlier: &Value, later: &Value) -> Value {
    match (cursor.shape, later.fields(), later.items()) {
        _ if later.is_unknown() => earlier.clone(),
        // A handler is given an unknown ID as null, and may well hand that back.
        _ if later.is_null() && cursor.is_whole() && cursor.attribute.stable => earlier.clone(),
        (Shape::Object(block), ..) => object(block, earlier, later),
        (Shape::Map(_), Some(_), _)
        | (Shape::List(_) | Shape::Set(_) | Shape::Tuple(_), _, Some(_)) => {
            let partners = pair_children(cursor, later, earlier);
            later.map_children(|index, new| match partners[index] {
                Some(old) => value(cursor.child(index), earlier.child(old), new),
                None => new.clone(),
            })
        }
        _ => later.clone(),
    }
}
