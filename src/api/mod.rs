//! What joins typed handlers to the pipeline and the server.

mod provider;
mod test_resource;
mod tester;

pub use provider::Provider;
pub use test_resource::{Change, TestResource};
pub use tester::Tester;
