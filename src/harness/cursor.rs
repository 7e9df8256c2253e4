//! A cursor into the values of a recorded message, which need not fit today's schema.

use std::sync::LazyLock;

use crate::{
    lifecycle::SchemaCursor,
    schema::{Attribute, Shape, Syntax},
    value::Value,
};

/// A place in a schema, with what the attributes around it say.
#[derive(Clone, Copy)]
pub struct MessageCursor<'a> {
    /// The place. Its shape is `any` wherever the schema has nothing to say.
    pub schema: SchemaCursor<'a>,
    /// Whether any attribute around it is sensitive or write-only.
    pub is_secret: bool,
    /// Whether any attribute around it is computed.
    pub is_computed: bool,
}

impl<'a> MessageCursor<'a> {
    /// A whole value of `shape`, which lies in no attribute.
    pub fn root(shape: &'a Shape) -> MessageCursor<'a> {
        static NAMELESS: LazyLock<Attribute> =
            LazyLock::new(|| Attribute::new("", Shape::Any, Syntax::Typed));
        let schema = SchemaCursor { attribute: &NAMELESS, shape };
        MessageCursor { schema, is_secret: false, is_computed: false }
    }

    /// The child at `index`, as the schema orders them.
    pub fn inner(self, index: usize) -> MessageCursor<'a> {
        let schema = self.schema.child(index);
        MessageCursor {
            schema,
            is_secret: self.is_secret || schema.attribute.is_secret(),
            is_computed: self.is_computed || schema.attribute.computed,
        }
    }

    /// The child at `index` of `value`, whose attributes are found by their names.
    pub fn child(self, value: &Value, index: usize) -> MessageCursor<'a> {
        let Shape::Object(block) = self.schema.shape else { return self.inner(index) };
        // State from an older schema may hold an object in a list.
        let Some(fields) = value.fields() else { return self };
        // Flat state has keys like `passwords.0`.
        let name = &fields.names()[index];
        let flat = || {
            block.position(name.split('.').next()?).filter(|&at| block.attributes()[at].is_secret())
        };
        match block.position(name).or_else(flat) {
            Some(position) => self.inner(position),
            None => {
                MessageCursor { schema: SchemaCursor { shape: &Shape::Any, ..self.schema }, ..self }
            }
        }
    }
}
