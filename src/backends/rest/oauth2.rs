//! A token for OAuth 2 client credentials, kept for one provider configuration.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use tokio::{sync::Mutex, time::Instant};
use url::{Url, form_urlencoded::byte_serialize};

use super::{
    bindings::{Bindings, Result, unusable},
    declared::OAuth2,
    encoding,
    response::{Label, Response},
    transport::{Outgoing, Verdict, deliver},
};
use crate::{
    backends::http::{Client, Tls},
    expression::to_text,
    handler::{CallContext, Cause, HandlerError},
    value::{Text, Value},
};

/// A token is renewed when a tenth of its life is left, or this much if that is less.
const LONGEST_MARGIN: Duration = Duration::from_secs(60);

pub struct Tokens {
    client: Client,
    request: Outgoing,
    /// The client's secret, in each form in which it is sent.
    secrets: Value,
    current: Mutex<Option<Token>>,
}

struct Token {
    text: Value,
    header: HeaderValue,
    renew_at: Option<Instant>,
}

/// The URL in a setting, if requests can go there.
pub fn parse_url(text: Option<Text>) -> Option<Url> {
    let url = Url::parse(&text?).ok()?;
    let has_login = !url.username().is_empty() || url.password().is_some();
    (matches!(url.scheme(), "http" | "https") && !has_login).then_some(url)
}

/// The remedy for a URL that [`parse_url`] refuses.
pub const URL_REMEDY: &str = "It must start with http:// or https://, and hold no login.";

impl Tokens {
    /// Nothing, if `client_id` is null. No token is asked for yet.
    pub fn new(keys: &OAuth2, bindings: &Bindings, tls: &Tls) -> Result<Option<Tokens>> {
        let Some(id) = bindings.text("client_id", Some(&keys.client_id))? else { return Ok(None) };
        let url = parse_url(bindings.text("token_url", Some(&keys.token_url))?)
            .ok_or_else(|| unusable(&keys.token_url, "token_url is not a URL", URL_REMEDY))?;
        let mut headers = HeaderMap::from_iter([
            (header::ACCEPT, HeaderValue::from_static("application/json")),
            (header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded")),
        ]);
        let mut form = vec![(Text::from("grant_type"), Value::string("client_credentials"))];
        let mut secrets = Vec::new();
        match bindings.text("client_secret", keys.client_secret.as_ref())? {
            Some(secret) => {
                let encode =
                    |text: &str| byte_serialize(text.trim().as_bytes()).collect::<String>();
                let login = BASE64_STANDARD.encode(format!("{}:{}", encode(&id), encode(&secret)));
                headers.extend(authorization("Basic", &login).map(|v| (header::AUTHORIZATION, v)));
                secrets = vec![Value::String(secret), Value::string(&login)];
            }
            None => form.push(("client_id".into(), Value::String(id))),
        }
        if let Some(scopes) = &keys.scopes {
            let scopes = bindings.value(scopes)?;
            let scopes = scopes.items().unwrap_or(std::slice::from_ref(&scopes));
            let scopes = scopes.iter().filter_map(to_text).collect::<Vec<_>>().join(" ");
            form.extend((!scopes.is_empty()).then(|| ("scope".into(), Value::string(&scopes))));
        }
        if let Some(params) = &keys.params {
            for (name, value) in encoding::entries(bindings, "params", params)? {
                form.retain(|entry| entry.0 != name);
                form.extend((!value.is_null()).then_some((name, value)));
            }
        }
        let line = format!("the token request POST {}", url.path());
        let request = Outgoing {
            label: Label { line, location: keys.token_url.location() },
            method: Method::POST,
            body: Some(encoding::form(form.iter().map(|(name, value)| (name, value)))),
            url,
            headers,
            is_mutation: false,
        };
        let client = Client::new(&request.url, &bindings.context.provider, tls, true)?;
        Ok(Some(Tokens {
            client,
            request,
            secrets: Value::list(secrets),
            current: Mutex::new(None),
        }))
    }

    /// The header `Authorization`. It is a new one if the API has just `refused` the one that is kept.
    pub async fn header(
        &self,
        context: &CallContext,
        refused: Option<&HeaderValue>,
    ) -> Result<HeaderValue> {
        context.hide(&self.secrets);
        let stopped = || self.request.label.error(Cause::NotSent, "was stopped", &[]);
        let current = context.cancelled.run_until_cancelled(self.current.lock()).await;
        let mut current = current.ok_or_else(stopped)?;
        let is_good = |token: &Token| {
            token.renew_at.is_none_or(|at| Instant::now() < at) && Some(&token.header) != refused
        };
        let token = match current.take().filter(is_good) {
            Some(token) => token,
            None => self.fetch(context).await?,
        };
        context.hide(&token.text);
        Ok(current.insert(token).header.clone())
    }

    async fn fetch(&self, context: &CallContext) -> Result<Token> {
        let judge = |response: &Response| match response.status {
            StatusCode::TOO_MANY_REQUESTS => Verdict::Busy,
            status if status.is_server_error() => Verdict::Broken,
            _ => Verdict::Final,
        };
        let asked_at = Instant::now();
        let response = deliver(&self.client, context, &self.request, judge).await?;
        let text = response.body.get("access_token").cloned().unwrap_or_default();
        let header = text.as_str().and_then(|token| authorization("Bearer", token));
        let header = header.filter(|_| response.status.is_success());
        let header = header.ok_or_else(|| refusal(&response, context))?;
        let seconds = response.body.get("expires_in").and_then(to_text);
        let life = seconds.and_then(|text| Duration::try_from_secs_f64(text.parse().ok()?).ok());
        let renew_at =
            life.and_then(|life| asked_at.checked_add(life - LONGEST_MARGIN.min(life / 10)));
        Ok(Token { text, header, renew_at })
    }
}

fn authorization(scheme: &str, credential: &str) -> Option<HeaderValue> {
    format!("{scheme} {credential}").parse().ok()
}

fn refusal(response: &Response, context: &CallContext) -> HandlerError {
    let (but, remedy) = match response.status {
        status if status.is_success() => (", but with no access_token", "Check token_url."),
        status if status.is_redirection() => ("", "It is never redirected. Check token_url."),
        _ => ("", "Check the client's credentials and scopes."),
    };
    let secret_names = ["access_token", "refresh_token", "client_secret"].map(Text::from);
    response.error(Cause::NotSent, but, &[&response.excerpt(context, &secret_names), remedy])
}
