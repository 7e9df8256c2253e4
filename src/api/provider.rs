//! The builder of a provider.

use std::{fmt, process::ExitCode, sync::Arc};

use crate::{
    backends::rust::{
        Action, Client, DataSource, Ephemeral, Function, ListResource, Model, Registry, Resource,
    },
    pipeline::Pipeline,
    server,
};

/// A provider: its address, its version, and its handlers by the names that users write.
///
/// The [crate's page](crate) has an example.
#[must_use]
pub struct Provider(Registry);

impl Provider {
    /// A provider with no types. `source` is the address that users write, with its host, such as
    /// `example.com/acme/queues`.
    pub fn new(source: &str, version: &str) -> Provider {
        let mut registry = Registry::default();
        registry.schema.name = source.rsplit('/').next().unwrap_or_default().into();
        (registry.schema.source, registry.schema.version) = (source.into(), version.into());
        Provider(registry)
    }

    /// Declares the `provider` block, and what [`Context::client`](crate::Context::client) makes of it.
    pub fn client<C: Client>(mut self) -> Provider {
        self.0.client::<C>();
        self
    }

    /// Declares what modules may say in a `provider_meta` block.
    pub fn provider_meta<M: Model>(mut self) -> Provider {
        self.0.meta(M::schema());
        self
    }

    /// Adds a managed resource.
    pub fn resource(mut self, name: &str, resource: impl Resource) -> Provider {
        self.0.resource(name, resource);
        self
    }

    /// Adds a data source.
    pub fn data_source(mut self, name: &str, source: impl DataSource) -> Provider {
        self.0.data_source(name, source);
        self
    }

    /// Adds an ephemeral resource.
    pub fn ephemeral(mut self, name: &str, resource: impl Ephemeral) -> Provider {
        self.0.ephemeral(name, resource);
        self
    }

    /// Adds a list resource, under the name of the managed resource that it finds.
    pub fn list(mut self, name: &str, list: impl ListResource) -> Provider {
        self.0.list(name, list);
        self
    }

    /// Adds an action.
    pub fn action(mut self, name: &str, action: impl Action) -> Provider {
        self.0.action(name, action);
        self
    }

    /// Adds a function. Its name has no provider prefix.
    pub fn function(mut self, name: &str, function: impl Function) -> Provider {
        self.0.function(name, function);
        self
    }

    /// Publishes every `i64`, `u64` and numeric `id` as a string, for Pulumi, whose numbers are floats.
    /// Handlers still get integers, and validators still hold. A function's numbers stay numbers.
    pub fn integers_as_strings(mut self) -> Provider {
        self.0.schema.integers_as_strings = true;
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

    /// The pipeline, or every fault in the declarations, one a line.
    pub(super) fn into_pipeline(self) -> Result<Pipeline, String> {
        let Registry { mut schema, handler, mut faults } = self.0;
        schema.retype_integers();
        faults.extend(schema.check().iter().map(ToString::to_string));
        match faults.is_empty() {
            true => Ok(Pipeline::new(schema, Arc::new(handler))),
            false => Err(faults.join("\n")),
        }
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Provider").field("source", &self.0.schema.source).finish_non_exhaustive()
    }
}
