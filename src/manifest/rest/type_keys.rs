//! What one type says about its requests and its JSON.

use super::{keys, layer::Layer};
use crate::{
    backends::rest::AttributeKeys,
    handler::Method,
    manifest::{
        reader::Reader,
        source::ManifestError,
        syntax::{Expr, Form, Node},
    },
    schema::Kind,
    value::{MAX_DEPTH, Text, Value},
};

/// The keys that an attribute or a block has only in a type with a `path`.
pub const ATTRIBUTE_KEYS: &[&str] = &["field", "from", "after_create"];

/// The keys that a resource has only with a `path`, beside those of its requests.
const RESOURCE_KEYS: &[&str] = &["adopt", "unique"];

pub struct TypeKeys {
    pub(super) layer: Layer,
    /// Each operation of its kind, with its blocks in order.
    pub(super) operations: Vec<(Method, Vec<Layer>)>,
    pub(super) attributes: AttributeKeys,
    pub(super) adopt: bool,
    /// The key `unique`, with its offset.
    pub(super) unique: Option<(usize, Vec<Text>)>,
    pub(super) says_lock: bool,
    /// The attributes that say `replace = false`, by the names that lead to them.
    pub(super) updatable: Vec<Vec<Text>>,
}

fn operations(kind: Kind) -> &'static [Method] {
    match kind {
        Kind::Resource => &[Method::Create, Method::Read, Method::Update, Method::Delete],
        Kind::Data => &[Method::Data],
        Kind::Ephemeral => &[Method::Open, Method::Close],
        Kind::List => &[Method::List],
        Kind::Action => &[Method::Invoke],
    }
}

/// The keys that a type of `kind` may hold for its requests.
pub fn request_keys(kind: Kind) -> impl Iterator<Item = &'static str> + Clone {
    let own = if kind == Kind::Resource { RESOURCE_KEYS } else { &[] };
    own.iter().copied().chain(keys::inherited_by(operations(kind)))
}

/// The same, for blocks.
pub fn request_blocks(kind: Kind) -> Vec<&'static str> {
    let may_wait = operations(kind).iter().any(|method| method.is_mutation());
    let own = operations(kind).iter().map(|method| keys::operation(*method).name());
    own.chain(may_wait.then_some("wait")).collect()
}

fn members(node: &Node) -> impl Iterator<Item = &Node> {
    node.blocks.iter().filter(|inner| matches!(inner.keyword.as_str(), "attribute" | "block"))
}

impl Reader {
    /// The type's requests, unless it has none and so goes to a handler.
    pub fn type_keys(&mut self, kind: Kind, node: &Node) -> Option<TypeKeys> {
        let layer = self.outer_layer(node);
        let mut read_blocks = |method: Method| {
            let blocks =
                node.blocks.iter().filter(|inner| inner.keyword == keys::operation(method).name());
            (method, blocks.map(|block| self.operation_layer(block, method)).collect::<Vec<_>>())
        };
        let operations: Vec<_> = operations(kind).iter().copied().map(&mut read_blocks).collect();
        let is_declared = node.entry("path").is_some()
            || RESOURCE_KEYS.iter().any(|key| node.entry(key).is_some())
            || !layer.is_empty()
            || operations.iter().any(|operation| !operation.1.is_empty());
        if !is_declared {
            self.refuse_attribute_keys(node);
            return None;
        }
        if kind == Kind::List {
            self.only(node, "list");
        }
        if kind == Kind::Resource && node.entry("path").is_none() {
            let remedy = "add one that names one object, such as path = \"/things/${self.id}\"";
            self.refuse(node.at, format!("this resource has request keys, but no path; {remedy}"));
        }
        let mut updatable = Vec::new();
        Some(TypeKeys {
            layer,
            operations,
            attributes: self.attribute_keys(kind, node, &[], &mut updatable),
            adopt: self.or_default(node, "adopt", Expr::flag),
            unique: self.get(node, "unique", Expr::located_names),
            says_lock: node.entry("lock").is_some(),
            updatable,
        })
    }

    /// Refuses `field` and its like in attributes that no request sends or reads.
    pub fn refuse_attribute_keys(&mut self, node: &Node) {
        let mut due: Vec<&Node> = members(node).collect();
        while let Some(member) = due.pop() {
            let message = |key: &str| format!("{key} is for a type that has a path; remove it");
            self.refuse_keys(member, ATTRIBUTE_KEYS, message);
            due.extend(members(member));
        }
    }

    /// The keys of the attribute `node`, which `names` lead to, or with no names of a whole type.
    fn attribute_keys(
        &mut self,
        kind: Kind,
        node: &Node,
        names: &[Text],
        updatable: &mut Vec<Vec<Text>>,
    ) -> AttributeKeys {
        let form = |key| node.entry(key).map(|entry| &entry.value.form);
        let is_name =
            |key, name: &str| matches!(form(key), Some(Form::Name(given)) if given == name);
        let mut keys = AttributeKeys {
            field: self.get(node, "field", field),
            from: self.get(node, "from", Expr::expression),
            after_create: self.or_default(node, "after_create", Expr::flag),
            is_parsed: is_name("custom_type", "json") && is_name("handler_type", "any"),
            ..AttributeKeys::default()
        };
        if let Some(entry) = node.entry("after_create")
            && (kind != Kind::Resource || names.len() != 1)
        {
            let message = "only a resource's top-level attributes have after_create; remove it";
            self.refuse(entry.at, message);
        }
        if matches!(form("replace"), Some(Form::Literal(Value::Bool(false)))) {
            updatable.push(names.to_vec());
        }
        for member in members(node).filter(|_| names.len() < MAX_DEPTH) {
            let name = member.labels.first().cloned().unwrap_or_default();
            let names = [names, std::slice::from_ref(&name)].concat();
            let inner = self.attribute_keys(kind, member, &names, updatable);
            if !inner.is_empty() {
                keys.inner.insert(name, inner);
            }
        }
        keys
    }
}

fn field(expr: &Expr) -> Result<Option<Text>, ManifestError> {
    match expr.form {
        Form::Literal(Value::Null) => Ok(None),
        _ => expr.text().map(Some),
    }
}
