//! A provider process, launched as an engine launches it, and what it has cost so far.

use std::{
    fs,
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use bytes::Bytes;
use nix::{time::clock_getcpuclockid, unistd::Pid};
use terrashim::__bench::{
    RawClient,
    handshake::{CLIENT_CERT, COOKIE, Handshake, VERSIONS},
    tls::Credentials,
};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

/// What turns the Go framework's logging off.
pub const QUIET: [(&str, &str); 4] = [
    ("TF_LOG_SDK", "off"),
    ("TF_LOG_SDK_PROTO", "off"),
    ("TF_LOG_SDK_FRAMEWORK", "off"),
    ("TF_LOG_PROVIDER_BENCH", "off"),
];

pub struct Plugin {
    child: Child,
    client: RawClient,
    started: Instant,
    /// The major version of the protocol that it speaks.
    pub protocol: u32,
    /// The encoded reply to `GetProviderSchema`, once that has been asked for.
    pub schema: Bytes,
    /// From exec to that reply.
    pub start_time: Duration,
}

impl Plugin {
    pub async fn launch(program: &Path, variables: &[(&str, &str)], tls: bool) -> Plugin {
        let mut command = Command::new(program);
        command.envs(variables.iter().copied());
        let mut plugin = Plugin::connect(command, tls).await;
        plugin.ask_for_schema().await;
        plugin
    }

    /// Starts a plugin, and makes no call yet.
    pub async fn connect(mut command: Command, tls: bool) -> Plugin {
        let credentials = Credentials::generate().unwrap();
        command.env_remove("TF_LOG").envs(QUIET);
        command
            .env(COOKIE.0, COOKIE.1)
            .env(VERSIONS, "5,6")
            .envs(tls.then(|| (CLIENT_CERT, credentials.pem())));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true);

        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).await.unwrap();
        let handshake: Handshake = line.parse().expect("the provider gave no handshake");
        let mut stream = handshake.address.connect().await.unwrap();
        if let Some(certificate) = &handshake.certificate {
            stream = credentials.connect(stream, certificate).await.unwrap();
        }
        let client = RawClient::over(stream).await.unwrap();
        let (protocol, schema, start_time) = (handshake.protocol, Bytes::new(), Duration::ZERO);
        Plugin { child, client, started, protocol, schema, start_time }
    }

    pub async fn ask_for_schema(&mut self) {
        let path = match self.protocol {
            5 => "/tfplugin5.Provider/GetSchema",
            _ => "/tfplugin6.Provider/GetProviderSchema",
        };
        self.schema = self.call(path, &Bytes::new()).await;
        self.start_time = self.started.elapsed();
    }

    pub async fn call(&self, path: &str, request: &Bytes) -> Bytes {
        self.client.unary(path, request.clone()).await.unwrap()
    }

    fn pid(&self) -> u32 {
        self.child.id().unwrap()
    }

    /// The CPU seconds of the process and of its live children.
    pub fn cpu(&self) -> f64 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.pid())).unwrap().flatten();
        let children: String =
            threads.flat_map(|t| fs::read_to_string(t.path().join("children"))).collect();
        let family =
            children.split_whitespace().map(|pid| pid.parse().unwrap()).chain([self.pid()]);
        family.map(cpu_of).sum()
    }

    /// The most bytes that the process has had in memory.
    pub fn peak_memory(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0
    }

    pub async fn shut_down(mut self) {
        // A Go provider exits before it replies.
        _ = self.client.unary("/plugin.GRPCController/Shutdown", Bytes::new()).await;
        self.child.wait().await.unwrap();
    }
}

/// The CPU seconds of one process, without its children's.
pub fn cpu_of(pid: u32) -> f64 {
    let clock = clock_getcpuclockid(Pid::from_raw(pid as i32)).unwrap();
    Duration::from(clock.now().unwrap()).as_secs_f64()
}
