//! One connection of the engine to a provider that the front stands in for.

use std::{collections::BTreeSet, sync::Arc};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::{OnceCell, oneshot};
use tokio_util::task::TaskTracker;
use tonic::{Code, Status};

use super::{
    mend::{Mender, Operation},
    processes::Processes,
    schemas::{GET_IDENTITIES, GET_SCHEMA, Schemas},
};
use crate::{
    client::{plugin::Plugin, published::name_object, raw::Replies, relay::Upstream, rpc::Rpc},
    protocol::{convert::decode_object, wire::apply_resource_change},
};

/// What the connections to one provider share.
pub struct Fronted {
    pub source: String,
    /// What the engine is told, which may be cut before it starts.
    pub schemas: Mutex<Schemas>,
    pub processes: Processes,
    pub mender: Mender,
    /// Every apply in flight. Each outlives its call.
    pub applies: TaskTracker,
    /// What the user must hear once the engine has ended: crashes, and results that it missed.
    pub reports: Mutex<BTreeSet<String>>,
}

/// The engine makes one for each phase and each configuration, and never closes it.
pub struct Connection {
    provider: Arc<Fronted>,
    /// Its own process, from the moment that it is configured.
    configured: OnceCell<Plugin>,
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
            // A stop would outlast this connection in the process that they all share.
            ("StopProvider", None) => Ok(one(Bytes::new())),
            ("ConfigureProvider", None) => {
                let taken = self.configured.get_or_try_init(|| provider.processes.take()).await;
                self.forward(taken.map_err(failed_to_start)?, &path, request).await
            }
            (_, None) => {
                let spare = provider.processes.borrow().await.map_err(failed_to_start)?;
                let replies: Vec<_> = self.forward(&spare, &path, request).await?.collect().await;
                Ok(stream::iter(replies).boxed())
            }
            ("ApplyResourceChange", Some(_)) => self.apply(path, request).await.map(one),
            ("ImportResourceState", Some(_)) => {
                self.mended(Operation::Import, &path, request).await.map(one)
            }
            ("ReadResource", Some(_)) => {
                self.mended(Operation::Read, &path, request).await.map(one)
            }
            ("PlanResourceChange", Some(_)) => {
                self.mended(Operation::Plan, &path, request).await.map(one)
            }
            (_, Some(plugin)) => self.forward(plugin, &path, request).await,
        }
    }

    async fn close(&self) {
        if let Some(plugin) = self.configured.get() {
            self.provider.applies.wait().await;
            plugin.shut_down().await;
        }
    }
}

impl Connection {
    pub fn new(provider: Arc<Fronted>) -> Connection {
        Connection { provider, configured: OnceCell::new() }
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

    async fn mended(
        &self,
        operation: Operation,
        path: &str,
        request: Bytes,
    ) -> Result<Bytes, Status> {
        let plugin =
            self.configured.get().ok_or_else(|| Status::internal("it is not configured"))?;
        let (request, pending) = self.provider.mender.request(operation, request);
        match plugin.forward_unary(path, request).await {
            Ok(reply) => Ok(self.provider.mender.reply(pending, reply)),
            Err(status) => Err(self.explain(plugin, status).await),
        }
    }

    /// Applies in a task of its own, so that the user hears of a result that the engine missed.
    async fn apply(self: Arc<Self>, path: String, request: Bytes) -> Result<Bytes, Status> {
        let (sender, receiver) = oneshot::channel();
        self.provider.applies.clone().spawn(async move {
            let reply = self.mended(Operation::Apply, &path, request.clone()).await;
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
