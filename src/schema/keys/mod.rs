//! The keys of attributes and of types, each as one row of a table.
//!
//! A row gives a key's name, where it may stand, the [`Slot`] that holds its value, and its sentence
//! for generated docs. The manifest's reader, `describe` and the docs all go through the tables.

pub mod attribute;
mod types;

use bitflags::bitflags;

pub use self::{attribute::ATTRIBUTE_KEYS, types::TYPE_KEYS};
use super::{Added, CustomType, Formula, ImportId, Kind, LazyRegex, Options};
use crate::{
    coerce::Constraint,
    value::{
        Number, Text, Value,
        hcl::{Section, list, literal, quote, strings},
        markdown::code,
    },
};

bitflags! {
    /// The blocks of a manifest in which a key may stand.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Places: u8 {
        const ATTRIBUTE = 1;
        const BLOCK = 1 << 1;
        const PARAMETER = 1 << 2;
        const RESOURCE = 1 << 3;
        const DATA = 1 << 4;
    }
}

impl Places {
    /// The block that declares a type of `kind`, if any key of the table may stand there.
    pub fn of(kind: Kind) -> Places {
        match kind {
            Kind::Resource => Places::RESOURCE,
            Kind::Data => Places::DATA,
            Kind::Ephemeral | Kind::List | Kind::Action => Places::empty(),
        }
    }
}

/// A key of a `T`, which is an attribute or a type.
pub struct Key<T> {
    /// What a manifest calls it.
    pub name: &'static str,
    /// Where it may stand.
    pub places: Places,
    /// What holds its value.
    pub slot: Slot<T>,
    /// It tells of a habit of the API, which a handler's author should know too.
    pub is_habit: bool,
    /// What users should know of it, as Markdown. A provider's own build leaves these out.
    #[cfg(feature = "cli")]
    sentence: fn(&T) -> Option<String>,
}

impl<T> Key<T> {
    const fn new(
        name: &'static str,
        places: Places,
        slot: Slot<T>,
        sentence: fn(&T) -> Option<String>,
    ) -> Key<T> {
        #[cfg(not(feature = "cli"))]
        let _ = sentence;
        Key {
            name,
            places,
            slot,
            is_habit: false,
            #[cfg(feature = "cli")]
            sentence,
        }
    }

    const fn habit(self) -> Key<T> {
        Key { is_habit: true, ..self }
    }
}

/// A field of a `T`, which holds a `V`.
pub struct Field<T, V> {
    /// Reads it.
    pub get: fn(&T) -> &V,
    /// Reaches it, for the manifest's reader to fill.
    #[cfg(feature = "harness")]
    pub get_mut: fn(&mut T) -> &mut V,
}

/// The [`Field`] at a path, as in `field!(stable)` or `field!(options.validators.min)`.
macro_rules! field {
    (options) => {
        field!(|own| own.options(), |own| own.options_mut())
    };
    (options $(. $name:ident)+) => {
        field!(|own| &own.options()$(.$name)+, |own| &mut own.options_mut()$(.$name)+)
    };
    ($name:ident) => {
        field!(|own| &own.$name, |own| &mut own.$name)
    };
    ($get:expr, $get_mut:expr) => {
        $crate::schema::keys::Field {
            get: $get,
            #[cfg(feature = "harness")]
            get_mut: $get_mut,
        }
    };
}
use field;

/// The field that holds a key's value, by the kind of that value.
#[allow(missing_docs, reason = "most variants are named for their type")]
pub enum Slot<T> {
    Flag(Field<T, bool>),
    /// A flag whose default depends on the back end.
    OptionalFlag(Field<T, Option<bool>>),
    /// A whole number, for which 0 is the same as none.
    Count(Field<T, u64>),
    Length(Field<T, Option<u64>>),
    Number(Field<T, Option<Number>>),
    Text(Field<T, Option<String>>),
    Names(Field<T, Vec<Text>>),
    Choices(Field<T, Vec<Value>>),
    Pattern(Field<T, Option<LazyRegex>>),
    Type(Field<T, Option<Constraint>>),
    CustomType(Field<T, Option<CustomType>>),
    Added(Field<T, Option<Added>>),
    ImportId(Field<T, Option<ImportId>>),
    Formula(
        Field<T, Option<Formula>>,
        #[cfg_attr(not(feature = "harness"), expect(dead_code, reason = "only the reader asks"))]
        Arguments,
    ),
    /// `default`, which is a value, or a formula over the provider's settings.
    Default(Field<T, Options>),
    /// `unreadable`, which is a flag, or the globs of some members.
    Unreadable(Field<T, Options>),
}

/// What a formula is given.
#[derive(Clone, Copy)]
pub enum Arguments {
    /// `value`: a leaf of the attribute.
    Leaf,
    /// `old` and `new`: two values of the attribute. The formula is a condition.
    Change,
    /// `self` and `provider`: an object of the type, and the settings.
    Object,
}

impl<T> Slot<T> {
    /// The value in `owner` as a manifest writes it, if it has one.
    pub fn write(&self, owner: &T) -> Option<String> {
        let flag = |is_set: bool| is_set.then(|| "true".into());
        match self {
            Slot::Flag(field) => flag(*(field.get)(owner)),
            Slot::OptionalFlag(field) => flag(*(field.get)(owner) == Some(true)),
            Slot::Count(field) => Some((field.get)(owner)).filter(|n| **n > 0).map(u64::to_string),
            Slot::Length(field) => (field.get)(owner).map(|length| length.to_string()),
            Slot::Number(field) => (field.get)(owner).as_ref().map(Number::to_string),
            Slot::Text(field) => (field.get)(owner).as_deref().map(quote),
            Slot::Names(field) => {
                Some((field.get)(owner)).filter(|n| !n.is_empty()).map(|n| strings(n))
            }
            Slot::Choices(field) => {
                let choices = (field.get)(owner);
                (!choices.is_empty()).then(|| list(choices.iter().map(literal)))
            }
            Slot::Pattern(field) => (field.get)(owner).as_deref().map(quote),
            Slot::Type(field) => (field.get)(owner).as_ref().map(Constraint::to_string),
            Slot::CustomType(field) => (field.get)(owner).map(|custom| custom.name().into()),
            Slot::Added(field) => match (field.get)(owner).as_ref()? {
                Added::Anything => flag(true),
                Added::Named(globs) => Some(strings(globs.written())),
            },
            Slot::ImportId(field) => (field.get)(owner).as_ref().map(ImportId::to_string),
            Slot::Formula(field, _) => (field.get)(owner).as_ref().map(Formula::as_hcl),
            Slot::Default(field) => {
                let Options { default, default_from, .. } = (field.get)(owner);
                default.as_ref().map(literal).or(default_from.as_ref().map(Formula::as_hcl))
            }
            Slot::Unreadable(field) => {
                let Options { unreadable, unreadable_members, .. } = (field.get)(owner);
                flag(*unreadable).or(unreadable_members.as_ref().map(|own| strings(own.written())))
            }
        }
    }
}

/// The names of those of `keys` that may stand in `place`.
#[cfg(feature = "harness")]
pub fn names<T>(keys: &[Key<T>], place: Places) -> impl Iterator<Item = &'static str> + Clone {
    keys.iter().filter(move |key| key.places.intersects(place)).map(|key| key.name)
}

/// Sets in `section` each of `keys` that `owner` has, and that may stand in one of `places`.
pub(super) fn write<T>(keys: &[Key<T>], places: Places, owner: &T, section: &mut Section) {
    for key in keys.iter().filter(|key| key.places.intersects(places)) {
        section.set_some(key.name, key.slot.write(owner));
    }
}

/// What users should know of `owner`. What its flags say comes last.
#[cfg(feature = "cli")]
pub fn sentences<T>(keys: &[Key<T>], owner: &T) -> impl Iterator<Item = String> {
    let (flags, others): (Vec<_>, Vec<_>) =
        keys.iter().partition(|key| matches!(key.slot, Slot::Flag(_)));
    others.into_iter().chain(flags).filter_map(|key| (key.sentence)(owner))
}

/// What a handler's author should know of `attribute`.
#[cfg(feature = "cli")]
pub fn habits_of(attribute: &super::Attribute) -> impl Iterator<Item = String> {
    ATTRIBUTE_KEYS.iter().filter(|key| key.is_habit).filter_map(|key| (key.sentence)(attribute))
}

fn said(is_so: bool, sentence: &str) -> Option<String> {
    is_so.then(|| sentence.into())
}

/// `sentence` with the formula in place of its `{}`, or `otherwise` for a Rust function.
fn computing(formula: &Option<Formula>, sentence: &str, otherwise: &str) -> Option<String> {
    let source = formula.as_ref()?.source();
    Some(source.map_or(otherwise.into(), |source| sentence.replace("{}", &code(source))))
}
