//! Attributes, blocks and shapes, which hold each other. Their methods are in the files of their names.

use std::{
    ops::Deref,
    panic::Location,
    sync::{Arc, OnceLock},
};

use super::{Contains, CustomType, Formula, Globs, Validation, Validators};
use crate::{
    coerce::{Constraint, Width},
    value::{Names, Text, Type, Value},
};

/// How the engine is told about an attribute, and so how users write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// An attribute with a type. The engine treats its value as one piece.
    Typed,
    /// An attribute with attributes of its own.
    Nested(Nesting),
    /// A block.
    Block(Nesting),
}

/// An attribute or a nested block. [`Block::new`] completes it.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// What users call it.
    pub name: Text,
    /// The structure of its value.
    pub shape: Shape,
    /// How it is published.
    pub syntax: Syntax,
    /// Markdown.
    pub description: Description,
    /// The description is plain text, and not Markdown.
    pub plain_description: bool,
    /// Users may leave it out.
    pub optional: bool,
    /// The provider gives it a value when users don't.
    pub computed: bool,
    /// An update doesn't change its computed value.
    pub stable: bool,
    /// Its computed value is never null.
    pub not_null: bool,
    /// A change replaces the object.
    pub replace: bool,
    /// Its value is never shown.
    pub sensitive: bool,
    /// Its value reaches the handler, and no plan or state.
    pub write_only: bool,
    /// It is part of the resource's identity.
    pub identity: bool,
    /// Users may give its collections null elements.
    pub null_elements: bool,
    /// terrashim uses it, and the handler never sees it: the `timeouts` block.
    pub internal: bool,
    /// Where a Rust provider declares it.
    pub rust_location: Option<&'static Location<'static>>,
    /// What it has at any depth, as [`Block::new`] found.
    pub contents: Contains,
    /// The rarer settings. Read them through [`options`](Self::options()).
    pub options: Option<Box<Options>>,
}

/// Text in the room of one pointer, since large schemas have tens of thousands of attributes with none.
#[derive(Clone, Debug, Default)]
pub struct Description(Option<Box<Text>>);

impl<T: Into<Text>> From<T> for Description {
    fn from(text: T) -> Description {
        Description(Some(text.into()).filter(|text| !text.is_empty()).map(Box::new))
    }
}

impl Deref for Description {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.as_deref().map_or("", Text::as_str)
    }
}

/// What few attributes have. It is kept apart so that a large schema stays small.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The value when users give none.
    pub default: Option<Value>,
    /// Computes that value from the provider's settings.
    pub default_from: Option<Formula>,
    /// The remote fills it when it is unset, and is told when users remove it.
    pub server_default: bool,
    /// In a provider's settings: the variable to read when the attribute is null.
    pub env: Option<String>,
    /// The names that identify an element of a list or set.
    pub key: Vec<Text>,
    /// A looser equality.
    pub custom_type: Option<CustomType>,
    /// Gives the normal form of a leaf. Leaves with one normal form mean the same.
    pub normalize: Option<Formula>,
    /// The remote never gives its value back, so no answer changes a value that it has.
    pub unreadable: bool,
    /// What the remote adds to it, which is dropped from answers.
    pub ignore_added: Option<Added>,
    /// `ignore_added` was declared further out, and [`Block::new`] handed it down.
    pub inherits_ignore_added: bool,
    /// The attributes of the same object whose change makes its stable value unknown.
    pub stable_unless: Vec<Text>,
    /// Says of the old value and the new one whether the change replaces the object.
    pub replace_if: Option<Formula>,
    /// The primitive type that the handler has, where users have another.
    pub handler_type: Option<Constraint>,
    /// What a configured value must satisfy.
    pub validators: Validators,
    /// The fewest blocks.
    pub min_items: u64,
    /// The most blocks, or 0 for no limit.
    pub max_items: u64,
    /// The message for those who still set it.
    pub deprecated: Option<String>,
}

/// The keys, members and elements that a remote adds of its own.
#[derive(Clone, Debug)]
pub enum Added {
    /// Whatever the plan or the prior state lacks.
    Anything,
    /// Of that, only what has one of these names.
    Named(Globs),
}

/// The attributes and nested blocks of an object, sorted by name, as the object's values are.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub(super) attributes: Vec<Attribute>,
    pub(super) contents: Contains,
    /// Groups of attribute names, of which users set exactly one each.
    pub exactly_one_of: Vec<Vec<Text>>,
    /// Groups of attribute names, of which users set at least one each.
    pub at_least_one_of: Vec<Vec<Text>>,
    /// The rules that an object must keep.
    pub validations: Vec<Validation>,
    // Most types of a large provider are never used in a run, so these are made on demand.
    pub(super) names: OnceLock<Names>,
    pub(super) constraint: OnceLock<Constraint>,
    pub(super) implied_type: OnceLock<Type>,
}

/// A constraint whose objects are blocks, so that one walk serves types, nested attributes and blocks.
#[derive(Clone, Debug)]
pub enum Shape {
    /// `bool`
    Bool,
    /// `number`, or one of its widths.
    Number(Width),
    /// `string`
    String,
    /// `any`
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
