//! Results that an engine may not have stored, and how the user still hears of them.
//!
//! `change` takes from each apply what would have to be said, and says it if the engine leaves or
//! dies. A launched plugin's log dies with its engine, so a new object is also noted in a `file` in
//! the engine's folder, and later runs there warn of it.

mod change;
mod file;

pub(super) use change::{Change, Unclaimed};
