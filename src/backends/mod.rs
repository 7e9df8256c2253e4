//! What does a provider's real work. Each back end is a `Handler`.
//!
//! `rust` calls Rust functions. `process` and `http` speak the JSON-RPC of `jsonrpc` to a program
//! or an endpoint. `rest` makes the requests that a manifest declares, and `router` joins several
//! of these into one.

#[cfg(feature = "harness")]
pub mod http;
#[cfg(feature = "harness")]
pub mod jsonrpc;
#[cfg(feature = "harness")]
mod process;
#[cfg(feature = "harness")]
pub mod rest;
#[cfg(feature = "harness")]
mod router;
pub mod rust;

#[cfg(feature = "harness")]
pub use process::{Process, ProcessOptions};
#[cfg(feature = "harness")]
pub use router::{Route, Router};
