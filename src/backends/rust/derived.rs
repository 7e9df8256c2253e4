//! What the derive's output calls. It is not part of the API.

pub use std::sync::LazyLock;

pub use super::Traits;
use super::{Dynamic, Error, Field, Result, Type};
pub use crate::value::{Names, Value};
use crate::{
    schema::Shape,
    value::{Fields, Step, Text},
};

/// Names that the derive has sorted.
pub fn names(sorted: &[&'static str]) -> Names {
    Names::from_sorted(sorted.iter().copied().map(Text::new_static).collect())
}

/// An object with one value for each of `names`, and the attributes of the `flattened` models.
pub fn object<const N: usize>(names: &Names, values: [Value; N], flattened: &[Value]) -> Value {
    let own = Fields::new(names.clone(), values);
    if flattened.is_empty() {
        return Value::Object(own);
    }
    let entries = flattened.iter().filter_map(Value::fields).chain([&own]).flat_map(Fields::iter);
    Value::object(entries.map(|(name, value)| (name.clone(), value.clone())))
}

/// Refuses what has no attributes to read.
pub fn expect_object(value: &Value) -> Result<()> {
    value.fields().map(drop).ok_or_else(|| Error::mismatch(value, "an object"))
}

/// Reads the attribute `name`, which is most likely at `index`.
pub fn read_field<T: Field>(object: &Value, name: &str, index: usize) -> Result<T> {
    let value = match object.fields() {
        Some(fields) => fields.get_near(name, index).unwrap_or(&Value::Null),
        None if object.is_null() => &Value::Null,
        None => return Err(Error::mismatch(object, "an object")),
    };
    T::from_value(value).map_err(|error| error.under(Step::Attribute(name.into())))
}

/// The value inside a model's accessors.
pub fn value_of(dynamic: &Dynamic) -> &Value {
    &dynamic.0
}

/// Sets the attributes of a flattened model.
pub fn set_all(target: &mut Dynamic, model: Value) {
    Dynamic(model).entries().for_each(|(name, value)| target.set(&name, Dynamic(value)));
}

/// The type of an enum.
pub fn one_of(variants: &[&str]) -> Type {
    let variants = variants.iter().copied().map(Value::string).collect();
    Type::new(Shape::String).with(|attribute| attribute.options_mut().validators.one_of = variants)
}

/// Why `value` is no variant of an enum.
pub fn no_variant(value: &Value, variants: &[&str]) -> Error {
    Error::mismatch(value, format_args!("one of {variants:?}"))
}
