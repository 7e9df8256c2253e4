//! The engine's side of the protocol, for tests that need no engine.
//!
//! [`Replay`] plays a file that `terrashim record` wrote against a provider.

mod conformance;
mod fields;
mod place;
mod propose;
pub(crate) mod recording;
mod replay;
mod settings;
mod target;

pub use crate::client::error::Error;
pub(crate) use conformance::{Check, Conformance};
pub(crate) use recording::Record;
pub use replay::{Replay, Report};
pub(crate) use settings::GivenSettings;
pub(crate) use target::{ProviderPath, START_TIMEOUT_SECONDS};

/// Runs `work` on a thread of its own, so that the caller may be inside another runtime.
pub(crate) fn block_on<T: Send>(
    work: impl AsyncFnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let thread = std::thread::Builder::new().stack_size(2 * crate::value::STACK_BYTES);
    let run = || crate::server::runtime().map_err(Error::new)?.block_on(work());
    std::thread::scope(|scope| {
        let outcome = thread.spawn_scoped(scope, run).map_err(Error::new)?.join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
