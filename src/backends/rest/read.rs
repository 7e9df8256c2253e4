//! Finding the object. Only `gone`, or a `match` that finds nothing, says that there is none.

use std::time::Duration;

use tokio::time::Instant;

use super::{
    bindings::{Bindings, Result},
    caller::{Reply, repeats},
    declared::Request,
    members::{Decoder, lay_over},
    object::{Object, Source, amend, known, part},
    pages::Pages,
    transport::sleep,
};
use crate::{
    expression::to_text,
    handler::{Answer, Backoff, Call, Cause, Handler, HandlerError, Method, Params, Warning},
    schema::Block,
    value::{PathRef, Text, Value},
};

/// The pauses between two looks at something that takes time.
pub const POLLING: Backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(5));

/// A read's outcome. Where the object is missing, it has the error for a caller that needs it.
pub enum Lookup<'a> {
    Found(Reading<'a>),
    Missing(HandlerError),
}

pub struct Reading<'a> {
    /// The attributes that the read gave.
    pub answer: Value,
    /// The JSON of its first request.
    pub json: Value,
    /// That request's reply, unless nothing was sent.
    pub reply: Option<Box<Reply<'a>>>,
}

impl Reading<'_> {
    /// Whether anything was asked. A read with no request to send finds whatever it looks for.
    pub fn is_real(&self) -> bool {
        !self.json.is_null()
    }
}

impl<'a> Object<'a> {
    /// The method `read`.
    pub async fn read(&self) -> Result<Answer> {
        let Lookup::Found(reading) = self.look_up_surely(&self.current).await? else {
            return Ok(Answer { state: Some(Value::Null), ..Answer::default() });
        };
        // What names the object must not count as empty because an answer left it out.
        let state = amend(self.block, &reading.answer, |attribute| {
            let name = &attribute.name;
            let is_kept = reading.reply.is_none()
                || self.declared.is_address(name)
                || self.declared.mapping.in_url.contains(name);
            let is_left_out = known(&reading.answer, name).is_none();
            self.current.get(name).filter(|_| is_kept && is_left_out).cloned()
        });
        let warnings = self.envelope_warning(&reading).into_iter().collect();
        Ok(Answer { state: Some(state), warnings, ..Answer::default() })
    }

    /// Notices a read that gave no attribute, while a member of it has some.
    pub fn envelope_warning(&self, reading: &Reading) -> Option<Warning> {
        let mapping = &self.declared.mapping;
        let has_attribute = |json: &Value| {
            let attributes = self.block.attributes().iter();
            let mut names = attributes.filter_map(|a| mapping.name(a, mapping.keys.of(&a.name)));
            names.any(|name| json.get(&name).is_some())
        };
        if !reading.answer.children().iter().all(Value::is_unknown) || has_attribute(&reading.json)
        {
            return None;
        }
        let (member, _) = reading.json.fields()?.iter().find(|(_, json)| has_attribute(json))?;
        let label = &reading.reply.as_ref()?.response.label;
        Some(Warning {
            message: format!("Nothing of the answer to {} was used", label.line),
            detail: format!(
                "The object seems to be in its member {member}. If so, add \
                 result = response.body.{member} at {}.",
                label.location
            ),
            ..Warning::default()
        })
    }

    /// Whether the path only redirects to an object that once had this name, which is free again.
    pub fn was_renamed(&self, reading: &Reading) -> bool {
        let reply = reading.reply.as_ref().filter(|reply| reply.response.was_redirected);
        let Some(reply) = reply else { return false };
        let decoder = Decoder::new(&self.declared.mapping, &reply.bindings, true);
        let (found, _) = decoder.read(self.block, &reading.json);
        self.declared.address.iter().any(|names| {
            let [found, wanted] =
                [&found, &self.current].map(|object| to_text(part(object, names)));
            found
                .is_some_and(|found| Some(found.to_lowercase()) != wanted.map(|w| w.to_lowercase()))
        })
    }

    /// Reads `object`, and believes that it is missing only after the probe.
    pub async fn look_up_surely(&self, object: &Value) -> Result<Lookup<'a>> {
        let lookup = self.look_up(object).await?;
        if matches!(lookup, Lookup::Missing(_)) && self.reader.is_none() {
            self.caller.probe().await?;
        }
        Ok(lookup)
    }

    /// Reads `object`, again and again while it is missing and there is `patience` left.
    pub async fn look_up_within(&self, object: &Value, patience: Duration) -> Result<Lookup<'a>> {
        let (began, mut pauses) = (Instant::now(), POLLING);
        while let Some(left) = patience.checked_sub(began.elapsed()).filter(|left| !left.is_zero())
        {
            let lookup = self.look_up(object).await?;
            let Lookup::Missing(missing) = lookup else { return Ok(lookup) };
            if !sleep(&self.call.context, pauses.pause().min(left)).await {
                return Err(missing);
            }
        }
        self.look_up_surely(object).await
    }

    /// Sends the read's requests for `object`.
    pub async fn look_up(&self, object: &Value) -> Result<Lookup<'a>> {
        if let Some(reader) = self.reader {
            return self.ask(reader, object).await;
        }
        let method = if self.call.method == Method::Data { Method::Data } else { Method::Read };
        let mut reading = Reading { answer: self.nothing(), json: Value::Null, reply: None };
        let mut object = object.clone();
        for request in self.declared.requests(method) {
            let variables = |object: &Value| match method {
                Method::Data => self.with_fields(request, object),
                _ => (self.bindings(object), Value::Null),
            };
            for each in repeats(request, || variables(&object).0)? {
                let (bindings, fields) = variables(&object);
                let is_first = reading.reply.is_none();
                let bindings = bindings.with("each", each);
                let (json, reply) = self.fetch(request, bindings, &fields, is_first).await?;
                let json = match json {
                    Some(json) => json,
                    None if is_first => return Ok(Lookup::Missing(self.caller.not_found(&reply))),
                    None => continue,
                };
                let source = if is_first { Source::Whole } else { Source::Aside };
                let (answer, outcome) = self.decode(&object, &json, &reply.bindings, source);
                outcome?;
                object = lay_over(&object, &answer);
                reading.answer = lay_over(&reading.answer, &answer);
                if is_first {
                    (reading.json, reading.reply) = (json, Some(Box::new(reply)));
                }
            }
        }
        Ok(Lookup::Found(reading))
    }

    /// The JSON object that one request finds, over all its pages, and its last reply.
    async fn fetch(
        &self,
        request: &'a Request,
        bindings: Bindings<'a>,
        fields: &Value,
        is_first: bool,
    ) -> Result<(Option<Value>, Reply<'a>)> {
        let is_data = self.call.method == Method::Data;
        let mut may_have_moved = true;
        loop {
            let mut pages = Pages::first(&self.caller, request, bindings.clone(), fields).await?;
            if is_first && pages.reply.is_gone()? {
                return Ok((None, pages.reply));
            }
            let result = pages.result()?;
            let is_object = result.fields().is_some();
            if request.matching.is_none() || (is_object && !is_first) {
                let json = match self.items_member().filter(|_| result.items().is_some()) {
                    Some(items) => {
                        let all = pages.collect(result, usize::MAX).await?;
                        Value::object([(items, Value::list(all))])
                    }
                    None if !is_object => {
                        return Err(pages.reply.wrong_result(&result, "an object"));
                    }
                    None if request.has_own_next => pages.join(result).await?,
                    None => result,
                };
                return Ok((Some(json), pages.reply));
            }
            // A data source has no ID of its own, so a second match on any page is a doubt.
            let found = pages.collect(result, if is_data { 2 } else { 1 }).await?;
            match &found[..] {
                [only] if only.fields().is_some() => return Ok((Some(only.clone()), pages.reply)),
                [only] => return Err(pages.reply.wrong_result(only, "an object")),
                [] if may_have_moved && !pages.is_first() => may_have_moved = false,
                [] => return Ok((None, pages.reply)),
                _ => {
                    let remedy = "Make match tell them apart, or remove one of them.";
                    return Err(pages.error(", but more than one object matches", remedy));
                }
            }
        }
    }

    /// The JSON name of the attribute that a data source's list fills.
    fn items_member(&self) -> Option<Text> {
        let items = self.block.attribute("items").filter(|_| self.call.method == Method::Data)?;
        self.declared.mapping.name(items, self.declared.mapping.keys.of("items"))
    }

    /// Has the handler read `object`, in the midst of a mutation that requests make.
    async fn ask(&self, reader: &dyn Handler, object: &Value) -> Result<Lookup<'a>> {
        let Call { kind, params, context, .. } = self.call;
        let in_dialect = |block: &Block, object: &Value| {
            let whole = amend(block, object, |_| None).without_unknowns();
            block.to_handler(&whole, reader.dialect().numbers, &PathRef::Root).unwrap_or(whole)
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
        let failure = |message| HandlerError::new(Cause::Reported, message, "");
        match answer.state {
            Some(Value::Null) => Ok(Lookup::Missing(failure("the handler's read found no object"))),
            Some(json) if json.fields().is_some() => {
                let answer = self.believed(object, &json, Source::Whole);
                Ok(Lookup::Found(Reading { answer, json, reply: None }))
            }
            _ => Err(failure("the handler's read gave no state")),
        }
    }
}
