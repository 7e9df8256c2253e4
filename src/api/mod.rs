//! What joins typed handlers to the pipeline and the server.

mod provider;

pub use provider::Provider;
