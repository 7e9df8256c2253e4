//! The REST back end as the pipeline sees it.

use std::{collections::BTreeMap, sync::Arc};

use futures_util::future::BoxFuture;

use super::{
    bindings::{Bindings, Result},
    caller::Caller,
    change::Change,
    connection::Connection,
    declared::{Api, RestType},
    object::{Object, normalized},
};
use crate::{
    expression::Marked,
    handler::{Answer, Call, Cause, Dialect, External, Handler, HandlerError, Method},
    schema::{Block, Kind},
    value::Text,
};

/// One API, and the types that its requests manage.
pub struct Rest {
    /// The `api` block.
    pub api: Api,
    /// The schema of the provider's settings.
    pub settings: Arc<Block>,
    /// The types, by kind and name.
    pub types: BTreeMap<(Kind, Text), RestType>,
    /// The resources whose reads a handler makes, also those that a mutation needs.
    pub readers: BTreeMap<Text, Arc<dyn Handler>>,
}

fn no_method() -> HandlerError {
    HandlerError::new(Cause::NoSuchMethod, "no request is declared for it", "")
}

impl Rest {
    /// What `call` knows of its object, before any request.
    pub(super) async fn object<'a>(&'a self, call: &'a Call) -> Result<Object<'a>> {
        let name = &call.params.type_name;
        let declared = call.kind.and_then(|kind| self.types.get(&(kind, name.clone())));
        let declared = declared.ok_or_else(no_method)?;
        let provider = Marked::by_block(call.params.provider.clone(), &self.settings);
        let bindings = Bindings::new(&call.context).with("provider", provider);
        let connection = Connection::of(&self.api, &bindings).await?;
        let caller =
            Caller { api: &self.api, settings: &self.settings, declared, connection, bindings };
        let reader = self.readers.get(name).filter(|_| call.kind == Some(Kind::Resource));
        Ok(Object::new(call, caller, reader.map(|reader| &**reader)))
    }

    async fn run(&self, call: &Call) -> Result<Answer> {
        let name = &call.params.type_name;
        let mut object = match self.object(call).await {
            // The settings are not known yet. The engine plans again once they are.
            Err(_) if call.method == Method::CheckUpdate => return Ok(Answer::default()),
            object => object?,
        };
        // Each is boxed, so that a call holds only the memory of its own method.
        let answer = match call.method {
            Method::Read => Box::pin(object.read()).await,
            Method::Data => Box::pin(object.read_data()).await,
            Method::List => {
                let resource = self.types.get(&(Kind::Resource, name.clone()));
                Box::pin(object.list(resource.ok_or_else(no_method)?)).await
            }
            Method::Create => {
                Box::pin(Change::new(object).create(self.types.get(&(Kind::List, name.clone()))))
                    .await
            }
            Method::CheckUpdate => object.check_update(),
            Method::Update => Box::pin(Change::new(object).update()).await,
            Method::Delete => Box::pin(Change::new(object).delete()).await,
            Method::Open => Box::pin(Change::new(object).open()).await,
            Method::Close | Method::Invoke => {
                Box::pin(Change::new(object).send_all()).await.map(|()| Answer::default())
            }
            _ => Err(no_method()),
        }?;
        Ok(Answer { state: answer.state.as_ref().map(normalized), ..answer })
    }
}

impl Handler for Rest {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(self.run(call))
    }

    fn dialect_for(&self, _: Option<Kind>, _: &Text, _: Method) -> Dialect {
        Dialect { is_the_api: true, ..Dialect::default() }
    }

    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>> {
        Vec::new()
    }
}
