//! A long-lived provider that engines attach to through `TF_REATTACH_PROVIDERS`.
//!
//! `serve` reads its `options`, fixes `settings`, and keeps a bounded set of `connections` until it
//! is told to exit. `scrape` serves its metrics, and `probe` is the command that asks whether it is
//! well. Both commands are here, and not in `cli`, since a provider written in Rust has them too.

mod connections;
mod options;
mod output;
mod probe;
mod scrape;
mod serve;
mod settings;
#[cfg(unix)]
mod socket;

#[cfg(feature = "cli")]
pub use options::FLAGS;
pub use probe::probe;
pub use serve::serve;
