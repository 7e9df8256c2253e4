//! A schema taken from an existing provider, for `new --from-schema`.
//!
//! `engine` reads the output of `providers schema -json`, and `sdk` a dump of an SDKv2 schema. Both
//! fill an [`Imported`], which then leaves out whatever `check` would refuse, with a warning for each.

mod engine;
mod sdk;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, de::IgnoredAny};

use super::address::{FIRST_VERSION, example_source};
use crate::{
    manifest::files::read_text,
    schema::{Block, Kind, ProviderSchema, Schema, SchemaError, SchemaPlace, Shape, Syntax},
    value::{MAX_MESSAGE_BYTES, Text, json},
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

/// A schema with no faults, and all that it lacks of the original.
#[derive(Default)]
pub struct Imported {
    pub schema: ProviderSchema,
    pub warnings: Vec<String>,
}

impl Imported {
    fn warn(&mut self, place: &str, warning: &str) {
        self.warnings.push(format!("{place}: {warning}"));
    }

    /// For a dump that gives only the provider's name.
    fn use_example_source(&mut self) {
        self.schema.source = example_source(&self.schema.name);
        self.warn("provider", "the dump has no address; set source to the one that your state has");
    }

    /// Adds a type, with the meaning that the Go SDKs give to `timeouts`.
    fn declare(&mut self, kind: Kind, name: &str, mut schema: Schema) {
        let is_durations = |block: &Arc<Block>| {
            block.attributes().iter().all(|duration| {
                matches!(duration.shape, Shape::String)
                    && kind.operations().contains(&duration.name.as_str())
            })
        };
        let timeouts = schema.block.attribute("timeouts").filter(|t| !t.computed);
        if timeouts.is_some_and(|t| matches!(&t.shape, Shape::Object(block) if is_durations(block)))
        {
            schema.set_timeouts(kind, BTreeMap::new());
        }
        self.schema.types_mut(kind).insert(name.into(), schema);
    }

    /// Removes whatever a manifest may not declare. One removal can call for another.
    fn leave_out_faults(&mut self) -> Result<()> {
        loop {
            let faults = self.schema.check();
            if faults.is_empty() {
                return Ok(());
            }
            for fault in &faults {
                ensure!(self.leave_out(fault), "{fault}");
                let what = if fault.key == "default" { "its default" } else { "it" };
                self.warnings.push(format!("{fault}; {what} was left out"));
            }
        }
    }

    fn leave_out(&mut self, fault: &SchemaError) -> bool {
        let schema = match &fault.place {
            SchemaPlace::Function(name) => {
                self.schema.functions.remove(name);
                None
            }
            SchemaPlace::Type(kind, name) if fault.path.is_empty() => {
                self.schema.types_mut(*kind).remove(name);
                None
            }
            SchemaPlace::Type(kind, name) => self.schema.types_mut(*kind).get_mut(name),
            SchemaPlace::Provider if !fault.path.is_empty() => Some(&mut self.schema.settings),
            SchemaPlace::Provider | SchemaPlace::Meta => return false,
        };
        if let Some(schema) = schema {
            let at_fault = fault.path.first().and_then(|name| schema.block.attribute(name));
            // The identity loses a part, so Terraform must ask for the stored one to be upgraded.
            if at_fault.is_some_and(|attribute| attribute.identity) {
                schema.identity_version = schema.identity_version.saturating_add(1);
            }
            schema.block = Arc::new(without(&schema.block, &fault.path, fault.key == "default"));
        }
        true
    }
}

/// `block` without the attribute at `path`, or only without its default.
fn without(block: &Block, path: &[Text], only_default: bool) -> Block {
    let mut attributes = block.attributes().to_vec();
    if let Some(index) = path.first().and_then(|name| block.position(name)) {
        let attribute = &mut attributes[index];
        match (attribute.syntax, attribute.shape.block()) {
            (Syntax::Nested(nesting) | Syntax::Block(nesting), Some(inner)) if path.len() > 1 => {
                attribute.shape = Shape::nested(nesting, without(inner, &path[1..], only_default));
            }
            _ if only_default && attribute.default().is_some() => {
                attribute.options_mut().default = None;
            }
            _ => _ = attributes.remove(index),
        }
    }
    block.with_attributes(attributes)
}
