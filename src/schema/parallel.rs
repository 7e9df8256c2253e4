//! Work on a large provider, spread over the cores. An engine waits for it.

use std::{ops::ControlFlow, sync::mpsc, thread};

use super::{Kind, ProviderSchema, Schema};
use crate::value::{STACK_BYTES, Text};

const MOST_THREADS: usize = 8;
/// How many results a thread may have ready before they are taken.
const MOST_WAITING: usize = 64;
/// With fewer, starting a thread costs more than it saves.
const TYPES_PER_THREAD: usize = 256;
const TYPES_PER_TURN: usize = 32;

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

impl ProviderSchema {
    /// What `visit` adds to a list for each type, in the types' order.
    pub fn map_types<T: Send>(
        &self,
        visit: impl Fn(Kind, &Text, &Schema, &mut Vec<T>) + Sync,
    ) -> Vec<T> {
        let types: Vec<_> = self.all_types().collect();
        let turns: Vec<_> = types.chunks(TYPES_PER_TURN).collect();
        let work = |turn: &&[(Kind, &Text, &Schema)]| {
            let mut found = Vec::new();
            turn.iter().for_each(|(kind, name, schema)| visit(*kind, name, schema, &mut found));
            found
        };
        let mut all = Vec::new();
        in_parallel(&turns, types.len() / TYPES_PER_THREAD, work, |found| {
            all.extend(found);
            ControlFlow::Continue(())
        });
        all
    }
}
