//! Reads that take several pages. A list is whole, or an error.

use std::{collections::HashSet, hash::BuildHasher, mem::discriminant};

use foldhash::quality::FixedState;

use super::{
    bindings::{Bindings, Result},
    body::Wanted,
    caller::{Caller, Exchange, content, set_body},
    declared::{Request, RestType, parts_read, reads},
    encoding,
    identity::is_blank,
    object::members,
    transport::Outgoing,
};
use crate::{
    handler::{Cause, HandlerError},
    value::{ByteSize, MAX_MESSAGE_BYTES, Text, Value},
};

const MOST_PAGES: i64 = 10_000;

/// The page that a read is on.
pub struct Pages<'c, 'a> {
    caller: &'c Caller<'a>,
    bindings: Bindings<'a>,
    outgoing: Outgoing,
    /// What the body of `outgoing` holds.
    content: Value,
    count: i64,
    /// How many items the pages have held.
    items: i64,
    bytes: usize,
    /// The hashes of the requests and the results so far.
    seen: HashSet<u64>,
    pub exchange: Exchange<'a>,
    /// The request was not written for a list. So a result may be an envelope around one, and with
    /// no `next`, the `Link` header leads on.
    pub finds_its_list: bool,
}

impl<'c, 'a> Pages<'c, 'a> {
    /// Asks for the first page. It is not judged yet, since it may say `gone`.
    ///
    /// A call that `only_reads` objects of a type needs no other members.
    pub async fn first(
        caller: &'c Caller<'a>,
        request: &'a Request,
        (bindings, fields): (Bindings<'a>, Value),
        is_shared: bool,
        only_reads: Option<&RestType>,
    ) -> Result<Pages<'c, 'a>> {
        let mut outgoing = caller.prepare(request, &bindings, None)?;
        outgoing.wanted = only_reads.map(|declared| Wanted::by(request, declared).into());
        outgoing.is_shared = is_shared;
        let content = content(request, &bindings, fields)?;
        set_body(&mut outgoing, &content)?;
        let first = bindings.clone().with("page", Value::from(1));
        let exchange = caller.send(request, first, outgoing.clone()).await?;
        let (count, items, bytes, seen) = (1, 0, 0, HashSet::new());
        Ok(Pages {
            caller,
            bindings,
            outgoing,
            content,
            count,
            items,
            bytes,
            seen,
            exchange,
            finds_its_list: false,
        })
    }

    /// Asks for the first page again, with `parameters` in its body if it has one.
    #[cfg(feature = "cli")]
    pub async fn start_again_with(&mut self, parameters: &Value) -> Result<()> {
        if self.content.fields().is_some() {
            let empty = members(parameters).map(|(name, _)| (name, Value::Null));
            self.content = Value::object(members(&self.content).chain(empty));
        }
        self.count = 0;
        self.turn(parameters).await
    }

    pub fn is_first(&self) -> bool {
        self.count == 1
    }

    pub fn result(&self) -> Result<Value> {
        self.caller.answered(&self.exchange)?;
        let result = self.exchange.result()?;
        let body = &self.exchange.response.body;
        let envelope = if result.is_null() { body } else { &result };
        if !self.finds_its_list || envelope.items().is_some() {
            return Ok(if self.finds_its_list { envelope.clone() } else { result });
        }
        let lists: Vec<_> =
            envelope.children().iter().filter(|one| one.items().is_some()).collect();
        Ok(if let [only] = lists[..] { only.clone() } else { result.clone() })
    }

    /// What `next` gives after the page that had `result`, unless that was the last.
    fn next(&mut self, result: &Value) -> Result<Option<Value>> {
        let lists =
            result.fields().map_or(std::slice::from_ref(result), |members| members.values());
        let items = lists.iter().filter_map(Value::items).map(<[Value]>::len).max();
        self.items += items.unwrap_or(0) as i64;
        let Exchange { request, response, bindings, .. } = &self.exchange;
        let Some(next) = &request.next else {
            // Members beside the list may be a cursor or a total.
            let is_bare = response.body.items().is_some() || response.body.children().len() == 1;
            match response.links().filter(|_| self.finds_its_list) {
                Some(links) if is_bare || links.get("next").is_some() || self.count > 1 => {
                    return Ok(links.get("next").cloned());
                }
                _ => {}
            }
            let remedy = "Say with next how to get the next page, or write next = null.";
            return Err(self.error(", a list that may have more pages", remedy));
        };
        let mut read = parts_read(next, &["response"]);
        let reads_links = read.any(|names| names.first().is_some_and(|name| name == "links"));
        if reads_links && response.links().is_none() {
            let remedy = "It may name a next page. Write next in another way, as with page.";
            return Err(self.error(", but its Link header can't be parsed", remedy));
        }
        let next = bindings.clone().with("seen", Value::from(self.items)).value(next)?;
        let is_last =
            next.fields().map_or(is_blank(&next), |all| all.values().iter().all(is_blank));
        Ok((!is_last).then_some(next))
    }

    /// Goes to the page that `next` names.
    async fn turn(&mut self, next: &Value) -> Result<()> {
        let Exchange { request, response, .. } = &self.exchange;
        let request = *request;
        let hash =
            |pages: &Pages| FixedState::default().hash_one((&pages.outgoing.url, &pages.content));
        self.seen.insert(hash(self));
        let url = match next.fields() {
            Some(_) => {
                let (in_body, in_query): (Vec<_>, Vec<_>) =
                    members(next).partition(|(name, _)| self.content.get(name).is_some());
                if !in_body.is_empty() {
                    self.content = Value::object(members(&self.content).chain(in_body));
                    set_body(&mut self.outgoing, &self.content)?;
                }
                let mut url = response.url.clone();
                encoding::set_query(&mut url, &in_query);
                url
            }
            None => {
                let url = next.as_str().and_then(|text| response.url.join(text).ok());
                self.caller.connection.trusted(response, "its next page", url)?
            }
        };
        self.bytes += response.body_bytes;
        self.caller.connection.redirect(&mut self.outgoing, url);
        if self.seen.contains(&hash(self)) {
            return Err(self.error(", but its next page was read before", "Check next."));
        }
        if self.count == MOST_PAGES || self.bytes > MAX_MESSAGE_BYTES {
            let bytes = ByteSize(MAX_MESSAGE_BYTES);
            let but = &format!(", but its pages go on past the limit of 10,000 or {bytes}");
            return Err(
                self.error(but, "Make next null on the last page, or ask for fewer objects.")
            );
        }
        self.count += 1;
        let form = discriminant(&self.exchange.response.body);
        let bindings = self.bindings.clone().with("page", Value::from(self.count));
        self.exchange = self.caller.send(request, bindings, self.outgoing.clone()).await?;
        self.caller.answered(&self.exchange)?;
        let body = &self.exchange.response.body;
        if discriminant(body) != form && !body.is_null() {
            return Err(self.error(", but not in the form of the page before", "Check next."));
        }
        Ok(())
    }

    /// Refuses a page that was read before: an API that ignores paging gives its first for ever.
    fn refuse_repeat(&mut self, result: &Value) -> Result<()> {
        let is_empty = result.children().iter().all(Value::is_empty_collection);
        let goes_on = self.exchange.request.next.as_ref().is_some_and(|next| !next.is_null());
        if goes_on && !is_empty && !self.seen.insert(FixedState::default().hash_one(result)) {
            return Err(self.error(", with a page that it gave before", "Check next."));
        }
        Ok(())
    }

    /// The elements that `is_wanted`, from the page that had `result` on, until there are `enough`.
    pub async fn collect(
        &mut self,
        mut result: Value,
        enough: usize,
        is_wanted: impl Fn(&Exchange, &Value) -> Result<bool>,
    ) -> Result<Vec<Value>> {
        let mut found = Vec::new();
        loop {
            let items =
                result.items().ok_or_else(|| self.exchange.wrong_result(&result, "a list"))?;
            for item in items {
                found.extend(is_wanted(&self.exchange, item)?.then(|| item.clone()));
            }
            if found.len() >= enough {
                return Ok(found);
            }
            self.refuse_repeat(&result)?;
            let Some(next) = self.next(&result)? else { return Ok(found) };
            self.turn(&next).await?;
            result = self.result()?;
        }
    }

    /// The object `first`, whose lists go on in the objects of the later pages.
    ///
    /// `is_resource` says that it is a resource's own JSON, which few APIs page.
    pub async fn join(&mut self, first: Value, is_resource: bool) -> Result<Value> {
        let Exchange { request, response, .. } = &self.exchange;
        let lists = members(&first).filter_map(|(name, list)| Some((name, list.items()?.to_vec())));
        let mut lists: Vec<(Text, Vec<Value>)> = lists.collect();
        // An inherited `next` was written for lists, and one that counts pages holds for anything.
        let is_inherited = !request.has_own_next && response.body.items().is_none();
        let may_go_on = match &request.next {
            None => response.links().is_none_or(|links| links.get("next").is_some()),
            Some(next) => !(is_inherited && is_resource && reads(next, &["page", "seen"])),
        };
        if lists.is_empty() || !may_go_on {
            return Ok(first);
        }
        let is_optional = is_inherited && request.next.is_some() && response.links().is_some();
        let mut result = first.clone();
        loop {
            self.refuse_repeat(&result)?;
            match self.next(&result) {
                Err(_) if is_optional && self.is_first() => break,
                next => match next? {
                    Some(next) => self.turn(&next).await?,
                    None => break,
                },
            }
            result = self.exchange.result()?;
            if is_inherited && self.count == 2 && result == first {
                break;
            }
            let is_empty = self.exchange.response.body.children().is_empty();
            let mut has_list = false;
            for (name, list) in &mut lists {
                let items = result.get(name).and_then(Value::items);
                has_list |= items.is_some();
                list.extend_from_slice(items.unwrap_or_default());
            }
            if !has_list && !is_empty {
                let remedy = "If the API leaves out an empty list, use coalesce(…, []) in result.";
                return Err(self.error(", but without the lists of the first page", remedy));
            }
        }
        let joined = lists.into_iter().map(|(name, all)| (name, Value::list(all)));
        Ok(Value::object(members(&first).chain(joined)))
    }

    pub fn error(&self, but: &str, remedy: &str) -> HandlerError {
        self.exchange.response.error(Cause::Reported, but, &[remedy])
    }
}
