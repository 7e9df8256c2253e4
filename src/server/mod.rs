//! The gRPC server: launched by an engine as a plugin, or running beside engines as a sidecar.

mod calls;
mod connection;
mod interrupt;
mod launch;
pub mod logs;
mod metrics;
mod resource_calls;
pub mod sidecar;
mod streams;
#[cfg(all(test, feature = "manifest"))]
mod tests;
mod unclaimed;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
pub use connection::Connection;
pub use interrupt::Interrupts;
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::metrics::Metrics;
use crate::{
    protocol::{
        grpc,
        handshake::{COOKIE, Stream},
    },
    provider::Pipeline,
    value::STACK_BYTES,
};

/// How long engines get to end their runs, hearing why calls are refused, before they are cut off.
const TIME_TO_LEAVE: Duration = Duration::from_secs(2);
/// How long the last replies may take to reach an engine that still listens.
const TIME_TO_DELIVER: Duration = Duration::from_secs(5);
/// How long the reply to Shutdown may take to leave.
const TIME_TO_HANG_UP: Duration = Duration::from_millis(100);

/// How the server came to run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// One engine started it, in its own working folder.
    Launched,
    /// It was there before the engines that attach to it.
    Sidecar,
    /// It runs inside a test, with no engine.
    InProcess,
}

/// What all connections share.
pub struct Server {
    /// The provider, or why there is none, which every call then answers with.
    pipeline: Result<Arc<Pipeline>, String>,
    mode: Mode,
    encoded_schema: OnceLock<Bytes>,
    metrics: Metrics,
    connections: TaskTracker,
    /// The calls that must finish even if nobody waits for them. Once it is closed, no work starts.
    mutations: TaskTracker,
    /// Set when the engine that launched the server is done with it.
    dismissed: CancellationToken,
    /// Set when the mutations in flight are to be asked to stop.
    hurried: CancellationToken,
    /// Set when connections are to end with their last call.
    hanging_up: CancellationToken,
}

impl Server {
    /// A server for connections from this process.
    pub fn new(pipeline: Result<Pipeline, String>) -> Arc<Server> {
        Server::with_mode(pipeline, Mode::InProcess)
    }

    fn with_mode(pipeline: Result<Pipeline, String>, mode: Mode) -> Arc<Server> {
        Arc::new(Server {
            pipeline: pipeline.map(Arc::new),
            mode,
            encoded_schema: OnceLock::new(),
            metrics: Metrics::default(),
            connections: TaskTracker::new(),
            mutations: TaskTracker::new(),
            dismissed: CancellationToken::new(),
            hurried: CancellationToken::new(),
            hanging_up: CancellationToken::new(),
        })
    }

    /// Serves one connection until it closes.
    pub async fn serve_connection(self: Arc<Self>, stream: Box<dyn Stream>) {
        let connection = Connection::new(self.clone());
        if let Err(error) = grpc::serve(stream, connection.clone(), &self.hanging_up).await {
            tracing::debug!("the connection ended: {error}");
        }
        if let Ok(session) = connection.session() {
            session.leave();
        }
    }

    fn is_finishing(&self) -> bool {
        self.mutations.is_closed()
    }

    /// Refuses new work, and waits for the mutations in flight.
    async fn finish_mutations(&self) {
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
        let (to_leave, to_deliver) = match self.dismissed.is_cancelled() {
            true => (Duration::ZERO, TIME_TO_HANG_UP),
            false => (TIME_TO_LEAVE, TIME_TO_DELIVER),
        };
        let leaving = self.dismissed.run_until_cancelled(self.connections.wait());
        _ = timeout(to_leave, leaving).await;
        self.hanging_up.cancel();
        _ = timeout(to_deliver, self.connections.wait()).await;
        if let Ok(pipeline) = &self.pipeline {
            pipeline.handler().shut_down().await;
        }
    }
}

/// The runtime that serves calls and runs handlers.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()
}

/// Runs `work`, and doesn't wait for what it leaves behind: a handler may be stuck for good.
fn run_to_end(work: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let runtime = runtime()?;
    let ended = runtime.block_on(work);
    runtime.shutdown_background();
    ended
}

/// The whole of a provider executable's `main`.
pub fn main(pipeline: Result<Pipeline, String>) -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    if arguments.is_empty() && env::var(COOKIE.0).is_ok_and(|cookie| cookie == COOKIE.1) {
        return launch::serve(Server::with_mode(pipeline, Mode::Launched));
    }
    match arguments.split_first() {
        Some((command, flags)) if command == "serve" => return sidecar::serve(flags, || pipeline),
        Some((command, address)) if command == "probe" => return sidecar::probe(address),
        _ => {}
    }
    let pipeline = match pipeline {
        Ok(pipeline) => pipeline,
        Err(faults) => {
            eprintln!(
                "This is a Terraform and OpenTofu provider plugin, and it can't be served:\n\n{faults}"
            );
            return ExitCode::FAILURE;
        }
    };
    let schema = pipeline.schema();
    if arguments == ["describe"] {
        let printed = io::stdout().write_all(schema.describe().as_bytes());
        return printed.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    eprintln!(
        "This is {} {}, a provider plugin that Terraform and OpenTofu start by themselves.\n\
         To try it: terrashim run --provider PATH -- tofu plan\n\
         To run it as a sidecar, give it: serve --help",
        schema.source, schema.version
    );
    ExitCode::FAILURE
}
