//! The pooled HTTP client. It follows no redirect, and repeats no request that it began to send.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode, header::RETRY_AFTER};
use reqwest::{Certificate, Identity, Request, redirect, retry};
use url::{Host, Url};

use super::{SendError, SetupError};
use crate::value::{MAX_MESSAGE_BYTES, strip_bom};

const USER_AGENT: &str = concat!("terrashim/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A mutation that crosses a server's closing of an idle connection has an unknown fate. Common
/// servers close after 2 to 5 seconds, so this side lets go first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);
/// Keeps gateways from forgetting a connection whose mutation takes minutes.
const KEEPALIVE: Duration = Duration::from_secs(30);

/// The values of a `tls` block. Certificates and keys are PEM text.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tls {
    /// Authorities that are trusted beside the system's.
    pub ca_certificate: Option<String>,
    /// What this side presents.
    pub client_certificate: Option<String>,
    /// The key of `client_certificate`.
    pub client_key: Option<String>,
    /// Whether the server's certificate goes unchecked.
    pub insecure: bool,
}

/// A pool of connections to one origin. Its clones share the pool.
#[derive(Clone)]
pub struct Client(reqwest::Client);

/// A response, read to its end.
pub struct Response {
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body. The status tells what happened to the request even where this was lost.
    pub body: Result<Vec<u8>, SendError>,
}

impl Client {
    /// A client for the scheme and host of `origin`, which has connected to nothing yet.
    pub fn new(origin: &Url, tls: &Tls, proxy_from_env: bool) -> Result<Client, SetupError> {
        // reqwest takes its cryptography from the process. It is an error to set that twice.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, as docs/http.md says")]
        let _ = rustls::crypto::ring::default_provider().install_default();

        let mut builder = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .tcp_keepalive(KEEPALIVE)
            .tcp_keepalive_retries(None)
            .tls_danger_accept_invalid_certs(tls.insecure);
        // The call's deadline says how long a busy server is waited for.
        #[cfg(target_os = "linux")]
        {
            builder = builder.tcp_user_timeout(None);
        }
        if !proxy_from_env || is_loopback(origin) {
            builder = builder.no_proxy();
        }
        // The system's certificates take time and memory to load, and a container may have none.
        builder = match origin.scheme() {
            "https" => builder.tls_certs_merge(tls.authorities()?),
            _ => builder.tls_certs_only(tls.authorities()?),
        };
        if let Some(identity) = tls.identity()? {
            builder = builder.identity(identity);
        }
        builder.build().map(Client).map_err(SetupError::from)
    }

    /// Sends `request` once.
    pub async fn send(&self, request: Request) -> Result<Response, SendError> {
        let mut response = self.0.execute(request).await?;
        let body = read_body(&mut response).await;
        let headers = std::mem::take(response.headers_mut());
        Ok(Response { status: response.status(), headers, body })
    }
}

impl Response {
    /// How long `Retry-After` says to wait, in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let text = self.headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
        let until_date =
            || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        text.parse().ok().map(Duration::from_secs).or_else(until_date)
    }
}

impl Tls {
    fn authorities(&self) -> Result<Vec<Certificate>, SetupError> {
        let Some(pem) = given(&self.ca_certificate) else { return Ok(Vec::new()) };
        match Certificate::from_pem_bundle(pem.as_bytes()) {
            Ok(certificates) if !certificates.is_empty() => Ok(certificates),
            _ => Err(SetupError::Authority),
        }
    }

    fn identity(&self) -> Result<Option<Identity>, SetupError> {
        match (given(&self.client_certificate), given(&self.client_key)) {
            (None, None) => Ok(None),
            (Some(certificate), Some(key)) => {
                let pem = format!("{certificate}\n{key}\n");
                Identity::from_pem(pem.as_bytes()).map(Some).map_err(|_| SetupError::Identity)
            }
            _ => Err(SetupError::HalfAnIdentity),
        }
    }
}

/// PEM text as `file()` reads it, less what an editor put around it. Empty text is none.
fn given(pem: &Option<String>) -> Option<&str> {
    let text = strip_bom(pem.as_ref()?).trim();
    (!text.is_empty()).then_some(text)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// The body, with no room made for it on the word of its header.
async fn read_body(response: &mut reqwest::Response) -> Result<Vec<u8>, SendError> {
    if response.content_length().is_some_and(|length| length > MAX_MESSAGE_BYTES as u64) {
        return Err(SendError::TooLong);
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_MESSAGE_BYTES {
            return Err(SendError::TooLong);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_is_known_by_name_and_by_address() {
        let is = |host: &str| is_loopback(&format!("http://{host}:1/").parse().unwrap());
        for host in ["LOCALHOST", "a.localhost.", "127.9.0.1", "[::1]", "[::ffff:127.0.0.1]"] {
            assert!(is(host), "{host}");
        }
        for host in ["localhost.example", "notlocalhost", "192.0.2.1", "[2001:db8::1]"] {
            assert!(!is(host), "{host}");
        }
    }
}
