//! The back end that needs no handler: it makes the requests that a manifest declares.
//!
//! `declared`, `path` and `mapping` hold what the manifest says. `backend` takes a call, and
//! `mutate`, `read`, `wait` and `transient` decide which requests it needs, while `object` and `change` keep
//! what is known of the object so far. `fields` turns attributes into JSON, and `members` turns JSON
//! back. `caller` builds one request, with `bindings` and `encoding`, and judges its `response`;
//! `pages` goes on to the next. `connection` and `oauth2` keep a configuration's client and token,
//! and `transport` alone decides whether a request is sent again.

mod backend;
mod bindings;
mod caller;
mod change;
mod connection;
mod declared;
mod encoding;
mod fields;
mod mapping;
mod members;
mod mutate;
mod oauth2;
mod object;
mod pages;
mod path;
mod read;
mod response;
mod transient;
mod transport;
mod wait;

pub use backend::Rest;
pub use declared::{Api, Body, OAuth2, Request, RestType, Target, Wait};
pub use mapping::{AttributeKeys, Casing, Mapping};
pub use path::{PathTemplate, attributes_in};
pub use response::RESPONSE_MEMBERS;
