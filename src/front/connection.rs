//! One connection of the engine to a provider that the front stands in for.

use std::{collections::BTreeSet, sync::Arc, time::Instant};

use anyhow::bail;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::{OnceCell, OwnedRwLockReadGuard, oneshot};
use tokio_util::task::TaskTracker;
use tonic::{Code, Status};

use super::{
    lifetime::{Configurations, Configured, InUse},
    processes::Processes,
    rewrite::{APPLY, IMPORT, OverlayRewriter, PLAN, READ},
};
use crate::{
    client::{
        diagnostics::errors_in,
        logs,
        plugin::Plugin,
        published::name_object,
        raw::Replies,
        relay::Upstream,
        rpc::{GET_IDENTITIES, GET_SCHEMA, Rpc},
        schemas::Schemas,
    },
    protocol::{
        convert::decode_object,
        wire::{apply_resource_change, configure_provider},
    },
};

const CONFIGURE: &str = "ConfigureProvider";
const STOP: &str = "StopProvider";

/// What the connections to one provider share.
pub struct ProxiedProvider {
    pub source: String,
    /// What the engine is told, which may be cut before it starts.
    pub schemas: Mutex<Schemas>,
    pub processes: Processes,
    pub rewriter: OverlayRewriter,
    /// Every apply in flight. Each outlives its call.
    pub applies: TaskTracker,
    /// What the user must hear once the engine has ended: crashes, and results that it missed.
    pub reports: Mutex<BTreeSet<String>>,
}

/// The engine makes one for each phase and each configuration, and never closes it.
pub struct Connection {
    provider: Arc<ProxiedProvider>,
    configurations: Arc<Configurations>,
    connected_at: Instant,
    configured: OnceCell<Arc<Configured>>,
}

fn one(reply: Bytes) -> Replies {
    stream::iter([Ok(reply)]).boxed()
}

fn failed_to_start(error: anyhow::Error) -> Status {
    Status::internal(format!("{error:#}"))
}

impl Upstream for Connection {
    async fn call(self: Arc<Self>, path: String, request: Bytes) -> Result<Replies, Status> {
        let rpc = Rpc::at(&path);
        let provider = &self.provider;
        match (rpc.as_ref().map_or("", Rpc::name), self.configured.get()) {
            (GET_SCHEMA, _) => Ok(one(provider.schemas.lock().provider.clone())),
            (GET_IDENTITIES, _) => {
                let identities = provider.schemas.lock().identities.clone();
                identities
                    .map(one)
                    .ok_or_else(|| Status::unimplemented("the provider lacks this call"))
            }
            (STOP, configured) => {
                // A stop would outlast this connection in the process that they all share.
                let Some(configured) = configured else { return Ok(one(Bytes::new())) };
                match configured.process.read().await.get() {
                    Some(plugin) => self.forward(plugin, &path, request).await,
                    None => Ok(one(Bytes::new())),
                }
            }
            (CONFIGURE, None) => {
                let add = || {
                    self.configurations.add(&provider.source, request.clone(), self.connected_at)
                };
                let process = self.configured.get_or_init(add).await.process.read().await;
                let taken = process.get_or_try_init(|| provider.processes.take()).await;
                self.forward(taken.map_err(failed_to_start)?, &path, request).await
            }
            (name, None) => {
                // Engines validate settings just before they configure, and this may start a process.
                if name == "ValidateProviderConfig" {
                    self.configurations.end_rested(&provider.source, self.connected_at).await;
                }
                let spare = provider.processes.borrow().await.map_err(failed_to_start)?;
                let replies: Vec<_> = self.forward(&spare, &path, request).await?.collect().await;
                Ok(stream::iter(replies).boxed())
            }
            (name, Some(configured)) => {
                if configured.note_call(name) {
                    self.configurations.end_plan_phase(configured).await;
                }
                let plugin = self.process_of(configured).await?;
                match name {
                    APPLY => self.clone().apply(plugin, request).await.map(one),
                    IMPORT | READ | PLAN => self.rewritten(&plugin, name, request).await.map(one),
                    _ => {
                        let replies = self.forward(&plugin, &path, request).await?;
                        // The process is in use until the last reply.
                        Ok(replies.inspect(move |_| _ = &plugin).boxed())
                    }
                }
            }
        }
    }

    async fn close(&self) {
        let Some(configured) = self.configured.get() else { return };
        self.provider.applies.wait().await;
        if let Some(plugin) = configured.process.read().await.get() {
            plugin.shut_down().await;
        }
    }
}

impl Connection {
    pub fn new(provider: Arc<ProxiedProvider>, configurations: Arc<Configurations>) -> Connection {
        let (connected_at, configured) = (Instant::now(), OnceCell::new());
        Connection { provider, configurations, connected_at, configured }
    }

    /// Its process, which is started and configured again if it was ended too soon.
    async fn process_of(&self, configured: &Configured) -> Result<InUse, Status> {
        let restart = async || {
            logs::note(format_args!("{} is needed again", configured.source));
            let plugin = self.provider.processes.take().await?;
            let reply = plugin.unary(CONFIGURE, configured.request.clone()).await?;
            let reply = configure_provider::Response::decode(reply)?;
            if let Some(errors) = errors_in(&reply.diagnostics) {
                bail!("the provider refused its settings when it was started again: {errors}");
            }
            anyhow::Ok(plugin)
        };
        let process = configured.process.clone().read_owned().await;
        process.get_or_try_init(restart).await.map_err(failed_to_start)?;
        OwnedRwLockReadGuard::try_map(process, OnceCell::get)
            .map_err(|_| Status::internal("the provider is not running"))
    }

    async fn forward(
        &self,
        plugin: &Plugin,
        path: &str,
        request: Bytes,
    ) -> Result<Replies, Status> {
        // The first reply is awaited here, so that a crash before it is explained.
        let first = async {
            let mut replies = plugin.forward(path, request).await?;
            let first = replies.next().await.transpose()?;
            Ok(stream::iter(first.map(Ok)).chain(replies).boxed())
        };
        match first.await {
            Ok(replies) => Ok(replies),
            Err(status) => Err(self.explain(plugin, status).await),
        }
    }

    /// A provider that has died is unavailable, and has its last words shown as by an engine.
    async fn explain(&self, plugin: &Plugin, status: Status) -> Status {
        if status.code() == Code::Unimplemented {
            return status;
        }
        let crash = plugin.crash().await;
        if crash.is_empty() {
            return status;
        }
        self.provider.reports.lock().insert(format!("{} crashed.{crash}", self.provider.source));
        Status::unavailable("the provider has ended")
    }

    async fn rewritten(
        &self,
        plugin: &Plugin,
        name: &str,
        request: Bytes,
    ) -> Result<Bytes, Status> {
        let (request, pending) = self.provider.rewriter.request(name, request);
        match plugin.unary(name, request).await {
            Ok(reply) => Ok(self.provider.rewriter.reply(pending, reply)),
            Err(status) => Err(self.explain(plugin, status).await),
        }
    }

    /// Applies in a task of its own, so that the user hears of a result that the engine missed.
    async fn apply(self: Arc<Self>, plugin: InUse, request: Bytes) -> Result<Bytes, Status> {
        let (sender, receiver) = oneshot::channel();
        self.provider.applies.clone().spawn(async move {
            let reply = self.rewritten(&plugin, APPLY, request.clone()).await;
            if let Err(Ok(missed)) = sender.send(reply) {
                let schemas = self.provider.schemas.lock().clone();
                let report = missed_result(&schemas, request, missed);
                self.provider.reports.lock().extend(report);
            }
        });
        receiver.await.map_err(|_| Status::internal("the apply was given up"))?
    }
}

/// What an apply did that no state will record. A refresh finds updates and deletes by itself.
fn missed_result(schemas: &Schemas, request: Bytes, reply: Bytes) -> Option<String> {
    let request = apply_resource_change::Request::decode(request).ok()?;
    let reply = apply_resource_change::Response::decode(reply).ok()?;
    let block = schemas.resource(&request.type_name).ok()??;
    let prior = decode_object(request.prior_state.as_ref(), &block).ok()?;
    let state = decode_object(reply.new_state.as_ref(), &block).ok()?;
    let object = name_object(&request.type_name, &block, &state);
    (prior.is_null() && !state.is_null())
        .then(|| format!("{object} was created after the engine left; import it, or delete it"))
}
