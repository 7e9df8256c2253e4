//! Takes an engine's calls in a provider's place, for `record` and for the front.

use std::{
    convert::Infallible,
    sync::{Arc, Weak},
    task::{Context as TaskContext, Poll},
    time::Duration,
};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::process::Command;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Status, body::Body, server::ServerStreamingService};

use super::raw::{Raw, Replies, STREAM_STDIO};
use crate::{
    protocol::{
        budget::Budget,
        handshake::{FOR_ONE_ENGINE, REATTACH, attached_by_user},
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
    only_engine: Option<Arc<OnlyEngine>>,
}

/// The process that is served, for as long as it has a connection.
#[derive(Default)]
struct OnlyEngine(Mutex<Weak<i32>>);

impl OnlyEngine {
    /// What the connection is to hold, unless another process is being served.
    fn admit(&self, pid: i32) -> Option<Arc<i32>> {
        let mut served = self.0.lock();
        let current = served.upgrade().unwrap_or_else(|| Arc::new(pid));
        *served = Arc::downgrade(&current);
        (*current == pid).then_some(current)
    }
}

/// The answer to an engine that has inherited another's providers.
fn refusal() -> Status {
    Status::permission_denied(format!(
        "this engine was started inside a run of `terrashim front`, whose providers have that \
         run's credentials. Start it with `terrashim front --` too, or unset {REATTACH}"
    ))
}

impl Relay {
    /// A relay that refuses any engine which its own starts, as from a provisioner.
    pub fn for_one_engine() -> Relay {
        Relay { only_engine: Some(Arc::default()), ..Relay::default() }
    }

    /// Listens as the provider `source`. Each connection gets its own upstream from `connect`.
    pub async fn add<U: Upstream>(
        &mut self,
        source: &str,
        protocol: u32,
        connect: impl Fn() -> U + Send + 'static,
    ) -> Result<()> {
        let (listener, address) =
            Listener::private().await.context("can't listen for the engine")?;
        let mut entry = address.reattach_entry(protocol, std::process::id());
        if self.only_engine.is_some() {
            entry[FOR_ONE_ENGINE] = true.into();
        }
        self.entries.insert(source.into(), entry);
        let (tasks, closing) = (self.tasks.clone(), self.closing.clone());
        let only_engine = self.only_engine.clone();
        self.tasks.spawn(async move {
            while let Some(accepted) = closing.run_until_cancelled(listener.accept_with_pid()).await
            {
                let Ok((stream, pid)) = accepted else {
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                    continue;
                };
                let admitted = only_engine.as_ref().zip(pid).map(|(only, pid)| only.admit(pid));
                let upstream = (admitted != Some(None)).then(|| Arc::new(connect()));
                tasks.spawn(serve(stream, upstream, closing.clone(), admitted.flatten()));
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

/// With no `upstream`, each call is refused.
async fn serve<U: Upstream>(
    stream: Box<dyn Stream>,
    upstream: Option<Arc<U>>,
    closing: CancellationToken,
    admitted: Option<Arc<i32>>,
) {
    let never = CancellationToken::new();
    let served = http2::serve(stream, AnyCall(upstream.clone()), &never, Budget::unlimited());
    closing.run_until_cancelled(served).await;
    drop(admitted);
    if let Some(upstream) = upstream {
        upstream.close().await;
    }
}

/// The service that takes every call of the provider's protocol, whether terrashim knows it or not.
struct AnyCall<U>(Option<Arc<U>>);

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
    upstream: Option<Arc<U>>,
    path: String,
}

impl<U: Upstream> ServerStreamingService<Bytes> for OneCall<U> {
    type Response = Bytes;
    type ResponseStream = Replies;
    type Future = BoxFuture<'static, Result<tonic::Response<Replies>, Status>>;

    fn call(&mut self, request: tonic::Request<Bytes>) -> Self::Future {
        let call = |upstream: Arc<U>| upstream.call(self.path.clone(), request.into_inner());
        let replies = self.upstream.clone().map(call);
        Box::pin(async { replies.ok_or_else(refusal)?.await.map(tonic::Response::new) })
    }
}
