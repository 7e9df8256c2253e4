//! A place in a schema, for walks that go through a value and its schema together.

use crate::{
    schema::{Attribute, Block, Contains, CustomType, Shape},
    value::{MAX_FAULTS, PathRef, Value, ValueError},
};

/// A part of an attribute's value: the whole of it, or an element at any depth.
#[derive(Clone, Copy)]
pub struct SchemaCursor<'a> {
    /// The nearest attribute. Its custom type and validators hold for the leaves here.
    pub attribute: &'a Attribute,
    pub shape: &'a Shape,
}

impl<'a> SchemaCursor<'a> {
    pub fn of(attribute: &'a Attribute) -> SchemaCursor<'a> {
        SchemaCursor { attribute, shape: &attribute.shape }
    }

    /// The place of the value's child at `index`.
    pub fn child(self, index: usize) -> SchemaCursor<'a> {
        match self.shape {
            Shape::Object(block) => SchemaCursor::of(&block.attributes()[index]),
            other => SchemaCursor { shape: other.child(index), ..self },
        }
    }

    /// Whether this is the attribute's whole value.
    pub fn is_whole(self) -> bool {
        std::ptr::eq(self.shape, &self.attribute.shape)
    }

    pub fn is_multiset(self) -> bool {
        self.is_whole() && self.attribute.custom_type() == Some(CustomType::Multiset)
    }

    /// Whether the order of the elements here means nothing.
    pub fn is_unordered(self) -> bool {
        matches!(self.shape, Shape::Set(_)) || self.is_multiset()
    }

    /// Whether an element here is known by its index alone.
    pub fn is_positional(self) -> bool {
        !self.is_unordered() && self.key().is_empty()
    }

    /// Whether the collection here can have the same element twice.
    pub fn may_have_twins(self) -> bool {
        matches!(self.shape, Shape::List(_)) && self.key().is_empty()
    }

    /// The indexes of the attributes that identify an element here. None means that all do.
    pub fn key(self) -> Vec<usize> {
        let block = self.shape.block().filter(|_| self.is_whole());
        self.attribute.options().key.iter().filter_map(|name| block?.position(name)).collect()
    }
}

/// The first faults that `judge` finds in the parts of `object` whose attribute has `contents`.
///
/// A value of the type `any` is one part.
pub fn find_faults(
    block: &Block,
    object: &Value,
    contents: Contains,
    judge: impl Fn(SchemaCursor, &Value, &PathRef) -> Option<ValueError>,
) -> Vec<ValueError> {
    let mut search = FaultSearch { contents, judge: &judge, faults: Vec::new() };
    for (attribute, value) in block.attributes().iter().zip(object.children()) {
        let at = PathRef::Attribute(&PathRef::Root, &attribute.name);
        search.visit(SchemaCursor::of(attribute), value, &at);
    }
    search.faults
}

struct FaultSearch<'a> {
    contents: Contains,
    judge: &'a dyn Fn(SchemaCursor, &Value, &PathRef) -> Option<ValueError>,
    faults: Vec<ValueError>,
}

impl FaultSearch<'_> {
    fn visit(&mut self, cursor: SchemaCursor, value: &Value, at: &PathRef) {
        if !cursor.attribute.contains(self.contents) || self.faults.len() >= MAX_FAULTS {
            return;
        }
        self.faults.extend((self.judge)(cursor, value, at));
        if !matches!(cursor.shape, Shape::Any) {
            for (index, child) in value.children().iter().enumerate() {
                self.visit(cursor.child(index), child, &at.child(value, index));
            }
        }
    }
}
