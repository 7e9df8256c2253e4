//! The `api` block.

use super::{
    keys,
    layer::{Layer, path},
};
use crate::{
    backends::rest::{Api, Casing, PathTemplate, Probe, RESPONSE_MEMBERS, Request, Target},
    expression::{Expression, Variables},
    handler::Method,
    manifest::{
        reader::{Grammar, Reader},
        syntax::{Expr, Form, Node},
    },
    schema::Block,
    value::Value,
};

const API: Grammar = Grammar {
    is_named: false,
    keys: &[&["url", "probe", "names", "rate_limit"]],
    blocks: &[
        "create", "read", "update", "delete", "list", "open", "close", "invoke", "wait", "login",
        "oauth2", "tls",
    ],
};

/// What the `api` block says, for itself and for every type.
pub struct ApiKeys {
    pub api: Api,
    pub(super) casing: Casing,
    pub(super) layer: Layer,
    operations: Vec<(Method, Layer)>,
}

impl ApiKeys {
    /// Its block for the requests of `method`.
    pub(super) fn layer_of(&self, method: Method) -> Option<&Layer> {
        self.operations.iter().find(|own| own.0 == keys::operation(method)).map(|own| &own.1)
    }
}

impl Reader {
    pub fn api(&mut self, node: &Node, settings: &Block) -> Option<ApiKeys> {
        self.open_with(node, &API, keys::inherited_by(keys::ALL));
        let layer = self.outer_layer(node);
        let mut operations = Vec::new();
        for &method in keys::ALL {
            if let Some(block) = self.only(node, method.name()) {
                let message = |key: &str| format!("{key} belongs in a type's own block; move it");
                self.refuse_keys(block, &["when", "for_each", "only"], message);
                operations.push((method, self.operation_layer(block, method)));
            }
        }
        let probe = self.probe(node, &layer);
        let (login, rate_limit) =
            (self.login(node, &layer, settings), self.rate_limit(node, settings));
        let tls = self.tls(node);
        let casing = self.or_default(node, "names", |expr| expr.choice("casing", &Casing::NAMES));
        let url = self.require(node, ("url", "provider.url"), Expr::expression)?;
        let api = Api {
            url,
            query: layer.get("query").cloned(),
            probe,
            login,
            rate_limit,
            tls,
            tap: None,
        };
        self.check_api(&api, &layer, settings);
        Some(ApiKeys { api, casing, layer, operations })
    }

    fn probe(&mut self, node: &Node, layer: &Layer) -> Probe {
        let entry = node.entry("probe");
        if entry.is_some_and(|entry| matches!(entry.value.form, Form::Literal(Value::Null))) {
            return Probe::Waived;
        }
        let location = entry.map_or(node.location(), |entry| entry.value.location());
        let request = |path| Request {
            query: layer.get("query").cloned().into_iter().collect(),
            headers: layer.get("headers").cloned().into_iter().collect(),
            retry: layer.get("retry").cloned(),
            error: layer.get("error").cloned(),
            ..Request::get(location, Target::Path(path))
        };
        match self.get(node, "probe", path) {
            Some(path) => Probe::Declared(request(path)),
            None => Probe::PathsAbove(request(PathTemplate(Vec::new()))),
        }
    }

    /// What is sent with no object at hand may read only the settings.
    fn check_api(&mut self, api: &Api, layer: &Layer, settings: &Block) {
        let mut sent: Vec<&Expression> = vec![&api.url];
        sent.extend(["query", "headers"].into_iter().filter_map(|key| layer.get(key)));
        let before = Variables::new().block("provider", settings);
        let after = before.clone().object("response", &RESPONSE_MEMBERS);
        let mut checks: Vec<_> = sent.into_iter().map(|sent| sent.check(&before)).collect();
        if let Probe::Declared(Request { target: Target::Path(path), retry, error, .. }) =
            &api.probe
        {
            checks.extend(path.expressions().map(|part| part.check(&before)));
            checks.extend(retry.iter().chain(error).map(|judge| judge.check(&after)));
        }
        self.problems.extend(checks.into_iter().filter_map(Result::err).map(Into::into));
    }
}
