//! Calls that no engine makes, or not in this way.

use futures_util::StreamExt;
use prost::Message;
use tonic::Code;

use super::*;
use crate::{
    handler::{Process, ProcessOptions},
    manifest::parse_schema,
    protocol::{
        HEALTH_CHECK,
        grpc::{Service, Status},
        health::{HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus},
        wire,
    },
};

const MANIFEST: &str = r#"
provider "t" {
  source = "example.com/test/t"
  version = "0.1.0"
}
resource "t_x" {
  attribute "ports" { type = list(uint16) }
}
data "t_y" {}
"#;

async fn call<R: Message + Default>(path: &str, request: impl Message) -> Result<R, Status> {
    let options = ProcessOptions {
        command: vec!["false".into()],
        processes: 1,
        reuse: true,
        dialect: Default::default(),
    };
    let pipeline = Pipeline::new(parse_schema(MANIFEST).unwrap(), Box::new(Process::new(options)));
    let path =
        if path.starts_with('/') { path.into() } else { format!("/tfplugin6.Provider/{path}") };
    let mut replies =
        Connection::new(Server::new(Ok(pipeline))).call(&path, request.encode_to_vec().into());
    Ok(R::decode(replies.next().await.unwrap()?).unwrap())
}

#[tokio::test]
async fn malformed_msgpack_gives_a_diagnostic() {
    for (bytes, message) in [
        (&b"\xc1"[..], "malformed msgpack"),
        (b"\x81\xa5ports\x91\xc3", "ports[0]: malformed msgpack: a bool where number is due"),
        (b"\x81\xa5ports\xdd\xff\xff\xff\xff", "malformed msgpack"),
        (b"\x81\xa5other\xc0", "an attribute that the schema lacks"),
        (b"\x81\xa5ports\x91\xcb\x7f\xf8\0\0\0\0\0\0", "ports[0]: NaN can't be stored"),
    ] {
        let request = wire::plan_resource_change::Request {
            type_name: "t_x".into(),
            config: Some(bytes.to_vec().into()),
            ..Default::default()
        };
        let reply: wire::plan_resource_change::Response =
            call("PlanResourceChange", request).await.unwrap();
        assert!(reply.diagnostics[0].detail.contains(message), "{reply:?}");
    }
}

#[tokio::test]
async fn flatmap_state_is_refused_and_not_forgotten() {
    let raw_state = Some(wire::RawState {
        flatmap: [("ports.#".into(), "0".into())].into(),
        ..Default::default()
    });
    let request =
        wire::upgrade_resource_state::Request { type_name: "t_x".into(), version: 0, raw_state };
    let reply: wire::upgrade_resource_state::Response =
        call("UpgradeResourceState", request).await.unwrap();
    assert!(reply.diagnostics[0].detail.contains("before Terraform 0.12"));
}

#[tokio::test]
async fn metadata_names_every_type() {
    let reply: wire::get_metadata::Response = call("GetMetadata", ()).await.unwrap();
    assert_eq!((&*reply.resources[0].type_name, &*reply.data_sources[0].type_name), ("t_x", "t_y"));
}

#[tokio::test]
async fn the_plugin_is_healthy() {
    let reply: HealthCheckResponse =
        call(HEALTH_CHECK, HealthCheckRequest { service: "plugin".into() }).await.unwrap();
    assert_eq!(reply.status(), ServingStatus::Serving);
    assert_eq!(
        call::<()>("/plugin.GRPCStdio/StreamStdio", ()).await.unwrap_err().code(),
        Code::Unimplemented
    );
}

#[tokio::test]
async fn every_state_store_call_is_refused_with_a_diagnostic() {
    macro_rules! refused {
        ($($method:literal => $reply:ty),*) => {$(
            let reply: $reply = call($method, ()).await.unwrap();
            assert_eq!(reply.diagnostics[0].summary, "State stores are not supported");
        )*};
    }
    refused!(
        "ValidateStateStoreConfig" => wire::validate_state_store_config::Response,
        "ConfigureStateStore" => wire::configure_state_store::Response,
        "ReadStateBytes" => wire::read_state_bytes::ResponseChunk,
        "WriteStateBytes" => wire::write_state_bytes::Response,
        "LockState" => wire::lock_state::Response,
        "UnlockState" => wire::unlock_state::Response,
        "GetStates" => wire::get_states::Response,
        "DeleteState" => wire::delete_state::Response
    );
}
