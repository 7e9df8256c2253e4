//! Input past each limit, against a terrashim whose memory and processor time are capped.

use std::process::Command;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http2::{SendRequest, handshake};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::encoding::bytes::encode as put_field;
use serde_json::Value;

use super::{running::Sidecar, serve::probe};
use crate::support::{TERRASHIM, Workspace, engines};

const SCHEMA: &str = r#"
    resource "t_thing" {
      attribute "name" { type = string }
      attribute "extra" {
        type     = any
        optional = true
        computed = true
      }
      attribute "id" {
        type     = string
        computed = true
      }
    }"#;

/// A sidecar that dies if it takes `gibibytes` of memory, touched or not, or 30 seconds of processor
/// for each of them.
pub fn capped(workspace: &Workspace, gibibytes: usize) -> Sidecar {
    let mut shell: Command = workspace.program("sh");
    let caps = format!("ulimit -d {} && ulimit -t {}", gibibytes << 20, gibibytes * 30);
    shell.args(["-c", &format!("{caps} && exec \"$@\""), "sh", TERRASHIM]);
    // Each thread's stack counts, so their number must not depend on the machine.
    shell.env("TOKIO_WORKER_THREADS", "2");
    Sidecar::of(shell.args(["serve", "--provider", "plugins/t", "--listen", "unix:sock"]))
}

pub type Sender = SendRequest<Full<Bytes>>;

pub async fn connect(workspace: &Workspace) -> Sender {
    let socket = tokio::net::UnixStream::connect(workspace.path("sock")).await.unwrap();
    let (sender, connection) = handshake(TokioExecutor::new(), TokioIo::new(socket)).await.unwrap();
    tokio::spawn(connection);
    sender
}

async fn validate(sender: Sender, body: Vec<u8>) -> String {
    call(sender, "ValidateResourceConfig", body).await
}

/// Sends `body` as it is, and gives the reply and its gRPC message as text.
pub async fn call(mut sender: Sender, method: &str, body: impl Into<Bytes>) -> String {
    let request = http::Request::post(format!("http://localhost/tfplugin6.Provider/{method}"));
    let response =
        sender.send_request(request.body(Full::new(body.into())).unwrap()).await.unwrap();
    let (head, body) = response.into_parts();
    let reply = body.collect().await.unwrap();
    let message = reply.trailers().unwrap_or(&head.headers).get("grpc-message").cloned();
    let message = message.map(|message| message.to_str().unwrap().replace("%20", " "));
    message.unwrap_or_else(|| String::from_utf8_lossy(&reply.to_bytes()[5..]).into())
}

pub fn framed(length: usize, message: &[u8]) -> Vec<u8> {
    [&[0][..], &(length as u32).to_be_bytes(), message].concat()
}

/// A request whose attribute `extra` has the type `ty` and the msgpack `value`.
fn with_extra(ty: &str, value: &[u8]) -> Vec<u8> {
    let mut object = b"\x83\xa2id\xc0\xa4name\xa1a\xa5extra\x92".to_vec();
    rmp::encode::write_bin(&mut object, ty.as_bytes()).unwrap();
    object.extend_from_slice(value);
    let (mut config, mut request) = (Vec::new(), Vec::new());
    put_field(1, &object, &mut config);
    put_field(1, &b"t_thing".to_vec(), &mut request);
    put_field(2, &config, &mut request);
    framed(request.len(), &request)
}

fn text(text: &str) -> Vec<u8> {
    rmp_serde::to_vec(text).unwrap()
}

fn nested(depth: usize) -> Vec<u8> {
    let ty = format!("{}\"bool\"{}", "[\"list\",".repeat(depth), "]".repeat(depth));
    with_extra(&ty, &[vec![0x91; depth], vec![0xc3]].concat())
}

#[tokio::test]
async fn requests_are_taken_up_to_each_limit_and_refused_past_it() {
    let workspace = Workspace::scripted(engines().remove(0), SCHEMA);
    let _sidecar = capped(&workspace, 1);
    let sender = connect(&workspace).await;

    let number = |digits: &str| with_extra("\"number\"", &text(digits));
    let string = |length| with_extra("\"string\"", &text(&"x".repeat(length)));
    for body in [nested(127), number("9e9999"), number("1e-10000"), string(63 << 20)] {
        assert_eq!(validate(sender.clone(), body).await, "");
    }
    for (body, phrase) in [
        (nested(128), "limit of 128 levels"),
        (nested(1_000_000), "limit of 128 levels"),
        (number(&"9".repeat(10_001)), "limit of 10,000 digits"),
        (number(&"9".repeat(5_000_000)), "limit of 10,000 digits"),
        (number("1e999999999"), "limit of 10,000 digits"),
        (number("1p-999999999"), "limit of 10,000 digits"),
        (string(64 << 20), "limit of 64 MiB"),
        (framed((256 << 20) + 1, b""), "limit of 256 MiB"),
        (framed(u32::MAX as usize, b"x"), "limit of 256 MiB"),
        (with_extra("[\"list\",\"bool\"]", b"\xdd\xff\xff\xff\xff\xc3"), "malformed msgpack"),
        (with_extra("[\"map\",\"bool\"]", b"\xdf\xff\xff\xff\xff\xa1a\xc3"), "malformed msgpack"),
        (with_extra("\"string\"", b"\xdb\xff\xff\xff\xffa"), "malformed msgpack"),
        (with_extra("\"string\"", b"\xc9\xff\xff\xff\xff\x0c"), "malformed msgpack"),
        (framed(6, b"\x0a\xff\xff\xff\xff\x07"), "buffer underflow"),
    ] {
        let reply = validate(sender.clone(), body).await;
        assert!(reply.contains(phrase), "{phrase:?} is not in {reply:?}");
    }
    // Every other lie is in a second message, behind a true one.
    let lie = |after_truth| {
        let truth = if after_truth { string(1) } else { Vec::new() };
        [truth, framed(256 << 20, &[0; 100_000])].concat()
    };
    let lies = (0..64).map(|index| validate(sender.clone(), lie(index % 2 == 1)));
    for reply in futures_util::future::join_all(lies).await {
        assert_eq!(reply, "the message is shorter than its length prefix says");
    }
    probe(&workspace, "unix:sock").succeeds();
}

#[test]
fn an_answer_past_a_limit_loses_only_that_attribute() {
    let workspace = Workspace::scripted(engines().remove(0), SCHEMA);
    workspace.behave(
        r#"
        import sys
        def create(params):
            name = params["planned"]["name"]
            if name == "endless":
                notify("checkpoint", state={"id": name})
                while True:
                    sys.stdout.write("x" * (1 << 20))
            extra = {
                "deep": lambda: "[" * 100000 + "]" * 100000,
                "long": lambda: "1e999999999",
                "wide": lambda: "[" + "1e9999," * 7000 + "1]",
            }[name]()
            state = '{"id": "%s", "extra": %s}' % (name, extra)
            print('{"jsonrpc": "2.0", "id": %d, "result": {"state": %s}}' % (request["id"], state))
            sys.exit()
        "#,
    );
    let names = ["deep", "long", "wide", "endless"];
    let thing = |name| format!("resource \"t_thing\" \"{name}\" {{ name = \"{name}\" }}\n");
    workspace
        .declare(&format!("handler: reuse = false\n{SCHEMA}"))
        .config(&names.map(thing).concat());
    let sidecar = capped(&workspace, 1);
    sidecar.attach(&workspace);
    workspace.try_apply().fails_with(&[
        "of 128 levels",
        "of 10,000 digits",
        "of 64 MiB",
        "of 256 MiB",
    ]);
    for name in names {
        let state = workspace.state(&format!("t_thing.{name}"));
        assert_eq!((state["id"].as_str(), &state["extra"]), (Some(name), &Value::Null));
    }
    workspace.destroy().says(&["4 destroyed"]);
}
