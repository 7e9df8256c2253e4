//! From `Value` into msgpack, checked against the type, since a mismatch can crash the engine.

use rmp::encode::{self as put, ByteBuf};

use super::{MAX_REFINEMENT_BYTES, REFINED_UNKNOWN, too_large};
use crate::value::{MAX_OBJECT_BYTES, Number, PathRef, Refinements, Type, Value, ValueError};

/// How a number that is no 64-bit integer is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fractions {
    /// With all its digits, as a string.
    Decimal,
    /// As the nearest 64-bit float, for an engine that has no others.
    Floats,
}

/// Writes `value`, which must have the type `ty`.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, ValueError> {
    encode_as(value, ty, Fractions::Decimal)
}

/// The same, with a choice of how fractions are written.
pub fn encode_as(value: &Value, ty: &Type, fractions: Fractions) -> Result<Vec<u8>, ValueError> {
    let mut out = ByteBuf::with_capacity(512);
    write(&mut out, value, ty, fractions, &PathRef::Root)?;
    Ok(out.into_vec())
}

// Writing to memory can't fail, so rmp's results are dropped throughout.
fn write(
    out: &mut ByteBuf,
    value: &Value,
    ty: &Type,
    fractions: Fractions,
    at: &PathRef,
) -> Result<(), ValueError> {
    match (ty, value) {
        (_, Value::Null) => _ = put::write_nil(out),
        (_, Value::Unknown(refined)) => write_unknown(out, refined.as_deref()),
        (Type::Bool, Value::Bool(flag)) => _ = put::write_bool(out, *flag),
        (Type::Number, Value::Number(number)) => write_number(out, number, fractions),
        (Type::String, Value::String(text)) => _ = put::write_str(out, text),
        (Type::Dynamic, Value::Dynamic(typed)) => {
            _ = put::write_array_len(out, 2);
            _ = put::write_bin(out, &typed.0.to_json());
            write(out, &typed.1, &typed.0, fractions, at)?;
        }
        (Type::List(_) | Type::Tuple(_), Value::List(items))
        | (Type::Set(_), Value::Set(items))
            if ty.is_collection() || ty.parts().len() == items.len() =>
        {
            _ = put::write_array_len(out, items.len() as u32);
            for (index, item) in items.iter().enumerate() {
                write(out, item, ty.child(index), fractions, &PathRef::Index(at, index))?;
            }
        }
        (Type::Map(_), Value::Map(fields)) | (Type::Object(..), Value::Object(fields)) if !matches!(ty, Type::Object(names, _) if names != fields.names()) =>
        {
            _ = put::write_map_len(out, fields.values().len() as u32);
            for (index, (name, child)) in fields.iter().enumerate() {
                _ = put::write_str(out, name);
                write(out, child, ty.child(index), fractions, &at.child(value, index))?;
            }
        }
        _ => return Err(ValueError::about(at, value, format!("does not have the type {ty}"))),
    }
    if out.as_slice().len() > MAX_OBJECT_BYTES { Err(too_large()) } else { Ok(()) }
}

fn write_number(out: &mut ByteBuf, number: &Number, fractions: Fractions) {
    match number.to_i64() {
        Some(whole) => _ = put::write_sint(out, whole),
        None if fractions == Fractions::Floats && number.to_f64().is_finite() => {
            _ = put::write_f64(out, number.to_f64());
        }
        None => _ = put::write_str(out, &number.to_string()),
    }
}

fn write_unknown(out: &mut ByteBuf, refined: Option<&Refinements>) {
    match refined.map(refinements).filter(|body| body.len() <= MAX_REFINEMENT_BYTES) {
        Some(body) => {
            _ = put::write_ext_meta(out, body.len() as u32, REFINED_UNKNOWN);
            out.as_mut_vec().extend(body);
        }
        None => out.as_mut_vec().extend([0xd4, 0, 0]),
    }
}

fn refinements(refined: &Refinements) -> Vec<u8> {
    const EMPTY_MAP: u8 = 0x80;
    let mut body = ByteBuf::from_vec(vec![EMPTY_MAP]);
    // A map this short keeps its length in its first byte.
    fn entry(body: &mut ByteBuf, key: u8) -> &mut ByteBuf {
        body.as_mut_vec()[0] += 1;
        body.as_mut_vec().push(key);
        body
    }
    if let Some(null) = refined.null {
        _ = put::write_bool(entry(&mut body, 1), null);
    }
    if let Some(prefix) = &refined.prefix {
        _ = put::write_str(entry(&mut body, 2), prefix);
    }
    for (key, bound) in [(3, &refined.lower), (4, &refined.upper)] {
        if let Some((number, inclusive)) = bound {
            _ = put::write_array_len(entry(&mut body, key), 2);
            write_number(&mut body, number, Fractions::Decimal);
            _ = put::write_bool(&mut body, *inclusive);
        }
    }
    for (key, length) in [(5, refined.min_length), (6, refined.max_length)] {
        if let Some(length) = length {
            _ = put::write_uint(entry(&mut body, key), length);
        }
    }
    body.into_vec()
}
