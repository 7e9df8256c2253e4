//! The back end that needs no handler: it makes the requests that a manifest declares.
//!
//! | stage | files |
//! | --- | --- |
//! | what the manifest says | `declared`, `path`, `mapping` |
//! | which requests a call needs | `backend`, `plan`, `create`, `unique`, `update`, `rename`, `delete`, `read`, `gone`, `wait`, `transient`, and for `learn` `inspect` |
//! | what is known of the object | `object`, `change`, `identity`, `private`, and for a whole run `shared` |
//! | what is sent | `payload`, which builds it from `merge`, `encode`, `undeclared` and `patch` |
//! | one request | `caller`, `bindings`, `encoding`, `connection`, `transport` |
//! | what came back | `response`, `body`, `links`, `pages`, `matcher`; `judge` says what it means, and `decode` reads it |
//!
//! No answer is believed before `judge` has seen it, and no update is built outside `payload`.

mod backend;
mod bindings;
mod body;
mod caller;
mod change;
mod connection;
mod create;
mod declared;
mod decode;
mod delete;
mod encode;
mod encoding;
mod gone;
mod identity;
#[cfg(feature = "cli")]
mod inspect;
mod judge;
mod links;
mod mapping;
mod matcher;
mod merge;
mod object;
mod pages;
mod patch;
mod path;
mod payload;
mod plan;
mod private;
mod read;
mod rename;
mod response;
mod shared;
mod transient;
mod transport;
mod undeclared;
mod unique;
mod update;
mod wait;

pub use backend::Rest;
#[cfg(feature = "cli")]
pub use connection::names_a_credential;
pub use connection::{Login, LoginRequest, OAuth2, RateLimit};
#[cfg(feature = "harness")]
pub use connection::{RoundTrip, Tap, Traffic};
pub use declared::{Api, Body, Probe, Request, RestType, Target, Wait};
#[cfg(feature = "cli")]
pub use inspect::{Sighting, Walk};
pub use mapping::{AttributeKeys, Casing, Mapping};
#[cfg(feature = "cli")]
pub use object::{part, with_part};
pub use path::{PathTemplate, attributes_in};
pub use response::RESPONSE_MEMBERS;
