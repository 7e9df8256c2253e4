//! The attributes of one object.

use std::sync::OnceLock;

use super::{Attribute, Contains, Shape, Validation};
use crate::{
    coerce::Constraint,
    value::{Fields, Names, Path, Step, Text, Type, Value},
};

/// The attributes and nested blocks of an object, sorted by name, as the object's values are.
#[derive(Clone, Debug, Default)]
pub struct Block {
    attributes: Vec<Attribute>,
    contents: Contains,
    /// Groups of attribute names, of which users set exactly one each.
    pub exactly_one_of: Vec<Vec<Text>>,
    /// Groups of attribute names, of which users set at least one each.
    pub at_least_one_of: Vec<Vec<Text>>,
    /// The rules that an object must keep.
    pub validations: Vec<Validation>,
    // Most types of a large provider are never used in a run, so these are made on demand.
    names: OnceLock<Names>,
    constraint: OnceLock<Constraint>,
    pub(super) implied_type: OnceLock<Type>,
}

impl Block {
    /// Takes attributes in any order. Faults in them are for `ProviderSchema::check` to find.
    pub fn new(mut attributes: Vec<Attribute>) -> Block {
        attributes.iter_mut().for_each(Attribute::complete);
        attributes.sort_by(|a, b| a.name.cmp(&b.name));
        attributes.shrink_to_fit();
        let contents =
            attributes.iter().fold(Contains::empty(), |all, attribute| all | attribute.contents);
        Block { attributes, contents, ..Block::default() }
    }

    /// The same block around other attributes.
    pub fn with_attributes(&self, attributes: Vec<Attribute>) -> Block {
        Block {
            exactly_one_of: self.exactly_one_of.clone(),
            at_least_one_of: self.at_least_one_of.clone(),
            validations: self.validations.clone(),
            ..Block::new(attributes)
        }
    }

    /// The same block, after `change` has had each of its attributes.
    pub fn map_attributes(&self, change: impl FnMut(&mut Attribute)) -> Block {
        let mut attributes = self.attributes.clone();
        attributes.iter_mut().for_each(change);
        self.with_attributes(attributes)
    }

    /// The attributes and nested blocks.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    /// The index of the attribute called `name`.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.attributes.binary_search_by(|attribute| attribute.name.as_str().cmp(name)).ok()
    }

    /// The attribute called `name`.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.get(self.position(name)?)
    }

    /// What any attribute has, at any depth.
    pub fn contents(&self) -> Contains {
        self.contents
    }

    /// Whether it has any of `wanted`, at any depth.
    pub fn contains(&self, wanted: Contains) -> bool {
        self.contents().intersects(wanted)
    }

    /// The attributes' names.
    pub fn names(&self) -> &Names {
        let names = || self.attributes.iter().map(|attribute| attribute.name.clone()).collect();
        self.names.get_or_init(|| Names::from_sorted(names()))
    }

    /// What an object of this block is converted to.
    pub fn constraint(&self) -> &Constraint {
        let members = || self.attributes.iter().map(Attribute::member).collect();
        self.constraint.get_or_init(|| Constraint::Object(self.names().clone(), members()))
    }

    /// An object of this block, with the value that `value_of` gives each attribute and its index.
    pub fn object(&self, mut value_of: impl FnMut(usize, &Attribute) -> Value) -> Value {
        let values = self.attributes.iter().enumerate().map(|(index, a)| value_of(index, a));
        Value::Object(Fields::new(self.names().clone(), values))
    }

    /// An object of this block, with the members of `other` that have the same names.
    pub fn pick(&self, other: &Value) -> Value {
        self.object(|_, attribute| other.get(&attribute.name).cloned().unwrap_or_default())
    }

    /// The object that an empty configuration gives.
    pub fn absent(&self) -> Value {
        self.object(|_, attribute| attribute.absent())
    }

    /// Each step of `path` that the schema explains, with the attribute that it lies in and the
    /// shape that it leaves. Names become attributes or keys, as the schema has them.
    pub fn follow<'a>(&'a self, path: &Path) -> Vec<(Step, &'a Attribute, Option<&'a Shape>)> {
        let mut followed: Vec<(Step, &Attribute, Option<&Shape>)> = Vec::new();
        let mut here: Option<&Shape> = None;
        for step in path.steps() {
            let block = match here {
                Some(Shape::Object(block)) => Some(&**block),
                other => other.is_none().then_some(self),
            };
            let (step, attribute, next) = match (step, block, here, followed.last()) {
                (Step::Attribute(name) | Step::Key(name), Some(block), ..) => {
                    let Some(attribute) = block.attribute(name) else { break };
                    (Step::Attribute(name.clone()), attribute, &attribute.shape)
                }
                (
                    Step::Attribute(key) | Step::Key(key),
                    _,
                    Some(Shape::Map(element)),
                    Some(last),
                ) => (Step::Key(key.clone()), last.1, &**element),
                (
                    Step::Index(index),
                    _,
                    Some(shape @ (Shape::List(_) | Shape::Set(_) | Shape::Tuple(_))),
                    Some(last),
                ) => (step.clone(), last.1, shape.child(*index)),
                _ => break,
            };
            followed.push((step, attribute, here));
            here = Some(next);
        }
        followed
    }
}
