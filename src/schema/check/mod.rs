//! Finds what an engine would refuse in a schema, and what could never work.
//!
//! Every fault is collected, each with the path and the key that it lies in, so that a manifest can
//! show it at its line.

mod attribute;
mod checker;
mod habits;
mod provider;

#[cfg(feature = "manifest")]
pub use checker::{SchemaError, SchemaPlace};
