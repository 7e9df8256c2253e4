//! A provider's schema as it tells it to an engine: no widths, defaults or validators.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use prost::Message;

use super::{
    plugin::Plugin,
    rpc,
    schemas::{self, GET_SCHEMA, Schemas},
};
use crate::{
    coerce::Constraint,
    protocol::{
        self,
        wire::{self, get_provider_schema, get_resource_identity_schemas, schema as part},
    },
    schema::{Attribute, Block, Kind, Nesting, ProviderSchema, Shape, Syntax, naming_attributes},
    value::Value,
};

/// The replies to the two schema calls.
pub struct Published {
    /// The reply to `GetProviderSchema`.
    pub schemas: get_provider_schema::Response,
    /// The resources' identities, by type.
    pub identities: BTreeMap<String, wire::ResourceIdentitySchema>,
}

impl Published {
    /// Asks a running provider.
    pub async fn ask(plugin: &Plugin) -> Result<Published> {
        let Schemas { protocol, provider, identities } = Schemas::ask(plugin).await?;
        let schemas = Message::decode(rpc::upgrade_reply(GET_SCHEMA, protocol, provider)?);
        let schemas = schemas.context("the schema is malformed")?;
        let identities =
            get_resource_identity_schemas::Response::decode(identities.unwrap_or_default());
        let identities = identities.context("the identity schemas are malformed")?.identity_schemas;
        Ok(Published { schemas, identities })
    }

    /// Readies a new process of the provider, if it expects to be asked for its schema first.
    pub async fn prime(&self, plugin: &Plugin) -> Result<()> {
        schemas::prime(plugin, self.schemas.server_capabilities).await
    }

    /// What terrashim's server would say for `schema`.
    pub fn of(schema: &ProviderSchema) -> Result<Published> {
        let schemas = Message::decode(protocol::schema::encode_provider(schema));
        let identities = protocol::schema::identities(schema).identity_schemas;
        Ok(Published { schemas: schemas.context("the schema nests too deeply")?, identities })
    }

    /// The schema of one type, or with no `kind` of the provider's settings.
    pub fn schema(&self, kind: Option<Kind>, name: &str) -> Option<&wire::Schema> {
        match kind {
            None => self.schemas.provider.as_ref(),
            Some(Kind::Resource) => self.schemas.resource_schemas.get(name),
            Some(Kind::Data) => self.schemas.data_source_schemas.get(name),
            Some(Kind::Ephemeral) => self.schemas.ephemeral_resource_schemas.get(name),
            Some(Kind::List) => self.schemas.list_resource_schemas.get(name),
            Some(Kind::Action) => self.schemas.action_schemas.get(name)?.schema.as_ref(),
        }
    }

    /// The attributes of a resource's identity, if it has one.
    pub fn identity(&self, name: &str) -> Result<Option<Block>> {
        let part = |part: &wire::resource_identity_schema::IdentityAttribute| {
            Ok(Attribute::new(&part.name, shape(&part.r#type)?, Syntax::Typed))
        };
        let block = |identity: &wire::ResourceIdentitySchema| {
            identity.identity_attributes.iter().map(part).collect::<Result<_>>().map(Block::new)
        };
        self.identities.get(name).map(block).transpose()
    }
}

/// An object in a few words, by which a person can find it. No secret is among them.
pub fn name_object(type_name: &str, block: &Block, state: &Value) -> String {
    let names = naming_attributes(block, state).into_iter();
    let words: Vec<String> = names.map(|(name, value)| format!("{name} = {value}")).collect();
    format!("{type_name} {{{}}}", words.join(", "))
}

/// The shape that a type's JSON names.
pub fn shape(type_json: &[u8]) -> Result<Shape> {
    Ok(Shape::from(&Constraint::from_json(type_json).context("the schema has an invalid type")?))
}

/// Nested attributes number their modes as blocks do.
pub fn nesting(mode: i32) -> Nesting {
    use part::nested_block::NestingMode;
    match NestingMode::try_from(mode) {
        Ok(NestingMode::List) => Nesting::List,
        Ok(NestingMode::Set) => Nesting::Set,
        Ok(NestingMode::Map) => Nesting::Map,
        Ok(NestingMode::Group) => Nesting::Group,
        _ => Nesting::Single,
    }
}

/// A published block, in the form that the rest of terrashim uses.
pub fn block(published: Option<&part::Block>) -> Result<Block> {
    let Some(published) = published else { return Ok(Block::default()) };
    let blocks = published.block_types.iter().map(|nested| {
        let inner = block(nested.block.as_ref())?;
        let mut attribute = Attribute::block(&nested.type_name, nesting(nested.nesting), inner);
        let options = attribute.options_mut();
        options.min_items = nested.min_items.try_into().unwrap_or(0);
        options.max_items = nested.max_items.try_into().unwrap_or(0);
        Ok(attribute)
    });
    published.attributes.iter().map(attribute).chain(blocks).collect::<Result<_>>().map(Block::new)
}

fn attribute(published: &part::Attribute) -> Result<Attribute> {
    let mut made = match &published.nested_type {
        Some(nested) => {
            let inner = nested.attributes.iter().map(attribute).collect::<Result<_>>()?;
            Attribute::nested(&published.name, nesting(nested.nesting), Block::new(inner))
        }
        None => Attribute::new(&published.name, shape(&published.r#type)?, Syntax::Typed),
    };
    made.optional = published.optional;
    made.computed = published.computed;
    made.sensitive = published.sensitive;
    made.write_only = published.write_only;
    Ok(made)
}
