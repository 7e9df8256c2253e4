//! The engine's side of the protocol, for tests that need no engine.
//!
//! [`Replay`] plays a file that `terrashim record` wrote against a provider.

// `recording/` writes down what a real engine and a provider say. `replay/` says it again to a
// provider and compares the answers, and `conformance/` makes up lifecycles of its own. The loose
// files are what they share: the provider that `--provider` names, the settings that a person
// types, and the few things that an engine computes between calls.
#[cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "a recorder needs its generator")
)]
pub(crate) mod conformance;
mod cursor;
mod fields;
mod provider_path;
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports, reason = "a replay only reads"))]
pub(crate) mod recording;
mod replay;
mod running;
#[cfg(feature = "cli")]
mod schema_json;
mod settings;

#[cfg(feature = "cli")]
pub(crate) use conformance::{Conformance, Progress};
#[cfg(feature = "cli")]
pub(crate) use provider_path::{ProviderPath, START_TIMEOUT_SECONDS};
#[cfg(feature = "cli")]
pub(crate) use recording::Record;
pub(crate) use recording::Recorder;
pub use replay::{Error, Replay, Report};
pub(crate) use running::Running;
#[cfg(feature = "cli")]
pub(crate) use schema_json::Flavor;
#[cfg(feature = "cli")]
pub(crate) use settings::GivenSettings;
