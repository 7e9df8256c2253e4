//! Settings that whoever runs a sidecar has fixed.
//!
//! A sidecar holds credentials that its callers don't. Any setting might say where a handler sends
//! them, so a sidecar closes all that its operator has not opened.

use super::{Pipeline, environment::Variable};
use crate::{
    coerce::{Rules, convert},
    lifecycle::{self, fill_defaults},
    schema::{Attribute, Block, Contains, Diagnostic, Shape},
    spelling::suggest,
    value::{PathRef, Value, ValueError, json},
};

/// Opens every setting.
const ALL: &str = "*";

impl Pipeline {
    /// Fixes the setting `name` at `text`, read as a variable's value is. Empty text fixes it as
    /// left out, so that its `env` or its default holds.
    pub fn fix_setting(&mut self, name: &str, text: &str) -> Result<(), Diagnostic> {
        let (target, summary) = (self.settings(), "A setting can't be fixed");
        let block = target.block();
        let index = position_of(block, name, summary)?;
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

    /// Whether this process has a sensitive setting's value, or is meant to have one.
    pub fn holds_secret(&self) -> bool {
        let block = self.settings().block();
        let is_fixed_secret = |(&index, value): (&usize, &Value)| {
            !value.is_null() && block.attributes()[index].contains(Contains::SECRET)
        };
        self.fixed.iter().any(is_fixed_secret)
            || block.attributes().iter().any(|attribute| holds_secret(block, attribute, false))
    }

    /// Fixes each setting that is neither fixed yet nor named in `open` as left out.
    pub fn close_settings(&mut self, open: &[String]) -> Result<(), Diagnostic> {
        let (block, summary) = (self.schema.settings.block.clone(), "A setting can't be opened");
        for name in open.iter().filter(|name| !["", ALL].contains(&name.as_str())) {
            if self.fixed.contains_key(&position_of(&block, name, summary)?) {
                return Err(Diagnostic::error(summary, format!("{name} is fixed too; choose one")));
            }
        }
        let absent = block.absent();
        for (index, name) in block.names().iter().enumerate() {
            if !open.iter().any(|opened| opened == ALL || opened == name.as_str()) {
                self.fixed.entry(index).or_insert_with(|| absent.child(index).clone());
            }
        }
        Ok(())
    }

    /// The settings that configurations may choose.
    pub fn open_settings(&self) -> Vec<&str> {
        let names = self.settings().block().names().iter().enumerate();
        let open = names.filter(|(index, _)| !self.fixed.contains_key(index));
        open.map(|(_, name)| name.as_str()).collect()
    }

    /// A configuration that leaves to this process all that it can fill in, and has unknowns for
    /// the rest. If even this one is refused, every one will be.
    pub fn own_configuration(&self) -> Value {
        let block = self.settings().block();
        let absent = block.absent();
        block.object(|index, attribute| {
            match self.fixed.contains_key(&index) || is_in_env(block, attribute) {
                true => absent.child(index).clone(),
                false => Value::UNKNOWN,
            }
        })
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
        let (absent, asked, expected) =
            (block.absent(), fill_defaults(block, config), fill_defaults(block, &imposed));
        // An unknown is judged when it is known, and until then the fixed value serves.
        let is_other = |&&index: &&usize| {
            let given = config.child(index);
            given != absent.child(index)
                && given.is_wholly_known()
                && asked.child(index) != expected.child(index)
        };
        let faults = self.fixed.keys().filter(is_other).map(|&index| {
            let at = PathRef::Attribute(&PathRef::Root, &block.attributes()[index].name);
            let problem = "is not the value that the sidecar has fixed; leave the setting out, \
                or start the sidecar with --open for it";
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

fn position_of(settings: &Block, name: &str, summary: &str) -> Result<usize, Diagnostic> {
    settings.position(name).ok_or_else(|| {
        let hint = suggest(name, settings.names().iter().map(|known| known.as_str()));
        Diagnostic::error(summary, format!("the provider has no setting {name:?}; {hint}"))
    })
}

fn is_in_env(settings: &Block, attribute: &Attribute) -> bool {
    attribute.options().env.as_ref().is_some_and(|name| Variable::of(settings, name).is_set())
}

/// A required secret with an `env` counts even where that is unset, so that it is missed at once.
fn holds_secret(settings: &Block, attribute: &Attribute, is_inside_secret: bool) -> bool {
    let is_secret = is_inside_secret || attribute.is_secret();
    let options = attribute.options();
    let is_held = is_in_env(settings, attribute)
        || (options.env.is_some() && attribute.is_required())
        || options.default.as_ref().is_some_and(|default| !default.is_null());
    let inner = attribute.shape.block().map_or(&[][..], |block| block.attributes());
    ((is_secret || attribute.contains(Contains::SECRET)) && is_held)
        || inner.iter().any(|attribute| holds_secret(settings, attribute, is_secret))
}
