//! The provider's calls in protocols 5 and 6. The rest of the harness knows only protocol 6.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use bytes::Bytes;
use prost::Message;
use prost_reflect::{
    DescriptorPool, DynamicMessage, Kind, MessageDescriptor, MethodDescriptor, ServiceDescriptor,
    Value as Field,
};

use crate::protocol::wire::get_provider_schema;

/// The call for the schemas of the provider and its types.
pub const GET_SCHEMA: &str = "GetProviderSchema";
/// The call for its resources' identities.
pub const GET_IDENTITIES: &str = "GetResourceIdentitySchemas";

/// The calls that protocol 5 names differently. Their messages have the same field numbers.
const RENAMED: [(&str, &str); 6] = [
    ("GetProviderSchema", "GetSchema"),
    ("ValidateProviderConfig", "PrepareProviderConfig"),
    ("ValidateResourceConfig", "ValidateResourceTypeConfig"),
    ("ValidateDataResourceConfig", "ValidateDataSourceConfig"),
    ("ConfigureProvider", "Configure"),
    ("StopProvider", "Stop"),
];

fn service(protocol: u32) -> Option<ServiceDescriptor> {
    static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
        let described = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
        DescriptorPool::decode(&described[..]).unwrap_or_default()
    });
    POOL.get_service_by_name(&format!("tfplugin{protocol}.Provider"))
}

/// The gRPC path of the call that protocol 6 names `name`.
pub fn path(name: &str, protocol: u32) -> String {
    let renamed = RENAMED.iter().find(|names| protocol == 5 && names.0 == name);
    format!("/tfplugin{protocol}.Provider/{}", renamed.map_or(name, |names| names.1))
}

/// One call of the provider service.
#[derive(Clone, Debug)]
pub struct Rpc(MethodDescriptor);

impl Rpc {
    /// The call that protocol 6 names `name`.
    pub fn named(name: &str) -> Option<Rpc> {
        service(6)?.methods().find(|method| method.name() == name).map(Rpc)
    }

    /// The call at a gRPC path of either protocol.
    #[cfg(feature = "cli")]
    pub fn at(path: &str) -> Option<Rpc> {
        let name = path.strip_prefix("/tfplugin")?.split_once(".Provider/")?.1;
        Rpc::named(RENAMED.iter().find(|names| names.1 == name).map_or(name, |names| names.0))
    }

    /// Its name in protocol 6.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// Its request.
    pub fn request(&self) -> MessageDescriptor {
        self.0.input()
    }

    /// Its reply, or each event of its stream.
    pub fn reply(&self) -> MessageDescriptor {
        self.0.output()
    }

    /// Whether it has any number of replies.
    pub fn is_stream(&self) -> bool {
        self.0.is_server_streaming()
    }
}

/// The reply to [`GET_SCHEMA`], the only one whose fields protocol 5 numbers differently.
pub fn decode_schemas(protocol: u32, reply: Bytes) -> Result<get_provider_schema::Response> {
    let decode = |reply: Bytes| Message::decode(reply).context("the schema is malformed");
    if protocol != 5 {
        return decode(reply);
    }
    let old = service(5).and_then(|old| old.methods().find(|method| method.name() == "GetSchema"));
    let (Some(old), Some(new)) = (old, Rpc::named(GET_SCHEMA)) else { return decode(reply) };
    let decoded = DynamicMessage::decode(old.output(), reply).context("the schema is malformed")?;
    decode(copy_by_name(decoded, new.reply()).encode_to_vec().into())
}

fn copy_by_name(mut from: DynamicMessage, descriptor: MessageDescriptor) -> DynamicMessage {
    let mut to = DynamicMessage::new(descriptor.clone());
    for (field, value) in from.take_fields() {
        if let Some(field) = descriptor.get_field_by_name(field.name()) {
            _ = to.try_set_field(&field, copy_field(value, &field.kind()));
        }
    }
    to
}

fn copy_field(value: Field, kind: &Kind) -> Field {
    match (value, kind) {
        (Field::Message(message), Kind::Message(descriptor)) => {
            Field::Message(copy_by_name(message, descriptor.clone()))
        }
        (Field::List(items), _) => {
            Field::List(items.into_iter().map(|item| copy_field(item, kind)).collect())
        }
        (Field::Map(entries), Kind::Message(entry)) => {
            let kind = entry.map_entry_value_field().kind();
            Field::Map(entries.into_iter().map(|(key, v)| (key, copy_field(v, &kind))).collect())
        }
        (scalar, _) => scalar,
    }
}
