//! The configuration that an engine writes out for an imported object.

use super::{comparison::Comparison, cursor::SchemaCursor, validate::validate};
use crate::{
    schema::{Attribute, Block, Shape},
    value::Value,
};

/// The shortest valid configuration that plans no change to `state`.
pub fn config_for(block: &Block, state: &Value) -> Value {
    // A configured ID would stay when the object is replaced, or when the block is copied.
    let is_chosen_id = |own: &Attribute| own.name == "id" && own.is_handler_computed();
    let without_id = state.map_children(|index, value| {
        if is_chosen_id(&block.attributes()[index]) { Value::Null } else { value.clone() }
    });
    let config = object_config(block, &without_id);
    // The schema may ask for it all the same, as by `exactly_one_of`.
    let with_id = object_config(block, state);
    let errors = |config: &Value| validate(block, config).errors.len();
    if errors(&with_id) < errors(&config) { with_id } else { config }
}

fn object_config(block: &Block, state: &Value) -> Value {
    if !matches!(state, Value::Object(_)) {
        return state.clone();
    }
    let configured = |(attribute, value): (&Attribute, &Value)| {
        let is_default =
            |default| Comparison::UNCHANGED.matches(SchemaCursor::of(attribute), default, value);
        if !attribute.is_settable() || attribute.default().is_some_and(is_default) {
            return attribute.absent();
        }
        match (&attribute.shape, attribute.shape.block()) {
            (Shape::Object(inner), _) => object_config(inner, value),
            (_, Some(inner)) => value.map_children(|_, element| object_config(inner, element)),
            _ => value.clone(),
        }
    };
    let mut values: Vec<Value> =
        block.attributes().iter().zip(state.children()).map(configured).collect();

    // Of two attributes that exclude each other, the one that the handler computes gives way.
    let conflicts = block.attributes().iter().flat_map(|attribute| {
        let others = attribute.options().validators.conflicts_with.iter();
        others.map(|other| (&attribute.name, other))
    });
    let alternatives = block.exactly_one_of.iter().flat_map(|group| {
        group
            .iter()
            .enumerate()
            .flat_map(|(index, a)| group[index + 1..].iter().map(move |b| (a, b)))
    });
    for (a, b) in conflicts.chain(alternatives) {
        if let (Some(a), Some(b)) = (block.position(a), block.position(b))
            && !values[a].is_absent()
            && !values[b].is_absent()
        {
            let loser = if block.attributes()[a].computed { a } else { b };
            values[loser] = block.attributes()[loser].absent();
        }
    }
    state.with_children(values)
}
