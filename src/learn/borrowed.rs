//! What is taken from objects that the sandbox has already, which are only read.

use super::{
    guard::has_mark,
    lab::Lab,
    members::{Member, is_empty},
    requests::places,
    sandbox::body,
};
use crate::{
    backends::rest::{PathTemplate, Probe, Request, Target, attributes_in},
    coerce::{Rules, convert},
    expression::TemplatePart,
    handler::Method,
    harness::conformance::{
        PREFIX, Pin, WORDS_FOR_A_USER, has_word, is_naming, names_a_host, names_an_id,
    },
    schema::Shape,
    value::{Text, Value},
};

const NAMES: [&str; 5] = ["login", "username", "slug", "name", "key"];

/// Gives each parent that no type creates the name of one that exists, and says whether any got one.
pub async fn borrow_parents(lab: &Lab, members: &mut [Member]) -> bool {
    let Some(create) = lab.declared().requests(Method::Create).first() else { return false };
    let Target::Path(path) = &create.target else { return false };
    let mut found: Vec<(Text, Value)> = Vec::new();
    for (index, part) in path.0.iter().enumerate() {
        let TemplatePart::Interpolated(parameter) = part else { continue };
        let read = attributes_in([parameter]);
        let is_it = |own: &&mut Member| own.is_foreign_parent && read.contains(&own.names);
        let Some(member) = members.iter_mut().find(is_it).filter(|own| !own.is_secret) else {
            continue;
        };
        let name = member.attribute.name.clone();
        let is_user = has_word(&name, "user") || has_word(&name, &WORDS_FOR_A_USER.join(" "));
        // A probe that needs credentials mostly answers with the user whose they are.
        if let (true, Probe::Declared(probe)) = (is_user, &lab.guard.rest.api.probe) {
            member.values = handles(&answer_to(lab, probe, &found).await, member);
        }
        if member.values.is_empty() {
            let listing = Request {
                server: create.server.clone(),
                query: create.query.clone(),
                headers: create.headers.clone(),
                ..Request::get(
                    create.location.clone(),
                    Target::Path(PathTemplate(path.0[..=index].into()).parent()),
                )
            };
            let answer = answer_to(lab, &listing, &found).await;
            let lists = places(&answer, "", &|own| own.items().is_some_and(|all| !all.is_empty()));
            let items = lists.first().map_or(&[][..], |(_, list)| list.children());
            // The choice must not depend on the order, or on what another run has made.
            let all = items.iter().filter(|own| !has_mark(own, PREFIX));
            let all = all.map(|item| handles(item, member)).filter(|own| !own.is_empty());
            member.values = all.min_by_key(|own| own[0].constant().cloned()).unwrap_or_default();
        }
        found.extend(member.values.first().and_then(Pin::constant).map(|own| (name, own.clone())));
    }
    !found.is_empty()
}

/// The body of the answer to `request`, whose path may need `parents`. It is null after a failure.
async fn answer_to(lab: &Lab, request: &Request, parents: &[(Text, Value)]) -> Value {
    let call = lab.guard.call_about(Method::Create, &Value::object(parents.to_vec()));
    let sent = lab.guard.rest.send(&call, request).await;
    let last = lab.guard.sandbox.traffic().pop().filter(|_| sent.is_ok());
    last.as_ref().map(body).cloned().unwrap_or_default()
}

/// The values by which `member` may name `object`, the likeliest first.
fn handles(object: &Value, member: &Member) -> Vec<Pin> {
    let (name, shape) = (member.attribute.name.as_str(), &member.attribute.shape);
    let wants_id = names_an_id(name) || matches!(shape, Shape::Number(_));
    let fields = [name].into_iter().chain(NAMES.into_iter().filter(|_| !wants_id)).chain(["id"]);
    let values = fields.filter_map(|field| object.get(field)).chain([object]);
    let values = values.filter_map(|own| convert(own, &shape.constraint(), Rules::Engine).ok());
    values.filter(|own| !is_empty(own)).take(2).map(Pin::Value).collect()
}

/// Adds to each member's values one that several listed objects share. That is a choice among
/// few, and so no text of anybody's own.
pub fn borrow_values(lab: &Lab, members: &mut [Member]) {
    let listings = lab.guard.sandbox.listings.lock();
    let listed = listings.iter().filter(|((name, _), _)| *name == lab.guard.name);
    let objects: Vec<&Value> = listed.flat_map(|(_, all)| all.iter().flatten()).collect();
    let is_word = |text: &str| text.len() <= 32 && !text.contains(char::is_whitespace);
    for member in members.iter_mut().filter(|own| own.names.len() == 1) {
        let (name, shape) = (&member.attribute.name, &member.attribute.shape);
        let is_open = !member.is_pinned && !member.is_secret && !is_naming(name);
        let is_made_up = member.values.first().is_some_and(|own| own.constant().is_some());
        if !is_open || !is_made_up || lab.is_in_url(member) {
            continue;
        }
        let values = objects.iter().filter_map(|object| object.get(name));
        let values = values.filter(|own| own.as_str().map_or(own.as_number().is_some(), is_word));
        let values = values.filter_map(|own| convert(own, &shape.constraint(), Rules::Engine).ok());
        let mut values: Vec<Value> =
            values.filter(|own| !is_empty(own) && !names_a_host(own)).collect();
        values.sort();
        let shared = values.windows(2).find(|pair| pair[0] == pair[1]);
        let shared = shared.map(|pair| Pin::Value(pair[0].clone()));
        if let Some(shared) = shared.filter(|own| !member.values.contains(own)) {
            member.values.insert(member.values.len().min(2), shared);
        }
    }
}
