//! Finding the object: by its path, in a list, or through a handler.

use super::{
    bindings::{Bindings, Result},
    caller::{Exchange, repeats},
    declared::Request,
    decode::lay_over,
    judge::{NotFound, Why},
    matcher::Matcher,
    object::{Object, amend, given, part},
    pages::Pages,
};
use crate::{
    handler::{Answer, Call, Cause, Handler, HandlerError, Method, Params},
    schema::Block,
    value::{PathRef, Text, Value},
};

pub type Lookup<'a> = std::result::Result<Remote<'a>, NotFound>;

/// The object, as a read found it at the API.
pub struct Remote<'a> {
    /// The attributes that the read gave.
    pub attributes: Value,
    /// Those of them that may be laid over the object.
    pub answer: Value,
    /// The JSON of its first request, or null if it has none.
    pub json: Value,
    /// That request and its response, unless a handler made the read.
    pub exchange: Option<Box<Exchange<'a>>>,
}

impl<'a> Object<'a> {
    /// The method `read`.
    pub async fn read(&mut self) -> Result<Answer> {
        let uses_listing =
            self.declared.requests(Method::Read).iter().any(|r| r.matching.is_some());
        self.shared().begin_refresh(self.key_of(&self.known), uses_listing);
        let mut lookup = self.look_up_in(&self.known, uses_listing).await;
        if uses_listing && let Err(missing) = &lookup {
            // The listing may be older than the object.
            if missing.is_gone() {
                lookup = self.look_up(&self.known).await;
            }
            if !lookup.as_ref().is_err_and(NotFound::is_gone) {
                self.shared().forget_listings();
            }
        }
        if let Some(renamed) = self.after_unsettled_rename(&lookup).await? {
            self.known = renamed;
            lookup = self.look_up(&self.known).await;
        }
        let remote = match self.confirm_gone(&self.known, lookup).await {
            Err(missing) if missing.is_gone() => {
                return Ok(Answer { state: Some(Value::Null), ..Answer::default() });
            }
            other => other?,
        };
        // What names the object must not count as empty because an answer left it out.
        let state = amend(self.block, &remote.answer, |attribute| {
            let name = &attribute.name;
            let is_kept = remote.exchange.is_none()
                || self.declared.is_address(name)
                || self.declared.mapping.in_url.contains(name);
            let is_left_out = given(&remote.answer, name).is_none();
            self.known.get(name).filter(|_| is_kept && is_left_out).cloned()
        });
        self.private.renaming = Value::Null;
        self.private.store(self.call, &self.declared.address, &lay_over(&self.known, &state));
        Ok(Answer { state: Some(state), ..Answer::default() })
    }

    /// Sends the read's requests for `object`, once.
    pub async fn look_up(&self, object: &Value) -> Lookup<'a> {
        self.look_up_in(object, false).await
    }

    /// The same, but with `shares_listings` it may use the pages that another refresh has read.
    async fn look_up_in(&self, ours: &Value, shares_listings: bool) -> Lookup<'a> {
        if let Some(reader) = self.reader {
            return self.ask(reader, ours).await;
        }
        let method = if self.call.method == Method::Data { Method::Data } else { Method::Read };
        let (attributes, answer) = (self.nothing(), self.nothing());
        let mut remote = Remote { attributes, answer, json: Value::Null, exchange: None };
        let (mut object, mut looks_like_one) = (ours.clone(), false);
        for request in self.declared.requests(method) {
            let variables = |object: &Value| match method {
                Method::Data => self.with_fields(request, object),
                _ => (self.bindings(object), Value::Null),
            };
            if request.matching.is_none() {
                self.refuse_blank_names(request, &object)?;
            }
            for each in repeats(request, || variables(&object).0)? {
                let (bindings, fields) = variables(&object);
                let (variables, is_first) =
                    ((bindings.with("each", each), fields), remote.exchange.is_none());
                let is_shared = shares_listings && request.matching.is_some();
                let fetched =
                    self.fetch(request, variables, &object, [is_first, is_shared]).await?;
                let Some((json, exchange)) = fetched else { continue };
                let decoded = self.decode(&json, &exchange.bindings, is_first);
                match self.looks_like_one(&decoded, &json, &exchange) {
                    true => looks_like_one = true,
                    // Its attributes would count as empty, beside those of the first request.
                    false if !is_first => exchange.admits_no_failure()?,
                    false => {}
                }
                if is_first && !self.is_imported_by_alias(&json) {
                    self.recognise(ours, &decoded.attributes, &exchange)?;
                }
                if is_first && !looks_like_one && decoded.fault.is_some() {
                    self.may_be_blank(&json, &exchange)?;
                }
                decoded.fault.map_or(Ok(()), Err)?;
                let answer = self.filter_answer(&object, &decoded.attributes, !is_first);
                object = lay_over(&object, &answer);
                remote.answer = lay_over(&remote.answer, &answer);
                if is_first {
                    (remote.attributes, remote.json) = (decoded.attributes, json);
                    remote.exchange = Some(Box::new(exchange));
                }
            }
        }
        if let Some(exchange) = remote.exchange.as_ref().filter(|_| !looks_like_one) {
            self.may_be_blank(&remote.json, exchange)?;
        }
        Ok(remote)
    }

    /// Whether this is the first read after an import by a slug, which the API takes for an ID.
    fn is_imported_by_alias(&self, json: &Value) -> bool {
        let is_stub = || {
            let mut others = self.block.attributes().iter();
            others.all(|attribute| {
                self.declared.is_address(&attribute.name)
                    || attribute.has_default()
                    || self.known.get(&attribute.name).is_none_or(Value::is_absent)
            })
        };
        let is_alias = |id: &Vec<Text>| {
            let id = part(&self.known, id);
            id.as_str().is_some_and(|id| id.parse::<f64>().is_err()) && json.children().contains(id)
        };
        self.call.method == Method::Read && self.declared.ids.iter().any(is_alias) && is_stub()
    }

    /// The JSON object that one request finds for `object`, over all its pages, and its last
    /// exchange. Only the first request of a read can say that there is none.
    async fn fetch(
        &self,
        request: &'a Request,
        variables: (Bindings<'a>, Value),
        object: &Value,
        [is_first, is_shared]: [bool; 2],
    ) -> std::result::Result<Option<(Value, Exchange<'a>)>, NotFound> {
        let is_data = self.call.method == Method::Data;
        let only_reads = (!self.call.method.is_mutation()).then_some(self.declared);
        let mut may_have_moved = !is_shared;
        loop {
            let mut pages =
                Pages::first(&self.caller, request, variables.clone(), is_shared, only_reads)
                    .await?;
            match self.caller.answered(&pages.exchange) {
                Err(missing) if missing.is_gone() && !is_first => return Err(missing.error.into()),
                other => other?,
            }
            let result = pages.exchange.result()?;
            let is_object = result.fields().is_some();
            if request.matching.is_none() || (is_object && !is_first) {
                let json = match self.items_member().filter(|_| result.items().is_some()) {
                    Some(items) => {
                        let all = pages.collect(result, usize::MAX, |_, _| Ok(true)).await?;
                        Value::object([(items, Value::list(all))])
                    }
                    None if is_object => pages.join(result, is_first && !is_data).await?,
                    None => return Err(pages.exchange.wrong_result(&result, "an object").into()),
                };
                return Ok(Some((json, pages.exchange)));
            }
            // A data source has no ID of its own, so a second match on any page is an error.
            let matcher = Matcher::new(self.block, request, object);
            let enough = if is_data { 2 } else { 1 };
            let found =
                pages.collect(result, enough, |page, item| matcher.holds(page, item)).await?;
            return match &found[..] {
                [only] if only.fields().is_some() => Ok(Some((only.clone(), pages.exchange))),
                [only] => Err(pages.exchange.wrong_result(only, "an object").into()),
                [] if may_have_moved && !pages.is_first() => {
                    may_have_moved = false;
                    continue;
                }
                [] if is_first => Err(self.caller.gone(&pages.exchange)),
                [] => Ok(None),
                _ => {
                    let remedy = "Make match tell them apart, or remove one of them.";
                    Err(pages.error(", but more than one object matches", remedy).into())
                }
            };
        }
    }

    /// The JSON name of the attribute that a data source's list fills.
    fn items_member(&self) -> Option<Text> {
        let items = self.block.attribute("items").filter(|_| self.call.method == Method::Data)?;
        self.declared.mapping.member(items)
    }

    /// Has the handler read `object`, in the midst of a mutation that requests make.
    async fn ask(&self, reader: &dyn Handler, object: &Value) -> Lookup<'a> {
        let Call { kind, params, context, .. } = self.call;
        let numbers = reader.dialect_for(*kind, &params.type_name, Method::Read).numbers;
        let in_dialect = |block: &Block, object: &Value| {
            let whole = amend(block, object, |_| None).without_unknowns();
            block.to_handler(&whole, numbers, &PathRef::Root).unwrap_or(whole)
        };
        let params = Params {
            type_name: params.type_name.clone(),
            provider: in_dialect(self.caller.settings, &params.provider),
            prior: Some(in_dialect(self.block, object)),
            private: params.private.clone(),
            provider_meta: params.provider_meta.clone(),
            ..Params::default()
        };
        let read = Call { method: Method::Read, kind: *kind, params, context: context.clone() };
        // As retryable, its error would have the whole mutation made again.
        let answer = reader.call(&read).await;
        let answer = answer.map_err(|error| HandlerError { cause: Cause::Reported, ..error })?;
        let failure =
            |why, message| NotFound { why, error: HandlerError::new(Cause::Reported, message, "") };
        match answer.state {
            Some(Value::Null) => {
                Err(failure(Why::Gone(None), "the handler's read found no object"))
            }
            Some(json) if self.other_id(object, &json).is_some() => {
                Err(failure(Why::Another, "the handler's read found an object with another ID"))
            }
            Some(json) if json.fields().is_some() => {
                self.hide_secrets(&json);
                let attributes = amend(self.block, &json, |_| None);
                let answer = self.filter_answer(object, &attributes, false);
                Ok(Remote { attributes, answer, json, exchange: None })
            }
            _ => Err(failure(Why::Failed, "the handler's read gave no state")),
        }
    }
}
