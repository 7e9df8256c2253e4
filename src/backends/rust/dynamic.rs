//! Values whose type or precision Rust doesn't fix.

use std::{fmt, str::FromStr};

use super::{
    Error, Field, Model, Result, Schema, ToDynamic, Traits, Type, derived::read_field,
    std_fields::primitive,
};
use crate::{
    coerce::Width,
    schema::Shape,
    value::{self, Value, json, normalize},
};

/// A value of any type: an `any` field, an object of a [run-time schema](Schema), or old state.
///
/// Clones are cheap, and numbers stay exact. The default is null.
///
/// ```
/// use terrashim::Dynamic;
///
/// let mut disk = Dynamic::from_json(r#"{"size": 9007199254740993, "tags": ["a"]}"#)?;
/// assert_eq!(disk.get::<u64>("size")?, 9007199254740993);
/// assert_eq!(disk.get::<Option<String>>("zone")?, None);
/// disk.set("zone", "north");
/// disk.remove("size");
/// assert_eq!(disk.to_json(), r#"{"tags":["a"],"zone":"north"}"#);
/// # Ok::<(), terrashim::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dynamic(pub(crate) Value);

impl Dynamic {
    /// The value of a string, a number, a collection or a model.
    pub fn new(value: impl ToDynamic) -> Dynamic {
        Dynamic(value.to_value())
    }

    /// Reads JSON.
    pub fn from_json(text: &str) -> Result<Dynamic> {
        Ok(Dynamic(json::parse(text.as_bytes())?))
    }

    /// The value as JSON, with null for what is unknown.
    pub fn to_json(&self) -> String {
        json::to_string(&self.0)
    }

    /// The value as a `T`, such as `String`, `Vec<Dynamic>` or a model.
    pub fn to<T: Field>(&self) -> Result<T> {
        T::from_value(&self.0)
    }

    /// The attribute or map element called `name`, as a `T`. One that is missing reads as null.
    pub fn get<T: Field>(&self, name: &str) -> Result<T> {
        read_field(&self.0, &normalize(name), 0)
    }

    /// Sets an attribute or a map element. A value that has none becomes an object.
    pub fn set(&mut self, name: &str, value: impl ToDynamic) {
        let (name, value) = (normalize(name), value.to_value());
        self.0 = match self.0.fields().and_then(|fields| fields.names().position(&name)) {
            Some(position) => self.0.bare().map_children(|index, child| {
                if index == position { value.clone() } else { child.clone() }
            }),
            None => Value::object(self.entries().chain([(name, value)])),
        };
    }

    /// Takes an attribute or a map element out, and returns it, or null if there was none.
    pub fn remove(&mut self, name: &str) -> Dynamic {
        let name = normalize(name);
        let Some(removed) = self.0.get(&name).cloned() else { return Dynamic::default() };
        self.0 = Value::object(self.entries().filter(|entry| entry.0 != name));
        Dynamic(removed)
    }

    /// Whether the value is null.
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Whether no part of the value is still to be computed.
    pub fn is_known(&self) -> bool {
        self.0.is_wholly_known()
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (value::Text, Value)> {
        let entries = self.0.fields().into_iter().flat_map(|fields| fields.iter());
        entries.map(|(name, value)| (name.clone(), value.clone()))
    }
}

impl fmt::Debug for Dynamic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl AsRef<Dynamic> for Dynamic {
    fn as_ref(&self) -> &Dynamic {
        self
    }
}

impl AsMut<Dynamic> for Dynamic {
    fn as_mut(&mut self) -> &mut Dynamic {
        self
    }
}

impl ToDynamic for Dynamic {
    fn to_value(&self) -> Value {
        self.0.clone()
    }
}

impl Field for Dynamic {
    type Plain = Self;
    const TRAITS: Traits = Traits::NONE;

    fn declare() -> Type {
        Type::new(Shape::Any)
    }

    fn from_value(value: &Value) -> Result<Self> {
        Ok(Dynamic(value.clone()))
    }
}

/// Its schema is empty: the handler's `schema` method gives the real one.
impl Model for Dynamic {
    type Accessors = Dynamic;

    fn schema() -> Schema {
        Schema::new()
    }
}

/// An exact decimal number of up to 10,000 digits, for where no width will do.
///
/// ```
/// let price: terrashim::Number = "1.50e-1".parse()?;
/// assert_eq!(price.to_string(), "0.15");
/// # Ok::<(), terrashim::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(value::Number);

impl FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Number> {
        text.parse().map(Number).map_err(|problem| Error::new(format!("The text {problem}")))
    }
}

impl From<i64> for Number {
    fn from(whole: i64) -> Number {
        Number(whole.into())
    }
}

/// Plain digits, with no exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

primitive!(
    Number,
    NUMBER,
    Shape::Number(Width::Exact),
    "a number",
    |value| value.as_number().cloned().map(Number),
    |number| Value::Number(number.0.clone())
);
