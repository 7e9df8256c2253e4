//! Holds the result of a data source to its configuration.
//!
//! When an engine reads one during apply, others were planned with its configured values already.

use super::{
    comparison::Comparison,
    cursor::SchemaCursor,
    defaults::{default_if_null, rewrite},
    pairing,
};
use crate::{
    schema::{Attribute, Block, Contains, Shape},
    value::{MAX_FAULTS, PathRef, Value, ValueError},
};

/// `state` with every value that `config` sets, and the places where the two disagreed.
pub fn keep_configured(block: &Block, config: &Value, state: &Value) -> (Value, Vec<ValueError>) {
    let mut keeper = Keeper::default();
    let kept = keeper.object(block, config, state, &PathRef::Root);
    keeper.disagreements.truncate(MAX_FAULTS);
    (kept, keeper.disagreements)
}

#[derive(Default)]
struct Keeper {
    disagreements: Vec<ValueError>,
}

impl Keeper {
    fn object(&mut self, block: &Block, config: &Value, state: &Value, at: &PathRef) -> Value {
        state.map_children(|index, value| {
            let attribute = &block.attributes()[index];
            let at = PathRef::Attribute(at, &attribute.name);
            self.attribute(attribute, config.child(index), value, &at)
        })
    }

    fn attribute(
        &mut self,
        attribute: &Attribute,
        config: &Value,
        state: &Value,
        at: &PathRef,
    ) -> Value {
        if config == state || (config.is_null() && attribute.computed) {
            return state.clone();
        }
        if config.is_null() || (attribute.is_block() && config.is_absent()) {
            let problem = "the configuration leaves this out but the answer has {}, which fails a run \
                that reads it during apply; make it a computed attribute, or leave it out of the answer";
            self.disagreements.push(ValueError::new(at, problem).showing(state));
            return state.clone();
        }
        self.value(SchemaCursor::of(attribute), config, state, at)
    }

    fn value(
        &mut self,
        cursor: SchemaCursor,
        config: &Value,
        state: &Value,
        at: &PathRef,
    ) -> Value {
        if cursor.attribute.members().is_none() || config.is_null() || state.is_null() {
            return self.configured(cursor, config, state, at);
        }
        let (configs, states) = (config.children(), state.children());
        let partners = match (cursor.shape, config.fields()) {
            (Shape::Object(block), _) => return self.object(block, config, state, at),
            (_, Some(fields)) => {
                fields.names().iter().map(|name| state.fields()?.names().position(name)).collect()
            }
            _ => pair_elements(cursor, configs, states),
        };
        if states.len() > partners.iter().flatten().count().max(configs.len()) {
            self.note(config, state, at);
        }
        config.map_children(|index, element| {
            let answered = partners[index].map_or(&Value::Null, |partner| &states[partner]);
            self.value(cursor.child(index), element, answered, &at.child(config, index))
        })
    }

    fn configured(
        &mut self,
        cursor: SchemaCursor,
        config: &Value,
        state: &Value,
        at: &PathRef,
    ) -> Value {
        let filled = rewrite(cursor.shape, config, Contains::DEFAULT, &default_if_null);
        if filled != *state {
            self.note(config, state, at);
        }
        filled
    }

    fn note(&mut self, config: &Value, state: &Value, at: &PathRef) {
        let problem = "the configuration has {} but the answer has {}, so the configured value was \
            kept; leave it out of the answer, or give it a custom_type if the remote only respells it";
        self.disagreements.push(ValueError::new(at, problem).showing(config).showing(state));
    }
}

/// For each configured element of a list or set, the index of the answer to it.
fn pair_elements(cursor: SchemaCursor, configs: &[Value], states: &[Value]) -> Vec<Option<usize>> {
    let key = cursor.key();
    if configs.len() == states.len()
        && (configs.len() == 1 || (!cursor.is_unordered() && key.is_empty()))
    {
        return (0..configs.len()).map(Some).collect();
    }
    let filled_in = Comparison { unfilled_matches_any: true, ..Comparison::SAME };
    let mut partners = vec![None; configs.len()];
    let asked = pairing::pair(cursor.child(0), &key, states, configs, &[filled_in]);
    for (answered, configured) in asked.into_iter().enumerate() {
        if let Some(configured) = configured {
            partners[configured] = Some(answered);
        }
    }
    partners
}
