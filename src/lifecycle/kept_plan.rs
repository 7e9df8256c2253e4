//! Holds a mutation's result to its plan, for a back end that passes on whatever the remote says.

use crate::value::Value;

/// `planned`, with only its unknowns filled from `state`.
///
/// Elements of a set can't be paired once they differ, so the next read fills their unknowns.
pub fn keep_plan(planned: &Value, state: &Value) -> Value {
    let is_parallel = planned.children().len() == state.children().len();
    match (planned.bare(), state.bare()) {
        _ if planned.is_wholly_known() => planned.clone(),
        (Value::Unknown(_), _) => state.clone(),
        (Value::Object(fields) | Value::Map(fields), _) => planned.map_children(|index, child| {
            keep_plan(child, state.get(&fields.names()[index]).unwrap_or(&Value::Null))
        }),
        (Value::List(_), Value::List(_)) if is_parallel => {
            planned.map_children(|index, child| keep_plan(child, state.child(index)))
        }
        _ => planned.without_unknowns(),
    }
}
