//! A long-lived provider that engines attach to through `TF_REATTACH_PROVIDERS`.

mod options;
mod probe;
mod scrape;
#[cfg(unix)]
mod socket;

use std::{
    convert::Infallible,
    ffi::OsString,
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

pub use options::FLAGS;
pub use probe::probe;
use tokio::net::TcpListener;
use tracing::Level;

use self::options::Options;
use super::{Interrupts, Mode, Server, launch::PROTOCOL, logs};
use crate::{
    protocol::handshake::{Address, Listener, Stream},
    provider::Pipeline,
};

const WRONG_CALL: u8 = 2;

/// The whole of `serve`. The provider is loaded only once the flags are known to be right.
pub fn serve(flags: &[OsString], load: impl FnOnce() -> Result<Pipeline, String>) -> ExitCode {
    if flags.iter().any(|flag| flag == "--help" || flag == "-h") {
        return print(&options::usage());
    }
    let options = match Options::parse(flags) {
        Ok(options) => options,
        Err(fault) => return fail(WRONG_CALL, fault),
    };
    let pipeline = match load() {
        Ok(pipeline) => pipeline,
        Err(faults) => return fail(1, faults),
    };
    logs::start(Level::INFO);
    let source = pipeline.schema().source.clone();
    let served =
        super::run_to_end(run(Server::with_mode(Ok(pipeline), Mode::Sidecar), source, options));
    served.map_or_else(|error| fail(1, error), |()| ExitCode::SUCCESS)
}

fn print(text: &str) -> ExitCode {
    io::stdout().write_all(text.as_bytes()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn fail(status: u8, error: impl Display) -> ExitCode {
    _ = writeln!(io::stderr(), "error: {}", error.to_string().trim_end());
    status.into()
}

async fn run(server: Arc<Server>, source: String, options: Options) -> io::Result<()> {
    let interrupts = Interrupts::catch()?;
    let cannot_listen = |address: &Address| {
        let place = address.parts().1;
        move |error| io::Error::other(format!("can't listen on {place}: {error}"))
    };
    let endpoint = Endpoint::open(&options.listen, options.socket_group.as_deref()).await;
    let endpoint = endpoint.map_err(cannot_listen(&options.listen))?;
    if let Some(address) = options.metrics.map(Address::Tcp) {
        let metrics = Endpoint::open(&address, None).await.map_err(cannot_listen(&address))?;
        tracing::info!("metrics are at http://{}/metrics", metrics.address.parts().1);
        tokio::spawn(scrape::serve(metrics.listener, server.clone()));
    }
    tracing::info!("serving {source} on {}", endpoint.address.parts().1);
    let entry = endpoint.address.reattach_entry(PROTOCOL, options.pid);
    writeln!(io::stdout(), "{}", serde_json::json!({ source: entry }))?;

    // It listens to the end, so that probes and engines hear that it is shutting down.
    let accepting = async {
        loop {
            server
                .connections
                .spawn(server.clone().serve_connection(accept(&endpoint.listener).await));
        }
    };
    let ending = async {
        interrupts.stop.cancelled().await;
        let hurrying = async {
            interrupts.abort.cancelled().await;
            server.hurried.cancel();
            std::future::pending().await
        };
        tokio::select! {
            () = server.finish() => {}
            () = hurrying => {}
        }
    };
    tokio::select! {
        never = accepting => match never as Infallible {},
        () = ending => Ok(()),
    }
}

/// The next connection. A lack of file descriptors passes, so no error ends the sidecar.
async fn accept(listener: &Listener) -> Box<dyn Stream> {
    loop {
        match listener.accept().await {
            Ok(stream) => return stream,
            Err(error) => tracing::warn!("can't accept a connection: {error}"),
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

struct Endpoint {
    /// Dropped before the listener, while no other sidecar can take the socket for stale.
    #[cfg(unix)]
    _file: Option<socket::SocketFile>,
    listener: Listener,
    /// With the port that was chosen, if 0 was asked for.
    address: Address,
}

impl Endpoint {
    #[cfg_attr(not(unix), allow(unused_variables))]
    async fn open(address: &Address, group: Option<&str>) -> io::Result<Endpoint> {
        match address {
            Address::Tcp(address) => {
                let listener = TcpListener::bind(address).await?;
                Ok(Endpoint {
                    #[cfg(unix)]
                    _file: None,
                    address: Address::Tcp(listener.local_addr()?),
                    listener: Listener::Tcp(listener),
                })
            }
            #[cfg(unix)]
            Address::Unix(path) => {
                let (listener, file) = socket::listen(path, group).await?;
                let listener = Listener::Unix { listener, _folder: None };
                Ok(Endpoint { _file: Some(file), listener, address: address.clone() })
            }
            #[cfg(not(unix))]
            Address::Unix(_) => Err(io::Error::other("this system needs 127.0.0.1:PORT")),
        }
    }
}
