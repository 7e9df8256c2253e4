//! A new provider's folder: `terrashim new`.
//!
//! `folder` writes it, from `templates` or from the schema that `import` reads, with an `example`
//! configuration. `typings` writes a handler's types in its own language.

pub mod address;
pub mod example;
mod folder;
mod import;
pub mod typings;

pub use address::name_of;
pub use folder::{Language, Scaffold};
pub use typings::Typings;
