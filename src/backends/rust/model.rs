//! The traits that tie a Rust type to a schema.

use super::{Dynamic, Result, Schema, Type};
use crate::value::Value;

/// What can be handed to the engine: every [`Field`], a `str`, a slice, and references to them.
///
/// Only `#[derive(Model)]` implements it outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a field of a model",
    label = "the engine has no type for this",
    note = "use a bool, a number, a String, a collection, Dynamic, or a type with #[derive(Model)]"
)]
pub trait ToDynamic {
    #[doc(hidden)]
    fn to_value(&self) -> Value;
}

/// A type that a model's field can have.
///
/// | Rust | engine |
/// | --- | --- |
/// | `bool`, `String`, `PathBuf` | `bool`, `string` |
/// | `i8` to `i64`, `u8` to `u64`, `f32`, `f64` | `number`, checked against that width |
/// | [`Number`](crate::Number) | `number`, exact |
/// | `Vec<T>`; `BTreeSet<T>`, `HashSet<T>` | list; set |
/// | `BTreeMap<String, T>`, `HashMap<String, T>` | map |
/// | `(A, B)`, of up to six | tuple |
/// | [`Dynamic`] | `any` |
/// | a struct with `#[derive(Model)]` | nested attributes, or blocks |
/// | an enum of unit variants with `#[derive(Model)]` | `string`, one of the variants in snake case |
/// | a newtype with `#[derive(Model)]` | that of its content |
/// | `Option<T>` | `T`, optional |
/// | [`Computed<T>`](crate::Computed), [`WriteOnly<T>`](crate::WriteOnly) | `T`, computed or write-only |
///
/// Only `#[derive(Model)]` implements it outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a field of a model",
    label = "the engine has no type for this",
    note = "use a bool, a number, a String, a collection, Dynamic, or a type with #[derive(Model)]"
)]
pub trait Field: ToDynamic + Sized + Send + Sync + 'static {
    /// What a [`Partial`](crate::Partial) gives for it: the type less `Computed` or `WriteOnly`.
    type Plain: Field;

    #[doc(hidden)]
    const TRAITS: Traits;

    #[doc(hidden)]
    fn declare() -> Type;

    #[doc(hidden)]
    fn from_value(value: &Value) -> Result<Self>;
}

/// An object with a schema: a struct with `#[derive(Model)]`, or [`Dynamic`] with one that is built
/// at run time. The [derive](macro@crate::Model) has the details.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a model",
    label = "this needs a struct with named fields and #[derive(Model)]"
)]
pub trait Model: Field {
    /// The methods that a [`Partial`](crate::Partial) has for each field.
    type Accessors: From<Dynamic> + AsRef<Dynamic> + AsMut<Dynamic> + Send + Sync;

    /// The schema that the struct declares.
    fn schema() -> Schema;
}

/// What the derive needs to know of a field's type to refuse a misuse at compile time.
#[derive(Clone, Copy)]
pub struct Traits(u16);

#[allow(missing_docs, reason = "each constant is named for its trait")]
impl Traits {
    pub const NONE: Traits = Traits(0);
    // What is found inside any collections.
    pub const BOOL: Traits = Traits(1);
    pub const NUMBER: Traits = Traits(1 << 1);
    pub const STRING: Traits = Traits(1 << 2);
    pub const OBJECT: Traits = Traits(1 << 3);
    // The outermost collection.
    pub const LIST: Traits = Traits(1 << 4);
    pub const SET: Traits = Traits(1 << 5);
    pub const MAP: Traits = Traits(1 << 6);
    pub const COLLECTION: Traits = Traits::LIST.or(Traits::SET).or(Traits::MAP);
    /// A collection of collections.
    pub const DEEP: Traits = Traits(1 << 7);
    pub const OPTION: Traits = Traits(1 << 8);
    pub const COMPUTED: Traits = Traits(1 << 9);
    pub const WRITE_ONLY: Traits = Traits(1 << 10);
    /// `Computed` or `WriteOnly` inside another type.
    pub const MISPLACED: Traits = Traits(1 << 11);

    pub const fn or(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }

    /// Whether any of `traits` holds.
    pub const fn has(self, traits: Traits) -> bool {
        self.0 & traits.0 != 0
    }

    /// The traits of `wrapper` around this type.
    pub const fn inside(self, wrapper: Traits) -> Traits {
        let mut traits = self;
        if self.has(Traits::COMPUTED.or(Traits::WRITE_ONLY)) {
            traits = traits.or(Traits::MISPLACED);
        }
        if wrapper.has(Traits::COLLECTION) {
            traits.0 &= !Traits::COLLECTION.or(Traits::OPTION).0;
            if self.has(Traits::COLLECTION) {
                traits = traits.or(Traits::DEEP);
            }
        }
        traits.or(wrapper)
    }

    /// Takes the fields' traits, so that a model that holds itself is a cycle for the compiler.
    pub const fn object(_fields: &[Traits]) -> Traits {
        Traits::OBJECT
    }
}
