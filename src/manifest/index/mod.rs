//! The index of a large manifest, with which a plugin starts without parsing it.
//!
//! An engine starts a provider up to four times a command, and uses few of its types. So `install`,
//! `package` and `run` have `build` write the encoded schema, and each type's text apart. `file` is
//! the format, and opens an index only if it is whole and the manifest is as it was. `serve` then
//! reads a type when a call first names it. An index only saves time: without a good one, the
//! plugin reads the manifest.

mod build;
mod file;
mod serve;

pub use build::{for_shipping, in_cache};
pub use file::FILE_NAME;
pub use serve::pipeline;
