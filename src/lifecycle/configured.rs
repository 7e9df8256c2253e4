//! Holds the result of a data source to its configuration.
//!
//! When an engine reads one during apply, others were planned with its configured values already.

use super::{
    children::{answers_in_order, invert, match_children},
    comparison::Comparison,
    cursor::SchemaCursor,
    defaults::with_defaults,
};
use crate::{
    schema::{Block, Shape},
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
            let (config, at) = (config.child(index), PathRef::Attribute(at, &attribute.name));
            if config == value || (config.is_null() && attribute.computed) {
                return value.clone();
            }
            if config.is_null() || (attribute.is_block() && config.is_absent()) {
                let problem = "the configuration leaves this out but the answer has {}, which fails a run \
                    that reads it during apply; make it a computed attribute, or leave it out of the answer";
                self.disagreements.push(ValueError::new(&at, problem).showing(value));
                return value.clone();
            }
            self.value(SchemaCursor::of(attribute), config, value, &at)
        })
    }

    fn value(
        &mut self,
        cursor: SchemaCursor,
        config: &Value,
        state: &Value,
        at: &PathRef,
    ) -> Value {
        if cursor.attribute.members().is_none() || config.is_null() || state.is_null() {
            let filled = with_defaults(cursor.shape, config);
            if filled != *state {
                self.note(config, state, at);
            }
            return filled;
        }
        if let Shape::Object(block) = cursor.shape {
            return self.object(block, config, state, at);
        }
        let (configs, states) = (config.children(), state.children());
        let is_alone = matches!((config.items(), states), (Some([_]), [_]));
        let partners = match is_alone || answers_in_order(cursor, state, config) {
            true => (0..configs.len()).map(Some).collect(),
            false => invert(
                match_children(cursor, state, config, &[Comparison::FILLED_IN]),
                configs.len(),
            ),
        };
        if states.len() > partners.iter().flatten().count().max(configs.len()) {
            self.note(config, state, at);
        }
        config.map_children(|index, element| {
            let answered = partners[index].map_or(&Value::Null, |partner| &states[partner]);
            self.value(cursor.child(index), element, answered, &at.child(config, index))
        })
    }

    fn note(&mut self, config: &Value, state: &Value, at: &PathRef) {
        let problem = "the configuration has {} but the answer has {}, so the configured value was \
            kept; leave it out of the answer, or give it a custom_type if the remote only respells it";
        self.disagreements.push(ValueError::new(at, problem).showing(config).showing(state));
    }
}
