//! Terraform and OpenTofu providers from a schema and four plain functions.

// What only the command line uses is left unused in a Rust provider's build.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod cli;
mod coerce;
mod handler;
#[cfg(feature = "harness")]
pub mod harness;
mod lifecycle;
#[cfg(feature = "manifest")]
mod manifest;
#[cfg(feature = "cli")]
mod project;
mod protocol;
mod provider;
mod schema;
mod server;
mod value;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as __cli_main;
#[doc(hidden)]
pub use handler::typed::derived as __private;
pub use handler::typed::{
    Action, Attribute, Client, Computed, Context, CreateRequest, DataRequest, DataSource,
    DeleteRequest, Dynamic, Ephemeral, Error, Field, Function, ImportRequest, InvokeRequest,
    ListRequest, ListResource, Model, MoveRequest, Number, OpenRequest, Page, Partial, Path, Plan,
    PlanRequest, ReadRequest, Resource, Result, Schema, ToDynamic, Type, UpdateRequest,
    UpgradeRequest, ValidateRequest, WriteOnly,
};
pub use schema::CustomType;
pub use terrashim_derive::Model;
