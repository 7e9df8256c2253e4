//! A mutation under way: what its answers have said, and what of that is checkpointed.

use percent_encoding::percent_decode_str;

use super::{
    bindings::{Bindings, Result},
    members::{id_as, lay_over},
    object::{Object, Source, amend},
    response::Response,
};
use crate::{
    handler::{Checkpoint, Method},
    schema::Kind,
    value::Value,
};

pub struct Change<'a> {
    pub object: Object<'a>,
    /// Every answer so far, each over those before it.
    pub answered: Value,
    /// What was answered since the last request was sent. Only this can contradict the plan.
    pub latest: Value,
    pub standing: Standing,
}

/// Whether the object is this call's to store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// No request has been accepted.
    Untouched,
    /// A task is creating it under a name that users chose, and which may prove to be taken.
    Provisional,
    /// A request was accepted, but the object can't be found again yet.
    Accepted,
    /// It is checkpointed.
    Stored,
}

impl<'a> Change<'a> {
    pub fn new(object: Object<'a>) -> Change<'a> {
        let nothing = object.nothing();
        Change { object, answered: nothing.clone(), latest: nothing, standing: Standing::Untouched }
    }

    /// Lays a result over the object, and checkpoints it even if a part of it is unusable.
    pub fn take_result(&mut self, json: &Value, bindings: &Bindings, source: Source) -> Result<()> {
        let json = if json.fields().is_some() { json } else { &Value::Null };
        let (answer, outcome) = self.object.decode(&self.object.current, json, bindings, source);
        self.take(&answer);
        outcome
    }

    /// Lays attributes over the object, and checkpoints it.
    pub fn take(&mut self, answer: &Value) {
        self.object.current = lay_over(&self.object.current, answer);
        self.answered = lay_over(&self.answered, answer);
        self.latest = lay_over(&self.latest, answer);
        self.checkpoint();
    }

    /// Takes the one part of the address that is still unknown from the `Location` header.
    pub fn take_location(&mut self, response: &Response) {
        let object = &self.object;
        let [[name]] = object.unknown_address(&object.current)[..] else { return };
        let Some(url) = response.location() else { return };
        let path = url.path().trim_end_matches('/');
        let segment = percent_decode_str(path.rsplit('/').next().unwrap_or_default());
        let Ok(id) = segment.decode_utf8() else { return };
        let answer = amend(object.block, &Value::Null, |attribute| {
            id_as(attribute, &id).filter(|_| attribute.name == *name && !id.is_empty())
        });
        // With 202 it often names a task, whose ID would later delete some other object.
        let own = self.path_of(&lay_over(&object.current, &answer));
        let names_object = own.is_some_and(|own| path.ends_with(own.trim_end_matches('/')));
        if response.status != http::StatusCode::ACCEPTED || names_object {
            self.take(&answer);
        }
    }

    /// The resource's `path` for `object`, if it has one that can be sent.
    pub fn path_of(&self, object: &Value) -> Option<String> {
        let bindings = self.object.bindings(object);
        self.object.declared.path.as_ref()?.render(|part| bindings.value(part)).ok()
    }

    /// Tells the pipeline what exists, once the object is this call's and can be found again.
    pub fn checkpoint(&mut self) {
        let Object { call, block, declared, current, .. } = &self.object;
        let is_ours = matches!(self.standing, Standing::Accepted | Standing::Stored);
        let can_be_found = call.method != Method::Create || self.object.is_addressed(current);
        if call.kind != Some(Kind::Resource) || !is_ours || !can_be_found {
            return;
        }
        self.standing = Standing::Stored;
        let state = amend(block, &self.answered, |attribute| {
            current.get(&attribute.name).filter(|_| declared.is_address(&attribute.name)).cloned()
        });
        call.context.report(Checkpoint { state: Some(state), private: None });
    }

    /// The plan, completed by the answers, and contradicted where the latest of them does.
    pub fn state(&self) -> Value {
        let planned = self.object.call.params.planned.as_ref().unwrap_or(&self.object.planned);
        let completed =
            self.object.block.object(|index, attribute| match planned.get(&attribute.name) {
                Some(planned) if planned.is_wholly_known() => planned.clone(),
                Some(planned) => lay_over(planned, self.answered.child(index)),
                None => Value::UNKNOWN,
            });
        lay_over(&completed, &self.latest)
    }

    /// Whether the plan has an unknown that no answer has filled.
    pub fn has_unknowns(&self) -> bool {
        let state = self.state();
        let mut planned = self.object.planned.fields().into_iter().flat_map(|fields| fields.iter());
        planned.any(|(name, planned)| {
            !planned.is_wholly_known() && !state.get(name).is_some_and(Value::is_wholly_known)
        })
    }
}
