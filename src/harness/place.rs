//! Where in a schema a part of a value lies.

use crate::{
    schema::{Attribute, Shape},
    value::Value,
};

/// A shape, with what the attributes around it say.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// What the schema has here. It is `any` wherever the schema has nothing to say.
    pub shape: &'a Shape,
    /// The innermost attribute.
    pub attribute: Option<&'a Attribute>,
    /// Whether any attribute around it is sensitive or write-only.
    pub is_secret: bool,
    /// Whether any attribute around it is computed.
    pub is_computed: bool,
}

impl<'a> Place<'a> {
    /// A whole value of `shape`.
    pub fn root(shape: &'a Shape) -> Place<'a> {
        Place { shape, attribute: None, is_secret: false, is_computed: false }
    }

    /// The place of the child at `index` of `value`, which need not fit the shape exactly.
    pub fn child(self, value: &Value, index: usize) -> Place<'a> {
        let (Shape::Object(block), Some(fields)) = (self.shape, value.fields()) else {
            // State from an older schema may hold an object in a list, or the reverse.
            let shape = match self.shape {
                Shape::Object(_) => self.shape,
                other => other.child(index),
            };
            return Place { shape, ..self };
        };
        // Flat state has keys like `passwords.0`.
        let name = &fields.names()[index];
        let flat = || block.attribute(name.split('.').next()?).filter(|a| a.is_secret());
        match block.attribute(name).or_else(flat) {
            Some(attribute) => Place {
                shape: &attribute.shape,
                attribute: Some(attribute),
                is_secret: self.is_secret || attribute.is_secret(),
                is_computed: self.is_computed || attribute.computed,
            },
            None => Place { shape: &Shape::Any, ..self },
        }
    }

    /// The innermost attribute's name.
    pub fn name(self) -> &'a str {
        self.attribute.map_or("", |attribute| &attribute.name)
    }
}
