//! The pins of one type, once the objects that they refer to exist.

use std::collections::BTreeMap;

use crate::{
    schema::{Block, Shape},
    value::Value,
};

/// What is pinned in an object, by the index of the attribute.
#[derive(Default)]
pub struct Pinned(BTreeMap<usize, Held>);

enum Held {
    /// The whole attribute has one of these values.
    OneOf(Vec<Value>),
    /// These hold for every object in the attribute.
    Inside(Pinned),
}

impl Pinned {
    /// No pins.
    pub const NONE: &Pinned = &Pinned(BTreeMap::new());

    /// Holds the attribute that the indexes in `path` lead to. A pin on what is around it wins.
    pub fn hold(&mut self, path: &[usize], choices: Vec<Value>) {
        match path {
            [] => {}
            [index] => _ = self.0.insert(*index, Held::OneOf(choices)),
            [index, rest @ ..] => {
                let held = self.0.entry(*index).or_insert(Held::Inside(Pinned::default()));
                if let Held::Inside(inner) = held {
                    inner.hold(rest, choices);
                }
            }
        }
    }

    /// The values that the attribute at `index` may have, if it is pinned whole.
    pub fn choices(&self, index: usize) -> Option<&[Value]> {
        match self.0.get(&index)? {
            Held::OneOf(choices) => Some(choices),
            Held::Inside(_) => None,
        }
    }

    /// The pins for the objects in the attribute at `index`.
    pub fn inside(&self, index: usize) -> &Pinned {
        match self.0.get(&index) {
            Some(Held::Inside(inner)) => inner,
            _ => Pinned::NONE,
        }
    }

    /// The attributes that are pinned, wholly or in part.
    pub fn indexes(&self) -> Vec<usize> {
        self.0.keys().copied().collect()
    }

    /// Whether an object of `block` keeps to the pins.
    pub fn allows(&self, block: &Block, object: &Value) -> bool {
        self.0.iter().all(|(&index, held)| match held {
            Held::OneOf(choices) => choices.contains(object.child(index)),
            Held::Inside(inner) => {
                inner.allows_all(&block.attributes()[index].shape, object.child(index))
            }
        })
    }

    fn allows_all(&self, shape: &Shape, value: &Value) -> bool {
        match shape {
            Shape::Object(block) => value.is_null() || self.allows(block, value),
            _ => value.children().iter().all(|element| self.allows_all(shape.child(0), element)),
        }
    }
}
