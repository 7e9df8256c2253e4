//! Holds each expression of a request to the variables that it will be given.

use crate::{
    backends::rest::{AttributeKeys, Body, RESPONSE_MEMBERS, Request, Target},
    expression::{Expression, ExpressionError, Variables},
    handler::Method,
    schema::Block,
};

/// The faults found in the expressions of one type.
pub struct Checker<'a> {
    settings: &'a Block,
    block: &'a Block,
    pub faults: Vec<ExpressionError>,
}

impl<'a> Checker<'a> {
    pub fn new(settings: &'a Block, block: &'a Block) -> Checker<'a> {
        Checker { settings, block, faults: Vec::new() }
    }

    fn variables(&self) -> Variables<'a> {
        Variables::new().block("provider", self.settings).block("self", self.block)
    }

    fn check<'e>(&mut self, all: impl IntoIterator<Item = &'e Expression>, variables: &Variables) {
        self.faults.extend(all.into_iter().filter_map(|one| one.check(variables).err()));
    }

    pub fn request(&mut self, method: Method, request: &Request) {
        let mut before = self.variables();
        if !matches!(method, Method::Read | Method::Delete | Method::Close) {
            before = before.block("planned", self.block).any("fields").any("changes");
        }
        self.check(&request.for_each, &before);
        if request.for_each.is_some() {
            before = before.any("each");
        }
        self.check(&request.when, &before);
        self.sent(request, &before);

        let mut after = before.object("response", &RESPONSE_MEMBERS);
        if !method.is_mutation() {
            after = after.any("page");
        }
        let Request { result, next, gone, retry, error, .. } = request;
        self.check([result, next, gone, retry, error].into_iter().flatten(), &after);
        let with_object = after.clone().any("object");
        self.check(&request.matching, &with_object);

        let Some(wait) = &request.wait else { return };
        self.check(&wait.when, &after);
        self.check([&wait.until, &wait.error, &wait.result].into_iter().flatten(), &with_object);
        if let Some(poll) = &wait.poll {
            self.sent(poll, &after);
            self.check(&poll.retry, &after);
        }
    }

    fn sent(&mut self, request: &Request, variables: &Variables) {
        match &request.target {
            Target::Path(path) => self.check(path.expressions(), variables),
            Target::Url(url) => self.check([url], variables),
        }
        self.check(request.query.iter().chain(&request.headers), variables);
        if let Body::Computed(body) = &request.body {
            self.check([body], variables);
        }
    }

    /// Checks what is evaluated with nothing but the object, as a resource's `path` is.
    pub fn of_object<'e>(&mut self, all: impl IntoIterator<Item = &'e Expression>) {
        self.check(all, &self.variables());
    }

    pub fn attributes(&mut self, keys: &AttributeKeys) {
        let variables = self.variables().object("response", &RESPONSE_MEMBERS).any("object");
        self.check(&keys.from, &variables);
        keys.inner.values().for_each(|inner| self.attributes(inner));
    }
}
