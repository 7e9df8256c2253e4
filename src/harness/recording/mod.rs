//! Recordings: what an engine and a provider said to each other, in a file that is safe to commit.
//!
//! [`Record`] relays the engine's calls and hands each to the log. A call's [`subject`] gives its
//! values their shapes, so that it can be decoded, and encoded again for a replay. Secrets give way
//! to placeholders before anything is written in the stored [`format`].

mod decode;
mod encode;
pub mod format;
mod log;
pub mod marks;
mod record;
mod redact;
pub mod replacer;
pub mod subject;

pub use record::Record;
