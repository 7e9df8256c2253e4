//! A handler's stderr: logged as it comes, and its end kept for error messages.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::ChildStderr,
    task::JoinHandle,
};
use tracing::Level;

use crate::handler::CallContext;

const MAX_LINE_BYTES: usize = 16 << 10;
const TAIL_LINES: usize = 20;
const TAIL_BYTES: usize = 4 << 10;
/// How long the pipe of a dead process may stay open, held by a child that left its group.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// A line as text. A long one is left out whole, since a secret that was cut could not be masked.
pub(super) fn loggable(line: &[u8]) -> String {
    match line.len() {
        ..=MAX_LINE_BYTES => String::from_utf8_lossy(line).trim_end().into(),
        _ => "(a line of more than 16 KiB was left out)".into(),
    }
}

pub(super) struct Stderr {
    shared: Arc<Mutex<Shared>>,
    reader: JoinHandle<()>,
}

struct Shared {
    call: Arc<CallContext>,
    /// A line may be read after the next call has begun, and hold this one's secrets.
    previous: Option<Arc<CallContext>>,
    tail: VecDeque<String>,
}

impl Stderr {
    pub fn follow(pipe: ChildStderr, call: Arc<CallContext>) -> Stderr {
        let shared = Arc::new(Mutex::new(Shared { call, previous: None, tail: VecDeque::new() }));
        let sink = shared.clone();
        let reader = tokio::spawn(async move {
            let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
            let mut is_inside_long_line = false;
            while let Ok(1..) =
                (&mut pipe).take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line).await
            {
                if !is_inside_long_line {
                    sink.lock().add(&loggable(&line));
                }
                is_inside_long_line = !line.ends_with(b"\n");
                line.clear();
            }
        });
        Stderr { shared, reader }
    }

    /// Gives later lines to `call`.
    pub fn attend(&self, call: &Arc<CallContext>) {
        let mut shared = self.shared.lock();
        shared.previous = Some(std::mem::replace(&mut shared.call, call.clone()));
        shared.tail.clear();
    }

    /// The last lines of a process that has ended.
    pub async fn tail(&mut self) -> String {
        if !self.reader.is_finished() {
            _ = tokio::time::timeout(LAST_WORDS, &mut self.reader).await;
        }
        self.shared.lock().tail.make_contiguous().join("\n")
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
        self.tail.push_back(line);
        while self.tail.len() > TAIL_LINES
            || (self.tail.len() > 1
                && self.tail.iter().map(String::len).sum::<usize>() > TAIL_BYTES)
        {
            self.tail.pop_front();
        }
    }
}
