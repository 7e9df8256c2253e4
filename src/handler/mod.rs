//! What does a provider's real work, behind the one trait [`Handler`].
//!
//! The pipeline hands a back end a [`Call`], and gets an [`Answer`] or a [`HandlerError`]. While
//! the call runs, its [`CallContext`] carries checkpoints and logs one way, and cancellation the
//! other. `typed` calls Rust functions. `process` and `http` speak the JSON-RPC of `jsonrpc` to a
//! program or an endpoint. `rest` makes the requests that a manifest declares, and `router` joins
//! several of these into one.

mod backend;
mod backoff;
mod call;
mod context;
mod error;
mod held_log;
#[cfg(feature = "manifest")]
pub mod http;
#[cfg(feature = "manifest")]
pub mod jsonrpc;
#[cfg(feature = "manifest")]
mod process;
#[cfg(feature = "manifest")]
pub mod rest;
#[cfg(feature = "manifest")]
mod router;
pub mod tail;
pub mod typed;

pub use backend::{Dialect, Handler};
pub use backoff::Backoff;
pub use call::{Answer, Call, Method, Params, Warning};
pub use context::{CallContext, Checkpoint, ConnectionData};
pub use error::{Cause, HandlerError};
#[cfg(feature = "manifest")]
pub use process::{Process, ProcessOptions};
#[cfg(feature = "manifest")]
pub use router::{Route, Router};
