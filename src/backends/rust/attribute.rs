//! The builder of one attribute.

use std::{panic::Location, sync::Arc};

use super::{ToDynamic, Type};
use crate::{
    schema::{self, CustomType, Nesting, Shape, Syntax, Validators},
    value::{Number, Text},
};

/// An attribute of a [`Schema`](crate::Schema). It is required unless it says otherwise.
///
/// Each method has a `#[tf(…)]` key of the same name, but for those that a field's type says.
///
/// ```
/// use terrashim::{Attribute, Type};
///
/// let length = Attribute::new("prefix_len", Type::of::<u8>()).default(24).max(32).replace();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Attribute {
    pub(super) ty: Type,
    pub(super) variadic: bool,
}

macro_rules! flags {
    ($($(#[$doc:meta])* $flag:ident,)*) => {$(
        $(#[$doc])*
        pub fn $flag(self) -> Attribute {
            self.with(|attribute| attribute.$flag = true)
        }
    )*};
}

impl Attribute {
    /// An attribute that users call `name`. Objects in its type become nested attributes.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, mut ty: Type) -> Attribute {
        ty.attribute.name = name.as_ref().into();
        ty.attribute.rust_location = Some(Location::caller());
        Attribute { ty, variadic: false }
    }

    pub(super) fn with(mut self, change: impl FnOnce(&mut schema::Attribute)) -> Attribute {
        change(&mut self.ty.attribute);
        self
    }

    fn validator(self, change: impl FnOnce(&mut Validators)) -> Attribute {
        self.with(|attribute| change(&mut attribute.options_mut().validators))
    }

    fn refuse(mut self, fault: &str) -> Attribute {
        self.ty.faults.push(fault.into());
        self
    }

    flags! {
        /// Users may leave it out. A function's parameter may be null.
        optional,
        /// The handler gives it a value. Users can set it only if it is also optional.
        computed,
        /// An update doesn't change its computed value.
        stable,
        /// Its computed value is never null.
        not_null,
        /// A change replaces the object.
        replace,
        /// Its value is never shown.
        sensitive,
        /// Its value reaches `create` and `update`, and no plan or state.
        write_only,
        /// It is part of the resource's identity.
        identity,
        /// Users may give its collections null elements.
        null_elements,
        /// Its description is plain text, not Markdown.
        plain_description,
    }

    /// Describes it in Markdown.
    pub fn description(self, markdown: impl AsRef<str>) -> Attribute {
        self.with(|attribute| attribute.description = markdown.as_ref().into())
    }

    /// Warns those who still set it.
    pub fn deprecated(self, message: impl Into<String>) -> Attribute {
        self.with(|attribute| attribute.options_mut().deprecated = Some(message.into()))
    }

    /// The names that it had in earlier releases, under which old state has it. Raise the
    /// [`version`](crate::Schema::version) too.
    pub fn renamed_from(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Attribute {
        self.with(|attribute| attribute.options_mut().renamed_from = texts(names))
    }

    /// The value when users give none.
    pub fn default(self, value: impl ToDynamic) -> Attribute {
        let default = value.to_value().without_unknowns();
        self.with(|attribute| attribute.options_mut().default = Some(default))
    }

    /// In a provider's settings: the environment variable to read when users give no value.
    pub fn env(self, variable: impl Into<String>) -> Attribute {
        self.with(|attribute| attribute.options_mut().env = Some(variable.into()))
    }

    /// The attributes that identify an element of this list or set of objects.
    pub fn key(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Attribute {
        self.with(|attribute| attribute.options_mut().key = texts(names))
    }

    /// A looser equality, for a service that rewrites what it is given.
    pub fn custom_type(self, custom_type: CustomType) -> Attribute {
        self.with(|attribute| attribute.options_mut().custom_type = Some(custom_type))
    }

    /// Shows users a string where the handler has an integer, or a number where it has a string.
    /// In a collection this applies to the elements.
    pub fn published_as(self, ty: Type) -> Attribute {
        fn innermost(shape: &mut Shape) -> &mut Shape {
            match shape {
                Shape::List(inner) | Shape::Set(inner) | Shape::Map(inner) => {
                    innermost(Arc::make_mut(inner))
                }
                other => other,
            }
        }
        self.with(|attribute| {
            let own = std::mem::replace(innermost(&mut attribute.shape), ty.attribute.shape);
            attribute.options_mut().handler_type = Some(own.constraint());
        })
    }

    /// Publishes a list as a set, for elements that have no `Ord` or `Hash`.
    pub fn set(self) -> Attribute {
        let Shape::List(element) = self.ty.attribute.shape.clone() else {
            return self.refuse("only a list can be published as a set; remove set");
        };
        self.with(|attribute| {
            attribute.shape = Shape::Set(element);
            if let Syntax::Nested(nesting) | Syntax::Block(nesting) = &mut attribute.syntax {
                *nesting = Nesting::Set;
            }
        })
    }

    /// Publishes objects as a plain `object({…})` type, which the engine treats as one piece.
    pub fn plain(self) -> Attribute {
        self.with(|attribute| attribute.syntax = Syntax::Typed)
    }

    /// Has users write an object, or a collection of objects, in block syntax.
    pub fn block(self) -> Attribute {
        let Syntax::Nested(nesting) = self.ty.attribute.syntax else {
            return self.refuse("a block is an object or a collection of objects; remove block");
        };
        self.with(|attribute| {
            if nesting == Nesting::Single && !attribute.optional {
                let options = attribute.options_mut();
                (options.min_items, options.max_items) = (1, 1);
            }
            (attribute.syntax, attribute.optional) = (Syntax::Block(nesting), true);
        })
    }

    /// A block that is never null: when users leave it out, its attributes are unset.
    pub fn group(self) -> Attribute {
        if self.ty.attribute.syntax != Syntax::Nested(Nesting::Single) {
            return self.refuse("a group is one object; remove group");
        }
        self.optional().with(|attribute| attribute.syntax = Syntax::Block(Nesting::Group))
    }

    /// As a function's last parameter, this list takes all the remaining arguments.
    pub fn variadic(self) -> Attribute {
        match self.ty.attribute.shape {
            Shape::List(_) => Attribute { variadic: true, ..self },
            _ => self.refuse("a variadic parameter is a list; make it one"),
        }
    }

    /// The fewest blocks.
    pub fn min_items(self, count: u64) -> Attribute {
        self.with(|attribute| attribute.options_mut().min_items = count)
    }

    /// The most blocks.
    pub fn max_items(self, count: u64) -> Attribute {
        self.with(|attribute| attribute.options_mut().max_items = count)
    }

    /// The values that users may give.
    pub fn one_of(self, values: impl IntoIterator<Item = impl ToDynamic>) -> Attribute {
        self.validator(|own| own.one_of = values.into_iter().map(|v| v.to_value()).collect())
    }

    /// The least number that users may give.
    pub fn min(self, number: impl ToDynamic) -> Attribute {
        self.bound(&number, |validators| &mut validators.min)
    }

    /// The greatest number that users may give.
    pub fn max(self, number: impl ToDynamic) -> Attribute {
        self.bound(&number, |validators| &mut validators.max)
    }

    fn bound(
        self,
        number: &dyn ToDynamic,
        slot: fn(&mut Validators) -> &mut Option<Number>,
    ) -> Attribute {
        match number.to_value().as_number() {
            Some(number) => self.validator(|own| *slot(own) = Some(number.clone())),
            None => self.refuse("min and max are finite numbers; give one"),
        }
    }

    /// The fewest characters or elements.
    pub fn min_length(self, length: u64) -> Attribute {
        self.validator(|own| own.min_length = Some(length))
    }

    /// The most characters or elements.
    pub fn max_length(self, length: u64) -> Attribute {
        self.validator(|own| own.max_length = Some(length))
    }

    /// A regular expression that a string must contain a match of.
    pub fn pattern(self, regex: impl Into<String>) -> Attribute {
        self.validator(|own| own.pattern = Some(regex.into().into()))
    }

    /// Attributes of the same object that can't be set with this one.
    pub fn conflicts_with(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Attribute {
        self.validator(|own| own.conflicts_with = texts(names))
    }

    /// Attributes of the same object that must be set with this one.
    pub fn requires(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Attribute {
        self.validator(|own| own.requires = texts(names))
    }
}

pub(super) fn texts(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Text> {
    names.into_iter().map(|name| name.as_ref().into()).collect()
}
