//! The members of an object, as its requests send them and its answers give them.

use std::collections::HashSet;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::{
    names::{Namespace, snake_case},
    resolved::{ResolvedSchema, SchemaRef},
};

/// A property on one side: in a request, or in an answer.
#[derive(Clone)]
pub struct Side<'d> {
    /// Its name in JSON.
    pub field: &'d str,
    pub schema: SchemaRef<'d>,
}

/// What happens when users change a property of an object that exists.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Change {
    /// No request can change it.
    #[default]
    Replace,
    Update,
    /// Some request may change it, but terrashim can't tell how to send that.
    Refuse,
}

/// It is sent, answered, or both.
#[derive(Clone, Default)]
pub struct Property<'d> {
    pub sent: Option<Side<'d>>,
    pub answered: Option<Side<'d>>,
    pub is_required: bool,
    pub in_create: bool,
    pub change: Change,
    /// Only some variants of a union have it. This says whether null can stand for its absence:
    /// all those require it, so the API never fills it, and the others allow any member.
    pub in_variant: Option<bool>,
    /// Its value shows which variant its object is.
    pub is_selector: bool,
    /// The answer to a create has it.
    pub is_answered_at_first: bool,
    /// Only the answer to a create has it.
    pub is_answered_once: bool,
    /// What was guessed.
    pub checks: Vec<String>,
}

/// Properties by their names in snake case, which joins a `FriendlyName` to its `friendly_name`.
pub type Properties<'d> = IndexMap<String, Property<'d>>;

/// Where an object's schema is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Create,
    /// In a create and in no answer, so that what it requires can't be meant for answers only.
    OnlyCreate,
    /// Inside what a request sends.
    Nested,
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

/// Whether `object` is how a request names another object: by an ID, which is read-only in that one.
fn is_reference<'d>(object: &ResolvedSchema<'d>) -> Result<bool> {
    for (field, schema) in object.properties.iter().filter(|(f, _)| !["id", "type"].contains(f)) {
        let is_needed = object.required.contains(field) || !object.required.contains("id");
        if is_needed && !schema.resolve()?.has("readOnly") {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The properties of an object that has these schemas.
pub fn properties<'d>(objects: &[(Use, &ResolvedSchema<'d>)]) -> Result<Properties<'d>> {
    // Beside `@id`, the name `id` is kept for the member that is called so.
    let is_plain = |field: &str| field.starts_with(char::is_alphanumeric);
    let mut contested = HashSet::new();
    for (_, object) in objects {
        let fields = object.properties.keys().filter(|field| !is_plain(field));
        let bare = fields.map(|field| field.trim_start_matches(|c: char| !c.is_alphanumeric()));
        contested.extend(bare.filter(|bare| object.properties.contains_key(bare)).map(snake_case));
    }
    let mut all = Properties::new();
    for (used, object) in objects {
        let is_request = !matches!(used, Use::Read | Use::AnswerToCreate);
        let mut names = Namespace::default();
        for (field, schema) in &object.properties {
            let mut name = snake_case(field);
            if !is_plain(field) && contested.contains(&name) {
                name += "_2";
            }
            let name = names.claim(&name);
            let schema = schema.resolve().with_context(|| format!("the property {field}"))?;
            let is_left_out = schema.has(if is_request { "readOnly" } else { "writeOnly" });
            let is_nested_id = *used == Use::Nested && *field == "id";
            let is_needed = *used == Use::OnlyCreate && object.required.contains(field);
            if is_left_out && !is_needed && !(is_nested_id && is_reference(object)?) {
                continue;
            }
            let (property, side) = (all.entry(name).or_default(), Side { field, schema });
            if is_request && property.sent.is_none() {
                let is_needed = object.in_variants.get(field).copied();
                // With no discriminator, a variant is known by the members that it requires.
                property.is_selector = object.selectors.contains(field)
                    || object.selectors.is_empty() && is_needed == Some(true);
                property.in_variant = is_needed.map(|is_needed| is_needed && !object.is_closed);
            }
            match used {
                Use::Create | Use::OnlyCreate | Use::Nested => {
                    let check = "the create requires it, though the document calls it read-only";
                    property.checks.extend((is_left_out && is_needed).then(|| check.into()));
                    property.is_required = object.required.contains(field) && !is_left_out;
                    (property.sent, property.in_create) = (Some(side), true);
                }
                Use::Update => _ = property.sent.get_or_insert(side),
                Use::Read => property.answered = Some(side),
                Use::AnswerToCreate => {
                    property.is_answered_at_first = true;
                    if property.side().is_none() {
                        (property.answered, property.is_answered_once) = (Some(side), true);
                    }
                }
            }
        }
    }
    Ok(all)
}
