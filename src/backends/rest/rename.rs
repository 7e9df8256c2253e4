//! A change of the object's address. The resource stays with its own object, whatever the API does.

use super::{
    bindings::Result,
    change::{Change, Progress},
    identity::is_blank,
    judge::{NotFound, Why},
    object::{Object, normalized, part, with_part},
    read::{Lookup, Remote},
    update::AFTER_A_REFUSAL,
    wait::Polling,
};
use crate::{
    handler::{Cause, HandlerError, Method},
    value::Value,
};

impl<'a> Change<'a> {
    /// The object at the address that an update plans, while it is known to be at another.
    pub fn rename_target(&self) -> Option<Value> {
        let Object { call, declared, known, planned, prior, .. } = &self.object;
        let changed = declared.names().filter(|name| {
            let new = part(planned, name);
            !is_blank(new) && new != part(prior, name) && *new != normalized(part(known, name))
        });
        let target =
            changed.fold(known.clone(), |own, name| with_part(&own, name, part(planned, name)));
        (call.method == Method::Update && target != *known && declared.has_read()).then_some(target)
    }

    /// Refuses a rename to a name that another object has.
    pub async fn prepare_rename(&mut self) -> Result<()> {
        if self.rename_target().is_none() {
            return Ok(());
        }
        // A parent's rename may have moved the object already.
        let missing = match self.read_before().await {
            Err(missing) if missing.is_free() => Some(missing.error),
            other => other.map(|()| None)?,
        };
        let Some(target) = self.rename_target() else { return Ok(()) };
        let found = match self.object.look_up_name(&target).await {
            Ok(found) if self.is_this_object(&found, self.remote.as_ref()) => Some(found),
            Err(missing) if missing.is_free() => None,
            Ok(_) | Err(NotFound { why: Why::Another, .. }) => {
                let message =
                    format!("another object is at {} already", self.object.path_of(&target)?);
                let detail = "Nothing was changed. Choose another name, or remove that object.";
                return Err(HandlerError::new(Cause::Reported, message, detail));
            }
            Err(other) => return Err(other.error),
        };
        if let Some(missing) = missing {
            self.object.known = target;
            self.use_read(found.ok_or(missing)?);
            self.progress = Progress::Accepted;
            self.checkpoint();
            return Ok(());
        }
        // If this call can't find out where the object is, the next read looks in both places.
        let object = &mut self.object;
        let names = object.declared.address.iter().map(|names| part(&target, names).clone());
        object.private.renaming = Value::list(names);
        object.private.store(object.call, &object.declared.address, &object.known);
        Ok(())
    }

    /// Whether `found`, at another address, is the object that is `here` if it was read.
    fn is_this_object(&self, found: &Remote, here: Option<&Remote>) -> bool {
        let Object { declared, known, .. } = &self.object;
        if self.object.has_same_id(known, &found.attributes) {
            // Each parent may count the IDs of its own objects from 1.
            let is_alike = |here: &Remote| {
                let expected = self.object.with_address_of(&here.answer, &found.answer);
                self.object.shown(&expected, &found.answer).iter().all(|shown| shown.1)
            };
            return declared.has_id_beside_address() || here.is_none_or(is_alike);
        }
        let is_ours = |name| self.object.agree_on(name, known, &found.attributes);
        let told: Vec<bool> = declared.names().filter_map(|name| is_ours(name)).collect();
        let mut changed =
            declared.names().filter(|name| part(&self.object.planned, name) != part(known, name));
        !told.contains(&false) && changed.all(|name| is_ours(name).is_some())
    }

    /// Finds out whether the last request renamed the object. Its answer `told` is only a hint.
    ///
    /// With `is_last`, it fails unless the object has moved.
    pub async fn follow_rename(&mut self, told: &Value, is_last: bool) -> Result<()> {
        let Some(target) = self.rename_target() else { return Ok(()) };
        let object = &self.object;
        let hinted = object.with_address_of(&target, &object.filter_answer(&target, told, false));
        let says_moved = object
            .declared
            .names()
            .any(|name| object.agree_on(name, &object.known, told) == Some(false));
        let timeout = object.declared.appears_within();
        let mut polling =
            Polling::within(if says_moved { timeout } else { timeout.min(AFTER_A_REFUSAL) });
        // It asks the old path first, since the new one may have become another object's.
        let found = loop {
            let ours = self.without_planned_ids();
            let here = match object.look_up_briefly(&ours).await {
                Ok(here) => here,
                Err(NotFound { why: Why::Gone(_) | Why::Redirected | Why::Another, .. }) => {
                    let new =
                        object.with_address_of(&ours, if says_moved { &hinted } else { &target });
                    break (object.look_up_within(&new, timeout).await?, new);
                }
                Err(other) => return Err(other.error),
            };
            let has_moved =
                |name| object.agree_on(name, &object.known, &here.answer) == Some(false);
            if object.declared.names().any(|name| has_moved(name)) {
                break (here, ours);
            }
            if !is_last && !says_moved {
                return Ok(());
            }
            match object.look_up(&target).await {
                // Both paths give it, and no answer of the API speaks for the part that changed.
                Ok(there)
                    if object.has_same_id(&ours, &there.attributes)
                        && self.is_this_object(&there, Some(&here)) =>
                {
                    break (there, target);
                }
                _ if polling.goes_on(&object.call.context).await => {}
                _ => {
                    return Err(
                        self.misplaced("The API accepted the change, and kept the old name")
                    );
                }
            }
        };
        let (remote, address) = found;
        self.object.private.renaming = Value::Null;
        self.object.known = self.object.with_address_of(&self.object.known, &address);
        self.latest = self.object.with_address_of(&self.latest, &address);
        self.progress = Progress::Accepted;
        self.take_read(remote);
        match self.rename_target() {
            Some(_) if is_last => self.settle_name().await,
            _ => Ok(()),
        }
    }

    /// Fails unless an object that the API has given another name is found at its planned one too.
    pub async fn settle_name(&mut self) -> Result<()> {
        let object = &self.object;
        let planned = object.with_address_of(&object.known, &object.planned);
        if normalized(&planned) == normalized(&object.known) || !object.declared.has_read() {
            return Ok(());
        }
        match object.look_up(&planned).await {
            Ok(found) if self.is_this_object(&found, None) => {
                self.object.known = planned;
                self.checkpoint();
                Ok(())
            }
            Ok(_) => Err(self.misplaced("Another object is there")),
            Err(missing) => Err(self.misplaced(&missing.error.message)),
        }
    }

    fn misplaced(&self, reason: &str) -> HandlerError {
        let path = self.object.path_of(&self.object.known).unwrap_or_default();
        let detail = format!(
            "{reason}. It is stored as the API has it, since the next run would otherwise make a \
             second one. Write its name as the API does, or if the API can't rename it, mark that \
             attribute with replace."
        );
        let message = format!("the object is at {path}, not at its planned path");
        HandlerError::new(Cause::Reported, message, detail)
    }
}

impl<'a> Object<'a> {
    /// The object at its new address, if `lookup` missed it because a rename that failed took effect.
    pub async fn after_unsettled_rename(&self, lookup: &Lookup<'a>) -> Result<Option<Value>> {
        let parts = self.private.renaming.children();
        let is_missing = lookup.as_ref().is_err_and(NotFound::is_free);
        if !is_missing || parts.is_empty() || parts.len() != self.declared.address.len() {
            return Ok(None);
        }
        if self.look_up_surely(&self.known).await.is_ok() {
            return Ok(Some(self.known.clone()));
        }
        let parts = self.declared.address.iter().zip(parts);
        let renamed =
            parts.fold(self.known.clone(), |own, (names, part)| with_part(&own, names, part));
        match self.look_up_surely(&renamed).await {
            Ok(_) => Ok(Some(renamed)),
            Err(NotFound { why: Why::Failed | Why::Denied, error }) => Err(error),
            Err(_) => Ok(None),
        }
    }
}
