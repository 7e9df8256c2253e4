//! Which settings a sidecar fixes, and which it leaves to configurations.

use std::{collections::BTreeMap, env, sync::Arc};

use super::options::Options;
use crate::{
    handler::HandlerError,
    pipeline::{Pipeline, Session},
    schema::Diagnostic,
};

const VARIABLE_PREFIX: &str = "TERRASHIM_SETTING_";
/// A handler may take its credentials straight from the environment, as cloud SDKs do.
const SECRET_WORDS: [&str; 9] = [
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "CREDENTIALS",
    "AUTHORIZATION",
    "APIKEY",
    "API_KEY",
    "ACCESS_KEY",
    "PRIVATE_KEY",
];

/// Fixes the settings that the environment and the flags name, where a flag wins over a variable.
/// If it holds a secret, or `--open` is given, it closes all others that are not opened.
pub(super) fn fix(pipeline: &mut Pipeline, options: &Options) -> Result<(), Diagnostic> {
    let variables = env::vars_os().filter_map(|(name, value)| {
        let name = name.to_str()?.strip_prefix(VARIABLE_PREFIX)?.to_lowercase();
        Some((name, value.to_string_lossy().into_owned()))
    });
    let settings: BTreeMap<String, String> = variables.chain(options.settings.clone()).collect();
    for (name, text) in &settings {
        pipeline.fix_setting(name, text)?;
    }
    let holds_secret = pipeline.holds_secret()
        || pipeline.externals().iter().any(|external| external.holds_credentials().unwrap_or(true))
        || has_secret_variable();
    if holds_secret || !options.open.is_empty() {
        pipeline.close_settings(&options.open)?;
    }
    Ok(())
}

fn has_secret_variable() -> bool {
    env::vars_os().any(|(name, value)| {
        let words = format!("_{}_", name.to_string_lossy().to_uppercase());
        !value.is_empty() && SECRET_WORDS.iter().any(|word| words.contains(&format!("_{word}_")))
    })
}

/// Fails if the sidecar lacks something that no configuration can make up for.
pub(super) fn check_complete(pipeline: Arc<Pipeline>) -> Result<(), Diagnostic> {
    let missing = |error: HandlerError| Diagnostic::error(error.message, error.detail);
    for external in pipeline.externals() {
        external.holds_credentials().map_err(missing)?;
    }
    let own = pipeline.own_configuration();
    let faults = Session::new(pipeline).configure(&own);
    if faults.is_empty() {
        return Ok(());
    }
    let lines: String = faults.iter().map(|fault| format!("\n  {}", fault.detail)).collect();
    let remedy = "Give a setting its value through its variable or --setting NAME=VALUE, \
        or leave it to configurations with --open NAME.";
    Err(Diagnostic::error("the sidecar could serve no configuration", format!("{lines}\n{remedy}")))
}

pub(super) fn log_open(pipeline: &Pipeline) {
    match pipeline.open_settings().join(", ") {
        open if open.is_empty() => tracing::info!("configurations may choose no setting"),
        open => tracing::info!("configurations may choose the settings {open}"),
    }
}
