//! Stands between an engine and a provider, and writes down every call.

use std::{
    ffi::OsString,
    io,
    path::PathBuf,
    process::ExitStatus,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::{process::Command, sync::OnceCell};
use tonic::Status;

use super::{
    format::{Header, RecordedCall, grpc_error},
    log::Log,
    subject::Subject,
};
use crate::{
    client::{
        catalog::Catalog,
        plugin::Plugin,
        raw::Replies,
        relay::{Relay, Upstream},
        rpc::{self, Rpc},
    },
    harness::provider_path::ProviderPath,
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
        run: impl AsyncFnOnce(Command) -> io::Result<ExitStatus>,
    ) -> Result<(ExitStatus, usize)> {
        let [program, arguments @ ..] = &self.command[..] else {
            bail!("there is no command to run");
        };
        // An engine starts its providers in the folder that it changes to.
        let folder = arguments.first().and_then(|first| first.to_str()?.strip_prefix("-chdir="));
        self.target.working_folder = folder.map(PathBuf::from);
        let catalog = self.target.catalog().await?;
        let own = catalog.full.as_ref().map(|full| full.source.clone());
        let source = self.source.or(own).filter(|source| !source.is_empty()).ok_or(anyhow!("this provider doesn't say its address; give the one in required_providers with --source"))?;

        let header =
            Header { source, protocol: catalog.protocol, has_placeholders: !self.keeps_secrets };
        let cant_write = format!("can't write {}", self.out.display());
        let log = Log::create(&self.out, &header, catalog.clone()).context(cant_write.clone())?;
        let recorder = Arc::new(Recorder {
            target: self.target,
            catalog,
            log: Mutex::new(log),
            connections: AtomicI64::new(0),
        });

        let mut relay = Relay::default();
        let shared = recorder.clone();
        let connect =
            move || RecordedConnection { recorder: shared.clone(), upstream: OnceCell::new() };
        relay.add(&header.source, header.protocol, connect).await?;
        let mut engine = Command::new(program);
        engine.args(arguments);
        relay.attach(&mut engine)?;
        let status = run(engine).await.context(format!("can't run {}", program.display()));
        relay.close().await;
        let calls = recorder.log.lock().finish(&self.out, &header).context(cant_write)?;
        Ok((status?, calls))
    }
}

struct Recorder {
    target: ProviderPath,
    catalog: Arc<Catalog>,
    log: Mutex<Log>,
    connections: AtomicI64,
}

/// One connection of the engine. It gets a provider process of its own, as it would with no recorder.
struct RecordedConnection {
    recorder: Arc<Recorder>,
    // Engines also probe with empty connections, so the process starts at the first call.
    upstream: OnceCell<Result<(i64, Plugin)>>,
}

impl Upstream for RecordedConnection {
    async fn close(&self) {
        if let Some(Ok((_, plugin))) = self.upstream.get() {
            plugin.shut_down().await;
        }
    }

    async fn call(self: Arc<Self>, path: String, request: Bytes) -> Result<Replies, Status> {
        let recorder = &self.recorder;
        let launch = async || {
            let plugin = recorder.target.launch().await?;
            Ok((recorder.connections.fetch_add(1, Ordering::Relaxed) + 1, plugin))
        };
        let (connection, plugin) = match self.upstream.get_or_init(launch).await {
            Ok(upstream) => upstream,
            Err(error) => return Err(Status::internal(format!("{error:#}"))),
        };
        let Some(method) = Rpc::at(&path) else {
            eprintln!(
                "warning: {path} is newer than this terrashim, and is left out of the recording"
            );
            return plugin.forward(&path, request).await;
        };
        let (subject, decoded) =
            Subject::decode_request(&recorder.catalog, &method, request.clone());
        let call = RecordedCall {
            connection: *connection,
            method,
            request: decoded,
            replies: Vec::new(),
            error: None,
            is_cancelled: false,
        };
        let mut entry = Entry { recorder: recorder.clone(), subject, call: Some(call) };
        let replies = plugin.forward(&path, request).await;
        let mut replies = replies.unwrap_or_else(|status| stream::iter([Err(status)]).boxed());
        let noted = stream::poll_fn(move |context| {
            replies.poll_next_unpin(context).map(|next| {
                entry.note(next.as_ref());
                next
            })
        });
        Ok(noted.boxed())
    }
}

/// A call in flight. It is written before the engine sees its end, so that the file's order is causal.
struct Entry {
    recorder: Arc<Recorder>,
    subject: Subject,
    call: Option<RecordedCall>,
}

impl Entry {
    fn note(&mut self, next: Option<&Result<Bytes, Status>>) {
        let Some(call) = &mut self.call else { return };
        match next {
            Some(Ok(reply)) => {
                let reply = rpc::upgrade_reply(
                    call.method.name(),
                    self.recorder.catalog.protocol,
                    reply.clone(),
                );
                call.replies.push(self.subject.decode_reply(reply.unwrap_or_default()));
                if call.method.is_stream() {
                    return;
                }
            }
            Some(Err(status)) => call.error = Some(grpc_error(status)),
            None => {}
        }
        self.write(false);
    }

    fn write(&mut self, is_cancelled: bool) {
        if let Some(call) = self.call.take() {
            self.recorder
                .log
                .lock()
                .add(self.subject.clone(), RecordedCall { is_cancelled, ..call });
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.write(true);
    }
}
