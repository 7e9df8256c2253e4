//! Judges a configuration. Unknown values pass: the engine asks again once they are known.

use super::{
    cursor::SchemaCursor,
    defaults::{fill_defaults, rewrite, with_defaults},
    pairing,
};
use crate::{
    coerce::check_precision,
    schema::{
        Attribute, Block, Contains, Nesting, Shape, Syntax, Validation, Validators, parse_duration,
    },
    value::{PathRef, Text, Value, ValueError, ValueErrorKind},
};

/// A large collection could have the same fault in every element.
const MAX_FINDINGS: usize = 100;

/// What is wrong with a configuration.
#[derive(Debug, Default)]
pub struct ConfigFaults {
    /// What makes it invalid.
    pub errors: Vec<ValueError>,
    /// The deprecated attributes that it sets.
    pub deprecations: Vec<ValueError>,
}

/// Judges an object of `block`.
pub fn validate(block: &Block, config: &Value) -> ConfigFaults {
    let mut findings = ConfigFaults::default();
    if matches!(config, Value::Object(_)) {
        findings.object(block, config, &PathRef::Root);
    }
    findings
}

/// Judges a function's argument.
pub fn validate_argument(parameter: &Attribute, argument: &Value) -> ConfigFaults {
    let mut findings = ConfigFaults::default();
    findings.attribute(parameter, argument, &PathRef::Attribute(&PathRef::Root, &parameter.name));
    findings
}

/// Whether the user set the attribute, or `None` while that is unknown.
fn is_set(attribute: &Attribute, value: &Value) -> Option<bool> {
    let is_absent =
        if attribute.is_block() { *value == attribute.absent() } else { value.is_null() };
    (!value.is_unknown()).then_some(!is_absent)
}

impl ConfigFaults {
    fn note(&mut self, verdict: Result<(), ValueError>) {
        self.errors.extend(verdict.err().filter(|_| self.errors.len() < MAX_FINDINGS));
    }

    fn refuse(&mut self, at: &PathRef, problem: impl Into<String>) {
        self.note(Err(ValueError::new(at, problem)));
    }

    fn object(&mut self, block: &Block, object: &Value, at: &PathRef) {
        let earlier_errors = self.errors.len();
        let named = |name: &Text| {
            let index = block.position(name)?;
            is_set(&block.attributes()[index], object.child(index))
        };
        for (attribute, value) in block.attributes().iter().zip(object.children()) {
            let at = PathRef::Attribute(at, &attribute.name);
            self.attribute(attribute, value, &at);
            let Validators {
                conflicts_with,
                requires,
                // `check_leaf` and `check_length` judge these.
                one_of: _,
                min: _,
                max: _,
                pattern: _,
                min_length: _,
                max_length: _,
            } = &attribute.options().validators;
            let is_used = || is_set(attribute, value) == Some(true);
            for other in conflicts_with.iter().filter(|o| is_used() && named(o) == Some(true)) {
                self.refuse(&at, format!("this can't be set together with {other}; remove one"));
            }
            for other in requires.iter().filter(|o| is_used() && named(o) == Some(false)) {
                self.refuse(&at, format!("this needs {other} too; set both or neither"));
            }
        }
        // A condition may count on what the other checks hold an object to.
        if !block.validations.is_empty() && self.errors.len() == earlier_errors {
            self.validations(block, object, at);
        }
        let exactly = block.exactly_one_of.iter().map(|group| (group, "exactly", 1));
        let at_least = block.at_least_one_of.iter().map(|group| (group, "at least", usize::MAX));
        for (group, how_many, most) in exactly.chain(at_least) {
            let set = group.iter().filter(|name| named(name) == Some(true)).count();
            if set > most || group.iter().all(|name| named(name) == Some(false)) {
                self.refuse(
                    at,
                    format!("set {how_many} one of {}; {set} are set", group.join(", ")),
                );
            }
        }
    }

    /// Judges the `validation` blocks, which see the object with its defaults.
    fn validations(&mut self, block: &Block, object: &Value, at: &PathRef) {
        let waiting = rewrite(block, object, Contains::PROVIDER_DEFAULT, |attribute, value, _| {
            (value.is_null() && attribute.options().default_from.is_some())
                .then_some(Value::UNKNOWN)
        });
        let object = fill_defaults(block, &waiting);
        for Validation { condition, error_message } in &block.validations {
            let message = condition.holds(&[&object]).and_then(|holds| {
                (holds == Some(false)).then(|| error_message.call(&[&object])).transpose()
            });
            let fault = match message {
                Ok(None) => continue,
                Ok(Some(message)) => match message.as_str() {
                    Some(message) => ValueError::new(at, message),
                    None => ValueError::new(at, condition.refusal("this condition is false").0),
                },
                Err(error) => error.of("validation", at),
            };
            self.note(Err(fault.of_kind(ValueErrorKind::Validation)));
        }
    }

    fn attribute(&mut self, attribute: &Attribute, value: &Value, at: &PathRef) {
        let options = attribute.options();
        if value.is_null() {
            if let Some(variable) = options.env.as_ref().filter(|_| attribute.is_required()) {
                self.refuse(at, format!("this is required; set it, or the variable {variable}"));
            } else if attribute.is_required() || options.min_items > 0 {
                self.refuse(at, "this is required, so it can't be null; give it a value");
            }
            return;
        }
        if !attribute.is_settable() {
            return self.refuse(at, "the provider computes this; remove it from the configuration");
        }
        if attribute.syntax == Syntax::Block(Nesting::Group) && *value == attribute.absent() {
            return;
        }
        if let Some(message) = &options.deprecated
            && is_set(attribute, value) == Some(true)
            && self.deprecations.len() < MAX_FINDINGS
        {
            self.deprecations.push(ValueError::new(at, message));
        }
        if attribute.internal {
            for (index, duration) in value.children().iter().enumerate() {
                if let Some(Err(problem)) = duration.as_str().map(parse_duration) {
                    self.note(Err(ValueError::about(&at.child(value, index), duration, problem)));
                }
            }
        }
        if let Some(blocks) =
            value.items().filter(|_| attribute.is_block() && value.is_wholly_known())
        {
            let (count, min, max) = (blocks.len() as u64, options.min_items, options.max_items);
            if count < min {
                self.refuse(at, format!("there are {count} of these blocks; write at least {min}"));
            } else if count > max && max > 0 {
                self.refuse(at, format!("there are {count} of these blocks; write at most {max}"));
            }
        }
        self.note(options.validators.check_length(value, at));
        self.value(SchemaCursor::of(attribute), value, at);
    }

    fn value(&mut self, cursor: SchemaCursor, value: &Value, at: &PathRef) {
        match (cursor.shape, value) {
            (_, Value::Null | Value::Unknown(_)) => {}
            (Shape::Any, _) => {
                self.note(check_precision(value, at));
                self.note(cursor.attribute.check_normal_form(value, at));
            }
            (Shape::Object(block), _) => self.object(block, value, at),
            (Shape::Bool | Shape::Number(_) | Shape::String, _) => {
                let checked = cursor.attribute.check_leaf(cursor.shape, value, at);
                self.note(checked.and_then(|()| check_precision(value, at)));
            }
            (shape, _) => {
                let takes_null = cursor.attribute.null_elements
                    || matches!(shape.element(), None | Some(Shape::Any));
                for (index, child) in value.children().iter().enumerate() {
                    let at = at.child(value, index);
                    if child.is_null() && !takes_null {
                        self.refuse(&at, "an element can't be null; remove it or give it a value");
                    }
                    self.value(cursor.child(index), child, &at);
                }
                self.repeats(cursor, value, at);
            }
        }
    }

    fn repeats(&mut self, cursor: SchemaCursor, value: &Value, at: &PathRef) {
        let (key, element) = (cursor.key(), cursor.child(0));
        let may_merge = matches!(cursor.shape, Shape::Set(_))
            && cursor.attribute.contains(Contains::DEFAULT | Contains::SEMANTIC_EQUALITY);
        if (key.is_empty() && !may_merge) || value.children().len() < 2 {
            return;
        }
        let fill = |item| with_defaults(element.shape, item);
        let items: Vec<Value> = value.children().iter().map(fill).collect();
        let Some(index) = pairing::find_repeat(element, &key, &items) else { return };
        let (at, item) = (PathRef::Index(at, index), &items[index]);
        let names = &cursor.attribute.options().key;
        self.note(Err(if key.is_empty() {
            let problem =
                "is in the set twice, once defaults and custom types are applied; remove one";
            ValueError::about(&at, item, problem)
        } else {
            let repeated = Value::object(
                names.iter().cloned().zip(key.iter().map(|&i| item.child(i).clone())),
            );
            ValueError::new(&at, "the key {} is repeated; give each element its own")
                .showing(&repeated)
        }));
    }
}
