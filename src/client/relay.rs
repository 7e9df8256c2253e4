//! Takes an engine's calls in a provider's place, for `record` and for the front.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context as TaskContext, Poll},
    time::Duration,
};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use tokio::process::Command;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Status, body::Body, server::ServerStreamingService};

use super::raw::{Raw, Replies, STREAM_STDIO};
use crate::{
    protocol::{
        budget::Budget,
        handshake::{REATTACH, attached_by_user},
        http2,
        net::{Listener, Stream},
    },
    value::MAX_MESSAGE_BYTES,
};

/// The pause after a connection could not be accepted, as when no file descriptor is free.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Where the calls of one of the engine's connections go.
pub trait Upstream: Send + Sync + 'static {
    /// Answers the call to `path`, such as `/tfplugin5.Provider/ReadResource`.
    ///
    /// The future and the replies are dropped if the engine cancels the call.
    fn call(
        self: Arc<Self>,
        path: String,
        request: Bytes,
    ) -> impl Future<Output = Result<Replies, Status>> + Send;

    /// Ends what the connection started, once the engine is done with it.
    fn close(&self) -> impl Future<Output = ()> + Send;
}

/// Private sockets, one for each provider, that an engine attaches to.
#[derive(Default)]
pub struct Relay {
    entries: serde_json::Map<String, serde_json::Value>,
    tasks: TaskTracker,
    closing: CancellationToken,
}

impl Relay {
    /// Listens as the provider `source`. Each connection gets its own upstream from `connect`.
    pub async fn add<U: Upstream>(
        &mut self,
        source: &str,
        protocol: u32,
        connect: impl Fn() -> U + Send + 'static,
    ) -> Result<()> {
        let (listener, address) =
            Listener::private().await.context("can't listen for the engine")?;
        self.entries.insert(source.into(), address.reattach_entry(protocol, std::process::id()));
        let (tasks, closing) = (self.tasks.clone(), self.closing.clone());
        self.tasks.spawn(async move {
            while let Some(accepted) = closing.run_until_cancelled(listener.accept()).await {
                match accepted {
                    Ok(stream) => {
                        _ = tasks.spawn(serve(stream, Arc::new(connect()), closing.clone()))
                    }
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                }
            }
        });
        Ok(())
    }

    /// Has `engine` attach to these sockets, and still to those that the user named.
    pub fn attach(&self, engine: &mut Command) -> Result<()> {
        let mut entries = attached_by_user()?;
        entries.extend(self.entries.clone());
        engine.env(REATTACH, serde_json::Value::from(entries).to_string());
        Ok(())
    }

    /// Hangs up, and waits until every upstream is closed.
    pub async fn close(self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

async fn serve<U: Upstream>(stream: Box<dyn Stream>, upstream: Arc<U>, closing: CancellationToken) {
    let never = CancellationToken::new();
    let served = http2::serve(stream, AnyCall(upstream.clone()), &never, Budget::unlimited());
    closing.run_until_cancelled(served).await;
    upstream.close().await;
}

/// The service that takes every call of the provider's protocol, whether terrashim knows it or not.
struct AnyCall<U>(Arc<U>);

impl<U> Clone for AnyCall<U> {
    fn clone(&self) -> Self {
        AnyCall(self.0.clone())
    }
}

impl<U: Upstream> tower_service::Service<http::Request<Body>> for AnyCall<U> {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut TaskContext) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let call = OneCall { upstream: self.0.clone(), path: request.uri().path().into() };
        Box::pin(async move {
            // With no call open, an engine would drop the connection after 30 idle minutes, and come
            // back on one that it never configures.
            if call.path == STREAM_STDIO {
                return std::future::pending().await;
            }
            // A state store is sent a stream of requests, of which only the first would arrive.
            let is_state_store = call.path.ends_with("/ConfigureStateStore");
            if !call.path.starts_with("/tfplugin") || is_state_store {
                return Ok(Status::unimplemented("terrashim does not relay this call").into_http());
            }
            let mut grpc =
                tonic::server::Grpc::new(Raw).max_decoding_message_size(MAX_MESSAGE_BYTES);
            Ok(grpc.server_streaming(call, request).await)
        })
    }
}

struct OneCall<U> {
    upstream: Arc<U>,
    path: String,
}

impl<U: Upstream> ServerStreamingService<Bytes> for OneCall<U> {
    type Response = Bytes;
    type ResponseStream = Replies;
    type Future = BoxFuture<'static, Result<tonic::Response<Replies>, Status>>;

    fn call(&mut self, request: tonic::Request<Bytes>) -> Self::Future {
        let replies = self.upstream.clone().call(self.path.clone(), request.into_inner());
        Box::pin(async { replies.await.map(tonic::Response::new) })
    }
}
