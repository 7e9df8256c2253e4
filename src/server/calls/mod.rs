//! Each call of the provider protocol, from its wire types to the pipeline's and back.
//!
//! A call takes a session and a request, and knows nothing of gRPC. An error is a
//! diagnostic, which the guard puts into the call's own kind of reply.

mod convert;
pub mod provider;
mod pulumi;
mod received;
pub mod resources;
pub mod streams;
pub mod transient;
