//! What all connections share, and how the server ends.

use std::{
    fmt::Display,
    sync::{Arc, OnceLock, atomic::AtomicU64},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{metrics::Metrics, unclaimed::Unclaimed};
use crate::{
    pipeline::{Pipeline, Session},
    protocol::{budget::Budget, encoded::EncodedSchema},
    schema::Diagnostic,
    value::MAX_MESSAGE_BYTES,
};

/// The bytes of requests that a sidecar works on at once, and also those that it is still receiving.
pub(super) const SIDECAR_REQUEST_BYTES: usize = 2 * MAX_MESSAGE_BYTES;

/// How long engines get to end their runs, hearing why calls are refused, before they are cut off.
const TIME_TO_LEAVE: Duration = Duration::from_secs(2);
/// How long the last replies may take to reach an engine that still listens.
const TIME_TO_DELIVER: Duration = Duration::from_secs(5);
/// How long the reply to Shutdown may take to leave.
const TIME_TO_HANG_UP: Duration = Duration::from_millis(100);

/// How the server came to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// One engine started it, in its own working folder.
    Launched,
    /// It was there before the engines that attach to it.
    Sidecar,
    /// It runs inside a test, with no engine.
    #[cfg(feature = "harness")]
    InProcess,
}

/// What all connections share.
pub struct Server {
    /// The provider, or why there is none, which every call then answers with.
    pub(super) pipeline: Result<Arc<Pipeline>, Diagnostic>,
    pub(super) mode: Mode,
    pub(super) encoded_schema: OnceLock<EncodedSchema>,
    /// A launched plugin's configuration, for the engine's next connection.
    pub(super) last_configured: Mutex<Option<Arc<Session>>>,
    pub(super) metrics: Metrics,
    pub(super) unclaimed: Unclaimed,
    /// For requests that are still being received.
    pub(super) arriving: Budget,
    /// For requests that are being worked on.
    pub(super) in_flight: Budget,
    pub(super) connections: TaskTracker,
    /// How many connections it has had.
    pub(super) accepted: AtomicU64,
    /// The calls that must finish even if nobody waits for them. Once it is closed, no work starts.
    pub(super) mutations: TaskTracker,
    /// Set when the engine that launched the server is done with it.
    pub(super) shutdown_requested: CancellationToken,
    /// Set when the mutations in flight are to be asked to stop.
    pub(super) cancel_mutations: CancellationToken,
    /// Set when connections are to end with their last call.
    pub(super) hanging_up: CancellationToken,
}

impl Server {
    /// A server for connections from this process.
    #[cfg(feature = "harness")]
    pub fn new(pipeline: Result<Pipeline, impl Display>) -> Arc<Server> {
        Server::with_mode(pipeline, Mode::InProcess)
    }

    /// The same, but for a real engine in this folder, and so with a list of unclaimed objects.
    #[cfg(feature = "harness")]
    pub fn for_engine(pipeline: Result<Pipeline, impl Display>) -> Arc<Server> {
        Server::with_mode(pipeline, Mode::Launched)
    }

    pub(super) fn with_mode(pipeline: Result<Pipeline, impl Display>, mode: Mode) -> Arc<Server> {
        let invalid =
            |faults| Diagnostic::error("The provider's schema is not valid", format!("{faults:#}"));
        // Any other server has one caller, which holds the same bytes itself.
        let budget = || match mode == Mode::Sidecar {
            true => Budget::new(SIDECAR_REQUEST_BYTES),
            false => Budget::unlimited(),
        };
        Arc::new(Server {
            pipeline: pipeline.map(Arc::new).map_err(invalid),
            mode,
            encoded_schema: OnceLock::new(),
            last_configured: Mutex::default(),
            metrics: Metrics::default(),
            unclaimed: Unclaimed::new(mode),
            arriving: budget(),
            in_flight: budget(),
            connections: TaskTracker::new(),
            accepted: AtomicU64::new(0),
            mutations: TaskTracker::new(),
            shutdown_requested: CancellationToken::new(),
            cancel_mutations: CancellationToken::new(),
            hanging_up: CancellationToken::new(),
        })
    }

    pub(super) fn is_finishing(&self) -> bool {
        self.mutations.is_closed()
    }

    /// Refuses new work, and waits for the mutations in flight.
    pub(super) async fn finish_mutations(&self) {
        let in_flight = self.mutations.len();
        if self.mutations.close() && (in_flight > 0 || self.mode == Mode::Sidecar) {
            tracing::info!("shutting down after {in_flight} mutations in flight");
        }
        self.mutations.wait().await;
    }

    /// Finishes the mutations, sees their results off, and ends the handler's processes.
    pub async fn finish(&self) {
        self.finish_mutations().await;
        self.connections.close();
        let (to_leave, to_deliver) = match self.shutdown_requested.is_cancelled() {
            true => (Duration::ZERO, TIME_TO_HANG_UP),
            false => (TIME_TO_LEAVE, TIME_TO_DELIVER),
        };
        let leaving = self.shutdown_requested.run_until_cancelled(self.connections.wait());
        _ = timeout(to_leave, leaving).await;
        self.hanging_up.cancel();
        _ = timeout(to_deliver, self.connections.wait()).await;
        for external in self.pipeline.as_ref().map(|p| p.externals()).unwrap_or_default() {
            external.shut_down().await;
        }
    }
}
