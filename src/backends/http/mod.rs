//! HTTP, as a client.
//!
//! `client` sends one request and reads its response, for every back end that speaks HTTP, with
//! the certificates of a `tls` block. `error` says whether a request that failed can have had an effect. `endpoint` is the back end whose
//! handler is a service that speaks JSON-RPC, and `response` reads what such a handler answers.

mod client;
mod endpoint;
mod error;
mod response;
mod tls;

pub use client::{Client, Response, Tls};
pub use endpoint::{Http, HttpOptions};
pub use error::{SendError, SetupError};
pub use tls::TlsBlock;
