//! Stands between an engine and a provider, and writes down every call.

use std::{
    ffi::OsString,
    path::PathBuf,
    sync::Arc,
    task::{Poll, ready},
};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use clap::ValueHint;
use futures_util::{StreamExt, stream};
use tokio::{process::Command, sync::OnceCell};
use tonic::Status;

use super::recorder::Recorder;
use crate::{
    client::{
        raw::Replies,
        relay::{Relay, Upstream},
        rpc::Rpc,
    },
    harness::provider_path::{ProviderPath, Running},
};

/// What `terrashim record` is asked to do.
#[derive(clap::Args)]
pub struct Record {
    /// The provider's address in required_providers [default: a terrashim provider's own]
    #[arg(long, value_name = "ADDRESS")]
    source: Option<String>,
    /// The recording to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Write secrets as they are: for made-up ones, when outputs are derived from them
    #[arg(long)]
    keep_secrets: bool,
    /// The engine and its arguments, or a script that runs it several times
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Record {
    /// Has `run` take the command to its end. Gives its status, and the number of calls.
    pub async fn run(
        &self,
        mut target: ProviderPath,
        run: impl AsyncFnOnce(Command) -> Result<u8>,
    ) -> Result<(u8, usize)> {
        let [program, arguments @ ..] = &self.command[..] else {
            bail!("there is no command to run");
        };
        // An engine starts its providers in the folder that it changes to.
        let folder = arguments.first().and_then(|first| first.to_str()?.strip_prefix("-chdir="));
        target.working_folder = folder.map(PathBuf::from);
        target.serves_engine = true;
        let source = self.source.clone();
        let recorder = Recorder::attach(&mut target, &self.out, source, self.keep_secrets).await?;
        let mut engine = Command::new(program);
        engine.args(arguments);
        if let Some(folder) = target.working_folder.as_ref().filter(|_| target.in_process) {
            engine.current_dir(std::env::current_dir()?);
            std::env::set_current_dir(folder)
                .context(format!("can't enter {}", folder.display()))?;
        }

        let mut relay = Relay::default();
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
        let mut entry = recording.begin(method, request.clone()).await;
        let replies = running.forward(&path, request).await;
        let mut replies = replies.unwrap_or_else(|status| stream::iter([Err(status)]).boxed());
        let noted = stream::poll_fn(move |context| {
            let next = ready!(replies.poll_next_unpin(context));
            entry.note(next.as_ref());
            Poll::Ready(next)
        });
        Ok(noted.boxed())
    }
}
