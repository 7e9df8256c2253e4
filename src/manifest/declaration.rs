//! The top-level blocks.

use super::{
    Manifest,
    attribute::{GROUPS, MEMBERS, PROSE},
    reader::{Grammar, Reader},
    syntax::{Expr, Node},
};
use crate::schema::{Function, Hook, Kind, MANIFEST_FORMAT, Schema, Shape};

const FILE: Grammar = Grammar {
    is_named: false,
    keys: &[&["format"]],
    blocks: &["provider", "resource", "data", "ephemeral", "function", "list", "action"],
};
const PROVIDER: Grammar = Grammar {
    is_named: true,
    keys: &[&["source", "version", "files", "hooks"], PROSE, GROUPS],
    blocks: &["handler", "provider_meta", "attribute", "block"],
};
const META: Grammar = Grammar { is_named: false, keys: &[PROSE, GROUPS], blocks: MEMBERS };
const RESOURCE: Grammar = Grammar {
    is_named: true,
    keys: &[&["hooks", "timeouts", "version", "identity_version"], PROSE, GROUPS],
    blocks: MEMBERS,
};
const OTHER_TYPE: Grammar = Grammar { keys: &[&["hooks", "timeouts"], PROSE, GROUPS], ..RESOURCE };
const FUNCTION: Grammar = Grammar {
    is_named: true,
    keys: &[&["returns", "summary", "description", "deprecated"]],
    blocks: &["parameter"],
};

/// A manifest as far as it has been read.
#[derive(Default)]
pub struct Draft {
    pub manifest: Manifest,
    pub has_provider: bool,
    pub needs_handler: bool,
}

impl Reader {
    /// Adds some of a file's top level to `draft`.
    pub fn declare(&mut self, top: &Node, draft: &mut Draft) {
        self.open(top, &FILE);
        self.get(top, "format", |expr| match expr.count()? {
            MANIFEST_FORMAT => Ok(()),
            _ => {
                Err(expr
                    .problem(format!("this terrashim reads format {MANIFEST_FORMAT}; update it")))
            }
        });
        for node in &top.blocks {
            let schema = &mut draft.manifest.schema;
            let kind = Kind::ALL.into_iter().find(|kind| kind.keyword() == node.keyword);
            let is_repeat = match (kind, node.keyword.as_str()) {
                (Some(kind), _) => {
                    let grammar = if kind == Kind::Resource { &RESOURCE } else { &OTHER_TYPE };
                    let name = self.open(node, grammar);
                    let types = schema.types_mut(kind);
                    let (declared, is_repeat) =
                        (self.type_of(kind, node), types.contains_key(&name));
                    types.entry(name).or_insert(declared);
                    is_repeat
                }
                (_, "function") => {
                    let name = self.open(node, &FUNCTION);
                    let is_repeat = schema.functions.contains_key(&name);
                    schema.functions.entry(name).or_insert(self.function(node));
                    is_repeat
                }
                (_, "provider") if draft.has_provider => true,
                (_, "provider") => {
                    self.provider(node, draft);
                    false
                }
                _ => false,
            };
            if is_repeat {
                self.refuse(node.at, format!("this {} is declared twice; keep one", node.keyword));
            }
        }
    }

    fn provider(&mut self, node: &Node, draft: &mut Draft) {
        draft.has_provider = true;
        let manifest = &mut draft.manifest;
        let schema = &mut manifest.schema;
        schema.name = self.open(node, &PROVIDER);
        let source = ("source", &*format!("\"example.com/acme/{}\"", schema.name));
        schema.source = self.require(node, source, Expr::string).unwrap_or_default();
        let version = ("version", "\"0.1.0\"");
        schema.version = self.require(node, version, Expr::string).unwrap_or_default();
        schema.settings = self.schema(node);
        schema.meta = self.only(node, "provider_meta").map(|meta| {
            self.open(meta, &META);
            self.schema(meta)
        });
        manifest.files = self.get(node, "files", |expr| expr.list(Expr::string));
        match self.only(node, "handler") {
            Some(handler) => manifest.backend = self.backend(handler),
            None if draft.needs_handler => {
                let message = "this provider has no handler; add handler { command = [\"…\"] }";
                self.refuse(node.at, message);
            }
            None => {}
        }
    }

    fn schema(&mut self, node: &Node) -> Schema {
        let mut schema = Schema::new(self.members(node, 0));
        schema.description = self.or_default(node, "description", Expr::text);
        schema.plain_description = self.or_default(node, "description_kind", Expr::is_plain);
        schema.deprecated = self.get(node, "deprecated", Expr::string);
        let hook = |expr: &Expr| expr.choice("hook", &Hook::NAMES);
        schema.hooks = self.or_default(node, "hooks", |expr| expr.list(hook));
        schema
    }

    fn type_of(&mut self, kind: Kind, node: &Node) -> Schema {
        let mut schema = self.schema(node);
        schema.version = self.or_default(node, "version", Expr::count);
        schema.identity_version = self.or_default(node, "identity_version", Expr::count);
        if let Some(timeouts) = self.get(node, "timeouts", Expr::strings_by_name) {
            let timeouts = timeouts.into_iter().map(|(name, time)| (name.into(), time.into()));
            schema.set_timeouts(kind, timeouts.collect());
        }
        schema
    }

    fn function(&mut self, node: &Node) -> Function {
        let parameters = node.blocks.iter().filter(|inner| inner.keyword == "parameter");
        let returns = self.require(node, ("returns", "string, or another type"), Expr::constraint);
        Function {
            parameters: parameters.map(|parameter| self.parameter(parameter)).collect(),
            returns: returns.as_ref().map_or(Shape::String, Shape::from),
            summary: self.or_default(node, "summary", Expr::text),
            description: self.or_default(node, "description", Expr::text),
            deprecated: self.get(node, "deprecated", Expr::string),
        }
    }
}
