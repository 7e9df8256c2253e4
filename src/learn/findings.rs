//! What the trials of one type have shown, before it is enough for a key.

use std::collections::{BTreeMap, BTreeSet};

use super::members::Names;
use crate::{
    harness::conformance::Pin,
    value::{Text, Value},
};

/// What the trials of one member have shown.
#[derive(Clone, Default)]
pub struct Finding {
    /// The values that settled after a create, and after an update.
    pub created: Vec<Pin>,
    pub updated: Vec<Pin>,
    pub is_readable: bool,
    pub was_tried: bool,
    /// The API accepted a value, and a read showed the old one.
    pub was_ignored: bool,
    /// It took an update only on a full object.
    pub needs_others: bool,
    /// Removing it from the configuration leaves it as it is.
    pub sticks: bool,
    /// The value that it started with, if sending that undoes a change.
    pub reset: Option<Value>,
    /// It changes other members, or they change it.
    pub is_entangled: bool,
    /// Values that did not show, each with the object's JSON afterwards.
    pub unshown: Vec<(Value, Value)>,
}

impl Finding {
    pub fn values(&self) -> &[Pin] {
        if self.updated.is_empty() { &self.created } else { &self.updated }
    }
}

#[derive(Default)]
pub struct Findings {
    pub members: BTreeMap<Names, Finding>,
    /// For each stable attribute that an update has changed, the members that were updated.
    pub unstable: BTreeMap<Names, BTreeSet<Names>>,
    /// For each top-level attribute that has had a value, whether every update has kept that.
    pub survives_updates: BTreeMap<Text, bool>,
    pub was_update_accepted: bool,
    /// The least object has passed a whole life.
    pub has_lived: bool,
    /// The members whose changes were refused, by the gist of the complaint.
    pub refusals: BTreeMap<String, BTreeSet<Names>>,
    pub update_repairs: usize,
    pub has_waited: bool,
}
