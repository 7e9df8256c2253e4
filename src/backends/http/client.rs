//! The pooled HTTP client. It follows no redirect, and repeats no request that a server has read.

use std::{
    io::Read,
    sync::{Arc, OnceLock},
    time::{Duration, SystemTime},
};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use reqwest::{Proxy, Request, redirect};
use rustls::ClientConfig;
use url::Url;

use super::{
    SendError, Tls,
    proxy::{proxy_for, unusable_proxy},
};
use crate::{
    handler::{CallContext, HandlerError},
    value::MAX_MESSAGE_BYTES,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A mutation that crosses a server's closing of an idle connection has an unknown fate. Common
/// servers close after 2 to 5 seconds, so this side lets go first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);
/// Keeps gateways from forgetting a connection whose mutation takes minutes.
const KEEPALIVE: Duration = Duration::from_secs(30);

/// A pool of connections to one origin. Its clones share the pool.
#[derive(Clone)]
pub struct Client(Arc<Pools>);

struct Pools {
    user_agent: String,
    tls: ClientConfig,
    proxy: Option<Proxy>,
    usual: OnceLock<reqwest::Client>,
    /// HTTP/2 has no room for a `Host` that differs from the URL's.
    only_http1: OnceLock<reqwest::Client>,
}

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
    ///
    /// `provider` is the provider's name and version.
    pub fn new(
        origin: &Url,
        provider: &str,
        tls: &Tls,
        proxy_from_env: bool,
    ) -> Result<Client, HandlerError> {
        let variable = |name: &str| std::env::var(name).ok().filter(|_| proxy_from_env);
        let proxy = proxy_for(origin, variable)?;
        let is_secure = |url: &Url| url.scheme() == "https";
        let tls = tls.config(is_secure(origin) || proxy.as_ref().is_some_and(is_secure))?;
        let own = env!("CARGO_PKG_VERSION");
        Ok(Client(Arc::new(Pools {
            user_agent: format!("terraform-provider-{provider} terrashim/{own}"),
            tls,
            proxy: proxy.map(Proxy::all).transpose().map_err(|_| unusable_proxy())?,
            usual: OnceLock::new(),
            only_http1: OnceLock::new(),
        })))
    }

    /// Sends `request` once, for the call that has `context`.
    pub async fn send(
        &self,
        mut request: Request,
        context: &CallContext,
    ) -> Result<Response, SendError> {
        // Some servers change an ETag when they compress, and then refuse it in `If-Match`.
        let identity = HeaderValue::from_static("identity");
        request.headers_mut().entry(header::ACCEPT_ENCODING).or_insert(identity);
        let pool = self.0.pool(request.headers().contains_key(header::HOST))?;
        let response = pool.execute(request).await;
        context.statuses.lock().push(response.as_ref().ok().map(|got| got.status().as_u16()));
        let mut response = response?;
        let body = read_body(&mut response).await;
        let headers = std::mem::take(response.headers_mut());
        let body = body.and_then(|body| decompress(body, &headers));
        Ok(Response { status: response.status(), headers, body })
    }
}

impl Pools {
    fn pool(&self, has_own_host: bool) -> reqwest::Result<&reqwest::Client> {
        let pool = if has_own_host { &self.only_http1 } else { &self.usual };
        if let Some(made) = pool.get() {
            return Ok(made);
        }
        let mut tls = self.tls.clone();
        tls.alpn_protocols.extend((!has_own_host).then(|| b"h2".to_vec()));
        tls.alpn_protocols.push(b"http/1.1".to_vec());
        // reqwest itself repeats only what an HTTP/2 server says that it has not read.
        let mut builder = reqwest::Client::builder()
            .user_agent(&self.user_agent)
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .tcp_keepalive(KEEPALIVE)
            .tcp_keepalive_retries(None)
            .tls_backend_preconfigured(tls)
            .no_proxy();
        // The call's deadline says how long a busy server is waited for.
        #[cfg(target_os = "linux")]
        {
            builder = builder.tcp_user_timeout(None);
        }
        if let Some(proxy) = &self.proxy {
            builder = builder.proxy(proxy.clone());
        }
        let made = builder.build()?;
        Ok(pool.get_or_init(|| made))
    }
}

impl Response {
    /// How long `Retry-After` says to wait, in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let text = self.headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
        let until_date =
            || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        let seconds = text.parse().ok().and_then(|time| Duration::try_from_secs_f64(time).ok());
        seconds.or_else(until_date)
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

/// Undoes each `Content-Encoding`, asked for or not.
fn decompress(mut body: Vec<u8>, headers: &HeaderMap) -> Result<Vec<u8>, SendError> {
    let lines = headers.get_all(header::CONTENT_ENCODING).iter().flat_map(HeaderValue::to_str);
    for coding in lines.flat_map(|line| line.split(',')).rev() {
        let coding = coding.trim().to_ascii_lowercase();
        let decoder: Box<dyn Read> = match coding.as_str() {
            _ if body.is_empty() => break,
            "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&body[..])),
            "deflate" => Box::new(ZlibDecoder::new(&body[..])),
            "br" | "zstd" | "compress" => return Err(SendError::Compressed(coding)),
            // `identity`, or a mistake that clients pass over, such as `utf-8`.
            _ => continue,
        };
        let mut decoded = Vec::new();
        let read = decoder.take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut decoded);
        if read.or(Err(SendError::Compressed(coding)))? > MAX_MESSAGE_BYTES {
            return Err(SendError::TooLong);
        }
        body = decoded;
    }
    Ok(body)
}
