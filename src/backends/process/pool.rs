//! Gives each call a process of its own.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{groups::Groups, worker::Worker};
use crate::{
    handler::{Answer, Call, Cause, Dialect, External, Handler, HandlerError, Method},
    schema::Kind,
    value::Text,
};

/// How to run a handler.
#[derive(Clone, Debug, PartialEq)]
pub struct ProcessOptions {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The most processes at once.
    pub processes: usize,
    /// Whether a process serves many calls, or one.
    pub reuse: bool,
}

/// A pool of handler processes.
pub struct Process {
    options: ProcessOptions,
    dialect: Dialect,
    slots: Semaphore,
    idle: Mutex<Vec<Worker>>,
    groups: Arc<Groups>,
    last_id: AtomicU64,
    restarts: AtomicU64,
}

impl Process {
    /// A pool that has started nothing yet.
    pub fn new(options: ProcessOptions, dialect: Dialect) -> Process {
        Process {
            slots: Semaphore::new(options.processes.clamp(1, Semaphore::MAX_PERMITS)),
            options,
            dialect,
            idle: Mutex::default(),
            groups: Arc::default(),
            last_id: AtomicU64::new(0),
            restarts: AtomicU64::new(0),
        }
    }

    fn take_idle(&self) -> Option<Worker> {
        loop {
            let mut worker = self.idle.lock().pop()?;
            if worker.is_alive() {
                return Some(worker);
            }
            self.restarts.fetch_add(1, Relaxed);
        }
    }

    async fn run(&self, call: &Call) -> Result<Answer, HandlerError> {
        let Some(Ok(_slot)) = call.context.queue(self.slots.acquire()).await else {
            return Err(HandlerError::new(
                Cause::NotSent,
                "the call was cancelled before a handler was free",
                "",
            ));
        };
        let id = self.last_id.fetch_add(1, Relaxed) + 1;
        let start = || Worker::start(&self.options.command, &self.groups, &call.context);
        if !self.options.reuse {
            return start()?.run_once(call, id).await;
        }
        // A process may exit between calls, at any moment. What it never read goes to the next.
        while let Some(worker) = self.take_idle() {
            let outcome = self.exchange(worker, call, id).await;
            if cause(&outcome) != Some(Cause::NotSent) || call.context.cancelled.is_cancelled() {
                return outcome;
            }
        }
        self.exchange(start()?, call, id).await
    }

    /// Makes the call, and puts the worker back if it can serve another.
    async fn exchange(
        &self,
        mut worker: Worker,
        call: &Call,
        id: u64,
    ) -> Result<Answer, HandlerError> {
        // Counted ahead, since this future may be dropped at its deadline, and the process with it.
        let lost = CountOnDrop(&self.restarts);
        let outcome = worker.exchange(call, id).await;
        if !matches!(cause(&outcome), Some(Cause::NoAnswer | Cause::NotSent)) {
            std::mem::forget(lost);
            self.idle.lock().push(worker);
        }
        outcome
    }
}

fn cause(outcome: &Result<Answer, HandlerError>) -> Option<Cause> {
    outcome.as_ref().err().map(|failure| failure.cause)
}

struct CountOnDrop<'a>(&'a AtomicU64);

impl Drop for CountOnDrop<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
    }
}

impl Handler for Process {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>> {
        Box::pin(self.run(call))
    }

    fn dialect_for(&self, _: Option<Kind>, _: &Text, _: Method) -> Dialect {
        self.dialect
    }

    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>> {
        vec![self]
    }
}

impl External for Process {
    fn restarts(&self) -> u64 {
        self.restarts.load(Relaxed)
    }

    fn shut_down(&self) -> BoxFuture<'_, ()> {
        let workers = std::mem::take(&mut *self.idle.lock());
        Box::pin(async {
            join_all(workers.into_iter().map(Worker::retire)).await;
            self.groups.close();
        })
    }

    fn holds_credentials(&self) -> Result<bool, HandlerError> {
        Ok(false)
    }
}
