//! The threads that serve calls and run handlers.

use std::{
    io,
    panic::resume_unwind,
    pin::Pin,
    sync::LazyLock,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::{
    runtime::{Handle, Runtime},
    sync::Semaphore,
};
use tokio_util::task::AbortOnDropHandle;

use crate::protocol::runtime::builder;

/// The threads for what large calls block on, such as looking up a host. Each has a large stack, and
/// this is the engines' default parallelism.
const LARGE_CALL_BLOCKING_THREADS: usize = 10;

/// The runtime that serves calls and runs handlers.
pub fn runtime() -> io::Result<Runtime> {
    builder().build()
}

/// Runs `work`, and doesn't wait for what it leaves behind: a handler may be stuck for good.
pub(super) fn run_to_end(work: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let runtime = runtime()?;
    let ended = runtime.block_on(work);
    runtime.shutdown_background();
    ended
}

/// Runs a large call on a second runtime, so that small calls don't wait while it computes.
///
/// It holds no thread while it waits for a handler. If it did, enough such calls would leave no
/// thread to look up that handler's host.
pub(super) async fn aside<T: Send + 'static>(call: impl Future<Output = T> + Send + 'static) -> T {
    static LARGE_CALLS: LazyLock<io::Result<Runtime>> =
        LazyLock::new(|| builder().max_blocking_threads(LARGE_CALL_BLOCKING_THREADS).build());
    let Ok(runtime) = &*LARGE_CALLS else { return call.await };
    // New calls enter its queue one by one. A call that has begun would otherwise wait behind all
    // of them, while the time for its connection runs out.
    static ENTRANCE: Semaphore = Semaphore::const_new(1);
    let entering = ENTRANCE.acquire().await;
    let task = runtime.spawn(async move {
        drop(entering);
        call.await
    });
    let ended = AbortOnDropHandle::new(task).await;
    // That runtime never ends, so only a panic ends a task early.
    ended.unwrap_or_else(|error| resume_unwind(error.into_panic()))
}

/// Work that runs to its end even if its caller stops waiting.
///
/// It moves to a task of its own only then. A task for every apply would wake a second thread each time.
pub(super) struct Outliving<T: Send + 'static>(Option<BoxFuture<'static, T>>);

impl<T: Send> Outliving<T> {
    pub fn new(work: impl Future<Output = T> + Send + 'static) -> Outliving<T> {
        Outliving(Some(Box::pin(work)))
    }
}

impl<T: Send> Future for Outliving<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<T> {
        let Some(work) = &mut self.0 else { return Poll::Pending };
        let ended = ready!(work.poll_unpin(context));
        self.0 = None;
        Poll::Ready(ended)
    }
}

impl<T: Send> Drop for Outliving<T> {
    fn drop(&mut self) {
        if let (Some(work), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn(work);
        }
    }
}
