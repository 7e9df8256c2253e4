//! The pins that `terrashim test` assumes for a REST provider, where nobody has written any.

use super::{
    Suggestions,
    pin::Pin,
    plain::{fill, formed_texts, lasting_token, plain_values},
    references::References,
};
use crate::{
    schema::{Attribute, Shape},
    value::{Text, Value},
};

/// A reference if `attribute` names another object, and plain values if its name asks for a form.
/// Anything else is left to chance.
pub fn guess(
    (references, suggestions): (&References, &Suggestions),
    type_name: &Text,
    attribute: &Attribute,
) -> Option<Pin> {
    let names = std::slice::from_ref(&attribute.name);
    let unset = (!attribute.is_required()).then_some(Pin::Value(Value::Null));
    if let Some((other, handle)) = references.of(type_name, names, attribute).into_iter().next() {
        // Optional references may lead in a circle.
        return unset.or(Some(match attribute.shape.element() {
            Some(_) => Pin::List(vec![Pin::Reference(other, handle)]),
            None => Pin::Reference(other, handle),
        }));
    }
    let suggested = suggestions.of(type_name, names);
    let format = suggested.get("format").and_then(Value::as_str).unwrap_or_default();
    let is_text = matches!(attribute.shape, Shape::String) && attribute.custom_type().is_none();
    formed_texts(&attribute.name, &attribute.description, format).filter(|_| is_text)?;
    let token = lasting_token(&format!("{type_name} {}", attribute.name));
    let values = plain_values(attribute, suggested).into_iter().take(2);
    let values: Vec<Pin> = values.map(|value| Pin::Value(fill(&value, &token))).collect();
    (!values.is_empty()).then(|| Pin::OneOf(unset.into_iter().chain(values).collect()))
}
