//! Calls that no engine makes, or not in this way. All go through HTTP/2.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, future::BoxFuture, stream};
use prost::Message;
use tokio::{sync::Semaphore, time::timeout};
use tonic::{Code, Request, Status, Streaming, client::Grpc};
use tonic_prost::ProstCodec;

use super::{
    Server,
    connection::LEAST_LOAD_BYTES,
    logs,
    state::{Mode, SIDECAR_REQUEST_BYTES},
};
use crate::{
    handler::{Answer, Call, Dialect, External, Handler, HandlerError, Method},
    manifest::parse_schema,
    pipeline::Pipeline,
    protocol::{
        health::{HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus},
        http2::Channel,
        wire,
        wire::{apply_resource_change as apply, configure_provider as configure},
    },
    schema::Kind,
    value::Text,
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

enum Backend {
    /// Answers each call once the gate has a permit for it.
    Gated(Arc<Semaphore>),
    /// Panics where the pipeline's guard of handlers does not reach.
    Treacherous,
}
use Backend::{Gated, Treacherous};

impl Handler for Backend {
    fn call<'a>(&'a self, _: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>> {
        let Gated(gate) = self else { unreachable!() };
        Box::pin(async {
            gate.acquire().await.unwrap().forget();
            Ok(Answer::default())
        })
    }

    fn dialect_for(&self, _: Option<Kind>, _: &Text, _: Method) -> Dialect {
        match self {
            Gated(_) => Dialect::default(),
            Treacherous => panic!("on purpose"),
        }
    }

    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>> {
        Vec::new()
    }
}

fn server(mode: Mode, handler: impl Handler) -> Arc<Server> {
    let pipeline = Pipeline::new(parse_schema(MANIFEST).unwrap(), Arc::new(handler));
    Server::with_mode(Ok::<_, std::convert::Infallible>(pipeline), mode)
}

#[derive(Clone)]
struct Engine(Grpc<Channel>);

impl Engine {
    async fn of(server: &Arc<Server>) -> Engine {
        let (near, far) = tokio::io::duplex(1 << 20);
        tokio::spawn(server.clone().serve_connection(Box::new(far)));
        Engine(Grpc::with_origin(Channel::over(Box::new(near)).await.unwrap(), Channel::origin()))
    }

    async fn stream<R: Message + Default + 'static>(
        &self,
        path: &str,
        requests: impl stream::Stream<Item: Message> + Send + 'static,
    ) -> Result<Streaming<R>, Status> {
        let service = if path.starts_with('/') { "" } else { "/tfplugin6.Provider/" };
        let (mut grpc, path) = (self.0.clone(), format!("{service}{path}").parse().unwrap());
        Ok(grpc.streaming(Request::new(requests), path, ProstCodec::new()).await?.into_inner())
    }

    async fn call<R: Message + Default + 'static>(
        &self,
        path: &str,
        request: impl Message + 'static,
    ) -> Result<R, Status> {
        self.stream(path, stream::iter([request])).await?.next().await.unwrap()
    }

    async fn delete(self) -> apply::Response {
        let request = apply::Request {
            type_name: "t_x".into(),
            prior_state: Some(b"\x81\xa5ports\x90".to_vec().into()),
            planned_private: "kept".into(),
            ..Default::default()
        };
        self.call("ApplyResourceChange", request).await.unwrap()
    }
}

async fn call<R: Message + Default + 'static>(
    path: &str,
    request: impl Message + 'static,
) -> Result<R, Status> {
    Engine::of(&server(Mode::InProcess, Treacherous)).await.call(path, request).await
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
    let check = |service: &str| {
        call("/grpc.health.v1.Health/Check", HealthCheckRequest { service: service.into() })
    };
    let reply: HealthCheckResponse = check("plugin").await.unwrap();
    assert_eq!(reply.status(), ServingStatus::Serving);
    assert_eq!(check("other").await.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn a_call_that_is_not_served_is_refused_before_its_request_ends() {
    let engine = Engine::of(&server(Mode::Sidecar, Treacherous)).await;
    for path in [
        "/plugin.GRPCBroker/StartStream",
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
        "/grpc.health.v1.Health/Watch",
        "/tfplugin5.Provider/GetSchema",
        "/tfplugin6.Provider/Unheard",
        "/",
    ] {
        let endless = engine.stream::<()>(path, stream::pending::<()>());
        let refusal = timeout(Duration::from_secs(60), endless).await.expect(path).unwrap_err();
        assert_eq!(refusal.code(), Code::Unimplemented, "{path}");
    }
}

#[tokio::test]
async fn only_a_sidecar_keeps_the_stream_of_output_open() {
    let path = "/plugin.GRPCStdio/StreamStdio";
    assert_eq!(call::<()>(path, ()).await.unwrap_err().code(), Code::Unimplemented);

    let sidecar = server(Mode::Sidecar, Treacherous);
    let engine = Engine::of(&sidecar).await;
    let mut output = engine.stream::<()>(path, stream::iter([()])).await.unwrap();
    assert!(timeout(Duration::from_millis(100), output.next()).await.is_err());
    sidecar.finish().await;
    assert!(output.next().await.is_none());
}

#[tokio::test]
async fn a_panic_is_a_diagnostic_and_keeps_the_private_data() {
    let engine = Engine::of(&server(Mode::InProcess, Treacherous)).await;
    let (type_name, config) = ("t_y".into(), Some(b"\x80".to_vec().into()));
    let request = wire::read_data_source::Request { type_name, config, ..Default::default() };
    let read: wire::read_data_source::Response =
        engine.call("ReadDataSource", request).await.unwrap();
    assert_eq!(read.diagnostics[0].summary, "A fault in terrashim");
    let deleted = engine.delete().await;
    assert_eq!(deleted.diagnostics[0].summary, "A fault in terrashim");
    assert_eq!((deleted.new_state, deleted.private), (None, "kept".into()));
}

#[tokio::test]
async fn a_full_sidecar_refuses_work_and_still_takes_a_stop() {
    let gate = Arc::new(Semaphore::new(0));
    let sidecar = server(Mode::Sidecar, Gated(gate.clone()));
    let engine = Engine::of(&sidecar).await;
    engine.call::<configure::Response>("ConfigureProvider", ()).await.unwrap();
    let _others = sidecar.in_flight.take(SIDECAR_REQUEST_BYTES - LEAST_LOAD_BYTES).unwrap();

    let mut both: stream::FuturesUnordered<_> = (0..2).map(|_| engine.clone().delete()).collect();
    let refused = both.next().await.unwrap();
    assert!(refused.diagnostics[0].detail.contains("at most 2048 calls, or 512 MiB"));
    assert_eq!((refused.new_state, refused.private), (None, "kept".into()));
    let stopped: wire::stop_provider::Response = engine.call("StopProvider", ()).await.unwrap();
    assert_eq!(stopped.error, "");

    gate.add_permits(2);
    assert_eq!(both.next().await.unwrap().diagnostics, []);
    assert_eq!(engine.delete().await.diagnostics, []);
}

#[test]
fn a_log_line_has_the_spans_around_it() {
    let written = tempfile::NamedTempFile::new().unwrap();
    let output = Arc::new(written.reopen().unwrap());
    let subscriber = logs::subscriber(tracing::Level::INFO.into(), move || output.clone());
    tracing::subscriber::with_default(subscriber, || {
        let _outer = tracing::info_span!("create", queue = "jobs").entered();
        let _inner = tracing::info_span!("poll").entered();
        tracing::debug!("too fine");
        tracing::error!(target: "h2::codec", "of the transport");
        tracing::warn!(target: "hyperv", tries = 3, "still busy");
    });
    let mut line: serde_json::Value = serde_json::from_reader(written).unwrap();
    assert_eq!(line["@timestamp"].take().as_str().unwrap().len(), 27);
    let expected = serde_json::json!({
        "@level": "warn", "@message": "still busy", "@timestamp": null,
        "span": "create{queue=\"jobs\"}:poll{}", "tries": "3",
    });
    assert_eq!(line, expected);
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
