//! A schema taken from an existing provider.

mod engine;
mod sdk;

use std::{collections::BTreeMap, fs, path::Path, sync::Arc};

use serde::{Deserialize, de::IgnoredAny};

use super::cannot;
use crate::{
    schema::{Block, Kind, Place, ProviderSchema, Schema, SchemaError, Shape, Syntax},
    value::{MAX_MESSAGE_BYTES, Text, json},
};

const FORMATS: &str =
    "give the output of `tofu providers schema -json`, or a dump of an SDKv2 schema";

/// A schema with no faults, and all that it lacks of the original.
#[derive(Default)]
pub struct Imported {
    pub schema: ProviderSchema,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Document {
    format_version: Option<String>,
    provider_schemas: Option<BTreeMap<String, engine::Provider>>,
    #[serde(rename = "providerSchema")]
    sdk: Option<IgnoredAny>,
}

/// Reads the schema in `file`. Where that has several providers, `name` chooses.
pub fn import(file: &Path, name: &str) -> Result<Imported, String> {
    let shown = file.display();
    if fs::metadata(file).map_err(cannot("read", file))?.len() > MAX_MESSAGE_BYTES as u64 {
        return Err(format!("{shown} is past the limit of 256 MiB; dump one provider at a time"));
    }
    let text = fs::read_to_string(file).map_err(cannot("read", file))?;
    let text = text.trim_start_matches('\u{feff}');
    let document: Document =
        serde_json::from_str(text).map_err(|error| format!("{shown}: {error}; {FORMATS}"))?;
    let mut imported = Imported::default();
    imported.schema.version = super::FIRST_VERSION.into();
    match document {
        Document { format_version: Some(version), .. } if !version.starts_with(['0', '1']) => {
            Err(format!("the format {version} is newer than this terrashim; update it"))
        }
        Document { provider_schemas: Some(providers), .. } => imported.read_engine(providers, name),
        Document { sdk: Some(_), .. } => json::parse(text.as_bytes())
            .map_err(|fault| fault.to_string())
            .and_then(|dump| imported.read_sdk(&dump, name)),
        _ => Err(format!("there is no provider in it; {FORMATS}")),
    }
    .and_then(|()| imported.leave_out_faults())
    .map_err(|problem| format!("{shown}: {problem}"))?;
    Ok(imported)
}

impl Imported {
    fn warn(&mut self, place: &str, warning: &str) {
        self.warnings.push(format!("{place}: {warning}"));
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
    fn leave_out_faults(&mut self) -> Result<(), String> {
        loop {
            let faults = self.schema.check();
            if faults.is_empty() {
                return Ok(());
            }
            for fault in &faults {
                if !self.leave_out(fault) {
                    return Err(fault.to_string());
                }
                let what = if fault.key == "default" { "its default" } else { "it" };
                self.warnings.push(format!("{fault}; {what} was left out"));
            }
        }
    }

    fn leave_out(&mut self, fault: &SchemaError) -> bool {
        let schema = match &fault.place {
            Place::Function(name) => {
                self.schema.functions.remove(name);
                None
            }
            Place::Type(kind, name) if fault.path.is_empty() => {
                self.schema.types_mut(*kind).remove(name);
                None
            }
            Place::Type(kind, name) => self.schema.types_mut(*kind).get_mut(name),
            Place::Provider if !fault.path.is_empty() => Some(&mut self.schema.settings),
            Place::Provider | Place::Meta => return false,
        };
        if let Some(schema) = schema {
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
