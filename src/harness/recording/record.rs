//! Stands between an engine and a provider, and writes down every call.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitStatus,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use tokio::{process::Command, sync::OnceCell};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    format::{Header, Outline, RecordedCall, grpc_error},
    redact::Redactor,
    subject::Subject,
};
use crate::{
    client::{
        catalog::{Catalog, TypeName},
        plugin::Plugin,
        rpc::{self, Rpc},
    },
    harness::provider_path::ProviderPath,
    protocol::{
        grpc::{self, Replies, Service, Status},
        handshake::{Listener, REATTACH, Stream},
    },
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

        let (listener, address) =
            Listener::private().await.context("can't listen for the engine")?;
        let attached = address.attach_too(&source, catalog.protocol).map_err(anyhow::Error::msg)?;
        let mut engine = Command::new(program);
        engine.args(arguments).env(REATTACH, attached);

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

        let (tasks, done) = (TaskTracker::new(), CancellationToken::new());
        let accept = async {
            loop {
                match listener.accept().await {
                    Ok(stream) => _ = tasks.spawn(recorder.clone().relay(stream, done.clone())),
                    Err(error) => break error,
                }
            }
        };
        let status = tokio::select! {
            status = run(engine) => status.context(format!("can't run {}", program.display())),
            error = accept => Err(error).context("can't accept the engine's connection"),
        };
        done.cancel();
        tasks.close();
        tasks.wait().await;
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

impl Recorder {
    async fn relay(self: Arc<Self>, stream: Box<dyn Stream>, done: CancellationToken) {
        let relay = Arc::new(Relay { recorder: self, upstream: OnceCell::new() });
        done.run_until_cancelled(grpc::serve(stream, relay.clone(), &CancellationToken::new()))
            .await;
        if let Some(Ok((_, plugin))) = relay.upstream.get() {
            plugin.shut_down().await;
        }
    }
}

/// One connection of the engine. It gets a provider process of its own, as it would with no recorder.
struct Relay {
    recorder: Arc<Recorder>,
    // Engines also probe with empty connections, so the process starts at the first call.
    upstream: OnceCell<Result<(i64, Plugin)>>,
}

impl Service for Relay {
    fn call(self: Arc<Self>, path: &str, request: Bytes) -> Replies {
        stream::once(self.forward(path.to_owned(), request)).try_flatten().boxed()
    }
}

impl Relay {
    async fn forward(self: Arc<Self>, path: String, request: Bytes) -> Result<Replies, Status> {
        if !path.starts_with("/tfplugin") {
            return Err(Status::unimplemented("the recorder relays only the provider's calls"));
        }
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

/// The file, written a whole line at a time so that a kill leaves it readable.
struct Log {
    file: File,
    catalog: Arc<Catalog>,
    redactor: Redactor,
    outlined: BTreeSet<TypeName>,
    calls: Vec<(Subject, RecordedCall)>,
    /// A failure to write must not fail the engine's call, whose object would be lost.
    failure: Option<io::Error>,
}

impl Log {
    fn create(path: &Path, header: &Header, catalog: Arc<Catalog>) -> io::Result<Log> {
        let mut file = File::create(path)?;
        file.write_all(header.to_line().as_bytes())?;
        let redactor = Redactor::new(!header.has_placeholders);
        Ok(Log {
            file,
            catalog,
            redactor,
            outlined: BTreeSet::new(),
            calls: Vec::new(),
            failure: None,
        })
    }

    fn add(&mut self, subject: Subject, call: RecordedCall) {
        if self.failure.is_none() {
            let lines = self.lines(&subject, &call);
            self.failure = lines.and_then(|lines| self.file.write_all(lines.as_bytes())).err();
        }
        self.calls.push((subject, call));
    }

    fn lines(&mut self, subject: &Subject, call: &RecordedCall) -> io::Result<String> {
        let mut lines = String::new();
        if let Some(type_name) =
            subject.outlined().filter(|name| self.outlined.insert((*name).clone()))
            && let Ok(attributes) = self.catalog.outline(type_name)
        {
            let version = self.catalog.version(type_name);
            lines += &Outline { type_name: type_name.clone(), version, attributes }.to_line();
        }
        Ok(lines + &self.redactor.redact(subject, call).map_err(io::Error::other)?.to_line())
    }

    /// Writes the file again, since a secret may have been copied before it was seen to be one.
    fn finish(&mut self, path: &Path, header: &Header) -> io::Result<usize> {
        self.failure.take().map_or(Ok(()), Err)?;
        let calls = std::mem::take(&mut self.calls);
        let metadata = self.file.metadata()?;
        if self.redactor.has_secrets() && metadata.is_file() {
            let path = path.canonicalize()?;
            let mut again = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            again.as_file().set_permissions(metadata.permissions())?;
            again.write_all(header.to_line().as_bytes())?;
            self.outlined.clear();
            for (subject, call) in &calls {
                again.write_all(self.lines(subject, call)?.as_bytes())?;
            }
            again.persist(path)?;
        }
        Ok(calls.len())
    }
}
