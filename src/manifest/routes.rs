//! Which back end serves which type: the API's requests, the provider's handler, or a type's own.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    backend::Backend,
    reader::Reader,
    rest::{ApiKeys, TypeKeys},
    source::LoadError,
    syntax::Node,
};
use crate::{
    backends::{
        Route, Router,
        rest::{Api, Rest, RestType},
    },
    handler::{External, Handler, Method},
    schema::{Hook, Kind, ProviderSchema},
    value::Text,
};

/// What a manifest has besides the provider's handler.
#[derive(Debug, Default)]
pub struct Routes {
    /// The `api` block.
    pub api: Option<Api>,
    /// The types that its requests manage.
    pub rest_types: BTreeMap<(Kind, Text), RestType>,
    /// The types that have a `handler` block of their own.
    pub handlers: BTreeMap<(Kind, Text), Backend>,
}

/// What one type says of its back end.
pub struct TypeRoute {
    at: usize,
    requests: Option<Box<TypeKeys>>,
    /// It is `Some(None)` where the block is at fault.
    handler: Option<Option<Backend>>,
}

/// The same for a whole manifest, as far as it has been read.
#[derive(Default)]
pub struct DraftRoutes {
    /// It is `Some(None)` where the block is at fault.
    pub api: Option<Option<ApiKeys>>,
    /// Where the provider block is, if it has no handler and is to be served.
    pub lacks_handler_at: Option<usize>,
    pub types: Vec<(Kind, Text, TypeRoute)>,
}

impl Reader {
    pub fn type_route(&mut self, kind: Kind, node: &Node) -> TypeRoute {
        TypeRoute {
            at: node.at,
            requests: self.type_keys(kind, node).map(Box::new),
            handler: self.only(node, "handler").map(|handler| self.backend(handler)),
        }
    }

    /// Joins each type to its back end, once every file has been read.
    pub fn routes(&mut self, draft: DraftRoutes, schema: &mut ProviderSchema) -> Routes {
        if let Some(at) = draft.lacks_handler_at {
            self.require_handlers(at, &draft, schema);
        }
        let (mut routes, settings) = (Routes::default(), schema.settings.block.clone());
        for (kind, name, TypeRoute { at, requests, handler }) in draft.types {
            routes.handlers.extend(handler.flatten().map(|own| ((kind, name.clone()), own)));
            match (requests, &draft.api, schema.types_mut(kind).get_mut(&name)) {
                (Some(keys), Some(Some(api)), Some(schema)) => {
                    let linked = self.link((kind, &name), *keys, schema, (api, &settings));
                    routes.rest_types.insert((kind, name), linked);
                }
                (Some(_), None, _) => {
                    let remedy = "add api { url = … } to the provider block";
                    self.refuse(at, format!("this has a path, but there is no API; {remedy}"));
                }
                _ => {}
            }
        }
        routes.api = draft.api.flatten().map(|keys| keys.api);
        routes
    }

    /// Refuses what only the provider's handler could serve, when it has none.
    fn require_handlers(&mut self, at: usize, draft: &DraftRoutes, schema: &ProviderSchema) {
        const REMEDY: &str = "add handler { command = [\"…\"] }";
        let mut without_own = draft.types.iter().filter(|(.., route)| route.handler.is_none());
        let has_no_back_end = draft.api.is_none()
            && (draft.types.is_empty() || without_own.clone().any(|t| t.2.requests.is_none()));
        if has_no_back_end || !schema.functions.is_empty() || !schema.settings.hooks.is_empty() {
            return self.refuse(at, format!("this provider has no handler; {REMEDY}"));
        }
        for (kind, name, route) in &mut without_own {
            let has_hooks = schema.types(*kind).get(name).is_some_and(|own| !own.hooks.is_empty());
            if route.requests.is_none() {
                let message = "this has no path, and there is no handler; add a path, or";
                self.refuse(route.at, format!("{message} {REMEDY}"));
            } else if has_hooks {
                self.refuse(route.at, format!("this has hooks, and there is no handler; {REMEDY}"));
            }
        }
    }
}

/// The handlers that have been made. Equal `handler` blocks share one, and so its processes.
#[derive(Default)]
pub struct Started(Vec<(Backend, Arc<dyn Handler>)>);

impl Started {
    fn start(&mut self, backend: Backend) -> Arc<dyn Handler> {
        if let Some((_, handler)) = self.0.iter().find(|(other, _)| *other == backend) {
            return handler.clone();
        }
        let handler = backend.start();
        self.0.push((backend, handler.clone()));
        handler
    }

    /// What they call.
    pub fn externals(&self) -> Vec<Arc<dyn External>> {
        self.0.iter().flat_map(|(_, handler)| handler.clone().externals()).collect()
    }
}

impl Routes {
    /// What serves every call.
    pub(super) fn into_handler(
        self,
        shared: Option<Backend>,
        schema: &ProviderSchema,
        started: &mut Started,
    ) -> Result<Arc<dyn Handler>, LoadError> {
        let shared = shared.map(|backend| started.start(backend));
        if self.api.is_none() && self.handlers.is_empty() {
            return shared.ok_or(LoadError::NoHandler);
        }
        let mut routes: BTreeMap<(Kind, Text), Route> = BTreeMap::new();
        for (key, backend) in self.handlers {
            routes.entry(key).or_default().handler = Some(started.start(backend));
        }
        let mut readers = BTreeMap::new();
        for (key, declared) in &self.rest_types {
            let route = routes.entry(key.clone()).or_default();
            let methods = declared.operations.iter().map(|operation| operation.0);
            let is_kept = |hook: Hook| !declared.schema.has(hook);
            route.by_requests =
                methods.filter(|method| method.hook().is_none_or(is_kept)).collect();
            route.by_requests.extend(is_kept(Hook::Update).then_some(Method::CheckUpdate));
            let reader =
                route.handler.as_ref().or(shared.as_ref()).filter(|_| !is_kept(Hook::Read));
            readers.extend(reader.map(|reader| (key.1.clone(), reader.clone())));
        }
        let mut types = self.rest_types;
        // A list reads each item as its resource, also where a handler manages that.
        for (name, resource) in schema.types(Kind::Resource) {
            if let Some(list) = types.get(&(Kind::List, name.clone())) {
                let plain = RestType::plain(resource.clone(), list.mapping.casing);
                types.entry((Kind::Resource, name.clone())).or_insert(plain);
            }
        }
        let settings = schema.settings.block.clone();
        let rest = self.api.map(|api| Arc::new(Rest { api, settings, types, readers }) as _);
        Ok(Arc::new(Router { shared, rest, routes, externals: started.externals() }))
    }
}
