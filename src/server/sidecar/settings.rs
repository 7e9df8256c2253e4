//! The settings that `--setting` and the environment fix, and the warning about those left open.

use std::{collections::BTreeMap, env};

use crate::{pipeline::Pipeline, schema::Diagnostic, value::Text};

const VARIABLE_PREFIX: &str = "TERRASHIM_SETTING_";

/// Fixes the settings that the environment and `flags` name. A flag wins over a variable.
pub(super) fn fix(
    pipeline: &mut Pipeline,
    flags: &BTreeMap<String, String>,
) -> Result<(), Diagnostic> {
    let variables = env::vars_os().filter_map(|(name, value)| {
        let name = name.to_str()?.strip_prefix(VARIABLE_PREFIX)?.to_lowercase();
        Some((name, value.to_string_lossy().into_owned()))
    });
    let settings: BTreeMap<String, String> = variables.chain(flags.clone()).collect();
    for (name, text) in &settings {
        pipeline.fix_setting(name, text)?;
    }
    pipeline.fix_destinations();
    Ok(())
}

pub(super) fn warn_of_open(pipeline: &Pipeline) {
    let (secrets, open) = (pipeline.held_secrets(), pipeline.open_settings());
    let listed =
        |names: Vec<&Text>| names.into_iter().map(Text::as_str).collect::<Vec<_>>().join(", ");
    if !secrets.is_empty() && !open.is_empty() {
        tracing::warn!(
            "this sidecar holds a secret in the setting {}, and any configuration may set {}. \
             One that so points the provider at its own server receives the secret. \
             Fix such settings with --setting NAME=VALUE",
            listed(secrets),
            listed(open)
        );
    }
}
