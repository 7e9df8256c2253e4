//! Finds the rules that would fix a provider's planned changes, and writes them as an overlay.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use parking_lot::Mutex;

use super::overlay::KEYS;
use crate::{
    client::schemas::Schemas,
    lifecycle::{Advice, advise},
    schema::{Block, Contains},
    value::{Value, hcl::Section},
};

/// By attribute's path, and then by key: its value.
type Rules = BTreeMap<String, BTreeMap<&'static str, String>>;

/// The rules found for one provider.
pub struct Suggestions {
    schemas: Schemas,
    blocks: Mutex<HashMap<String, Option<Arc<Block>>>>,
    by_type: Mutex<BTreeMap<String, Rules>>,
}

impl Suggestions {
    pub fn new(schemas: Schemas) -> Suggestions {
        Suggestions { schemas, blocks: Mutex::default(), by_type: Mutex::default() }
    }

    /// The attributes of a resource that has no rules.
    pub fn block(&self, type_name: &str) -> Option<Arc<Block>> {
        let decode = || self.schemas.resource(type_name).ok()?.map(Arc::new);
        self.blocks.lock().entry(type_name.into()).or_insert_with(decode).clone()
    }

    /// Tries the habits on each attribute in which a plan differs from the remote's object.
    pub fn consider(&self, type_name: &str, block: &Block, planned: &Value, remote: &Value) {
        let values = planned.children().iter().zip(remote.children());
        for (attribute, (planned, remote)) in block.attributes().iter().zip(values) {
            if planned == remote || !attribute.is_settable() {
                continue;
            }
            let found = advise(attribute, planned, remote);
            // What was added may be someone's change, which `ignore_added` would hide for good.
            let added: Vec<_> =
                found.iter().filter(|advice| advice.habit.key() == "ignore_added").collect();
            let is_offered = |advice: &&Advice| {
                KEYS.contains(&advice.habit.key()) && added.iter().all(|a| a.path != advice.path)
            };
            for Advice { path, habit } in found.iter().filter(is_offered) {
                // Only the engine knows which values come from a sensitive variable.
                let is_secret = attribute.contains(Contains::SECRET) || habit.quotes_a_word();
                let mut by_type = self.by_type.lock();
                let keys =
                    by_type.entry(type_name.into()).or_default().entry(path.join(".")).or_default();
                keys.entry(habit.key()).or_insert_with(|| habit.value(is_secret));
            }
        }
    }

    /// The overlay for the provider at `source`, if any rule was found.
    pub fn overlay(&self, source: &str) -> Option<String> {
        let by_type = self.by_type.lock();
        let without_host = source.split_once('/').map_or(source, |parts| parts.1);
        let mut overlay = Section::named("overlay", without_host);
        for (type_name, attributes) in by_type.iter() {
            let mut resource = Section::named("resource", type_name);
            for (path, keys) in attributes {
                let mut rule = Section::named("attribute", path);
                keys.iter().for_each(|(key, value)| rule.set(key, value));
                resource.inner.push(rule);
            }
            overlay.inner.push(resource);
        }
        (!by_type.is_empty()).then(|| overlay.expanded().trim_end().into())
    }
}
