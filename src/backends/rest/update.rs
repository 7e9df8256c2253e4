//! Updating. It changes at the API only what the plan showed, and all of that.

use std::time::Duration;

use super::{
    bindings::Result,
    change::{Change, Progress},
    declared::Request,
    gone::A_MOMENT,
    identity::{is_respelled, is_same},
    judge::NotFound,
    object::{amend, given, part, with_part},
    read::Remote,
    transport::sleep,
    wait::Polling,
};
use crate::{
    handler::{Answer, Cause, HandlerError, Method},
    schema::{Attribute, Shape},
    value::{Path, Text, Value},
};

/// How long a change may take to show, when the API's own answer has the old value.
pub const AFTER_A_REFUSAL: Duration = Duration::from_secs(1);

impl<'a> Change<'a> {
    pub async fn update(&mut self) -> Result<Answer> {
        let (block, changed) = (self.object.block, &self.object.call.params.changed);
        let changed = changed.as_deref().unwrap_or_default();
        let is_fixed = |name: &Text| block.attribute(name).is_some_and(|a| a.replace);
        if !changed.is_empty() && changed.iter().all(is_fixed) {
            return self.finish().await;
        }
        self.object.check_planned_address()?;
        self.prepare_rename().await?;
        if let Err(failure) = self.send_all().await {
            // A rename may have been done, and the old name in state would then read as gone.
            if failure.cause == Cause::NoAnswer || self.progress != Progress::NotStarted {
                (self.progress, self.latest) = (Progress::Accepted, self.object.nothing());
                _ = self.follow_rename(&self.object.nothing(), false).await;
            }
            return Err(failure);
        }
        self.follow_rename(&self.object.nothing(), true).await?;
        self.confirm_changes().await?;
        self.finish().await
    }

    /// Whether `request` is due. One with `only` and no `when` is for a change of those attributes.
    pub fn has_news_for(&self, request: &Request) -> bool {
        self.object.operation != Method::Update
            || request.only.is_none()
            || request.when.is_some()
            || self.object.changed().any(|own| request.takes(&own.name))
    }

    /// Reads the object before `request` of an update, if that needs it and it isn't at hand.
    pub async fn read_for(&mut self, request: &Request) -> Result<()> {
        let object = &self.object;
        if object.operation != Method::Update
            || self.remote.is_some()
            || !object.declared.has_read()
        {
            return Ok(());
        }
        let is_collection = |own: &Attribute| {
            !matches!(own.shape, Shape::Bool | Shape::Number(_) | Shape::String)
                || own.custom_type().is_some()
        };
        let is_needed = match object.call.method {
            Method::Create => request.uses(&["current"]),
            _ => {
                request.uses(&["fields", "current", "patch"])
                    || (request.uses(&["changes"]) && object.changed().any(is_collection))
                    || (self.progress == Progress::NotStarted
                        && object.declared.has_id_beside_address())
            }
        };
        if is_needed {
            self.read_before().await?;
        }
        Ok(())
    }

    /// Reads the object that is about to be changed.
    pub async fn read_before(&mut self) -> std::result::Result<(), NotFound> {
        let object = &self.object;
        let timeout = match object.call.method {
            Method::Create => object.declared.appears_within(),
            _ => A_MOMENT,
        };
        let mut remote = object.look_up_within(&object.known, timeout).await?;
        // The read may be older than the state, and its values would then undo the last apply.
        if !self.news_in(&remote).is_empty() && sleep(&object.call.context, A_MOMENT).await {
            remote = object.look_up(&object.known).await?;
        }
        self.use_read(remote);
        Ok(())
    }

    /// The attributes that `remote` is the first to show as changed by someone else.
    fn news_in(&self, remote: &Remote) -> Vec<Text> {
        let (object, mut names) = (&self.object, self.object.drifted(remote));
        names.retain(|name| {
            let is_our_work = self.progress != Progress::NotStarted
                && object.block.attribute(name).is_some_and(|own| object.is_changed(own));
            !is_our_work && !self.drifted.iter().any(|drifted| drifted.0 == *name)
        });
        names
    }

    /// Makes `remote` what the next request is built from.
    pub fn use_read(&mut self, remote: Remote<'a>) {
        let news = self.news_in(&remote);
        self.drifted.extend(news.into_iter().map(|name| (name, Value::UNKNOWN)));
        let object = &mut self.object;
        object.known = object.with_address_of(&object.known, &remote.answer);
        self.remote = Some(remote);
    }

    /// After a conflict, whether the object is no longer as it was read.
    pub async fn has_changed_again(&mut self) -> bool {
        let Some(before) = self.remote.take() else { return false };
        self.read_before().await.is_ok()
            && self.remote.as_ref().is_some_and(|now| now.json != before.json)
    }

    /// The object, less the computed IDs that the plan lets this update change.
    pub fn without_planned_ids(&self) -> Value {
        let object = &self.object;
        let is_open = |id: &&Vec<Text>| {
            object.call.method == Method::Update
                && part(&object.planned, id).is_unknown()
                && part(&self.answered, id).is_unknown()
                && !object.declared.address.contains(id)
        };
        let open = object.declared.ids.iter().filter(is_open);
        open.fold(object.known.clone(), |ours, id| with_part(&ours, id, &Value::UNKNOWN))
    }

    /// `object`, with the computed IDs of `other`, less those that the plan lets change.
    pub fn with_ids_of(&self, object: &Value, other: &Value) -> Value {
        self.object.declared.ids.iter().fold(object.clone(), |object, id| {
            let is_open = part(&self.object.planned, id).is_unknown();
            if is_open { object } else { with_part(&object, id, part(other, id)) }
        })
    }

    /// Makes sure that the API has each change: by the last answer, or else by a read.
    pub async fn confirm_changes(&mut self) -> Result<()> {
        let object = &self.object;
        if !object.declared.has_read() || self.progress == Progress::NotStarted {
            return Ok(());
        }
        let is_told = |own: &Attribute| given(&self.latest, &own.name).is_some();
        let is_told =
            object.changed().filter(|own| object.declared.mapping.is_readable(own)).all(is_told);
        let is_refused = is_told && self.ignored(&self.latest).is_some();
        if is_told && !is_refused && !self.is_unconfirmed {
            return Ok(());
        }
        let timeout = object.declared.appears_within();
        let mut polling =
            Polling::within(if is_refused { timeout.min(AFTER_A_REFUSAL) } else { timeout });
        loop {
            let remote = match self.remote.take() {
                Some(remote) => remote,
                None => self.object.look_up_within(&self.without_planned_ids(), timeout).await?,
            };
            let ignored = self.ignored(&remote.answer);
            if ignored.is_some() && polling.goes_on(&self.object.call.context).await {
                continue;
            }
            let Some(attribute) = ignored else {
                self.take_read(remote);
                return Ok(());
            };
            // An earlier answer may only have echoed the request.
            let [_, read] = self.object.refresh(&self.object.prior, &remote.answer);
            self.take(&amend(self.object.block, &remote.answer, |own| {
                read.get(&own.name).filter(|_| self.object.is_changed(own)).cloned()
            }));
            return Err(self.not_changed(attribute));
        }
    }

    /// An attribute whose planned change the object lacks, if `answer` is a read of it.
    fn ignored(&self, answer: &Value) -> Option<&'a Attribute> {
        let object = &self.object;
        let expected = amend(object.block, &object.planned, |own| {
            let drifted = self.drifted.iter().find(|drifted| drifted.0 == own.name);
            drifted.map(|drifted| drifted.1.clone()).filter(|sent| !sent.is_unknown())
        });
        let [expected, read] = object.refresh(&expected, answer);
        let [prior, as_before] = object.refresh(&object.prior, answer);
        let mut attributes = object.block.attributes().iter().enumerate();
        let found = attributes.find(|&(index, own)| {
            let (ours, theirs) = (expected.child(index), read.child(index));
            object.is_changed(own)
                && object.declared.mapping.is_readable(own)
                && !object.is_only_in_url(&own.name)
                && !is_same(own, ours, theirs)
                && !is_respelled(own, ours, theirs)
                && (self.is_unconfirmed
                    || has_old_part([prior.child(index), as_before.child(index), ours, theirs]))
        });
        found.map(|(_, attribute)| attribute)
    }

    fn not_changed(&self, attribute: &Attribute) -> HandlerError {
        let name = &attribute.name;
        let remedy = match self.object.planned.get(name).is_some_and(Value::is_null) {
            true => "If the API ignores null, give the attribute a default.",
            false => {
                "If the API can't change it, mark it with replace. If it never gives it back, mark \
                 it with unreadable, and if it adds to it, with ignore_added. If the change takes \
                 time, add a wait block."
            }
        };
        let message = format!("{} was accepted, but {name} did not change", self.last_request);
        let detail = format!("The object is stored as the API has it. {remedy}");
        HandlerError {
            path: Path::attribute(name.clone()),
            ..HandlerError::new(Cause::Reported, message, detail)
        }
    }
}

/// Whether a part that the plan changes is still as it was. The API's value is given twice: as a
/// refresh of the state would have it, and as one of the plan would.
fn has_old_part([prior, as_before, planned, read]: [&Value; 4]) -> bool {
    if planned == read || planned == prior || planned.is_unknown() {
        return false;
    }
    let parts = [prior, planned].into_iter().filter_map(Value::fields);
    prior == as_before
        || parts.flat_map(|fields| fields.names().iter()).any(|name| {
            has_old_part(
                [prior, as_before, planned, read].map(|all| all.get(name).unwrap_or(&Value::Null)),
            )
        })
}
