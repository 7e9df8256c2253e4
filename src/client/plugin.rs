//! One running provider, started and called as an engine does it.

use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};
use bytes::Bytes;
use futures_util::{
    FutureExt, StreamExt,
    future::{BoxFuture, Shared},
};
use prost::Message;
use tokio::{
    io::BufReader,
    process::{ChildStdout, Command},
    time::timeout,
};
use tonic::Status;

use super::{
    logs,
    process::PluginProcess,
    raw::{RawClient, Replies, STREAM_STDIO},
    rpc::{self, GET_SCHEMA},
};
use crate::{
    handler::tail::next_line,
    protocol::{
        handshake::{CLIENT_CERT, COOKIE, Handshake, VERSIONS},
        net::Stream,
        tls::Credentials,
        wire::ServerCapabilities,
    },
};

const HEALTH_CHECK: &str = "/grpc.health.v1.Health/Check";
const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";
/// How long an engine waits for a provider to exit before it kills it.
const EXIT_GRACE: Duration = Duration::from_secs(2);
/// How long after its connection a process may end, and still be the cause.
const TIME_TO_DIE: Duration = Duration::from_secs(1);
const LONGEST_HANDSHAKE: usize = 64 << 10;

/// How a provider is started.
pub struct Launch {
    /// How long it may take to complete its handshake.
    pub timeout: Duration,
    /// What the user can do about one that takes longer.
    pub if_slow: &'static str,
    /// Whether the connection has mutual TLS.
    pub uses_tls: bool,
}

/// A connection to a provider.
pub struct Plugin {
    client: RawClient,
    protocol: u32,
    host: Host,
}

enum Host {
    Child(PluginProcess),
    Here(Shared<BoxFuture<'static, ()>>),
}

impl Plugin {
    /// Starts `command`, and connects to it.
    pub async fn launch(mut command: Command, how: Launch) -> Result<Plugin> {
        let name = command.as_std().get_program().display().to_string();
        let credentials = how
            .uses_tls
            .then(Credentials::generate)
            .transpose()
            .context("can't make a certificate")?;
        command.env(COOKIE.0, COOKIE.1).env(VERSIONS, "5,6").env_remove(CLIENT_CERT);
        command.envs(credentials.iter().map(|credentials| (CLIENT_CERT, credentials.pem())));
        command.env("PLUGIN_MIN_PORT", "10000").env("PLUGIN_MAX_PORT", "25000");
        let (process, stdout) =
            PluginProcess::start(command).context(format!("can't start {name}"))?;

        let problem = match timeout(how.timeout, connect(stdout, credentials.as_ref())).await {
            Ok(Ok((client, protocol))) => {
                return Ok(Plugin { client, protocol, host: Host::Child(process) });
            }
            Ok(Err(error)) => format!("{error:#}"),
            Err(_) => {
                format!("it was still silent after {} s; {}", how.timeout.as_secs(), how.if_slow)
            }
        };
        process.kill().await;
        let said = process.last_words().await;
        bail!("{name} did not complete the plugin handshake: {problem}{said}")
    }

    /// Connects to a provider that this process serves on `stream`. Shutting it down awaits `finish`.
    pub async fn in_process(
        stream: Box<dyn Stream>,
        finish: BoxFuture<'static, ()>,
    ) -> Result<Plugin> {
        let client = RawClient::over(stream).await.context("HTTP/2 failed")?;
        Ok(Plugin { client, protocol: 6, host: Host::Here(finish.shared()) })
    }

    /// The protocol that the provider chose: 5 or 6.
    pub fn protocol(&self) -> u32 {
        self.protocol
    }

    /// Passes a call on exactly as it is.
    pub async fn forward(&self, path: &str, request: Bytes) -> Result<Replies, Status> {
        self.client.stream(path, request).await
    }

    /// Makes the call that protocol 6 names `name`, and gives its one reply exactly as it is.
    pub async fn unary(&self, name: &str, request: Bytes) -> Result<Bytes, Status> {
        self.client.unary(&rpc::path(name, self.protocol), request).await
    }

    /// Readies a new process of a provider, if it expects to be asked for its schema first.
    pub async fn prime(&self, capabilities: Option<ServerCapabilities>) -> Result<()> {
        let is_optional = capabilities.is_some_and(|can| can.get_provider_schema_optional);
        if is_optional { Ok(()) } else { self.call(GET_SCHEMA, ()).await }
    }

    /// Makes a call that has one reply, and decodes that.
    pub async fn call<R: Message + Default>(&self, name: &str, request: impl Message) -> Result<R> {
        match self.unary(name, request.encode_to_vec().into()).await {
            Ok(reply) => R::decode(reply).context(format!("the reply to {name} is malformed")),
            Err(status) => Err(self.failure(name, &status).await),
        }
    }

    /// The error for a call that ended with `status`, and the crash that explains it.
    pub async fn failure(&self, name: &str, status: &Status) -> Error {
        let (code, message, crash) = (status.code(), status.message(), self.crash().await);
        anyhow!("{name} failed with {code:?}: {message}{crash}")
    }

    /// How the process ended and what it last wrote, or nothing if it still runs.
    pub async fn crash(&self) -> String {
        let Host::Child(process) = &self.host else { return String::new() };
        match timeout(TIME_TO_DIE, process.exit()).await {
            Ok(Some(status)) => {
                format!("\nThe provider ended ({status}).{}", process.last_words().await)
            }
            _ => String::new(),
        }
    }

    /// Asks the provider to exit, and kills it if it doesn't.
    pub async fn shut_down(&self) {
        let process = match &self.host {
            Host::Child(process) => process,
            Host::Here(finish) => return finish.clone().await,
        };
        // Go providers exit before they reply.
        let exit = async {
            _ = self.client.unary(SHUTDOWN, Bytes::new()).await;
            process.exit().await
        };
        if timeout(EXIT_GRACE, exit).await.is_err() {
            process.kill().await;
        }
    }
}

async fn connect(
    stdout: ChildStdout,
    credentials: Option<&Credentials>,
) -> Result<(RawClient, u32)> {
    let mut stdout = BufReader::new(stdout);
    let line = next_line(&mut stdout, LONGEST_HANDSHAKE).await;
    let line = line.context("it ended with nothing on stdout")?;
    let Ok(Handshake { protocol, address, certificate }) = line.parse() else {
        let start: String = line.chars().take(200).collect();
        bail!("its first line is {start:?}, where one like \"1|6|unix|…\" was expected");
    };
    if !matches!(protocol, 5 | 6) {
        bail!("it speaks protocol {protocol}, and terrashim 5 and 6");
    }
    tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });

    let mut stream =
        address.connect().await.context(format!("can't reach {}", address.parts().1))?;
    if let (Some(credentials), Some(certificate)) = (credentials, certificate) {
        stream = credentials.connect(stream, &certificate).await.context("TLS failed")?;
    }
    let client = RawClient::over(stream).await.context("HTTP/2 failed")?;
    // Any answer will do: it shows that a gRPC server is there.
    _ = client.unary(HEALTH_CHECK, Bytes::new()).await;
    tokio::spawn(follow_stdio(client.clone()));
    Ok((client, protocol))
}

/// A piece of what a Go provider prints.
#[derive(Message)]
struct StdioData {
    #[prost(bytes = "bytes", tag = "2")]
    data: Bytes,
}

/// A Go provider sends what it prints through a stream, and would block if nobody read that.
async fn follow_stdio(client: RawClient) {
    let Ok(mut pieces) = client.stream(STREAM_STDIO, Bytes::new()).await else { return };
    while let Some(Ok(piece)) = pieces.next().await {
        let printed = StdioData::decode(piece).unwrap_or_default().data;
        String::from_utf8_lossy(&printed).lines().for_each(logs::pass_on);
    }
}
