//! What a provider declares: attributes, blocks, custom types, validators and the habits of its API.
//!
//! A manifest and a Rust provider both end up as one [`ProviderSchema`]. Each of its types has a
//! [`Block`] of [`Attribute`]s, and an attribute's [`Shape`] may hold further blocks. `keys/` has
//! a row for each key of the manifest, `check/` finds what could never work, and `describe` writes a
//! schema back as a manifest. The other files say how
//! an object looks to the engine and to a handler, and how a fault in one is shown without its secrets.

mod attribute;
mod block;
mod check;
mod contains;
mod custom_type;
mod describe;
mod diagnostic;
mod duration;
mod formula;
mod handler_form;
mod import_id;
pub mod keys;
#[cfg(feature = "harness")]
mod naming;
mod pattern;
mod provider;
mod secret_parts;
mod shape;
mod validators;
mod wire_form;

pub use attribute::{Attribute, Syntax};
pub use block::Block;
#[cfg(feature = "harness")]
pub use check::{SchemaError, SchemaPlace};
pub use contains::Contains;
pub use custom_type::CustomType;
#[cfg(feature = "harness")]
pub use describe::MANIFEST_FORMAT;
pub use diagnostic::{Diagnostic, Severity, has_errors};
pub use duration::parse_duration;
#[cfg(feature = "harness")]
pub use formula::RUST_FUNCTION;
pub use formula::{Formula, FormulaError, Validation};
pub use handler_form::Numbers;
pub use import_id::{IdPart, ImportId};
pub use keys::attribute::{Added, Options};
#[cfg(feature = "harness")]
pub use naming::naming_attributes;
pub use pattern::{Globs, LazyRegex};
#[cfg(feature = "harness")]
pub use provider::Locator;
pub use provider::{Declared, Function, Hook, Kind, Parameter, ProviderSchema, Schema};
pub use shape::{Nesting, Shape};
pub use validators::Validators;
