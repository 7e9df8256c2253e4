//! The back end for handlers written in Rust, and the types that their authors use.

mod adapters;
mod attribute;
mod context;
pub mod derived;
mod dynamic;
mod error;
mod hooks;
mod kinds;
mod model;
mod partial;
mod registry;
mod requests;
mod resource;
mod schema;
mod std_fields;
mod wrappers;

pub use attribute::Attribute;
pub use context::Context;
pub use dynamic::{Dynamic, Number};
pub use error::{Error, Path, Result};
pub use kinds::{Action, Client, DataSource, Ephemeral, Function, ListResource};
pub use model::{Field, Model, ToDynamic, Traits};
pub use partial::Partial;
pub use registry::Registry;
pub use requests::{
    CreateRequest, DataRequest, DeleteRequest, ImportRequest, InvokeRequest, ListRequest,
    MoveRequest, OpenRequest, Page, Plan, PlanRequest, ReadRequest, UpdateRequest, UpgradeRequest,
    ValidateRequest,
};
pub use resource::Resource;
pub use schema::{Schema, Type};
pub use wrappers::{Computed, WriteOnly};
