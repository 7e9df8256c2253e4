//! A schema taken from an existing provider, for `new --from-schema`.
//!
//! `engine` reads the output of `providers schema -json`, and `sdk` a dump of an SDKv2 schema. Both
//! fill an [`Imported`], which then leaves out whatever `check` would refuse, with a warning for each.

mod engine;
mod imported;
mod sdk;

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, anyhow, bail};
pub use imported::Imported;
use serde::{Deserialize, de::IgnoredAny};

use super::address::FIRST_VERSION;
use crate::{
    manifest::files::read_text,
    value::{MAX_MESSAGE_BYTES, json},
};

const FORMATS: &str =
    "give the output of `tofu providers schema -json`, or a dump of an SDKv2 schema";

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Document {
    format_version: Option<String>,
    provider_schemas: Option<BTreeMap<String, engine::Provider>>,
    #[serde(rename = "providerSchema")]
    sdk: Option<IgnoredAny>,
}

/// Reads the schema in `file`. Where that has several providers, `name` chooses.
pub fn import(file: &Path, name: &str) -> Result<Imported> {
    let text = read_text(file, MAX_MESSAGE_BYTES)?;
    read(&text, name).with_context(|| file.display().to_string())
}

fn read(text: &str, name: &str) -> Result<Imported> {
    let document = serde_json::from_str(text).map_err(|error| anyhow!("{error}; {FORMATS}"))?;
    let mut imported = Imported::default();
    imported.schema.version = FIRST_VERSION.into();
    match document {
        Document { format_version: Some(version), .. } if !version.starts_with(['0', '1']) => {
            bail!("the format {version} is newer than this terrashim; update it")
        }
        Document { provider_schemas: Some(all), .. } => imported.read_engine(all, name)?,
        Document { sdk: Some(_), .. } => imported.read_sdk(&json::parse(text.as_bytes())?, name)?,
        _ => bail!("there is no provider in it; {FORMATS}"),
    }
    imported.leave_out_faults()?;
    Ok(imported)
}
