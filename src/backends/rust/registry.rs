//! A provider's typed handlers, by kind and name.

use std::{any::TypeId, sync::Arc};

use foldhash::HashMap;
use futures_util::future::BoxFuture;

use super::{Context, Error, adapters::Adapter};
use crate::{
    handler::{Answer, Call, Dialect, External, Handler, HandlerError, Method},
    schema::{Block, Kind},
    value::Text,
};

/// A handler, and the attributes of its objects.
pub struct Registration {
    pub adapter: Box<dyn Adapter>,
    pub block: Arc<Block>,
}

/// The typed back end.
#[derive(Default)]
pub struct Registry {
    /// Functions have no kind.
    pub entries: HashMap<(Option<Kind>, Text), Registration>,
    pub client: Option<(TypeId, Registration)>,
}

impl Handler for Registry {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>> {
        let entry = match (call.kind, call.method) {
            (None, Method::Validate) => self.client.as_ref().map(|client| &client.1),
            (kind, _) => self.entries.get(&(kind, call.params.type_name.clone())),
        };
        Box::pin(async move {
            let entry = entry.ok_or_else(|| Error::no_such_method().into_failure())?;
            let client_type = self.client.as_ref().map(|client| client.0);
            let ctx = Context::new(call, entry.block.clone(), client_type);
            ctx.finish(entry.adapter.call(&ctx, call).await)
        })
    }

    fn dialect_for(&self, _: Option<Kind>, _: &Text, _: Method) -> Dialect {
        Dialect::default()
    }

    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>> {
        Vec::new()
    }
}
