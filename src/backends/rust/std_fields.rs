//! The standard library's types as fields.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    hash::{BuildHasher, Hash},
    path::PathBuf,
};

use super::{Error, Field, Result, ToDynamic, Traits, Type};
use crate::{
    coerce::Width,
    schema::Shape,
    value::{Number, Step, Value, normalize},
};

impl<T: ToDynamic + ?Sized> ToDynamic for &T {
    fn to_value(&self) -> Value {
        (**self).to_value()
    }
}

impl ToDynamic for str {
    fn to_value(&self) -> Value {
        Value::string(self)
    }
}

impl ToDynamic for i128 {
    fn to_value(&self) -> Value {
        Value::Number((*self).into())
    }
}

impl<T: ToDynamic> ToDynamic for [T] {
    fn to_value(&self) -> Value {
        Value::list(self.iter().map(T::to_value))
    }
}

/// Implements a field of a primitive type from its two conversions.
macro_rules! primitive {
    ($ty:ty, $traits:ident, $shape:expr, $due:expr, $read:expr, $write:expr) => {
        impl ToDynamic for $ty {
            fn to_value(&self) -> Value {
                let write: fn(&$ty) -> Value = $write;
                write(self)
            }
        }

        impl Field for $ty {
            type Plain = Self;
            const TRAITS: Traits = Traits::$traits;

            fn declare() -> Type {
                Type::new($shape)
            }

            fn from_value(value: &Value) -> Result<Self> {
                let read: fn(&Value) -> Option<$ty> = $read;
                read(value.bare()).ok_or_else(|| Error::mismatch(value, $due))
            }
        }
    };
}
pub(super) use primitive;

primitive!(
    bool,
    BOOL,
    Shape::Bool,
    "a bool",
    |value| if let Value::Bool(flag) = value { Some(*flag) } else { None },
    |flag| Value::Bool(*flag)
);
primitive!(String, STRING, Shape::String, "a string", |v| v.as_str().map(Into::into), |text| {
    Value::string(text)
});
primitive!(PathBuf, STRING, Shape::String, "a string", |v| v.as_str().map(Into::into), |path| {
    Value::string(&path.to_string_lossy())
});

macro_rules! integers {
    ($($ty:ident: $width:ident),*) => {$(
        primitive!(
            $ty,
            NUMBER,
            Shape::Number(Width::$width),
            format_args!("a whole number from {} to {}", $ty::MIN, $ty::MAX),
            |value| value.as_number()?.to_i128()?.try_into().ok(),
            |whole| i128::from(*whole).to_value()
        );
    )*};
}
integers!(i8: Int8, i16: Int16, i32: Int32, i64: Int64);
integers!(u8: Uint8, u16: Uint16, u32: Uint32, u64: Uint64);

macro_rules! floats {
    ($($ty:ident: $width:ident, $read:ident, $write:ident);*) => {$(
        primitive!(
            $ty,
            NUMBER,
            Shape::Number(Width::$width),
            concat!("a number that fits ", stringify!($ty)),
            |value| Some(value.as_number()?.$read()).filter(|float| float.is_finite()),
            // NaN and infinity go on as text, which the pipeline refuses with the attribute's path.
            |float| Number::$write(*float).map_or_else(|| float.to_string().to_value(), Value::Number)
        );
    )*};
}
floats!(f32: Float32, to_f32, from_f32; f64: Float64, to_f64, from_f64);

impl<T: ToDynamic> ToDynamic for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: Field> Field for Option<T> {
    type Plain = Self;
    const TRAITS: Traits = T::TRAITS.inside(Traits::OPTION);

    fn declare() -> Type {
        T::declare().with(|attribute| attribute.optional = true)
    }

    fn from_value(value: &Value) -> Result<Self> {
        (!value.is_null()).then(|| T::from_value(value)).transpose()
    }
}

fn element<T: Field>(parent: &Value, index: usize) -> Result<T> {
    T::from_value(parent.child(index)).map_err(|error| error.under(Step::Index(index)))
}

/// Null reads as no elements.
fn elements<T: Field, C: FromIterator<T>>(value: &Value) -> Result<C> {
    if value.items().is_none() && !value.is_null() {
        return Err(Error::mismatch(value, "a list or a set"));
    }
    (0..value.children().len()).map(|index| element(value, index)).collect()
}

fn entries<T: Field, C: FromIterator<(String, T)>>(value: &Value) -> Result<C> {
    if value.fields().is_none() && !value.is_null() {
        return Err(Error::mismatch(value, "a map"));
    }
    let entries = value.fields().into_iter().flat_map(|fields| fields.iter());
    entries
        .map(|(key, value)| {
            let read = T::from_value(value).map_err(|error| error.under(Step::Key(key.clone())));
            Ok((key.to_string(), read?))
        })
        .collect()
}

fn to_list<'a, T: Field>(elements: impl Iterator<Item = &'a T>) -> Value {
    Value::list(elements.map(T::to_value))
}

fn to_set<'a, T: Field>(elements: impl Iterator<Item = &'a T>) -> Value {
    Value::set(elements.map(T::to_value))
}

fn to_map<'a, T: Field>(entries: impl Iterator<Item = (&'a String, &'a T)>) -> Value {
    Value::Map(entries.map(|(key, value)| (normalize(key), value.to_value())).collect())
}

macro_rules! collection {
    ([$($generics:tt)*] $ty:ty, $traits:ident, $declare:ident, $read:ident, $write:ident) => {
        impl<$($generics)*> ToDynamic for $ty {
            fn to_value(&self) -> Value {
                $write(self.iter())
            }
        }

        impl<$($generics)*> Field for $ty {
            type Plain = Self;
            const TRAITS: Traits = T::TRAITS.inside(Traits::$traits);

            fn declare() -> Type {
                Type::$declare(T::declare())
            }

            fn from_value(value: &Value) -> Result<Self> {
                $read::<T, Self>(value)
            }
        }
    };
}
collection!([T: Field] Vec<T>, LIST, list, elements, to_list);
collection!([T: Field + Ord] BTreeSet<T>, SET, set, elements, to_set);
collection!([T: Field] BTreeMap<String, T>, MAP, map, entries, to_map);
collection!(
    [T: Field + Eq + Hash, S: BuildHasher + Default + Send + Sync + 'static]
    HashSet<T, S>, SET, set, elements, to_set
);
collection!(
    [T: Field, S: BuildHasher + Default + Send + Sync + 'static]
    HashMap<String, T, S>, MAP, map, entries, to_map
);

macro_rules! tuple {
    ($length:literal: $($ty:ident $index:tt),*) => {
        impl<$($ty: Field),*> ToDynamic for ($($ty,)*) {
            fn to_value(&self) -> Value {
                Value::list([$(self.$index.to_value()),*])
            }
        }

        impl<$($ty: Field),*> Field for ($($ty,)*) {
            type Plain = Self;
            const TRAITS: Traits = {
                let members = Traits::NONE$(.or($ty::TRAITS.inside(Traits::NONE)))*;
                if members.has(Traits::MISPLACED) { Traits::MISPLACED } else { Traits::NONE }
            };

            fn declare() -> Type {
                Type::tuple([$($ty::declare()),*])
            }

            fn from_value(value: &Value) -> Result<Self> {
                if value.items().is_none_or(|items| items.len() != $length) {
                    return Err(Error::mismatch(value, concat!("a tuple of ", $length)));
                }
                Ok(($(element::<$ty>(value, $index)?,)*))
            }
        }
    };
}
tuple!(1: A 0);
tuple!(2: A 0, B 1);
tuple!(3: A 0, B 1, C 2);
tuple!(4: A 0, B 1, C 2, D 3);
tuple!(5: A 0, B 1, C 2, D 3, E 4);
tuple!(6: A 0, B 1, C 2, D 3, E 4, F 5);
