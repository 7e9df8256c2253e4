//! Terraform and OpenTofu providers from a schema and four plain functions.
//!
//! A struct with [`#[derive(Model)]`](macro@Model) is the schema, and a [`Resource`] does the work.
//! terrashim speaks the protocol, validates, plans, and keeps the engine's consistency rules.
//!
//! ```
//! use terrashim::{
//!     Context, CreateRequest, DeleteRequest, Model, Provider, ReadRequest, Resource, Result, Tester,
//! };
//!
//! /// A folder on this machine.
//! #[derive(Model)]
//! struct Folder {
//!     /// Where it is.
//!     #[tf(replace)]
//!     path: std::path::PathBuf,
//! }
//!
//! struct Folders;
//!
//! impl Resource for Folders {
//!     type Model = Folder;
//!
//!     async fn create(&self, _: &Context, req: CreateRequest<Folder>) -> Result<Folder> {
//!         std::fs::create_dir(&req.planned.path)?;
//!         Ok(req.planned)
//!     }
//!     async fn read(&self, _: &Context, req: ReadRequest<Folder>) -> Result<Option<Folder>> {
//!         let path = req.prior.path()?;
//!         Ok(path.try_exists()?.then_some(Folder { path }))
//!     }
//!     async fn delete(&self, _: &Context, req: DeleteRequest<Folder>) -> Result<()> {
//!         Ok(std::fs::remove_dir(req.prior.path()?)?)
//!     }
//! }
//!
//! let provider = Provider::new("example.com/acme/disk", "0.1.0").resource("disk_folder", Folders);
//!
//! // `main` would end with `provider.serve()`. A test needs no engine:
//! # let scratch = tempfile::tempdir()?;
//! # std::env::set_current_dir(&scratch)?;
//! let tester = Tester::new(provider)?;
//! let mut folder = tester.resource::<Folder>("disk_folder");
//! folder.apply(r#"{"path": "made"}"#)?;
//! assert!(std::fs::exists("made")?);
//! folder.destroy()?;
//! assert!(!std::fs::exists("made")?);
//! # Ok::<(), terrashim::Error>(())
//! ```
//!
//! | to | see |
//! | --- | --- |
//! | declare a schema | [`Model`](macro@Model) and [`Field`], or [`Schema`] at run time |
//! | write handlers | [`Resource`], [`DataSource`], [`Ephemeral`], [`Function`], [`ListResource`], [`Action`] |
//! | take settings | [`Client`] |
//! | checkpoint, warn, keep private data | [`Context`] |
//! | serve, test | [`Provider`], [`Tester`] |
//!
//! A provider needs none of the crate's features: depend on it with `default-features = false`.

mod api;
mod backends;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "harness")]
mod client;
#[cfg(all(feature = "__bench", not(feature = "harness")))]
mod client {
    pub mod raw;
}
mod coerce;
#[cfg(feature = "cli")]
mod engine;
#[cfg(feature = "harness")]
mod expression;
#[cfg(feature = "cli")]
mod front;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod handler;
#[cfg(feature = "harness")]
pub mod harness;
#[cfg(feature = "cli")]
mod learn;
mod lifecycle;
#[cfg(feature = "harness")]
mod manifest;
mod masking;
#[cfg(feature = "cli")]
mod openapi;
mod pipeline;
mod protocol;
#[cfg(feature = "cli")]
mod scaffold;
mod schema;
mod server;
#[cfg(feature = "cli")]
mod ship;
mod spelling;
mod threads;
mod value;

pub use api::{Change, Provider, TestResource, Tester};
#[doc(hidden)]
pub use backends::rust::derived as __private;
pub use backends::rust::{
    Action, Attribute, Client, Computed, Context, CreateRequest, DataRequest, DataSource,
    DeleteRequest, Dynamic, Ephemeral, Error, Field, Function, ImportRequest, InvokeRequest,
    ListRequest, ListResource, Model, MoveRequest, Number, OpenRequest, Page, Partial, Path, Plan,
    PlanRequest, ReadRequest, Resource, Result, Schema, ToDynamic, Type, UpdateRequest,
    UpgradeRequest, ValidateRequest, WriteOnly,
};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as __cli_main;
pub use schema::CustomType;
/// Doc comments become the descriptions. A field's type gives the attribute's type, its width, and
/// whether it is required, optional, computed or write-only: see [`Field`]. An enum of unit variants,
/// or a newtype, becomes a type for fields. Misuse is a compile error that points at the field.
///
/// ```
/// use terrashim::{Computed, Model, WriteOnly};
///
/// /// A message queue.
/// #[derive(Model)]
/// #[tf(timeouts(create = "1h"))]
/// struct Queue {
///     /// Name, unique in the account.
///     #[tf(replace, identity, pattern = "^[a-z]+$")]
///     name: String,
///     /// Seconds before a message is delivered again.
///     #[tf(default = 30, max = 3600)]
///     timeout: u16,
///     #[tf(default = Order::Any)]
///     order: Order,
///     #[tf(block, key = ["url"])]
///     subscriber: Vec<Subscriber>,
///     token: WriteOnly<String>,
///     #[tf(stable)]
///     id: Computed<String>,
/// }
///
/// #[derive(Model)]
/// enum Order {
///     Any,
///     FirstIn,
/// }
///
/// #[derive(Model)]
/// struct Subscriber {
///     url: String,
///     retries: Option<u8>,
/// }
/// ```
///
/// # Keys of `#[tf(…)]`
///
/// Each method of [`Attribute`] is a key on a field, and each of [`Schema`] a key on a struct, which
/// that method explains. Write one with no argument alone, as `replace`, and any other with its
/// argument, as `max = 9`, `requires = ["a"]` or `normalize = FUNCTION`. These differ:
///
/// | on | keys |
/// | --- | --- |
/// | a field | `default = EXPR`, of the field's type, or `default` alone for `Default::default()` |
/// | | `optional`: users may set a `Computed`, or leave out a collection, which then reads as empty |
/// | | `custom_type = json`, or `case_insensitive`, `rfc3339`, `cidr`, `duration`, `multiset`; `published_as = String` |
/// | | `ignore_added` and `unreadable`, alone or with globs, as in `ignore_added = ["sys/*"]` |
/// | | `flatten`: the attributes of this field's model are the struct's own |
/// | a field or a variant | `rename = "…"` |
/// | a struct | `timeouts(create = "1h")` |
/// | | `exactly_one_of = ["a", "b"]`, `at_least_one_of = ["a", "b"]`, each once for every group |
/// | | `validation(condition = FUNCTION, error_message = "…")`, once for every rule |
pub use terrashim_derive::Model;

/// What the benchmarks' driver needs to speak the protocol. It is no part of the API.
#[cfg(feature = "__bench")]
#[doc(hidden)]
pub mod __bench {
    pub use crate::coerce::{Rules, convert};
    #[allow(missing_docs, reason = "hidden")]
    pub mod value {
        pub use crate::value::{Type, Value, json, msgpack};
    }
    pub use crate::{
        client::raw::RawClient,
        protocol::{handshake, tls, wire},
    };
}
