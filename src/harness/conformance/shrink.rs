//! Simpler versions of a case, the boldest first.

use super::{
    case::{Case, Step},
    generate::PAST_FLOATS,
    pinned::Pinned,
};
use crate::{
    schema::{Attribute, Block, Shape},
    value::{Number, Value},
};

/// Cases that are each simpler than `case` in one way. They need not be valid.
pub fn simpler_cases(case: &Case, block: &Block, pinned: &Pinned) -> Vec<Case> {
    let each = |change: &dyn Fn(usize, &Step) -> Step| -> Case {
        case.iter().enumerate().map(|(index, step)| change(index, step)).collect()
    };
    let is_free = |index: usize| pinned.choices(index).is_none();
    let mut simpler: Vec<Case> = Vec::new();
    if case.len() > 1 {
        simpler.extend((0..case.len()).map(|index| [&case[..index], &case[index + 1..]].concat()));
    }
    simpler.push(each(&|_, step| Step { unknown: Vec::new(), ..step.clone() }));
    let bare = |index: usize, value: &Value| {
        let attribute = &block.attributes()[index];
        if is_free(index) && !attribute.is_required() { attribute.absent() } else { value.clone() }
    };
    simpler.push(each(&|_, step| Step { config: step.config.map_children(bare), ..step.clone() }));

    for (index, attribute) in block.attributes().iter().enumerate() {
        let with = |step: &Step, value: &Value| Step {
            config: with_child(&step.config, index, value),
            ..step.clone()
        };
        let mut values: Vec<&Value> = case.iter().map(|step| step.config.child(index)).collect();
        values.dedup();
        // The attribute stays as it is throughout.
        let constant = [attribute.absent(), values[0].clone()]
            .into_iter()
            .skip(usize::from(attribute.is_required()));
        simpler.extend(constant.map(|value| each(&|_, step| with(step, &value))));
        for old in values {
            for new in simpler_attribute(attribute, old) {
                simpler.push(each(&|_, step| {
                    if step.config.child(index) == old { with(step, &new) } else { step.clone() }
                }));
            }
        }
        let known = |step: &Step| {
            step.unknown.iter().copied().filter(|unknown| unknown.0 != index).collect()
        };
        simpler.push(each(&|_, step| Step { unknown: known(step), ..step.clone() }));
    }
    let is_allowed = |step: &Step| pinned.allows(block, &step.config);
    simpler.retain(|candidate| size(candidate) < size(case) && candidate.iter().all(is_allowed));
    simpler
}

/// Every accepted candidate is smaller by this measure, so shrinking ends.
fn size(case: &Case) -> (usize, usize, usize) {
    fn weight(value: &Value) -> usize {
        let own = match value.bare() {
            Value::Null => 0,
            Value::String(text) => {
                1 + text.bytes().map(|byte| if byte == b'a' { 1 } else { 2 }).sum::<usize>()
            }
            Value::Number(number) => {
                1 + number
                    .to_string()
                    .bytes()
                    .map(|digit| 10 + usize::from(digit % 16))
                    .sum::<usize>()
            }
            Value::Bool(flag) => 1 + usize::from(*flag),
            Value::Map(fields) => 1 + fields.names().iter().map(|key| key.len()).sum::<usize>(),
            _ => 1,
        };
        own + value.children().iter().map(weight).sum::<usize>()
    }
    let unknowns = case.iter().map(|step| step.unknown.len()).sum();
    (case.len(), unknowns, case.iter().map(|step| weight(&step.config)).sum())
}

fn simpler_attribute(attribute: &Attribute, value: &Value) -> Vec<Value> {
    let unset = (!attribute.is_required()).then(|| attribute.absent());
    let least =
        attribute.options().validators.min.clone().filter(|_| matches!(value, Value::Number(_)));
    unset
        .into_iter()
        .chain(least.map(Value::Number))
        .chain(simpler_value(&attribute.shape, value))
        .collect()
}

fn with_child(value: &Value, index: usize, new: &Value) -> Value {
    value.map_children(|at, old| if at == index { new } else { old }.clone())
}

fn simpler_value(shape: &Shape, value: &Value) -> Vec<Value> {
    let mut simpler = Vec::new();
    match value {
        Value::Bool(_) => simpler.push(Value::Bool(false)),
        Value::Number(number) => {
            let shorter = number.to_i128().map(|whole| whole / 1000);
            let wholes = [0, 1, PAST_FLOATS].into_iter().chain(shorter);
            simpler.extend(wholes.map(|whole| Value::Number(Number::from(whole))));
        }
        Value::String(text) => {
            let characters: Vec<char> = text.chars().collect();
            let (length, half) = (characters.len(), characters.len() / 2);
            let ranges =
                [0..half, half..length, length.min(1)..length, 0..length.saturating_sub(1)];
            simpler.push(Value::string("a"));
            simpler
                .extend(ranges.map(|range| Value::string(&String::from_iter(&characters[range]))));
            simpler.push(Value::string(&"a".repeat(length)));
        }
        Value::Dynamic(typed) => {
            let shape = Shape::from(&crate::coerce::Constraint::from(&typed.0));
            let inner = simpler_value(&shape, &typed.1).into_iter();
            return inner.map(|inner| Value::dynamic(typed.0.clone(), inner)).collect();
        }
        Value::Map(fields) => {
            for key in fields.names().iter() {
                let entries = || fields.iter().map(|(key, value)| (key.clone(), value.clone()));
                simpler.push(Value::Map(entries().filter(|entry| entry.0 != *key).collect()));
                simpler.push(Value::Map(
                    entries().map(|(k, v)| (if k == *key { "a".into() } else { k }, v)).collect(),
                ));
            }
        }
        Value::List(items) | Value::Set(items) if shape.element().is_some() => {
            let without =
                |index: usize| value.with_children([&items[..index], &items[index + 1..]].concat());
            simpler.extend((0..items.len().min(20)).map(without));
        }
        _ => {}
    }
    for (index, child) in value.children().iter().enumerate().take(50) {
        let candidates = match shape {
            Shape::Object(block) => simpler_attribute(&block.attributes()[index], child),
            _ => simpler_value(shape.child(index), child),
        };
        let others = candidates.iter().filter(|new| *new != child);
        simpler.extend(others.map(|new| with_child(value, index, new)));
    }
    simpler
}
