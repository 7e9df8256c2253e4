//! Creating, updating and deleting: no object is made twice, and none is lost.

use std::time::Duration;

use super::{
    bindings::Result,
    caller::{Reply, repeats},
    change::{Change, Standing},
    declared::{Body, Request},
    members::lay_over,
    object::{Object, Source, amend, known, part},
    path::attributes_in,
    read::Lookup,
};
use crate::{
    expression::Marked,
    handler::{Answer, Cause, Checkpoint, HandlerError, Method},
    schema::Attribute,
    value::{Text, Value},
};

impl<'a> Change<'a> {
    pub async fn create(&mut self) -> Result<Answer> {
        let created = self.create_steps().await;
        if self.standing == Standing::Provisional {
            self.standing = Standing::Accepted;
            self.checkpoint();
        }
        // The pipeline then says that the object may exist.
        let is_adrift = self.standing == Standing::Accepted;
        created
            .map_err(|e| if is_adrift { HandlerError { cause: Cause::NoAnswer, ..e } } else { e })
    }

    async fn create_steps(&mut self) -> Result<Answer> {
        self.check_planned_path()?;
        self.refuse_twin().await?;
        self.send_all().await?;
        if let Some(names) = self.object.unknown_address(&self.object.current).first() {
            let name = names.join(".");
            let detail = format!(
                "Say where it is in the response: with result, such as \
                 result = {{ {name} = response.body }}, or with from on the attribute."
            );
            let message = format!("the API accepted the object, but its answer has no {name}");
            return Err(HandlerError::new(Cause::Reported, message, detail));
        }
        self.update_after_create().await?;
        self.finish().await
    }

    pub async fn update(&mut self) -> Result<Answer> {
        let (block, changed) = (self.object.block, &self.object.call.params.changed);
        let changed = changed.as_deref().unwrap_or_default();
        let is_fixed = |name: &Text| block.attribute(name).is_some_and(|a| a.replace);
        if changed.is_empty() || !changed.iter().all(is_fixed) {
            self.check_planned_path()?;
            if let Err(failure) = self.send_all().await {
                // A rename may have been done, and the old name in state would then read as gone.
                if failure.cause == Cause::NoAnswer || self.standing != Standing::Untouched {
                    (self.standing, self.latest) = (Standing::Accepted, self.object.nothing());
                    _ = self.follow_rename(false).await;
                }
                return Err(failure);
            }
        }
        self.finish().await
    }

    pub async fn delete(&mut self) -> Result<Answer> {
        let Err(failure) = self.send_all().await else { return Ok(Answer::default()) };
        match self.object.look_up_surely(&self.object.current).await {
            Ok(Lookup::Missing(_)) => Ok(Answer::default()),
            _ => Err(failure),
        }
    }

    /// Refuses a name that no later request could be sent for, while nothing is done yet.
    fn check_planned_path(&self) -> Result<()> {
        let (planned, path) = (&self.object.planned, &self.object.declared.path);
        let Some(path) = path else { return Ok(()) };
        let bindings = self.object.bindings(planned);
        let is_known = |names: &Vec<Text>| part(planned, names).is_wholly_known();
        let rendered = path.render(|segment| match attributes_in([segment]).iter().all(is_known) {
            true => bindings.value(segment),
            false => Ok(Value::string("unknown")),
        });
        rendered.map(drop)
    }

    /// Many APIs overwrite in silence, and the object would then be destroyed as this resource's.
    async fn refuse_twin(&self) -> Result<()> {
        let object = &self.object;
        if object.declared.adopt || !object.is_addressed(&object.current) {
            return Ok(());
        }
        let reading = match object.look_up_surely(&object.current).await? {
            Lookup::Found(reading) if reading.is_real() && !object.was_renamed(&reading) => reading,
            _ => return Ok(()),
        };
        let existing = lay_over(&object.current, &reading.answer);
        let by_import =
            match object.declared.schema.import_form().and_then(|form| form.of(&existing)) {
                Some(id) => format!("To manage it, import it with the ID {id:?}."),
                None => "Remove it, or choose another name.".into(),
            };
        let found = reading.reply.map(|reply| format!("{} found it. ", reply.response.label.line));
        let detail = format!("{}Nothing was changed. {by_import}", found.unwrap_or_default());
        Err(HandlerError::new(Cause::Reported, "the object exists already", detail))
    }

    /// Sends the update for the attributes that a create can't set, if any of them is set.
    async fn update_after_create(&mut self) -> Result<()> {
        let object = &mut self.object;
        let keys = &object.declared.mapping.keys;
        let is_late = |attribute: &Attribute| keys.of(&attribute.name).after_create;
        let is_set = |attribute: &Attribute| match known(&object.planned, &attribute.name) {
            Some(value) => !value.is_null() && *value != attribute.absent(),
            None => false,
        };
        let is_due = object.block.attributes().iter().any(|a| is_late(a) && is_set(a));
        object.operation = Method::Update;
        if !is_due {
            return Ok(());
        }
        // An update that leaves out what the API has just chosen could blank it.
        object.planned = lay_over(&object.current, &object.planned);
        let unset = |attribute: &Attribute| is_late(attribute).then(|| attribute.shape.empty());
        object.current = amend(object.block, &object.current, unset);
        object.prior = amend(object.block, &object.planned, |attribute| {
            is_late(attribute).then_some(Value::Null)
        })
        .without_unknowns();
        self.send_all().await
    }

    /// Sends the requests of the operation, in order.
    pub async fn send_all(&mut self) -> Result<()> {
        for request in self.object.declared.requests(self.object.operation) {
            let bindings = || self.object.with_fields(request, &self.object.current).0;
            for each in repeats(request, bindings)? {
                self.send_one(request, each).await?;
            }
        }
        Ok(())
    }

    async fn send_one(&mut self, request: &'a Request, each: Marked) -> Result<()> {
        let (bindings, fields) = self.object.with_fields(request, &self.object.current);
        let (caller, bindings) = (&self.object.caller, bindings.with("each", each));
        let mut outgoing = caller.prepare(request, &bindings, &fields, None)?;
        outgoing.is_mutation = true;
        let reply = caller.send(request, bindings, outgoing).await?;
        if request.is_removal && reply.is_gone()? {
            return caller.probe().await;
        }
        caller.accepted(&reply, true)?;

        self.latest = self.object.nothing();
        let wait = request.wait.as_deref();
        let is_waited_for = reply.bindings.holds(wait.and_then(|wait| wait.when.as_ref()), true);
        let wait = wait.filter(|_| !matches!(is_waited_for, Ok(false)));
        let poll = wait.and_then(|wait| wait.poll.as_ref());
        if self.standing == Standing::Untouched {
            let is_named = self.object.operation == Method::Create
                && self.object.is_addressed(&self.object.current);
            let may_be_taken = is_named && poll.is_some();
            self.standing = if may_be_taken { Standing::Provisional } else { Standing::Accepted };
        }
        self.take_answer(&reply, poll.is_some())?;
        is_waited_for?;

        if let Some((wait, poll)) = wait.zip(poll) {
            self.wait_for_task(wait, poll, &reply).await?;
            if self.standing == Standing::Provisional {
                self.standing = Standing::Accepted;
                self.checkpoint();
            }
        }
        if self.object.call.method == Method::Update {
            self.follow_rename(matches!(request.body, Body::Fields)).await?;
        }
        match wait {
            Some(wait) if poll.is_none() => self.wait_for_object(wait, &reply).await,
            _ => Ok(()),
        }
    }

    /// Takes all that an accepted request's reply says of the object, before it gives any error.
    fn take_answer(&mut self, reply: &Reply, is_task: bool) -> Result<()> {
        let request = reply.request;
        let mut taken = Ok(());
        if !is_task || request.has_own_result {
            let source = if request.has_own_path { Source::Aside } else { Source::Part };
            taken =
                reply.result().and_then(|json| self.take_result(&json, &reply.bindings, source));
        }
        if !is_task {
            self.take_location(&reply.response);
        }
        self.checkpoint();
        reply.is_whole().and(taken)
    }

    /// The object as it would be at its planned path, if that is not where it is known to be.
    fn at_planned_path(&self) -> Option<Value> {
        let object = &self.object;
        let planned = lay_over(&object.current, &object.planned);
        let differs = |names: &Vec<Text>| part(&planned, names) != part(&object.current, names);
        let has_moved = object.declared.address.iter().any(differs)
            && self.path_of(&planned) != self.path_of(&object.current);
        has_moved.then(|| self.with_address_of(&planned))
    }

    /// The object, with the parts of its address that `other` knows.
    fn with_address_of(&self, other: &Value) -> Value {
        let object = &self.object;
        let address = amend(object.block, &Value::Null, |attribute| {
            other
                .get(&attribute.name)
                .filter(|_| object.declared.is_address(&attribute.name))
                .cloned()
        });
        lay_over(&object.current, &address)
    }

    /// Whether `answer` gives a part of the address that is not at its planned value.
    fn tells_address(&self, answer: &Value) -> bool {
        let Object { declared, current, planned, .. } = &self.object;
        declared.address.iter().any(|names| {
            let (told, planned) = (part(answer, names), part(planned, names));
            !told.is_unknown() && !planned.is_unknown() && part(current, names) != planned
        })
    }

    /// Finds out whether a request renamed the object, where its answer doesn't say.
    ///
    /// It asks the old path, since the new one may be another object's. If that fails, a rename
    /// that `is_likely` counts as done.
    async fn follow_rename(&mut self, is_likely: bool) -> Result<()> {
        let Some(moved) = self.at_planned_path().filter(|_| !self.tells_address(&self.latest))
        else {
            return Ok(());
        };
        let lookup = self.object.look_up_surely(&self.object.current).await;
        match &lookup {
            Ok(Lookup::Found(reading)) if reading.is_real() => {
                self.object.current = self.with_address_of(&reading.answer);
            }
            Err(_) if !is_likely => {}
            _ => self.object.current = moved,
        }
        self.checkpoint();
        lookup.map(drop)
    }

    /// Makes sure that the object is where the plan says, and reads what is still unknown.
    async fn finish(&mut self) -> Result<Answer> {
        let patience = self.object.declared.appears_within();
        if let Some(moved) = self.at_planned_path() {
            let patience =
                if self.tells_address(&self.answered) { Duration::ZERO } else { patience };
            match self.object.look_up_within(&moved, patience).await? {
                Lookup::Found(reading) => {
                    self.object.current = moved;
                    self.take(&reading.answer);
                }
                Lookup::Missing(missing) => return Err(self.misplaced(missing)),
            }
        } else if self.has_unknowns() {
            if self.standing == Standing::Stored {
                let done = Checkpoint { state: Some(self.state()), private: None };
                self.object.call.context.report(done);
            }
            let object = lay_over(&self.object.current, &self.state());
            match self.object.look_up_within(&object, patience).await? {
                Lookup::Found(reading) => self.take(&reading.answer),
                Lookup::Missing(missing) => return Err(missing),
            }
        }
        // A computed value that no answer gave again is as it was.
        let prior = self.object.call.params.prior.as_ref().unwrap_or(&Value::UNKNOWN);
        Ok(Answer { state: Some(lay_over(prior, &self.state())), ..Answer::default() })
    }

    fn misplaced(&self, missing: HandlerError) -> HandlerError {
        let path = self.path_of(&self.object.current).unwrap_or_default();
        let detail = format!(
            "{}. It is stored as the API has it, since the next run would otherwise make a second \
             one. Write its name as the API does, or if the API can't rename it, mark that \
             attribute with replace.",
            missing.message
        );
        let message = format!("the object is at {path}, not at its planned path");
        HandlerError::new(Cause::Reported, message, detail)
    }
}
