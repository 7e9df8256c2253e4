//! The keys and blocks that declare a REST API.
//!
//! `keys` is the table of request keys. `api` reads the provider's block, and `type_keys` what one type says, with `layer` for the request
//! keys that both may hold. The provider block may come last, so the two meet only when every file
//! has been read. Then `lookup` makes each request from its layers, `variables` checks what its
//! expressions read, and `link` gives the schema what follows from the requests.

mod api;
mod keys;
mod layer;
mod link;
mod login;
mod lookup;
mod type_keys;
mod variables;

pub use api::ApiKeys;
pub use type_keys::{ATTRIBUTE_KEYS, TypeKeys, request_blocks, request_keys};
