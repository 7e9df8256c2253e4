//! What a provider declares: attributes, blocks, custom types and validators.

mod attribute;
mod block;
mod check;
mod contains;
mod custom_type;
mod describe;
mod diagnostic;
mod duration;
mod handler_form;
mod parallel;
mod provider;
mod secrets;
mod shape;
mod suggest;
mod validators;
mod wire_form;

pub use attribute::{Attribute, Syntax};
pub use block::Block;
pub use check::{Place, SchemaError};
pub use contains::Contains;
pub use custom_type::CustomType;
pub use describe::MANIFEST_FORMAT;
pub use diagnostic::{Diagnostic, Severity, has_errors};
pub use duration::parse_duration;
pub use handler_form::Numbers;
pub use provider::{Function, Hook, Kind, Parameter, ProviderSchema, Schema};
pub use secrets::Secrets;
pub use shape::{Nesting, Shape};
pub use suggest::suggest;
pub use validators::Validators;
