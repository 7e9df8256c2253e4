//! A provider's process: what it writes on stderr, and how it ends.

use std::{
    io,
    process::{ExitStatus, Stdio},
    sync::Arc,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use tokio::{
    io::BufReader,
    process::{Child, ChildStderr, ChildStdout, Command},
    time::timeout,
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::logs;
use crate::handler::tail::{LAST_WORDS, Tail, next_line};

/// A provider's log has whole HTTP bodies in it.
const LONGEST_LINE: usize = 1 << 20;
const LONGEST_LINE_KEPT: usize = 300;
/// A Go panic has its cause at the top.
const PANIC_LINES_KEPT: usize = 16;

/// Waits for its input to close, which no way of dying prevents, and then ends the process `$0`.
const WATCHDOG: &str = "trap '' INT TERM HUP; read -r _; kill \"$0\"; \
    for _ in 1 2 3 4 5 6 7 8 9 10; do sleep 1; kill -0 \"$0\" || exit; done; kill -s KILL \"$0\"";

/// A running provider. It ends when this is dropped, and also when terrashim is killed.
pub(super) struct PluginProcess {
    exit: Shared<BoxFuture<'static, Option<ExitStatus>>>,
    kill: CancellationToken,
    stderr_closed: CancellationToken,
    last_words: Arc<Mutex<Tail>>,
}

impl PluginProcess {
    /// Starts `command` in this process group and with this input, as an engine does, so that it
    /// can still prompt.
    pub fn start(mut command: Command) -> io::Result<(PluginProcess, ChildStdout)> {
        command.stdin(Stdio::inherit()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn()?;
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (kill, stderr_closed) = (CancellationToken::new(), CancellationToken::new());
        let last_words = Arc::<Mutex<Tail>>::default();
        tokio::spawn(follow(stderr, last_words.clone(), stderr_closed.clone().drop_guard()));
        let watchdog = child.id().and_then(start_watchdog);
        let exit = tokio::spawn(wait(child, watchdog, kill.clone())).map(|waited| waited.ok()?);
        let exit = exit.boxed().shared();
        Ok((PluginProcess { exit, kill, stderr_closed, last_words }, stdout))
    }

    /// Waits for it to end.
    pub async fn exit(&self) -> Option<ExitStatus> {
        self.exit.clone().await
    }

    pub async fn kill(&self) {
        self.kill.cancel();
        self.exit().await;
    }

    /// What explains its end, as a paragraph to add to a message.
    pub async fn last_words(&self) -> String {
        _ = timeout(LAST_WORDS, self.stderr_closed.cancelled()).await;
        let quoted: String =
            self.last_words.lock().lines().map(|line| format!("\n  {line}")).collect();
        if quoted.is_empty() { quoted } else { format!("\nIt wrote on stderr:{quoted}") }
    }
}

impl Drop for PluginProcess {
    fn drop(&mut self) {
        self.kill.cancel();
    }
}

/// There is none on a system with no shell.
fn start_watchdog(provider: u32) -> Option<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", WATCHDOG, &provider.to_string()]).kill_on_drop(true);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

async fn wait(
    mut child: Child,
    watchdog: Option<Child>,
    kill: CancellationToken,
) -> Option<ExitStatus> {
    if kill.run_until_cancelled(child.wait()).await.is_none() {
        _ = child.start_kill();
    }
    let status = child.wait().await.ok();
    // It must not outlive the provider, whose process ID may go to another. Waiting for it would
    // close its input, so the signal comes first.
    if let Some(mut watchdog) = watchdog {
        _ = watchdog.kill().await;
    }
    status
}

/// Keeps what explains a crash: the start of a Go panic, or else the last lines that aren't logs.
async fn follow(stderr: ChildStderr, kept: Arc<Mutex<Tail>>, _closed: DropGuard) {
    let mut stderr = BufReader::new(stderr);
    let (mut has_panicked, mut room) = (false, usize::MAX);
    while let Some(line) = next_line(&mut stderr, LONGEST_LINE).await {
        logs::pass_on(&line);
        if !has_panicked && (line.starts_with("panic: ") || line.starts_with("fatal error: ")) {
            (has_panicked, room) = (true, PANIC_LINES_KEPT);
            *kept.lock() = Tail::default();
        }
        if room > 0 && !line.starts_with("{\"@") {
            room -= 1;
            kept.lock().push(line.chars().take(LONGEST_LINE_KEPT).collect());
        }
    }
}
