//! The provider's configuration.

use std::sync::Arc;

use super::{Session, Target, environment::Variable, fixed::parse_setting, session::Settings};
use crate::{
    lifecycle::{self, fill_defaults},
    schema::{Attribute, Block, Contains, Diagnostic, Numbers, Shape},
    value::{Path, PathRef, Value, ValueError, ValueErrorKind},
};

impl Session {
    /// Takes the provider's configuration, with `env` and then defaults for what it leaves out.
    pub fn configure(&self, config: &Value) -> Vec<Diagnostic> {
        let target = self.pipeline.settings();
        let (block, mut faults) = (target.block(), Vec::new());
        let config = if config.is_null() { block.absent() } else { config.clone() };
        let (config, refused) = self.pipeline.impose_fixed(&config, |config| {
            fill_env(block, config, &PathRef::Root, &mut |attribute, variable, at| {
                read_env(attribute, &Variable::of(block, variable), at).unwrap_or_else(|fault| {
                    faults.push(fault);
                    Value::UNKNOWN
                })
            })
        });
        faults.extend(refused);
        faults.extend(lifecycle::validate(block, &config).errors);

        let config = fill_defaults(block, &config);
        let unknown = config.paths_where(&Value::is_unknown).into_iter().next();
        let mut settings = Settings { unknown, configured: config.clone(), ..Settings::default() };
        settings.secrets.add(block, &config);
        if settings.unknown.is_none() && faults.is_empty() {
            match block.to_handler(&config, Numbers::Exact, &PathRef::Root) {
                Ok(value) => settings.value = value,
                Err(fault) => faults.push(fault),
            }
        }
        *self.settings.lock() = Arc::new(settings);
        faults.iter().map(|fault| target.invalid("Invalid provider setting", fault)).collect()
    }

    /// A configuration of `target` with its defaults, among them those from these settings.
    pub(super) fn with_defaults(
        &self,
        target: Target,
        config: &Value,
    ) -> Result<Value, Diagnostic> {
        let (block, config) = (target.block(), fill_defaults(target.block(), config));
        if !block.contains(Contains::PROVIDER_DEFAULT) {
            return Ok(config);
        }
        let config = self.with_provider_defaults(target, &config)?;
        // A `validation` that needs one of them has waited until now.
        let errors = lifecycle::validate(block, &config).errors;
        let refusal = errors.iter().find(|fault| fault.kind == ValueErrorKind::Validation);
        refusal.map_or(Ok(config), |fault| Err(target.invalid("Invalid value", fault)))
    }

    /// `object`, with the defaults that come from these settings.
    pub(super) fn with_provider_defaults(
        &self,
        target: Target,
        object: &Value,
    ) -> Result<Value, Diagnostic> {
        let (block, settings) = (self.pipeline.settings().block(), self.settings.lock().clone());
        lifecycle::fill_provider_defaults(target.block(), object, block, &settings.configured)
            .map_err(|fault| target.invalid("Invalid default", &fault))
    }

    /// Fails while a setting is unknown, since the handler could then reach the wrong service.
    pub(super) fn require_settings(&self, consequence: &str) -> Result<(), Diagnostic> {
        let Some(path) = self.settings.lock().unknown.clone() else { return Ok(()) };
        let setting: Path = path.steps().iter().take(1).cloned().collect();
        let detail = format!(
            "The setting {setting} of the provider {} is known only after apply, so {consequence}. \
             Apply what it depends on first, with -target.",
            self.pipeline.schema.name
        );
        Err(Diagnostic::error("A provider setting is unknown", detail))
    }
}

/// The configuration with `read`'s value for each null attribute that has an `env`.
pub(super) fn fill_env(
    block: &Block,
    config: &Value,
    at: &PathRef,
    read: &mut dyn FnMut(&Attribute, &str, &PathRef) -> Value,
) -> Value {
    config.map_children(|index, value| {
        let attribute = &block.attributes()[index];
        let at = PathRef::Attribute(at, &attribute.name);
        match (&attribute.options().env, &attribute.shape, attribute.shape.block()) {
            (Some(variable), ..) if value.is_null() => read(attribute, variable, &at),
            (_, Shape::Object(inner), _) => fill_env(inner, value, &at, read),
            (.., Some(inner)) => {
                value.map_children(|i, element| fill_env(inner, element, &at.child(value, i), read))
            }
            _ => value.clone(),
        }
    })
}

/// `config` as [`Session::configure`] completes it from the environment, less what is not valid.
#[cfg(feature = "cli")]
pub fn with_environment(block: &Block, config: &Value) -> Value {
    fill_env(block, config, &PathRef::Root, &mut |attribute, variable, at| {
        read_env(attribute, &Variable::of(block, variable), at).unwrap_or_default()
    })
}

/// A variable's value at the attribute's type.
fn read_env(attribute: &Attribute, variable: &Variable, at: &PathRef) -> Result<Value, ValueError> {
    let Some(text) = variable.read().map_err(|problem| ValueError::new(at, problem))? else {
        return Ok(Value::Null);
    };
    parse_setting(attribute, &text, at).map_err(|fault| ValueError {
        problem: format!("in the variable {}, {}", variable.name, fault.problem),
        ..fault
    })
}
