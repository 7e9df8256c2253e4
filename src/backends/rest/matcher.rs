//! Which element of a list is the object.

use super::{
    bindings::Result,
    caller::Exchange,
    declared::Request,
    identity::{attribute_at, is_blank, is_same},
    object::{part, with_part},
};
use crate::{
    expression::to_text,
    schema::{Attribute, Block},
    value::{Text, Value},
};

/// The key `match`, with each attribute's own comparison in the place of `==`.
///
/// To `==`, 7 is not "7", and "Ann" is not "ann". A miss for that reason would drop the object,
/// and then double it.
pub struct Matcher<'m> {
    /// The members of an element that the key reads.
    members: Vec<Vec<Text>>,
    /// The attributes of `self` that it reads, with their values.
    wanted: Vec<(&'m Attribute, &'m Value)>,
}

impl<'m> Matcher<'m> {
    pub fn new(block: &'m Block, request: &Request, object: &'m Value) -> Matcher<'m> {
        let (mut members, mut wanted) = (Vec::new(), Vec::new());
        for read in request.matching.iter().flat_map(|matching| matching.references()) {
            let value = part(object, &read.path);
            match (read.variable.as_str(), attribute_at(block, &read.path)) {
                ("object", _) => members.push(read.path),
                ("self", Some(attribute)) if !is_blank(value) => wanted.push((attribute, value)),
                _ => {}
            }
        }
        Matcher { members, wanted }
    }

    /// Whether it holds for `item`, which is on `page`. With no key, it holds for all.
    pub fn holds(&self, page: &Exchange, item: &Value) -> Result<bool> {
        let Some(matching) = &page.request.matching else { return Ok(true) };
        let holds = |item: &Value| {
            page.bindings.clone().with("object", item.clone()).holds(Some(matching), true)
        };
        if holds(item)? {
            return Ok(true);
        }
        let mut respelled = item.clone();
        for member in &self.members {
            let theirs = part(item, member);
            let mut wanted = self.wanted.iter().filter(|_| to_text(theirs).is_some());
            if let Some((_, ours)) = wanted.find(|(own, ours)| is_same(own, ours, theirs)) {
                respelled = with_part(&respelled, member, ours);
            }
        }
        Ok(respelled != *item && holds(&respelled)?)
    }
}
