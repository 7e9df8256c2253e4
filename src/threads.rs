//! Work on a large provider, spread over the cores. An engine waits for it.

use std::{ops::ControlFlow, sync::mpsc, thread};

use crate::value::STACK_BYTES;

const MOST_THREADS: usize = 8;
/// How many results a thread may have ready before they are taken.
const MOST_WAITING: usize = 64;

/// Has up to `threads` threads `work` on `items`, and hands the results to `take` in order.
///
/// It gives the item at which `take` broke off.
pub fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    threads: usize,
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(T) -> ControlFlow<()>,
) -> Option<&I> {
    let threads = match threads {
        0 | 1 => 0,
        most => most.min(MOST_THREADS).min(thread::available_parallelism().map_or(1, usize::from)),
    };
    thread::scope(|scope| {
        // Each thread does every n-th item.
        let start = |first: usize| {
            let ((sender, queue), work) = (mpsc::sync_channel(MOST_WAITING), &work);
            let mut own = items.iter().skip(first).step_by(threads);
            let run = move || own.all(|item| sender.send(work(item)).is_ok());
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).map(|_| queue)
        };
        let queues: Vec<_> = (0..threads).map(start).collect();
        let mut turns = queues.iter().cycle();
        items.iter().find(|item| {
            let done = turns.next().and_then(|queue| queue.as_ref().ok()?.recv().ok());
            // What no thread has done, as when none could be started, is done here.
            take(done.unwrap_or_else(|| work(item))).is_break()
        })
    })
}
