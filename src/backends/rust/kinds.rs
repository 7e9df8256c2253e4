//! The traits of everything that a provider offers beside managed resources.

use super::{
    Context, DataRequest, Field, InvokeRequest, ListRequest, Model, OpenRequest, Page, Result,
    Schema, Type, ValidateRequest, hooks::absent,
};

/// The two optional methods that every kind with a configuration has.
macro_rules! schema_and_validate {
    ($model:ident) => {
        /// Its schema, asked for once. The default is the model's.
        fn schema(&self) -> Schema {
            Self::$model::schema()
        }

        /// Checks the configuration, as [`Resource::validate`](crate::Resource::validate) does.
        fn validate(
            &self,
            ctx: &Context,
            req: ValidateRequest<Self::$model>,
        ) -> impl Future<Output = Result<()>> + Send {
            let _ = (ctx, req);
            absent()
        }
    };
}

/// A data source.
///
/// ```
/// use terrashim::{Computed, Context, DataRequest, DataSource, Model, Provider, Result, Tester};
///
/// #[derive(Model)]
/// struct Zone {
///     name: String,
///     domain: Computed<String>,
/// }
///
/// struct Zones;
///
/// impl DataSource for Zones {
///     type Model = Zone;
///
///     async fn read(&self, _: &Context, req: DataRequest<Zone>) -> Result<Zone> {
///         Ok(Zone { domain: format!("{}.example.com", req.config.name).into(), ..req.config })
///     }
/// }
///
/// let provider = Provider::new("example.com/acme/dns", "0.1.0").data_source("dns_zone", Zones);
/// let zone: Zone = Tester::new(provider)?.read_data("dns_zone", r#"{"name": "a"}"#)?;
/// assert_eq!(zone.domain.get()?, "a.example.com");
/// # Ok::<(), terrashim::Error>(())
/// ```
pub trait DataSource: Send + Sync + 'static {
    /// The struct that is its schema.
    type Model: Model;

    /// Returns the configuration with its computed values.
    fn read(
        &self,
        ctx: &Context,
        req: DataRequest<Self::Model>,
    ) -> impl Future<Output = Result<Self::Model>> + Send;

    schema_and_validate!(Model);
}

/// An ephemeral resource, whose values reach no plan or state.
///
/// `renew` and `close` know the object by its [private data](Context::set_private).
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use terrashim::{Computed, Context, Ephemeral, Model, OpenRequest, Result};
///
/// #[derive(Model)]
/// struct Lease {
///     token: Computed<String>,
/// }
///
/// struct Leases;
///
/// impl Ephemeral for Leases {
///     type Model = Lease;
///
///     async fn open(&self, ctx: &Context, _: OpenRequest<Lease>) -> Result<Lease> {
///         ctx.set_private("lease-1");
///         ctx.renew_at(SystemTime::now() + Duration::from_secs(60));
///         Ok(Lease { token: String::from("s3cret").into() })
///     }
///     async fn close(&self, ctx: &Context) -> Result<()> {
///         ctx.log(format!("revoking {:?}", ctx.private::<String>()?));
///         Ok(())
///     }
/// }
/// ```
pub trait Ephemeral: Send + Sync + 'static {
    /// The struct that is its schema.
    type Model: Model;

    /// Returns the configuration with its computed values.
    fn open(
        &self,
        ctx: &Context,
        req: OpenRequest<Self::Model>,
    ) -> impl Future<Output = Result<Self::Model>> + Send;

    /// Extends the object's life, at the time given to [`Context::renew_at`].
    fn renew(&self, ctx: &Context) -> impl Future<Output = Result<()>> + Send {
        let _ = ctx;
        async { Ok(()) }
    }

    /// Releases the object, once the engine is done with it.
    fn close(&self, ctx: &Context) -> impl Future<Output = Result<()>> + Send {
        let _ = ctx;
        async { Ok(()) }
    }

    schema_and_validate!(Model);
}

/// An action: an operation that leaves nothing in state.
///
/// ```
/// use terrashim::{Action, Context, InvokeRequest, Model, Result};
///
/// #[derive(Model)]
/// struct Restart {
///     host: String,
/// }
///
/// struct Restarts;
///
/// impl Action for Restarts {
///     type Model = Restart;
///
///     async fn invoke(&self, ctx: &Context, req: InvokeRequest<Restart>) -> Result<()> {
///         ctx.progress(format!("restarting {}", req.config.host)).await;
///         Ok(())
///     }
/// }
/// ```
pub trait Action: Send + Sync + 'static {
    /// The struct that is its schema.
    type Model: Model;

    /// Does the work. [`Context::progress`] reaches the user as it happens.
    fn invoke(
        &self,
        ctx: &Context,
        req: InvokeRequest<Self::Model>,
    ) -> impl Future<Output = Result<()>> + Send;

    schema_and_validate!(Model);
}

/// Finds existing objects for `terraform query`. It has the name of a resource with an identity.
///
/// ```
/// use terrashim::{Context, ListRequest, ListResource, Model, Page, Result};
///
/// #[derive(Model)]
/// struct Filter {
///     prefix: String,
/// }
///
/// #[derive(Model)]
/// struct Queue {
///     #[tf(identity, replace)]
///     name: String,
/// }
///
/// struct Queues;
///
/// impl ListResource for Queues {
///     type Config = Filter;
///     type Model = Queue;
///
///     async fn list(&self, _: &Context, req: ListRequest<Filter>) -> Result<Page<Queue>> {
///         let found = ["jobs", "mail"].into_iter().filter(|n| n.starts_with(&req.config.prefix));
///         Ok(Page::new(found.map(|name| (name.into(), Queue { name: name.into() }))))
///     }
/// }
/// ```
pub trait ListResource: Send + Sync + 'static {
    /// The struct that is the schema of the query's `config` block.
    type Config: Model;
    /// The resource's model, or a [`Partial`](crate::Partial) of it that has the identity.
    type Model: Model;

    /// Returns one page. Each is streamed to the engine before the next is asked for.
    fn list(
        &self,
        ctx: &Context,
        req: ListRequest<Self::Config>,
    ) -> impl Future<Output = Result<Page<Self::Model>>> + Send;

    schema_and_validate!(Config);
}

/// A provider function. The same arguments must give the same result.
///
/// ```
/// use terrashim::{Context, Error, Function, Model, Provider, Result, Tester};
///
/// /// Adds numbers.
/// #[derive(Model)]
/// struct Terms {
///     #[tf(variadic)]
///     terms: Vec<u8>,
/// }
///
/// struct Sum;
///
/// impl Function for Sum {
///     type Arguments = Terms;
///     type Output = u8;
///
///     async fn call(&self, _: &Context, arguments: Terms) -> Result<u8> {
///         let sum = arguments.terms.into_iter().try_fold(0, u8::checked_add);
///         sum.ok_or_else(|| Error::new("The sum is above 255").at("terms"))
///     }
/// }
///
/// let tester = Tester::new(Provider::new("example.com/acme/math", "0.1.0").function("sum", Sum))?;
/// assert_eq!(tester.call::<u8>("sum", "[1, 2, 3]")?, 6);
/// # Ok::<(), terrashim::Error>(())
/// ```
pub trait Function: Send + Sync + 'static {
    /// A struct whose fields are the parameters, in order, and whose doc comment describes the
    /// function. An `Option` may be null, and a last `Vec` may be `#[tf(variadic)]`.
    type Arguments: Model;
    /// The result.
    type Output: Field;

    /// Computes the result. [`Error::at`](crate::Error::at) names the argument at fault.
    fn call(
        &self,
        ctx: &Context,
        arguments: Self::Arguments,
    ) -> impl Future<Output = Result<Self::Output>> + Send;

    /// Its parameters, asked for once. The default is those of `Arguments`.
    fn schema(&self) -> Schema {
        Self::Arguments::schema()
    }

    /// The type of its result, asked for once. The default is that of `Output`.
    fn returns(&self) -> Type {
        Type::of::<Self::Output>()
    }
}

/// What handlers share under one `provider` block, such as an API client.
///
/// Each alias, and each connection to a sidecar, gets its own.
///
/// ```
/// use terrashim::{Client, Context, Model, Provider, Result};
///
/// #[derive(Model)]
/// struct Settings {
///     #[tf(sensitive, env = "QUEUES_TOKEN")]
///     token: String,
/// }
///
/// struct Api {
///     authorization: String,
/// }
///
/// impl Client for Api {
///     type Settings = Settings;
///
///     async fn connect(settings: Settings) -> Result<Api> {
///         Ok(Api { authorization: format!("Bearer {}", settings.token) })
///     }
/// }
///
/// async fn in_a_handler(ctx: &Context) -> Result<&str> {
///     Ok(&ctx.client::<Api>().await?.authorization)
/// }
///
/// let provider = Provider::new("example.com/acme/queues", "0.1.0").client::<Api>();
/// ```
pub trait Client: Sized + Send + Sync + 'static {
    /// The struct that is the schema of the `provider` block.
    type Settings: Model;

    /// Makes the client, when a handler first asks for it. After a failure the next one tries again.
    fn connect(settings: Self::Settings) -> impl Future<Output = Result<Self>> + Send;

    /// The schema of the `provider` block, asked for once. The default is that of `Settings`.
    fn schema() -> Schema {
        Self::Settings::schema()
    }

    /// Checks the settings, as [`Resource::validate`](crate::Resource::validate) does.
    fn validate(
        ctx: &Context,
        req: ValidateRequest<Self::Settings>,
    ) -> impl Future<Output = Result<()>> + Send {
        let _ = (ctx, req);
        absent()
    }
}
