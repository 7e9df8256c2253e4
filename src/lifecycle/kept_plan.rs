//! Holds a mutation's result to its plan, for a back end that passes on whatever the remote says.

use super::{
    children::{Partners, invert, pair_children},
    cursor::SchemaCursor,
};
use crate::{schema::Block, value::Value};

/// `planned`, with only its unknowns filled from `state`.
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
