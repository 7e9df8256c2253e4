//! The back end for handlers written in Rust, and the types that their authors use.
//!
//! A model says how a struct is declared and converted, and the builders `Schema`, `Attribute` and
//! `Type` make the same schema that a manifest does. Authors implement `Resource` and the traits in
//! `kinds`. An adapter for each turns an untyped call into a typed request and back, and the
//! `Registry` finds the adapter by the type's name.

pub mod adapters;
mod attribute;
mod context;
pub mod derived;
mod dynamic;
mod error;
mod habits;
mod hooks;
mod kinds;
mod model;
mod partial;
mod registry;
mod requests;
mod resource;
mod schema;
mod std_fields;
#[cfg(test)]
mod tests;
mod wrappers;

pub use attribute::Attribute;
pub use context::Context;
pub use dynamic::{Dynamic, Number};
pub use error::{Error, Path, Result};
pub use kinds::{Action, Client, DataSource, Ephemeral, Function, ListResource};
pub use model::{Field, Model, ToDynamic, Traits};
pub use partial::Partial;
pub use registry::{Registration, Registry};
pub use requests::{
    CreateRequest, DataRequest, DeleteRequest, ImportRequest, InvokeRequest, ListRequest,
    MoveRequest, OpenRequest, Page, Plan, PlanRequest, ReadRequest, UpdateRequest, UpgradeRequest,
    ValidateRequest,
};
pub use resource::Resource;
pub use schema::{Schema, Type};
pub use wrappers::{Computed, WriteOnly};
