//! Gives a value the spelling of an older one, wherever its attribute says that they mean the same.
//!
//! This is for the values of another's provider. Unlike a plan or a reconciled answer, the result
//! differs from what was given only in attributes that have such a rule.

use super::{
    children::{Partners, answers_in_order, invert, match_children},
    comparison::Comparison,
    cursor::SchemaCursor,
    reconcile::{AnswerSource, reconcile_part},
};
use crate::{
    schema::{Block, Contains, Shape, Syntax},
    value::{Text, Value},
};

const RULES: Contains = Contains::SEMANTIC_EQUALITY.union(Contains::IGNORE_ADDED);

/// Where a value comes from, which decides what an engine allows in its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A configuration, beside the prior state or its plan.
    Config,
    /// A plan, beside the prior state.
    Plan,
    /// The result of a read or an apply, beside the prior state or the plan.
    Answer,
}

/// An object after [`respell`].
pub struct Respelled {
    /// The object.
    pub value: Value,
    /// The dotted path of the attribute at each place that changed.
    pub changed: Vec<String>,
}

/// `new`, with each part that means the same as in `old` spelled as it is there.
pub fn respell(block: &Block, origin: Origin, new: &Value, old: &Value) -> Respelled {
    let mut walk = Walk { origin, path: Vec::new(), changed: Vec::new() };
    Respelled { value: walk.object(block, new, old), changed: walk.changed }
}

struct Walk {
    origin: Origin,
    path: Vec<Text>,
    changed: Vec<String>,
}

impl Walk {
    fn note_change(&mut self) {
        self.changed.push(self.path.join("."));
    }

    fn object(&mut self, block: &Block, new: &Value, old: &Value) -> Value {
        new.map_children(|index, child| {
            let attribute = &block.attributes()[index];
            if !attribute.contains(RULES) {
                return child.clone();
            }
            self.path.push(attribute.name.clone());
            let value = self.attribute(SchemaCursor::of(attribute), child, old.child(index));
            self.path.pop();
            value
        })
    }

    fn attribute(&mut self, cursor: SchemaCursor, given: &Value, old: &Value) -> Value {
        let (options, noted) = (cursor.attribute.options(), self.changed.len());
        let drops = self.origin == Origin::Answer
            && options.ignore_added.is_some()
            && !options.inherits_ignore_added;
        let new = if drops {
            reconcile_part(cursor, given, old, AnswerSource::Read)
        } else {
            given.clone()
        };
        if new != *given {
            self.note_change();
        }
        let value = self.value(cursor, &new, old);
        // An engine takes a value with a plain type only whole: as configured, or as stored.
        let is_mixed = self.origin != Origin::Answer
            && cursor.attribute.syntax == Syntax::Typed
            && value != *old;
        // Two elements of a set may have become one.
        if is_mixed || value.children().len() != new.children().len() {
            self.changed.truncate(noted);
            return given.clone();
        }
        value
    }

    fn value(&mut self, cursor: SchemaCursor, new: &Value, old: &Value) -> Value {
        let is_settled = |value: &Value| value.is_null() || value.is_unknown();
        if new == old || is_settled(new) || is_settled(old) {
            return new.clone();
        }
        match cursor.shape {
            Shape::Bool | Shape::Number(_) | Shape::String | Shape::Any => {
                if !Comparison::SAME.matches(cursor, new, old) {
                    return new.clone();
                }
                self.note_change();
                old.clone()
            }
            Shape::Object(block) => self.object(block, new, old),
            Shape::List(_) | Shape::Set(_) | Shape::Map(_) | Shape::Tuple(_) => {
                self.elements(cursor, new, old)
            }
        }
    }

    fn elements(&mut self, cursor: SchemaCursor, new: &Value, old: &Value) -> Value {
        let (news, olds) = (new.children(), old.children());
        let strict =
            if self.origin == Origin::Config { Comparison::UNCHANGED } else { Comparison::KEPT };
        if cursor.is_multiset() && news.len() == olds.len() {
            let partners = self.oriented(new, old, |left, right| {
                strict.pair(cursor.child(0), left.children(), right.children())
            });
            if partners.iter().all(Option::is_some) && !partners.is_sorted() {
                self.note_change();
                let mut order: Vec<usize> = (0..news.len()).collect();
                order.sort_by_key(|&index| partners[index]);
                let moved = order
                    .iter()
                    .zip(olds)
                    .map(|(&index, old)| self.value(cursor.child(0), &news[index], old));
                return new.with_children(moved);
            }
        }
        // An engine holds a planned list to the stored one index by index.
        let is_by_index = matches!(cursor.shape, Shape::List(_))
            && (self.origin != Origin::Answer || answers_in_order(cursor, new, old));
        if is_by_index {
            return new.map_children(|index, element| {
                self.value(cursor.child(index), element, old.child(index))
            });
        }
        // The older SDK stores zeros and empty collections for what is not set.
        let lenient =
            Comparison { null_is_empty: true, zero_is_unset: true, settable_only: true, ..strict };
        let partners = self.oriented(new, old, |left, right| {
            match_children(cursor, left, right, &[strict, lenient])
        });
        new.map_children(|index, element| match partners[index] {
            Some(partner) => self.value(cursor.child(index), element, &olds[partner]),
            None => element.clone(),
        })
    }

    /// The partners in `old` of the children of `new`. A comparison forgives what its left side
    /// leaves unset, so `pair` is given the plan on the left where `new` is an answer.
    fn oriented(
        &self,
        new: &Value,
        old: &Value,
        pair: impl Fn(&Value, &Value) -> Partners,
    ) -> Partners {
        match self.origin {
            Origin::Answer => invert(pair(old, new), new.children().len()),
            Origin::Config | Origin::Plan => pair(new, old),
        }
    }
}

/// `planned`, with each multiset of nested attributes in its configured order, unless it is wholly as
/// stored. An engine holds any other such list to the configuration, index by index.
pub fn restore_order(block: &Block, planned: &Value, config: &Value, prior: &Value) -> Value {
    planned.map_children(|index, child| {
        let cursor = SchemaCursor::of(&block.attributes()[index]);
        in_configured_order(cursor, child, config.child(index), Some(prior.child(index)))
    })
}

/// There is no `prior` inside an element that has moved.
fn in_configured_order(
    cursor: SchemaCursor,
    planned: &Value,
    config: &Value,
    mut prior: Option<&Value>,
) -> Value {
    let has_nothing_to_order = |value: &Value| value.is_null() || value.is_unknown();
    if prior == Some(planned) || has_nothing_to_order(planned) || has_nothing_to_order(config) {
        return planned.clone();
    }
    if cursor.attribute.syntax == Syntax::Typed {
        // A stored spelling is allowed only at its stored index.
        return if prior.is_some() { planned } else { config }.clone();
    }
    let (configs, plans) = (config.children(), planned.children());
    if configs.len() != plans.len() || matches!(cursor.shape, Shape::Set(_)) {
        return planned.clone();
    }
    let mut order: Vec<usize> = (0..plans.len()).collect();
    if cursor.is_multiset() {
        let partners = Comparison::UNCHANGED.pair(cursor.child(0), configs, plans);
        if partners.iter().all(Option::is_some) && !partners.is_sorted() {
            (order, prior) = (partners.into_iter().flatten().collect(), None);
        }
    }
    planned.map_children(|index, _| {
        let stored = prior.map(|prior| prior.counterpart(planned, index));
        in_configured_order(cursor.child(index), &plans[order[index]], &configs[index], stored)
    })
}
