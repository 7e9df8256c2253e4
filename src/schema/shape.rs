//! The structure of an attribute's value.

use std::sync::{Arc, LazyLock};

use super::{Attribute, Block, Contains};
use crate::{
    coerce::{Constraint, Width},
    value::{Fields, Value},
};

/// A constraint whose objects are blocks, so that one walk serves types, nested attributes and blocks.
#[derive(Clone, Debug, Default)]
pub enum Shape {
    /// `bool`
    Bool,
    /// `number`, or one of its widths.
    Number(Width),
    /// `string`
    String,
    /// `any`
    #[default]
    Any,
    /// A list.
    List(Arc<Shape>),
    /// A set.
    Set(Arc<Shape>),
    /// A map.
    Map(Arc<Shape>),
    /// A tuple. A slice's wider pointer would make every attribute larger.
    Tuple(Arc<Vec<Shape>>),
    /// An object.
    Object(Arc<Block>),
}

/// How many objects a nested attribute or a block holds, and in what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// One, or null.
    Single,
    /// One, never null. Only blocks have it.
    Group,
    /// A list.
    List,
    /// A set.
    Set,
    /// A map.
    Map,
}

impl Nesting {
    /// Every nesting, with its name in a manifest.
    pub const NAMES: [(Nesting, &str); 5] = [
        (Nesting::Single, "single"),
        (Nesting::Group, "group"),
        (Nesting::List, "list"),
        (Nesting::Set, "set"),
        (Nesting::Map, "map"),
    ];

    /// Its name in a manifest.
    pub fn name(self) -> &'static str {
        Nesting::NAMES[self as usize].1
    }
}

impl Shape {
    /// Objects of `block`, held as `nesting` says.
    pub fn nested(nesting: Nesting, block: Block) -> Shape {
        let object = Shape::Object(Arc::new(block));
        match nesting {
            Nesting::Single | Nesting::Group => object,
            Nesting::List => Shape::List(object.into()),
            Nesting::Set => Shape::Set(object.into()),
            Nesting::Map => Shape::Map(object.into()),
        }
    }

    /// The shape as a collection holds it. Most hold strings, and those share one.
    pub fn into_element(self) -> Arc<Shape> {
        static STRING: LazyLock<Arc<Shape>> = LazyLock::new(|| Arc::new(Shape::String));
        if matches!(self, Shape::String) { STRING.clone() } else { Arc::new(self) }
    }

    /// Whether it is a string, a number or a bool.
    pub fn is_primitive(&self) -> bool {
        matches!(self, Shape::Bool | Shape::Number(_) | Shape::String)
    }

    /// The element of a list, set or map.
    pub fn element(&self) -> Option<&Shape> {
        match self {
            Shape::List(element) | Shape::Set(element) | Shape::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The shape inside any number of collections.
    pub fn innermost(&self) -> &Shape {
        self.element().map_or(self, Shape::innermost)
    }

    /// The same collections and tuples, around what `change` makes of each shape that is neither.
    pub fn map_inside(&self, change: &impl Fn(&Shape) -> Shape) -> Shape {
        let inside = |element: &Shape| element.map_inside(change);
        match self {
            Shape::List(element) => Shape::List(inside(element).into_element()),
            Shape::Set(element) => Shape::Set(inside(element).into_element()),
            Shape::Map(element) => Shape::Map(inside(element).into_element()),
            Shape::Tuple(members) => Shape::Tuple(Arc::new(members.iter().map(inside).collect())),
            other => change(other),
        }
    }

    /// The block of an object, or of a collection of objects.
    pub fn block(&self) -> Option<&Arc<Block>> {
        match self.element().unwrap_or(self) {
            Shape::Object(block) => Some(block),
            _ => None,
        }
    }

    /// How it holds its objects, if it has a [`block`](Self::block).
    pub fn nesting(&self) -> Option<Nesting> {
        self.block().map(|_| match self {
            Shape::List(_) => Nesting::List,
            Shape::Set(_) => Nesting::Set,
            Shape::Map(_) => Nesting::Map,
            _ => Nesting::Single,
        })
    }

    /// The shape of a value's child at `index`. Inside `any`, everything is `any`.
    pub fn child(&self, index: usize) -> &Shape {
        let child = match self {
            Shape::Tuple(members) => members.get(index),
            Shape::Object(block) => block.attributes().get(index).map(|attribute| &attribute.shape),
            other => other.element(),
        };
        child.unwrap_or(&Shape::Any)
    }

    /// The list, set or map of this shape with no elements. Other shapes have only null.
    pub fn empty(&self) -> Value {
        match self {
            Shape::List(_) => Value::list([]),
            Shape::Set(_) => Value::set([]),
            Shape::Map(_) => Value::Map(Fields::default()),
            _ => Value::Null,
        }
    }

    /// What appears anywhere inside.
    pub fn contents(&self) -> Contains {
        match self {
            Shape::Any => Contains::DYNAMIC,
            Shape::Number(width) if width.is_float() => {
                Contains::SEMANTIC_EQUALITY | Contains::NUMBER
            }
            Shape::Number(_) => Contains::NUMBER,
            Shape::Bool | Shape::String => Contains::empty(),
            Shape::List(element) | Shape::Set(element) | Shape::Map(element) => element.contents(),
            Shape::Tuple(members) => {
                members.iter().fold(Contains::empty(), |all, m| all | m.contents())
            }
            Shape::Object(block) => block.contents(),
        }
    }

    /// Whether it has any of `wanted`, at any depth.
    pub fn contains(&self, wanted: Contains) -> bool {
        self.contents().intersects(wanted)
    }

    /// What values of this shape are converted to.
    pub fn constraint(&self) -> Constraint {
        match self {
            Shape::Bool => Constraint::Bool,
            Shape::Number(width) => Constraint::Number(*width),
            Shape::String => Constraint::String,
            Shape::Any => Constraint::Any,
            Shape::List(element) => Constraint::List(element.constraint().into()),
            Shape::Set(element) => Constraint::Set(element.constraint().into()),
            Shape::Map(element) => Constraint::Map(element.constraint().into()),
            Shape::Tuple(members) => {
                Constraint::Tuple(members.iter().map(Shape::constraint).collect())
            }
            Shape::Object(block) => block.constraint().clone(),
        }
    }
}

impl From<&Constraint> for Shape {
    fn from(constraint: &Constraint) -> Shape {
        let inner = |element: &Constraint| Shape::from(element).into_element();
        match constraint {
            Constraint::Bool => Shape::Bool,
            Constraint::Number(width) => Shape::Number(*width),
            Constraint::String => Shape::String,
            Constraint::Any => Shape::Any,
            Constraint::List(element) => Shape::List(inner(element)),
            Constraint::Set(element) => Shape::Set(inner(element)),
            Constraint::Map(element) => Shape::Map(inner(element)),
            Constraint::Tuple(members) => {
                Shape::Tuple(Arc::new(members.iter().map(Shape::from).collect()))
            }
            Constraint::Object(names, members) => {
                let attributes = names.iter().zip(members.iter()).map(|(name, member)| {
                    let mut attribute = Attribute::typed(name.clone(), &member.constraint);
                    attribute.optional = member.optional;
                    if !member.default.is_null() {
                        attribute.options_mut().default = Some(member.default.clone());
                    }
                    attribute
                });
                Shape::Object(Arc::new(Block::new(attributes.collect())))
            }
        }
    }
}
