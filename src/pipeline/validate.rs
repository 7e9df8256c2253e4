//! Validation of any configuration.

use super::{Session, Target, settings::fill_env};
use crate::{
    handler::Method,
    lifecycle,
    schema::{Diagnostic, Hook, has_errors},
    value::{PathRef, Value, ValueError},
};

fn explain(target: Target, errors: &[ValueError]) -> impl Iterator<Item = Diagnostic> {
    errors.iter().map(move |fault| target.invalid("Invalid value", fault))
}

impl Session {
    /// The errors in a configuration, with no warnings and no hook.
    pub fn check(&self, target: Target<'_>, config: &Value) -> Vec<Diagnostic> {
        explain(target, &lifecycle::validate(target.block(), &target.arguments(config)).errors)
            .collect()
    }

    /// Judges a configuration, and then asks the handler if it has the hook.
    pub async fn validate(&self, target: Target<'_>, config: &Value) -> Vec<Diagnostic> {
        // The environment is read when the provider is configured. Until then it could hold anything.
        let config = match target.kind {
            None => fill_env(target.block(), config, &PathRef::Root, &mut |_, _, _| Value::UNKNOWN),
            Some(_) => target.arguments(config),
        };
        let findings = lifecycle::validate(target.block(), &config);
        let errors = explain(target, &findings.errors);
        let deprecations =
            findings.deprecations.iter().map(|fault| target.invalid("Deprecated attribute", fault));
        let deprecated = target.schema.deprecated.iter();
        let deprecated = deprecated
            .map(|message| Diagnostic::error(format!("{} is deprecated", target.name), message));
        let mut diagnostics: Vec<_> =
            errors.chain(deprecations.chain(deprecated).map(Diagnostic::into_warning)).collect();

        if target.schema.has(Hook::Validate) && !has_errors(&diagnostics) && !config.is_null() {
            let asked = async {
                let call = self.dispatch(target, Method::Validate, &Value::Null).config(&config)?;
                let finished = call.send(&mut diagnostics).await;
                if finished.is_unsupported() { Ok(()) } else { finished.answer().map(drop) }
            };
            let failure = asked.await.err();
            diagnostics.extend(failure);
        }
        diagnostics
    }
}
