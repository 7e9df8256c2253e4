//! Values as plain JSON, with marks for the two things that JSON lacks: unknowns and `any`.
//!
//! An unknown is `{"$unknown": {…refinements}}`, and a value of `any` is `{"$type": T, "$value": V}`.
//! A key that starts with `$` gets one more.

use std::sync::Arc;

use crate::{
    coerce::Constraint,
    schema::Shape,
    value::{PathRef, Refinements, Text, Type, Value, ValueError},
};

/// The value that marked JSON stands for, except that sets stay lists and maps objects, until
/// [`with_shape`].
pub fn unmark(json: &Value, at: &PathRef) -> Result<Value, ValueError> {
    let keys: Vec<&str> =
        json.fields().map_or(Vec::new(), |f| f.names().iter().map(Text::as_str).collect());
    let children = json.children().iter().enumerate();
    let children = children.map(|(index, child)| unmark(child, &at.child(json, index)));
    match (json, &keys[..]) {
        (_, ["$unknown"]) => Ok(unknown(json.child(0))),
        (_, ["$type", "$value"]) => {
            let ty = Type::from_value(json.child(0));
            let ty = ty.map_err(|fault| ValueError { path: at.path(), ..fault })?;
            Ok(Value::dynamic(ty, unmark(json.child(1), at)?))
        }
        (Value::Object(_), _) => {
            let entries =
                keys.iter().zip(children).map(|(key, child)| match key.strip_prefix('$') {
                    None => Ok((*key, child?)),
                    Some(escaped) if escaped.starts_with('$') => Ok((escaped, child?)),
                    Some(_) => Err(ValueError::new(at, format!("{key:?} is not a mark"))),
                });
            entries.collect::<Result<Vec<_>, _>>().map(Value::object)
        }
        _ => Ok(json.with_children(children.collect::<Result<Vec<_>, _>>()?)),
    }
}

fn unknown(json: &Value) -> Value {
    let is_true = |flag: &Value| *flag == Value::Bool(true);
    let bound = |name| {
        let pair = json.get(name)?;
        Some((pair.child(0).as_number()?.clone(), is_true(pair.child(1))))
    };
    let length = |name| json.get(name)?.as_number()?.to_i128()?.try_into().ok();
    let refined = Refinements {
        null: json.get("null").map(is_true),
        prefix: json.get("prefix").and_then(Value::as_str).map(Text::from),
        lower: bound("lower"),
        upper: bound("upper"),
        min_length: length("min_length"),
        max_length: length("max_length"),
    };
    Value::Unknown((refined != Refinements::default()).then(|| Arc::new(refined)))
}

/// An unmarked value with the sets, maps and attributes that `shape` calls for.
///
/// Nothing is converted or filled in, so that a replay sends what the engine sent.
pub fn with_shape(value: &Value, shape: &Shape, at: &PathRef) -> Result<Value, ValueError> {
    let children = || {
        let children = value.children().iter().enumerate();
        let shaped =
            |(index, child)| with_shape(child, shape.child(index), &at.child(value, index));
        children.map(shaped).collect::<Result<Vec<_>, _>>()
    };
    Ok(match (shape, value) {
        (_, Value::Null | Value::Unknown(_))
        | (Shape::Bool, Value::Bool(_))
        | (Shape::Number(_), Value::Number(_))
        | (Shape::String, Value::String(_)) => value.clone(),
        (Shape::Any, Value::Dynamic(typed)) => {
            let concrete = Shape::from(&Constraint::from(&typed.0));
            Value::dynamic(typed.0.clone(), with_shape(&typed.1, &concrete, at)?)
        }
        (Shape::List(_) | Shape::Tuple(_), Value::List(_)) => Value::list(children()?),
        (Shape::Set(_), Value::List(_)) => Value::set(children()?),
        (Shape::Map(_), Value::Object(fields)) => {
            Value::Map(fields.names().iter().cloned().zip(children()?).collect())
        }
        (Shape::Object(block), Value::Object(fields)) => {
            let is_lost =
                |(name, v): &(&Text, &Value)| block.position(name).is_none() && !v.is_null();
            if let Some((name, _)) = fields.iter().find(is_lost) {
                let problem = "the provider has no such attribute";
                return Err(ValueError::new(&PathRef::Attribute(at, name), problem));
            }
            let entries = block.attributes().iter().map(|attribute| {
                let (name, shape) = (&attribute.name, &attribute.shape);
                let shaped = |child| with_shape(child, shape, &PathRef::Attribute(at, name));
                Ok((name.clone(), fields.get(name).map_or(Ok(attribute.absent()), shaped)?))
            });
            Value::object(entries.collect::<Result<Vec<_>, ValueError>>()?)
        }
        _ => {
            let ty = shape.constraint().implied_type();
            return Err(ValueError::new(at, format!("the value does not have the type {ty}")));
        }
    })
}
