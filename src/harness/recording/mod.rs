//! Recordings: what an engine and a provider said to each other, in a file that is safe to commit.
//!
//! [`Record`] relays the engine's calls to the [`Recorder`], which logs each with its HTTP requests. A call's [`subject`] gives its
//! values their shapes, so that it can be decoded, and encoded again for a replay. Secrets give way
//! to placeholders before anything is written in the stored [`format`].

mod decode;
mod encode;
pub mod format;
#[cfg(feature = "cli")]
mod log;
pub mod marks;
#[cfg(feature = "cli")]
mod record;
#[cfg(feature = "cli")]
mod recorder;
#[cfg(feature = "cli")]
mod redact;
#[cfg(feature = "cli")]
mod redact_requests;
pub mod replacer;
#[cfg(feature = "cli")]
mod responses;
pub mod subject;
#[cfg(any(feature = "cli", fuzzing, test))]
mod write;

#[cfg(feature = "cli")]
pub use record::Record;
#[cfg(feature = "cli")]
pub use recorder::{RecordedConnection, Recorder};
