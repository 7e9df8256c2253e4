//! The request keys of one block. A request takes each key from the nearest block that has it.

use super::keys::{self, KEYS, Sees};
use crate::{
    backends::rest::PathTemplate,
    expression::{Expression, Location, TemplatePart},
    handler::Method,
    manifest::{
        reader::{Grammar, Reader},
        source::ManifestError,
        syntax::{Expr, Form, Node},
    },
    value::{Text, Value},
};

const WAIT_KEYS: &[&str] =
    &["path", "url", "query", "headers", "retry", "when", "until", "error", "result"];
const WAIT: Grammar = Grammar { is_named: false, keys: &[WAIT_KEYS], blocks: &[] };
const MUTATION: Grammar = Grammar { is_named: false, keys: &[], blocks: &["wait"] };
const READ: Grammar = Grammar { blocks: &[], ..MUTATION };

#[derive(Clone)]
pub struct Layer {
    pub location: Location,
    /// `Some(None)` is `method = null`.
    pub method: Option<Option<http::Method>>,
    pub path: Option<PathTemplate>,
    pub wait: Option<Box<Layer>>,
    /// The key `only`, with its offset.
    pub only: Option<(usize, Vec<Text>)>,
    pub confirm: Option<bool>,
    expressions: Vec<(&'static str, Expression)>,
}

impl Layer {
    pub fn get(&self, key: &str) -> Option<&Expression> {
        self.expressions.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn is_empty(&self) -> bool {
        self.method.is_none() && self.wait.is_none() && self.expressions.is_empty()
    }
}

impl Reader {
    /// The request keys of `api` or of a type, beside their other keys.
    pub(super) fn outer_layer(&mut self, node: &Node) -> Layer {
        self.layer(node, keys::inherited_by(keys::ALL))
    }

    /// The block of an operation.
    pub(super) fn operation_layer(&mut self, node: &Node, method: Method) -> Layer {
        let names = keys::of(method).map(|key| key.name);
        self.open_with(node, if method.is_mutation() { &MUTATION } else { &READ }, names.clone());
        self.layer(node, names)
    }

    fn layer(&mut self, node: &Node, keys: impl Iterator<Item = &'static str>) -> Layer {
        let is_literal =
            |name: &str| KEYS.iter().any(|key| key.name == name && key.sees == Sees::Nothing);
        let computed = keys.filter(|key| !is_literal(key));
        let expressions: Vec<_> = computed
            .filter_map(|key| Some((key, self.get(node, key, Expr::expression)?)))
            .collect();
        let is_path_sound = expressions.iter().any(|entry| entry.0 == "path");
        Layer {
            location: node.location(),
            method: self.get(node, "method", method),
            path: is_path_sound.then(|| self.get(node, "path", path)).flatten(),
            wait: self.only(node, "wait").map(|wait| Box::new(self.wait(wait))),
            only: self.get(node, "only", Expr::located_names),
            confirm: self.get(node, "confirm", Expr::flag),
            expressions,
        }
    }

    fn wait(&mut self, node: &Node) -> Layer {
        self.open(node, &WAIT);
        let has = |key| node.entry(key).is_some();
        if has("path") && has("url") {
            self.refuse(node.at, "a wait polls a path or a url; remove one");
        } else if has("path") || has("url") {
            if !has("until") {
                let example = "until = response.body.status == \"done\"";
                self.refuse(node.at, format!("this wait would never end; add {example}"));
            }
        } else {
            let message = "a wait with no path or url reads the object as read does; remove";
            let of_a_poll = ["query", "headers", "retry", "result"];
            self.refuse_keys(node, &of_a_poll, |key| format!("{message} {key}"));
        }
        self.layer(node, WAIT_KEYS.iter().copied())
    }
}

pub fn method(expr: &Expr) -> Result<Option<http::Method>, ManifestError> {
    if matches!(expr.form, Form::Literal(Value::Null)) {
        return Ok(None);
    }
    let name = expr.string()?.to_ascii_uppercase();
    let refusal = |_| expr.problem("this is no HTTP method; write one such as \"PUT\", or null");
    name.parse().map(Some).map_err(refusal)
}

pub fn path(expr: &Expr) -> Result<PathTemplate, ManifestError> {
    let parts = expr.expression()?.parts().ok_or_else(|| {
        expr.problem("this must be a quoted template with no %{…}, such as \"/things/${self.id}\"")
    })?;
    let outline = parts.iter().map(|part| match part {
        TemplatePart::Literal(text) => text.as_str(),
        TemplatePart::Interpolated(_) => "x",
    });
    let outline: String = outline.collect();
    let is_dots =
        |segment: &str| matches!(&*segment.to_lowercase().replace("%2e", "."), "." | "..");
    let fault = if !outline.starts_with('/') {
        "a path is appended to the API's url; start it with /"
    } else if outline.contains(['?', '#']) {
        "a path has no ? or #; give its parameters as query = { … }"
    } else if outline.contains(|c: char| c == '\\' || c.is_control()) {
        "a path has no backslash or line break; remove it"
    } else if outline.contains("//") || outline.split('/').any(is_dots) {
        "a path has no empty segment, . or ..; remove it"
    } else {
        return Ok(PathTemplate(parts));
    };
    Err(expr.problem(fault))
}
