//! What a schema alone says about an object's values: defaults, absent blocks, write-only values.

use std::cell::RefCell;

use crate::{
    schema::{Attribute, Block, Contains, Shape},
    value::Value,
};

/// Applies `change` to every attribute at any depth, outermost first, where `contents` are found.
pub(super) fn rewrite(
    shape: &Shape,
    value: &Value,
    contents: Contains,
    change: &impl Fn(&Attribute, &Value) -> Option<Value>,
) -> Value {
    match shape {
        Shape::Object(block) => rewrite_object(block, value, contents, change),
        _ if !shape.contains(contents) => value.clone(),
        _ => {
            value.map_children(|index, child| rewrite(shape.child(index), child, contents, change))
        }
    }
}

fn rewrite_object(
    block: &Block,
    object: &Value,
    contents: Contains,
    change: &impl Fn(&Attribute, &Value) -> Option<Value>,
) -> Value {
    if !block.contains(contents) {
        return object.clone();
    }
    object.map_children(|index, value| {
        let attribute = &block.attributes()[index];
        let changed = change(attribute, value);
        rewrite(&attribute.shape, changed.as_ref().unwrap_or(value), contents, change)
    })
}

pub(super) fn default_if_null(attribute: &Attribute, value: &Value) -> Option<Value> {
    value.is_null().then(|| attribute.default().cloned()).flatten()
}

/// The configuration with its defaults, at every depth.
pub fn fill_defaults(block: &Block, config: &Value) -> Value {
    rewrite_object(block, config, Contains::DEFAULT, &default_if_null)
}

/// The object as state must have it: absent blocks are empty, and write-only values null.
pub fn normalize_state(block: &Block, object: &Value) -> Value {
    rewrite_object(block, object, Contains::BLOCK | Contains::WRITE_ONLY, &|attribute, value| {
        if attribute.write_only {
            return Some(Value::Null);
        }
        (attribute.is_block() && value.is_null()).then(|| attribute.unset())
    })
}

/// The values that `config` gives write-only attributes.
pub fn write_only_values(block: &Block, config: &Value) -> Vec<Value> {
    let found = RefCell::new(Vec::new());
    rewrite_object(block, config, Contains::WRITE_ONLY, &|attribute, value| {
        let is_given = attribute.write_only && !value.is_null();
        found.borrow_mut().extend(is_given.then(|| value.clone()));
        is_given.then_some(Value::Null)
    });
    found.into_inner()
}
