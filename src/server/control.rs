//! The services beside the provider's: health, the plugin controller, and standard output.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use tonic::{Request, Response, Status, codegen::BoxStream};

use super::{Server, state::Mode};
use crate::protocol::{
    health::{
        HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus,
        health_server::Health,
    },
    plugin::{Empty, grpc_controller_server::GrpcController, grpc_stdio_server::GrpcStdio},
    wire::provider_server,
};

#[tonic::async_trait]
impl Health for Server {
    async fn check(
        self: Arc<Self>,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        let service = request.into_inner().service;
        if !["", "plugin", provider_server::SERVICE_NAME].contains(&service.as_str()) {
            return Err(Status::not_found(format!("there is no service {service:?}")));
        }
        let status =
            if self.is_finishing() { ServingStatus::NotServing } else { ServingStatus::Serving };
        Ok(Response::new(HealthCheckResponse { status: status.into() }))
    }
}

#[tonic::async_trait]
impl GrpcController for Server {
    async fn shutdown(self: Arc<Self>, _: Request<Empty>) -> Result<Response<Empty>, Status> {
        // The engine waits for this reply, and kills the process soon after it.
        self.shutdown_requested.cancel();
        self.finish_mutations().await;
        Ok(Response::new(Empty {}))
    }
}

#[tonic::async_trait]
impl GrpcStdio for Server {
    type StreamStdioStream = BoxStream<Empty>;

    /// An engine closes a connection that has had no call for 30 minutes, and a sidecar would lose
    /// its settings with it. So a sidecar keeps this call open, and says nothing on it.
    async fn stream_stdio(
        self: Arc<Self>,
        _: Request<Empty>,
    ) -> Result<Response<Self::StreamStdioStream>, Status> {
        if self.mode != Mode::Sidecar {
            return Err(Status::unimplemented("a plugin's output is on its own stderr"));
        }
        let hanging_up = self.hanging_up.clone().cancelled_owned();
        Ok(Response::new(stream::pending().take_until(hanging_up).boxed()))
    }
}
