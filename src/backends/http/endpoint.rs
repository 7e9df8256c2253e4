//! The back end whose handler is an HTTP endpoint.

use std::{
    env,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue, Uri, header};
use parking_lot::Mutex;
use url::Url;
use uuid::Uuid;

use super::{
    Attempt, Client, Tls, TlsBlock, Verdict,
    response::{self, REQUEST_ID},
    with_retries,
};
use crate::{
    backends::jsonrpc,
    expression::{Marked, Scope},
    handler::{Answer, Call, Cause, Dialect, External, Handler, HandlerError, Method},
    schema::Kind,
    value::{Text, Value},
};

const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

/// How to reach a handler.
#[derive(Clone, Debug, PartialEq)]
pub struct HttpOptions {
    /// Where requests are posted.
    pub url: Uri,
    /// Headers' names and values.
    pub headers: Vec<(String, String)>,
    /// Headers' names, and the variables that hold their values, which are secret.
    pub headers_from_env: Vec<(String, String)>,
    /// Whether `HTTPS_PROXY` and its kin are read.
    pub proxy_from_env: bool,
    /// Its certificates.
    pub tls: TlsBlock,
}

/// A pool of connections to one endpoint.
pub struct Http {
    options: HttpOptions,
    dialect: Dialect,
    /// Made at the first call, so that `validate` needs no credentials or certificates.
    prepared: OnceLock<Result<Prepared, HandlerError>>,
    /// The client of the last call. Another configuration may have other certificates.
    client: Mutex<Option<(Tls, Client)>>,
}

struct Prepared {
    url: Url,
    headers: HeaderMap,
    secrets: Value,
}

impl Http {
    /// A pool that has connected to nothing yet.
    pub fn new(options: HttpOptions, dialect: Dialect) -> Http {
        Http { options, dialect, prepared: OnceLock::new(), client: Mutex::default() }
    }

    /// The endpoint as messages name it. The rest of a URL may be a secret.
    fn host(&self) -> &str {
        self.options.url.authority().map_or("", |authority| authority.as_str())
    }

    fn prepare(&self) -> Result<Prepared, HandlerError> {
        let mut headers = HeaderMap::from_iter([
            (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (header::ACCEPT, HeaderValue::from_static("application/json")),
        ]);
        let mut set = |name: &str, value: &str| {
            headers.insert(HeaderName::try_from(name).ok()?, value.try_into().ok()?);
            Some(())
        };
        for (name, value) in &self.options.headers {
            set(name, value);
        }
        let mut secrets = Vec::new();
        for (name, variable) in &self.options.headers_from_env {
            let value = env::var(variable).unwrap_or_default();
            // A secret that was read from a file often ends in a line break.
            let value = value.trim();
            if value.is_empty() || set(name, value).is_none() {
                let fault = if value.is_empty() { "is not set" } else { "is not one line of text" };
                let remedy = format!("Set it to the value of the header {name}.");
                let message = format!("the variable {variable} {fault}");
                return Err(HandlerError::new(Cause::NotSent, message, remedy));
            }
            let without_scheme = value.split_once(' ').map_or(value, |(_, token)| token);
            secrets.extend([value, without_scheme].map(Value::string));
        }
        let url = Url::parse(&self.options.url.to_string()).map_err(|error| {
            HandlerError::new(Cause::NotSent, "the handler's url is unusable", error.to_string())
        })?;
        Ok(Prepared { url, headers, secrets: Value::list(secrets) })
    }

    fn client(&self, url: &Url, call: &Call) -> Result<Client, HandlerError> {
        let scope = Scope::new().with("provider", Marked::new(call.params.provider.clone(), true));
        let tls = self.options.tls.evaluate(&scope).map_err(|error| {
            HandlerError::new(Cause::NotSent, "the tls block can't be computed", error.to_string())
        })?;
        let mut last = self.client.lock();
        if let Some((_, client)) = last.as_ref().filter(|(same, _)| *same == tls) {
            return Ok(client.clone());
        }
        let client = Client::new(url, &call.context.provider, &tls, self.options.proxy_from_env)?;
        *last = Some((tls, client.clone()));
        Ok(client)
    }

    async fn run(&self, call: &Call) -> Result<Answer, HandlerError> {
        let prepared =
            self.prepared.get_or_init(|| self.prepare()).as_ref().map_err(HandlerError::clone)?;
        call.context.hide(&prepared.secrets);
        let client = self.client(&prepared.url, call)?;
        let body = Bytes::from(jsonrpc::request(call, REQUEST_ID));
        let mut headers = prepared.headers.clone();
        let is_repeat = call.context.idempotency_key.get().is_some();
        if call.method.is_mutation() {
            let key = call.context.idempotency_key.get_or_init(|| Uuid::new_v4().to_string());
            headers.extend(key.try_into().ok().map(|key| (IDEMPOTENCY_KEY, key)));
        }

        let attempt = || async {
            let mut request = reqwest::Request::new(http::Method::POST, prepared.url.clone());
            *request.headers_mut() = headers.clone();
            *request.body_mut() = Some(body.clone().into());
            match client.send(request, &call.context).await {
                // A handler that is busy is called again by the pipeline, as a process is.
                Ok(response) => {
                    Attempt::last(response::read(response, call, self.host(), is_repeat))
                }
                Err(error) => {
                    Attempt::failed(Verdict::of(&error), response::unanswered(&error, self.host()))
                }
            }
        };
        with_retries(&call.context, call.method.is_mutation(), attempt).await.result
    }
}

impl Handler for Http {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>> {
        Box::pin(self.run(call))
    }

    fn dialect_for(&self, _: Option<Kind>, _: &Text, _: Method) -> Dialect {
        self.dialect
    }

    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>> {
        vec![self]
    }
}

impl External for Http {
    fn holds_credentials(&self) -> Result<bool, HandlerError> {
        self.prepare().map(|_| !self.options.headers_from_env.is_empty())
    }

    fn restarts(&self) -> u64 {
        0
    }

    fn shut_down(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}
