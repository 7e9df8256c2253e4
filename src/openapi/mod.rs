//! A REST manifest from an OpenAPI document: `new --from-openapi`, and `sync`.
//!
//! `document` reads the files and follows `$ref`, `outline` works out one level of a JSON Schema at a
//! time, and `operation` says what a method on a path takes and answers. `discovery` finds the
//! operations that together manage an object. For each such resource, `payloads` joins what is sent
//! with what is answered, `locator` says which attributes stand in its URLs, and `resource` writes its
//! blocks, through `requests` and `attribute`. `generate` runs all this, and passes each file through
//! the manifest's own reader. `start` adds the files of a new folder, and `sync` renews the generated
//! ones, which `lock` tells from those that users have edited.

mod attribute;
mod discovery;
mod document;
mod generate;
mod locator;
mod lock;
mod names;
mod operation;
mod outline;
mod paging;
mod payloads;
mod property;
mod requests;
mod resource;
mod section;
mod settings;
mod start;
mod sync;

pub use generate::{Generated, SKIPPED_FILE};
pub use start::start;
pub use sync::Renewal;
