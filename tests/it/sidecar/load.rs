//! More calls and connections than a sidecar takes, with its memory capped.

use std::{
    io::{Read, Write},
    os::unix::net::UnixStream,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use prost::encoding::bytes::encode as put_field;
use serde_json::json;
use tokio::{net::TcpListener, sync::watch};

use super::{
    limits::{Sender, call, capped, connect, framed},
    serve::probe,
};
use crate::support::{Workspace, engines};

const SCHEMA: &str = r#"
    resource "t_thing" {
      attribute "name" { type = string }
    }"#;

/// These tests, and the sidecars that they start, hold more sockets than many systems allow at first.
fn allow_many_sockets() {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(8192)), hard).unwrap();
}

async fn configured(workspace: &Workspace) -> Sender {
    let sender = connect(workspace).await;
    assert_eq!(call(sender.clone(), "ConfigureProvider", framed(0, b"")).await, "");
    sender
}

/// A create whose request has `bytes` more than it needs.
fn create(bytes: usize) -> Bytes {
    let (mut object, mut request) = (Vec::new(), Vec::new());
    put_field(1, &b"\x81\xa4name\xa1a".to_vec(), &mut object);
    put_field(1, &b"t_thing".to_vec(), &mut request);
    put_field(3, &object, &mut request);
    put_field(4, &object, &mut request);
    // The provider has no provider_meta, so this is received and never read.
    let mut padding = Vec::new();
    put_field(1, &vec![0; bytes], &mut padding);
    put_field(6, &padding, &mut request);
    framed(request.len(), &request).into()
}

/// An HTTP handler, at a host's name, that answers nothing until `release` is sent true.
struct Held {
    seen: Arc<AtomicUsize>,
    release: watch::Sender<bool>,
}

impl Held {
    async fn serve(workspace: &Workspace) -> Held {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let listener: TcpListener = socket.listen(4096).unwrap();
        let port = listener.local_addr().unwrap().port();
        workspace.declare(&format!("handler: url = \"http://localhost:{port}/\"\n{SCHEMA}"));
        let held = Held { seen: Arc::default(), release: watch::Sender::new(false) };
        let (seen, release) = (held.seen.clone(), held.release.clone());
        let answer = service_fn(move |request: http::Request<Incoming>| {
            let (seen, mut release) = (seen.clone(), release.subscribe());
            async move {
                let body = request.into_body().collect().await?.to_bytes();
                let id = serde_json::from_slice::<serde_json::Value>(&body).unwrap()["id"].take();
                seen.fetch_add(1, Relaxed);
                _ = release.wait_for(|is_released| *is_released).await;
                let answer = json!({"jsonrpc": "2.0", "id": id, "result": {"state": {}}});
                Ok::<_, hyper::Error>(http::Response::new(Full::<Bytes>::from(answer.to_string())))
            }
        });
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let http = http1::Builder::new();
                tokio::spawn(http.serve_connection(TokioIo::new(stream), answer.clone()));
            }
        });
        held
    }

    async fn wait_for_calls(&self, count: usize) {
        for _ in 0..2400 {
            if self.seen.load(Relaxed) >= count {
                return;
            }
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        panic!("the handler got {} of {count} calls", self.seen.load(Relaxed));
    }
}

fn is_created(reply: &str) -> bool {
    reply.ends_with("name\u{fffd}a")
}

#[tokio::test]
async fn more_large_calls_than_there_are_threads_all_reach_the_handler() {
    allow_many_sockets();
    let workspace = Workspace::scripted(engines().remove(0), SCHEMA);
    let handler = Held::serve(&workspace).await;
    let _sidecar = capped(&workspace, 1);
    let senders = [configured(&workspace).await, configured(&workspace).await];
    let request = create(64 << 10);
    let calls =
        (0..1100).map(|i| call(senders[i % 2].clone(), "ApplyResourceChange", request.clone()));
    let replies = tokio::spawn(join_all(calls.collect::<Vec<_>>()));
    handler.wait_for_calls(1100).await;
    handler.release.send_replace(true);
    for reply in replies.await.unwrap() {
        assert!(is_created(&reply), "{reply}");
    }
}

#[tokio::test]
async fn slow_a_sidecar_that_is_sent_more_than_its_memory_refuses_the_excess() {
    let workspace = Workspace::scripted(engines().remove(0), SCHEMA);
    let handler = Held::serve(&workspace).await;
    let _sidecar = capped(&workspace, 2);
    let (sender, request) = (configured(&workspace).await, create(30 << 20));
    let apply = || call(sender.clone(), "ApplyResourceChange", request.clone());
    let mut admitted = FuturesUnordered::new();
    for count in 1..=17 {
        admitted.push(tokio::spawn(apply()));
        handler.wait_for_calls(count).await;
    }
    for _ in 0..3 {
        assert!(apply().await.contains("The sidecar is full"));
    }
    handler.release.send_replace(true);
    while let Some(reply) = admitted.next().await {
        assert!(is_created(&reply.unwrap()));
    }

    // 2.3 GiB that arrive at once, which is more than the cap.
    let senders = join_all((0..80).map(|_| configured(&workspace))).await;
    let calls =
        senders.into_iter().map(|sender| call(sender, "ApplyResourceChange", request.clone()));
    let replies = join_all(calls).await;
    let is_refused = |reply: &str| reply.contains("-parallelism");
    assert!(replies.iter().all(|reply| is_created(reply) || is_refused(reply)), "{replies:?}");
    assert!(replies.iter().any(|reply| is_refused(reply)));
    assert!(is_created(&apply().await));
}

#[tokio::test]
async fn idle_connections_give_way_and_a_configured_one_stays() {
    allow_many_sockets();
    let workspace = Workspace::scripted(engines().remove(0), SCHEMA);
    let _sidecar = capped(&workspace, 1);
    let engine = configured(&workspace).await;
    let open = |_| {
        let mut stream = UnixStream::connect(workspace.path("sock")).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
        stream.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").unwrap();
        stream.read_exact(&mut [0]).unwrap();
        stream
    };
    let mut idle: Vec<UnixStream> = (0..1100).map(open).collect();
    for oldest in &mut idle[..101] {
        oldest.read_to_end(&mut Vec::new()).expect("it was not closed");
    }
    probe(&workspace, "unix:sock").succeeds();
    assert!(is_created(&call(engine, "ApplyResourceChange", create(0)).await));
}
