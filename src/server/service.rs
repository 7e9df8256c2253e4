//! The provider service: each call of protocol 6 with its policy, and what answers it.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use prost::Message;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, Streaming, codegen::BoxStream};

use super::{
    calls::{provider, resources, streams, transient},
    connection::{Answering, Connection, Rpc},
    policy::Policy,
    reply::{Applied, Reply},
};
use crate::{
    pipeline::{Session, TIME_TO_CLOSE},
    protocol::{
        encoded::EncodedSchema,
        schema::encode_provider,
        wire,
        wire::{provider_server::Provider, *},
    },
};

type Served<T> = Result<Response<T>, Status>;

fn rpc(name: &'static str, policy: Policy, request: &Request<impl Message>) -> Rpc {
    Rpc { name, policy, request_bytes: request.get_ref().encoded_len() }
}

/// Answers a call that has one reply.
async fn unary<R: Reply>(
    connection: Arc<Connection>,
    rpc: Rpc,
    answer: impl FnOnce(&Session) -> Answering<R> + Send + 'static,
) -> Served<R> {
    if !rpc.policy.outlives_caller() {
        return Ok(Response::new(connection.guard(rpc, answer).await));
    }
    let mutation =
        connection.clone().as_mutation(async move { connection.guard(rpc, answer).await });
    Ok(Response::new(mutation.await))
}

fn replies<T: Send + 'static>(mut events: mpsc::Receiver<T>) -> Served<BoxStream<T>> {
    Ok(Response::new(stream::poll_fn(move |context| events.poll_recv(context)).map(Ok).boxed()))
}

/// Implements the service from a table of its ordinary calls, and the methods of the others.
macro_rules! provider_service {
    ($($method:ident, $name:literal, $policy:ident => $answer:path;)* @ $($others:tt)*) => {
        #[tonic::async_trait]
        impl Provider for Connection {
            $(async fn $method(
                self: Arc<Self>,
                request: Request<wire::$method::Request>,
            ) -> Served<wire::$method::Response> {
                let rpc = rpc($name, Policy::$policy, &request);
                unary(self, rpc, |session| Box::pin($answer(session, request.into_inner()))).await
            })*

            $($others)*
        }
    };
}

provider_service! {
    get_metadata, "GetMetadata", Plain => provider::metadata;
    get_resource_identity_schemas, "GetResourceIdentitySchemas", Plain => provider::identity_schemas;
    get_functions, "GetFunctions", Plain => provider::functions;
    call_function, "CallFunction", Plain => provider::call_function;
    validate_provider_config, "ValidateProviderConfig", Plain => provider::validate_provider;
    stop_provider, "StopProvider", Stop => provider::stop;

    validate_resource_config, "ValidateResourceConfig", Plain => resources::validate;
    upgrade_resource_state, "UpgradeResourceState", Plain => resources::upgrade;
    upgrade_resource_identity, "UpgradeResourceIdentity", Plain => resources::upgrade_identity;
    move_resource_state, "MoveResourceState", Plain => resources::move_state;
    generate_resource_config, "GenerateResourceConfig", Plain => resources::generate_config;
    plan_resource_change, "PlanResourceChange", Plan => resources::plan;
    read_resource, "ReadResource", Read => resources::read;
    import_resource_state, "ImportResourceState", Read => resources::import;

    validate_data_resource_config, "ValidateDataResourceConfig", Plain => transient::validate_data;
    read_data_source, "ReadDataSource", Read => transient::read_data;
    validate_ephemeral_resource_config, "ValidateEphemeralResourceConfig", Plain => transient::validate_ephemeral;
    open_ephemeral_resource, "OpenEphemeralResource", Mutation => transient::open;
    renew_ephemeral_resource, "RenewEphemeralResource", FollowUp => transient::renew;
    validate_list_resource_config, "ValidateListResourceConfig", Plain => transient::validate_list;
    validate_action_config, "ValidateActionConfig", Plain => transient::validate_action;
    plan_action, "PlanAction", Plain => transient::plan_action;

    validate_state_store_config, "ValidateStateStoreConfig", Plain => provider::no_state_stores;
    configure_state_store, "ConfigureStateStore", Plain => provider::no_state_stores;
    lock_state, "LockState", Plain => provider::no_state_stores;
    unlock_state, "UnlockState", Plain => provider::no_state_stores;
    get_states, "GetStates", Plain => provider::no_state_stores;
    delete_state, "DeleteState", Plain => provider::no_state_stores;

    @

    async fn get_provider_schema(
        self: Arc<Self>,
        request: Request<get_provider_schema::Request>,
    ) -> Served<EncodedSchema> {
        let (rpc, server) = (rpc("GetProviderSchema", Policy::Plain, &request), self.server.clone());
        unary(self, rpc, |session| Box::pin(async move {
            if let Some(types) = session.pipeline().lazy_types() {
                return types.encoded_schema().map(EncodedSchema);
            }
            let encode = || EncodedSchema(encode_provider(session.pipeline().schema()));
            Ok(server.encoded_schema.get_or_init(encode).clone())
        }))
        .await
    }

    async fn configure_provider(
        self: Arc<Self>,
        request: Request<configure_provider::Request>,
    ) -> Served<configure_provider::Response> {
        let rpc = rpc("ConfigureProvider", Policy::Plain, &request);
        unary(self.clone(), rpc, |session| Box::pin(async move {
            let is_engine = !request.get_ref().terraform_version.is_empty();
            let mut reply = provider::configure(session, request.into_inner()).await?;
            self.may_watch_pid.store(is_engine && !session.is_pulumi(), Relaxed);
            self.set_configured(!reply.has_errors());
            let reminder = self.server.unclaimed.reminder(&session.pipeline().schema().source);
            reply.diagnostics.extend(reminder.map(Into::into));
            Ok(reply)
        }))
        .await
    }

    async fn apply_resource_change(
        self: Arc<Self>,
        request: Request<apply_resource_change::Request>,
    ) -> Served<apply_resource_change::Response> {
        let rpc = rpc("ApplyResourceChange", Policy::Mutation, &request);
        let cancelled = CancellationToken::new();
        let _waiting = cancelled.clone().drop_guard();
        let applying = self.clone().as_mutation(apply(self, rpc, request.into_inner(), cancelled));
        Ok(Response::new(applying.await))
    }

    async fn close_ephemeral_resource(
        self: Arc<Self>,
        request: Request<close_ephemeral_resource::Request>,
    ) -> Served<close_ephemeral_resource::Response> {
        let rpc = rpc("CloseEphemeralResource", Policy::FollowUp, &request);
        let closing = unary(self, rpc, |session| Box::pin(transient::close(session, request.into_inner())));
        let in_time = tokio::time::timeout(TIME_TO_CLOSE, closing).await;
        in_time.unwrap_or_else(|_| Ok(Response::new(transient::still_closing())))
    }

    type ListResourceStream = BoxStream<list_resource::Event>;

    async fn list_resource(
        self: Arc<Self>,
        request: Request<list_resource::Request>,
    ) -> Served<Self::ListResourceStream> {
        let rpc = rpc("ListResource", Policy::Read, &request);
        let (events, stream) = mpsc::channel(streams::BACKLOG);
        tokio::spawn(async move {
            let (request, found) = (request.into_inner(), events.clone());
            let last = self.guard(rpc, |session| Box::pin(streams::list(session, request, found))).await;
            if last.has_errors() {
                _ = events.send(last).await;
            }
        });
        replies(stream)
    }

    type InvokeActionStream = BoxStream<invoke_action::Event>;

    async fn invoke_action(
        self: Arc<Self>,
        request: Request<invoke_action::Request>,
    ) -> Served<Self::InvokeActionStream> {
        let rpc = rpc("InvokeAction", Policy::Mutation, &request);
        let (events, stream) = mpsc::channel(streams::BACKLOG);
        tokio::spawn(self.clone().as_mutation(async move {
            let (request, progress) = (request.into_inner(), events.clone());
            let last = self.guard(rpc, |session| Box::pin(streams::invoke(session, request, progress))).await;
            let last = invoke_action::event::Type::Completed(last);
            _ = events.send(invoke_action::Event { r#type: Some(last) }).await;
        }));
        replies(stream)
    }

    type ReadStateBytesStream = BoxStream<read_state_bytes::ResponseChunk>;

    async fn read_state_bytes(
        self: Arc<Self>,
        request: Request<read_state_bytes::Request>,
    ) -> Served<Self::ReadStateBytesStream> {
        let rpc = rpc("ReadStateBytes", Policy::Plain, &request);
        let refusal = self.guard(rpc, |session| Box::pin(provider::no_state_stores(session, ()))).await;
        Ok(Response::new(stream::iter([Ok(refusal)]).boxed()))
    }

    async fn write_state_bytes(
        self: Arc<Self>,
        _: Request<Streaming<write_state_bytes::RequestChunk>>,
    ) -> Served<write_state_bytes::Response> {
        let rpc = Rpc { name: "WriteStateBytes", policy: Policy::Plain, request_bytes: 0 };
        unary(self, rpc, |session| Box::pin(provider::no_state_stores(session, ()))).await
    }
}

/// Applies a change, and sees to it that the engine or else the user hears of the result.
async fn apply(
    connection: Arc<Connection>,
    rpc: Rpc,
    request: apply_resource_change::Request,
    cancelled: CancellationToken,
) -> apply_resource_change::Response {
    // A copy, since a slice would keep the whole request in memory.
    let private = Bytes::copy_from_slice(&request.planned_private);
    let (caller, left) = (connection.clone(), cancelled.clone());
    let applying =
        connection.guard(rpc, |session| Box::pin(resources::apply(session, request, caller, left)));
    let Applied { mut response, change } = applying.await;
    if response.new_state.is_none() {
        // After a refusal the engine keeps the prior state, but stores any private data it is given.
        response.private = private;
    }
    // An engine that has said Shutdown may still take a reply, but can exit before it stores it.
    let server = &connection.server;
    let is_engine_leaving = server.shutdown_requested.is_cancelled() || connection.has_left();
    match change {
        Some(change) if cancelled.is_cancelled() || is_engine_leaving => {
            server.unclaimed.undelivered(change)
        }
        Some(change) => server.unclaimed.delivered(change),
        None => {}
    }
    response
}
