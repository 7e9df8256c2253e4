//! A provider's typed handlers, by kind and name.

use std::{any::TypeId, marker::PhantomData, sync::Arc};

use foldhash::HashMap;
use futures_util::future::BoxFuture;

use super::{
    Action, Client, Context, DataSource, Ephemeral, Error, Function, ListResource, Resource,
    Schema,
    adapters::{
        Adapter, OfAction, OfClient, OfDataSource, OfEphemeral, OfFunction, OfList, OfResource,
    },
    hooks::declared,
};
use crate::{
    handler::{Answer, Call, Dialect, External, Handler, HandlerError, Method},
    schema::{self, Block, Hook, Kind, ProviderSchema},
    value::Text,
};

struct Registration {
    adapter: Box<dyn Adapter>,
    block: Arc<Block>,
}

/// The typed back end.
#[derive(Default)]
pub struct Typed {
    /// Functions have no kind.
    entries: HashMap<(Option<Kind>, Text), Registration>,
    client: Option<(TypeId, Registration)>,
}

impl Handler for Typed {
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

/// A provider's schema and its back end, as they are put together.
#[derive(Default)]
pub struct Registry {
    /// What has been declared.
    pub schema: ProviderSchema,
    /// What serves it.
    pub handler: Typed,
    /// What is wrong with the declarations, beyond what `ProviderSchema::check` finds.
    pub faults: Vec<String>,
}

impl Registry {
    fn note(&mut self, keyword: &str, name: &str, faults: Vec<String>) {
        self.faults.extend(faults.into_iter().map(|fault| format!("{keyword} {name}: {fault}")));
    }

    fn insert(
        &mut self,
        kind: Option<Kind>,
        name: &str,
        entry: Registration,
        mut faults: Vec<String>,
    ) {
        if self.handler.entries.insert((kind, name.into()), entry).is_some() {
            faults.push("this name is declared twice; rename one".into());
        }
        self.note(kind.map_or("function", Kind::keyword), name, faults);
    }

    fn add(
        &mut self,
        kind: Kind,
        name: &str,
        schema: Schema,
        hooks: &[Option<Hook>],
        adapter: Box<dyn Adapter>,
    ) {
        let (mut schema, faults) = schema.into_type(Some(kind));
        schema.hooks = hooks.iter().flatten().copied().collect();
        self.insert(
            Some(kind),
            name,
            Registration { adapter, block: schema.block.clone() },
            faults,
        );
        self.schema.types_mut(kind).insert(name.into(), schema);
    }

    fn settings(&mut self, keyword: &str, schema: Schema) -> schema::Schema {
        let (schema, faults) = schema.into_type(None);
        self.note(keyword, &self.schema.name.clone(), faults);
        schema
    }

    /// Adds a managed resource.
    pub fn resource<R: Resource>(&mut self, name: &str, resource: R) {
        let hooks = [
            declared(Hook::Validate, R::validate),
            declared(Hook::Plan, R::plan),
            declared(Hook::Import, R::import),
            declared(Hook::Upgrade, R::upgrade),
            declared(Hook::UpgradeIdentity, R::upgrade_identity),
            declared(Hook::Move, R::move_from),
        ];
        self.add(Kind::Resource, name, resource.schema(), &hooks, Box::new(OfResource(resource)));
    }

    /// Adds a data source.
    pub fn data_source<D: DataSource>(&mut self, name: &str, source: D) {
        let hooks = [declared(Hook::Validate, D::validate)];
        self.add(Kind::Data, name, source.schema(), &hooks, Box::new(OfDataSource(source)));
    }

    /// Adds an ephemeral resource.
    pub fn ephemeral<E: Ephemeral>(&mut self, name: &str, resource: E) {
        let hooks = [declared(Hook::Validate, E::validate)];
        self.add(Kind::Ephemeral, name, resource.schema(), &hooks, Box::new(OfEphemeral(resource)));
    }

    /// Adds an action.
    pub fn action<A: Action>(&mut self, name: &str, action: A) {
        let hooks = [declared(Hook::Validate, A::validate)];
        self.add(Kind::Action, name, action.schema(), &hooks, Box::new(OfAction(action)));
    }

    /// Adds a list resource.
    pub fn list<L: ListResource>(&mut self, name: &str, list: L) {
        let hooks = [declared(Hook::Validate, L::validate)];
        self.add(Kind::List, name, list.schema(), &hooks, Box::new(OfList(list)));
    }

    /// Adds a function.
    pub fn function<F: Function>(&mut self, name: &str, function: F) {
        let (signature, faults) = function.schema().into_function(function.returns());
        let parameters = signature.parameters.iter();
        let parameters = parameters.map(|p| (p.attribute.name.clone(), p.variadic)).collect();
        let adapter = Box::new(OfFunction { function, parameters });
        self.insert(None, name, Registration { adapter, block: Arc::default() }, faults);
        self.schema.functions.insert(name.into(), signature);
    }

    /// Declares the provider's settings, and what is made from them.
    pub fn client<C: Client>(&mut self) {
        let mut settings = self.settings("provider", C::schema());
        settings.hooks.extend(declared(Hook::Validate, |(), ctx, req| C::validate(ctx, req)));
        let adapter = Box::new(OfClient::<C>(PhantomData));
        let entry = Registration { adapter, block: settings.block.clone() };
        if self.handler.client.replace((TypeId::of::<C>(), entry)).is_some() {
            self.faults.push("provider: it has two clients; put both in one struct".into());
        }
        self.schema.settings = settings;
    }

    /// Declares the `provider_meta` block.
    pub fn meta(&mut self, schema: Schema) {
        self.schema.meta = Some(self.settings("provider_meta", schema));
    }
}
