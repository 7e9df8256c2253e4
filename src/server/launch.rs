//! Serving the one engine that started this process.

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use tokio_rustls::TlsAcceptor;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::Level;

use super::{Connection, Server, logs};
use crate::protocol::{
    grpc,
    handshake::{CLIENT_CERT, Handshake, Listener, Stream, VERSIONS},
    tls::Credentials,
};

const PROTOCOL: u32 = 6;
/// How long the reply to Shutdown may take to leave.
const TIME_TO_HANG_UP: Duration = Duration::from_millis(100);

/// Serves until the engine is done or gone.
pub(super) fn serve(server: Arc<Server>) -> ExitCode {
    logs::start(Level::WARN);
    let served = super::runtime().and_then(|runtime| {
        let served = runtime.block_on(run(server));
        runtime.shutdown_background();
        served
    });
    served.map_or_else(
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

    let (connections, closing) = (TaskTracker::new(), CancellationToken::new());
    let accept = async {
        loop {
            let stream = listener.accept().await?;
            connections.spawn(attend(stream, acceptor.clone(), server.clone(), closing.clone()));
        }
    };
    let ended = tokio::select! {
        failed = accept => failed,
        () = server.dismissed.cancelled() => Ok(()),
        () = abandoned => Ok(()),
    };
    drop(listener);
    server.finish().await;
    closing.cancel();
    connections.close();
    _ = tokio::time::timeout(TIME_TO_HANG_UP, connections.wait()).await;
    ended
}

async fn attend(
    stream: Box<dyn Stream>,
    tls: Option<TlsAcceptor>,
    server: Arc<Server>,
    closing: CancellationToken,
) {
    let stream: Box<dyn Stream> = match tls {
        None => stream,
        Some(tls) => match tls.accept(stream).await {
            Ok(secured) => Box::new(secured),
            Err(error) => return tracing::error!("the TLS handshake failed: {error}"),
        },
    };
    if let Err(error) = grpc::serve(stream, Connection::new(server), &closing).await {
        tracing::debug!("the connection ended: {error}");
    }
}

/// Ends when the engine has died, or on SIGTERM. Ctrl-C is ignored from here on: the engine handles it.
#[cfg(unix)]
fn abandoned() -> io::Result<impl Future<Output = ()>> {
    use std::os::unix::process::parent_id;

    use tokio::signal::unix::{SignalKind, signal};
    _ = signal(SignalKind::interrupt())?;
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
