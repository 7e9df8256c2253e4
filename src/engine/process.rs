//! The engine as a child process.

use std::{io, process::ExitStatus};

use tokio::process::{Child, Command};

/// Waits for the engine. Ctrl-C reaches it from the terminal, and is its own to handle.
pub async fn wait_for(mut engine: Command) -> io::Result<ExitStatus> {
    #[cfg(unix)]
    {
        use nix::{sys::signal, unistd::Pid};
        use tokio::signal::unix::{SignalKind, signal as listen};
        let _interrupt = listen(SignalKind::interrupt())?;
        let mut terminate = listen(SignalKind::terminate())?;
        let mut child: Child = engine.spawn()?;
        loop {
            tokio::select! {
                status = child.wait() => return status,
                _ = terminate.recv() => if let Some(id) = child.id() {
                    _ = signal::kill(Pid::from_raw(id.cast_signed()), signal::SIGTERM);
                },
            }
        }
    }
    #[cfg(windows)]
    {
        let _interrupt = tokio::signal::windows::ctrl_c()?;
        let mut child: Child = engine.spawn()?;
        child.wait().await
    }
}

/// The status that a shell would report.
pub fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    let code =
        status.code().or(std::os::unix::process::ExitStatusExt::signal(&status).map(|s| 128 + s));
    #[cfg(not(unix))]
    let code = status.code();
    code.and_then(|code| code.try_into().ok()).unwrap_or(1)
}
