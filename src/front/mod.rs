//! Stands between an engine and the providers that it has installed, to fix their diffs and to
//! make large ones cheap.
//!
//! `run` leads one engine command through it. An engine checks nothing of a provider that it
//! attaches to, so `admission` first does that: the `lock` file's version against the `modules`'
//! constraints, and its `checksum` against the files. The provider's `schemas` come from the
//! `cache`, cut to the types that `usage` finds named. Each `connection` of the engine is then
//! relayed as bytes to a process that starts only when it is needed, and whose `lifetime` ends with
//! its phase. `rewrite` decodes just the calls about types that an `overlay` has rules for, a
//! `saved_plan` is marked with those overlays, and `suggest` finds such rules.

mod admission;
mod cache;
mod checksum;
mod connection;
mod lifetime;
mod overlay;
mod processes;
mod protobuf;
mod rewrite;
mod run;
mod saved_plan;
mod schemas;
mod suggest;
mod usage;

pub use run::Front;
