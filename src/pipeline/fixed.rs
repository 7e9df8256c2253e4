//! Settings that whoever runs a sidecar has fixed.
//!
//! A sidecar holds credentials that its callers don't. A configuration that could set the address
//! they are sent to would receive them.

use super::Pipeline;
use crate::{
    coerce::{Rules, convert},
    lifecycle::{self, fill_defaults},
    schema::{Attribute, Contains, Diagnostic, Shape, suggest},
    value::{PathRef, Text, Value, ValueError, json},
};

impl Pipeline {
    /// Fixes the setting `name` at `text`, read as a variable's value is. Empty text fixes it as
    /// left out, so that its `env` or its default holds.
    pub fn fix_setting(&mut self, name: &str, text: &str) -> Result<(), Diagnostic> {
        let (target, summary) = (self.settings(), "A setting can't be fixed");
        let block = target.block();
        let Some(index) = block.position(name) else {
            let known = block.attributes().iter().map(|attribute| attribute.name.as_str());
            let detail = format!("the provider has no setting {name:?}; {}", suggest(name, known));
            return Err(Diagnostic::error(summary, detail));
        };
        let attribute = &block.attributes()[index];
        let value = match text {
            "" => block.absent().child(index).clone(),
            _ => {
                parse_setting(attribute, text, &PathRef::Attribute(&PathRef::Root, &attribute.name))
                    .map_err(|fault| target.invalid(summary, &fault))?
            }
        };
        let is_from_env = value.is_null() && attribute.options().env.is_some();
        let alone = block
            .object(|i, _| if i == index && !is_from_env { value.clone() } else { Value::UNKNOWN });
        if let Some(fault) = lifecycle::validate(block, &alone).errors.first() {
            return Err(target.invalid(summary, fault));
        }
        self.fixed.insert(index, value);
        Ok(())
    }

    /// The settings in which this process holds a secret, from its environment or fixed.
    pub fn held_secrets(&self) -> Vec<&Text> {
        let attributes = self.settings().block().attributes().iter().enumerate();
        let held = attributes.filter(|(index, attribute)| {
            let is_fixed = self.fixed.get(index).is_some_and(|value| !value.is_null());
            (is_fixed && attribute.contains(Contains::SECRET))
                || has_secret_in_env(attribute, false)
        });
        held.map(|(_, attribute)| &attribute.name).collect()
    }

    /// Where it holds a secret, fixes the settings that say where the handler sends it, at the
    /// values that this process's environment gives them.
    pub fn fix_destinations(&mut self) {
        if self.held_secrets().is_empty() {
            return;
        }
        for name in self.handler.destination_settings() {
            let block = &self.schema.settings.block;
            let Some(index) = block.position(&name) else { continue };
            if is_in_env(&block.attributes()[index]) {
                self.fixed.entry(index).or_insert(Value::Null);
            }
        }
    }

    /// The settings that any configuration may still choose, less those that are secrets themselves.
    pub fn open_settings(&self) -> Vec<&Text> {
        let attributes = self.settings().block().attributes().iter().enumerate();
        let open = attributes
            .filter(|(i, attribute)| !self.fixed.contains_key(i) && !attribute.is_secret());
        open.map(|(_, attribute)| &attribute.name).collect()
    }

    /// `config` with the fixed settings in place of its own, and then with what `fill_env` adds.
    /// A setting that it gives another value is a fault.
    pub(super) fn impose_fixed(
        &self,
        config: &Value,
        fill_env: impl FnOnce(&Value) -> Value,
    ) -> (Value, Vec<ValueError>) {
        let block = self.settings().block();
        let imposed = config.map_children(|i, given| self.fixed.get(&i).unwrap_or(given).clone());
        let imposed = fill_env(&imposed);
        let (absent, asked, due) =
            (block.absent(), fill_defaults(block, config), fill_defaults(block, &imposed));
        // An unknown is judged when it is known, and until then the fixed value serves.
        let is_other = |&&index: &&usize| {
            let given = config.child(index);
            given != absent.child(index)
                && given.is_wholly_known()
                && asked.child(index) != due.child(index)
        };
        let faults = self.fixed.keys().filter(is_other).map(|&index| {
            let at = PathRef::Attribute(&PathRef::Root, &block.attributes()[index].name);
            let problem = "is not the value that the sidecar has fixed; leave the setting out";
            ValueError::about(&at, config.child(index), problem)
        });
        (imposed, faults.collect())
    }
}

/// A setting's value from its text. Collections are written as JSON.
pub(super) fn parse_setting(
    attribute: &Attribute,
    text: &str,
    at: &PathRef,
) -> Result<Value, ValueError> {
    let given = match attribute.shape {
        Shape::String | Shape::Any => Ok(Value::string(text)),
        Shape::Bool | Shape::Number(_) => Ok(Value::string(text.trim())),
        _ => json::parse(text.as_bytes()),
    };
    let value =
        given.and_then(|given| convert(&given, &attribute.shape.constraint(), Rules::Engine));
    value.map_err(|fault| {
        let path = at.path().steps().iter().chain(fault.path.steps()).cloned().collect();
        ValueError { path, ..fault }
    })
}

fn is_in_env(attribute: &Attribute) -> bool {
    let value = attribute.options().env.as_ref().and_then(|name| std::env::var_os(name.as_str()));
    value.is_some_and(|value| !value.is_empty())
}

fn has_secret_in_env(attribute: &Attribute, is_inside_secret: bool) -> bool {
    let is_secret = is_inside_secret || attribute.is_secret();
    let inner = attribute.shape.block().map_or(&[][..], |block| block.attributes());
    ((is_secret || attribute.contains(Contains::SECRET)) && is_in_env(attribute))
        || inner.iter().any(|attribute| has_secret_in_env(attribute, is_secret))
}
