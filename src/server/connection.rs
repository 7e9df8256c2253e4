//! One connection: its own provider configuration, and the guard that every call passes to reach it.

use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio_util::sync::CancellationToken;

use super::{
    Server,
    policy::Policy,
    reply::{Answered, Reply},
    runtime::{Outliving, aside},
    state::{Mode, SIDECAR_REQUEST_BYTES},
};
use crate::{pipeline::Session, protocol::budget::Share, schema::Diagnostic, value::ByteSize};

/// A request this large is worked on aside, so that small ones don't wait for it.
const LARGE_REQUEST_BYTES: usize = 64 << 10;
/// A smaller request counts as this much of a sidecar's load, which so bounds their number too.
pub(super) const LEAST_LOAD_BYTES: usize = 256 << 10;

/// Terraform first looks for the process `Pid` a second after it attaches. The rest is a margin.
const TIME_TO_CHECK_PID: Duration = Duration::from_millis(1500);

/// The calls of one connection.
pub(super) struct Connection {
    pub server: Arc<Server>,
    /// Tells its lines in the log from those of other connections.
    pub number: u64,
    accepted_at: Instant,
    /// Whether its engine may be one that watches a sidecar's `Pid`.
    pub may_watch_pid: AtomicBool,
    /// Private, so that a call gets it from [`Connection::guard`] or not at all.
    session: Answered<Arc<Session>>,
    is_configured: AtomicBool,
}

/// What the guard must know of a call.
#[derive(Clone, Copy)]
pub(super) struct Rpc {
    /// As the protocol spells it.
    pub name: &'static str,
    pub policy: Policy,
    pub request_bytes: usize,
}

/// The work of a call that was admitted.
pub(super) type Answering<'a, R> = BoxFuture<'a, Answered<R>>;

impl Connection {
    /// An engine configures a plugin once, and not again when it has reconnected. So a launched
    /// plugin starts a connection with the settings that it has. A sidecar can't tell whose they are.
    pub fn new(server: Arc<Server>) -> Arc<Connection> {
        let session = match &*server.last_configured.lock() {
            Some(earlier) => Ok(earlier.resumed()),
            None => server.pipeline.clone().map(Session::new),
        };
        let session = session.map(Arc::new);
        Arc::new(Connection {
            number: server.accepted.fetch_add(1, Relaxed) + 1,
            accepted_at: Instant::now(),
            may_watch_pid: AtomicBool::new(false),
            server,
            session,
            is_configured: AtomicBool::new(false),
        })
    }

    pub fn is_configured(&self) -> bool {
        self.is_configured.load(Relaxed)
    }

    pub fn set_configured(&self, is_configured: bool) {
        self.is_configured.store(is_configured, Relaxed);
        if self.server.mode == Mode::Launched {
            *self.server.last_configured.lock() = self.session.clone().ok();
        }
    }

    /// Whether the connection has ended.
    pub fn has_left(&self) -> bool {
        self.session.as_ref().is_ok_and(|session| session.has_left())
    }

    /// Says that the connection has ended.
    pub fn leave(&self) {
        if let Ok(session) = &self.session {
            session.leave();
        }
    }

    /// Holds a create back until the engine has shown that it stays.
    ///
    /// Terraform cancels its calls if `Pid` names no process that it can signal, as after a restart
    /// of the sidecar. A create that had begun by then would be in no state.
    pub async fn wait_for_pid_check(&self, cancelled: &CancellationToken) -> Answered<()> {
        if self.server.mode != Mode::Sidecar || !self.may_watch_pid.load(Relaxed) {
            return Ok(());
        }
        let checked = tokio::time::sleep_until((self.accepted_at + TIME_TO_CHECK_PID).into());
        cancelled.run_until_cancelled(checked).await.ok_or_else(|| {
            let summary = "The engine cancelled a create before it was sent. Terraform does that \
                if it can't signal the Pid in TF_REATTACH_PROVIDERS, as after a restart";
            Diagnostic::error(summary, "")
        })
    }

    /// Refuses a call that must not reach the handler. The share is to be held while it runs.
    fn admit(&self, Rpc { policy, request_bytes, .. }: Rpc) -> Answered<Share> {
        if policy.starts_work() && self.server.is_finishing() {
            let detail = "It was told to exit, so it starts nothing new. Run the engine again.";
            return Err(Diagnostic::error("The provider is shutting down", detail));
        }
        if policy.needs_settings() && self.server.mode == Mode::Sidecar && !self.is_configured() {
            let detail = "The connection to the sidecar was lost, and the provider's settings \
                with it. Nothing was changed by this call. Run the engine again.";
            return Err(Diagnostic::error("The provider is not configured", detail));
        }
        let load = if policy.adds_load() { request_bytes.max(LEAST_LOAD_BYTES) } else { 0 };
        self.server.in_flight.take(load).ok_or_else(|| {
            let detail = format!(
                "It works on at most {} calls, or {} of requests, at once. Nothing was changed \
                 by this call. Run the engine again, with a lower -parallelism.",
                SIDECAR_REQUEST_BYTES / LEAST_LOAD_BYTES,
                ByteSize(SIDECAR_REQUEST_BYTES)
            );
            Diagnostic::error("The sidecar is full", detail)
        })
    }

    /// Every call's way to its reply: admission, the metrics, and the one guard against a fault in
    /// terrashim itself.
    pub async fn guard<R: Reply>(
        &self,
        rpc: Rpc,
        answer: impl FnOnce(&Session) -> Answering<R> + Send + 'static,
    ) -> R {
        tracing::trace!(method = rpc.name, "call");
        let start = Instant::now();
        let answering = AssertUnwindSafe(async {
            let _load = self.admit(rpc)?;
            let session = self.session.clone()?;
            let answering = async move { answer(&session).await };
            match rpc.request_bytes < LARGE_REQUEST_BYTES {
                true => answering.await,
                false => Box::pin(aside(answering)).await,
            }
        });
        let answered = answering.catch_unwind().await.unwrap_or_else(|_| {
            let detail = "It panicked. TF_LOG=error shows where; please report it.";
            Err(Diagnostic::error("A fault in terrashim", detail))
        });
        let has_errors = answered.as_ref().map_or(true, R::has_errors);
        self.server.metrics.count_call(rpc.name, start.elapsed(), has_errors);
        answered.unwrap_or_else(|refusal| {
            if self.server.mode == Mode::Sidecar {
                let (connection, method) = (self.number, rpc.name);
                tracing::warn!(connection, method, cause = refusal.summary, "call refused");
            }
            R::failed(refusal)
        })
    }

    /// Makes a mutation go on if the call is cancelled or the connection lost. The server waits for
    /// it before it exits.
    pub fn as_mutation<T: Send + 'static>(
        self: Arc<Self>,
        mutation: impl Future<Output = T> + Send + 'static,
    ) -> Outliving<T> {
        let counted = self.server.mutations.token();
        Outliving::new(async move {
            let _counted = counted;
            let mut mutation = pin!(mutation);
            let cancelled = &self.server.cancel_mutations;
            if let Some(ended) = cancelled.run_until_cancelled(&mut mutation).await {
                return ended;
            }
            if let Ok(session) = &self.session {
                session.stop();
            }
            mutation.await
        })
    }
}
