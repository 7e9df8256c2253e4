//! Results that an engine may not have stored, and how the user still hears of them.
//!
//! `change` takes from each apply what would have to be said, and says it if the engine leaves or
//! dies, or if a create gets no usable answer. A new object is also noted in a `file` in the working
//! folder, and later runs warn of it.

mod change;
mod file;

pub(super) use change::{Change, Unclaimed};
