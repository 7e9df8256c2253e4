//! The proposed new state, which an engine makes of the configuration and the prior state.

use crate::{
    schema::{Attribute, Block, Shape},
    value::Value,
};

/// The configuration, with prior values where a computed attribute is unset.
pub fn propose(block: &Block, prior: &Value, config: &Value) -> Value {
    if config.is_null() || config.is_unknown() {
        return config.clone();
    }
    block
        .object(|index, attribute| attribute_of(attribute, prior.child(index), config.child(index)))
}

fn attribute_of(attribute: &Attribute, prior: &Value, config: &Value) -> Value {
    let nested = attribute.members();
    if attribute.computed && config.is_null() {
        // A value that only a user could have set shows that the attribute was removed.
        let was_set = attribute.optional && nested.is_some() && holds_uncomputed(attribute, prior);
        return if was_set { Value::Null } else { prior.clone() };
    }
    let Some(block) = nested else { return config.clone() };
    match &attribute.shape {
        Shape::Object(_) => propose(block, prior, config),
        Shape::Set(_) => {
            let mut unused: Vec<&Value> = prior.children().iter().collect();
            config.map_children(|_, element| {
                let same = unused.iter().position(|old| propose(block, old, element) == **old);
                same.map_or_else(|| element.clone(), |index| unused.remove(index).clone())
            })
        }
        _ => config.map_children(|index, element| {
            propose(block, prior.counterpart(config, index), element)
        }),
    }
}

fn holds_uncomputed(attribute: &Attribute, value: &Value) -> bool {
    let Some(block) = attribute.members() else {
        return false;
    };
    let is_single = matches!(attribute.shape, Shape::Object(_));
    let objects = if is_single { std::slice::from_ref(value) } else { value.children() };
    let mut members =
        objects.iter().flat_map(|object| block.attributes().iter().zip(object.children()));
    members.any(|(inner, value)| {
        !value.is_null() && (!inner.computed || holds_uncomputed(inner, value))
    })
}
