//! The engine's types and values, and their msgpack, JSON and HCL forms.
//!
//! One [`Value`] serves every layer. It holds numbers exactly, may be null or unknown at any depth,
//! and shares its contents with its clones. It knows its [`Type`] only where a schema says `any`, so
//! [`msgpack`], the engine's form, is read with a type in hand. [`json`] is what handlers speak and
//! engines store. What is wrong with a value is a [`ValueError`], which has the [`Path`] to it.

mod display;
mod dynamic;
mod error;
mod fields;
pub mod hcl;
pub mod json;
mod limits;
pub mod markdown;
pub mod msgpack;
mod number;
mod parts;
mod path;
#[cfg(test)]
mod tests;
mod text;
#[cfg(feature = "cli")]
pub mod tree;
mod types;

pub use dynamic::{split_dynamic, wrap_dynamic};
pub use error::{ValueError, ValueErrorKind};
pub use fields::{Fields, Names};
pub use limits::{
    ByteSize, MAX_DEPTH, MAX_FAULTS, MAX_MESSAGE_BYTES, MAX_OBJECT_BYTES, STACK_BYTES,
};
pub use number::Number;
pub use parts::{Refinements, Value};
pub use path::{Path, PathRef, Step};
pub use text::{Text, normalize, strip_bom, strip_bom_bytes};
pub use types::Type;
