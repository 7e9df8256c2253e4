//! A handler's stderr: logged as it comes, and its end kept for error messages.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{io::BufReader, process::ChildStderr, task::JoinHandle};
use tracing::{Level, level_filters::LevelFilter};

use crate::handler::{
    CallContext, MAX_LINE_BYTES,
    tail::{LAST_WORDS, Tail, line_as_text, next_line},
};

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

    /// Logs a line of the process's stdout, which is no part of the protocol.
    pub fn log_stdout(&self, line: &[u8]) {
        if LevelFilter::current() >= Level::DEBUG {
            self.shared.lock().log(&line_as_text(line, MAX_LINE_BYTES));
        }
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
        if let Some(line) = self.log(line) {
            self.tail.push(line);
        }
    }

    /// Logs `line` unless it is empty, and gives it without the previous call's secrets.
    fn log(&self, line: &str) -> Option<String> {
        if line.is_empty() {
            return None;
        }
        let line = self.previous.as_ref().map_or_else(|| line.to_owned(), |call| call.scrub(line));
        self.call.log(Level::DEBUG, &line);
        Some(line)
    }
}
