//! The members of an object, as its requests send them and its answers give them.

use std::rc::Rc;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::{
    names::{Namespace, snake_case},
    outline::{Outline, Outlines},
};

/// A property on one side: in a request, or in an answer.
#[derive(Clone)]
pub struct Side<'d> {
    /// Its name in JSON.
    pub field: &'d str,
    pub outline: Rc<Outline<'d>>,
}

/// It is sent, answered, or both.
#[derive(Clone, Default)]
pub struct Property<'d> {
    pub sent: Option<Side<'d>>,
    pub answered: Option<Side<'d>>,
    pub is_required: bool,
    pub in_create: bool,
    pub in_update: bool,
    /// Only the answer to a create has it.
    pub is_answered_once: bool,
}

/// Properties by their names in snake case, which joins a `FriendlyName` to its `friendly_name`.
pub type Properties<'d> = IndexMap<String, Property<'d>>;

/// Where an object's schema is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Create,
    Update,
    Read,
    AnswerToCreate,
}

impl<'d> Property<'d> {
    /// The side that decides its type.
    pub fn side(&self) -> Option<&Side<'d>> {
        self.sent.as_ref().or(self.answered.as_ref())
    }

    /// The same property, as a data source has it.
    pub fn only_answered(&self) -> Option<Property<'d>> {
        let answered = self.answered.clone().filter(|_| !self.is_answered_once)?;
        Some(Property { answered: Some(answered), ..Property::default() })
    }
}

/// The properties of an object that has these schemas.
pub fn properties<'d>(
    schemas: &[(Use, &Outline<'d>)],
    outlines: &Outlines<'d>,
) -> Result<Properties<'d>> {
    let mut all = Properties::new();
    for (used, object) in schemas {
        let is_request = matches!(used, Use::Create | Use::Update);
        let mut names = Namespace::default();
        for (field, schema) in &object.properties {
            let name = names.claim(&snake_case(field));
            let outline = outlines.of(schema).with_context(|| format!("the property {field}"))?;
            if outline.has(if is_request { "readOnly" } else { "writeOnly" }) {
                continue;
            }
            let (property, side) = (all.entry(name).or_default(), Side { field, outline });
            match used {
                Use::Create => {
                    property.is_required = object.required.contains(field);
                    (property.sent, property.in_create) = (Some(side), true);
                }
                Use::Update => {
                    property.sent.get_or_insert(side);
                    property.in_update = true;
                }
                Use::Read => property.answered = Some(side),
                Use::AnswerToCreate if property.side().is_none() => {
                    (property.answered, property.is_answered_once) = (Some(side), true);
                }
                Use::AnswerToCreate => {}
            }
        }
    }
    Ok(all)
}
