//! What a schema alone says about an object's values: defaults, absent blocks, write-only values.

use crate::{
    schema::{Attribute, Block, Contains, Formula, Shape},
    value::{PathRef, Value, ValueError},
};

/// Applies `change` to every attribute at any depth, outermost first, where `contents` are found.
pub(super) fn rewrite(
    block: &Block,
    object: &Value,
    contents: Contains,
    change: impl FnMut(&Attribute, &Value, &PathRef) -> Option<Value>,
) -> Value {
    Rewriter { contents, change }.object(block, object, &PathRef::Root)
}

struct Rewriter<F> {
    contents: Contains,
    change: F,
}

impl<F: FnMut(&Attribute, &Value, &PathRef) -> Option<Value>> Rewriter<F> {
    fn object(&mut self, block: &Block, object: &Value, at: &PathRef) -> Value {
        if !block.contains(self.contents) {
            return object.clone();
        }
        object.map_children(|index, value| {
            let attribute = &block.attributes()[index];
            if !attribute.contains(self.contents) {
                return value.clone();
            }
            let at = PathRef::Attribute(at, &attribute.name);
            let changed = (self.change)(attribute, value, &at);
            self.part(&attribute.shape, changed.as_ref().unwrap_or(value), &at)
        })
    }

    fn part(&mut self, shape: &Shape, value: &Value, at: &PathRef) -> Value {
        match shape {
            Shape::Object(block) => self.object(block, value, at),
            _ if !shape.contains(self.contents) => value.clone(),
            _ => {
                value.map_children(|i, child| self.part(shape.child(i), child, &at.child(value, i)))
            }
        }
    }
}

fn default_if_null(attribute: &Attribute, value: &Value, _: &PathRef) -> Option<Value> {
    value.is_null().then(|| attribute.default().cloned()).flatten()
}

/// The configuration with its defaults, at every depth.
pub fn fill_defaults(block: &Block, config: &Value) -> Value {
    rewrite(block, config, Contains::DEFAULT, default_if_null)
}

/// The same for a part of a configuration.
pub(super) fn with_defaults(shape: &Shape, part: &Value) -> Value {
    Rewriter { contents: Contains::DEFAULT, change: default_if_null }.part(
        shape,
        part,
        &PathRef::Root,
    )
}

/// The configuration with the defaults that come from the provider's `settings`, at every depth.
///
/// While there are no settings, such a default is unknown.
pub fn fill_provider_defaults(
    block: &Block,
    config: &Value,
    settings_block: &Block,
    settings: &Value,
) -> Result<Value, ValueError> {
    let (settings, mut first_fault) =
        (if settings.is_null() { &Value::UNKNOWN } else { settings }, None);
    let filled = rewrite(block, config, Contains::PROVIDER_DEFAULT, |attribute, value, at| {
        let formula = attribute.options().default_from.as_ref().filter(|_| value.is_null())?;
        let is_shown = || !block.follow(&at.path()).iter().any(|(_, outer, _)| outer.sensitive);
        // `check` has read a manifest's expression, but a Rust function can only be tried.
        let is_leak = formula.source().is_none()
            && is_shown()
            && needs_secret(formula, settings_block, settings);
        let problem = "this default is made of a sensitive setting; make the attribute sensitive";
        let default = match is_leak {
            true => Err(ValueError::new(at, problem)),
            false => provider_default(attribute, formula, settings, at),
        };
        default.map_err(|fault| first_fault.get_or_insert(fault)).ok()
    });
    first_fault.map_or(Ok(filled), Err)
}

/// Whether `formula` gives something else when the sensitive ones of `settings` are hidden from it.
fn needs_secret(formula: &Formula, block: &Block, settings: &Value) -> bool {
    let hidden = rewrite(block, settings, Contains::SECRET, |attribute, value, _| {
        (attribute.is_secret() && !value.is_null()).then_some(Value::UNKNOWN)
    });
    hidden != *settings && formula.call(&[&hidden]) != formula.call(&[settings])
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
    rewrite(block, object, Contains::BLOCK | Contains::WRITE_ONLY, |attribute, value, _| {
        if attribute.write_only {
            return Some(Value::Null);
        }
        (attribute.is_block() && value.is_null()).then(|| attribute.unset())
    })
}

/// The object with each null block as Terraform sends one that was left out.
pub fn fill_absent_blocks(block: &Block, object: &Value) -> Value {
    rewrite(block, object, Contains::BLOCK, |attribute, value, _| {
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
    let mut found = Vec::new();
    rewrite(block, object, contents, |attribute, value, _| {
        let is_given = wanted(attribute) && !value.is_null();
        found.extend(is_given.then(|| value.clone()));
        is_given.then_some(Value::Null)
    });
    found
}
