//! The threads that serve calls and run handlers.

use std::{
    future::poll_fn,
    io,
    pin::pin,
    sync::Arc,
    task::{Poll, ready},
};

use tokio::{sync::Semaphore, task::block_in_place};
use tokio_util::sync::PollSemaphore;

use crate::value::STACK_BYTES;

/// How many large calls may compute at once. Each takes a thread, and room for its values.
const LARGE_CALLS_AT_ONCE: usize = 8;

/// The runtime that serves calls and runs handlers.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()
}

/// Runs `work`, and doesn't wait for what it leaves behind: a handler may be stuck for good.
pub(super) fn run_to_end(work: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let runtime = runtime()?;
    let ended = runtime.block_on(work);
    runtime.shutdown_background();
    ended
}

/// Where large calls take turns, away from the threads that serve small ones.
pub(super) struct SlowLane(Arc<Semaphore>);

impl SlowLane {
    pub fn new() -> SlowLane {
        SlowLane(Arc::new(Semaphore::new(LARGE_CALLS_AT_ONCE)))
    }

    /// Runs `work`, which has a thread only while it computes. If it kept one while it waits for a
    /// handler, enough such calls would leave none to look up that handler's host.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, mut turns) = (pin!(work), PollSemaphore::new(self.0.clone()));
        poll_fn(|context| -> Poll<T> {
            let _turn = ready!(turns.poll_acquire(context));
            block_in_place(|| work.as_mut().poll(context))
        })
        .await
    }
}
