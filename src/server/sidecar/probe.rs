//! The health probe, for images that have no other program.

use std::{error::Error, ffi::OsString, process::ExitCode, time::Duration};

use bytes::Bytes;
use prost::Message;

use super::{WRONG_CALL, fail, options, print};
use crate::protocol::{
    HEALTH_CHECK,
    grpc::Client,
    handshake::Address,
    health::{HealthCheckResponse, health_check_response::ServingStatus},
};

const PATIENCE: Duration = Duration::from_secs(5);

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
            runtime.block_on(async { tokio::time::timeout(PATIENCE, check(&address)).await });
        answered.unwrap_or_else(|_| Err(format!("no answer in {PATIENCE:?}").into()))
    });
    match checked {
        Ok(()) => print("serving\n"),
        Err(error) => fail(1, format!("{} is not serving: {error}", address.parts().1)),
    }
}

async fn check(address: &Address) -> Result<(), Box<dyn Error>> {
    let client = Client::over(address.connect().await?).await?;
    let reply = client.unary(HEALTH_CHECK, Bytes::new()).await;
    match HealthCheckResponse::decode(reply.map_err(|status| status.message().to_owned())?)?
        .status()
    {
        ServingStatus::Serving => Ok(()),
        _ => Err("it is shutting down".into()),
    }
}
