//! What the calls of one provider configuration share: the API's URL, a client and a token.
//!
//! `login` gets and keeps the token, with `oauth2` as one way to ask for it. `rate_limit` spaces the
//! requests. `round_trip` describes a request and its response for the log, and for the harness's `tap`.

mod login;
mod oauth2;
mod rate_limit;
mod round_trip;
mod tap;

use std::{any::Any, sync::Arc};

use http::{Method, StatusCode};
use login::Session;
pub use login::{Login, LoginRequest};
pub use oauth2::OAuth2;
pub use rate_limit::RateLimit;
pub use round_trip::RoundTrip;
#[cfg(feature = "cli")]
pub use round_trip::names_a_credential;
pub use tap::{Tap, Traffic};
use url::Url;

use super::{
    bindings::{Bindings, Result, unusable},
    declared::Api,
    encoding,
    response::Response,
    shared::Shared,
    transport::{Outgoing, Transport, Verdict},
};
use crate::{
    expression::Expression,
    handler::{CallContext, Cause},
    value::{Text, Value},
};

/// The remedy for a URL that [`parse_url`] refuses.
const URL_REMEDY: &str = "It must start with http:// or https://, and hold no login.";
const MOST_REDIRECTS: usize = 5;

pub struct Connection {
    base: Url,
    /// No request's `server` may have another origin.
    is_confined: bool,
    /// The parameters of the `api` block, for the URLs that the API answers.
    query: Vec<(Text, Value)>,
    transport: Transport,
    session: Option<Session>,
    pub shared: Shared,
}

impl Connection {
    /// The one for the configuration in `bindings`. The first call makes it.
    pub async fn of(api: &Api, bindings: &Bindings<'_>) -> Result<Arc<Connection>> {
        let make = || async {
            Connection::new(api, bindings).map(|made| Arc::new(made) as Arc<dyn Any + Send + Sync>)
        };
        let kept = bindings.context.connection.get_or_try_init(make).await?.clone();
        kept.downcast().or_else(|_| Connection::new(api, bindings).map(Arc::new))
    }

    fn new(api: &Api, bindings: &Bindings) -> Result<Connection> {
        let base = parse_url(bindings.text("url", Some(&api.url))?)
            .ok_or_else(|| unusable(&api.url, "the API's url is not a URL", URL_REMEDY))?;
        let tls = bindings.tls(&api.tls)?;
        let limit = match (&api.rate_limit, bindings.text("rate_limit", api.rate_limit.as_ref())?) {
            (Some(key), Some(text)) => {
                Some(Arc::new(text.parse::<RateLimit>().map_err(|remedy| {
                    unusable(key, "rate_limit is not a rate", &format!("To fix it, {remedy}."))
                })?))
            }
            _ => None,
        };
        let transport_to = |url: &Url| {
            // Another host has a limit of its own.
            let limit = limit.clone().filter(|_| url.origin() == base.origin());
            Transport::new(url, bindings.context, &tls, limit, api.tap.clone())
        };
        let session = match &api.login {
            Some(login) => Session::new(login, &bindings.scope, &base, transport_to)?,
            None => None,
        };
        let query = match &api.query {
            Some(query) => encoding::entries(bindings, "query", query)?,
            None => Vec::new(),
        };
        Ok(Connection {
            transport: transport_to(&base)?,
            base,
            is_confined: api.tap.as_ref().is_some_and(|tap| tap.is_confined),
            query,
            session,
            shared: Shared::default(),
        })
    }

    /// The URL of a path from the manifest, whose request has the key `server`.
    pub fn url(&self, server: Option<&Expression>, bindings: &Bindings, path: &str) -> Result<Url> {
        let Some((key, text)) = server.zip(bindings.text("server", server)?) else {
            return Ok(below(&self.base, path));
        };
        let base = parse_url(Some(text));
        let base = base.ok_or_else(|| unusable(key, "server is not a URL", URL_REMEDY))?;
        if self.is_confined && base.origin() != self.base.origin() {
            let remedy = "Nothing was sent there. To try this type, set its server to null.";
            return Err(unusable(key, "server leads out of the sandbox", remedy));
        }
        Ok(below(&base, path))
    }

    fn prefix(&self) -> &str {
        self.base.path().trim_end_matches('/')
    }

    /// A request's method and path. The API's own URL is left out, since it may hold a secret.
    pub fn line(&self, method: &Method, url: &Url) -> String {
        let own = url.path().strip_prefix(self.prefix()).filter(|rest| rest.starts_with('/'));
        format!("{method} {}", own.unwrap_or(url.path()))
    }

    /// A URL that `response` gave as `what`. It must be the API's, since it gets the credentials.
    pub fn trusted(&self, response: &Response, what: &str, url: Option<Url>) -> Result<Url> {
        let refusal = |but: String, remedy: &str| response.error(Cause::Reported, &but, &[remedy]);
        let mut url = url.ok_or_else(|| refusal(format!(", but {what} is not a URL"), ""))?;
        if url.scheme() != response.url.scheme() || url.origin() != response.url.origin() {
            let [theirs, ours] =
                [&url, &response.url].map(|url| url.origin().ascii_serialization());
            let remedy = format!(
                "Nothing was sent there, since credentials go only to {ours}. If both are the API, \
                 use the address that it knows itself by."
            );
            return Err(refusal(format!(", but {what} is at {theirs}"), &remedy));
        }
        // The client would send a login in place of the credentials.
        _ = (url.set_username(""), url.set_password(None));
        encoding::complete_query(&mut url, &self.query);
        Ok(url)
    }

    /// Points `outgoing` at another URL.
    pub fn redirect(&self, outgoing: &mut Outgoing, url: Url) {
        outgoing.label.line = self.line(&outgoing.method, &url);
        outgoing.url = url;
    }

    /// Sends `outgoing` with the token. A read follows redirects.
    pub async fn send(
        &self,
        context: &CallContext,
        mut outgoing: Outgoing,
        judge: impl Fn(&Response) -> Verdict,
    ) -> Result<Response> {
        let mut redirects = 0;
        loop {
            let response = self.send_authorized(context, &mut outgoing, &judge).await?;
            let is_redirect = matches!(response.status.as_u16(), 301..=303 | 307 | 308);
            if outgoing.is_mutation || !is_redirect {
                return Ok(Response { was_redirected: redirects > 0, ..response });
            }
            if redirects == MOST_REDIRECTS {
                let but = format!(", after {MOST_REDIRECTS} redirects already");
                return Err(response.error(Cause::Reported, &but, &["Check the API's url."]));
            }
            redirects += 1;
            if response.status == StatusCode::SEE_OTHER {
                (outgoing.method, outgoing.body) = (Method::GET, None);
            }
            let url = self.trusted(&response, "its redirect", response.location())?;
            self.redirect(&mut outgoing, url);
        }
    }

    /// A 401 has changed nothing, so even a mutation is sent once more, with a new token.
    async fn send_authorized(
        &self,
        context: &CallContext,
        outgoing: &mut Outgoing,
        judge: &impl Fn(&Response) -> Verdict,
    ) -> Result<Response> {
        let Some(session) = &self.session else {
            return self.transport.deliver(context, outgoing, judge).await;
        };
        let grant = session.authorize(context, outgoing, None).await?;
        let response = self.transport.deliver(context, outgoing, judge).await?;
        if response.status != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        session.authorize(context, outgoing, Some(&grant)).await?;
        self.transport.deliver(context, outgoing, judge).await
    }
}

/// The URL in a setting, if requests can go there.
fn parse_url(text: Option<Text>) -> Option<Url> {
    let url = Url::parse(&text?).ok()?;
    let has_login = !url.username().is_empty() || url.password().is_some();
    (matches!(url.scheme(), "http" | "https") && !has_login).then_some(url)
}

/// `base` with `path` appended.
fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    url
}
