//! A REST manifest from an OpenAPI document: `new --from-openapi`, and `sync`.
//!
//! `document` reads the files and follows `$ref`, `schemas` resolves one level of a JSON Schema at a
//! time, and `operation` and `body` say what a method on a path takes and answers. `discovery` finds
//! the operations that together manage an object. For each such resource, `payloads` joins what is
//! sent with what is answered, `locator` says which attributes stand in its URLs, and `updates` which
//! request changes each. `resource` and `lookups` write its blocks, through `requests` and `attribute`.
//! `generate` runs all this, and passes each file through the manifest's own reader. `start` adds the
//! files of a new folder. `sync` renews the generated ones, as far as `lock` and `changes` allow.

mod attribute;
mod body;
mod changes;
mod context;
mod discovery;
mod document;
mod entries;
mod generate;
mod locator;
mod lock;
mod lookups;
mod names;
mod operation;
mod paging;
mod payloads;
mod property;
mod reading;
mod request_body;
mod requests;
mod resolved;
mod resource;
mod schemas;
mod secrets;
mod settings;
mod start;
mod sync;
mod updates;
mod validators;
mod values;

pub use generate::{Generated, SKIPPED_FILE};
pub use start::start;
pub use sync::SyncPlan;
