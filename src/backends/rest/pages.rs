//! Reads that take several pages, and the search for one object among them.

use std::{collections::HashSet, hash::BuildHasher};

use foldhash::quality::FixedState;

use super::{
    bindings::{Bindings, Result},
    caller::{Caller, Reply},
    declared::{Request, RestType},
    encoding,
    members::id_as,
    transport::Outgoing,
};
use crate::{
    expression::to_text,
    handler::{Cause, HandlerError},
    value::{ByteSize, MAX_MESSAGE_BYTES, Value},
};

const MOST_PAGES: i64 = 10_000;

/// The page that a read is on.
pub struct Pages<'c, 'a> {
    caller: &'c Caller<'a>,
    bindings: Bindings<'a>,
    outgoing: Outgoing,
    count: i64,
    bytes: usize,
    /// The hashes of the URLs and the results so far.
    seen: HashSet<u64>,
    pub reply: Reply<'a>,
}

impl<'c, 'a> Pages<'c, 'a> {
    /// Asks for the first page. Its reply is not judged yet, since it may say `gone`.
    pub async fn first(
        caller: &'c Caller<'a>,
        request: &'a Request,
        bindings: Bindings<'a>,
        fields: &Value,
    ) -> Result<Pages<'c, 'a>> {
        let outgoing = caller.prepare(request, &bindings, fields, None)?;
        let first = bindings.clone().with("page", Value::from(1));
        let reply = caller.send(request, first, outgoing.clone()).await?;
        Ok(Pages { caller, bindings, outgoing, count: 1, bytes: 0, seen: HashSet::new(), reply })
    }

    pub fn is_first(&self) -> bool {
        self.count == 1
    }

    pub fn result(&self) -> Result<Value> {
        self.caller.answered(&self.reply)?;
        self.reply.result()
    }

    /// The elements of `result` for which `match` holds, or all if there is no such key.
    pub fn matches(&self, result: &Value) -> Result<Vec<Value>> {
        let items = result.items().ok_or_else(|| self.reply.wrong_result(result, "a list"))?;
        let Some(matching) = &self.reply.request.matching else { return Ok(items.to_vec()) };
        let holds = |item: Value| {
            self.reply.bindings.clone().with("object", item).holds(Some(matching), true)
        };
        let mut found = Vec::new();
        for item in items {
            if holds(item.clone())? || self.retyped(item).map_or(Ok(false), holds)? {
                found.push(item.clone());
            }
        }
        Ok(found)
    }

    /// `item` with its IDs in the types of their attributes, if the API gives them in others.
    ///
    /// To `==`, 7 is not "7". A miss for that reason would drop the object, and then double it.
    fn retyped(&self, item: &Value) -> Option<Value> {
        let RestType { schema, mapping, address, .. } = self.caller.declared;
        let mut changes = Vec::new();
        for name in address.iter().filter_map(|names| names.first()) {
            let attribute = schema.block.attribute(name)?;
            let Some(member) = mapping.name(attribute, mapping.keys.of(name)) else { continue };
            let given = item.get(&member);
            let typed = given.and_then(to_text).and_then(|text| id_as(attribute, &text));
            changes.extend(typed.filter(|typed| Some(typed) != given).map(|typed| (member, typed)));
        }
        let members = item.fields().filter(|_| !changes.is_empty())?.iter();
        Some(Value::object(members.map(|(name, v)| (name.clone(), v.clone())).chain(changes)))
    }

    /// Goes on from the page that had `result`, and says whether there was another.
    pub async fn advance(&mut self, result: &Value) -> Result<bool> {
        let Reply { request, response, bindings, .. } = &self.reply;
        let request = *request;
        let Some(next) = &request.next else {
            let remedy = "Say with next how to get the next page, or write next = null.";
            return Err(self.error(", a list that may have more pages", remedy));
        };
        let next = bindings.value(next)?;
        // An API that ignores the paging parameters gives its first page for ever.
        let is_empty = result.children().iter().all(Value::is_empty_collection);
        if !is_empty && !self.seen.insert(FixedState::default().hash_one(result)) {
            return Err(self.error(", with a page that it gave before", "Check next."));
        }
        let is_blank = |value: &Value| value.is_null() || value.as_str() == Some("");
        let url = match (next.as_str(), next.fields()) {
            _ if is_blank(&next) => return Ok(false),
            (_, Some(changes)) if changes.values().iter().all(is_blank) => return Ok(false),
            (_, Some(changes)) => {
                let changes: Vec<_> = changes.iter().map(|(k, v)| (k.clone(), v.clone())).collect();
                let mut url = response.url.clone();
                encoding::set_query(&mut url, &changes);
                url
            }
            (text, None) => {
                let url = text.and_then(|text| response.url.join(text).ok());
                self.caller.connection.trusted(response, "its next page", url)?
            }
        };
        self.seen.insert(FixedState::default().hash_one(&self.outgoing.url));
        if self.seen.contains(&FixedState::default().hash_one(&url)) {
            return Err(self.error(", but its next page was read before", "Check next."));
        }
        self.bytes += response.body_bytes;
        if self.count == MOST_PAGES || self.bytes > MAX_MESSAGE_BYTES {
            let bytes = ByteSize(MAX_MESSAGE_BYTES);
            let but = &format!(", but its pages go on past the limit of 10,000 or {bytes}");
            return Err(
                self.error(but, "Make next null on the last page, or ask for fewer objects.")
            );
        }
        self.count += 1;
        self.caller.connection.redirect(&mut self.outgoing, url);
        let bindings = self.bindings.clone().with("page", Value::from(self.count));
        self.reply = self.caller.send(request, bindings, self.outgoing.clone()).await?;
        Ok(true)
    }

    /// The matching elements, from the page that had `result` on, until there are `enough`.
    pub async fn collect(&mut self, mut result: Value, enough: usize) -> Result<Vec<Value>> {
        let mut found = self.matches(&result)?;
        while found.len() < enough && self.advance(&result).await? {
            result = self.result()?;
            found.extend(self.matches(&result)?);
        }
        Ok(found)
    }

    /// The object `first`, whose lists go on in the objects of the later pages.
    pub async fn join(&mut self, first: Value) -> Result<Value> {
        let mut pages = vec![first.clone()];
        let mut result = first.clone();
        while self.advance(&result).await? {
            result = self.result()?;
            if result.fields().is_none() {
                return Err(self.reply.wrong_result(&result, "an object"));
            }
            pages.push(result.clone());
        }
        let members = first.fields().into_iter().flat_map(|fields| fields.iter());
        Ok(Value::object(members.map(|(name, value)| {
            let parts = pages.iter().filter_map(|page| page.get(name)?.items());
            let joined = value.items().map(|_| Value::list(parts.flatten().cloned()));
            (name.clone(), joined.unwrap_or_else(|| value.clone()))
        })))
    }

    pub fn error(&self, but: &str, remedy: &str) -> HandlerError {
        self.reply.response.error(Cause::Reported, but, &[remedy])
    }
}
