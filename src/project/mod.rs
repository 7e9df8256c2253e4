//! A provider's folder, from its scaffold to its release.

mod contents;
mod docs;
mod example;
mod import;
mod platform;
mod provider;
mod run;
mod scaffold;
mod schema_json;
mod ship;
mod typings;

use std::{fs, io, path::Path};

pub use docs::write_docs;
pub use platform::Platform;
pub use provider::Provider;
pub use run::{exit_code, run, wait_for};
pub use scaffold::{Language, Scaffold, name_of};
pub use schema_json::Flavor;
pub use ship::{Shipment, default_mirror, install, package, place_in_mirror};
pub use typings::Typings;

/// How the name of every provider's executable starts.
pub const PLUGIN_PREFIX: &str = "terraform-provider-";
const FIRST_VERSION: &str = "0.1.0";

/// The address of a provider that has none yet.
fn example_source(name: &str) -> String {
    format!("example.com/acme/{name}")
}

/// The message for a failed attempt to `verb` the file at `path`.
fn cannot<E: Into<io::Error>>(verb: &str, path: &Path) -> impl Fn(E) -> String {
    move |error| format!("can't {verb} {}: {}", path.display(), error.into())
}

/// Writes a file, and the folders above it.
fn write_file(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::write(path, bytes)).map_err(cannot("write", path))
}
