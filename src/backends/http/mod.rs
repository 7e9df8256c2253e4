//! HTTP, as a client.
//!
//! For every back end that speaks HTTP, `client` sends one request and reads its response, through
//! a `proxy` and with the `certificates` of a `tls` block. `error` says whether a request that
//! failed can have had an effect, and `retry` whether it is sent again. `endpoint` is the back end
//! whose handler is a service that speaks JSON-RPC, and `response` reads what that answers.

mod certificates;
mod client;
mod endpoint;
mod error;
mod proxy;
mod response;
mod retry;

pub use certificates::{Tls, TlsBlock};
pub use client::{Client, Response};
pub use endpoint::{Http, HttpOptions};
pub use error::SendError;
pub use retry::{Attempt, Verdict, with_retries};
