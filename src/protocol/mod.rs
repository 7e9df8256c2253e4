//! The plugin protocol, for both sides.
//!
//! A plugin and its engine meet by the `handshake`, on a socket of `net`, under `tls` with pinned
//! certificates. `http2` carries tonic's services and clients on that stream, within the `limit`s
//! on a request. The messages and services are generated from `proto/`; `convert` and `schema` turn
//! terrashim's values and schemas into them.

pub mod budget;
mod codec;
pub mod convert;
pub mod encoded;
pub mod handshake;
pub mod http2;
mod limit;
pub mod net;
pub mod runtime;
pub mod schema;
pub mod tls;

/// The messages and service of provider protocol 6.
#[allow(missing_docs, dead_code, clippy::all, reason = "generated")]
pub mod wire {
    include!(concat!(env!("OUT_DIR"), "/tfplugin6.rs"));
}

/// gRPC health checking.
#[allow(missing_docs, dead_code, clippy::all, reason = "generated")]
pub mod health {
    include!(concat!(env!("OUT_DIR"), "/grpc.health.v1.rs"));
}

/// The services that every plugin has.
#[allow(missing_docs, dead_code, clippy::all, reason = "generated")]
pub mod plugin {
    include!(concat!(env!("OUT_DIR"), "/plugin.rs"));
}
