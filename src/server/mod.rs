//! The gRPC server: launched by an engine as a plugin, or running beside engines as a sidecar.

mod calls;
mod connection;
mod launch;
pub mod logs;
mod resource_calls;
mod streams;

use std::{
    env,
    io::Write,
    process::ExitCode,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
pub use connection::Connection;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{protocol::handshake::COOKIE, provider::Pipeline};

/// What all connections share.
pub struct Server {
    /// The provider, or why there is none, which every call then answers with.
    pipeline: Result<Arc<Pipeline>, String>,
    encoded_schema: OnceLock<Bytes>,
    /// The calls that must finish even if nobody waits for them any more.
    mutations: TaskTracker,
    /// Set when the engine that launched the server is done with it.
    dismissed: CancellationToken,
}

impl Server {
    /// A server with no connections yet.
    pub fn new(pipeline: Result<Pipeline, String>) -> Arc<Server> {
        Arc::new(Server {
            pipeline: pipeline.map(Arc::new),
            encoded_schema: OnceLock::new(),
            mutations: TaskTracker::new(),
            dismissed: CancellationToken::new(),
        })
    }

    /// Waits for the mutations in flight, and then ends the handler's processes.
    pub async fn finish(&self) {
        self.mutations.close();
        self.mutations.wait().await;
        if let Ok(pipeline) = &self.pipeline {
            pipeline.handler().shut_down().await;
        }
    }
}

/// The runtime that serves calls and runs handlers.
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    // A value may nest 128 levels, and an unoptimised walk takes many frames for each.
    tokio::runtime::Builder::new_multi_thread().thread_stack_size(16 << 20).enable_all().build()
}

/// The whole of a provider executable's `main`.
pub fn main(pipeline: Result<Pipeline, String>) -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    if arguments.is_empty() && env::var(COOKIE.0).is_ok_and(|cookie| cookie == COOKIE.1) {
        return launch::serve(Server::new(pipeline));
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
        let printed = std::io::stdout().write_all(schema.describe().as_bytes());
        return printed.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    eprintln!(
        "This is {} {}, a provider plugin that Terraform and OpenTofu start by themselves.\n\
         To try it: terrashim run --provider PATH -- tofu plan",
        schema.source, schema.version
    );
    ExitCode::FAILURE
}
