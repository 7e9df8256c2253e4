//! The gRPC server: launched by an engine as a plugin, or running beside engines as a sidecar.
//!
//! `entry` chooses between `launch` and `sidecar`, which accept connections and share a [`Server`].
//! `routes` puts tonic's services on each connection. `service` is the table of the provider's
//! calls: it gives each a `policy`, and `connection` admits and guards it by that policy before it
//! hands out the connection's own provider configuration. `calls` turns the wire types into the
//! pipeline's and back. `unclaimed` tells the user of objects that an engine may not have stored,
//! and `audit` logs each change that a sidecar makes.

mod audit;
mod calls;
mod connection;
mod control;
mod entry;
mod interrupt;
mod launch;
mod logs;
mod metrics;
mod object_name;
mod policy;
mod reply;
mod routes;
mod runtime;
mod service;
pub mod sidecar;
mod state;
#[cfg(all(test, feature = "harness"))]
mod tests;
mod unclaimed;

pub use entry::main;
pub use interrupt::Interrupts;
#[cfg(feature = "harness")]
pub use logs::log_if_asked;
pub use runtime::runtime;
pub use state::Server;
