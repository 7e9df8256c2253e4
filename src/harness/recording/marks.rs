//! Values as plain JSON, with marks for the two things that JSON lacks: unknowns and `any`.
//!
//! An unknown is `{"$unknown": {…refinements}}`, and a value of `any` is `{"$type": T, "$value": V}`.
//! A key that starts with `$` gets one more.

use std::sync::Arc;

use smol_str::format_smolstr;

use crate::{
    coerce::Constraint,
    schema::Shape,
    value::{Number, PathRef, Refinements, Text, Type, Value, ValueError, json::parse_stored},
};

/// `value` with no unknown or dynamic part left.
pub fn mark(value: &Value) -> Value {
    match value {
        Value::Unknown(refined) => Value::object([(
            "$unknown",
            refinements(&refined.as_deref().cloned().unwrap_or_default()),
        )]),
        Value::Dynamic(typed) => {
            let ty = parse_stored(&typed.0.to_json()).unwrap_or_default();
            Value::object([("$type", ty), ("$value", mark(&typed.1))])
        }
        Value::Map(fields) | Value::Object(fields) => {
            Value::object(fields.iter().map(|(key, v)| {
                (
                    if key.starts_with('$') { format_smolstr!("${key}") } else { key.clone() },
                    mark(v),
                )
            }))
        }
        Value::List(items) | Value::Set(items) => Value::list(items.iter().map(mark)),
        primitive => primitive.clone(),
    }
}

fn refinements(refined: &Refinements) -> Value {
    let bound = |bound: &Option<(Number, bool)>| {
        let (number, is_inclusive) = bound.clone()?;
        Some(Value::list([Value::Number(number), Value::Bool(is_inclusive)]))
    };
    let length = |length: Option<u64>| length.map(|length| Value::Number(length.into()));
    let entries = [
        ("null", refined.null.map(Value::Bool)),
        ("prefix", refined.prefix.clone().map(Value::String)),
        ("lower", bound(&refined.lower)),
        ("upper", bound(&refined.upper)),
        ("min_length", length(refined.min_length)),
        ("max_length", length(refined.max_length)),
    ];
    Value::object(entries.into_iter().filter_map(|(name, value)| Some((name, value?))))
}

/// Undoes [`mark`], except that sets stay lists and maps objects, until [`with_shape`].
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
