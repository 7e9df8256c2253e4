//! What joins typed handlers to the pipeline and the server.
//!
//! `Provider` collects a Rust provider's handlers, checks its schema, and serves it. `Tester` takes
//! the engine's place instead: it sends JSON configurations down the same pipeline, in process, and
//! `TestResource` keeps one object's state between those calls.

mod provider;
mod test_resource;
mod tester;

pub use provider::Provider;
pub use test_resource::{Change, TestResource};
pub use tester::Tester;
