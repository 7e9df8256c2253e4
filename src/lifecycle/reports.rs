//! Joins what a handler has said of one object in the course of a call: checkpoints, then its answer.
//!
//! The reports stay as the handler gave them, so that `reconcile` finds their faults afterwards.

use super::{cursor::SchemaCursor, reconcile::pair_answered};
use crate::{
    coerce::{Rules, convert_leniently},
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
        (Shape::Map(_), Some(entries), _) => {
            later.map_children(|index, new| match earlier.get(&entries.names()[index]) {
                Some(old) => value(cursor.child(index), old, new),
                None => new.clone(),
            })
        }
        (Shape::List(_) | Shape::Set(_) | Shape::Tuple(_), _, Some(news)) => {
            let olds = earlier.items().unwrap_or_default();
            let matches = match_elements(cursor, news, olds);
            later.map_children(|index, new| match matches[index] {
                Some(old) => value(cursor.child(index), &olds[old], new),
                None => new.clone(),
            })
        }
        _ => later.clone(),
    }
}

/// For each of `news`, which of `olds` it is, by the rules that lay an answer over a plan.
fn match_elements(cursor: SchemaCursor, news: &[Value], olds: &[Value]) -> Vec<Option<usize>> {
    let (element, key) = (cursor.child(0), cursor.key());
    if !cursor.is_unordered() && key.is_empty() && news.len() == olds.len() {
        return (0..news.len()).map(Some).collect();
    }
    if !matches!(element.shape, Shape::Object(_)) || matches!(cursor.shape, Shape::Tuple(_)) {
        return vec![None; news.len()];
    }
    let (constraint, rules) =
        (element.shape.constraint(), Rules::Overlay { ignore_unknown_keys: true });
    let converted = |elements: &[Value]| -> Vec<Value> {
        elements.iter().map(|element| convert_leniently(element, &constraint, rules).0).collect()
    };
    pair_answered(cursor, &converted(news), &converted(olds))
}
