//! The engine's side of the protocol, for tests that need no engine.

mod catalog;
mod error;
mod method;
mod plugin;
mod published;
mod schema_json;
mod target;

pub use error::Error;
pub(crate) use schema_json::Flavor;
pub(crate) use target::{START_TIMEOUT_SECONDS, Target};
