//! Stands between the pipeline and the REST back end, so that only this run's objects are changed.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::{
    journal::{Entry, Journal},
    sandbox::{Halt, Sandbox, body, is_mutation, status},
};
use crate::{
    backends::rest::{Rest, RestType, RoundTrip, Sighting, part, with_part},
    expression::to_text,
    handler::{
        Answer, Call, CallContext, Cause, Dialect, External, Handler, HandlerError, Method, Params,
    },
    harness::conformance::is_naming,
    schema::{Attribute, Contains, Kind},
    value::{Text, Value},
};

type Result<T> = std::result::Result<T, HandlerError>;

/// In milliseconds. A sandbox that is busy for a moment must not change what is learned.
const PAUSES_WHILE_BUSY: [u64; 3] = [200, 1000, 3000];

/// The back end of one resource type.
pub struct Guard {
    pub name: Text,
    pub rest: Rest,
    pub sandbox: Arc<Sandbox>,
    /// The requests of the last call.
    pub exchanges: Mutex<Vec<RoundTrip>>,
    /// Why the last create or update was not let through, or its object is not this run's.
    pub refusal: Mutex<Option<Halt>>,
}

/// Whether some text in `value` has `mark`, in any letter case.
pub fn has_mark(value: &Value, mark: &str) -> bool {
    value.contains(&|part| part.as_str().is_some_and(|text| text.to_lowercase().contains(mark)))
}

/// `top`, with what `base` has wherever that is null or unknown.
pub fn over(base: &Value, top: &Value) -> Value {
    match (top.fields(), base.fields()) {
        _ if top.is_null() || top.is_unknown() => base.clone(),
        (Some(fields), Some(_)) if matches!(top, Value::Object(_)) => {
            top.map_children(|index, top| {
                over(base.get(&fields.names()[index]).unwrap_or(&Value::Null), top)
            })
        }
        _ => top.clone(),
    }
}

impl Guard {
    pub fn declared(&self) -> &RestType {
        &self.rest.types[&(Kind::Resource, self.name.clone())]
    }

    /// A call about `object` that doesn't come from the pipeline.
    pub fn call_about(&self, method: Method, object: &Value) -> Call {
        let Sandbox { provider, secrets, connection, .. } = &*self.sandbox;
        let mut context = CallContext::new(self.name.clone(), secrets.clone(), false);
        context.connection = connection.clone();
        let object = Some(self.declared().schema.block.pick(object));
        let (prior, planned) =
            if method == Method::Create { (None, object) } else { (object, None) };
        let (type_name, provider) = (self.name.clone(), provider.clone());
        let params = Params { type_name, provider, prior, planned, ..Params::default() };
        Call { method, kind: Some(Kind::Resource), params, context: Arc::new(context) }
    }

    /// Reads `object` once. It gives nothing if that is gone.
    pub async fn look(&self, object: &Value) -> Result<Option<Sighting>> {
        let sighting = self.rest.inspect(&self.call_about(Method::Read, object)).await;
        *self.exchanges.lock() = self.sandbox.traffic();
        sighting
    }

    /// The attributes of `object` that say which collection it is in.
    pub fn in_url(&self, object: &Value) -> Value {
        let declared = self.declared();
        let is_own_name = |name: &Text| {
            let create = declared.requests(Method::Create).first();
            let is_put_there = create.is_some_and(|create| create.names_one());
            is_put_there && declared.address.last().is_some_and(|last| last[0] == *name)
        };
        let names = declared.mapping.in_url.iter().filter(|name| !is_own_name(name));
        Value::object(
            names.map(|name| (name.clone(), object.get(name).cloned().unwrap_or_default())),
        )
    }

    /// The objects in the collection of `object`.
    pub async fn list(&self, object: &Value) -> Result<Vec<Value>> {
        let in_url = self.in_url(object);
        let listed = self.rest.collection(&self.call_about(Method::Create, &in_url)).await;
        *self.exchanges.lock() = self.sandbox.traffic();
        Ok(listed?.iter().map(|item| self.with_url_of(item, &in_url)).collect())
    }

    pub fn with_url_of(&self, item: &Value, in_url: &Value) -> Value {
        let of = |name: &str| in_url.get(name).or(item.get(name)).cloned().unwrap_or_default();
        self.declared().schema.block.object(|_, own| of(&own.name)).without_unknowns()
    }

    /// What the collection of `object` held before this run made anything in it.
    pub async fn listed_before(&self, object: &Value) -> Option<Vec<Value>> {
        let collection = (self.name.clone(), self.in_url(object));
        if let Some(listed) = self.sandbox.listings.lock().get(&collection) {
            return listed.clone();
        }
        let listed = self.list(object).await.ok();
        self.sandbox.listings.lock().insert(collection, listed.clone());
        listed
    }

    /// What tells `object` from others, unless a part of that is missing.
    pub fn address(&self, object: &Value) -> Option<Vec<String>> {
        let parts = self.declared().address.iter().map(|names| to_text(part(object, names)));
        parts
            .map(|text| text.filter(|text| !text.is_empty()).map(|text| text.to_lowercase()))
            .collect()
    }

    /// `object`, in which `other` fills what is missing of its address.
    pub fn with_address_of(&self, object: &Value, other: &Value) -> Value {
        let missing = self.declared().address.iter().filter(|names| part(object, names).is_null());
        missing.fold(object.clone(), |object, names| with_part(&object, names, part(other, names)))
    }

    /// The confirmed entry for `object`.
    pub fn entry_of(&self, object: &Value) -> Option<Entry> {
        let (address, journal) = (self.address(object)?, self.sandbox.journal.lock());
        let mut entries = journal.entries.iter().filter(|own| own.type_name == self.name);
        entries
            .rfind(|own| own.is_confirmed && self.address(&own.object()).as_ref() == Some(&address))
            .cloned()
    }

    /// What the journal keeps of `object`.
    fn kept(&self, object: &Value) -> Value {
        let declared = self.declared();
        let is_kept =
            |own: &&Attribute| !own.contains(Contains::SECRET) || declared.is_address(&own.name);
        let attributes = declared.schema.block.attributes().iter().filter(is_kept);
        let kept = attributes
            .filter_map(|own| Some((own.name.clone(), object.get(&own.name)?.without_unknowns())));
        Value::object(kept.filter(|(_, value)| !value.is_null()))
    }

    fn refuse(&self, halt: Halt) -> HandlerError {
        let (Halt::Type(message) | Halt::Run(message)) = self.refusal.lock().insert(halt).clone();
        HandlerError::new(Cause::Reported, message, "")
    }

    fn note(&self, change: impl FnOnce(&mut Journal) -> anyhow::Result<()>) -> Result<()> {
        let saved = change(&mut self.sandbox.journal.lock());
        saved.map_err(|error| self.refuse(error.into()))
    }

    /// Writes `object` down, before the request that may make it.
    fn announce(&self, object: &Value) -> Result<u64> {
        let added =
            self.sandbox.journal.lock().add(&self.name, &self.kept(object), &self.sandbox.mark);
        added.map_err(|error| self.refuse(error.into()))
    }

    /// Makes the call, and gives what it shows of the object that was `base`.
    async fn pass_on(&self, call: &Call, base: &Value) -> (Result<Answer>, Option<Value>) {
        let result = self.rest.call(call).await;
        *self.exchanges.lock() = self.sandbox.traffic();
        let answered = result.as_ref().ok().and_then(|answer| answer.state.clone());
        let told = answered.or(call.context.reported().state);
        (result, told.map(|told| over(base, &told)))
    }

    async fn create(&self, call: &Call, planned: &Value) -> Result<Answer> {
        let before = self.listed_before(planned).await;
        let has_own_mark = self.has_own_mark(planned);
        let has_own_parent = self.has_own_parent(planned);
        if let Some(name) =
            before.iter().flatten().find_map(|other| self.shared_name(planned, other))
        {
            let message = format!("an object with that {name} exists already; pin another");
            return Err(self.refuse(Halt::Type(message)));
        }
        let is_named = self.address(planned).is_some() && self.declared().has_read();
        if before.is_none() && !has_own_mark && !has_own_parent && !is_named {
            let message =
                "it has no name and no list, so a new object can't be told from an old one";
            return Err(self.refuse(Halt::Type(message.into())));
        }
        let number = self.announce(planned)?;
        let (result, told) = self.pass_on(call, planned).await;
        let exchanges = self.exchanges.lock().clone();
        let sent: Vec<&RoundTrip> = exchanges.iter().filter(|own| is_mutation(own)).collect();
        for answer in sent.iter().filter(|own| status(own).is_some_and(|status| status < 300)) {
            let texts = body(answer).children().iter().filter_map(Value::as_str);
            self.sandbox
                .answered
                .lock()
                .extend(texts.filter(|text| text.len() >= 16).map(Text::from));
        }
        let Some(object) = told.filter(|told| self.address(told).is_some()) else {
            let was_refused =
                |own: &&RoundTrip| status(own).is_some_and(|s| (400..500).contains(&s));
            if sent.last().is_none_or(was_refused) {
                self.note(|journal| journal.remove(number))?;
            }
            return result;
        };
        let is_old =
            before.iter().flatten().any(|other| self.address(other) == self.address(&object));
        if is_old || self.entry_of(&object).is_some_and(|entry| !entry.is_deleted) {
            self.note(|journal| journal.remove(number))?;
        } else {
            self.confirm(number, &object)?;
        }
        if is_old {
            let message = "its create was answered with an object that was there before";
            return Err(self.refuse(Halt::Type(message.into())));
        }
        result
    }

    /// Writes down an object that was found, and that a run with `mark` has made.
    pub fn adopt(&self, object: &Value, mark: &str) -> anyhow::Result<()> {
        self.remember_id(object);
        let mut journal = self.sandbox.journal.lock();
        let number = journal.add(&self.name, &self.kept(object), mark)?;
        journal.change(number, |entry| entry.is_confirmed = true)
    }

    fn remember_id(&self, object: &Value) {
        let id = object.get("id").and_then(Value::as_str).filter(|id| id.len() >= 16);
        self.sandbox.made.lock().extend(id.map(Text::from));
    }

    fn confirm(&self, number: u64, object: &Value) -> Result<()> {
        self.remember_id(object);
        self.note(|journal| {
            journal.change(number, |entry| {
                entry.is_confirmed = true;
                entry.set_object(&self.kept(object));
            })
        })
    }

    /// Whether `object` has a name of this run outside its parents' names.
    fn has_own_mark(&self, object: &Value) -> bool {
        let in_url = self.in_url(object);
        let mut own = object.fields().into_iter().flat_map(|fields| fields.iter());
        own.any(|(name, value)| in_url.get(name).is_none() && has_mark(value, &self.sandbox.mark))
    }

    /// Whether the URL of `object` names another that this run has made.
    pub fn has_own_parent(&self, object: &Value) -> bool {
        let (in_url, journal) = (self.in_url(object), self.sandbox.journal.lock());
        let mut parents =
            journal.entries.iter().filter(|own| own.is_confirmed && own.type_name != self.name);
        has_mark(&in_url, &self.sandbox.mark)
            || parents.any(|parent| {
                parent.object().get("id").is_some_and(|id| in_url.children().contains(id))
            })
    }

    /// A name that `planned` has in common with `other`, which a POST might overwrite for it.
    fn shared_name(&self, planned: &Value, other: &Value) -> Option<Text> {
        let (in_url, block) = (self.in_url(planned), &self.declared().schema.block);
        let mut names = block.attributes().iter().filter(|own| {
            is_naming(&own.name)
                && own.options().validators.one_of.is_empty()
                && in_url.get(&own.name).is_none()
        });
        let text = |object: &Value, name| Some(object.get(name)?.as_str()?.to_lowercase());
        let is_shared = |name| {
            text(planned, name)
                .is_some_and(|ours| !ours.is_empty() && Some(ours) == text(other, name))
        };
        names.find(|own| is_shared(&own.name)).map(|own| own.name.clone())
    }

    async fn update(
        &self,
        call: &Call,
        entry: Entry,
        prior: &Value,
        planned: &Value,
    ) -> Result<Answer> {
        let moved = over(prior, planned);
        let is_rename = self.address(&moved) != self.address(prior);
        let renamed = if is_rename { Some(self.announce(&moved)?) } else { None };
        let (result, told) = self.pass_on(call, prior).await;
        let object = told.filter(|told| self.address(told).is_some());
        if let Some(object) = &object {
            self.confirm(entry.number, object)?;
        }
        if let Some(renamed) = renamed.filter(|_| result.is_ok()) {
            self.note(|journal| journal.remove(renamed))?;
        }
        result
    }

    async fn delete(&self, call: &Call, entry: Entry, prior: &Value) -> Result<Answer> {
        let (result, _) = self.pass_on(call, prior).await;
        let is_accepted = self
            .exchanges
            .lock()
            .iter()
            .any(|own| is_mutation(own) && status(own).is_some_and(|status| status < 300));
        self.note(|journal| match result {
            Ok(_) => journal.remove(entry.number),
            Err(_) => journal.change(entry.number, |entry| entry.is_deleted = is_accepted),
        })?;
        result
    }

    /// Makes the call again while its only mutation gets a 503 or no answer. Each create is written
    /// down anew, so the sweep finds what one of those has made all the same.
    async fn run_until_answered(&self, call: &Call) -> Result<Answer> {
        let was_busy = || {
            let exchanges = self.exchanges.lock();
            let mutations = exchanges.iter().filter(|own| is_mutation(own));
            matches!(mutations.map(status).collect::<Vec<_>>()[..], [Some(503) | None])
        };
        for pause in PAUSES_WHILE_BUSY {
            let result = self.run(call).await;
            if result.is_ok() || !was_busy() || self.sandbox.is_down() {
                return result;
            }
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
        self.run(call).await
    }

    async fn run(&self, call: &Call) -> Result<Answer> {
        // One connection serves the whole run, and so one login and one rate limit.
        if let Some(connection) = self.sandbox.connection.get() {
            _ = call.context.connection.set(connection.clone());
        }
        self.exchanges.lock().clear();
        let [prior, planned] =
            [&call.params.prior, &call.params.planned].map(|own| own.clone().unwrap_or_default());
        if matches!(call.method, Method::Create | Method::Update) {
            *self.refusal.lock() = None;
            self.sandbox.may_go_on().map_err(|halt| self.refuse(halt))?;
        }
        let entry = || {
            let message = "this run did not make the object, and so leaves it alone";
            self.entry_of(&prior).ok_or_else(|| HandlerError::new(Cause::Reported, message, ""))
        };
        match call.method {
            Method::Create => self.create(call, &planned).await,
            Method::Update => self.update(call, entry()?, &prior, &planned).await,
            Method::Delete => self.delete(call, entry()?, &prior).await,
            _ => self.pass_on(call, &prior).await.0,
        }
    }
}

impl Handler for Guard {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(self.run_until_answered(call))
    }

    fn dialect_for(&self, kind: Option<Kind>, name: &Text, method: Method) -> Dialect {
        self.rest.dialect_for(kind, name, method)
    }

    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>> {
        Vec::new()
    }
}
