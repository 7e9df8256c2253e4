//! One call to a handler process.

use std::future::pending;

use serde_json::value::RawValue;
use tokio::io::AsyncWriteExt;
use tracing::Level;

use super::{
    stderr::loggable,
    worker::{End, Worker},
};
use crate::handler::{
    Answer, Call, Cause, HandlerError,
    jsonrpc::{self, BYTE_ORDER_MARK, Message, not_json, too_long},
};

fn log_stray(call: &Call, line: &[u8]) {
    let line = loggable(line);
    if !line.is_empty() {
        call.context.log(Level::DEBUG, &line);
    }
}

fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    text.windows(part.len()).position(|window| window == part)
}

impl Worker {
    /// Sends `call` to a process that stays, and waits for its reply.
    pub async fn exchange(&mut self, call: &Call, id: u64) -> Result<Answer, HandlerError> {
        self.stderr.attend(&call.context);
        let Worker { stdin, output, .. } = self;
        // Writing goes on beside reading, or a handler that talks before it listens would block both.
        let write = async {
            if let Some(stdin) = stdin {
                _ = stdin.write_all(&jsonrpc::request(call, id)).await;
                call.context.cancelled.cancelled().await;
                _ = stdin.write_all(&jsonrpc::cancel(id)).await;
            }
            pending().await
        };
        let read = async {
            let mut line = Vec::new();
            loop {
                line.clear();
                match output.read_line(&mut line).await {
                    Ok(()) => {}
                    Err(End::TooLong) => return Err(too_long()),
                    Err(End::Closed) => {
                        let how = output
                            .end()
                            .await
                            .map_or("closed its stdout".into(), |s| format!("ended ({s})"));
                        return Err(HandlerError::new(
                            Cause::NoAnswer,
                            format!("the handler {how} before it answered"),
                            "",
                        ));
                    }
                }
                if let Some(outcome) = interpret(&line, call, id).await {
                    return outcome;
                }
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = write => outcome,
            outcome = read => outcome,
        };
        match outcome {
            Err(failure) if failure.cause == Cause::NoAnswer => Err(self.abandon(failure).await),
            other => other,
        }
    }

    /// Sends `call` to a process that serves it alone, and reads its result once it has exited.
    pub async fn run_once(mut self, call: &Call, id: u64) -> Result<Answer, HandlerError> {
        let stdin = self.stdin.take();
        let write = async move {
            if let Some(mut stdin) = stdin {
                _ = stdin.write_all(&jsonrpc::request(call, id)).await;
            }
            pending().await
        };
        let mut printed = Vec::new();
        let read = async {
            loop {
                let start = printed.len();
                self.output.read_line(&mut printed).await?;
                // A checkpoint must count even if the process is killed later.
                if let Some(message) =
                    Message::parse(&printed[start..]).ok().filter(Message::is_notification)
                {
                    message.notify(&call.context).await;
                    printed.truncate(start);
                }
            }
        };
        let ended: Result<(), End> = tokio::select! {
            biased;
            ended = write => ended,
            ended = read => ended,
        };
        if let Err(End::TooLong) = ended {
            return Err(self.abandon(too_long()).await);
        }
        let status = self.output.wait().await;
        let printed =
            jsonrpc::quote_non_finite(printed.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&printed));
        let (last, damage) = last_object(&printed, call).await;
        let message = last.and_then(|text| Message::parse(text).ok());
        if let Some(reply) = message.as_ref().filter(|message| message.is_rpc()) {
            return reply.reply(call, id);
        }
        let failure = match (status, damage) {
            (Some(status), None) if status.success() => {
                return Ok(jsonrpc::result(last.unwrap_or(b"null"), call.method));
            }
            (Some(status), Some(error)) if status.success() => not_json(&error),
            (Some(status), _) if status.code().is_some() => {
                HandlerError::new(Cause::Reported, format!("the handler failed ({status})"), "")
            }
            (status, _) => {
                let how = status.map(|status| format!(" ({status})")).unwrap_or_default();
                HandlerError::new(
                    Cause::NoAnswer,
                    format!("the handler ended{how} before it answered"),
                    "",
                )
            }
        };
        message.inspect(|result| result.report(&call.context));
        Err(self.abandon(failure).await)
    }
}

/// Acts on one line of stdout. It gives the call's outcome, or nothing while the call goes on.
async fn interpret(line: &[u8], call: &Call, id: u64) -> Option<Result<Answer, HandlerError>> {
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
    let mended;
    let message = match Message::parse(line) {
        Ok(message) => message,
        Err(_) if line.starts_with(b"{\"") || line == b"{" => {
            mended = jsonrpc::quote_non_finite(line);
            match Message::parse(&mended) {
                Ok(message) => message,
                Err(error) => return Some(Err(not_json(&error))),
            }
        }
        Err(_) => {
            // Something printed without a line break may stand in front of the reply.
            let start = find(line, b"{\"").unwrap_or(0);
            let reply = Message::parse(&line[start..]).ok().filter(|message| message.answers(id));
            log_stray(call, if reply.is_some() { &line[..start] } else { line });
            reply?
        }
    };
    if message.is_notification() {
        message.notify(&call.context).await;
        return None;
    }
    Some(message.reply(call, id))
}

/// The last JSON object that starts a line of `printed`, and what is wrong with any later one.
///
/// An object may span lines, as jq prints it. Notifications are acted on, and the rest is logged.
async fn last_object<'a>(
    mut printed: &'a [u8],
    call: &Call,
) -> (Option<&'a [u8]>, Option<serde_json::Error>) {
    let (mut last, mut damage) = (None, None);
    while let text @ [first, rest @ ..] = printed.trim_ascii_start() {
        let mut lines = 1;
        if *first == b'{' && matches!(rest.trim_ascii_start().first(), None | Some(b'"' | b'}')) {
            let mut objects = serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>();
            match objects.next() {
                Some(Ok(object)) => {
                    let object = object.get().as_bytes();
                    match Message::parse(object).ok().filter(Message::is_notification) {
                        Some(notification) => notification.notify(&call.context).await,
                        None => (last, damage) = (Some(object), None),
                    }
                    printed = &text[object.len()..];
                    continue;
                }
                Some(Err(error)) => (lines, damage) = (error.line().max(1), Some(error)),
                None => {}
            }
        }
        let length = text.split_inclusive(|&byte| byte == b'\n').take(lines).map(<[u8]>::len).sum();
        if lines == 1 && damage.is_none() {
            log_stray(call, &text[..length]);
        }
        printed = &text[length..];
    }
    (last, damage)
}
