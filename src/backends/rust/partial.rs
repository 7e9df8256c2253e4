//! An object that is read and written field by field.

use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use super::{Dynamic, Field, Model, Result, Schema, ToDynamic, Traits, Type};
use crate::value::{Fields, Value};

/// An object of the model `M` in which any field may be null or unknown: stored state, an import
/// stub, or a configuration before apply.
///
/// For each field `name`, the derive gives it `name()`, which fails where the value doesn't suit
/// the field's type, and `set_name(value)`. The default has no fields, so in a result all are left out.
///
/// ```
/// use terrashim::{Computed, Model, Partial};
///
/// #[derive(Model)]
/// struct Queue {
///     name: String,
///     id: Computed<u64>,
/// }
///
/// let mut stub = Partial::<Queue>::default();
/// stub.set_id(7);
/// assert_eq!(stub.id()?, 7);
/// let error = stub.name().unwrap_err();
/// assert_eq!(error.to_string(), "name is null, where the handler needs a string");
/// # Ok::<(), terrashim::Error>(())
/// ```
pub struct Partial<M: Model>(M::Accessors);

impl<M: Model> Partial<M> {
    pub(crate) fn new(value: Value) -> Self {
        Partial(Dynamic(value).into())
    }

    pub(super) fn value(&self) -> &Value {
        &self.0.as_ref().0
    }

    /// The whole model, if every field suits its type.
    pub fn to_model(&self) -> Result<M> {
        M::from_value(self.value())
    }

    /// Whether any part of the attribute `name` is known only after apply.
    pub fn is_unknown(&self, name: &str) -> bool {
        self.value().get(name).is_some_and(|value| !value.is_wholly_known())
    }
}

impl<M: Model> Default for Partial<M> {
    fn default() -> Self {
        Partial::new(Value::Object(Fields::default()))
    }
}

impl<M: Model> From<M> for Partial<M> {
    fn from(model: M) -> Self {
        Partial::new(model.to_value())
    }
}

impl<M: Model> Clone for Partial<M> {
    fn clone(&self) -> Self {
        Partial::new(self.to_value())
    }
}

/// Shows no values, since some may be secret.
impl<M: Model> fmt::Debug for Partial<M> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Partial").finish_non_exhaustive()
    }
}

impl<M: Model> Deref for Partial<M> {
    type Target = M::Accessors;

    fn deref(&self) -> &M::Accessors {
        &self.0
    }
}

impl<M: Model> DerefMut for Partial<M> {
    fn deref_mut(&mut self) -> &mut M::Accessors {
        &mut self.0
    }
}

impl<M: Model> ToDynamic for Partial<M> {
    fn to_value(&self) -> Value {
        self.value().clone()
    }
}

impl<M: Model> Field for Partial<M> {
    type Plain = Self;
    const TRAITS: Traits = M::TRAITS;

    fn declare() -> Type {
        M::declare()
    }

    fn from_value(value: &Value) -> Result<Self> {
        Ok(Partial::new(value.clone()))
    }
}

/// As a handler's model, it lets a result name only some attributes.
impl<M: Model> Model for Partial<M> {
    type Accessors = M::Accessors;

    fn schema() -> Schema {
        M::schema()
    }
}
