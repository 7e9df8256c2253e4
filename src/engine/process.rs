//! The engine as a child process.

use std::{ffi::OsStr, io, process::ExitStatus};

use anyhow::{Error, Result, anyhow};
use tokio::process::Command;

/// Runs the engine to its end, and gives its exit status.
pub async fn run(engine: Command) -> Result<u8> {
    let program = engine.as_std().get_program().to_owned();
    wait_for(engine).await.map(exit_code).map_err(|error| cant_run(&program, error))
}

/// The error for an engine that did not start.
pub fn cant_run(program: &OsStr, error: io::Error) -> Error {
    anyhow!("can't run {}: {error}; install it, or give its path", program.display())
}

/// Waits for the engine, which gets each signal once, whether it was sent to this process or to
/// the group that they share. A second one would make it exit in the middle of a create.
#[cfg(unix)]
async fn wait_for(mut engine: Command) -> io::Result<ExitStatus> {
    use nix::{
        sys::signal::{Signal, kill},
        unistd::Pid,
    };

    use super::signals::{Signals, Witness};

    let mut signals = Signals::default();
    signals.catch(&[Signal::SIGINT, Signal::SIGTERM])?;
    let mut child = engine.spawn()?;
    // Only now, so that the engine still ignores them if this process did, as under nohup.
    signals.catch(&[Signal::SIGHUP, Signal::SIGQUIT])?;
    let pid = child.id().map(|id| Pid::from_raw(id.cast_signed()));
    let relaying = async {
        loop {
            let witness = Witness::start();
            let signal = signals.next().await;
            if witness.saw(signal).await {
                // `timeout` signals first its child and then the group.
                signals.forget_pending(signal);
            } else if let Some(pid) = pid {
                _ = kill(pid, signal);
            }
        }
    };
    // The engine is reaped only as the relaying ends, so its ID can't have gone to another process.
    tokio::select! {
        status = child.wait() => status,
        never = relaying => never,
    }
}

/// Waits for the engine. Ctrl-C reaches it from the console, and is its own to handle.
#[cfg(windows)]
async fn wait_for(mut engine: Command) -> io::Result<ExitStatus> {
    let _interrupt = tokio::signal::windows::ctrl_c()?;
    engine.spawn()?.wait().await
}

/// The status that a shell would report.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    let code =
        status.code().or(std::os::unix::process::ExitStatusExt::signal(&status).map(|s| 128 + s));
    #[cfg(not(unix))]
    let code = status.code();
    code.and_then(|code| code.try_into().ok()).unwrap_or(1)
}
