//! The engine's side of the protocol, for tests that need no engine.
//!
//! [`Replay`] plays a file that `terrashim record` wrote against a provider.

// `recording/` writes down what a real engine and a provider say. `replay/` says it again to a
// provider and compares the answers, and `conformance/` makes up lifecycles of its own. The loose
// files are what they share: the provider that `--provider` names, the settings that a person
// types, and the few things that an engine computes between calls.
#[cfg(feature = "cli")]
pub(crate) mod conformance;
mod cursor;
mod fields;
mod provider_path;
pub(crate) mod recording;
mod replay;
#[cfg(feature = "cli")]
mod schema_json;
mod settings;

pub use self::replay::{Error, Replay, Report};
#[cfg(feature = "cli")]
pub(crate) use self::{
    conformance::{Conformance, Progress},
    provider_path::{ProviderPath, START_TIMEOUT_SECONDS},
    recording::{Record, Recorder},
    schema_json::Flavor,
    settings::GivenSettings,
};
