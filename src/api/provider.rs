//! The builder of a provider.

use std::{any::TypeId, fmt, marker::PhantomData, process::ExitCode, sync::Arc};

use crate::{
    backends::rust::{
        Action, Client, DataSource, Ephemeral, Function, ListResource, Model, Registration,
        Registry, Resource, Schema,
        adapters::{
            Adapter, OfAction, OfClient, OfDataSource, OfEphemeral, OfFunction, OfList, OfResource,
        },
    },
    pipeline::Pipeline,
    schema::{self, Kind, ProviderSchema},
    server,
};

/// A provider: its address, its version, and its handlers by the names that users write.
///
/// The [crate's page](crate) has an example.
#[must_use]
pub struct Provider {
    schema: ProviderSchema,
    registry: Registry,
    /// What is wrong with the declarations, beyond what `ProviderSchema::check` finds.
    faults: Vec<String>,
}

impl Provider {
    /// A provider with no types. `source` is the address that users write, with its host, such as
    /// `example.com/acme/queues`.
    pub fn new(source: &str, version: &str) -> Provider {
        let mut schema = ProviderSchema::default();
        schema.name = source.rsplit('/').next().unwrap_or_default().into();
        (schema.source, schema.version) = (source.into(), version.into());
        Provider { schema, registry: Registry::default(), faults: Vec::new() }
    }

    /// Declares the `provider` block, and what [`Context::client`](crate::Context::client) makes of it.
    pub fn client<C: Client>(mut self) -> Provider {
        let adapter = Box::new(OfClient::<C>(PhantomData));
        self.schema.settings = self.settings("provider", adapter.schema());
        let entry = Registration { adapter, block: self.schema.settings.block.clone() };
        if self.registry.client.replace((TypeId::of::<C>(), entry)).is_some() {
            self.faults.push("provider: it has two clients; put both in one struct".into());
        }
        self
    }

    /// Declares what modules may say in a `provider_meta` block.
    pub fn provider_meta<M: Model>(mut self) -> Provider {
        self.schema.meta = Some(self.settings("provider_meta", M::schema()));
        self
    }

    /// Adds a managed resource.
    pub fn resource(self, name: &str, resource: impl Resource) -> Provider {
        self.add(Kind::Resource, name, Box::new(OfResource(resource)))
    }

    /// Adds a data source.
    pub fn data_source(self, name: &str, source: impl DataSource) -> Provider {
        self.add(Kind::Data, name, Box::new(OfDataSource(source)))
    }

    /// Adds an ephemeral resource.
    pub fn ephemeral(self, name: &str, resource: impl Ephemeral) -> Provider {
        self.add(Kind::Ephemeral, name, Box::new(OfEphemeral(resource)))
    }

    /// Adds a list resource, under the name of the managed resource that it finds.
    pub fn list(self, name: &str, list: impl ListResource) -> Provider {
        self.add(Kind::List, name, Box::new(OfList(list)))
    }

    /// Adds an action.
    pub fn action(self, name: &str, action: impl Action) -> Provider {
        self.add(Kind::Action, name, Box::new(OfAction(action)))
    }

    /// Adds a function. Its name has no provider prefix.
    pub fn function(mut self, name: &str, function: impl Function) -> Provider {
        let mut adapter = Box::new(OfFunction { function, parameters: Vec::new() });
        let (signature, faults) = adapter.schema().into_function(adapter.function.returns());
        let parameters = signature.parameters.iter();
        adapter.parameters = parameters.map(|p| (p.attribute.name.clone(), p.variadic)).collect();
        self.schema.functions.insert(name.into(), signature);
        self.register(None, name, Registration { adapter, block: Arc::default() }, faults)
    }

    /// Publishes every `i64`, `u64` and numeric `id` as a string, for Pulumi, whose numbers are floats.
    /// Handlers still get integers, and validators still hold. A function's numbers stay numbers.
    pub fn integers_as_strings(mut self) -> Provider {
        self.schema.integers_as_strings = true;
        self
    }

    /// The whole of `main`, which must not be `async`: this starts a tokio runtime of its own.
    ///
    /// Under an engine it serves the plugin protocol, and reports a faulty schema as a diagnostic.
    /// Run by hand, `describe` prints the schema and `serve` starts a sidecar.
    #[must_use = "return it from main"]
    pub fn serve(self) -> ExitCode {
        server::main(self.into_pipeline())
    }

    fn add(mut self, kind: Kind, name: &str, adapter: Box<dyn Adapter>) -> Provider {
        let (schema, faults) = adapter.schema().into_type(Some(kind));
        let entry = Registration { adapter, block: schema.block.clone() };
        self.schema.types_mut(kind).insert(name.into(), schema);
        self.register(Some(kind), name, entry, faults)
    }

    fn register(
        mut self,
        kind: Option<Kind>,
        name: &str,
        entry: Registration,
        mut faults: Vec<String>,
    ) -> Provider {
        if self.registry.entries.insert((kind, name.into()), entry).is_some() {
            faults.push("this name is declared twice; rename one".into());
        }
        self.note(kind.map_or("function", Kind::keyword), name, faults);
        self
    }

    fn settings(&mut self, keyword: &str, schema: Schema) -> schema::Schema {
        let (schema, faults) = schema.into_type(None);
        self.note(keyword, &self.schema.name.clone(), faults);
        schema
    }

    fn note(&mut self, keyword: &str, name: &str, faults: Vec<String>) {
        self.faults.extend(faults.into_iter().map(|fault| format!("{keyword} {name}: {fault}")));
    }

    /// The pipeline, or every fault in the declarations, one a line.
    pub(super) fn into_pipeline(self) -> Result<Pipeline, String> {
        let Provider { mut schema, registry, mut faults } = self;
        schema.retype_integers();
        faults.extend(schema.check().iter().map(ToString::to_string));
        match faults.is_empty() {
            true => Ok(Pipeline::new(schema, Arc::new(registry))),
            false => Err(faults.join("\n")),
        }
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Provider").field("source", &self.schema.source).finish_non_exhaustive()
    }
}
