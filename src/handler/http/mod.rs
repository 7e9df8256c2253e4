//! The back end whose handler is an HTTP endpoint.

mod client;
mod response;

use std::{env, error::Error, io, sync::OnceLock, time::Duration};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue, Request, Uri, header};
use ring::rand::{self, SystemRandom};

use self::client::Client;
use super::{Answer, Call, Cause, Dialect, Handler, HandlerError, jsonrpc};
use crate::value::Value;

const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
/// Each request has a response of its own, and a retry must be the same to the byte.
const REQUEST_ID: u64 = 1;
/// The pauses before a request that is safe to repeat is sent again. They bridge a restart, and are
/// few, so that a wrong URL is told at once and not at the deadline.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1500)];

/// How to reach a handler.
#[derive(Clone, Debug)]
pub struct HttpOptions {
    /// Where requests are posted.
    pub url: Uri,
    /// Headers' names and values.
    pub headers: Vec<(String, String)>,
    /// Headers' names, and the variables that hold their values, which are secret.
    pub headers_from_env: Vec<(String, String)>,
    /// How it writes values.
    pub dialect: Dialect,
}

/// A pool of connections to one endpoint.
pub struct Http {
    options: HttpOptions,
    /// Made at the first call, so that `validate` needs no credentials or certificates.
    prepared: OnceLock<Result<Prepared, HandlerError>>,
}

struct Prepared {
    client: Client,
    headers: HeaderMap,
    secrets: Value,
}

impl Http {
    /// A pool that has connected to nothing yet.
    pub fn new(options: HttpOptions) -> Http {
        Http { options, prepared: OnceLock::new() }
    }

    /// The endpoint as messages name it. The rest of a URL may be a secret.
    fn host(&self) -> &str {
        self.options.url.authority().map_or("", |authority| authority.as_str())
    }

    fn prepare(&self) -> Result<Prepared, HandlerError> {
        let agent = concat!("terrashim/", env!("CARGO_PKG_VERSION"));
        let mut headers = HeaderMap::from_iter([
            (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (header::ACCEPT, HeaderValue::from_static("application/json")),
            (header::USER_AGENT, HeaderValue::from_static(agent)),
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
        let client = client::new(&self.options.url)?;
        Ok(Prepared { client, headers, secrets: Value::list(secrets) })
    }

    async fn run(&self, call: &Call) -> Result<Answer, HandlerError> {
        let prepared =
            self.prepared.get_or_init(|| self.prepare()).as_ref().map_err(HandlerError::clone)?;
        call.context.hide(&prepared.secrets);
        let mut request = Request::new(Bytes::from(jsonrpc::request(call, REQUEST_ID)));
        *request.method_mut() = http::Method::POST;
        *request.uri_mut() = self.options.url.clone();
        *request.headers_mut() = prepared.headers.clone();
        if call.method.is_mutation() {
            request.headers_mut().insert(IDEMPOTENCY_KEY, idempotency_key(call)?);
        }

        let mut pauses = PAUSES.into_iter();
        loop {
            let error = match prepared.client.request(request.clone().map(Into::into)).await {
                Ok(response) => return response::read(response, call, self.host()).await,
                Err(error) => error,
            };
            let (failure, is_worth_repeating) = if error.is_connect() {
                let message = format!("the handler at {} can't be reached", self.host());
                let detail =
                    format!("{}. Nothing was sent. Check the handler's url.", reason(&error));
                (HandlerError::new(Cause::NotSent, message, detail), is_refusal(&error))
            } else {
                (lost(self.host(), &error), !call.method.is_mutation())
            };
            let Some(pause) = pauses.next().filter(|_| is_worth_repeating) else {
                return Err(failure);
            };
            call.context.while_wanted(tokio::time::sleep(pause)).await.ok_or(failure)?;
        }
    }
}

impl Handler for Http {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>> {
        Box::pin(self.run(call))
    }

    fn dialect(&self) -> Dialect {
        self.options.dialect
    }
}

/// A random UUID, made once for all the attempts at `call`.
fn idempotency_key(call: &Call) -> Result<HeaderValue, HandlerError> {
    let no_key =
        || HandlerError::new(Cause::NotSent, "the system gave no random bytes for a key", "");
    let random = rand::generate::<[u8; 16]>(&SystemRandom::new()).map_err(|_| no_key())?;
    let key = call.context.idempotency_key.get_or_init(|| {
        let mut bytes = random.expose();
        (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
        let hex = format!("{:032x}", u128::from_be_bytes(bytes));
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    });
    key.try_into().map_err(|_| no_key())
}

fn lost(host: &str, error: &(dyn Error + 'static)) -> HandlerError {
    let message = format!("the connection to the handler at {host} was lost before it answered");
    HandlerError::new(
        Cause::NoAnswer,
        message,
        format!("{}. See the handler's log.", reason(error)),
    )
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

/// The innermost cause, since the outer ones only name layers of the client.
fn reason(error: &(dyn Error + 'static)) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}

fn is_refusal(error: &(dyn Error + 'static)) -> bool {
    let mut faults = causes(error).filter_map(<dyn Error>::downcast_ref::<io::Error>);
    faults.any(|fault| fault.kind() == io::ErrorKind::ConnectionRefused)
}
