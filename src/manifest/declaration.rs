//! The top-level blocks.

use std::collections::BTreeMap;

use super::{
    Manifest,
    attribute::{GROUPS, INSIDE, MEMBERS},
    keys::Context,
    locate::locator,
    reader::{Grammar, Reader},
    rest::{request_blocks, request_keys},
    routes::{DraftRoutes, TypeRoute},
    syntax::{Expr, Node},
};
use crate::{
    schema::{
        Function, Hook, Kind, MANIFEST_FORMAT, Schema, Shape,
        keys::{self, Places, TYPE_KEYS},
    },
    value::Text,
};

const PROSE: &[&str] = &["description", "description_kind", "deprecated"];
const FILE: Grammar = Grammar {
    is_named: false,
    keys: &[&["format"]],
    blocks: &["provider", "resource", "data", "ephemeral", "function", "list", "action"],
};
const PROVIDER: Grammar = Grammar {
    is_named: true,
    keys: &[&["source", "version", "files", "hooks", "integers_as_strings"], PROSE, GROUPS],
    blocks: &["handler", "api", "provider_meta", "attribute", "block", "validation"],
};
const META: Grammar = Grammar { is_named: false, keys: &[PROSE, GROUPS], blocks: MEMBERS };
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
    /// What the provider's `handler` block says of all types.
    pub omits_empty: Option<bool>,
    pub routes: DraftRoutes,
}

impl Draft {
    /// Gives each type that is read what holds for all, once every one is declared.
    pub fn complete_types(&mut self) {
        let locator = self.needs_handler.then(|| locator(self.manifest.folder.clone()));
        for kind in [Kind::Resource, Kind::Data] {
            for schema in self.manifest.schema.types_mut(kind).values_mut() {
                schema.omits_empty = schema.omits_empty.or(self.omits_empty);
                schema.locator.clone_from(&locator);
            }
        }
    }
}

/// What a stretch of a file declares, each at its offset. It is read apart from all others.
pub struct Declarations {
    declared: Vec<(usize, Declaration)>,
    reader: Reader,
}

enum Declaration {
    Provider(Node),
    Type(Kind, Text, Box<Schema>, TypeRoute),
    Function(Text, Function),
}

impl Declarations {
    pub fn read(top: Node) -> Declarations {
        let mut reader = Reader::default();
        reader.open(&top, &FILE);
        reader.get(&top, "format", |expr| match expr.count()? {
            MANIFEST_FORMAT => Ok(()),
            _ => {
                Err(expr
                    .problem(format!("this terrashim reads format {MANIFEST_FORMAT}; update it")))
            }
        });
        let blocks = top.blocks.into_iter();
        let declared =
            blocks.filter_map(|node| Some((node.at, reader.declaration(node)?))).collect();
        Declarations { declared, reader }
    }
}

/// Adds `value` unless its name is taken, and says whether it was added.
fn insert_new<T>(declared: &mut BTreeMap<Text, T>, name: Text, value: T) -> bool {
    let is_new = !declared.contains_key(&name);
    declared.entry(name).or_insert(value);
    is_new
}

impl Reader {
    fn declaration(&mut self, node: Node) -> Option<Declaration> {
        Some(match node.keyword.as_str() {
            "provider" => Declaration::Provider(node),
            "function" => Declaration::Function(self.open(&node, &FUNCTION), self.function(&node)),
            keyword => {
                let kind = Kind::ALL.into_iter().find(|kind| kind.keyword() == keyword)?;
                let name = self.open_type(kind, &node);
                let schema = self.type_of(kind, &node);
                Declaration::Type(kind, name, Box::new(schema), self.type_route(kind, &node))
            }
        })
    }

    /// Refuses what a type of `kind` may not hold, and gives its name.
    fn open_type(&mut self, kind: Kind, node: &Node) -> Text {
        let id: &[&str] = if matches!(kind, Kind::Resource | Kind::Data) { &["id"] } else { &[] };
        let keys = &[&["hooks", "timeouts"], id, PROSE, GROUPS];
        let blocks = &[INSIDE, &["handler"], &request_blocks(kind)].concat();
        let more = request_keys(kind).chain(keys::names(TYPE_KEYS, Places::of(kind)));
        self.open_with(node, &Grammar { is_named: true, keys, blocks }, more)
    }

    /// Adds some of a file's top level to `draft`.
    pub fn declare(&mut self, Declarations { declared, reader }: Declarations, draft: &mut Draft) {
        self.absorb(reader);
        for (at, declaration) in declared {
            let schema = &mut draft.manifest.schema;
            let (keyword, is_repeat) = match declaration {
                Declaration::Type(kind, name, declared, route) => {
                    let is_new = insert_new(schema.types_mut(kind), name.clone(), *declared);
                    draft.routes.types.extend(is_new.then_some((kind, name, route)));
                    (kind.keyword(), !is_new)
                }
                Declaration::Function(name, declared) => {
                    ("function", !insert_new(&mut schema.functions, name, declared))
                }
                Declaration::Provider(_) if draft.has_provider => ("provider", true),
                Declaration::Provider(node) => {
                    self.provider(&node, draft);
                    continue;
                }
            };
            if is_repeat {
                self.refuse(at, format!("this {keyword} is declared twice; keep one"));
            }
        }
    }

    fn provider(&mut self, node: &Node, draft: &mut Draft) {
        draft.has_provider = true;
        draft.omits_empty = self.omits_empty(node);
        let manifest = &mut draft.manifest;
        let schema = &mut manifest.schema;
        schema.name = self.open(node, &PROVIDER);
        let source = ("source", &*format!("\"example.com/acme/{}\"", schema.name));
        schema.source = self.require(node, source, Expr::string).unwrap_or_default();
        let version = ("version", "\"0.1.0\"");
        schema.version = self.require(node, version, Expr::string).unwrap_or_default();
        schema.integers_as_strings = self.or_default(node, "integers_as_strings", Expr::flag);
        schema.settings = self.schema(node);
        schema.meta = self.only(node, "provider_meta").map(|meta| {
            self.open(meta, &META);
            self.refuse_attribute_keys(meta);
            self.schema(meta)
        });
        manifest.files = self.get(node, "files", |expr| expr.list(Expr::string));
        match self.only(node, "handler") {
            Some(handler) => manifest.backend = self.backend(handler),
            None => draft.routes.lacks_handler_at = draft.needs_handler.then_some(node.at),
        }
        draft.routes.api = self.only(node, "api").map(|api| self.api(api, &schema.settings.block));
        self.refuse_attribute_keys(node);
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
        if let Some(timeouts) = self.get(node, "timeouts", Expr::strings_by_name) {
            let timeouts = timeouts.into_iter().map(|(name, time)| (name.into(), time.into()));
            schema.set_timeouts(kind, timeouts.collect());
        }
        schema.omits_empty = self.omits_empty(node);
        let block = schema.block.clone();
        self.read_keys(TYPE_KEYS, Context { node, block: Some(&block) }, &mut schema);
        schema
    }

    /// What the `handler` block inside `node` says of all its types.
    fn omits_empty(&mut self, node: &Node) -> Option<bool> {
        let handler = node.blocks.iter().find(|inner| inner.keyword == "handler")?;
        self.get(handler, "omits_empty", Expr::flag)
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
