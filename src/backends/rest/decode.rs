//! JSON that was received, as attributes. What it leaves out is unknown, as in any answer.

use super::{
    bindings::Bindings,
    declared::parts_read,
    mapping::{AttributeKeys, Mapping},
    object::Object,
};
use crate::{
    coerce::Constraint,
    expression::Expression,
    handler::{Cause, HandlerError},
    schema::{Attribute, Block, Shape},
    value::{Fields, Text, Value, json},
};

/// Reads one result.
struct Decoder<'a> {
    mapping: &'a Mapping,
    bindings: &'a Bindings<'a>,
    /// The result is the whole object. Otherwise a `from` whose members it lacks is passed over.
    is_whole: bool,
    has_attribute: bool,
    fault: Option<HandlerError>,
}

/// The attributes in one result.
pub struct Decoded {
    pub attributes: Value,
    /// Whether a member of the result is the source of any of them.
    pub has_attribute: bool,
    /// The first that could not be read. The rest are there all the same, so an ID is never missed.
    pub fault: Option<HandlerError>,
}

impl Object<'_> {
    /// The attributes in `json`, which `is_whole` if it is a read of the object itself.
    pub fn decode(&self, json: &Value, bindings: &Bindings, is_whole: bool) -> Decoded {
        let mapping = &self.declared.mapping;
        let mut decoder =
            Decoder { mapping, bindings, is_whole, has_attribute: false, fault: None };
        let attributes = decoder.object(self.block, &mapping.keys, json);
        self.hide_secrets(&attributes);
        Decoded { attributes, has_attribute: decoder.has_attribute, fault: decoder.fault }
    }
}

impl Decoder<'_> {
    fn object(&mut self, block: &Block, keys: &AttributeKeys, json: &Value) -> Value {
        block.object(|_, attribute| {
            let keys = keys.of(&attribute.name);
            let member = match &keys.from {
                _ if attribute.write_only => None,
                Some(from) => self.compute(from, json),
                None => {
                    let member =
                        self.mapping.name(attribute, keys).and_then(|name| json.get(&name));
                    member.inspect(|_| self.has_attribute = true).cloned()
                }
            };
            let Some(member) = member else { return Value::UNKNOWN };
            if attribute.shape.block().is_none() && !member.is_wholly_known() {
                let message = format!("the API's value for {} can't be read", attribute.name);
                let detail = "It has a number or a nesting that is past the limits.";
                self.fault.get_or_insert(HandlerError::new(Cause::Reported, message, detail));
            }
            self.value(&attribute.shape, keys, &member)
        })
    }

    fn compute(&mut self, from: &Expression, json: &Value) -> Option<Value> {
        let is_there = |names: Vec<Text>| {
            names.first().map_or(!json.is_null(), |name| json.get(name).is_some())
        };
        let are_there: Vec<bool> = parts_read(from, &["object"]).map(is_there).collect();
        let has_source = are_there.contains(&true);
        self.has_attribute |= has_source;
        if !self.is_whole && !are_there.is_empty() && !has_source {
            return None;
        }
        match self.bindings.clone().with("object", json.clone()).value(from) {
            Ok(value) => Some(value).filter(|value| has_source || !value.is_null()),
            Err(fault) => {
                self.fault.get_or_insert(fault);
                None
            }
        }
    }

    /// What has the wrong structure is passed on, for conversion to name its fault.
    fn value(&mut self, shape: &Shape, keys: &AttributeKeys, json: &Value) -> Value {
        match (shape, json.fields(), json.items()) {
            _ if json.is_null() => Value::Null,
            (Shape::String, ..) if keys.is_parsed => Value::string(&json::to_string(json)),
            // A body of plain text often ends in a line break.
            (Shape::Number(_) | Shape::Bool, ..) => {
                json.as_str().map_or_else(|| json.clone(), |text| Value::string(text.trim()))
            }
            (Shape::Object(block), Some(_), _) => self.object(block, keys, json),
            (Shape::Map(element), Some(entries), _) => {
                let values = entries.values().iter().map(|value| self.value(element, keys, value));
                Value::Map(Fields::new(entries.names().clone(), values))
            }
            (Shape::List(_) | Shape::Set(_) | Shape::Tuple(_), _, Some(items)) => {
                let items = items.iter().enumerate();
                Value::list(items.map(|(index, item)| self.value(shape.child(index), keys, item)))
            }
            // Conversion takes `[x]` for one object, and one object for a block that holds one.
            (Shape::Object(_), _, Some([only])) => self.value(shape, keys, only),
            (Shape::List(element) | Shape::Set(element), Some(_), _) if shape.block().is_some() => {
                self.value(element, keys, json)
            }
            _ => json.clone(),
        }
    }
}

/// The text of an ID as the string or the number that `self` has for `attribute`.
pub fn id_as(attribute: &Attribute, text: &str) -> Option<Value> {
    match (&attribute.options().handler_type, &attribute.shape) {
        (Some(Constraint::Number(_)), _) | (None, Shape::Number(_)) => {
            text.parse().ok().map(Value::Number)
        }
        (_, Shape::String | Shape::Number(_)) => Some(Value::String(text.into())),
        _ => None,
    }
}

/// `answer`, with the value of `base` for each attribute that it leaves out.
pub fn lay_over(base: &Value, answer: &Value) -> Value {
    match (answer, base) {
        (Value::Unknown(_), _) => base.clone(),
        (Value::Object(fields), Value::Object(beneath)) => answer.map_children(|index, answer| {
            let base = beneath.get_near(&fields.names()[index], index);
            base.map_or_else(|| answer.clone(), |base| lay_over(base, answer))
        }),
        _ => answer.clone(),
    }
}
