//! A provider's folder, from its scaffold to its release.
//!
//! `scaffold` writes a new folder, from templates or from the schema that `import` reads, and
//! `openapi` generates one from an API's document. A
//! [`Provider`] is such a folder, or an executable, once it is loaded and checked. `run` puts it
//! before an engine, `typings` renews its handler's types, `ship` installs or packs the files that
//! `contents` chooses, with an `index` if the manifest is large, and `docs` writes its registry pages.

mod address;
mod cli_config;
mod contents;
mod docs;
mod example;
mod files;
mod import;
pub mod index;
pub mod openapi;
mod platform;
mod provider;
mod run;
mod scaffold;
mod schema_json;
mod ship;
mod tree;
mod typings;

pub use address::{PLUGIN_PREFIX, name_of};
pub use cli_config::overridden_providers;
pub use docs::write_docs;
pub use files::read_text;
pub use platform::Platform;
pub use provider::Provider;
pub use run::{exit_code, run, wait_for};
pub use scaffold::{Language, Scaffold};
pub use schema_json::Flavor;
pub use ship::{Shipment, default_mirror, install, package, package_in_mirror};
pub use typings::Typings;
