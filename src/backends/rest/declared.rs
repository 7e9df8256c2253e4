//! What a manifest says of an API, with every request key looked up already.

use std::time::Duration;

use super::{
    mapping::{Casing, Mapping},
    path::PathTemplate,
};
use crate::{
    backends::http::TlsBlock,
    expression::{Expression, Location},
    handler::Method,
    schema::{Schema, parse_duration},
    value::Text,
};

/// The `api` block.
#[derive(Clone, Debug)]
pub struct Api {
    /// What paths are appended to.
    pub url: Expression,
    /// Its own `query`, which may hold credentials, and so also goes to the URLs that it answers.
    pub query: Option<Expression>,
    /// The request that must succeed before an object counts as gone.
    pub probe: Option<Request>,
    /// How a token is got.
    pub oauth2: Option<OAuth2>,
    /// Its certificates.
    pub tls: TlsBlock,
}

/// The `oauth2` block.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each field is named for its key")]
pub struct OAuth2 {
    pub token_url: Expression,
    pub client_id: Expression,
    pub client_secret: Option<Expression>,
    pub scopes: Option<Expression>,
    pub params: Option<Expression>,
}

/// A type that requests manage.
#[derive(Clone, Debug)]
pub struct RestType {
    /// Its schema.
    pub schema: Schema,
    /// How its objects look in JSON.
    pub mapping: Mapping,
    /// What names one object of a resource.
    pub path: Option<PathTemplate>,
    /// The attributes that a read needs, to find the object, by the names that lead to each.
    pub address: Vec<Vec<Text>>,
    /// Whether a create takes over an object that exists.
    pub adopt: bool,
    /// Each operation's requests, less those whose method is null.
    pub operations: Vec<(Method, Vec<Request>)>,
}

/// One request.
#[derive(Clone, Debug)]
pub struct Request {
    /// The block that declares it.
    pub location: Location,
    /// Its HTTP method.
    pub method: http::Method,
    /// Where it goes.
    pub target: Target,
    /// Objects to merge, with the one that wins last.
    pub query: Vec<Expression>,
    /// The same, for headers.
    pub headers: Vec<Expression>,
    /// What it sends.
    pub body: Body,
    /// Where the object or list is in the response.
    pub result: Option<Expression>,
    /// The key `match`.
    pub matching: Option<Expression>,
    /// The next page.
    pub next: Option<Expression>,
    /// Whether the object no longer exists.
    pub gone: Option<Expression>,
    /// Whether nothing was changed, and it is to be sent again.
    pub retry: Option<Expression>,
    /// A message that fails it.
    pub error: Option<Expression>,
    /// What follows a mutation.
    pub wait: Option<Box<Wait>>,
    /// Whether it is sent.
    pub when: Option<Expression>,
    /// What it is repeated for.
    pub for_each: Option<Expression>,
    /// It is a mutation that removes something, so that `gone` is success.
    pub is_removal: bool,
    /// An operation's block sets `result`, so that it counts even for a task.
    pub has_own_result: bool,
    /// Its own block sets `next`, so that it counts even where the result is an object.
    pub has_own_next: bool,
    /// Its own block sets `path`, so that its answer may be about another object.
    pub has_own_path: bool,
}

/// Where a request goes.
#[derive(Clone, Debug)]
pub enum Target {
    /// Under the API's URL.
    Path(PathTemplate),
    /// To a URL that the API gave.
    Url(Expression),
}

/// What a request sends.
#[derive(Clone, Debug)]
pub enum Body {
    /// Nothing.
    None,
    /// The variable `fields`.
    Fields,
    /// The key `body`.
    Computed(Expression),
}

/// A `wait` block.
#[derive(Clone, Debug)]
pub struct Wait {
    /// Where it stands.
    pub location: Location,
    /// Whether the mutation's response calls for it.
    pub when: Option<Expression>,
    /// The request for a task's status. Without one, the object is read.
    pub poll: Option<Request>,
    /// Whether the wait is over.
    pub until: Option<Expression>,
    /// Why the work failed.
    pub error: Option<Expression>,
    /// The object, in a poll's response.
    pub result: Option<Expression>,
}

impl RestType {
    /// A type with no requests, whose attributes have their default JSON names.
    pub fn plain(schema: Schema, casing: Casing) -> RestType {
        let mapping = Mapping { casing, ..Mapping::default() };
        let (address, operations) = (Vec::new(), Vec::new());
        RestType { schema, mapping, path: None, address, adopt: false, operations }
    }

    /// Whether a read needs the top-level attribute `name`, or a part of it.
    pub fn is_address(&self, name: &Text) -> bool {
        self.address.iter().any(|names| names.first() == Some(name))
    }

    /// How long a new object may take to be found.
    pub fn appears_within(&self) -> Duration {
        let declared = self.schema.appears_within.as_deref();
        declared.and_then(|text| parse_duration(text).ok()).unwrap_or_default()
    }

    /// The requests of one operation, in order.
    pub fn requests(&self, method: Method) -> &[Request] {
        let operation = self.operations.iter().find(|operation| operation.0 == method);
        operation.map_or(&[], |operation| &operation.1)
    }
}

impl Request {
    /// A GET with every key at its default.
    pub fn get(location: Location, target: Target) -> Request {
        Request {
            location,
            method: http::Method::GET,
            target,
            query: Vec::new(),
            headers: Vec::new(),
            body: Body::None,
            result: None,
            matching: None,
            next: None,
            gone: None,
            retry: None,
            error: None,
            wait: None,
            when: None,
            for_each: None,
            is_removal: false,
            has_own_result: false,
            has_own_next: false,
            has_own_path: false,
        }
    }
}
