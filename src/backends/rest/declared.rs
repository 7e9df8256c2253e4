//! What a manifest says of an API, with every request key looked up already.

use std::{sync::Arc, time::Duration};

use super::{
    connection::{Login, Tap},
    mapping::{Casing, Mapping},
    path::PathTemplate,
};
use crate::{
    backends::http::TlsBlock,
    expression::{Expression, Location},
    handler::Method,
    schema::{Hook, Schema, parse_duration},
    value::Text,
};

/// The `api` block.
#[derive(Clone, Debug)]
pub struct Api {
    /// What paths are appended to.
    pub url: Expression,
    /// Its own `query`, which may hold credentials, and so also goes to the URLs that it answers.
    pub query: Option<Expression>,
    /// What shows that the API is there, before an object counts as gone.
    pub probe: Probe,
    /// How a token is got.
    pub login: Option<Login>,
    /// How many requests may be made, in how long.
    pub rate_limit: Option<Expression>,
    /// Where the harness watches its requests.
    pub tap: Option<Arc<Tap>>,
    /// Its certificates.
    pub tls: TlsBlock,
}

/// The key `probe`.
#[derive(Clone, Debug)]
pub enum Probe {
    /// This request must succeed.
    Declared(Request),
    /// There is no key, so this request is tried on the paths above the object's.
    PathsAbove(Request),
    /// It is null: every 404 can be believed.
    Waived,
}

/// A type that requests manage.
#[derive(Clone, Debug, Default)]
pub struct RestType {
    /// Its schema.
    pub schema: Schema,
    /// How its objects look in JSON.
    pub mapping: Mapping,
    /// What names one object of a resource.
    pub path: Option<PathTemplate>,
    /// The attributes that a read needs, to find the object, by the names that lead to each.
    pub address: Vec<Vec<Text>>,
    /// The computed attributes that tell one object from another, in the same way.
    pub ids: Vec<Vec<Text>>,
    /// The key `unique`.
    pub unique: Vec<Text>,
    /// The request that lists the collection for `unique`, where no `list` block does.
    pub search: Option<Request>,
    /// Whether a delete is followed by reads, until the object is gone.
    pub confirms_delete: bool,
    /// Whether a create takes over an object that exists.
    pub adopt: bool,
    /// Each operation's requests, less those whose method is null.
    pub operations: Vec<(Method, Vec<Request>)>,
}

/// One request.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The block that declares it.
    pub location: Location,
    /// Its HTTP method.
    pub method: http::Method,
    /// Where it goes.
    pub target: Target,
    /// What its path is appended to, in place of the API's URL.
    pub server: Option<Expression>,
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
    /// The top-level attributes that its default body is limited to.
    pub only: Option<Vec<Text>>,
    /// It may change something. The operation decides this, since some APIs read by POST.
    pub is_mutation: bool,
    /// `gone` counts: it is a read of the object, or a removal.
    pub may_be_gone: bool,
    /// It is a create whose `retry` is that of `api`, which then doesn't count for a 5xx.
    pub has_limited_retry: bool,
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

impl Default for Target {
    fn default() -> Target {
        Target::Path(PathTemplate(Vec::new()))
    }
}

/// What a request sends.
#[derive(Clone, Debug, Default)]
pub enum Body {
    /// Nothing.
    #[default]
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
        RestType {
            schema,
            mapping: Mapping { casing, ..Mapping::default() },
            ..RestType::default()
        }
    }

    /// Whether a read needs the top-level attribute `name`, or a part of it.
    pub fn is_address(&self, name: &Text) -> bool {
        self.address.iter().any(|names| names.first() == Some(name))
    }

    /// The parts of the address that users choose.
    pub fn names(&self) -> impl Iterator<Item = &Vec<Text>> {
        self.address.iter().filter(|part| !self.ids.contains(part))
    }

    /// Whether another object could be found at this one's address, and be told from it.
    pub fn has_id_beside_address(&self) -> bool {
        self.ids.iter().any(|id| !self.address.contains(id))
    }

    /// Whether a read asks anything. One that doesn't finds whatever it looks for.
    pub fn has_read(&self) -> bool {
        self.schema.has(Hook::Read) || !self.requests(Method::Read).is_empty()
    }

    /// How long a change may take to show in a read.
    pub fn appears_within(&self) -> Duration {
        let declared = self.schema.appears_within.as_deref();
        declared.and_then(|text| parse_duration(text).ok()).unwrap_or_default()
    }

    /// The request of a read that searches a list, as one for that whole list.
    pub fn searched_list(&self) -> Option<Request> {
        let read = self.requests(Method::Read).first().filter(|read| read.matching.is_some())?;
        Some(Request { matching: None, may_be_gone: false, ..read.clone() })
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
        Request { location, target, ..Request::default() }
    }

    /// What stands in each `${…}` of its path.
    pub fn path_expressions(&self) -> impl Iterator<Item = &Expression> {
        let path = match &self.target {
            Target::Path(path) => Some(path),
            Target::Url(_) => None,
        };
        path.into_iter().flat_map(PathTemplate::expressions)
    }

    /// Whether its path names one object, and not a list.
    pub fn names_one(&self) -> bool {
        matches!(&self.target, Target::Path(path) if path.names_one())
    }

    /// The key `body`, if it is written.
    pub fn written_body(&self) -> Option<&Expression> {
        match &self.body {
            Body::Computed(body) => Some(body),
            Body::None | Body::Fields => None,
        }
    }

    /// The expressions that decide whether it is sent, and what with.
    pub fn inputs(&self) -> impl Iterator<Item = &Expression> {
        let sent = self.path_expressions().chain(&self.query).chain(&self.headers);
        sent.chain(self.written_body()).chain(&self.when).chain(&self.for_each)
    }

    /// Whether it is made from any of `variables`. The default body is `fields`.
    pub fn uses(&self, variables: &[&str]) -> bool {
        (matches!(self.body, Body::Fields) && variables.contains(&"fields"))
            || self.inputs().any(|input| reads(input, variables))
    }

    /// Whether `only` lets its default body have the top-level attribute `name`.
    pub fn takes(&self, name: &Text) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(name))
    }
}

/// What `expression` reads of any of `variables`, by the names that lead to each part.
pub fn parts_read(expression: &Expression, variables: &[&str]) -> impl Iterator<Item = Vec<Text>> {
    let references = expression.references().into_iter();
    references.filter(|read| variables.contains(&read.variable.as_str())).map(|read| read.path)
}

/// Whether `expression` reads any of `variables`.
pub fn reads(expression: &Expression, variables: &[&str]) -> bool {
    parts_read(expression, variables).next().is_some()
}
