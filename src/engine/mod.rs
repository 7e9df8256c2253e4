//! What an engine does, for the commands that start one or stand in for it.
//!
//! `invocation` reads its command line, and `cli_config` its configuration. `modules` finds the
//! `requirements` of a configuration, each with a `version` constraint, and `lock` has what `init`
//! chose. `process` runs the engine itself, and passes `signals` on to it.

pub mod checksum;
pub mod cli_config;
pub mod invocation;
pub mod lock;
pub mod modules;
mod platform;
mod process;
mod requirements;
#[cfg(unix)]
mod signals;
pub mod version;

pub use invocation::EngineKind;
pub use platform::Platform;
#[cfg(unix)]
pub use process::cant_run;
pub use process::run;

/// How the name of every provider's executable starts.
pub const PLUGIN_PREFIX: &str = "terraform-provider-";
