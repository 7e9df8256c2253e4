//! Has mutations whose `lock` gives the same text take turns.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{
    handler::{CallContext, Cause, HandlerError},
    schema::Schema,
    value::{PathRef, Text, Value, ValueError, json},
};

/// The locks that are held or waited for, by their text.
#[derive(Default)]
pub(super) struct Locks(parking_lot::Mutex<HashMap<Text, Weak<Mutex<()>>>>);

/// The text of the lock that a mutation of `object` takes, if it takes one.
pub(super) fn lock_of(
    schema: &Schema,
    object: &Value,
    settings: &Value,
) -> Result<Option<Text>, ValueError> {
    let Some(formula) = &schema.lock else { return Ok(None) };
    let lock =
        formula.call(&[object, settings]).map_err(|error| error.of("lock", &PathRef::Root))?;
    Ok(match lock.bare() {
        nothing if nothing.is_null() || !nothing.is_wholly_known() => None,
        Value::String(text) => Some(text.clone()),
        other => Some(json::to_string(other).into()),
    })
}

impl Locks {
    /// Waits for the lock called `name`, if there is one. It is held until the result is dropped.
    pub async fn take(
        &self,
        name: Option<Text>,
        context: &CallContext,
    ) -> Result<Option<OwnedMutexGuard<()>>, HandlerError> {
        let Some(name) = name else { return Ok(None) };
        let held = context.while_wanted(self.named(name).lock_owned()).await;
        let stopped = "the run was stopped while this waited for its lock";
        held.map(Some).ok_or_else(|| HandlerError::new(Cause::NotSent, stopped, ""))
    }

    fn named(&self, name: Text) -> Arc<Mutex<()>> {
        let mut locks = self.0.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&name).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(name, Arc::downgrade(&lock));
        lock
    }
}
