//! Keeps sensitive values out of logs, errors and recordings.
//!
//! [`Secrets`] holds those of one call, and a [`Finder`] finds them in a text, however it is escaped.

mod finder;
mod secrets;

pub use finder::Finder;
pub use secrets::Secrets;
