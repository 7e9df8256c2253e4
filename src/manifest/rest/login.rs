//! The `login` and `oauth2` blocks of `api`, and its `rate_limit`.

use super::layer::{Layer, method, path};
use crate::{
    backends::rest::{Login, LoginRequest, OAuth2, RESPONSE_MEMBERS, RateLimit, Target},
    expression::{Expression, Scope, Variables, to_text},
    manifest::{
        reader::{Grammar, Reader},
        source::ManifestError,
        syntax::{Expr, Node},
    },
    schema::Block,
};

const OF_THE_REQUEST: [&str; 5] = ["url", "when", "body", "request_headers", "request_query"];
const OF_THE_RESPONSE: [&str; 4] = ["headers", "query", "error", "expires_in"];
const LOGIN: Grammar = Grammar {
    is_named: false,
    keys: &[&["path", "method"], &OF_THE_REQUEST, &OF_THE_RESPONSE],
    blocks: &[],
};
const OAUTH2: Grammar = Grammar {
    is_named: false,
    keys: &[&["token_url", "client_id", "client_secret", "scopes", "params"]],
    blocks: &[],
};

/// Reads an expression that has only `variables`.
fn over<'a>(variables: &'a Variables) -> impl Fn(&Expr) -> Result<Expression, ManifestError> + 'a {
    move |expr| {
        let expression = expr.expression()?;
        expression.check(variables)?;
        Ok(expression)
    }
}

impl Reader {
    /// How the `api` block logs in. `layer` has its request keys.
    pub(super) fn login(&mut self, api: &Node, layer: &Layer, settings: &Block) -> Option<Login> {
        let variables = Variables::new().block("provider", settings);
        match (self.only(api, "login"), self.only(api, "oauth2")) {
            (Some(_), Some(oauth2)) => {
                self.refuse(oauth2.at, "oauth2 is a login too, and an API has one; remove one");
                None
            }
            (Some(login), None) => {
                Some(Login::Request(self.login_request(login, layer, &variables)?.into()))
            }
            (None, oauth2) => Some(Login::OAuth2(self.oauth2(oauth2?, &variables)?.into())),
        }
    }

    fn login_request(
        &mut self,
        node: &Node,
        api: &Layer,
        before: &Variables,
    ) -> Option<LoginRequest> {
        self.open(node, &LOGIN);
        let after = before.clone().object("response", &RESPONSE_MEMBERS);
        let [url, when, body, own_headers, own_query] =
            OF_THE_REQUEST.map(|key| self.get(node, key, over(before)));
        let [headers, query, error, expires_in] =
            OF_THE_RESPONSE.map(|key| self.get(node, key, over(&after)));
        for (key, given) in [("headers", &headers), ("query", &query)] {
            let reads = given.as_ref().map(Expression::references).unwrap_or_default();
            if let Some(entry) = node.entry(key)
                && !reads.is_empty()
                && reads.iter().all(|reference| reference.variable != "response")
            {
                let meaning = "is what later requests get from the response";
                self.refuse(
                    entry.at,
                    format!("{key} {meaning}; for the login's own, write request_{key}"),
                );
            }
        }
        if node.entry("path").is_some() == node.entry("url").is_some() {
            self.refuse(
                node.at,
                "a login has a path or a url; write one, such as path = \"/sessions\"",
            );
        }
        let path = self.get(node, "path", |expr| {
            let path = path(expr)?;
            path.expressions().try_for_each(|part| part.check(before))?;
            Ok(path)
        });
        let method = self.get(node, "method", |expr| {
            method(expr)?.ok_or_else(|| expr.problem("to turn the login off, write when = false"))
        });
        // Another host must not get the API's keys.
        let inherited = |key| api.get(key).filter(|_| path.is_some()).cloned().into_iter();
        Some(LoginRequest {
            location: node.location(),
            method: method.unwrap_or(http::Method::POST),
            request_headers: inherited("headers").chain(own_headers).collect(),
            request_query: inherited("query").chain(own_query).collect(),
            target: path.map(Target::Path).or(url.map(Target::Url))?,
            when,
            body,
            error,
            headers,
            query,
            expires_in,
        })
    }

    fn oauth2(&mut self, node: &Node, variables: &Variables) -> Option<OAuth2> {
        self.open(node, &OAUTH2);
        let token_url = self.require(node, ("token_url", "provider.token_url"), over(variables));
        let client_id = self.require(node, ("client_id", "provider.client_id"), over(variables));
        let [client_secret, scopes, params] =
            ["client_secret", "scopes", "params"].map(|key| self.get(node, key, over(variables)));
        Some(OAuth2 { token_url: token_url?, client_id: client_id?, client_secret, scopes, params })
    }

    /// A rate that reads no setting is checked here, and any other at the first request.
    pub(super) fn rate_limit(&mut self, api: &Node, settings: &Block) -> Option<Expression> {
        self.get(api, "rate_limit", |expr| {
            let rate = over(&Variables::new().block("provider", settings))(expr)?;
            if rate.references().is_empty() && !rate.is_null() {
                let text = to_text(&rate.evaluate(&Scope::new())?.value).unwrap_or_default();
                let refusal = |remedy| expr.problem(format!("this is not a rate; {remedy}"));
                text.parse::<RateLimit>().map_err(refusal)?;
            }
            Ok(rate)
        })
    }
}
