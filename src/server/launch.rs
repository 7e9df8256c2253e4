//! Serving the one engine that started this process.

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
};

use tokio_rustls::TlsAcceptor;
use tracing::Level;

use super::{Server, logs, runtime::run_to_end};
use crate::protocol::{
    handshake::{CLIENT_CERT, Handshake, VERSIONS},
    net::{Listener, Stream},
    tls::Credentials,
};

pub(super) const PROTOCOL: u32 = 6;

/// Serves until the engine is done or gone.
pub(super) fn serve(server: Arc<Server>) -> ExitCode {
    logs::start(Level::WARN);
    run_to_end(run(server)).map_or_else(
        |error| {
            tracing::error!("the provider can't be served: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn run(server: Arc<Server>) -> io::Result<()> {
    if env::var(VERSIONS)
        .is_ok_and(|versions| !versions.split(',').any(|v| v.trim().parse() == Ok(PROTOCOL)))
    {
        return Err(io::Error::other(
            "it needs protocol 6: use OpenTofu, or Terraform 1.0 or later",
        ));
    }
    let engine = Engine::of_this_process();
    let abandoned = engine.abandons()?;
    let (acceptor, certificate) = match env::var(CLIENT_CERT) {
        Ok(client) if !client.is_empty() => {
            let credentials = Credentials::generate()?;
            (Some(credentials.acceptor(&client)?), Some(credentials.der()))
        }
        _ => (None, None),
    };
    let (listener, address) = Listener::private().await?;
    writeln!(io::stdout(), "{}", Handshake { protocol: PROTOCOL, address, certificate })?;

    let accept = async {
        loop {
            let stream = listener.accept().await?;
            server.connections.spawn(secure_and_serve(stream, acceptor.clone(), server.clone()));
        }
    };
    let ended = tokio::select! {
        failed = accept => failed,
        () = server.shutdown_requested.cancelled() => Ok(()),
        () = abandoned => Ok(()),
    };
    drop(listener);
    let note_if_engine_died = || {
        if engine.is_gone() && !server.shutdown_requested.is_cancelled() {
            server.unclaimed.engine_died();
        }
    };
    // At once, since the mutations may take long, and again for an engine that dies meanwhile.
    note_if_engine_died();
    server.finish().await;
    note_if_engine_died();
    ended
}

async fn secure_and_serve(stream: Box<dyn Stream>, tls: Option<TlsAcceptor>, server: Arc<Server>) {
    let stream: Box<dyn Stream> = match tls {
        None => stream,
        Some(tls) => match tls.accept(stream).await {
            Ok(secured) => Box::new(secured),
            Err(error) => return tracing::error!("the TLS handshake failed: {error}"),
        },
    };
    server.serve_connection(stream).await;
}

/// The process that started this one.
#[derive(Clone, Copy)]
struct Engine {
    #[cfg(unix)]
    pid: u32,
}

#[cfg(unix)]
impl Engine {
    fn of_this_process() -> Engine {
        Engine { pid: std::os::unix::process::parent_id() }
    }

    fn is_gone(self) -> bool {
        std::os::unix::process::parent_id() != self.pid
    }

    /// Ends when the engine has died, or on SIGTERM. Ctrl-C and a closed terminal are ignored from
    /// here on: they reach the engine too, and a mutation must outlive it.
    fn abandons(self) -> io::Result<impl Future<Output = ()>> {
        use tokio::signal::unix::{SignalKind, signal};
        _ = (signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?);
        let mut terminate = signal(SignalKind::terminate())?;
        Ok(async move {
            while !self.is_gone() {
                tokio::select! {
                    _ = terminate.recv() => break,
                    () = tokio::time::sleep(std::time::Duration::from_millis(250)) => {}
                }
            }
        })
    }
}

#[cfg(windows)]
impl Engine {
    fn of_this_process() -> Engine {
        Engine {}
    }

    fn is_gone(self) -> bool {
        false
    }

    fn abandons(self) -> io::Result<impl Future<Output = ()>> {
        let mut interrupts = tokio::signal::windows::ctrl_c()?;
        Ok(async move { while interrupts.recv().await.is_some() {} })
    }
}
