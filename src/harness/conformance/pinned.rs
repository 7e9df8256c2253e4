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

/// `whole`, in each of whose objects the attribute that `path` leads to is `part`.
fn with_part(whole: &Value, path: &[usize], part: &Value) -> Value {
    let Some((wanted, rest)) = path.split_first() else { return part.clone() };
    whole.map_children(|index, child| match whole {
        Value::Object(_) if index == *wanted => with_part(child, rest, part),
        Value::Object(_) => child.clone(),
        _ => with_part(child, path, part),
    })
}

impl Pinned {
    /// No pins.
    pub const NONE: &Pinned = &Pinned(BTreeMap::new());

    /// Holds the attribute that the indexes in `path` lead to. Where what is around it has
    /// choices already, it is held in each of them.
    pub fn hold(&mut self, path: &[usize], choices: Vec<Value>) {
        match path {
            [] => {}
            [index] => _ = self.0.insert(*index, Held::OneOf(choices)),
            [index, rest @ ..] => {
                let held = self.0.entry(*index).or_insert(Held::Inside(Pinned::default()));
                match held {
                    Held::Inside(inner) => inner.hold(rest, choices),
                    Held::OneOf(wholes) => {
                        for (whole, part) in wholes.iter_mut().zip(choices.iter().cycle()) {
                            *whole = with_part(whole, rest, part);
                        }
                    }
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
