//! The services of one connection. tonic's own router would bring a web framework with it.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use http::{Request, Response};
use tonic::{body::Body, codegen::BoxFuture};
use tower_service::Service;

use super::{Server, connection::Connection};
use crate::{
    protocol::{
        health::health_server::{self, HealthServer},
        http2,
        net::Stream,
        plugin::{
            grpc_controller_server::{self, GrpcControllerServer},
            grpc_stdio_server::{self, GrpcStdioServer},
        },
        wire::provider_server::ProviderServer,
    },
    value::MAX_MESSAGE_BYTES,
};

impl Server {
    /// Serves one connection, with a provider configuration of its own, until it closes.
    pub async fn serve_connection(self: Arc<Self>, stream: Box<dyn Stream>) {
        Connection::new(self).serve(stream).await;
    }
}

impl Connection {
    pub(super) async fn serve(self: Arc<Self>, stream: Box<dyn Stream>) {
        let Server { hanging_up, arriving, .. } = &*self.server;
        let served = http2::serve(stream, Routes(self.clone()), hanging_up, arriving.clone());
        if let Err(error) = served.await {
            tracing::debug!("the connection ended: {error}");
        }
        self.leave();
    }
}

#[derive(Clone)]
struct Routes(Arc<Connection>);

impl Service<Request<Body>> for Routes {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Response<Body>, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let server = || self.0.server.clone();
        match request.uri().path().split('/').nth(1).unwrap_or_default() {
            health_server::SERVICE_NAME => HealthServer::from_arc(server()).call(request),
            grpc_controller_server::SERVICE_NAME => {
                GrpcControllerServer::from_arc(server()).call(request)
            }
            grpc_stdio_server::SERVICE_NAME => GrpcStdioServer::from_arc(server()).call(request),
            // It answers any path but its own with UNIMPLEMENTED, and reads no request for that.
            _ => ProviderServer::from_arc(self.0.clone())
                .max_decoding_message_size(MAX_MESSAGE_BYTES)
                .max_encoding_message_size(MAX_MESSAGE_BYTES)
                .call(request),
        }
    }
}
