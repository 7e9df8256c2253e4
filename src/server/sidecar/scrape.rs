//! The HTTP endpoint that Prometheus scrapes.

use std::{convert::Infallible, sync::Arc};

use http::{HeaderValue, Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};

use super::connections::accept;
use crate::{
    protocol::net::Listener,
    server::{Server, metrics::Exposition},
};

pub(super) async fn serve(listener: Listener, server: Arc<Server>) {
    loop {
        let Some(stream) = accept(&listener).await else { continue };
        let server = server.clone();
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(respond(&server, &request)))
        });
        // With a timer, a client that never ends its request is dropped.
        let mut http = http1::Builder::new();
        tokio::spawn(http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

fn respond(server: &Server, request: &Request<Incoming>) -> Response<String> {
    let (status, text) = match request.uri().path() {
        "/metrics" => (StatusCode::OK, Exposition(server).to_string()),
        _ => (StatusCode::NOT_FOUND, "The metrics are at /metrics.\n".into()),
    };
    let mut response = Response::new(text);
    *response.status_mut() = status;
    let format = HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, format);
    response
}
