//! Serving the one engine that started this process.

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use tokio_rustls::TlsAcceptor;
use tracing::Level;

use super::{Server, logs};
use crate::protocol::{
    handshake::{CLIENT_CERT, Handshake, Listener, Stream, VERSIONS},
    tls::Credentials,
};

pub(super) const PROTOCOL: u32 = 6;

/// Serves until the engine is done or gone.
pub(super) fn serve(server: Arc<Server>) -> ExitCode {
    logs::start(Level::WARN);
    super::run_to_end(run(server)).map_or_else(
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
    let abandoned = abandoned()?;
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
            server.connections.spawn(attend(stream, acceptor.clone(), server.clone()));
        }
    };
    let ended = tokio::select! {
        failed = accept => failed,
        () = server.dismissed.cancelled() => Ok(()),
        () = abandoned => Ok(()),
    };
    drop(listener);
    server.finish().await;
    ended
}

async fn attend(stream: Box<dyn Stream>, tls: Option<TlsAcceptor>, server: Arc<Server>) {
    let stream: Box<dyn Stream> = match tls {
        None => stream,
        Some(tls) => match tls.accept(stream).await {
            Ok(secured) => Box::new(secured),
            Err(error) => return tracing::error!("the TLS handshake failed: {error}"),
        },
    };
    server.serve_connection(stream).await;
}

/// Ends when the engine has died, or on SIGTERM. Ctrl-C and a closed terminal are ignored from here
/// on: they reach the engine too, and a mutation must outlive it.
#[cfg(unix)]
fn abandoned() -> io::Result<impl Future<Output = ()>> {
    use std::os::unix::process::parent_id;

    use tokio::signal::unix::{SignalKind, signal};
    _ = (signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?);
    let (mut terminate, engine) = (signal(SignalKind::terminate())?, parent_id());
    Ok(async move {
        let pause = Duration::from_millis(250);
        while parent_id() == engine && tokio::time::timeout(pause, terminate.recv()).await.is_err()
        {
        }
    })
}

#[cfg(windows)]
fn abandoned() -> io::Result<impl Future<Output = ()>> {
    let mut interrupts = tokio::signal::windows::ctrl_c()?;
    Ok(async move { while interrupts.recv().await.is_some() {} })
}
