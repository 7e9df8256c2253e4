//! One named part of an object: an attribute, a nested attribute or a nested block.

use std::{ops::Deref, panic::Location, sync::LazyLock};

use super::{Added, Block, Contains, CustomType, Globs, Nesting, Options, Shape};
use crate::{
    coerce::{Constraint, Member, Rules, convert},
    value::{Text, Value},
};

/// How the engine is told about an attribute, and so how users write it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// An attribute with a type. The engine treats its value as one piece.
    #[default]
    Typed,
    /// An attribute with attributes of its own.
    Nested(Nesting),
    /// A block.
    Block(Nesting),
}

/// An attribute or a nested block. [`Block::new`] completes it.
#[derive(Clone, Debug, Default)]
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

impl Attribute {
    /// A required attribute with no other traits.
    pub fn new(name: impl Into<Text>, shape: Shape, syntax: Syntax) -> Attribute {
        Attribute { name: name.into(), shape, syntax, ..Default::default() }
    }

    /// An attribute with a type. One with `optional(…)` is nested, where nesting can express it.
    pub fn typed(name: impl Into<Text>, constraint: &Constraint) -> Attribute {
        let shape = Shape::from(constraint);
        let nesting = shape.nesting().filter(|_| constraint.has_optional());
        let syntax = nesting.map_or(Syntax::Typed, Syntax::Nested);
        Attribute::new(name, shape, syntax)
    }

    /// A nested attribute.
    #[cfg(feature = "harness")]
    pub fn nested(name: impl Into<Text>, nesting: Nesting, block: Block) -> Attribute {
        Attribute::new(name, Shape::nested(nesting, block), Syntax::Nested(nesting))
    }

    /// A nested block.
    pub fn block(name: impl Into<Text>, nesting: Nesting, block: Block) -> Attribute {
        let attribute = Attribute::new(name, Shape::nested(nesting, block), Syntax::Block(nesting));
        Attribute { optional: true, ..attribute }
    }

    /// The rarer settings.
    pub fn options(&self) -> &Options {
        static NONE: LazyLock<Options> = LazyLock::new(Options::default);
        self.options.as_deref().unwrap_or_else(|| &NONE)
    }

    /// The rarer settings, to change.
    pub fn options_mut(&mut self) -> &mut Options {
        self.options.get_or_insert_default()
    }

    /// The default, converted to the attribute's type.
    pub fn default(&self) -> Option<&Value> {
        self.options.as_ref()?.default.as_ref()
    }

    /// Whether it has a default, written out or from the provider's settings.
    pub fn has_default(&self) -> bool {
        self.options.as_ref().is_some_and(|own| own.default.is_some() || own.default_from.is_some())
    }

    /// Whether the remote never gives its value back.
    pub fn is_unreadable(&self) -> bool {
        self.options.as_ref().is_some_and(|options| options.unreadable)
    }

    /// The members of its value that the remote never gives back, if it gives the rest.
    pub fn unreadable_members(&self) -> Option<&Globs> {
        self.options.as_ref()?.unreadable_members.as_ref()
    }

    /// What the remote adds to it, if that is to be dropped.
    pub fn ignore_added(&self) -> Option<&Added> {
        self.options.as_ref()?.ignore_added.as_ref()
    }

    /// The looser equality, if it has one.
    pub fn custom_type(&self) -> Option<CustomType> {
        self.options.as_ref()?.custom_type
    }

    /// Whether it has any of `wanted`, at any depth.
    pub fn contains(&self, wanted: Contains) -> bool {
        self.contents.intersects(wanted)
    }

    /// Whether users must set it, in the configuration or through its `env`.
    pub fn is_required(&self) -> bool {
        !self.optional && !self.computed
    }

    /// Whether every configuration has it, since no `env` can stand in.
    pub fn must_be_written(&self) -> bool {
        (self.is_required() && self.options().env.is_none()) || self.options().min_items > 0
    }

    /// The attributes inside a nested attribute or a block. The engine sees none inside a type.
    pub fn members(&self) -> Option<&Block> {
        self.shape.block().filter(|_| self.syntax != Syntax::Typed).map(|block| &**block)
    }

    /// Whether users may set it.
    pub fn is_settable(&self) -> bool {
        self.optional || !self.computed
    }

    /// Whether the handler chooses its value when users don't.
    pub fn is_handler_computed(&self) -> bool {
        self.computed && !self.has_default()
    }

    /// Whether it is written in block syntax.
    pub fn is_block(&self) -> bool {
        matches!(self.syntax, Syntax::Block(_))
    }

    /// Whether its value must never be shown.
    pub fn is_secret(&self) -> bool {
        self.sensitive || self.write_only
    }

    /// The value that an engine gives it when a configuration leaves it out.
    pub fn absent(&self) -> Value {
        match (self.syntax, &self.shape) {
            (Syntax::Block(Nesting::Group), Shape::Object(block)) => block.absent(),
            (Syntax::Block(_), shape) => shape.empty(),
            _ => Value::Null,
        }
    }

    /// What it is in an object that leaves it out: [`absent`](Self::absent), with the defaults.
    pub fn unset(&self) -> Value {
        match (self.syntax, &self.shape) {
            (Syntax::Block(Nesting::Group), Shape::Object(block)) => {
                block.object(|_, attribute| attribute.unset())
            }
            _ => self.default().cloned().unwrap_or_else(|| self.absent()),
        }
    }

    pub(super) fn member(&self) -> Member {
        let options = self.options();
        Member {
            constraint: self.shape.constraint(),
            optional: !self.is_required(),
            default: self.unset(),
            digits: match (self.shape.innermost(), &options.handler_type) {
                (_, Some(Constraint::Number(width))) | (Shape::Number(width), Some(_)) => {
                    Some(*width)
                }
                _ => None,
            },
            holds_one: self.is_block() && options.max_items == 1 && self.shape.element().is_some(),
        }
    }

    /// Applies what one setting implies for the others. A default that is wrong is left for `check`.
    pub(super) fn complete(&mut self) {
        if let Some(default) = self.default() {
            let converted = convert(default, &self.shape.constraint(), Rules::Engine);
            let converted = converted.unwrap_or_else(|_| default.clone());
            (self.optional, self.computed) = (true, self.computed || !converted.is_null());
            self.options_mut().default = Some(converted).filter(|default| !default.is_null());
        }
        if !self.options().validators.one_of.is_empty() {
            let leaf = self.shape.innermost().constraint();
            for choice in &mut self.options_mut().validators.one_of {
                *choice = convert(choice, &leaf, Rules::Engine).unwrap_or_else(|_| choice.clone());
            }
        }
        if self.options().default_from.is_some() || self.options().server_default {
            (self.optional, self.computed) = (true, true);
        }
        let implies_stable =
            self.identity || self.is_unreadable() || !self.options().stable_unless.is_empty();
        self.stable |= implies_stable && self.is_handler_computed();
        if let Some(added) = self.ignore_added() {
            self.shape = handing_down(added, &self.shape);
        }
        if let (true, Syntax::Nested(nesting), Some(block)) =
            (self.write_only, self.syntax, self.shape.block())
        {
            // Engines want every attribute inside a write-only one to say so too.
            self.shape = Shape::nested(nesting, block.map_attributes(|own| own.write_only = true));
        }
        let own = [
            (self.computed, Contains::COMPUTED),
            (self.replace, Contains::REPLACE),
            (self.is_secret(), Contains::SECRET),
            (self.write_only, Contains::WRITE_ONLY),
            (self.internal, Contains::RETYPED),
            (self.is_block(), Contains::BLOCK),
            (self.not_null, Contains::NOT_NULL),
            (self.is_handler_computed(), Contains::HANDLER_COMPUTED),
        ];
        let own = own.into_iter().filter_map(|(holds, flag)| holds.then_some(flag));
        self.contents = self.shape.contents() | own.collect();
        if let Some(options) = &self.options {
            self.contents |= options.contents();
        }
        if !self.is_settable() {
            // A configuration has a value here only by `ignore_changes`, and that is the stored one.
            self.contents -= Contains::DEFAULT | Contains::PROVIDER_DEFAULT;
        }
    }
}

/// `shape`, in which each attribute that users can set ignores `added`, unless it says otherwise.
fn handing_down(added: &Added, shape: &Shape) -> Shape {
    let inherits = |inner: &Attribute| inner.is_settable() && inner.ignore_added().is_none();
    let hand_down = |inner: &mut Attribute| {
        if inherits(inner) {
            let options = inner.options_mut();
            (options.ignore_added, options.inherits_ignore_added) = (Some(added.clone()), true);
        }
    };
    shape.map_inside(&|inside| match inside {
        Shape::Object(block) if block.attributes().iter().any(inherits) => {
            Shape::Object(block.map_attributes(hand_down).into())
        }
        other => other.clone(),
    })
}
