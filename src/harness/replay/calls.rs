//! Makes one recorded call again.

use anyhow::Result;
use futures_util::StreamExt;

use crate::{
    client::plugin::Plugin,
    harness::recording::{
        format::{RecordedCall, grpc_error},
        subject::{Part, Subject},
    },
    value::Value,
};

/// Makes the call, and takes as many replies as the engine did.
pub async fn call(
    plugin: &Plugin,
    subject: &Subject,
    recorded: &RecordedCall,
    request: Value,
) -> Result<RecordedCall> {
    let bytes = subject.encode_request(&request)?;
    let wanted = if recorded.is_cancelled && recorded.method.is_stream() {
        recorded.replies.len()
    } else {
        usize::MAX
    };
    let outcomes = match plugin.stream(recorded.method.name(), bytes).await {
        Ok(replies) => replies.take(wanted).collect().await,
        Err(status) => vec![Err(status)],
    };
    let error = outcomes.iter().find_map(|outcome| outcome.as_ref().err()).map(grpc_error);
    let replies = outcomes.into_iter().flatten().map(|reply| subject.decode_reply(reply)).collect();
    Ok(RecordedCall { request, replies, error, ..recorded.clone() })
}

/// A recording only names private data.
pub fn without_private(subject: &Subject, request: &Value) -> Result<Value> {
    subject.map(&subject.method.request(), request, &mut |_, part, value| {
        Ok(if matches!(part, Part::Private) { Value::string("") } else { value.clone() })
    })
}
