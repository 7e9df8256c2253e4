//! The types that hold each other. Their methods are in files of their own.

use std::sync::Arc;

use super::{Number, Text};

/// A value of the engine. Its type comes from the schema, except under `Dynamic`.
///
/// Clones share their contents. The derived order is the canonical order of a set.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// A bool.
    Bool(bool),
    /// An exact number.
    Number(Number),
    /// A string in Unicode NFC, as the engine holds it.
    String(Text),
    /// A list or a tuple.
    List(Arc<[Value]>),
    /// A set in canonical order. Build one with [`Value::set`].
    Set(Arc<[Value]>),
    /// A map.
    Map(Fields),
    /// An object.
    Object(Fields),
    /// A value where the schema says `any`, with its concrete type.
    Dynamic(Arc<(Type, Value)>),
    /// No value.
    #[default]
    Null,
    /// A value that is known only after apply.
    Unknown(Option<Arc<Refinements>>),
}

/// What is already known about an unknown value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Refinements {
    /// `Some(false)` means never null.
    pub null: Option<bool>,
    /// The start of a string.
    pub prefix: Option<Text>,
    /// A number's lower bound, and whether it is inclusive.
    pub lower: Option<(Number, bool)>,
    /// A number's upper bound, and whether it is inclusive.
    pub upper: Option<(Number, bool)>,
    /// A collection's least length.
    pub min_length: Option<u64>,
    /// A collection's greatest length.
    pub max_length: Option<u64>,
}

/// A type of the engine. It has no optional attributes, defaults or widths: a constraint has those.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// `bool`
    Bool,
    /// `number`
    Number,
    /// `string`
    String,
    /// `list(T)`
    List(Arc<Type>),
    /// `set(T)`
    Set(Arc<Type>),
    /// `map(T)`
    Map(Arc<Type>),
    /// `object({…})`, with one type for each name.
    Object(Names, Arc<[Type]>),
    /// `tuple([…])`
    Tuple(Arc<[Type]>),
    /// `any`: each value brings its own type.
    Dynamic,
}

/// Sorted, distinct names. Every object of one type shares one copy.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Names(pub(super) Arc<Vec<Text>>);

/// One value for each name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fields {
    pub(super) names: Names,
    pub(super) values: Arc<[Value]>,
}
