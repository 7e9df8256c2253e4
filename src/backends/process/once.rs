//! One call to a process that serves it alone, as with `reuse = false`.

use std::future::pending;

use serde_json::value::RawValue;
use tokio::{io::AsyncWriteExt, task::coop::consume_budget};

use super::worker::{End, Worker};
use crate::{
    backends::{
        jsonrpc,
        jsonrpc::{Likelihood, Message, not_json, too_long},
    },
    handler::{Answer, Call, Cause, HandlerError},
    value::strip_bom_bytes,
};

/// What was found in all that a process printed.
#[derive(Default)]
struct Found<'a> {
    /// The JSON object that is most likely its result. Of equals, it is the last.
    result: Option<(Likelihood, &'a [u8])>,
    /// What is wrong with a later object that can't be read.
    damage: Option<serde_json::Error>,
}

impl Worker {
    /// Sends `call`, and reads the result once the process has exited.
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
                if let Err(end) = self.output.read_line(&mut printed).await {
                    return end;
                }
                // A checkpoint must count even if the process is killed later.
                let message = Message::parse(strip_bom_bytes(&printed[start..]));
                if let Some(notification) = message.ok().filter(Message::is_notification) {
                    notification.notify(&call.context).await;
                    printed.truncate(start);
                }
            }
        };
        let end = tokio::select! {
            biased;
            end = write => end,
            end = read => end,
        };
        if let End::TooLong = end {
            return Err(self.abandon(too_long()).await);
        }
        let status = self.output.wait().await;
        let printed = jsonrpc::quote_non_finite(strip_bom_bytes(&printed));
        let Found { result, damage } = self.find_result(&printed, call).await;
        let (likelihood, text) = result.unwrap_or((Likelihood::Unlikely, b"null"));
        let message = Message::parse(text).ok();
        if let Some(reply) = message.as_ref().filter(|message| message.is_rpc()) {
            return reply.reply(call, id);
        }
        let failure = match (status, damage) {
            (Some(status), None) if status.success() => {
                return Ok(jsonrpc::result(text, call.method));
            }
            (Some(status), Some(error)) if status.success() => not_json(&error),
            (Some(status), _) if status.code().is_some() => {
                HandlerError::new(Cause::Reported, format!("the handler failed ({status})"), "")
            }
            (status, _) => {
                let how = status.map(|status| format!(" ({status})")).unwrap_or_default();
                let message = format!("the handler ended{how} before it answered");
                HandlerError::new(Cause::NoAnswer, message, "")
            }
        };
        if let Some(result) = message.filter(|_| likelihood > Likelihood::Unlikely) {
            result.report(&call.context);
        }
        Err(self.abandon(failure).await)
    }

    /// Looks at each JSON object that starts a line. One may span lines, as jq prints it.
    ///
    /// Notifications are acted on, and what is surely no result is logged.
    async fn find_result<'a>(&self, mut printed: &'a [u8], call: &Call) -> Found<'a> {
        let mut found = Found::default();
        while let text @ [first, rest @ ..] = printed.trim_ascii_start() {
            consume_budget().await;
            let mut lines = 1;
            let is_object = *first == b'{'
                && matches!(rest.trim_ascii_start().first(), None | Some(b'"' | b'}'));
            let mut objects = serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>();
            match is_object.then(|| objects.next()).flatten() {
                Some(Ok(object)) => {
                    let object = object.get().as_bytes();
                    self.consider(object, call, &mut found).await;
                    printed = &text[object.len()..];
                    continue;
                }
                Some(Err(error)) => (lines, found.damage) = (error.line().max(1), Some(error)),
                None => {}
            }
            let passed = text.split_inclusive(|&byte| byte == b'\n').take(lines);
            let (passed, rest) = text.split_at(passed.map(<[u8]>::len).sum());
            if found.damage.is_none() {
                self.stderr.log_stdout(passed);
            }
            printed = rest;
        }
        found
    }

    async fn consider<'a>(&self, object: &'a [u8], call: &Call, found: &mut Found<'a>) {
        let Ok(message) = Message::parse(object) else { return };
        if message.is_notification() {
            return message.notify(&call.context).await;
        }
        let candidate = (message.likelihood(call.method), object);
        let loser = match found.result {
            Some(best) if best.0 > candidate.0 => Some(candidate),
            _ => {
                found.damage = None;
                found.result.replace(candidate)
            }
        };
        if let Some((Likelihood::Unlikely, log_line)) = loser {
            self.stderr.log_stdout(log_line);
        }
    }
}
