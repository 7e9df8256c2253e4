//! Hands each call to the back end that serves its type and method.

use std::{collections::BTreeMap, sync::Arc};

use futures_util::future::{self, BoxFuture};

use crate::{
    handler::{Answer, Call, Cause, Dialect, External, Handler, HandlerError, Method},
    schema::Kind,
    value::Text,
};

/// Several back ends as one.
pub struct Router {
    /// The provider's handler, which gets whatever no other does.
    pub shared: Option<Arc<dyn Handler>>,
    /// The back end that makes an API's requests.
    pub rest: Option<Arc<dyn Handler>>,
    /// The types that the provider's handler doesn't serve alone.
    pub routes: BTreeMap<(Kind, Text), Route>,
    /// Those of all its back ends.
    pub externals: Vec<Arc<dyn External>>,
}

/// Where the calls of one type go.
#[derive(Default)]
pub struct Route {
    /// The methods that the API's requests serve.
    pub by_requests: Vec<Method>,
    /// The type's own handler.
    pub handler: Option<Arc<dyn Handler>>,
}

impl Router {
    fn choose(&self, kind: Option<Kind>, name: &Text, method: Method) -> Option<&dyn Handler> {
        match kind.and_then(|kind| self.routes.get(&(kind, name.clone()))) {
            Some(route) if route.by_requests.contains(&method) => self.rest.as_deref(),
            Some(Route { handler: Some(own), .. }) => Some(&**own),
            _ => self.shared.as_deref(),
        }
    }
}

impl Handler for Router {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>> {
        match self.choose(call.kind, &call.params.type_name, call.method) {
            Some(handler) => handler.call(call),
            None => {
                let error = HandlerError::new(Cause::NoSuchMethod, "there is no handler", "");
                Box::pin(future::err(error))
            }
        }
    }

    fn dialect_for(&self, kind: Option<Kind>, name: &Text, method: Method) -> Dialect {
        self.choose(kind, name, method)
            .map(|own| own.dialect_for(kind, name, method))
            .unwrap_or_default()
    }

    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>> {
        self.externals.clone()
    }
}
