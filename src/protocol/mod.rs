//! The plugin protocol, for both sides: wire types, the handshake, TLS and gRPC.

pub mod budget;
pub mod convert;
pub mod grpc;
pub mod handshake;
pub mod http2;
mod limit;
pub mod net;
pub mod schema;
pub mod tls;

/// The messages of provider protocol 6.
#[allow(missing_docs, dead_code, clippy::all, reason = "generated")]
pub mod wire {
    include!(concat!(env!("OUT_DIR"), "/tfplugin6.rs"));
}

/// The messages of gRPC health checking.
#[allow(missing_docs, dead_code, clippy::all, reason = "generated")]
pub mod health {
    include!(concat!(env!("OUT_DIR"), "/grpc.health.v1.rs"));
}

/// The prefix of every provider call's path.
pub const PROVIDER_SERVICE: &str = "/tfplugin6.Provider/";
/// The call that ends a launch.
pub const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";
/// The health check.
pub const HEALTH_CHECK: &str = "/grpc.health.v1.Health/Check";
