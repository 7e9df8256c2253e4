//! The command `serve`.

use std::{
    ffi::OsString,
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
    sync::Arc,
};

use tracing::Level;

use super::{
    connections::{accept_for_ever, listen},
    options::{self, Options},
    output::{WRONG_CALL, fail, print},
    scrape, settings,
};
use crate::{
    pipeline::Pipeline,
    protocol::net::Address,
    server::{Interrupts, Server, launch::PROTOCOL, logs, runtime::run_to_end, state::Mode},
};

/// The whole of `serve`. The provider is loaded only once the flags are known to be right.
pub fn serve<E: Display>(
    flags: &[OsString],
    load: impl FnOnce() -> Result<Pipeline, E>,
) -> ExitCode {
    if flags.iter().any(|flag| flag == "--help" || flag == "-h") {
        return print(&options::usage());
    }
    let options = match Options::parse(flags) {
        Ok(options) => options,
        Err(fault) => return fail(WRONG_CALL, fault),
    };
    let mut pipeline = match load() {
        Ok(pipeline) => pipeline,
        Err(faults) => return fail(1, faults),
    };
    if let Err(fault) = settings::fix(&mut pipeline, &options) {
        return fail(WRONG_CALL, fault);
    }
    logs::start(Level::INFO);
    settings::log_open(&pipeline);
    let source = pipeline.schema().source.clone();
    let server = Server::with_mode(Ok::<_, E>(pipeline), Mode::Sidecar);
    if let Err(fault) = server.pipeline.clone().and_then(settings::check_complete) {
        return fail(1, fault);
    }
    let served = run_to_end(run(server, source, options));
    served.map_or_else(|error| fail(1, error), |()| ExitCode::SUCCESS)
}

async fn run(server: Arc<Server>, source: String, options: Options) -> io::Result<()> {
    let interrupts = Interrupts::catch()?;
    let (listener, address) = listen(&options.listen, options.socket_group.as_deref()).await?;
    if let Some(asked) = options.metrics {
        let (listener, address) = listen(&Address::Tcp(asked), None).await?;
        tracing::info!("metrics are at http://{}/metrics", address.parts().1);
        tokio::spawn(scrape::serve(listener, server.clone()));
    }
    tracing::info!("serving {source} on {}", address.parts().1);
    let entry = address.reattach_entry(PROTOCOL, options.pid);
    writeln!(io::stdout(), "{}", serde_json::json!({ source: entry }))?;

    // It listens to the end, so that probes and engines hear that it is shutting down.
    let accepting = accept_for_ever(&listener, &server);
    let ending = async {
        interrupts.stop.cancelled().await;
        let cancelling = async {
            interrupts.abort.cancelled().await;
            server.cancel_mutations.cancel();
            std::future::pending().await
        };
        tokio::select! {
            () = server.finish() => {}
            () = cancelling => {}
        }
    };
    tokio::select! {
        never = accepting => match never {},
        () = ending => Ok(()),
    }
}
