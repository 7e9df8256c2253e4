//! What the calls of one provider configuration share: the API's URL, a client and a token.

use std::{any::Any, sync::Arc};

use http::{Method, StatusCode, header::AUTHORIZATION};
use url::Url;

use super::{
    bindings::{Bindings, Result, unusable},
    declared::Api,
    encoding,
    oauth2::{Tokens, URL_REMEDY, parse_url},
    response::Response,
    shared::Shared,
    transport::{Outgoing, Verdict, deliver},
};
use crate::{
    backends::http::Client,
    handler::{CallContext, Cause, HandlerError},
    value::{Text, Value},
};

const MOST_REDIRECTS: usize = 5;

pub struct Connection {
    base: Url,
    /// The parameters of the `api` block, for the URLs that the API answers.
    query: Vec<(Text, Value)>,
    client: Client,
    tokens: Option<Tokens>,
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
        let tokens = match &api.oauth2 {
            Some(keys) => Tokens::new(keys, bindings, &tls)?,
            None => None,
        };
        let query = match &api.query {
            Some(query) => encoding::entries(bindings, "query", query)?,
            None => Vec::new(),
        };
        Ok(Connection {
            client: Client::new(&base, &bindings.context.provider, &tls, true)?,
            base,
            query,
            tokens,
            shared: Shared::default(),
        })
    }

    /// The URL of a path from the manifest.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.prefix()));
        url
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
        if url.scheme() != self.base.scheme() || url.origin() != self.base.origin() {
            let [theirs, ours] = [&url, &self.base].map(|url| url.origin().ascii_serialization());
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
        let Some(tokens) = &self.tokens else {
            return deliver(&self.client, context, outgoing, judge).await;
        };
        let not_sent = |error| HandlerError { cause: Cause::NotSent, ..error };
        let token = tokens.header(context, None).await.map_err(not_sent)?;
        outgoing.headers.insert(AUTHORIZATION, token.clone());
        let response = deliver(&self.client, context, outgoing, judge).await?;
        if response.status != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        let token = tokens.header(context, Some(&token)).await.map_err(not_sent)?;
        outgoing.headers.insert(AUTHORIZATION, token);
        deliver(&self.client, context, outgoing, judge).await
    }
}
