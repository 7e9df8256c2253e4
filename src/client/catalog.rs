//! The schemas of a provider's types, as fully as they are known.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use prost::Message;

use super::{
    plugin::Plugin,
    published::{self, shape},
    rpc,
    schemas::Schemas,
};
use crate::{
    protocol::{self, wire},
    schema::{Attribute, Block, Kind, ProviderSchema, Syntax},
    value::{Text, Value},
};

/// A type of some kind, or with no kind the provider's own settings.
pub type TypeName = (Option<Kind>, Text);

/// The name of the provider's settings.
pub const SETTINGS: TypeName = (None, Text::new_static("provider"));

/// What a provider declares.
#[derive(Default)]
pub struct Catalog {
    /// The protocol that it speaks.
    pub protocol: u32,
    /// What it tells an engine.
    pub schemas: wire::get_provider_schema::Response,
    /// The resources' identities, by type.
    pub identities: BTreeMap<String, wire::ResourceIdentitySchema>,
    /// The schema with widths and validators, which only terrashim's providers can give.
    pub full: Option<ProviderSchema>,
    // A run uses few of a large provider's types, so they are converted on demand.
    converted: Mutex<BTreeMap<TypeName, Arc<Block>>>,
}

impl Catalog {
    /// Asks a running provider.
    pub async fn ask(plugin: &Plugin) -> Result<Catalog> {
        let Schemas { protocol, provider, identities } = Schemas::ask(plugin).await?;
        let schemas = rpc::decode_schemas(protocol, provider)?;
        let identities =
            wire::get_resource_identity_schemas::Response::decode(identities.unwrap_or_default());
        let identities = identities.context("the identity schemas are malformed")?.identity_schemas;
        Ok(Catalog { protocol, schemas, identities, ..Catalog::default() })
    }

    /// What terrashim's server would say for `schema`.
    pub fn of(schema: ProviderSchema) -> Result<Arc<Catalog>> {
        let schemas = Message::decode(protocol::schema::encode_provider(&schema));
        let schemas = schemas.context("the schema nests too deeply")?;
        let identities = protocol::schema::identities(&schema).identity_schemas;
        let full = Some(schema);
        Ok(Arc::new(Catalog { protocol: 6, schemas, identities, full, ..Catalog::default() }))
    }

    /// The published schema of one type, or with no `kind` of the provider's settings.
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
    pub fn identity(&self, name: &str) -> Result<Block> {
        let parts = self.identities.get(name).into_iter().flat_map(|own| &own.identity_attributes);
        let parts =
            parts.map(|part| Ok(Attribute::new(&part.name, shape(&part.r#type)?, Syntax::Typed)));
        parts.collect::<Result<_>>().map(Block::new)
    }

    /// The attributes of one type.
    pub fn block(&self, type_name: &TypeName) -> Result<Arc<Block>> {
        let (kind, name) = type_name;
        let full = self.full.as_ref().and_then(|full| match kind {
            Some(kind) => full.types(*kind).get(name),
            None => Some(&full.settings),
        });
        if let Some(schema) = full {
            return Ok(schema.block.clone());
        }
        let mut converted = self.converted.lock();
        if let Some(block) = converted.get(type_name) {
            return Ok(block.clone());
        }
        let block = Arc::new(self.published_block(type_name)?);
        converted.insert(type_name.clone(), block.clone());
        Ok(block)
    }

    fn published_block(&self, (kind, name): &TypeName) -> Result<Block> {
        match (kind, self.schema(*kind, name)) {
            (Some(kind), None) => bail!("the provider has no {} {name:?}", kind.keyword()),
            (_, schema) => published::block(schema.and_then(|schema| schema.block.as_ref())),
        }
    }

    /// The version of a resource's stored state.
    pub fn version(&self, (kind, name): &TypeName) -> i64 {
        self.schema(*kind, name).map_or(0, |schema| schema.version)
    }

    /// What an engine knows of each attribute of a type, at any depth, in a few words.
    pub fn outline(&self, type_name: &TypeName) -> Result<Value> {
        let mut entries = Vec::new();
        outline(&self.published_block(type_name)?, "", &mut entries);
        Ok(Value::object(entries))
    }
}

fn outline(block: &Block, prefix: &str, entries: &mut Vec<(String, Value)>) {
    for attribute in block.attributes() {
        let mut words = match attribute.syntax {
            Syntax::Typed => attribute.implied_type().to_string(),
            Syntax::Nested(nesting) => format!("nested {}", nesting.name()),
            Syntax::Block(nesting) => format!("block {}", nesting.name()),
        };
        let flags = [
            (attribute.is_required(), ", required"),
            (attribute.optional && !attribute.is_block(), ", optional"),
            (attribute.computed, ", computed"),
            (attribute.sensitive, ", sensitive"),
            (attribute.write_only, ", write-only"),
        ];
        words.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
        let path = format!("{prefix}{}", attribute.name);
        if let Some(inner) = attribute.members() {
            outline(inner, &format!("{path}."), entries);
        }
        entries.push((path, Value::string(&words)));
    }
}
