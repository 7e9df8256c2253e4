//! The `oauth2` block: a login by OAuth 2's client credentials grant.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderValue, Method, header};
use url::form_urlencoded::byte_serialize;

use super::{URL_REMEDY, login::Grant, parse_url};
use crate::{
    backends::rest::{
        bindings::{Bindings, Result, unusable},
        encoding,
        response::{Label, Response},
        transport::Outgoing,
    },
    expression::{Expression, to_text},
    value::{Text, Value},
};

/// The `oauth2` block.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each field is named for its key")]
pub struct OAuth2 {
    pub token_url: Expression,
    pub client_id: Expression,
    pub client_secret: Option<Expression>,
    pub scopes: Option<Expression>,
    pub params: Option<Expression>,
}

impl OAuth2 {
    /// The request for a token, unless `client_id` is null.
    pub(super) fn request(&self, bindings: &Bindings) -> Result<Option<Outgoing>> {
        let Some(id) = bindings.text("client_id", Some(&self.client_id))? else { return Ok(None) };
        let url = parse_url(bindings.text("token_url", Some(&self.token_url))?)
            .ok_or_else(|| unusable(&self.token_url, "token_url is not a URL", URL_REMEDY))?;
        let mut headers = HeaderMap::from_iter([
            (header::ACCEPT, HeaderValue::from_static("application/json")),
            (header::CONTENT_TYPE, HeaderValue::from_static(encoding::FORM)),
        ]);
        let mut form = vec![(Text::from("grant_type"), Value::string("client_credentials"))];
        match bindings.text("client_secret", self.client_secret.as_ref())? {
            Some(secret) => {
                let encode =
                    |text: &str| byte_serialize(text.trim().as_bytes()).collect::<String>();
                let login = BASE64_STANDARD.encode(format!("{}:{}", encode(&id), encode(&secret)));
                headers.extend(authorization("Basic", &login));
                bindings.context.hide(&Value::list([Value::String(secret), Value::string(&login)]));
            }
            None => form.push(("client_id".into(), Value::String(id))),
        }
        if let Some(scopes) = &self.scopes {
            let scopes = bindings.value(scopes)?;
            let scopes = scopes.items().unwrap_or(std::slice::from_ref(&scopes));
            let scopes = scopes.iter().filter_map(to_text).collect::<Vec<_>>().join(" ");
            form.extend((!scopes.is_empty()).then(|| ("scope".into(), Value::string(&scopes))));
        }
        if let Some(params) = &self.params {
            for (name, value) in encoding::entries(bindings, "params", params)? {
                form.retain(|entry| entry.0 != name);
                form.extend((!value.is_null()).then_some((name, value)));
            }
        }
        let line = format!("the token request POST {}", url.path());
        let label = Label { line, location: self.token_url.location() };
        let body = Some(encoding::form(form.iter().map(|(name, value)| (name, value))));
        Ok(Some(Outgoing { headers, body, ..Outgoing::new(label, Method::POST, url) }))
    }
}

/// What a token server's `response` grants, or else what it lacks.
pub(super) fn grant(response: &Response) -> std::result::Result<Grant, String> {
    let token = response.body.get("access_token").and_then(Value::as_str).unwrap_or_default();
    let header = authorization("Bearer", token).filter(|_| !token.is_empty());
    Ok(Grant {
        headers: HeaderMap::from_iter([header.ok_or("access_token")?]),
        secrets: vec![token.into()],
        seconds: response.body.get("expires_in").cloned().unwrap_or_default(),
        ..Grant::default()
    })
}

fn authorization(scheme: &str, credential: &str) -> Option<(header::HeaderName, HeaderValue)> {
    Some((header::AUTHORIZATION, format!("{scheme} {credential}").parse().ok()?))
}
