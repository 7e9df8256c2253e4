//! Holds each expression of a request to the variables that it will be given.

use super::{keys::Sees, lookup::Layers};
use crate::{
    backends::rest::{AttributeKeys, RESPONSE_MEMBERS, Request, Target},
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

    /// Checks `request`, which was made from `layers`.
    pub fn request(&mut self, method: Method, layers: &Layers, request: &Request) {
        let mut of_plan = self.variables();
        if !matches!(method, Method::Read | Method::Delete | Method::Close) {
            of_plan = of_plan.block("planned", self.block).any("fields").any("changes");
        }
        if method == Method::Update {
            of_plan = of_plan.any("current").any("patch");
        }
        let of_each =
            if request.for_each.is_some() { of_plan.clone().any("each") } else { of_plan.clone() };
        let mut of_response = of_each.clone().object("response", &RESPONSE_MEMBERS);
        if !method.is_mutation() {
            of_response = of_response.any("page");
        }
        let of_object = of_response.clone().any("object");
        for (key, value) in layers.values() {
            let variables = match key.sees {
                // A create may go to the parent of the path, and an update has no use for `gone`.
                _ if key.name == "path" || (key.name == "gone" && !request.may_be_gone) => continue,
                Sees::Settings => &Variables::new().block("provider", self.settings),
                Sees::Nothing | Sees::Plan => &of_plan,
                Sees::Each => &of_each,
                Sees::Response if key.name == "next" => &of_response.clone().any("seen"),
                Sees::Response => &of_response,
                Sees::Object => &of_object,
            };
            self.check([&value], variables);
        }
        self.check(request.path_expressions(), &of_each);

        let Some(wait) = &request.wait else { return };
        self.check(&wait.when, &of_response);
        self.check([&wait.until, &wait.error, &wait.result].into_iter().flatten(), &of_object);
        if let Some(poll) = &wait.poll {
            self.check(poll.inputs().chain(&poll.retry), &of_response);
            if let Target::Url(url) = &poll.target {
                self.check([url], &of_response);
            }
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
