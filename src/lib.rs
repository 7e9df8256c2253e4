//! Terraform and OpenTofu providers from a schema and four plain functions.

// What only the command line uses is left unused in a Rust provider's build.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod coerce;
mod handler;
mod protocol;
mod schema;
mod value;
