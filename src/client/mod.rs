//! The engine's side of the protocol, for any provider, whoever wrote it.
//!
//! A [`plugin::Plugin`] is a provider that was started and connected to as an engine does it, in
//! protocol 5 or 6. A [`catalog::Catalog`] holds the [`schemas`] that it has [`published`], and turns
//! them into the blocks that the rest of terrashim works with, one type at a time. A
//! [`relay::Relay`] stands between a real engine and such plugins. It passes messages as bytes, so
//! that fields which terrashim doesn't know survive.

pub mod catalog;
pub mod diagnostics;
pub mod logs;
pub mod plugin;
mod process;
pub mod published;
pub mod raw;
#[cfg(feature = "cli")]
pub mod relay;
pub mod rpc;
mod runtime;
pub mod schemas;

pub use runtime::block_on;
