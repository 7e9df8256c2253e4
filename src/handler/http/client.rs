//! The pooled HTTP client. It follows no redirect, and repeats no request that it began to send.

use std::time::Duration;

use bytes::Bytes;
use http::{Uri, uri::Scheme};
use http_body_util::Full;
use hyper_rustls::{ConfigBuilderExt, HttpsConnector};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use rustls::{ClientConfig, RootCertStore, crypto::ring};

use crate::handler::{Cause, HandlerError};

pub(super) type Client = legacy::Client<HttpsConnector<HttpConnector>, Full<Bytes>>;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A mutation that crosses a server's closing of an idle connection has an unknown fate. Common
/// servers close after 2 to 5 seconds, so this side lets go first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);
/// Keeps gateways from forgetting a connection whose mutation takes minutes.
const KEEPALIVE: Duration = Duration::from_secs(30);

pub(super) fn new(url: &Uri) -> Result<Client, HandlerError> {
    let unusable = |error: &dyn std::error::Error| {
        let remedy = "Install the system's CA certificates, or name a file in SSL_CERT_FILE.";
        HandlerError::new(Cause::NotSent, "HTTPS can't be set up", format!("{error}. {remedy}"))
    };
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, as docs/http.md says")]
    let tls = ClientConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(|error| unusable(&error))?;
    let tls = match url.scheme() == Some(&Scheme::HTTPS) {
        true => tls.with_native_roots().map_err(|error| unusable(&error))?,
        false => tls.with_root_certificates(RootCertStore::empty()),
    };
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    Ok(legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .build(HttpsConnector::from((tcp, tls.with_no_client_auth()))))
}
