//! A provider that has been started, with what watches it.

use std::{ops::Deref, sync::Arc};

use anyhow::Result;
use prost::Message;

use super::recording::RecordedConnection;
use crate::{
    backends::rest::Tap,
    client::{plugin::Plugin, rpc::Rpc},
};

/// One connection to a provider.
pub(crate) struct Running {
    pub plugin: Plugin,
    /// Its HTTP requests, if they are watched.
    pub tap: Option<Arc<Tap>>,
    /// Where its calls are written down, if anywhere.
    pub recording: Option<RecordedConnection>,
}

impl Running {
    /// Makes a call that has one reply, and records it.
    pub async fn call<R: Message + Default>(&self, name: &str, request: impl Message) -> Result<R> {
        let (Some(recording), Some(method)) = (&self.recording, Rpc::named(name)) else {
            return self.plugin.call(name, request).await;
        };
        let mut entry = recording.begin(method, request.encode_to_vec().into()).await;
        let reply: R = self.plugin.call(name, request).await?;
        entry.note(Some(Ok(reply.encode_to_vec().into())));
        Ok(reply)
    }
}

impl Deref for Running {
    type Target = Plugin;

    fn deref(&self) -> &Plugin {
        &self.plugin
    }
}
