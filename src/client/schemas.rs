//! A provider's replies to the schema calls, in its own protocol and its own bytes.

use anyhow::{Result, bail};
use bytes::Bytes;
use prost::Message;
use tonic::Code;

use super::{diagnostics::errors_in, plugin::Plugin, rpc};
use crate::protocol::wire;

/// The call for the schemas of the provider and its types.
pub const GET_SCHEMA: &str = "GetProviderSchema";
/// The call for its resources' identities.
pub const GET_IDENTITIES: &str = "GetResourceIdentitySchemas";

/// The replies. This message is also how the front's cache stores them.
#[derive(Clone, Message)]
pub struct Schemas {
    /// 5 or 6.
    #[prost(uint32, tag = "1")]
    pub protocol: u32,
    /// The reply to [`GET_SCHEMA`].
    #[prost(bytes = "bytes", tag = "2")]
    pub provider: Bytes,
    /// The reply to [`GET_IDENTITIES`], which older providers lack.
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
        let provider = match ask(GET_SCHEMA).await {
            Ok(reply) => reply,
            Err(status) => return Err(plugin.failure(GET_SCHEMA, &status).await),
        };
        if let Some(errors) = errors_in(&Summary::decode(provider.clone())?.diagnostics) {
            bail!("the provider has no schema to give: {errors}");
        }
        let identities = match ask(GET_IDENTITIES).await {
            Ok(reply) => Some(reply),
            Err(status) if status.code() == Code::Unimplemented => None,
            Err(status) => return Err(plugin.failure(GET_IDENTITIES, &status).await),
        };
        Ok(Schemas { protocol, provider, identities })
    }

    /// What the provider says that it can do.
    #[cfg(feature = "cli")]
    pub fn capabilities(&self) -> Option<wire::ServerCapabilities> {
        Summary::decode(self.provider.clone()).ok()?.capabilities
    }
}

/// Readies a new process of a provider, if it expects to be asked for its schema first.
pub async fn prime(plugin: &Plugin, capabilities: Option<wire::ServerCapabilities>) -> Result<()> {
    if capabilities.is_some_and(|can| can.get_provider_schema_optional) {
        return Ok(());
    }
    match plugin.forward_unary(&rpc::path(GET_SCHEMA, plugin.protocol()), Bytes::new()).await {
        Ok(_) => Ok(()),
        Err(status) => Err(plugin.failure(GET_SCHEMA, &status).await),
    }
}
