//! A schema as `providers schema -json` prints it, down to the order of its keys.

use std::collections::BTreeMap;

use crate::{
    client::{catalog::Catalog, published::nesting},
    protocol::wire::{self, StringKind, schema as part},
    value::{json, tree::Tree},
};

/// Whose output to match: that of OpenTofu 1.11, or of Terraform 1.15, which adds identities, lists,
/// actions and deprecation messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Flavor {
    #[value(name = "tofu")]
    OpenTofu,
    Terraform,
}

/// An object of the members that are there.
fn object<const N: usize>(members: [(&str, Option<Tree>); N]) -> Tree {
    members.into_iter().filter_map(|(name, member)| Some((name, member?))).collect()
}

fn sorted<'a>(members: impl Iterator<Item = (&'a String, Tree)>) -> Option<Tree> {
    let members: BTreeMap<String, Tree> = members.map(|(name, v)| (name.clone(), v)).collect();
    (!members.is_empty()).then(|| members.into_iter().collect())
}

fn always(text: &str) -> Option<Tree> {
    Some(Tree::String(text.into()))
}

fn text(text: &str) -> Option<Tree> {
    always(text).filter(|_| !text.is_empty())
}

fn flag(is_set: bool) -> Option<Tree> {
    is_set.then_some(Tree::Bool(true))
}

fn number(number: i64) -> Option<Tree> {
    Some(Tree::Number(number.into()))
}

fn type_of(type_json: &[u8]) -> Option<Tree> {
    json::parse_stored(type_json).ok().as_ref().map(Tree::from)
}

fn kind(kind: StringKind) -> Option<Tree> {
    always(if kind == StringKind::Markdown { "markdown" } else { "plain" })
}

fn mode(mode: i32) -> Option<Tree> {
    always(nesting(mode).name())
}

impl Flavor {
    /// The whole document, for the provider at `source`.
    pub fn document(self, source: &str, catalog: &Catalog) -> String {
        let Catalog { schemas, identities, .. } = catalog;
        let all = |types: &BTreeMap<String, wire::Schema>| {
            sorted(types.iter().map(|(name, schema)| (name, self.schema(schema))))
        };
        let action = |action: &wire::ActionSchema| {
            let block = action.schema.as_ref().and_then(|schema| schema.block.as_ref());
            object([("block", block.map(|block| self.block(block)))])
        };
        let actions = schemas.action_schemas.iter().map(|(name, schema)| (name, action(schema)));
        let functions = schemas.functions.iter().map(|(name, f)| (name, self.function(f)));
        let identities = identities.iter().map(|(name, schema)| (name, identity(schema)));
        let provider = object([
            ("provider", schemas.provider.as_ref().map(|schema| self.schema(schema))),
            ("resource_schemas", all(&schemas.resource_schemas)),
            ("data_source_schemas", all(&schemas.data_source_schemas)),
            ("ephemeral_resource_schemas", all(&schemas.ephemeral_resource_schemas)),
            ("list_resource_schemas", self.in_terraform(all(&schemas.list_resource_schemas))),
            ("functions", sorted(functions)),
            ("resource_identity_schemas", self.in_terraform(sorted(identities))),
            ("action_schemas", self.in_terraform(sorted(actions))),
        ]);
        let providers = object([(source, Some(provider))]);
        let document =
            object([("format_version", always("1.0")), ("provider_schemas", Some(providers))]);
        // Go escapes these, and they occur only inside strings.
        let text = serde_json::to_string(&document).unwrap_or_default();
        ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(text, |text, special| {
            text.replace(special, &format!("\\u{:04x}", special as u32))
        })
    }

    fn in_terraform(self, member: Option<Tree>) -> Option<Tree> {
        member.filter(|_| self == Flavor::Terraform)
    }

    fn schema(self, schema: &wire::Schema) -> Tree {
        let block = schema.block.as_ref().map(|block| self.block(block));
        object([("version", number(schema.version)), ("block", block)])
    }

    fn block(self, block: &part::Block) -> Tree {
        let nested = |nested: &part::NestedBlock| {
            object([
                ("nesting_mode", mode(nested.nesting)),
                ("block", nested.block.as_ref().map(|block| self.block(block))),
                ("min_items", number(nested.min_items).filter(|_| nested.min_items != 0)),
                ("max_items", number(nested.max_items).filter(|_| nested.max_items != 0)),
            ])
        };
        object([
            ("attributes", self.attributes(&block.attributes)),
            ("block_types", sorted(block.block_types.iter().map(|b| (&b.type_name, nested(b))))),
            ("description", text(&block.description)),
            ("description_kind", kind(block.description_kind())),
            ("deprecated", flag(block.deprecated)),
            ("deprecation_message", self.in_terraform(text(&block.deprecation_message))),
        ])
    }

    fn attributes(self, attributes: &[part::Attribute]) -> Option<Tree> {
        sorted(attributes.iter().map(|attribute| (&attribute.name, self.attribute(attribute))))
    }

    fn attribute(self, attribute: &part::Attribute) -> Tree {
        let nested = attribute.nested_type.as_ref().map(|nested| {
            let attributes = self.attributes(&nested.attributes);
            object([("attributes", attributes), ("nesting_mode", mode(nested.nesting))])
        });
        object([
            ("type", type_of(&attribute.r#type)),
            ("nested_type", nested),
            ("description", text(&attribute.description)),
            ("description_kind", kind(attribute.description_kind())),
            ("deprecated", flag(attribute.deprecated)),
            ("deprecation_message", self.in_terraform(text(&attribute.deprecation_message))),
            ("required", flag(attribute.required)),
            ("optional", flag(attribute.optional)),
            ("computed", flag(attribute.computed)),
            ("sensitive", flag(attribute.sensitive)),
            ("write_only", flag(attribute.write_only)),
        ])
    }

    fn function(self, function: &wire::Function) -> Tree {
        // OpenTofu prints these even when they are empty.
        let words = if self == Flavor::OpenTofu { always } else { text };
        let parameter = |parameter: &wire::function::Parameter| {
            let nullable = flag(parameter.allow_null_value);
            object([
                ("name", words(&parameter.name)),
                ("description", words(&parameter.description)),
                ("is_nullable", self.in_terraform(nullable.clone())),
                ("type", type_of(&parameter.r#type)),
                ("is_nullable", nullable.filter(|_| self == Flavor::OpenTofu)),
            ])
        };
        let parameters: Vec<Tree> = function.parameters.iter().map(parameter).collect();
        object([
            ("description", words(&function.description)),
            ("summary", words(&function.summary)),
            ("deprecation_message", self.in_terraform(text(&function.deprecation_message))),
            ("return_type", function.r#return.as_ref().and_then(|r| type_of(&r.r#type))),
            ("parameters", (!parameters.is_empty()).then_some(Tree::Array(parameters))),
            ("variadic_parameter", function.variadic_parameter.as_ref().map(parameter)),
        ])
    }
}

fn identity(identity: &wire::ResourceIdentitySchema) -> Tree {
    let attributes = identity.identity_attributes.iter().map(|attribute| {
        let described = object([
            ("type", type_of(&attribute.r#type)),
            ("description", text(&attribute.description)),
            ("required_for_import", flag(attribute.required_for_import)),
            ("optional_for_import", flag(attribute.optional_for_import)),
        ]);
        (&attribute.name, described)
    });
    object([("version", number(identity.version)), ("attributes", sorted(attributes))])
}
