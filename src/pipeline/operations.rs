//! Counts the calls to the handler, by type and operation.

use std::{collections::BTreeMap, time::Duration};

use super::Pipeline;
use crate::{handler::Call, value::Text};

/// By type and operation. Only declared types are keys, so no caller can make this grow.
pub type Tallies = BTreeMap<(Text, &'static str), Tally>;

/// The calls of one operation on one type.
#[derive(Clone, Default)]
pub struct Tally {
    /// How many have ended.
    pub calls: u64,
    /// How many of those failed.
    pub errors: u64,
    /// The time that they took in all.
    pub seconds: f64,
    /// Their HTTP requests, by the response's status, if there was one.
    pub statuses: BTreeMap<Option<u16>, u64>,
}

impl Pipeline {
    pub(super) fn count(&self, call: &Call, took: Duration, has_failed: bool) {
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry((call.params.type_name.clone(), call.method.name())).or_default();
        tally.calls += 1;
        tally.errors += u64::from(has_failed);
        tally.seconds += took.as_secs_f64();
        for status in call.context.statuses.lock().drain(..) {
            *tally.statuses.entry(status).or_default() += 1;
        }
    }

    /// The calls that its handler has had.
    pub fn tallies(&self) -> Tallies {
        self.tallies.lock().clone()
    }
}
