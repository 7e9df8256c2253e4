//! Ctrl-C, SIGTERM and a closed terminal, which must not end a process while it holds real objects.

use std::io;

use tokio_util::sync::CancellationToken;

/// The requests to stop. By default none ever comes.
#[derive(Clone, Default)]
pub struct Interrupts {
    /// The first: finish the call in flight, and tidy up.
    pub stop: CancellationToken,
    /// The second: wait no longer.
    pub abort: CancellationToken,
}

impl Interrupts {
    /// Listens for the signals, which from now on don't end the process.
    pub fn catch() -> io::Result<Interrupts> {
        #[cfg(unix)]
        let (mut ctrl_c, mut terminate) = {
            use tokio::signal::unix::{SignalKind, signal};
            // SIGHUP is no request to stop: the process may have been started under nohup.
            _ = signal(SignalKind::hangup())?;
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        #[cfg(windows)]
        let (mut ctrl_c, mut terminate) =
            (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);

        let interrupts = Interrupts::default();
        let Interrupts { stop, abort } = interrupts.clone();
        tokio::spawn(async move {
            for token in [stop, abort] {
                tokio::select! {
                    _ = ctrl_c.recv() => token.cancel(),
                    _ = terminate.recv() => token.cancel(),
                }
            }
        });
        Ok(interrupts)
    }
}
