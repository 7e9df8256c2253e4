//! The two kinds of field that don't always hold a value.

use std::{fmt, panic::Location};

use super::{Error, Field, Result, ToDynamic, Traits, Type};
use crate::value::Value;

/// A value that the provider chooses. It is unknown until a handler sets it.
///
/// `Computed<T>` is never null once known, and the engine is told so; `Computed<Option<T>>` may be.
/// With `#[tf(optional)]` users may set it too. In a handler's result, an unknown one counts as
/// left out, and keeps its planned or prior value.
///
/// ```
/// use terrashim::Computed;
///
/// let mut id = Computed::<u64>::default();
/// assert!(!id.is_known());
/// id = 7.into();
/// assert_eq!(id.get()?, &7);
/// # Ok::<(), terrashim::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Computed<T>(Option<T>);

/// A value that reaches `create` and `update` from the configuration, and is in no plan or state.
///
/// `WriteOnly<T>` is required, and `WriteOnly<Option<T>>` optional. `Debug` doesn't show it.
///
/// ```
/// let token = terrashim::WriteOnly::from(String::from("s3cret"));
/// assert_eq!(token.get()?, "s3cret");
/// assert_eq!(format!("{token:?}"), "WriteOnly(..)");
/// # Ok::<(), terrashim::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WriteOnly<T>(Option<T>);

impl<T> Computed<T> {
    /// Whether it has a value.
    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }
}

impl<T> fmt::Debug for WriteOnly<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("WriteOnly(..)")
    }
}

macro_rules! wrapper {
    ($wrapper:ident, $absence:literal) => {
        impl<T> $wrapper<T> {
            /// The value, or an error if it has none.
            #[track_caller]
            pub fn get(&self) -> Result<&T> {
                let caller = Location::caller();
                let error = || Error::new($absence).detail(format!("It was read at {caller}."));
                self.0.as_ref().ok_or_else(error)
            }

            /// The value, if it has one.
            pub fn into_option(self) -> Option<T> {
                self.0
            }
        }

        /// No value.
        impl<T> Default for $wrapper<T> {
            fn default() -> Self {
                $wrapper(None)
            }
        }

        impl<T> From<T> for $wrapper<T> {
            fn from(value: T) -> Self {
                $wrapper(Some(value))
            }
        }
    };
}
wrapper!(Computed, "A computed value is not known yet");
wrapper!(WriteOnly, "A write-only value is not available in this call");

fn read_if_given<T: Field>(value: &Value) -> Result<Option<T>> {
    let is_absent = value.is_unknown() || (value.is_null() && !T::TRAITS.has(Traits::OPTION));
    (!is_absent).then(|| T::from_value(value)).transpose()
}

impl<T: Field> ToDynamic for Computed<T> {
    fn to_value(&self) -> Value {
        self.0.as_ref().map_or(Value::UNKNOWN, T::to_value)
    }
}

impl<T: Field> Field for Computed<T> {
    type Plain = T;
    const TRAITS: Traits = T::TRAITS.inside(Traits::COMPUTED);

    fn declare() -> Type {
        T::declare().with(|attribute| {
            attribute.not_null = !attribute.optional;
            (attribute.computed, attribute.optional) = (true, false);
        })
    }

    fn from_value(value: &Value) -> Result<Self> {
        read_if_given(value).map(Computed)
    }
}

/// Always null, so that the value can't reach state or private data by way of its model.
impl<T: Field> ToDynamic for WriteOnly<T> {
    fn to_value(&self) -> Value {
        Value::Null
    }
}

impl<T: Field> Field for WriteOnly<T> {
    type Plain = T;
    const TRAITS: Traits = T::TRAITS.inside(Traits::WRITE_ONLY);

    fn declare() -> Type {
        T::declare().with(|attribute| attribute.write_only = true)
    }

    fn from_value(value: &Value) -> Result<Self> {
        read_if_given(value).map(WriteOnly)
    }
}
