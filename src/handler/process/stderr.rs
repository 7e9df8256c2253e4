//! A handler's stderr: logged as it comes, and its end kept for error messages.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{io::BufReader, process::ChildStderr, task::JoinHandle};
use tracing::Level;

use crate::handler::{
    context::CallContext,
    tail::{LAST_WORDS, Tail, line_as_text, next_line},
};

const MAX_LINE_BYTES: usize = 16 << 10;

/// A line of a handler's output, as it may be logged.
pub(super) fn loggable(line: &[u8]) -> String {
    line_as_text(line, MAX_LINE_BYTES)
}

pub(super) struct Stderr {
    shared: Arc<Mutex<Shared>>,
    reader: JoinHandle<()>,
}

struct Shared {
    call: Arc<CallContext>,
    /// A line may be read after the next call has begun, and hold this one's secrets.
    previous: Option<Arc<CallContext>>,
    tail: Tail,
}

impl Stderr {
    pub fn follow(pipe: ChildStderr, call: Arc<CallContext>) -> Stderr {
        let shared = Arc::new(Mutex::new(Shared { call, previous: None, tail: Tail::default() }));
        let sink = shared.clone();
        let reader = tokio::spawn(async move {
            let mut pipe = BufReader::new(pipe);
            while let Some(line) = next_line(&mut pipe, MAX_LINE_BYTES).await {
                sink.lock().add(&line);
            }
        });
        Stderr { shared, reader }
    }

    /// Gives later lines to `call`.
    pub fn attend(&self, call: &Arc<CallContext>) {
        let mut shared = self.shared.lock();
        shared.previous = Some(std::mem::replace(&mut shared.call, call.clone()));
        shared.tail = Tail::default();
    }

    /// The last lines of a process that has ended.
    pub async fn tail(&mut self) -> String {
        if !self.reader.is_finished() {
            _ = tokio::time::timeout(LAST_WORDS, &mut self.reader).await;
        }
        self.shared.lock().tail.lines().collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Stderr {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

impl Shared {
    fn add(&mut self, line: &str) {
        if line.is_empty() {
            return;
        }
        let line = self.previous.as_ref().map_or_else(|| line.to_owned(), |call| call.scrub(line));
        self.call.log(Level::DEBUG, &line);
        self.tail.push(line);
    }
}
