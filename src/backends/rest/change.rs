//! A mutation under way: its requests, what their answers have said, and what of that is stored.

use http::{StatusCode, header};

use super::{
    bindings::Result,
    caller::{Exchange, content, repeats, set_body},
    declared::{Request, reads},
    decode::lay_over,
    encoding,
    judge::Judgement,
    object::{Object, amend, given, normalized},
    payload::BODY_VARIABLES,
    read::Remote,
};
use crate::{
    expression::Marked,
    handler::{Answer, Cause, Checkpoint, HandlerError, Method},
    schema::Kind,
    value::{Text, Value},
};

/// How often an update is sent again, after a conflict with another writer.
const MOST_CONFLICTS: usize = 3;

pub struct Change<'a> {
    pub object: Object<'a>,
    /// Every answer so far, each over those before it.
    pub answered: Value,
    /// What was answered since the last request was sent. Only this can contradict the plan.
    pub latest: Value,
    pub progress: Progress,
    /// The object as it was read, if no request has changed it since.
    pub remote: Option<Remote<'a>>,
    /// The attributes that someone else has changed since the plan, as the update sent them.
    pub drifted: Vec<(Text, Value)>,
    /// The request that was last accepted, as messages name it.
    pub last_request: String,
    /// An accepted request's answer did not show the object, so only a read can confirm it.
    pub is_unconfirmed: bool,
}

/// Whether the object is this call's to store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// No request has been accepted.
    NotStarted,
    /// A task is creating it under a name that users chose, and which may prove to be taken.
    Provisional,
    /// A request was accepted, but the object can't be found again yet.
    Accepted,
    /// It is checkpointed.
    Stored,
}

impl<'a> Change<'a> {
    pub fn new(object: Object<'a>) -> Change<'a> {
        Change {
            answered: object.nothing(),
            latest: object.nothing(),
            object,
            progress: Progress::NotStarted,
            remote: None,
            drifted: Vec::new(),
            last_request: String::new(),
            is_unconfirmed: false,
        }
    }

    /// Sends the requests of the operation, in order.
    pub async fn send_all(&mut self) -> Result<()> {
        for request in self.object.declared.requests(self.object.operation) {
            if !self.has_news_for(request) {
                continue;
            }
            let mut conditions = request.when.iter().chain(&request.for_each);
            let mut with_payload = None;
            if conditions.any(|key| reads(key, &BODY_VARIABLES) || reads(key, &["current"])) {
                self.read_for(request).await?;
                with_payload = Some(self.object.payload(request, self.remote.as_ref())?.bindings);
            }
            let plain = || self.object.bindings(&self.object.known);
            for each in repeats(request, || with_payload.unwrap_or_else(plain))? {
                let Some(exchange) = self.send(request, each).await? else { continue };
                Box::pin(self.follow(&exchange)).await?;
            }
        }
        Ok(())
    }

    /// Sends one request until it is accepted. It gives nothing if what it removes was gone.
    async fn send(&mut self, request: &'a Request, each: Marked) -> Result<Option<Exchange<'a>>> {
        let (mut conflicts, mut was_gone) = (0, false);
        loop {
            self.read_for(request).await?;
            let (exchange, kept, has_condition) = self.attempt(request, each.clone()).await?;
            let (caller, status) = (&self.object.caller, exchange.response.status);
            let error = match caller.judge(&exchange) {
                Judgement::Content => return Ok(Some(exchange)),
                Judgement::Gone if !was_gone && self.is_worth_repeating(&exchange).await? => {
                    was_gone = true;
                    continue;
                }
                Judgement::Gone => return Ok(None),
                Judgement::Error(error) | Judgement::Unclear(error) => error,
            };
            let is_conflict =
                matches!(status, StatusCode::CONFLICT | StatusCode::PRECONDITION_FAILED);
            if is_conflict
                && !has_condition
                && conflicts < MOST_CONFLICTS
                && self.has_changed_again().await
            {
                conflicts += 1;
                continue;
            }
            let is_invalid =
                matches!(status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY);
            return Err(if is_invalid && !kept.is_empty() { blaming(error, kept) } else { error });
        }
    }

    /// Gives the exchange, the undeclared members that were sent, and whether `If-Match` was.
    async fn attempt(
        &mut self,
        request: &'a Request,
        each: Marked,
    ) -> Result<(Exchange<'a>, Vec<Text>, bool)> {
        let (object, remote) = (&self.object, self.remote.as_ref());
        object.refuse_blank_names(request, &object.known)?;
        let payload = object.payload(request, remote)?;
        let bindings = payload.bindings.clone().with("each", each);
        let mut outgoing = object.caller.prepare(request, &bindings, None)?;
        let (default, kept) = object.default_body(request, &outgoing, &payload, remote)?;
        let mut content = content(request, &bindings, default)?;
        if object.operation != Method::Update {
            content = encoding::without_removals(content, &outgoing.headers);
        }
        set_body(&mut outgoing, &content)?;
        for (name, sent) in &mut self.drifted {
            *sent = payload.attributes.get(name).cloned().unwrap_or_default();
        }
        let has_condition = outgoing.headers.contains_key(header::IF_MATCH);
        let sent = object.caller.send(request, bindings, outgoing).await;
        object.shared().forget_listings();
        Ok((sent?, kept, has_condition))
    }

    /// Takes what an accepted request's answer says of the object, and waits for its work.
    async fn follow(&mut self, exchange: &Exchange<'a>) -> Result<()> {
        let request = exchange.request;
        (self.latest, self.remote) = (self.object.nothing(), None);
        self.last_request.clone_from(&exchange.response.label.line);
        let wait = request.wait.as_deref();
        let is_waited_for = exchange.bindings.holds(wait.and_then(|wait| wait.when.as_ref()), true);
        let wait = wait.filter(|_| !matches!(is_waited_for, Ok(false)));
        let poll = wait.and_then(|wait| wait.poll.as_ref());

        let told = match self.object.operation {
            Method::Create if self.progress == Progress::NotStarted => {
                self.take_creation(exchange, poll.is_some()).await?;
                self.object.nothing()
            }
            _ => self.take_answer(exchange, poll.is_some())?,
        };
        is_waited_for?;
        if let Some((wait, poll)) = wait.zip(poll) {
            self.wait_for_task(wait, poll, exchange).await?;
            self.accept();
        }
        self.follow_rename(&told, false).await?;
        match wait {
            Some(wait) if poll.is_none() => self.wait_for_object(wait, exchange).await,
            _ => Ok(()),
        }
    }

    /// The attributes in an accepted request's answer, and whether they show an object.
    ///
    /// The first fault in them comes last, so that an ID is stored before it is told.
    pub fn attributes_of(&self, exchange: &Exchange, is_task: bool) -> (Value, bool, Result<()>) {
        if is_task && !exchange.request.has_own_result {
            return (self.object.nothing(), false, exchange.is_whole());
        }
        let json = match exchange.result() {
            Ok(json) if json.fields().is_some() => json,
            Ok(_) => Value::Null,
            Err(fault) => return (self.object.nothing(), false, Err(fault)),
        };
        let decoded = self.object.decode(&json, &exchange.bindings, false);
        let shows_object = self.object.looks_like_one(&decoded, &json, exchange);
        (
            decoded.attributes,
            shows_object,
            exchange.is_whole().and(decoded.fault.map_or(Ok(()), Err)),
        )
    }

    /// Takes the answer to any request but a create's first, and gives the attributes that it has.
    fn take_answer(&mut self, exchange: &Exchange, is_polled: bool) -> Result<Value> {
        let (object, request) = (&self.object, exchange.request);
        let is_resource = object.call.kind == Some(Kind::Resource);
        let is_task = exchange.is_task() && is_resource;
        let (mut told, shows_object, outcome) = self.attributes_of(exchange, is_polled || is_task);
        if !shows_object || request.has_own_result {
            exchange.admits_no_failure()?;
        }
        let ours = self.without_planned_ids();
        let is_aside = is_resource && request.has_own_path && !request.has_own_result;
        if is_aside {
            // It may be about another object, such as the member that was added.
            let is_other = object.other_id(&ours, &told).is_some();
            told = amend(object.block, &Value::Null, |own| {
                let value = given(&told, &own.name).filter(|_| !is_other)?;
                let is_open = given(&object.planned, &own.name).is_none()
                    && !object.declared.is_address(&own.name);
                (is_open || object.is_planned(own, value)).then(|| value.clone())
            });
        } else if object.operation == Method::Delete && !request.has_own_result {
            told = object.nothing();
        } else if !request.has_own_path {
            // During a rename the answer has either name, or the API's own spelling of the new one.
            let renamed = self.rename_target().map(|_| object.with_address_of(&ours, &told));
            let ours = renamed.map_or(ours.clone(), |renamed| self.with_ids_of(&renamed, &ours));
            let recognised = object.recognise(&ours, &told, exchange);
            recognised.map_err(|other| HandlerError { cause: Cause::NoAnswer, ..other.error })?;
        }
        let has_body = !exchange.response.body.children().is_empty();
        self.is_unconfirmed |= !is_polled && (is_task || (has_body && !shows_object));
        let mut answer = object.filter_answer(&ours, &told, is_aside);
        if self.rename_target().is_some() {
            // Only a read can show that it has moved.
            answer = object.with_address_of(&answer, &object.known);
        }
        if self.progress == Progress::NotStarted {
            self.progress = Progress::Accepted;
        }
        self.take(&answer);
        outcome.map(|()| told)
    }

    /// Lays attributes over the object, and checkpoints it.
    pub fn take(&mut self, answer: &Value) {
        self.object.known = lay_over(&self.object.known, answer);
        self.answered = lay_over(&self.answered, answer);
        self.latest = lay_over(&self.latest, answer);
        self.checkpoint();
    }

    /// Counts an object that a task was creating as this call's.
    pub fn accept(&mut self) {
        if self.progress == Progress::Provisional {
            self.progress = Progress::Accepted;
            self.checkpoint();
        }
    }

    /// Tells the pipeline what exists, once the object is this call's and can be found again.
    pub fn checkpoint(&mut self) {
        let Object { call, block, declared, known, private, .. } = &self.object;
        let is_ours = matches!(self.progress, Progress::Accepted | Progress::Stored);
        let can_be_found = call.method != Method::Create || self.object.is_addressed(known);
        if call.kind != Some(Kind::Resource) || !is_ours || !can_be_found {
            return;
        }
        self.progress = Progress::Stored;
        let state = amend(block, &self.answered, |attribute| {
            known.get(&attribute.name).filter(|_| declared.is_address(&attribute.name)).cloned()
        });
        private.store(call, &declared.address, known);
        call.context.report(Checkpoint { state: Some(normalized(&state)), private: None });
    }

    /// The plan, completed by the answers, and contradicted where the latest of them does.
    pub fn state(&self) -> Value {
        let planned = self.object.call.params.planned.as_ref().unwrap_or(&self.object.planned);
        self.object.block.object(|index, attribute| {
            let latest = self.latest.child(index);
            // What was left as someone else had set it is news for the next refresh.
            let is_drifted = self.drifted.iter().any(|drifted| drifted.0 == attribute.name);
            match planned.get(&attribute.name) {
                Some(planned) if planned.is_wholly_known() && is_drifted => planned.clone(),
                Some(planned) if planned.is_wholly_known() => lay_over(planned, latest),
                Some(planned) => lay_over(&lay_over(planned, self.answered.child(index)), latest),
                None => Value::UNKNOWN,
            }
        })
    }

    /// Reads what the plan left unknown, if no answer has given it, and gives the final state.
    pub async fn finish(&mut self) -> Result<Answer> {
        let (state, object) = (self.state(), &self.object);
        let has_unknowns = object.block.names().iter().any(|name| {
            let is_known = |object: &Value| object.get(name).is_none_or(Value::is_wholly_known);
            !is_known(&object.planned) && !is_known(&state)
        });
        if has_unknowns && self.remote.is_none() {
            if self.progress == Progress::Stored {
                object
                    .call
                    .context
                    .report(Checkpoint { state: Some(normalized(&state)), private: None });
            }
            let ours = object
                .with_address_of(&lay_over(&self.without_planned_ids(), &state), &object.known);
            let remote = object.look_up_within(&ours, object.declared.appears_within()).await?;
            self.take_read(remote);
        }
        // A computed value that no answer gave again is as it was.
        let prior = self.object.call.params.prior.as_ref().unwrap_or(&Value::UNKNOWN);
        let state = lay_over(&self.object.with_cleared(prior), &self.state());
        Ok(Answer { state: Some(state), ..Answer::default() })
    }

    /// Takes a read that followed the last request.
    pub fn take_read(&mut self, remote: Remote<'a>) {
        self.take(&remote.answer);
        self.remote = Some(remote);
    }
}

/// `error`, for a body that had the undeclared members `kept`.
fn blaming(error: HandlerError, mut kept: Vec<Text>) -> HandlerError {
    kept.sort();
    kept.dedup();
    let detail = format!(
        "{}\n\nSo as not to erase them, the body repeated these members of the object, which are \
         no attributes that users set: {}. If the API refuses those, write body = fields.",
        error.detail,
        kept.join(", ")
    );
    HandlerError { detail, ..error }
}
