//! From msgpack straight into `Value`.

use std::{cell::Cell, fmt, sync::Arc};

use serde::de::{self, Deserialize, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{MAX_REFINEMENT_BYTES, REFINED_UNKNOWN, too_large};
use crate::value::{
    Fields, MAX_DEPTH, MAX_OBJECT_BYTES, Names, Number, PathRef, Refinements, Type, Value,
    ValueError, json, normalize,
};

/// A length prefix can lie, so no more than this is reserved on its word.
const MAX_RESERVED: usize = 1024;

/// Reads a value of type `ty`. No bytes at all mean null.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, ValueError> {
    decode_sharing(bytes, ty, &Value::Null)
}

/// As [`decode`], but a string that `similar` has at the same place is shared with it, not copied.
pub fn decode_sharing(bytes: &[u8], ty: &Type, similar: &Value) -> Result<Value, ValueError> {
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    if bytes.len() > MAX_OBJECT_BYTES {
        return Err(too_large());
    }
    let fault = Cell::new(None);
    let seed = Seed { ty, at: &PathRef::Root, depth: 0, similar, fault: &fault };
    seed.deserialize(&mut rmp_serde::Deserializer::from_read_ref(bytes)).map_err(|error| {
        let malformed = || ValueError::new(&PathRef::Root, format!("malformed msgpack: {error}"));
        fault.take().unwrap_or_else(malformed)
    })
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    ty: &'a Type,
    at: &'a PathRef<'a>,
    depth: usize,
    similar: &'a Value,
    /// serde's errors are only text, so the fault and its path travel beside them.
    fault: &'a Cell<Option<ValueError>>,
}

impl<'a> Seed<'a> {
    fn inner(self, ty: &'a Type, at: &'a PathRef<'a>) -> Seed<'a> {
        Seed { ty, at, depth: self.depth + 1, ..self }
    }

    fn child(self, index: usize, at: &'a PathRef<'a>) -> Seed<'a> {
        Seed { similar: self.similar.child(index), ..self.inner(self.ty.child(index), at) }
    }

    fn fail<E: de::Error>(self, fault: ValueError) -> E {
        self.fault.set(Some(fault));
        E::custom("")
    }

    fn malformed<E: de::Error>(self, found: impl fmt::Display) -> E {
        let problem = format!("malformed msgpack: {found} where {} is due", self.ty);
        self.fail(ValueError::new(self.at, problem))
    }

    fn number<E: de::Error>(self, number: Number) -> Result<Value, E> {
        match self.ty {
            Type::Number => Ok(Value::Number(number)),
            _ => Err(self.malformed("a number")),
        }
    }

    fn dynamic<'de, A: SeqAccess<'de>>(self, mut pair: A) -> Result<Value, A::Error> {
        let Ok(Some(json)) = pair.next_element::<&[u8]>() else {
            return Err(self.malformed("an array that starts with no type"));
        };
        let ty = Type::from_json(json)
            .map_err(|fault| self.fail(ValueError { path: self.at.path(), ..fault }))?;
        // A wrapper around a wrapper counts as a level, so that a chain of them ends.
        let depth = self.depth + usize::from(ty == Type::Dynamic);
        let value = pair.next_element_seed(Seed { ty: &ty, depth, ..self })?;
        let value = value.ok_or_else(|| self.malformed("a type with no value"))?;
        Ok(Value::dynamic(ty, value))
    }

    fn object<'de, A: MapAccess<'de>>(self, names: &Names, mut map: A) -> Result<Value, A::Error> {
        if map.size_hint() != Some(names.len()) {
            return Err(self.malformed("a map with another number of attributes"));
        }
        let mut values: Arc<[Value]> = std::iter::repeat_n(Value::Null, names.len()).collect();
        for guess in 0..names.len() {
            let Ok(Some(name)) = map.next_key::<&str>() else {
                return Err(self.malformed("a key that is no string"));
            };
            let Some(index) = names.position_near(name, guess) else {
                return Err(self.malformed("an attribute that the schema lacks"));
            };
            let at = PathRef::Attribute(self.at, name);
            let value = map.next_value_seed(self.child(index, &at))?;
            Arc::make_mut(&mut values)[index] = value;
        }
        Ok(Value::Object(Fields::from_shared(names.clone(), values)))
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(self.fail(json::too_deep()));
        }
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.ty)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Value, E> {
        match self.ty {
            Type::Bool => Ok(Value::Bool(flag)),
            _ => Err(self.malformed("a bool")),
        }
    }

    fn visit_i64<E: de::Error>(self, whole: i64) -> Result<Value, E> {
        self.number(whole.into())
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Result<Value, E> {
        self.number(whole.into())
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Value, E> {
        let Some(number) = Number::from_engine_float(float) else {
            let problem = format!("{float} can't be stored; use a finite number");
            return Err(self.fail(ValueError::new(self.at, problem)));
        };
        self.number(number)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        match self.ty {
            Type::String if self.similar.as_str() == Some(text) => Ok(self.similar.bare().clone()),
            Type::String => Ok(Value::string(text)),
            Type::Number => text
                .parse()
                .map(Value::Number)
                .map_err(|why| self.fail(ValueError::about(self.at, &Value::string(text), why))),
            _ => Err(self.malformed("a string")),
        }
    }

    fn visit_bytes<E: de::Error>(self, _: &[u8]) -> Result<Value, E> {
        Err(self.malformed("bytes that are not UTF-8 text"))
    }

    /// rmp-serde presents an extension as a newtype around its tag and bytes.
    fn visit_newtype_struct<D: de::Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        match <(i8, &[u8])>::deserialize(input)? {
            (_, [] | [_]) => Ok(Value::UNKNOWN),
            (REFINED_UNKNOWN, body) if body.len() <= MAX_REFINEMENT_BYTES => {
                let mut input = rmp_serde::Deserializer::from_read_ref(body);
                input.set_max_depth(8);
                let refined = de::Deserializer::deserialize_map(&mut input, Refined(self));
                let refined = refined.map_err(|_| self.malformed("damaged refinements"))?;
                Ok(Value::Unknown((refined != Refinements::default()).then(|| Arc::new(refined))))
            }
            _ => Err(self.malformed("an extension that is no unknown")),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Value, A::Error> {
        let length = array.size_hint().unwrap_or(0);
        match self.ty {
            Type::Dynamic if length == 2 => return self.dynamic(array),
            Type::Tuple(members) if members.len() == length => {}
            Type::List(_) | Type::Set(_) => {}
            _ => return Err(self.malformed(format_args!("an array of {length}"))),
        }
        let mut items = Vec::with_capacity(length.min(MAX_RESERVED));
        for index in 0..length {
            let at = PathRef::Index(self.at, index);
            items.extend(array.next_element_seed(self.child(index, &at))?);
        }
        Ok(if matches!(self.ty, Type::Set(_)) { Value::set(items) } else { Value::list(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        match self.ty {
            Type::Object(names, _) => return self.object(names, map),
            Type::Map(_) => {}
            _ => return Err(self.malformed("a map")),
        }
        let mut entries = Vec::with_capacity(map.size_hint().unwrap_or(0).min(MAX_RESERVED));
        while let Some(key) =
            map.next_key::<&str>().map_err(|_| self.malformed("a key that is no string"))?
        {
            let at = PathRef::Key(self.at, key);
            let value = map.next_value_seed(self.child(entries.len(), &at))?;
            entries.push((normalize(key), value));
        }
        Ok(Value::Map(entries.into_iter().collect()))
    }
}

/// Reads the map inside a refined unknown.
struct Refined<'a>(Seed<'a>);

impl<'de> Visitor<'de> for Refined<'_> {
    type Value = Refinements;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("refinements")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Refinements, A::Error> {
        let bound_type = Type::Tuple([Type::Number, Type::Bool].into());
        let bound = |map: &mut A| {
            let pair = map.next_value_seed(self.0.inner(&bound_type, self.0.at))?;
            Ok(pair.child(0).as_number().map(|n| (n.clone(), *pair.child(1) == Value::Bool(true))))
        };
        let mut refined = Refinements::default();
        while let Some(key) = map.next_key::<i64>()? {
            match key {
                1 => refined.null = Some(map.next_value()?),
                2 => refined.prefix = Some(map.next_value::<&str>()?.into()),
                3 => refined.lower = bound(&mut map)?,
                4 => refined.upper = bound(&mut map)?,
                5 => refined.min_length = Some(map.next_value()?),
                6 => refined.max_length = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(refined)
    }
}
