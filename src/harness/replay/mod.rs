//! Plays a recording against a provider, and compares the replies by meaning.
//!
//! The `player` makes the recorded calls in their order. Live objects differ from recorded ones, so
//! `objects` keeps their states, and `bindings` the live values that take the place of recorded
//! ones. `verdict` judges each reply, through `compare`, but for the paths that `ignore` names.
//! `requests` does the same for the HTTP requests of a REST provider.

mod bindings;
mod compare;
mod ignore;
mod objects;
mod player;
mod report;
mod requests;
mod run;
mod verdict;

pub use report::{Error, Report};
pub use run::Replay;
