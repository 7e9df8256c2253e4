//! The pipeline, which joins the lifecycle to a handler. It knows no gRPC.
//!
//! A [`Pipeline`] is a schema with its handler, and a [`Session`] is one configuration of it. Each
//! operation that an engine can ask for is a method of the session, in a file of its name. All of
//! them reach the handler by one road: `call` puts the call together, `retry` holds it to its
//! deadline and repeats it where that is safe, and `answer` turns the result into a state or a
//! diagnostic.

mod advice;
mod answer;
mod apply;
mod call;
mod environment;
mod fixed;
mod function;
mod import;
mod list;
mod locks;
mod operations;
mod outcome;
mod plan;
mod private;
mod provider;
mod read;
mod retry;
mod session;
mod settings;
mod target;
mod transient;
mod upgrade;
mod validate;

pub use function::FunctionError;
pub use import::ImportBy;
pub use list::Listed;
pub use operations::{Tallies, Tally};
pub use outcome::{Outcome, Request};
#[cfg(feature = "cli")]
pub use provider::LazyTypes;
pub use provider::Pipeline;
pub use retry::TIME_TO_CLOSE;
pub use session::Session;
#[cfg(feature = "cli")]
pub use settings::with_environment;
pub use target::Target;
pub use upgrade::MoveSource;
