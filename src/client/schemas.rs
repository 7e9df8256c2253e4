//! A provider's replies to the schema calls, in its own protocol and its own bytes.

use anyhow::{Result, bail};
use bytes::Bytes;
use prost::Message;
use tonic::Code;

use super::{
    diagnostics::errors_in,
    plugin::Plugin,
    rpc::{GET_IDENTITIES, GET_SCHEMA},
};
use crate::protocol::wire;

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

/// The small fields of the schema reply, which both protocols number alike.
#[derive(Message)]
pub struct Summary {
    #[prost(message, repeated, tag = "4")]
    diagnostics: Vec<wire::Diagnostic>,
    #[prost(message, optional, tag = "6")]
    capabilities: Option<wire::ServerCapabilities>,
}

impl Schemas {
    /// Asks a running provider. A reply with an error in it is not one to keep.
    pub async fn ask(plugin: &Plugin) -> Result<Schemas> {
        let provider = match plugin.unary(GET_SCHEMA, Bytes::new()).await {
            Ok(reply) => reply,
            Err(status) => return Err(plugin.failure(GET_SCHEMA, &status).await),
        };
        if let Some(errors) = errors_in(&Summary::decode(provider.clone())?.diagnostics) {
            bail!("the provider has no schema to give: {errors}");
        }
        let identities = match plugin.unary(GET_IDENTITIES, Bytes::new()).await {
            Ok(reply) => Some(reply),
            Err(status) if status.code() == Code::Unimplemented => None,
            Err(status) => return Err(plugin.failure(GET_IDENTITIES, &status).await),
        };
        Ok(Schemas { protocol: plugin.protocol(), provider, identities })
    }

    /// What the provider says that it can do.
    #[cfg(feature = "cli")]
    pub fn capabilities(&self) -> Option<wire::ServerCapabilities> {
        Summary::decode(self.provider.clone()).ok()?.capabilities
    }
}
