//! The engine's rules for a plan and for a result, so that a fault is explained before it is sent.

use std::cmp::Ordering;

use super::{
    comparison::{Comparison, is_zero},
    cursor::{SchemaCursor, find_faults},
};
use crate::{
    schema::{Attribute, Block, Contains, Shape},
    value::{MAX_FAULTS, Number, PathRef, Refinements, Value, ValueError, ValueErrorKind},
};

/// What the engine would call an invalid plan. `config` is as the engine gave it.
pub fn check_plan(
    block: &Block,
    prior: &Value,
    config: &Value,
    planned: &Value,
) -> Vec<ValueError> {
    let mut faults = Faults::default();
    faults.planned_object(block, Planning { prior, config, planned }, &PathRef::Root);
    faults.0
}

/// What the engine would call an inconsistent result after apply.
pub fn check_result(block: &Block, planned: &Value, result: &Value) -> Vec<ValueError> {
    let mut faults = Faults::default();
    if planned.is_null() || result.is_null() {
        if planned.is_null() != result.is_null() {
            faults.inconsistent(planned, result, &PathRef::Root);
        }
        return faults.0;
    }
    for (index, attribute) in block.attributes().iter().enumerate() {
        let at = PathRef::Attribute(&PathRef::Root, &attribute.name);
        faults.result(SchemaCursor::of(attribute), planned.child(index), result.child(index), &at);
    }
    for path in result.paths_where(&Value::is_unknown).into_iter().take(MAX_FAULTS) {
        let fault =
            ValueError::new(&PathRef::Root, "this is still unknown after apply; give it a value");
        faults.0.push(ValueError { path, ..fault });
    }
    faults.0
}

/// The `not_null` attributes of `object` that are null.
pub fn check_not_null(block: &Block, object: &Value) -> Vec<ValueError> {
    find_faults(block, object, Contains::NOT_NULL, |cursor, value, at| {
        let is_promised = cursor.attribute.not_null && !cursor.attribute.is_unreadable();
        let problem =
            "this is not_null, but the answer leaves it null; give it a value, or remove not_null";
        (is_promised && value.is_null() && cursor.is_whole()).then(|| ValueError::new(at, problem))
    })
}

/// The three values of a plan at one place.
#[derive(Clone, Copy)]
struct Planning<'a> {
    prior: &'a Value,
    config: &'a Value,
    planned: &'a Value,
}

#[derive(Default)]
struct Faults(Vec<ValueError>);

fn has_same_keys(a: &Value, b: &Value) -> bool {
    a.children().len() == b.children().len() && a.names() == b.names()
}

fn are_all_paired(cursor: SchemaCursor, planned: &[Value], result: &[Value]) -> bool {
    planned.len() == result.len() && Comparison::EXACT.all_pair(cursor, planned, result)
}

impl Faults {
    fn note(&mut self, fault: ValueError) {
        if self.0.len() < MAX_FAULTS {
            self.0.push(fault);
        }
    }

    fn invalid(&mut self, config: &Value, planned: &Value, at: &PathRef) {
        let problem = "the configuration has {} but the plan has {}; a plan may choose only \
            computed values that the configuration leaves out";
        self.note(ValueError::new(at, problem).showing(config).showing(planned));
    }

    fn inconsistent(&mut self, planned: &Value, result: &Value, at: &PathRef) {
        let remedy = match planned.is_null() && is_zero(result) {
            true => "If the remote stores that for no value, make it the default",
            false => {
                "If the remote only respells it, give it a custom_type; if the remote \
                chooses it, make it computed and not stable"
            }
        };
        let remedy = format!("answer with the planned value, or leave the attribute out. {remedy}");
        self.differs(planned, result, at, &remedy);
    }

    fn differs(&mut self, planned: &Value, result: &Value, at: &PathRef, remedy: &str) {
        let problem = format!("the plan has {{}} but the answer has {{}}; {remedy}");
        let fault = ValueError::new(at, problem).of_kind(ValueErrorKind::Contradiction);
        self.note(fault.showing(planned).showing(result));
    }

    fn planned_object(&mut self, block: &Block, values: Planning, at: &PathRef) {
        let Planning { prior, config, planned } = values;
        if !matches!((config, planned), (Value::Object(_), Value::Object(_))) {
            if config != planned && !(config.is_unknown() && planned.is_unknown()) {
                self.invalid(config, planned, at);
            }
            return;
        }
        for (index, attribute) in block.attributes().iter().enumerate() {
            let values = Planning {
                prior: prior.child(index),
                config: config.child(index),
                planned: planned.child(index),
            };
            self.planned_attribute(attribute, values, &PathRef::Attribute(at, &attribute.name));
        }
    }

    fn planned_attribute(&mut self, attribute: &Attribute, values: Planning, at: &PathRef) {
        let Planning { prior, config, planned } = values;
        if attribute.write_only {
            if !planned.is_null() {
                self.note(ValueError::new(at, "this is write-only; plan it as null"));
            }
            return;
        }
        let keeps_prior =
            || !attribute.is_block() && !prior.is_null() && !config.is_null() && planned == prior;
        if (config.is_null() && attribute.computed)
            || !attribute.is_settable()
            || (config.is_unknown() && planned.is_unknown())
            || (planned == config && !attribute.contains(Contains::WRITE_ONLY))
            || keeps_prior()
        {
            return;
        }
        let Some(block) = attribute.members() else {
            return self.invalid(config, planned, at);
        };
        let is_missing = |value: &Value| value.is_null() || value.is_unknown();
        match &attribute.shape {
            Shape::Object(_) => self.planned_object(block, values, at),
            _ if config.is_null() && planned.is_null() => {}
            _ if is_missing(config) || is_missing(planned) => self.invalid(config, planned, at),
            Shape::Set(_) if attribute.is_block() => {
                if planned.children().iter().any(Value::is_unknown) {
                    self.invalid(config, planned, at);
                }
            }
            _ if !has_same_keys(config, planned) => self.invalid(config, planned, at),
            Shape::Set(_) => {}
            _ => {
                for (index, element) in config.children().iter().enumerate() {
                    let (prior, planned) = (prior.counterpart(config, index), planned.child(index));
                    let values = Planning { prior, config: element, planned };
                    self.planned_object(block, values, &at.child(config, index));
                }
            }
        }
    }

    fn result(&mut self, cursor: SchemaCursor, planned: &Value, result: &Value, at: &PathRef) {
        let is_consistent = match (planned, result) {
            _ if planned == result || (planned.is_null() && result.is_null()) => true,
            (Value::Unknown(refined), _) => {
                refined.as_ref().is_none_or(|refined| allows(refined, result.bare()))
            }
            (Value::Dynamic(a), Value::Dynamic(b)) if a.0 == b.0 || a.0.has_dynamic() => {
                return self.result(cursor, &a.1, &b.1, at);
            }
            (Value::Set(planned), Value::Set(result)) if matches!(cursor.shape, Shape::Set(_)) => {
                let (element, exact) = (cursor.child(0), Comparison::EXACT);
                result.len() <= planned.len()
                    && (are_all_paired(cursor, planned, result)
                        || (exact.are_covered(element, planned, result)
                            && exact.are_covered(element, result, planned)))
            }
            (Value::Set(items), Value::Set(result)) => {
                !planned.is_wholly_known() && result.len() <= items.len()
            }
            (Value::List(_), Value::List(_))
            | (Value::Map(_), Value::Map(_))
            | (Value::Object(_), Value::Object(_))
                if has_same_keys(planned, result) =>
            {
                return self.children(cursor, planned, result, at);
            }
            _ => false,
        };
        if !is_consistent {
            self.inconsistent(planned, result, at);
        }
    }

    fn children(&mut self, cursor: SchemaCursor, planned: &Value, result: &Value, at: &PathRef) {
        let (items, earlier) = (planned.children(), self.0.len());
        for (index, item) in items.iter().enumerate() {
            self.result(cursor.child(index), item, result.child(index), &at.child(planned, index));
        }
        let may_be_reordered = matches!(cursor.shape, Shape::List(_)) && items.len() > 1;
        let is_reordered = || {
            !Comparison::EXACT.matches_in_order(cursor, items, result.children())
                && are_all_paired(cursor, items, result.children())
        };
        // Another order would be a fault in every attribute of every element.
        if self.0.len() > earlier && may_be_reordered && is_reordered() {
            self.0.truncate(earlier);
            let remedy = "only the order differs. Answer in the planned order; if the remote \
                keeps none, make it a set, or an attribute with custom_type = multiset";
            self.differs(planned, result, at, remedy);
        }
    }
}

/// Whether `value` is one that an unknown with these refinements could become.
fn allows(refined: &Refinements, value: &Value) -> bool {
    let Refinements { null, prefix, lower, upper, min_length, max_length } = refined;
    let lies = |number: &Number, side: Ordering, bound: &Option<(Number, bool)>| {
        bound
            .as_ref()
            .is_none_or(|(end, inclusive)| number.cmp(end) == side || (*inclusive && number == end))
    };
    let lengths = min_length.unwrap_or(0)..=max_length.unwrap_or(u64::MAX);
    null.is_none_or(|null| value.is_unknown() || null == value.is_null())
        && match value {
            Value::String(text) => text.starts_with(prefix.as_deref().unwrap_or_default()),
            Value::Number(n) => lies(n, Ordering::Greater, lower) && lies(n, Ordering::Less, upper),
            Value::List(_) | Value::Set(_) | Value::Map(_) => {
                lengths.contains(&(value.children().len() as u64))
            }
            _ => true,
        }
}
