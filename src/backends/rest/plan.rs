//! What is refused before anything is sent, because the requests could not do what the plan shows.

use super::{
    bindings::{Result, unusable},
    declared::{Request, parts_read, reads},
    delete::warning,
    identity::{attribute_at, is_blank},
    merge::{is_hidden, is_mask},
    object::{Object, part},
    path::attributes_in,
    payload::BODY_VARIABLES,
};
use crate::{
    expression::{Expression, Marked},
    handler::{Answer, Cause, HandlerError, Method},
    schema::{Attribute, Block},
    value::{Path, Text, Value},
};

impl Object<'_> {
    /// Judges the plan of an update.
    pub fn check_update(&self) -> Result<Answer> {
        let requests = self.declared.requests(Method::Update).iter();
        let sent: Vec<&Request> = requests.filter(|request| self.may_be_sent(request)).collect();
        let unsent = self.changed().find(|own| !self.has_a_way(own, &sent));
        if let Some(Attribute { name, .. }) = unsent {
            let message = format!("no request sends a change of {name}");
            let detail = "The API would keep the old value. Send it in an update block, or if the \
                          API can't change it, mark it with replace.";
            let error = HandlerError::new(Cause::Reported, message, detail);
            return Err(HandlerError { path: Path::attribute(name.clone()), ..error });
        }
        let mut erased = Vec::new();
        for put in
            sent.iter().filter(|own| own.method == http::Method::PUT && own.uses(&["fields"]))
        {
            let is_sent = |own: &Attribute| {
                self.may_send(put, own) && self.declared.mapping.member(own).is_some()
            };
            unset_secrets(self.block, self.config(), &is_sent, &mut erased);
        }
        // The plan shows the removal of one that was configured.
        erased.retain(|name| !self.changed().any(|own| own.name == *name && is_hidden(own)));
        erased.sort();
        erased.dedup();
        if erased.is_empty() {
            return Ok(Answer::default());
        }
        let detail = "It is a PUT, which replaces the whole object, and a secret can't be read to be \
                      sent back. If the object has one, set it in the configuration.";
        Ok(warning(&format!("The update may erase {}", erased.join(", ")), detail))
    }

    /// Whether the update may come to send `request`, as far as the plan tells.
    fn may_be_sent(&self, request: &Request) -> bool {
        let Some(when) = &request.when else {
            return self.changed().any(|own| request.takes(&own.name));
        };
        // An earlier request may change `self`, and the rest is known only at the apply.
        let is_first = self
            .declared
            .requests(Method::Update)
            .first()
            .is_some_and(|own| std::ptr::eq(own, request));
        let is_later =
            reads(when, &["each", "current", "provider"]) || reads(when, &BODY_VARIABLES);
        let reads_address =
            attributes_in([when]).iter().any(|names| self.declared.is_address(&names[0]));
        let bindings = self
            .bindings(&self.known)
            .with("planned", Marked::by_block(self.planned.clone(), self.block));
        is_later || (reads_address && !is_first) || bindings.may_hold(when)
    }

    /// Whether a change of `attribute` reaches the API by one of the requests `sent`, or need not.
    fn has_a_way(&self, attribute: &Attribute, sent: &[&Request]) -> bool {
        let (declared, name) = (self.declared, &attribute.name);
        let names_it = |method, variables: &[&str]| {
            let requests = declared.requests(method).iter();
            let mut keys = requests.flat_map(|request| request.inputs().chain(&request.matching));
            keys.any(|key| reads_member(key, variables, name))
        };
        let member = declared.mapping.member(attribute);
        let Some(member) = member.filter(|_| attribute.is_settable() && !attribute.replace) else {
            return true;
        };
        let is_in_body = |request: &&Request| {
            let is_whole = request.written_body().is_none() && request.uses(&["fields"]);
            let is_named = request.inputs().any(|key| reads_member(key, &BODY_VARIABLES, &member));
            self.may_send(request, attribute) && (is_whole || is_named)
        };
        sent.iter().any(is_in_body)
            || names_it(Method::Update, &["planned"])
            || names_it(Method::Read, &["self"])
            || names_it(Method::Delete, &["self"])
    }

    /// Refuses a name that no later request could be sent for, while nothing is done yet.
    pub fn check_planned_address(&self) -> Result<()> {
        let (planned, Some(path)) = (&self.planned, &self.declared.path) else { return Ok(()) };
        let bindings = self.bindings(planned);
        let is_known = |names: &Vec<Text>| part(planned, names).is_wholly_known();
        path.render(|segment| match attributes_in([segment]).iter().all(is_known) {
            true => bindings.value(segment),
            false => Ok(Value::string("unknown")),
        })?;
        let later =
            [Method::Read, Method::Update, Method::Delete].map(|own| self.declared.requests(own));
        let later = later.into_iter().flatten().filter(|request| request.matching.is_none());
        later
            .filter(|request| request.when.is_none())
            .try_for_each(|request| self.refuse_blank_names(request, planned))
    }

    /// Refuses a query, or a delete's body, that would name `object` by nothing. To many APIs an
    /// empty filter is no filter.
    pub fn refuse_blank_names(&self, request: &Request, object: &Value) -> Result<()> {
        let body = request.written_body().filter(|_| request.method == http::Method::DELETE);
        for input in request.query.iter().chain(body) {
            for names in
                attributes_in([input]).iter().filter(|names| self.declared.address.contains(names))
            {
                let value = part(object, names);
                // Such as a namespace that users may leave out.
                let is_unset = value.is_null()
                    && attribute_at(self.block, names).is_some_and(|own| own.optional);
                if is_blank(value) && !value.is_unknown() && !(is_unset && request.names_one()) {
                    let fault = if value.is_null() { "null" } else { "empty" };
                    let problem =
                        format!("self.{} is {fault}, so it can't name the object", names.join("."));
                    let remedy =
                        "The request was not sent, since it could have reached other objects.";
                    return Err(unusable(input, problem, remedy));
                }
            }
        }
        Ok(())
    }
}

/// Whether `key` reads the member `name` of one of `variables`, or all of it.
fn reads_member(key: &Expression, variables: &[&str], name: &Text) -> bool {
    parts_read(key, variables).any(|names| names.first().is_none_or(|first| first == name))
}

/// Adds the name of each hidden attribute that users could set in `config`, and have not.
fn unset_secrets(
    block: &Block,
    config: &Value,
    is_sent: &dyn Fn(&Attribute) -> bool,
    names: &mut Vec<Text>,
) {
    for attribute in block.attributes().iter().filter(|own| own.is_settable() && is_sent(own)) {
        let value = config.get(&attribute.name).unwrap_or(&Value::Null);
        if is_hidden(attribute) {
            let is_unset = value.is_null() && !attribute.has_default();
            names.extend((is_unset || is_mask(value)).then(|| attribute.name.clone()));
        } else if let Some(inner) = attribute.shape.block().filter(|_| !value.is_null()) {
            let objects =
                attribute.shape.element().map_or(std::slice::from_ref(value), |_| value.children());
            objects.iter().for_each(|object| unset_secrets(inner, object, &|_| true, names));
        }
    }
}
