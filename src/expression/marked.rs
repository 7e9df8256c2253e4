//! Values that know which of their parts are sensitive.

use std::sync::Arc;

use crate::{
    schema::{Block, Contains, Shape},
    value::{Fields, Names, Text, Value},
};

/// A value, and which of its parts are sensitive.
#[derive(Clone, Default)]
pub struct Marked {
    pub(super) value: Value,
    mark: Mark,
}

#[derive(Clone, Default)]
enum Mark {
    #[default]
    Clear,
    Sensitive,
    /// One for each of the value's children, and not all of them clear.
    Children(Arc<[Mark]>),
}

impl Mark {
    fn of_children(marks: Vec<Mark>) -> Mark {
        let is_clear = marks.iter().all(|mark| matches!(mark, Mark::Clear));
        if is_clear { Mark::Clear } else { Mark::Children(marks.into()) }
    }

    fn by_block(value: &Value, block: &Block) -> Mark {
        let Some(fields) = value.fields().filter(|_| block.contains(Contains::SECRET)) else {
            return Mark::Clear;
        };
        let marks = fields.iter().map(|(name, value)| match block.attribute(name) {
            Some(attribute) if attribute.is_secret() => Mark::Sensitive,
            Some(attribute) => Mark::by_shape(value, &attribute.shape),
            None => Mark::Clear,
        });
        Mark::of_children(marks.collect())
    }

    fn by_shape(value: &Value, shape: &Shape) -> Mark {
        match shape {
            _ if !shape.contains(Contains::SECRET) => Mark::Clear,
            Shape::Object(block) => Mark::by_block(value, block),
            _ => {
                let children = value.children().iter().enumerate();
                let marks = children.map(|(at, child)| Mark::by_shape(child, shape.child(at)));
                Mark::of_children(marks.collect())
            }
        }
    }
}

impl From<Value> for Marked {
    fn from(value: Value) -> Marked {
        Marked { value, mark: Mark::Clear }
    }
}

impl Marked {
    /// A value that is sensitive as a whole, or not at all.
    pub fn new(value: Value, is_sensitive: bool) -> Marked {
        Marked::from(value).sensitive_if(is_sensitive)
    }

    /// An object of `block`, whose sensitive and write-only attributes are marked at every depth.
    pub fn by_block(value: Value, block: &Block) -> Marked {
        Marked { mark: Mark::by_block(&value, block), value }
    }

    /// An object whose members keep their marks. Of a repeated name, the last wins.
    pub fn object(entries: impl IntoIterator<Item = (Text, Marked)>) -> Marked {
        let (names, members) = Names::split(entries.into_iter().collect());
        let (values, marks): (Vec<_>, _) = members.into_iter().map(|m| (m.value, m.mark)).unzip();
        Marked { value: Value::Object(Fields::new(names, values)), mark: Mark::of_children(marks) }
    }

    pub(super) fn list(items: Vec<Marked>) -> Marked {
        let (values, marks): (Vec<_>, _) = items.into_iter().map(|m| (m.value, m.mark)).unzip();
        Marked { value: Value::list(values), mark: Mark::of_children(marks) }
    }

    pub(super) fn sensitive_if(self, is_sensitive: bool) -> Marked {
        if is_sensitive { Marked { mark: Mark::Sensitive, ..self } } else { self }
    }

    /// Whether even its length and its keys are sensitive.
    pub(super) fn is_wholly_sensitive(&self) -> bool {
        matches!(self.mark, Mark::Sensitive)
    }

    /// Whether any part of it is sensitive.
    pub(super) fn has_sensitive(&self) -> bool {
        !matches!(self.mark, Mark::Clear)
    }

    /// The element or attribute at `index`, or null.
    pub(super) fn child(&self, index: usize) -> Marked {
        let mark = match &self.mark {
            Mark::Children(marks) => marks.get(index).cloned().unwrap_or_default(),
            whole => whole.clone(),
        };
        Marked { value: self.value.child(index).clone(), mark }
    }

    pub(super) fn children(&self) -> impl Iterator<Item = Marked> {
        (0..self.value.children().len()).map(|index| self.child(index))
    }
}
