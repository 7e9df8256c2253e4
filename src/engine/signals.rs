//! The signals that this process gets, and whether its whole group got them too.

use std::{io, process::Stdio, time::Duration};

use futures_util::{FutureExt, future::select_all};
use nix::sys::signal::Signal;
use tokio::{
    process::{Child, Command},
    signal::unix::{self, SignalKind},
};

/// A service manager signals a group's processes one after another.
const TIME_TO_REACH_ALL: Duration = Duration::from_millis(100);
/// Succeeds when its input closes, unless a signal has come first.
const WITNESS: &str = "trap 'exit 1' INT TERM HUP QUIT; read -r _; exit 0";

/// Signals that no longer end this process.
#[derive(Default)]
pub(super) struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    pub fn catch(&mut self, signals: &[Signal]) -> io::Result<()> {
        for &signal in signals {
            self.0.push((signal, unix::signal(SignalKind::from_raw(signal as i32))?));
        }
        Ok(())
    }

    pub async fn next(&mut self) -> Signal {
        let arrivals = self.0.iter_mut().map(|(signal, stream)| {
            let signal = *signal;
            Box::pin(stream.recv().map(move |_| signal))
        });
        select_all(arrivals).await.0
    }

    /// Drops a repeat of `signal` that has come already.
    pub fn forget_pending(&mut self, signal: Signal) {
        for (_, stream) in self.0.iter_mut().filter(|(own, _)| *own == signal) {
            stream.recv().now_or_never();
        }
    }
}

/// An idle shell in this process's group. A signal doesn't tell whom else it was sent to, but one
/// that was sent to the group ends this shell too.
pub(super) struct Witness(io::Result<Child>);

impl Witness {
    pub fn start() -> Witness {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WITNESS]).stdin(Stdio::piped());
        Witness(shell.stdout(Stdio::null()).stderr(Stdio::null()).spawn())
    }

    /// Whether it got the `signal` that this process has just got.
    pub async fn saw(self, signal: Signal) -> bool {
        // On a system with no shell, all but SIGTERM are taken to come from the terminal.
        let Ok(mut shell) = self.0 else { return signal != Signal::SIGTERM };
        tokio::time::sleep(TIME_TO_REACH_ALL).await;
        // Waiting closes its input.
        !shell.wait().await.is_ok_and(|status| status.success())
    }
}
