//! One connection: its own provider configuration, and the way from a call's path to its answer.

use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Instant,
};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use prost::Message;
use tokio::{runtime::Handle, sync::oneshot, task::JoinHandle};

use super::{Mode, Server, calls, resource_calls, streams, unclaimed};
use crate::{
    protocol::{
        HEALTH_CHECK, PROVIDER_SERVICE, SHUTDOWN,
        grpc::{Replies, Service, Status},
        health::{HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus},
        wire::{self, apply_resource_change, configure_provider, diagnostic::Severity},
    },
    provider::Session,
    schema::Diagnostic,
};

/// A request this large is worked on by a thread of its own, so that small ones don't wait for it.
const LARGE_REQUEST_BYTES: usize = 64 << 10;

/// The calls that start work with the provider's settings.
const WORK: [&str; 7] = [
    "ReadResource",
    "ApplyResourceChange",
    "ImportResourceState",
    "ReadDataSource",
    "OpenEphemeralResource",
    "ListResource",
    "InvokeAction",
];
/// The other calls whose handler needs the settings.
const FOLLOW_UPS: [&str; 3] =
    ["PlanResourceChange", "RenewEphemeralResource", "CloseEphemeralResource"];

/// The calls of one connection.
pub struct Connection {
    pub(super) server: Arc<Server>,
    session: Result<Session, Diagnostic>,
    is_configured: AtomicBool,
}

/// A reply that can say what went wrong. A gRPC error would make the engine lose the object.
pub(super) trait Reply: Message + Default + 'static {
    fn failed(diagnostic: Diagnostic) -> Self;

    fn diagnostics(&self) -> &[wire::Diagnostic] {
        &[]
    }

    fn has_errors(&self) -> bool {
        self.diagnostics().iter().any(|diagnostic| diagnostic.severity() == Severity::Error)
    }
}

type Answering = BoxFuture<'static, Result<Bytes, Status>>;

impl Connection {
    /// A connection whose provider is not configured yet.
    pub fn new(server: Arc<Server>) -> Arc<Connection> {
        let session = match &server.pipeline {
            Ok(pipeline) => Ok(Session::new(pipeline.clone())),
            Err(faults) => Err(Diagnostic::error("The provider's schema is not valid", faults)),
        };
        Arc::new(Connection { server, session, is_configured: AtomicBool::new(false) })
    }

    pub(super) fn session(&self) -> Result<&Session, Diagnostic> {
        self.session.as_ref().map_err(Diagnostic::clone)
    }

    /// Refuses a call that must not reach the handler.
    fn admit(&self, method: &str) -> Result<(), Diagnostic> {
        let is_work = WORK.contains(&method);
        if is_work && self.server.is_finishing() {
            let detail = "It was told to exit, so it starts nothing new. Run the engine again.";
            return Err(Diagnostic::error("The provider is shutting down", detail));
        }
        // An engine that loses a connection makes a new one, and carries on without configuring it.
        let lacks_settings = self.server.mode == Mode::Sidecar && !self.is_configured.load(Relaxed);
        if lacks_settings && (is_work || FOLLOW_UPS.contains(&method)) {
            let detail = "The connection to the sidecar was lost, and the provider's settings \
                with it. Nothing was changed by this call. Run the engine again.";
            return Err(Diagnostic::error("The provider is not configured", detail));
        }
        Ok(())
    }

    /// Every call's way to its reply, and the one guard against a fault in terrashim itself.
    pub(super) async fn answer<R: Reply>(
        &self,
        method: &'static str,
        answering: impl Future<Output = Result<R, Diagnostic>>,
    ) -> R {
        let panicked = || {
            let detail = "It panicked. TF_LOG=error shows where; please report it.";
            Diagnostic::error("A fault in terrashim", detail)
        };
        let start = Instant::now();
        let reply = match self.admit(method) {
            Ok(()) => AssertUnwindSafe(answering).catch_unwind().await,
            Err(refusal) => Ok(Err(refusal)),
        };
        let reply = reply.unwrap_or_else(|_| Err(panicked())).unwrap_or_else(R::failed);
        self.server.metrics.count_call(method, start.elapsed(), reply.has_errors());
        reply
    }

    fn unary(self: Arc<Self>, method: &str, request: Bytes) -> Option<Answering> {
        macro_rules! route {
            ($($method:literal => $answer:path,)*) => {
                match method {
                    $($method => return Some(Box::pin(async move {
                        let request = Message::decode(request).map_err(malformed)?;
                        let answering = async { $answer(self.session()?, request).await };
                        Ok(self.answer($method, answering).await.encode_to_vec().into())
                    })),)*
                    _ => {}
                }
            };
        }
        route! {
            "PlanResourceChange" => resource_calls::plan,
            "ValidateResourceConfig" => resource_calls::validate,
            "UpgradeResourceState" => resource_calls::upgrade,
            "ReadResource" => resource_calls::read,
            "ImportResourceState" => resource_calls::import,
            "MoveResourceState" => resource_calls::move_state,
            "UpgradeResourceIdentity" => resource_calls::upgrade_identity,
            "GenerateResourceConfig" => resource_calls::generate_config,
            "GetMetadata" => calls::metadata,
            "GetResourceIdentitySchemas" => calls::identity_schemas,
            "GetFunctions" => calls::functions,
            "ValidateProviderConfig" => calls::validate_provider,
            "ValidateDataResourceConfig" => calls::validate_data,
            "ReadDataSource" => calls::read_data,
            "ValidateEphemeralResourceConfig" => calls::validate_ephemeral,
            "OpenEphemeralResource" => calls::open,
            "RenewEphemeralResource" => calls::renew,
            "CloseEphemeralResource" => calls::close,
            "CallFunction" => calls::call_function,
            "ValidateListResourceConfig" => calls::validate_list,
            "ValidateActionConfig" => calls::validate_action,
            "PlanAction" => calls::plan_action,
            "StopProvider" => calls::stop,
        }
        Some(match method {
            "GetProviderSchema" => Box::pin(async move {
                let (start, schema) = (Instant::now(), calls::schema(&self));
                let has_errors = self.session.is_err();
                self.server.metrics.count_call("GetProviderSchema", start.elapsed(), has_errors);
                Ok(schema)
            }),
            "ConfigureProvider" => Box::pin(async move {
                let request = Message::decode(request).map_err(malformed)?;
                Ok(self
                    .answer("ConfigureProvider", self.configure(request))
                    .await
                    .encode_to_vec()
                    .into())
            }),
            other => {
                let refusal = calls::refuse_state_store(other)?;
                Box::pin(async { Ok(refusal) })
            }
        })
    }

    async fn configure(
        &self,
        request: configure_provider::Request,
    ) -> Result<configure_provider::Response, Diagnostic> {
        let session = self.session()?;
        let mut reply = calls::configure(session, request).await?;
        self.is_configured.store(!reply.has_errors(), Relaxed);
        if self.server.mode == Mode::Launched {
            let reminder = unclaimed::reminder(&session.pipeline().schema().source);
            reply.diagnostics.extend(reminder.map(Into::into));
        }
        Ok(reply)
    }

    /// Runs a mutation in a task of its own, which goes on if the call is cancelled or the
    /// connection lost, and which the server waits for before it exits.
    pub(super) fn outlive<T: Send + 'static>(
        self: Arc<Self>,
        mutation: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.server.mutations.clone().spawn(async move {
            let mut mutation = pin!(mutation);
            if let Some(ended) = self.server.hurried.run_until_cancelled(&mut mutation).await {
                return ended;
            }
            self.session.iter().for_each(Session::stop);
            mutation.await
        })
    }

    fn apply(self: Arc<Self>, request: Bytes) -> Answering {
        let (sender, receiver) = oneshot::channel();
        self.clone().outlive(aside_if_large(request.len(), async move {
            let request = match apply_resource_change::Request::decode(request) {
                Ok(request) => request,
                Err(error) => return drop(sender.send(Err(malformed(error)))),
            };
            let applying = async { resource_calls::apply(self.session()?, request.clone()).await };
            let mut reply = self.answer("ApplyResourceChange", applying).await;
            let was_refused = reply.new_state.is_none();
            if was_refused {
                // The engine keeps the prior state, but stores whatever private data it is given.
                reply.private = request.planned_private.clone();
            }
            // An engine that has said Shutdown may still take a reply, but can exit before it stores it.
            let is_unclaimed = self.server.dismissed.is_cancelled()
                | sender.send(Ok(reply.encode_to_vec().into())).is_err();
            if let (true, false, Ok(session)) = (is_unclaimed, was_refused, self.session()) {
                unclaimed::report(&self.server, session, &request, &reply);
            }
        }));
        Box::pin(async { receiver.await.unwrap_or_else(|_| Err(interrupted())) })
    }

    fn health(&self, request: Bytes) -> Result<Bytes, Status> {
        let status = match HealthCheckRequest::decode(request).map_err(malformed)?.service.as_str()
        {
            "" | "plugin" | "tfplugin6.Provider" if self.server.is_finishing() => {
                ServingStatus::NotServing
            }
            "" | "plugin" | "tfplugin6.Provider" => ServingStatus::Serving,
            other => return Err(Status::not_found(format!("there is no service {other:?}"))),
        };
        Ok(HealthCheckResponse { status: status.into() }.encode_to_vec().into())
    }
}

impl Service for Connection {
    fn call(self: Arc<Self>, path: &str, request: Bytes) -> Replies {
        tracing::trace!(path, "call");
        let size = request.len();
        let answering: Option<Answering> = match path.strip_prefix(PROVIDER_SERVICE) {
            Some("ApplyResourceChange") => Some(self.apply(request)),
            Some("ListResource") => return streams::list(self, request),
            Some("InvokeAction") => return streams::invoke(self, request),
            Some(method) if method.ends_with("EphemeralResource") => {
                self.clone().unary(method, request).map(|answering| {
                    self.outlive(answering)
                        .map(|ended| ended.unwrap_or_else(|_| Err(interrupted())))
                        .boxed()
                })
            }
            Some(method) if size < LARGE_REQUEST_BYTES => self.unary(method, request),
            Some(method) => self.unary(method, request).map(|answering| {
                aside_if_large(size, answering)
                    .map(|answer| answer.unwrap_or_else(|| Err(interrupted())))
                    .boxed()
            }),
            None if path == HEALTH_CHECK => Some(async move { self.health(request) }.boxed()),
            None if path == SHUTDOWN => Some(Box::pin(async move {
                // The engine waits for this reply, and kills the process soon after it.
                self.server.dismissed.cancel();
                self.server.finish_mutations().await;
                Ok(Bytes::new())
            })),
            None => None,
        };
        match answering {
            Some(answering) => answering.into_stream().boxed(),
            None => stream::iter([Err(Status::unimplemented(path))]).boxed(),
        }
    }
}

async fn aside_if_large<T: Send + 'static>(
    size: usize,
    work: impl Future<Output = T> + Send + 'static,
) -> Option<T> {
    if size < LARGE_REQUEST_BYTES {
        return Some(work.await);
    }
    let runtime = Handle::current();
    tokio::task::spawn_blocking(move || runtime.block_on(work)).await.ok()
}

pub(super) fn malformed(error: prost::DecodeError) -> Status {
    Status::invalid_argument(error.to_string())
}

fn interrupted() -> Status {
    Status::unavailable("the provider is shutting down")
}
