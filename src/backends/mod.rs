//! What does a provider's real work. Each back end is a `Handler`.
//!
//! `rust` calls Rust functions. `process` and `http` speak the JSON-RPC of `jsonrpc` to a program
//! or an endpoint. `rest` makes the requests that a manifest declares, and `router` joins several
//! of these into one.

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
pub mod rust;

#[cfg(feature = "manifest")]
pub use process::{Process, ProcessOptions};
#[cfg(feature = "manifest")]
pub use router::{Route, Router};
