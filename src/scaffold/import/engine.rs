//! The output of `providers schema -json`.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Imported;
use crate::{
    coerce::Constraint,
    schema::{Attribute, Block, Function, Kind, Nesting, Parameter, Schema, Shape, Syntax},
    value::Text,
};

const ONE_WAY: &str = "; the old provider may refuse state that this one has written";

type Named<T> = BTreeMap<Text, T>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Provider {
    provider: Versioned,
    resource_schemas: Named<Versioned>,
    data_source_schemas: Named<Versioned>,
    ephemeral_resource_schemas: Named<Versioned>,
    list_resource_schemas: Named<Versioned>,
    action_schemas: Named<Versioned>,
    resource_identity_schemas: Named<Identity>,
    functions: Named<Signature>,
    state_store_schemas: Named<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Versioned {
    version: u64,
    block: Box<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Identity {
    version: u64,
    attributes: Named<Box<Node>>,
}

/// A block, an attribute, a nested type or a parameter: their keys never clash.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    name: Text,
    r#type: Option<Box<RawValue>>,
    nested_type: Option<Box<Node>>,
    nesting_mode: Text,
    block: Option<Box<Node>>,
    attributes: Named<Box<Node>>,
    block_types: Named<Box<Node>>,
    min_items: u64,
    max_items: u64,
    description: Text,
    description_kind: Text,
    deprecated: bool,
    deprecation_message: String,
    optional: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
    is_nullable: bool,
    optional_for_import: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Signature {
    summary: Text,
    description: Text,
    deprecation_message: Option<String>,
    return_type: Option<Box<RawValue>>,
    parameters: Vec<Node>,
    variadic_parameter: Option<Node>,
}

impl Node {
    fn deprecation(&self) -> Option<String> {
        self.deprecated.then(|| self.deprecation_message.clone())
    }

    fn lend_prose(&self, mut attribute: Attribute) -> Attribute {
        attribute.description = self.description.clone().into();
        attribute.plain_description = self.description_kind != "markdown";
        if self.deprecated {
            attribute.options_mut().deprecated = self.deprecation();
        }
        attribute
    }

    fn nesting(&self, place: &str) -> Result<Nesting> {
        let named = Nesting::NAMES.iter().find(|entry| entry.1 == self.nesting_mode);
        named.map(|entry| entry.0).with_context(|| {
            format!("{place}: {:?} is not a nesting_mode; dump the schema again", self.nesting_mode)
        })
    }
}

fn constraint(ty: &Option<Box<RawValue>>, place: &str) -> Result<Constraint> {
    let text = ty.as_deref().map_or("null", RawValue::get);
    Constraint::from_json(text.as_bytes())
        .map_err(|fault| anyhow!("{place}: {fault}; dump the schema again"))
}

impl Imported {
    pub(super) fn read_engine(
        &mut self,
        providers: BTreeMap<String, Provider>,
        name: &str,
    ) -> Result<()> {
        let name_in = |source: &str| Text::from(source.rsplit('/').next().unwrap_or(source));
        let chosen = providers.iter().find(|p| providers.len() == 1 || name_in(p.0) == name);
        let Some((source, provider)) = chosen else {
            let names: Vec<Text> = providers.keys().map(|source| name_in(source)).collect();
            bail!("there is no provider {name}; use one of [{}]", names.join(", "));
        };
        (self.schema.name, self.schema.source) = (name_in(source), source.clone());
        // `terrashim schema` knows only the name of a provider that was not built with terrashim.
        if !source.contains('/') {
            self.use_example_source();
        }
        self.warnings.push(
            "this format has no defaults, validators or widths, and doesn't say what replaces an \
             object or which computed values are stable; add those to the schema"
                .into(),
        );
        if provider.resource_identity_schemas.is_empty() && !provider.resource_schemas.is_empty() {
            self.warnings.push(
                "this dump has no identities, and OpenTofu's never has; if Terraform wrote your \
                 state, start from the output of `terraform providers schema -json`"
                    .into(),
            );
        }
        self.schema.settings = self.engine_schema(&provider.provider.block, "provider")?;
        for (kind, types) in [
            (Kind::Resource, &provider.resource_schemas),
            (Kind::Data, &provider.data_source_schemas),
            (Kind::Ephemeral, &provider.ephemeral_resource_schemas),
            (Kind::List, &provider.list_resource_schemas),
            (Kind::Action, &provider.action_schemas),
        ] {
            for (name, declared) in types {
                let place = format!("{} {name}", kind.keyword());
                let mut schema = self.engine_schema(&declared.block, &place)?;
                // Only a resource's state is ever upgraded, so only a resource has a version.
                if kind == Kind::Resource {
                    schema.version = declared.version;
                    self.identify(
                        &mut schema,
                        provider.resource_identity_schemas.get(name),
                        &place,
                    );
                }
                self.declare(kind, name, schema);
            }
        }
        for (name, signature) in &provider.functions {
            self.schema.functions.insert(name.clone(), function(signature, name)?);
        }
        for name in provider.state_store_schemas.keys() {
            self.warn(name, "terrashim has no state stores; it was left out");
        }
        Ok(())
    }

    fn engine_schema(&mut self, node: &Node, place: &str) -> Result<Schema> {
        let mut schema = Schema::new(self.engine_block(node, place)?);
        schema.description = node.description.clone();
        schema.plain_description = node.description_kind != "markdown";
        schema.deprecated = node.deprecation();
        Ok(schema)
    }

    fn engine_block(&mut self, node: &Node, place: &str) -> Result<Block> {
        let mut members = Vec::new();
        for (name, node) in &node.attributes {
            let (name, place) = (name.clone(), &format!("{place}.{name}"));
            let mut attribute = match &node.nested_type {
                Some(nested) => Attribute::nested(
                    name,
                    nested.nesting(place)?,
                    self.engine_block(nested, place)?,
                ),
                None => Attribute::typed(name, &constraint(&node.r#type, place)?),
            };
            if node.nested_type.is_none() && attribute.syntax != Syntax::Typed {
                self.warn(
                    place,
                    "its type has optional attributes, so it became nested attributes",
                );
            }
            (attribute.optional, attribute.computed) = (node.optional, node.computed);
            (attribute.sensitive, attribute.write_only) = (node.sensitive, node.write_only);
            members.push(node.lend_prose(attribute));
        }
        for (name, node) in &node.block_types {
            let (place, empty) = (&format!("{place}.{name}"), Node::default());
            let inner = node.block.as_deref().unwrap_or(&empty);
            let block = self.engine_block(inner, place)?;
            let mut block = Attribute::block(name.clone(), node.nesting(place)?, block);
            if node.min_items > 0 || node.max_items > 0 {
                block.options_mut().min_items = node.min_items;
                block.options_mut().max_items = node.max_items;
            }
            members.push(inner.lend_prose(block));
        }
        Ok(Block::new(members))
    }

    /// Marks a resource's `id` as stable, and the attributes of its identity.
    fn identify(&mut self, schema: &mut Schema, identity: Option<&Identity>, place: &str) {
        let is_attribute = |name: &Text, part: &Node| {
            let ty = constraint(&part.r#type, place).ok();
            let own = schema.block.attribute(name).filter(|own| !own.is_secret());
            own.is_some_and(|own| Some(own.shape.constraint()) == ty)
        };
        let mut parts = identity.iter().flat_map(|identity| &identity.attributes);
        let stranger = parts.find(|(name, part)| !is_attribute(name, part));
        if let Some((name, _)) = stranger {
            let warning =
                format!("its identity was left out, since {name} is no attribute of it{ONE_WAY}");
            self.warn(place, &warning);
        }
        schema.identity_version = identity.map_or(0, |identity| identity.version);
        // At its own version, Terraform would decode the stored identity, and fail.
        if stranger.is_some() && schema.identity_version > 0 {
            schema.identity_version = schema.identity_version.saturating_add(1);
        }
        let identity = identity.filter(|_| stranger.is_none());
        let mut attributes = schema.block.attributes().to_vec();
        for attribute in &mut attributes {
            attribute.stable = attribute.name == "id" && attribute.computed;
            let Some(part) = identity.and_then(|i| i.attributes.get(&attribute.name)) else {
                continue;
            };
            attribute.identity = true;
            if part.optional_for_import && (attribute.computed || !attribute.optional) {
                self.warn(
                    place,
                    &format!("an import by identity must now give {}", attribute.name),
                );
            }
        }
        schema.block = Arc::new(Block::new(attributes));
    }
}

fn function(signature: &Signature, name: &str) -> Result<Function> {
    let place = &format!("function {name}");
    let fixed = signature.parameters.iter().map(|node| (node, false));
    let all = fixed.chain(signature.variadic_parameter.iter().map(|node| (node, true)));
    let parameter = |(node, variadic): (&Node, bool)| {
        let mut attribute = Attribute::typed(node.name.clone(), &constraint(&node.r#type, place)?);
        attribute.optional = node.is_nullable;
        Ok(Parameter::new(node.lend_prose(attribute), variadic))
    };
    Ok(Function {
        parameters: all.map(parameter).collect::<Result<_>>()?,
        returns: Shape::from(&constraint(&signature.return_type, place)?),
        summary: signature.summary.clone(),
        description: signature.description.clone(),
        deprecated: signature.deprecation_message.clone().filter(|message| !message.is_empty()),
    })
}
