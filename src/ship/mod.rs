//! Bringing a provider to its users: `run`, `install`, `package` and `docs`.
//!
//! A [`Provider`] is a folder or an executable, once it is loaded and checked. `run` puts it before
//! an engine, `release` installs or packs the files that `contents` chooses, and `docs` writes its
//! registry pages. Before a release, `binary` checks its platform, and `compatibility` its schema
//! against the earlier ones that `mirror` finds.

mod binary;
mod compatibility;
mod contents;
pub mod docs;
mod engine_files;
mod mirror;
mod provider;
mod release;
mod run;

pub use docs::write_docs;
pub use provider::Provider;
pub use release::{Shipment, default_mirror, install, package, package_in_mirror};
pub use run::run;
