//! Work on every type of a large provider, spread over the cores. An engine waits for it.

use std::{panic::resume_unwind, thread};

use super::{Kind, ProviderSchema, Schema};
use crate::value::{STACK_BYTES, Text};

/// With fewer, starting a thread costs more than it saves.
const TYPES_PER_THREAD: usize = 256;

impl ProviderSchema {
    /// What `visit` adds to a list for each type, in the types' order.
    pub fn map_types<T: Send>(
        &self,
        visit: impl Fn(Kind, &Text, &Schema, &mut Vec<T>) + Sync,
    ) -> Vec<T> {
        let types: Vec<_> = self.all_types().collect();
        let work = |share: &[(Kind, &Text, &Schema)]| {
            let mut gathered = Vec::new();
            share.iter().for_each(|(kind, name, schema)| visit(*kind, name, schema, &mut gathered));
            gathered
        };
        let threads = match types.len() / TYPES_PER_THREAD {
            0 | 1 => return work(&types),
            most => most.min(thread::available_parallelism().map_or(1, usize::from)),
        };
        let (own, others) = types.split_at(types.len() / threads);
        thread::scope(|scope| {
            let start = |share| {
                let builder = thread::Builder::new().stack_size(STACK_BYTES);
                (share, builder.spawn_scoped(scope, move || work(share)))
            };
            let started: Vec<_> = others.chunks(own.len() + 1).map(start).collect();
            let mut gathered = work(own);
            for (share, thread) in started {
                gathered.append(&mut match thread {
                    Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                    Err(_) => work(share),
                });
            }
            gathered
        })
    }
}
