//! One running provider, started and called as an engine does it.

use std::{collections::VecDeque, process::Stdio, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use futures_util::{
    FutureExt, StreamExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use prost::Message;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    process::{Child, Command},
    task::JoinHandle,
    time::timeout,
};

use super::rpc;
use crate::protocol::{
    HEALTH_CHECK, SHUTDOWN,
    grpc::{Client, Replies, Status},
    handshake::{CLIENT_CERT, COOKIE, Handshake, Stream, VERSIONS},
    tls::Credentials,
};

/// How long an engine waits for a provider to exit before it kills it.
const EXIT_GRACE: Duration = Duration::from_secs(2);
const LONGEST_LINE: u64 = 64 << 10;
const LINES_KEPT: usize = 12;

/// A connection to a provider.
pub struct Plugin {
    client: Client,
    protocol: u32,
    host: Host,
}

enum Host {
    Child(Box<PluginProcess>),
    Here(Shared<BoxFuture<'static, ()>>),
}

struct PluginProcess {
    child: tokio::sync::Mutex<Child>,
    last_words: Arc<Mutex<VecDeque<String>>>,
    listening: Mutex<Option<JoinHandle<()>>>,
}

impl Plugin {
    /// Starts `command`, and connects to it over mutual TLS within `patience`.
    pub async fn launch(mut command: Command, patience: Duration) -> Result<Plugin> {
        let name = command.as_std().get_program().display().to_string();
        let credentials = Credentials::generate().context("can't make a certificate")?;
        command.env(COOKIE.0, COOKIE.1).env(VERSIONS, "5,6").env(CLIENT_CERT, credentials.pem());
        command.env("PLUGIN_MIN_PORT", "10000").env("PLUGIN_MAX_PORT", "25000");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            command.kill_on_drop(true).spawn().context(format!("can't start {name}"))?;
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            bail!("can't read the output of {name}");
        };
        let last_words = Arc::<Mutex<VecDeque<String>>>::default();
        let listening = Mutex::new(Some(tokio::spawn(keep_last_lines(stderr, last_words.clone()))));
        let process = PluginProcess { child: child.into(), last_words, listening };

        let problem = match timeout(patience, connect(stdout, &credentials)).await {
            Ok(Ok((client, protocol))) => {
                return Ok(Plugin { client, protocol, host: Host::Child(process.into()) });
            }
            Ok(Err(error)) => format!("{error:#}"),
            Err(_) => format!(
                "it was still silent after {} s; if it is only slow, raise --start-timeout",
                patience.as_secs()
            ),
        };
        _ = process.child.lock().await.start_kill();
        let said = process.last_words().await;
        Err(anyhow!("{name} did not complete the plugin handshake: {problem}{said}"))
    }

    /// Connects to a provider that this process serves on `stream`. Shutting it down awaits `finish`.
    pub async fn in_process(
        stream: Box<dyn Stream>,
        finish: BoxFuture<'static, ()>,
    ) -> Result<Plugin> {
        let client = Client::over(stream).await.context("HTTP/2 failed")?;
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

    /// Makes the call that protocol 6 names `name`, and gives its replies in protocol 6.
    pub async fn stream(&self, name: &str, request: Bytes) -> Result<Replies, Status> {
        let (name, protocol) = (name.to_owned(), self.protocol);
        let replies = self.forward(&rpc::path(&name, protocol), request).await?;
        let upgrade = move |reply: Result<Bytes, Status>| {
            rpc::upgrade_reply(&name, protocol, reply?)
                .map_err(|error| Status::internal(format!("{error:#}")))
        };
        Ok(replies.map(upgrade).boxed())
    }

    /// Makes a call that has one reply.
    pub async fn call<R: Message + Default>(&self, name: &str, request: impl Message) -> Result<R> {
        let reply = async {
            let reply = self.stream(name, request.encode_to_vec().into()).await?.next().await;
            reply.unwrap_or_else(|| Err(Status::internal("the call ended with no reply")))
        };
        match reply.await {
            Ok(reply) => R::decode(reply).context(format!("the reply to {name} is malformed")),
            Err(status) => {
                let (code, message, crash) = (status.code(), status.message(), self.crash().await);
                Err(anyhow!("{name} failed with {code:?}: {message}{crash}"))
            }
        }
    }

    /// How the process ended and what it last wrote, or nothing if it still runs.
    pub async fn crash(&self) -> String {
        let Host::Child(process) = &self.host else { return String::new() };
        let exit = async { process.child.lock().await.wait().await };
        match timeout(Duration::from_millis(200), exit).await {
            Ok(Ok(status)) => {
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
        let mut child = process.child.lock().await;
        // Go providers exit before they reply.
        let exit = async {
            _ = self.client.unary(SHUTDOWN, Bytes::new()).await;
            child.wait().await
        };
        if timeout(EXIT_GRACE, exit).await.is_err() {
            _ = child.kill().await;
        }
    }
}

impl PluginProcess {
    async fn last_words(&self) -> String {
        let listening = self.listening.lock().take();
        if let Some(listening) = listening {
            // A child of the provider may hold the pipe open.
            _ = timeout(Duration::from_millis(200), listening).await;
        }
        let quoted: String =
            self.last_words.lock().iter().map(|line| format!("\n  {line}")).collect();
        if quoted.is_empty() { quoted } else { format!("\nIt wrote on stderr:{quoted}") }
    }
}

async fn next_line(input: &mut BufReader<impl AsyncRead + Unpin>) -> Option<String> {
    let mut line = Vec::new();
    let length = input.take(LONGEST_LINE).read_until(b'\n', &mut line).await.ok()?;
    (length > 0).then(|| String::from_utf8_lossy(&line).trim_end().to_owned())
}

async fn connect(
    stdout: tokio::process::ChildStdout,
    credentials: &Credentials,
) -> Result<(Client, u32)> {
    let mut stdout = BufReader::new(stdout);
    let line = next_line(&mut stdout).await.ok_or(anyhow!("it ended with nothing on stdout"))?;
    let handshake: Handshake = line.parse().map_err(|()| {
        let start: String = line.chars().take(200).collect();
        anyhow!("its first line is {start:?}, where one like \"1|6|unix|…\" is due")
    })?;
    let Handshake { protocol: protocol @ (5 | 6), address, certificate } = handshake else {
        let protocol = handshake.protocol;
        bail!("it speaks protocol {protocol}, and terrashim 5 and 6");
    };
    tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });

    let mut stream =
        address.connect().await.context(format!("can't reach {}", address.parts().1))?;
    if let Some(certificate) = certificate {
        stream = credentials.connect(stream, &certificate).await.context("TLS failed")?;
    }
    let client = Client::over(stream).await.context("HTTP/2 failed")?;
    // Any answer will do: it shows that a gRPC server is there.
    _ = client.unary(HEALTH_CHECK, Bytes::new()).await;
    Ok((client, protocol))
}

/// Keeps what explains a crash: the start of a Go panic, or else the last lines that aren't logs.
async fn keep_last_lines(stderr: tokio::process::ChildStderr, kept: Arc<Mutex<VecDeque<String>>>) {
    let is_logging = std::env::var_os("TF_LOG").is_some_and(|level| !level.is_empty());
    let (mut stderr, mut has_panicked) = (BufReader::new(stderr), false);
    while let Some(line) = next_line(&mut stderr).await {
        if is_logging {
            eprintln!("{line}");
        }
        let mut kept = kept.lock();
        if !has_panicked && line.starts_with("panic: ") {
            has_panicked = true;
            kept.clear();
        }
        if line.starts_with("{\"@") || (has_panicked && kept.len() == LINES_KEPT) {
            continue;
        }
        if kept.len() == LINES_KEPT {
            kept.pop_front();
        }
        kept.push_back(line.chars().take(300).collect());
    }
}
