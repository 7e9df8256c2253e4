//! The health probe, for images that have no other program.

use std::{error::Error, ffi::OsString, process::ExitCode, time::Duration};

use super::{
    options,
    output::{WRONG_CALL, fail, print},
};
use crate::protocol::{
    health::{
        HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
    },
    http2::Channel,
    net::Address,
};

const TIMEOUT: Duration = Duration::from_secs(5);

/// The whole of `probe ADDRESS`, which succeeds only if a sidecar is serving there.
pub fn probe(arguments: &[OsString]) -> ExitCode {
    let address = match arguments {
        [address] => options::address(&address.to_string_lossy()),
        _ => Err("probe takes one address: unix:PATH, or HOST:PORT".into()),
    };
    let address = match address {
        Ok(address) => address,
        Err(fault) => return fail(WRONG_CALL, fault),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let checked = runtime.map_err(Into::into).and_then(|runtime| {
        let answered =
            runtime.block_on(async { tokio::time::timeout(TIMEOUT, check(&address)).await });
        answered.unwrap_or_else(|_| Err(format!("no answer in {TIMEOUT:?}").into()))
    });
    match checked {
        Ok(()) => print("serving\n"),
        Err(error) => fail(1, format!("{} is not serving: {error}", address.parts().1)),
    }
}

async fn check(address: &Address) -> Result<(), Box<dyn Error>> {
    let channel = Channel::over(address.connect().await?).await?;
    let mut client = HealthClient::with_origin(channel, Channel::origin());
    let reply = client.check(HealthCheckRequest::default()).await;
    match reply.map_err(|status| status.message().to_owned())?.get_ref().status() {
        ServingStatus::Serving => Ok(()),
        _ => Err("it is shutting down".into()),
    }
}
