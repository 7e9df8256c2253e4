//! Where the commands that call providers do their asynchronous work.

use anyhow::Result;

use crate::{protocol::runtime, value::STACK_BYTES};

/// Runs `work` on a thread of its own, so that the caller may be inside another runtime.
pub fn block_on<T: Send>(work: impl AsyncFnOnce() -> Result<T> + Send) -> Result<T> {
    let thread = std::thread::Builder::new().stack_size(2 * STACK_BYTES);
    let run = || runtime::builder().build()?.block_on(work());
    std::thread::scope(|scope| {
        let outcome = thread.spawn_scoped(scope, run)?.join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
