//! Fills the unknowns that a mutation leaves: from the prior state, or from the remote's answer.

use super::{
    children::{Partners, invert, match_answer, pair_children},
    cursor::SchemaCursor,
};
use crate::{
    schema::{Block, Contains},
    value::{MAX_FAULTS, PathRef, Value, ValueError},
};

/// `state` without the unknowns that [`Phase::Update`](super::Phase::Update) left in it, and the
/// values of `prior` that are lost by that.
///
/// A sensitive value is kept, since a service may show it only once. Any other may be out of date.
pub fn fill_unanswered(block: &Block, prior: &Value, state: &Value) -> (Value, Vec<ValueError>) {
    let mut lost = Vec::new();
    let filled = state.map_children(|index, value| {
        let attribute = &block.attributes()[index];
        let at = PathRef::Attribute(&PathRef::Root, &attribute.name);
        fill(SchemaCursor::of(attribute), prior.child(index), value, false, &at, &mut lost)
    });
    (filled, lost)
}

fn fill(
    cursor: SchemaCursor,
    prior: &Value,
    state: &Value,
    within_sensitive: bool,
    at: &PathRef,
    lost: &mut Vec<ValueError>,
) -> Value {
    if state.is_wholly_known() || prior.is_absent() {
        return state.without_unknowns();
    }
    if state.is_unknown() {
        if within_sensitive || cursor.attribute.contains(Contains::SECRET) {
            return prior.clone();
        }
        if lost.len() < MAX_FAULTS {
            let problem = "this had a value, and is null now, because the answer leaves it \
                out; answer with it, or mark it stable if no update changes it";
            lost.push(ValueError::new(at, problem));
        }
        return Value::Null;
    }
    let partners = match_answer(cursor, state, prior);
    let is_sensitive = within_sensitive || cursor.attribute.sensitive;
    state.map_children(|index, child| {
        let prior = partners[index].map_or(&Value::Null, |partner| prior.child(partner));
        fill(cursor.child(index), prior, child, is_sensitive, &at.child(state, index), lost)
    })
}

/// `planned`, with only its unknowns filled from `state`, for a back end that passes on whatever
/// the remote says.
///
/// An element that has no partner there gets nulls, which the next read fills.
pub fn keep_plan(block: &Block, planned: &Value, state: &Value) -> Value {
    planned.map_children(|index, child| {
        keep(SchemaCursor::of(&block.attributes()[index]), child, state.child(index))
    })
}

fn keep(cursor: SchemaCursor, planned: &Value, state: &Value) -> Value {
    if planned.is_wholly_known() {
        return planned.clone();
    }
    if planned.is_unknown() {
        return state.clone();
    }
    let answers = answers_to(cursor, planned, state);
    planned.map_children(|index, child| {
        keep(cursor.child(index), child, answers[index].map_or(&Value::Null, |at| state.child(at)))
    })
}

/// The partners in `answer` of the children of `planned`.
pub(super) fn answers_to(cursor: SchemaCursor, planned: &Value, answer: &Value) -> Partners {
    match (planned.items(), answer.items()) {
        (Some([_]), Some([_])) => vec![Some(0)],
        _ => invert(pair_children(cursor, answer, planned), planned.children().len()),
    }
}
