//! Moves between a value's two descriptions: wrappers at each `any`, or one concrete type.

use super::{Type, Value};

/// The concrete type of `value`, which has the type `declared`, and the value less its wrappers.
///
/// A value with no wrapper is typed as the engine types JSON: arrays are tuples, and maps objects.
pub fn split_dynamic(declared: &Type, value: &Value) -> (Type, Value) {
    if let Value::Dynamic(typed) = value {
        return (**typed).clone();
    }
    if !declared.has_dynamic() || value.is_null() || value.is_unknown() {
        return (declared.clone(), value.clone());
    }
    let children = value.children().iter().enumerate();
    let (types, children): (Vec<_>, Vec<_>) =
        children.map(|(index, child)| split_dynamic(declared.child(index), child)).unzip();
    match (declared, value) {
        (Type::Dynamic, Value::Bool(_)) => (Type::Bool, value.clone()),
        (Type::Dynamic, Value::Number(_)) => (Type::Number, value.clone()),
        (Type::Dynamic, Value::String(_)) => (Type::String, value.clone()),
        (Type::Dynamic, Value::Map(fields) | Value::Object(fields)) => (
            Type::Object(fields.names().clone(), types.into()),
            Value::Object(super::Fields::new(fields.names().clone(), children)),
        ),
        (Type::Dynamic, _) => (Type::Tuple(types.into()), Value::list(children)),
        (collection, _) if collection.is_collection() => {
            let element = types.into_iter().find(|ty| ty != declared.child(0));
            let ty = element.map_or_else(|| declared.clone(), |ty| declared.with_parts([ty]));
            (ty, value.with_children(children))
        }
        _ => (declared.with_parts(types), value.with_children(children)),
    }
}

/// Wraps the parts of `value`, whose type is `concrete`, that lie where `declared` says `any`.
pub fn wrap_dynamic(declared: &Type, concrete: &Type, value: &Value) -> Value {
    match declared {
        Type::Dynamic => Value::dynamic(concrete.clone(), value.clone()),
        _ if !declared.has_dynamic() => value.clone(),
        _ => value.map_children(|index, child| {
            let position = match (declared, value.fields()) {
                (Type::Object(names, _), Some(fields)) => names.position(&fields.names()[index]),
                _ => Some(index),
            };
            let declared = position.map_or(&Type::Dynamic, |position| declared.child(position));
            wrap_dynamic(declared, concrete.child(index), child)
        }),
    }
}
