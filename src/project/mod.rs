//! A provider's folder, from its scaffold to its release.

mod provider;
mod run;

use std::{io, path::Path};

pub use provider::Provider;
pub use run::run;

/// The message for a failed attempt to `verb` the file at `path`.
fn cannot<E: Into<io::Error>>(verb: &str, path: &Path) -> impl Fn(E) -> String {
    move |error| format!("can't {verb} {}: {}", path.display(), error.into())
}
