//! Stands between an engine and a provider, and writes down every call.

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::{process::Command, sync::OnceCell};
use tonic::Status;

use super::recorder::Recorder;
use crate::{
    client::{
        raw::Replies,
        relay::{Relay, Upstream},
        rpc::{self, Rpc},
    },
    harness::{Running, provider_path::ProviderPath},
};

/// What `terrashim record` is asked to do.
pub struct Record {
    /// The provider.
    pub target: ProviderPath,
    /// The address that the configuration gives it. A terrashim provider knows its own.
    pub source: Option<String>,
    /// The recording.
    pub out: PathBuf,
    /// Whether secrets are written as they are.
    pub keeps_secrets: bool,
    /// The engine, or a script that runs it, with its arguments.
    pub command: Vec<OsString>,
}

impl Record {
    /// Has `run` take the command to its end. Gives its status, and the number of calls.
    pub async fn run(
        mut self,
        run: impl AsyncFnOnce(Command) -> Result<u8>,
    ) -> Result<(u8, usize)> {
        let [program, arguments @ ..] = &self.command[..] else {
            bail!("there is no command to run");
        };
        // An engine starts its providers in the folder that it changes to.
        let folder = arguments.first().and_then(|first| first.to_str()?.strip_prefix("-chdir="));
        self.target.working_folder = folder.map(PathBuf::from);
        self.target.serves_engine = true;
        let recorder =
            Recorder::attach(&mut self.target, &self.out, self.source, self.keeps_secrets).await?;
        let mut engine = Command::new(program);
        engine.args(arguments);
        if let Some(folder) = self.target.working_folder.as_ref().filter(|_| self.target.in_process)
        {
            engine.current_dir(std::env::current_dir()?);
            std::env::set_current_dir(folder)
                .context(format!("can't enter {}", folder.display()))?;
        }

        let (mut relay, target) = (Relay::default(), self.target);
        let connect =
            move || EngineConnection { target: target.clone(), upstream: OnceCell::new() };
        relay.add(&recorder.header.source, recorder.header.protocol, connect).await?;
        relay.attach(&mut engine)?;
        let status = run(engine).await;
        relay.close().await;
        let calls = recorder.finish()?;
        Ok((status?, calls))
    }
}

/// One connection of the engine. It gets a provider of its own, as it would with no recorder.
struct EngineConnection {
    target: ProviderPath,
    // Engines also probe with empty connections, so the provider starts at the first call.
    upstream: OnceCell<Result<Running>>,
}

impl Upstream for EngineConnection {
    async fn close(&self) {
        if let Some(Ok(running)) = self.upstream.get() {
            running.shut_down().await;
        }
    }

    async fn call(self: Arc<Self>, path: String, request: Bytes) -> Result<Replies, Status> {
        let running = self.upstream.get_or_init(|| self.target.launch()).await.as_ref();
        let running = running.map_err(|error| Status::internal(format!("{error:#}")))?;
        let (Some(method), Some(recording)) = (Rpc::at(&path), &running.recording) else {
            eprintln!(
                "warning: {path} is newer than this terrashim, and is left out of the recording"
            );
            return running.forward(&path, request).await;
        };
        let mut entry = recording.begin(method.clone(), request.clone()).await;
        let (protocol, replies) = (running.protocol(), running.forward(&path, request).await);
        let mut replies = replies.unwrap_or_else(|status| stream::iter([Err(status)]).boxed());
        let noted = stream::poll_fn(move |context| {
            replies.poll_next_unpin(context).map(|next| {
                let upgrade = |reply: &Bytes| {
                    rpc::upgrade_reply(method.name(), protocol, reply.clone()).unwrap_or_default()
                };
                entry.note(next.as_ref().map(|next| next.as_ref().map(upgrade)));
                next
            })
        });
        Ok(noted.boxed())
    }
}
