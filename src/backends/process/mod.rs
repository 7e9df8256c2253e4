//! The back end whose handlers are processes, started on demand and kept in a pool.
//!
//! `pool` gives each call a `worker`, which is one process with its `pipes` and its `stderr`.
//! `exchange` makes a call to a process that stays, and `once` to one that serves it alone.
//! `groups` sees to it that no process outlives terrashim.

mod exchange;
mod groups;
mod once;
mod pipes;
mod pool;
mod stderr;
mod worker;

pub use pool::{Process, ProcessOptions};
