//! Reads and cuts a provider's schemas, and decodes no more of them than it must.

use anyhow::Result;
use bytes::Bytes;

use super::protobuf::{self, Field};
use crate::{
    client::{published, rpc, schemas::Schemas},
    schema::Block,
};

/// The field of the schema reply that maps resources' names to their schemas.
const RESOURCES: u32 = 2;
/// With the maps of data sources, ephemerals, lists and actions. Both protocols number them alike.
const TYPES: [u32; 5] = [RESOURCES, 3, 8, 9, 11];
const IDENTITIES: [u32; 1] = [1];

impl Schemas {
    /// The names of its types, of every kind.
    pub fn type_names(&self) -> Vec<&str> {
        self.keys(&TYPES)
    }

    /// The names of its resources.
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
        let schemas = rpc::decode_schemas(self.protocol, protobuf::join(entry))?.resource_schemas;
        schemas.get(name).map(|schema| published::block(schema.block.as_ref())).transpose()
    }
}
