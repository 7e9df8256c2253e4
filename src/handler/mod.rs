//! The one trait [`Handler`], which every back end implements.
//!
//! The pipeline hands a back end a [`Call`], and gets an [`Answer`] or a [`HandlerError`]. While
//! the call runs, its [`CallContext`] carries checkpoints and logs one way, and cancellation the
//! other.

mod backend;
mod backoff;
mod call;
mod context;
mod error;
mod held_log;
#[cfg(feature = "harness")]
pub mod tail;

pub use backend::{Dialect, External, Handler};
pub use backoff::Backoff;
pub use call::{Answer, Call, Method, Params, Warning};
#[cfg(feature = "harness")]
pub use context::MAX_LINE_BYTES;
pub use context::{CallContext, Checkpoint, ConnectionData};
pub use error::{Cause, HandlerError};
