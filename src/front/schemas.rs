//! A provider's replies to the schema calls, in its own protocol and its own bytes.

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use prost::Message;
use tonic::Code;

use super::protobuf::{self, Field};
use crate::{
    client::{diagnostics::errors_in, plugin::Plugin, published, rpc},
    protocol::wire::{self, get_provider_schema},
    schema::Block,
};

pub const GET_SCHEMA: &str = "GetProviderSchema";
pub const GET_IDENTITIES: &str = "GetResourceIdentitySchemas";
/// The field of the schema reply that maps resources' names to their schemas.
const RESOURCES: u32 = 2;
/// With the maps of data sources, ephemerals, lists and actions. Both protocols number them alike.
const TYPES: [u32; 5] = [RESOURCES, 3, 8, 9, 11];
const IDENTITIES: [u32; 1] = [1];

/// The replies. This message is also how the cache stores them.
#[derive(Clone, Message)]
pub struct Schemas {
    /// 5 or 6.
    #[prost(uint32, tag = "1")]
    pub protocol: u32,
    #[prost(bytes = "bytes", tag = "2")]
    pub provider: Bytes,
    /// Older providers lack this call.
    #[prost(bytes = "bytes", optional, tag = "3")]
    pub identities: Option<Bytes>,
}

/// The small fields of the schema reply.
#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "4")]
    diagnostics: Vec<wire::Diagnostic>,
    #[prost(message, optional, tag = "6")]
    capabilities: Option<wire::ServerCapabilities>,
}

impl Schemas {
    /// Asks a running provider. A reply with an error in it is not one to keep.
    pub async fn ask(plugin: &Plugin) -> Result<Schemas> {
        let protocol = plugin.protocol();
        let ask = async |name| plugin.forward_unary(&rpc::path(name, protocol), Bytes::new()).await;
        let provider = ask(GET_SCHEMA).await.context("it gave no schema")?;
        if let Some(errors) = errors_in(&Summary::decode(provider.clone())?.diagnostics) {
            bail!("it has no schema to give: {errors}");
        }
        let identities = match ask(GET_IDENTITIES).await {
            Err(status) if status.code() == Code::Unimplemented => None,
            reply => Some(reply.context("it gave no identity schemas")?),
        };
        Ok(Schemas { protocol, provider, identities })
    }

    /// Whether a process of the provider expects to be asked for its schema before all else.
    pub fn must_be_asked(&self) -> bool {
        let summary = Summary::decode(self.provider.clone()).unwrap_or_default();
        !summary.capabilities.is_some_and(|can| can.get_provider_schema_optional)
    }

    /// The names of its types, of every kind.
    pub fn type_names(&self) -> Vec<&str> {
        self.keys(&TYPES)
    }

    pub fn resource_names(&self) -> Vec<&str> {
        self.keys(&[RESOURCES])
    }

    fn keys(&self, maps: &[u32]) -> Vec<&str> {
        let fields = protobuf::fields(&self.provider).unwrap_or_default();
        fields.iter().filter(|field| maps.contains(&field.number)).filter_map(Field::key).collect()
    }

    /// The same replies, with only the types that are `wanted`.
    pub fn cut(&self, wanted: impl Fn(&str) -> bool) -> Result<Schemas> {
        let cut = |reply: &Bytes, maps: &[u32]| {
            let stays =
                |field: &&Field| !maps.contains(&field.number) || field.key().is_none_or(&wanted);
            anyhow::Ok(protobuf::join(protobuf::fields(reply)?.iter().filter(stays)))
        };
        Ok(Schemas {
            protocol: self.protocol,
            provider: cut(&self.provider, &TYPES)?,
            identities: self
                .identities
                .as_ref()
                .map(|reply| cut(reply, &IDENTITIES))
                .transpose()?,
        })
    }

    /// The attributes of the resource `name`, if there is one. No other type is decoded.
    pub fn resource(&self, name: &str) -> Result<Option<Block>> {
        let fields = protobuf::fields(&self.provider)?;
        let entry =
            fields.iter().filter(|field| field.number == RESOURCES && field.key() == Some(name));
        let reply = rpc::upgrade_reply(GET_SCHEMA, self.protocol, protobuf::join(entry))?;
        let schemas = get_provider_schema::Response::decode(reply)?.resource_schemas;
        schemas.get(name).map(|schema| published::block(schema.block.as_ref())).transpose()
    }
}
