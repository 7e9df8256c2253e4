//! Creating. No object is made twice or lost, and nobody else's is taken for the new one.

use http::StatusCode;

use super::{
    bindings::Result,
    caller::Exchange,
    change::{Change, Progress},
    declared::RestType,
    decode::lay_over,
    identity::{attribute_at, is_blank, is_respelled},
    object::{Object, amend, given, normalized, part},
    private::Private,
    read::Remote,
    wait::Polling,
};
use crate::{
    handler::{Answer, Cause, HandlerError, Method},
    schema::Attribute,
    value::Value,
};

impl<'a> Change<'a> {
    /// The method `create`. `list` is the `list` block of the same name, if there is one.
    pub async fn create(&mut self, list: Option<&'a RestType>) -> Result<Answer> {
        self.object.private = Private::default();
        self.object.private.created = Value::string(&format!("{:016x}", fastrand::u64(..)));
        let created = self.create_steps(list).await;
        self.accept();
        if self.progress == Progress::Stored {
            let Object { known, private, .. } = &self.object;
            self.object
                .shared()
                .created
                .lock()
                .insert(self.object.key_of(known), private.created.clone());
        }
        // The pipeline then says that the object may exist, and lists it as unclaimed.
        let is_untracked = self.progress == Progress::Accepted;
        created.map_err(
            |e| if is_untracked { HandlerError { cause: Cause::NoAnswer, ..e } } else { e },
        )
    }

    async fn create_steps(&mut self, list: Option<&'a RestType>) -> Result<Answer> {
        self.object.check_planned_address()?;
        self.refuse_twin(list).await?;
        self.send_all().await?;
        if let Some(names) = self.object.unknown_address(&self.object.known) {
            let name = names.join(".");
            let detail = format!(
                "Say where it is in the response: with result, such as \
                 result = {{ {name} = response.body }}, or with from on the attribute."
            );
            let message = format!("the API accepted the object, but its answer has no {name}");
            return Err(HandlerError::new(Cause::Reported, message, detail));
        }
        self.update_after_create().await?;
        self.settle_name().await?;
        if self.is_unconfirmed {
            self.confirm_changes().await?;
        }
        self.finish().await
    }

    /// Many APIs overwrite in silence, and the object would then be destroyed as this resource's.
    async fn refuse_twin(&self, list: Option<&'a RestType>) -> Result<()> {
        let object = &self.object;
        if object.declared.adopt {
            return Ok(());
        }
        let mut twin = None;
        if object.is_addressed(&object.known) && object.declared.has_read() {
            twin = match object.look_up_name(&object.known).await {
                Ok(remote) if !remote.json.is_null() => {
                    let found_by = remote.exchange.map(|exchange| exchange.response.label.line);
                    Some((remote.answer, found_by.unwrap_or("The handler's read".into())))
                }
                Err(other) if !other.is_free() => return Err(other.error),
                _ => None,
            };
        }
        if twin.is_none() && !object.declared.unique.is_empty() {
            twin = Box::pin(object.find_unique(list)).await?;
        }
        let Some((attributes, found_by)) = twin else { return Ok(()) };
        let existing = lay_over(&object.known, &attributes);
        let by_import =
            match object.declared.schema.import_form().and_then(|form| form.of(&existing)) {
                Some(id) => format!("To manage it, import it with the ID {id:?}."),
                None => "Remove it, or choose another name.".into(),
            };
        let detail = format!("{found_by} found it. Nothing was changed. {by_import}");
        Err(HandlerError::new(Cause::Reported, "the object exists already", detail))
    }

    /// Takes the answer to the request that makes the object, once it is shown to be about that.
    pub async fn take_creation(&mut self, exchange: &Exchange<'a>, is_polled: bool) -> Result<()> {
        let (object, request, response) = (&self.object, exchange.request, &exchange.response);
        let is_named = object.is_addressed(&object.known);
        let (told, shows_object, outcome) = self.attributes_of(exchange, is_polled);
        if !shows_object {
            exchange.admits_no_failure()?;
        }
        if is_polled {
            let answer = object.filter_answer(&object.known, &told, false);
            self.progress = if is_named { Progress::Provisional } else { Progress::Accepted };
            self.take(&answer);
            return outcome;
        }
        let unclear = |but: &str| {
            let remedy = "If the answer has the object's ID, say where with result in the create \
                          block. If it is a task, add a wait block.";
            response.error(Cause::NoAnswer, but, &[remedy])
        };
        let is_task = exchange.is_task() && !request.has_own_result;
        let location = response.location();
        let located = location.as_ref().and_then(|url| object.address_in(url));
        let located = located.filter(|at| object.other_name(&object.known, at, true).is_none());
        if response.status == StatusCode::SEE_OTHER && located.is_none() {
            return Err(unclear(", which leads to another object's path"));
        }
        let is_created = response.status == StatusCode::CREATED;
        let is_about_another = match &located {
            Some(located) => is_task && !object.has_same_id(located, &told),
            None => is_named && (is_task || !is_created) && self.has_strange_name(&told),
        };
        let told = if is_about_another { object.nothing() } else { told };
        let has_body = !response.body.children().is_empty();
        let mut needs_read = match &located {
            Some(_) if !is_named => false,
            _ => is_task || is_about_another || (has_body && !shows_object),
        };

        let mut answer = object.filter_answer(&object.known, &told, false);
        if !object.is_addressed(&lay_over(&object.known, &answer)) {
            let last_segment = object.declared.path.as_ref().map(|path| path.last_segment());
            let guess = location.zip(last_segment).filter(|_| !is_task && located.is_none());
            let guess = guess.and_then(|(url, segment)| object.attributes_in(&segment, &url));
            needs_read |= guess.is_some();
            let address = amend(object.block, &Value::Null, |own| {
                let value = located.as_ref().or(guess.as_ref())?.get(&own.name);
                value.filter(|_| given(&object.known, &own.name).is_none()).cloned()
            });
            answer = lay_over(&address, &answer);
        }
        let candidate = lay_over(&object.known, &answer);
        let is_addressed = object.is_addressed(&candidate);
        if !is_named
            && is_addressed
            && object.shared().created.lock().contains_key(&object.key_of(&candidate))
        {
            let remedy = "The API may have overwritten that one. If two objects can't share a \
                          name, say so with unique.";
            let but = ", but with the ID of an object that this run has created already";
            return Err(response.error(Cause::NoAnswer, but, &[remedy]));
        }
        if needs_read && is_addressed && object.declared.has_read() {
            // A task has an ID of its own, and none of the object's yet.
            let ours = if is_named { object.known.clone() } else { candidate };
            let remote = self.find_created(&ours, is_named).await.map_err(|why| unclear(&why))?;
            if object.other_id(&remote.attributes, &answer).is_some() {
                answer = object.nothing();
            }
            self.progress = Progress::Accepted;
            self.take(&answer);
            self.take_read(remote);
            return outcome;
        }
        if is_task && !is_named && located.is_none() {
            return Err(unclear(", but nothing shows which object it makes"));
        }
        self.progress = Progress::Accepted;
        self.take(&answer);
        outcome
    }

    /// Whether `told` has a name that is not the planned one in any spelling.
    fn has_strange_name(&self, told: &Value) -> bool {
        let object = &self.object;
        object.other_name(&object.known, told, false).is_some_and(|name| {
            let [ours, theirs] = [&object.known, told].map(|own| normalized(part(own, name)));
            !attribute_at(object.block, name).is_some_and(|own| is_respelled(own, &ours, &theirs))
        })
    }

    /// Reads `ours` until it has what was sent. The error says what was found in its place.
    ///
    /// A name was free before. An ID may be a task's, and so also that of someone else's object.
    async fn find_created(
        &self,
        ours: &Value,
        is_named: bool,
    ) -> std::result::Result<Remote<'a>, String> {
        let object = &self.object;
        let sent = amend(object.block, &object.planned, |own| {
            let is_late = object.declared.mapping.keys.of(&own.name).after_create;
            let is_unset = object.planned.get(&own.name).is_none_or(is_blank);
            (is_late || is_unset).then_some(Value::UNKNOWN)
        });
        let mut polling = Polling::within(object.declared.appears_within());
        loop {
            let (problem, may_change) = match object.look_up(ours).await {
                Err(missing) => (missing.error.message.clone(), missing.is_gone()),
                Ok(remote) => {
                    let shown = object.shown(&sent, &remote.answer);
                    match shown.iter().find(|(_, is_shown)| !is_shown) {
                        Some((own, _)) => {
                            (format!("it has another {} than was sent", own.name), is_named)
                        }
                        None if is_named || !shown.is_empty() => return Ok(remote),
                        None => ("it has nothing that was sent".into(), false),
                    }
                }
            };
            if !may_change || !polling.goes_on(&object.call.context).await {
                return Err(format!(", but a read does not confirm the object: {problem}"));
            }
        }
    }

    /// Sends the update for the attributes that a create can't set, if any of them is set.
    async fn update_after_create(&mut self) -> Result<()> {
        let object = &mut self.object;
        let keys = &object.declared.mapping.keys;
        let is_late = |attribute: &Attribute| keys.of(&attribute.name).after_create;
        object.operation = Method::Update;
        if object.changed().next().is_none() {
            return Ok(());
        }
        // An update that leaves out what the API has just chosen could blank it.
        object.planned = lay_over(&object.known, &object.planned);
        let unset = |attribute: &Attribute| is_late(attribute).then(|| attribute.shape.empty());
        object.known = amend(object.block, &object.known, unset);
        let null = |attribute: &Attribute| is_late(attribute).then_some(Value::Null);
        object.prior = amend(object.block, &object.planned, null).without_unknowns();
        self.remote = None;
        self.send_all().await
    }
}
