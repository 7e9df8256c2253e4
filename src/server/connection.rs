//! One connection: its own provider configuration, and the way from a call's path to its answer.

use std::{panic::AssertUnwindSafe, sync::Arc};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use prost::Message;
use tokio::{runtime::Handle, sync::oneshot};

use super::{Server, calls, resource_calls, streams};
use crate::{
    protocol::{
        HEALTH_CHECK, PROVIDER_SERVICE, SHUTDOWN,
        grpc::{Replies, Service, Status},
        health::{HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus},
        wire,
    },
    provider::Session,
    schema::Diagnostic,
};

/// A request this large is worked on by a thread of its own, so that small ones don't wait for it.
const LARGE_REQUEST_BYTES: usize = 64 << 10;

/// The calls of one connection.
pub struct Connection {
    pub(super) server: Arc<Server>,
    session: Result<Session, Diagnostic>,
}

/// A reply that can say what went wrong. A gRPC error would make the engine lose the object.
pub(super) trait Reply: Message + Default + 'static {
    fn failed(diagnostic: Diagnostic) -> Self;
}

type Answering = BoxFuture<'static, Result<Bytes, Status>>;

impl Connection {
    /// A connection whose provider is not configured yet.
    pub fn new(server: Arc<Server>) -> Arc<Connection> {
        let session = match &server.pipeline {
            Ok(pipeline) => Ok(Session::new(pipeline.clone())),
            Err(faults) => Err(Diagnostic::error("The provider's schema is not valid", faults)),
        };
        Arc::new(Connection { server, session })
    }

    pub(super) fn session(&self) -> Result<&Session, Diagnostic> {
        self.session.as_ref().map_err(Diagnostic::clone)
    }

    fn unary(self: Arc<Self>, method: &str, request: Bytes) -> Option<Answering> {
        macro_rules! to {
            ($answer:path) => {
                Box::pin(async move {
                    let request = Message::decode(request).map_err(malformed)?;
                    let reply = guarded(async { $answer(self.session()?, request).await }).await;
                    Ok(reply.encode_to_vec().into())
                })
            };
        }
        Some(match method {
            "PlanResourceChange" => to!(resource_calls::plan),
            "ValidateResourceConfig" => to!(resource_calls::validate),
            "UpgradeResourceState" => to!(resource_calls::upgrade),
            "ReadResource" => to!(resource_calls::read),
            "ImportResourceState" => to!(resource_calls::import),
            "MoveResourceState" => to!(resource_calls::move_state),
            "UpgradeResourceIdentity" => to!(resource_calls::upgrade_identity),
            "GenerateResourceConfig" => to!(resource_calls::generate_config),
            "GetProviderSchema" => Box::pin(async move { Ok(calls::schema(&self)) }),
            "GetMetadata" => to!(calls::metadata),
            "GetResourceIdentitySchemas" => to!(calls::identity_schemas),
            "GetFunctions" => to!(calls::functions),
            "ValidateProviderConfig" => to!(calls::validate_provider),
            "ConfigureProvider" => to!(calls::configure),
            "ValidateDataResourceConfig" => to!(calls::validate_data),
            "ReadDataSource" => to!(calls::read_data),
            "ValidateEphemeralResourceConfig" => to!(calls::validate_ephemeral),
            "OpenEphemeralResource" => to!(calls::open),
            "RenewEphemeralResource" => to!(calls::renew),
            "CloseEphemeralResource" => to!(calls::close),
            "CallFunction" => to!(calls::call_function),
            "ValidateListResourceConfig" => to!(calls::validate_list),
            "ValidateActionConfig" => to!(calls::validate_action),
            "PlanAction" => to!(calls::plan_action),
            "StopProvider" => to!(calls::stop),
            other => {
                let refusal = calls::refuse_state_store(other)?;
                Box::pin(async { Ok(refusal) })
            }
        })
    }

    /// Applies in a task of its own, which goes on if the call is cancelled or the connection lost.
    fn apply(self: Arc<Self>, request: Bytes) -> Answering {
        let (sender, receiver) = oneshot::channel();
        let (mutations, size) = (self.server.mutations.clone(), request.len());
        mutations.spawn(aside_if_large(size, async move {
            let request: wire::apply_resource_change::Request = match Message::decode(request) {
                Ok(request) => request,
                Err(error) => return drop(sender.send(Err(malformed(error)))),
            };
            let type_name = request.type_name.clone();
            let reply =
                guarded(async { resource_calls::apply(self.session()?, request).await }).await;
            if sender.send(Ok(reply.encode_to_vec().into())).is_err()
                && let Ok(session) = self.session()
            {
                resource_calls::log_unclaimed(session, &type_name, &reply);
            }
        }));
        Box::pin(async { receiver.await.unwrap_or_else(|_| Err(interrupted())) })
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
            Some(method) if size < LARGE_REQUEST_BYTES => self.unary(method, request),
            Some(method) => self.unary(method, request).map(|answering| {
                aside_if_large(size, answering)
                    .map(|answer| answer.unwrap_or_else(|| Err(interrupted())))
                    .boxed()
            }),
            None if path == HEALTH_CHECK => Some(async { health(request) }.boxed()),
            None if path == SHUTDOWN => Some(Box::pin(async move {
                // The engine waits for this reply, and kills the process soon after it.
                self.server.dismissed.cancel();
                self.server.mutations.close();
                self.server.mutations.wait().await;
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

/// The one guard against a fault in terrashim itself: the server goes on, and the user is told.
pub(super) async fn guarded<R: Reply>(answering: impl Future<Output = Result<R, Diagnostic>>) -> R {
    let panicked = || {
        Diagnostic::error(
            "A fault in terrashim",
            "It panicked. TF_LOG=error shows where; please report it.",
        )
    };
    AssertUnwindSafe(answering)
        .catch_unwind()
        .await
        .unwrap_or_else(|_| Err(panicked()))
        .unwrap_or_else(R::failed)
}

pub(super) fn malformed(error: prost::DecodeError) -> Status {
    Status::invalid_argument(error.to_string())
}

fn interrupted() -> Status {
    Status::unavailable("the provider is shutting down")
}

fn health(request: Bytes) -> Result<Bytes, Status> {
    match HealthCheckRequest::decode(request).map_err(malformed)?.service.as_str() {
        "" | "plugin" | "tfplugin6.Provider" => {
            Ok(HealthCheckResponse { status: ServingStatus::Serving.into() }.encode_to_vec().into())
        }
        other => Err(Status::not_found(format!("there is no service {other:?}"))),
    }
}
