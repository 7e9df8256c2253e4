//! Writes down the calls of any number of connections, each with the HTTP requests that it made.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use anyhow::{Context, Result};
use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use prost_reflect::DynamicMessage;
use tokio::sync::OwnedMutexGuard;
use tonic::Status;

use super::{
    format::{Header, RecordedCall, grpc_error},
    log::Log,
    responses::HeaderFilter,
    subject::{NAMING, Subject},
};
use crate::{
    backends::rest::Tap,
    client::{
        catalog::{Catalog, SETTINGS},
        rpc::Rpc,
    },
    harness::{
        fields::field,
        provider_path::{ProviderPath, Running},
    },
    pipeline::with_environment,
    value::Value,
};

/// One recording that is being made.
pub struct Recorder {
    /// What the provider declares.
    pub catalog: Arc<Catalog>,
    /// What the file says of itself.
    pub header: Header,
    out: PathBuf,
    log: Mutex<Log>,
    headers: HeaderFilter,
    connections: AtomicI64,
}

/// The calls to one provider process.
pub struct RecordedConnection {
    recorder: Arc<Recorder>,
    number: i64,
    /// Its calls take turns, as in a replay. So each request belongs to one call, and the same one
    /// logs in, or reads a list that several share.
    tap: Option<Arc<tokio::sync::Mutex<Arc<Tap>>>>,
}

/// A call in flight. It is written before the engine sees its end, so that the order is causal.
pub struct Entry {
    recorder: Arc<Recorder>,
    subject: Subject,
    call: Option<RecordedCall>,
    tap: Option<OwnedMutexGuard<Arc<Tap>>>,
}

impl Recorder {
    /// Starts the file `out`, and has every launch of `target` recorded in it.
    ///
    /// A terrashim provider knows its own `source`.
    pub async fn attach(
        target: &mut ProviderPath,
        out: &Path,
        source: Option<String>,
        keeps_secrets: bool,
    ) -> Result<Arc<Recorder>> {
        let catalog = target.catalog().await?;
        let own = catalog.full.as_ref().map(|full| full.source.clone());
        let source = source.or(own).filter(|source| !source.is_empty()).context(
            "this provider doesn't say its address; give the one in required_providers with --source",
        )?;
        let has_requests = target.watch_requests()?;
        let header = Header {
            source,
            protocol: catalog.protocol,
            has_placeholders: !keeps_secrets,
            has_requests,
            order: Vec::new(),
        };
        let headers = HeaderFilter::of(target.folder().filter(|_| has_requests))?;
        let log = Log::create(out, &header).with_context(|| cant_write(out))?;
        let recorder = Arc::new(Recorder {
            catalog,
            header,
            out: std::path::absolute(out)?,
            log: Mutex::new(log),
            headers,
            connections: AtomicI64::new(0),
        });
        Ok(target.recorder.insert(recorder).clone())
    }

    /// Begins the next connection.
    pub fn connect(self: &Arc<Self>, tap: Option<Arc<Tap>>) -> RecordedConnection {
        let number = self.connections.fetch_add(1, Ordering::Relaxed) + 1;
        let tap = tap.map(|tap| Arc::new(tokio::sync::Mutex::new(tap)));
        RecordedConnection { recorder: self.clone(), number, tap }
    }

    /// Gives the file its final form, and counts its calls.
    pub fn finish(&self) -> Result<usize> {
        self.log.lock().finish(&self.out, &self.header).with_context(|| cant_write(&self.out))
    }

    /// The settings that the provider takes from its environment, which an offline replay lacks.
    fn environment(&self, config: &Value) -> Option<Value> {
        let filled = with_environment(&*self.catalog.block(&SETTINGS).ok()?, config);
        let taken = filled.fields()?.iter().filter(|(name, value)| field(config, name) != *value);
        Some(Value::object(taken.map(|(name, value)| (name.clone(), value.clone()))))
    }
}

fn cant_write(out: &Path) -> String {
    format!("can't write {}", out.display())
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the recorder of {}", self.out.display())
    }
}

impl RecordedConnection {
    /// Waits until the call may be made.
    pub async fn begin(&self, method: Rpc, request: Bytes) -> Entry {
        let recorder = self.recorder.clone();
        let (subject, request) = decode_request(&recorder.catalog, &method, request);
        let tap = match &self.tap {
            Some(tap) if method.name() != "StopProvider" => Some(tap.clone().lock_owned().await),
            _ => None,
        };
        let is_configured = tap.is_some() && method.name() == "ConfigureProvider";
        let environment = is_configured.then(|| recorder.environment(field(&request, "config")));
        let environment = environment.flatten().filter(|taken| !taken.children().is_empty());
        let call = RecordedCall { environment, ..RecordedCall::new(self.number, method, request) };
        Entry { recorder, subject, call: Some(call), tap }
    }
}

impl Running {
    /// Makes a call that has one reply, and records it.
    pub async fn call<R: Message + Default>(&self, name: &str, request: impl Message) -> Result<R> {
        let (Some(recording), Some(method)) = (&self.recording, Rpc::named(name)) else {
            return self.plugin.call(name, request).await;
        };
        let mut entry = recording.begin(method, request.encode_to_vec().into()).await;
        let reply: R = self.plugin.call(name, request).await?;
        entry.note(Some(&Ok(reply.encode_to_vec().into())));
        Ok(reply)
    }
}

impl Entry {
    /// Takes the call's next reply, or its end.
    pub fn note(&mut self, next: Option<&Result<Bytes, Status>>) {
        let Some(call) = &mut self.call else { return };
        match next {
            Some(Ok(reply)) => {
                call.replies.push(self.subject.decode_reply(reply.clone()));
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
        let Some(call) = self.call.take() else { return };
        // The next call waits until this one is in the file.
        let turn = self.tap.take();
        let mut traffic = turn.as_ref().map(|tap| tap.take()).unwrap_or_default();
        traffic.exchanges.iter_mut().for_each(|exchange| self.recorder.headers.apply(exchange));
        let call = RecordedCall { is_cancelled, traffic, ..call };
        self.recorder.log.lock().add(self.subject.clone(), call);
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.write(true);
    }
}

/// Decodes a request, and finds its subject.
fn decode_request(catalog: &Arc<Catalog>, method: &Rpc, bytes: Bytes) -> (Subject, Value) {
    let message = DynamicMessage::decode(method.request(), bytes.clone()).ok();
    let names = NAMING.iter().filter_map(|field| {
        Some((*field, Value::string(message.as_ref()?.get_field_by_name(field)?.as_str()?)))
    });
    let subject = Subject::of(catalog, method, &Value::object(names));
    let request = subject.decode(method.request(), bytes);
    (subject, request)
}
