//! What a schema alone says about an object's values: defaults, absent blocks, write-only values.

use std::cell::RefCell;

use crate::{
    schema::{Attribute, Block, Contains, Formula, Shape},
    value::{PathRef, Value, ValueError},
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

pub(super) fn rewrite_object(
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
        if !attribute.contains(contents) {
            return value.clone();
        }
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

/// The configuration with the defaults that come from the provider's `settings`, at every depth.
pub fn fill_provider_defaults(
    block: &Block,
    config: &Value,
    settings: &Value,
) -> Result<Value, ValueError> {
    fn object(
        block: &Block,
        config: &Value,
        settings: &Value,
        at: &PathRef,
    ) -> Result<Value, ValueError> {
        if !block.contains(Contains::PROVIDER_DEFAULT) {
            return Ok(config.clone());
        }
        let values = block.attributes().iter().zip(config.children()).map(|(attribute, value)| {
            if !attribute.contains(Contains::PROVIDER_DEFAULT) {
                return Ok(value.clone());
            }
            let at = PathRef::Attribute(at, &attribute.name);
            let default = attribute.options().default_from.as_ref().filter(|_| value.is_null());
            let default =
                default.map(|formula| provider_default(attribute, formula, settings, &at));
            inside(&attribute.shape, default.transpose()?.as_ref().unwrap_or(value), settings, &at)
        });
        Ok(config.with_children(values.collect::<Result<Vec<_>, _>>()?))
    }
    fn inside(
        shape: &Shape,
        value: &Value,
        settings: &Value,
        at: &PathRef,
    ) -> Result<Value, ValueError> {
        match shape {
            Shape::Object(block) => object(block, value, settings, at),
            _ if !shape.contains(Contains::PROVIDER_DEFAULT) => Ok(value.clone()),
            _ => {
                let children = value.children().iter().enumerate().map(|(index, child)| {
                    inside(shape.child(index), child, settings, &at.child(value, index))
                });
                Ok(value.with_children(children.collect::<Result<Vec<_>, _>>()?))
            }
        }
    }
    object(block, config, settings, &PathRef::Root)
}

fn provider_default(
    attribute: &Attribute,
    formula: &Formula,
    settings: &Value,
    at: &PathRef,
) -> Result<Value, ValueError> {
    let computed = formula.call(&[settings]).map_err(|error| error.of("default", at))?;
    attribute.check_default(&computed).map_err(|fault| {
        let problem = formula.refusal(fault.problem).of("default", at).problem;
        ValueError { path: at.path(), problem, ..fault }
    })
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

/// The object with each null block as Terraform sends one that was left out.
pub fn fill_absent_blocks(block: &Block, object: &Value) -> Value {
    rewrite_object(block, object, Contains::BLOCK, &|attribute, value| {
        (attribute.is_block() && value.is_null()).then(|| attribute.absent())
    })
}

/// The values that `config` gives write-only attributes.
pub fn write_only_values(block: &Block, config: &Value) -> Vec<Value> {
    let is_write_only = |attribute: &Attribute| attribute.write_only;
    values_of(block, config, Contains::WRITE_ONLY, is_write_only)
}

/// The values in `object` of the attributes that are `wanted`, which `contents` lead to.
pub fn values_of(
    block: &Block,
    object: &Value,
    contents: Contains,
    wanted: impl Fn(&Attribute) -> bool,
) -> Vec<Value> {
    let found = RefCell::new(Vec::new());
    rewrite_object(block, object, contents, &|attribute, value| {
        let is_given = wanted(attribute) && !value.is_null();
        found.borrow_mut().extend(is_given.then(|| value.clone()));
        is_given.then_some(Value::Null)
    });
    found.into_inner()
}
