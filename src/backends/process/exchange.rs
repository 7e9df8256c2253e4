//! One call to a process that serves many. What it prints counts only for the call it belongs to.

use std::{
    future::pending,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use tokio::{io::AsyncWriteExt, process::ChildStdin};
use tracing::Level;

use super::{
    stderr::Stderr,
    worker::{End, Output, Worker},
};
use crate::{
    backends::{
        jsonrpc,
        jsonrpc::{Message, not_json, too_long},
    },
    handler::{Answer, Call, Cause, HandlerError},
    value::strip_bom_bytes,
};

type Outcome = Result<Answer, HandlerError>;

/// Reads a process's stdout for one call.
struct Listener<'a> {
    call: &'a Call,
    id: u64,
    /// The ids among which those of the process's earlier calls are.
    earlier_ids: Range<u64>,
    stderr: &'a Stderr,
}

impl Worker {
    /// Sends `call` and waits for its reply. After `NoAnswer` or `NotSent` the process has ended.
    pub async fn exchange(&mut self, call: &Call, id: u64) -> Outcome {
        self.stderr.attend(&call.context);
        let earlier_ids = *self.first_id.get_or_insert(id)..id;
        let listener = Listener { call, id, earlier_ids, stderr: &self.stderr };
        let written = AtomicUsize::new(0);
        let is_unread = || self.input_pipe.still_holds(written.load(Relaxed));

        // Writing goes on beside reading, or a handler that talks before it listens would block both.
        let write = async {
            if let Some(stdin) = &mut self.stdin {
                write_counting(stdin, &jsonrpc::request(call, id), &written).await;
                call.context.cancelled.cancelled().await;
                write_counting(stdin, &jsonrpc::cancel(id), &written).await;
            }
            pending().await
        };
        let stale_bytes = self.output.waiting();
        let outcome = tokio::select! {
            biased;
            outcome = write => outcome,
            outcome = listener.listen(&mut self.output, stale_bytes, is_unread) => outcome,
        };
        match outcome {
            Err(failure) if failure.cause == Cause::NoAnswer => {
                let mut failure = self.abandon(failure).await;
                if self.input_pipe.still_holds(written.into_inner()) {
                    failure.cause = Cause::NotSent;
                }
                Err(failure)
            }
            other => other,
        }
    }
}

async fn write_counting(stdin: &mut ChildStdin, mut bytes: &[u8], written: &AtomicUsize) {
    while let Ok(count @ 1..) = stdin.write_buf(&mut bytes).await {
        written.fetch_add(count, Relaxed);
    }
}

impl Listener<'_> {
    /// Reads until the call's outcome. The first `stale_bytes` were printed before it was sent.
    async fn listen(
        &self,
        output: &mut Output,
        mut stale_bytes: usize,
        is_unread: impl Fn() -> bool,
    ) -> Outcome {
        let mut line = Vec::new();
        loop {
            line.clear();
            match output.read_line(&mut line).await {
                Ok(()) => {}
                Err(End::TooLong) => return Err(too_long()),
                Err(End::Closed) => return Err(ended_early(output).await),
            }
            // Nor can anything belong to this call that is printed before its request is read.
            if !self.earlier_ids.is_empty() {
                let printed_so_far = line.len() + output.waiting();
                if is_unread() {
                    stale_bytes = printed_so_far;
                }
            }
            let (stale, fresh) = line.split_at(stale_bytes.min(line.len()));
            stale_bytes -= stale.len();
            if !stale.is_empty() {
                if let Ok(message) = Message::parse(&line) {
                    self.pass_over(&message);
                    continue;
                }
                self.stderr.log_stdout(stale);
            }
            if let Some(outcome) = self.interpret(fresh).await {
                return outcome;
            }
        }
    }

    /// Acts on one line. It gives the call's outcome, or nothing while the call goes on.
    async fn interpret(&self, line: &[u8]) -> Option<Outcome> {
        let line = strip_bom_bytes(line).trim_ascii();
        let quoted;
        let message = match Message::parse(line) {
            Ok(message) => message,
            Err(_) if line.starts_with(b"{\"") || line == b"{" => {
                quoted = jsonrpc::quote_non_finite(line);
                match Message::parse(&quoted) {
                    Ok(message) => message,
                    Err(error) => return Some(Err(not_json(&error))),
                }
            }
            Err(_) => {
                // Something printed without a line break may stand in front of a message.
                let start = line.windows(2).position(|pair| pair == b"{\"").unwrap_or(0);
                let message = Message::parse(&line[start..]).ok();
                let message = message.filter(|m| m.is_notification() || m.answers(self.id));
                self.stderr.log_stdout(if message.is_some() { &line[..start] } else { line });
                message?
            }
        };
        let is_late = match message.call_id() {
            Some(id) if message.is_notification() => id != self.id,
            Some(id) => self.earlier_ids.contains(&id),
            None => false,
        };
        if is_late {
            self.pass_over(&message);
        } else if message.is_notification() {
            message.notify(&self.call.context).await;
        } else {
            return Some(message.reply(self.call, self.id));
        }
        None
    }

    /// The message is not shown, since it may hold secrets that this call doesn't know.
    fn pass_over(&self, message: &Message) {
        let what = if message.is_notification() { "a notification" } else { "an answer" };
        let warning = format!("passing over {what} that came after its call had ended");
        self.call.context.log(Level::WARN, &warning);
    }
}

async fn ended_early(output: &mut Output) -> HandlerError {
    let how = match output.end().await {
        Some(status) => format!("ended ({status})"),
        None => "closed its stdout".into(),
    };
    HandlerError::new(Cause::NoAnswer, format!("the handler {how} before it answered"), "")
}
