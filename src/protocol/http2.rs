//! HTTP/2 on a stream that is open already, as tonic's services and clients need it.
//!
//! tonic's own transport can't pin a certificate, and shares one service among all connections.

use std::{
    convert::Infallible,
    task::{Context, Poll},
};

use futures_util::future::BoxFuture;
use http::{Request, Response};
use hyper::{body::Incoming, client, server, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tower_service::Service;

use super::{budget::Budget, limit::whole_messages, net::Stream};

/// HTTP/2's own window of 64 KiB would stall a large message on every round trip.
const WINDOW_BYTES: u32 = 16 << 20;
const FRAME_BYTES: u32 = 1 << 20;
/// The most calls at once on one connection. The caller queues the rest.
const MAX_STREAMS: u32 = 1024;

/// Serves one connection until it closes. After `drain` it takes no new calls, and ends with the last.
///
/// `service` must always be ready, as tonic's are. Requests that are still arriving take their
/// bytes from `arriving`.
pub async fn serve<S>(
    stream: Box<dyn Stream>,
    service: S,
    drain: &CancellationToken,
    arriving: Budget,
) -> hyper::Result<()>
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible> + Clone,
    S::Future: Send + 'static,
{
    let limited = service_fn(move |request: Request<Incoming>| {
        service.clone().call(request.map(|body| whole_messages(body, arriving.clone())))
    });
    let connection = server::conn::http2::Builder::new(TokioExecutor::new())
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(4 * WINDOW_BYTES)
        .max_frame_size(FRAME_BYTES)
        .max_concurrent_streams(MAX_STREAMS)
        .auto_date_header(false)
        .serve_connection(TokioIo::new(stream), limited);
    let mut connection = std::pin::pin!(connection);
    match drain.run_until_cancelled(connection.as_mut()).await {
        Some(closed) => closed,
        None => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    }
}

/// The calling side of one connection, for tonic's clients. Clones share it.
#[derive(Clone)]
pub struct Channel(client::conn::http2::SendRequest<Body>);

impl Channel {
    /// The origin to give a client. HTTP/2 demands one, and no plugin reads it.
    pub fn origin() -> http::Uri {
        http::Uri::from_static("http://localhost")
    }

    /// Starts HTTP/2 on `stream`. The connection closes when the last clone is dropped.
    pub async fn over(stream: Box<dyn Stream>) -> hyper::Result<Channel> {
        let (sender, connection) = client::conn::http2::Builder::new(TokioExecutor::new())
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(4 * WINDOW_BYTES)
            .max_frame_size(FRAME_BYTES)
            .handshake(TokioIo::new(stream))
            .await?;
        tokio::spawn(connection);
        Ok(Channel(sender))
    }
}

impl Service<Request<Body>> for Channel {
    type Response = Response<Incoming>;
    type Error = hyper::Error;
    type Future = BoxFuture<'static, hyper::Result<Self::Response>>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<hyper::Result<()>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        Box::pin(self.0.send_request(request))
    }
}
