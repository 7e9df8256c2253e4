//! The computed values that an update's answer leaves out.

use super::{children::match_answer, cursor::SchemaCursor};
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
