//! Gives an answer for an `any` attribute back the type that JSON could not carry.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::{
    coerce::{convert_primitive, to_text},
    value::{Fields, Type, Value},
};

/// `answer` with the type of `base` if it fits that, and else with the type that JSON gives it.
pub(super) fn retype(answer: &Value, base: &Value) -> Value {
    match base {
        _ if means_the_same(answer, base) => base.clone(),
        Value::Dynamic(typed) => fit(answer.bare(), &typed.0, false)
            .map_or_else(|| answer.clone(), |fitted| Value::dynamic(typed.0.clone(), fitted)),
        _ => answer.clone(),
    }
}

pub(super) fn means_the_same(answer: &Value, base: &Value) -> bool {
    let Value::Dynamic(typed) = base else { return answer.is_null() && base.is_null() };
    let is_collection = typed.0.is_collection() || answer.is_null();
    (is_collection && answer.is_absent() && base.is_absent())
        || fit(answer.bare(), &typed.0, true).is_some_and(|fitted| fitted == typed.1)
}

/// Whether a handler is given the same JSON for both, as for a tuple and a list.
pub(super) fn differs_only_in_type(left: &Value, right: &Value) -> bool {
    let fits = |value: &Value, other: &Value| match other {
        Value::Dynamic(typed) => fit(value.bare(), &typed.0, false).as_ref() == Some(&typed.1),
        _ => false,
    };
    fits(left, right) || fits(right, left)
}

/// Unlike the engine's conversion, this never drops an attribute, which would hide a change.
fn fit(value: &Value, ty: &Type, convert_primitives: bool) -> Option<Value> {
    let children = || {
        let children = value.children().iter().enumerate();
        let fitted = children.map(|(index, child)| fit(child, ty.child(index), convert_primitives));
        fitted.collect::<Option<Vec<_>>>()
    };
    Some(match (ty, value) {
        (_, Value::Null)
        | (Type::Bool, Value::Bool(_))
        | (Type::Number, Value::Number(_))
        | (Type::String, Value::String(_)) => value.clone(),
        (Type::Bool | Type::Number | Type::String, _) if convert_primitives => {
            convert_primitive(value, &ty.into()).ok()?
        }
        (Type::List(_), Value::List(_) | Value::Set(_)) => Value::list(children()?),
        (Type::Set(_), Value::List(items) | Value::Set(items)) => {
            Some(Value::set(children()?)).filter(|set| set.children().len() == items.len())?
        }
        (Type::Tuple(members), Value::List(items)) if members.len() == items.len() => {
            Value::list(children()?)
        }
        (Type::Map(_), Value::Map(fields) | Value::Object(fields)) => {
            Value::Map(Fields::new(fields.names().clone(), children()?))
        }
        (Type::Object(names, _), Value::Map(fields) | Value::Object(fields))
            if names == fields.names() =>
        {
            Value::Object(Fields::new(names.clone(), children()?))
        }
        _ => return None,
    })
}

/// A hash that is blind to what JSON loses: types, and the order of what may be a set.
pub(super) fn fingerprint(value: &Value) -> u64 {
    let hasher = FixedState::default();
    match to_text(value) {
        Some(text) => hasher.hash_one(Value::String(text)),
        None => value.children().iter().enumerate().fold(0, |sum, (index, child)| {
            let name = value.fields().map(|fields| &fields.names()[index]);
            sum.wrapping_add(hasher.hash_one((name, fingerprint(child))))
        }),
    }
}
