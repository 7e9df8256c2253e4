//! From a configuration and the prior state to a plan.
//!
//! The engine plans again during apply, with the unknowns filled in, and every value that the first
//! plan knew must stay. So how a value is spelled depends on that value alone, never on whether
//! something else changed.

use super::{
    comparison::Comparison,
    cursor::SchemaCursor,
    pairing::{self, Partner},
};
use crate::{
    schema::{Attribute, Block, Contains, Shape},
    value::{Path, PathRef, Step, Text, Value, ValueError},
};

/// The plan for `config`, which has its defaults. A null `prior` plans a new object.
pub fn plan(block: &Block, prior: &Value, config: &Value) -> Value {
    let mut attributes = block.attributes().iter().enumerate().filter(|(_, a)| !a.internal);
    let is_unchanged = !prior.is_null()
        && attributes.all(|(i, a)| {
            Comparison::UNCHANGED.matches(SchemaCursor::of(a), config.child(i), prior.child(i))
        });
    if is_unchanged {
        block.object(|index, attribute| {
            let source = if attribute.internal { config } else { prior };
            source.child(index).clone()
        })
    } else {
        plan_change(block, prior, config)
    }
}

fn plan_change(block: &Block, prior: &Value, config: &Value) -> Value {
    plan_object(
        block,
        config,
        Prior { matched: (!prior.is_null()).then_some(prior), at_same_position: prior },
    )
}

/// The top-level attributes that `planned` changes. A value that only became unknown is no change.
pub fn changed(block: &Block, prior: &Value, planned: &Value) -> Vec<Text> {
    let attributes = block.attributes().iter().enumerate().filter(|(i, attribute)| {
        !attribute.internal
            && !Comparison::KEPT.matches(
                SchemaCursor::of(attribute),
                planned.child(*i),
                prior.child(*i),
            )
    });
    attributes.map(|(_, attribute)| attribute.name.clone()).collect()
}

/// What a plan hook made of a plan.
pub struct HookAnswer<'a> {
    /// The plan that it was given.
    pub planned: &'a Value,
    /// That plan with the hook's values.
    pub amended: &'a Value,
    /// What it wants unknown.
    pub unknown: &'a [Path],
}

/// The plan after a plan hook.
pub fn amend_plan(
    block: &Block,
    prior: &Value,
    config: &Value,
    HookAnswer { planned, amended, unknown }: HookAnswer,
) -> Result<Value, ValueError> {
    if let Some(path) = unknown.iter().find(|path| path.is_root() || amended.at(path).is_none()) {
        let problem =
            format!("the plan hook made {path} unknown, which the plan lacks; fix the path");
        return Err(ValueError::new(&PathRef::Root, problem));
    }
    let amended = make_unknown(amended, unknown.iter().map(Path::steps).collect());
    if amended == *planned || !planned.is_wholly_known() || prior.is_null() {
        return Ok(amended);
    }
    // The hook may have made a change out of no change, and an update may alter computed values.
    let update = plan_change(block, prior, config);
    Ok(amended.map_children(|i, value| {
        let is_untouched = value == planned.child(i);
        if is_untouched { update.child(i).clone() } else { value.clone() }
    }))
}

fn make_unknown(value: &Value, paths: Vec<&[Step]>) -> Value {
    if paths.is_empty() || value.is_unknown() {
        return value.clone();
    }
    let mut by_child = vec![Vec::new(); value.children().len()];
    for path in paths {
        let Some((step, rest)) = path.split_first() else { return Value::UNKNOWN };
        if let Some(index) = value.position(step) {
            by_child[index].push(rest);
        }
    }
    value.map_children(|index, child| make_unknown(child, std::mem::take(&mut by_child[index])))
}

/// What the prior state has for one place in the configuration.
#[derive(Clone, Copy)]
struct Prior<'a> {
    /// The same object, wherever it sat. Stable values come from it. A new object has none.
    matched: Option<&'a Value>,
    /// What sat at this place. The engine accepts only it in place of a configured value.
    at_same_position: &'a Value,
}

fn unknown_for(attribute: &Attribute) -> Value {
    // Only an unknown that has a type can be refined.
    if attribute.not_null && !matches!(attribute.shape, Shape::Any) {
        Value::unknown_not_null()
    } else {
        Value::UNKNOWN
    }
}

fn plan_object(block: &Block, config: &Value, stored: Prior) -> Value {
    let matched = stored.matched.filter(|matched| !matched.is_null());
    let planned = config.map_children(|index, value| {
        let stored = Prior {
            matched: matched.map(|p| p.child(index)),
            at_same_position: stored.at_same_position.child(index),
        };
        plan_attribute(&block.attributes()[index], value, stored)
    });
    match matched {
        Some(prior) if block.contains(Contains::STABLE_UNLESS) => {
            unsettle(block, config, prior, planned)
        }
        _ => planned,
    }
}

/// `planned`, with an unknown for each stable value that is derived from one which changes.
fn unsettle(block: &Block, config: &Value, prior: &Value, planned: Value) -> Value {
    let changes = |name: &Text| {
        block.position(name).is_some_and(|index| {
            let cursor = SchemaCursor::of(&block.attributes()[index]);
            planned.child(index).is_unknown()
                || !Comparison::UNCHANGED.matches(cursor, config.child(index), prior.child(index))
        })
    };
    let next = planned.map_children(|index, value| {
        let attribute = &block.attributes()[index];
        let is_derived = config.child(index).is_null() || !attribute.is_settable();
        let is_stale = is_derived && attribute.options().stable_unless.iter().any(changes);
        if is_stale { unknown_for(attribute) } else { value.clone() }
    });
    // What has become unknown may be what another is derived from.
    if next == planned { next } else { unsettle(block, config, prior, next) }
}

fn plan_attribute(attribute: &Attribute, config: &Value, stored: Prior) -> Value {
    let cursor = SchemaCursor::of(attribute);
    if attribute.write_only {
        return Value::Null;
    }
    // With `ignore_changes`, the engine puts stored values where users can write none.
    if (config.is_null() || !attribute.is_settable()) && attribute.is_handler_computed() {
        // An import leaves an unreadable value null, and no update brings it.
        let lacks_value =
            |prior: &Value| attribute.not_null && prior.is_null() && !attribute.is_unreadable();
        let kept = stored.matched.filter(|prior| attribute.stable && !lacks_value(prior));
        return kept.cloned().unwrap_or_else(|| unknown_for(attribute));
    }
    if config.is_null()
        || config.is_unknown()
        || !attribute
            .contains(Contains::COMPUTED | Contains::SEMANTIC_EQUALITY | Contains::WRITE_ONLY)
    {
        return config.clone();
    }
    let is_as_stored = || Comparison::UNCHANGED.matches(cursor, config, stored.at_same_position);
    let Some(block) = attribute.members() else {
        let is_respelled = attribute.contains(Contains::SEMANTIC_EQUALITY) && is_as_stored();
        return if is_respelled { stored.at_same_position.clone() } else { config.clone() };
    };
    match &attribute.shape {
        Shape::Object(_) => plan_object(block, config, stored),
        Shape::Map(_) => config.map_children(|index, element| {
            let matched = stored.matched.map(|prior| prior.counterpart(config, index));
            let at_same_position = stored.at_same_position.counterpart(config, index);
            plan_object(block, element, Prior { matched, at_same_position })
        }),
        // The engine takes another order than the configured one only as the whole prior value,
        // which must not bring another element's computed values.
        _ if cursor.is_multiset()
            && (stored.matched == Some(stored.at_same_position)
                || !attribute.shape.contains(Contains::HANDLER_COMPUTED))
            && !Comparison::UNCHANGED.matches_in_order(
                cursor,
                config.children(),
                stored.at_same_position.children(),
            )
            && is_as_stored() =>
        {
            stored.at_same_position.clone()
        }
        _ => plan_elements(cursor, block, config, stored),
    }
}

fn plan_elements(cursor: SchemaCursor, block: &Block, config: &Value, stored: Prior) -> Value {
    let priors = stored.matched.map_or(&[][..], Value::children);
    let partners = pairing::partners(cursor, config.children(), priors);
    if matches!(cursor.shape, Shape::List(_)) {
        return config.map_children(|index, element| {
            let matched = partners[index].among(priors);
            let at_same_position = stored.at_same_position.child(index);
            plan_object(block, element, Prior { matched, at_same_position })
        });
    }
    // The engine looks at nothing inside a set, so any spelling will do. It is taken from the set at
    // this place, since the object around it may be matched only during apply.
    let here = stored.at_same_position.children();
    let partners_here = match std::ptr::eq(here, priors) {
        true => partners.clone(),
        false => pairing::partners(cursor, config.children(), here),
    };
    config.map_children(|index, element| {
        let matched = partners[index].among(priors);
        let at_same_position = partners_here[index].among(here).unwrap_or(&Value::Null);
        let planned = plan_object(block, element, Prior { matched, at_same_position });
        if partners_here[index] != Partner::Undecided {
            return planned;
        }
        // It may yet turn out to be a prior element, whose spelling it would then take.
        planned.map_children(|index, value| {
            let attribute = &block.attributes()[index];
            let may_be_respelled =
                attribute.contains(Contains::SEMANTIC_EQUALITY) && !value.is_null();
            if may_be_respelled { Value::UNKNOWN } else { value.clone() }
        })
    })
}
