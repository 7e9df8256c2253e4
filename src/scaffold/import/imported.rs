//! The schema that a dump gives, less what a manifest may not declare.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, ensure};

use crate::{
    scaffold::address::example_source,
    schema::{Block, Kind, ProviderSchema, Schema, SchemaError, SchemaPlace, Shape, Syntax},
    value::Text,
};

/// A schema with no faults, and all that it lacks of the original.
#[derive(Default)]
pub struct Imported {
    pub schema: ProviderSchema,
    pub warnings: Vec<String>,
}

impl Imported {
    pub(super) fn warn(&mut self, place: &str, warning: &str) {
        self.warnings.push(format!("{place}: {warning}"));
    }

    /// For a dump that gives only the provider's name.
    pub(super) fn use_example_source(&mut self) {
        self.schema.source = example_source(&self.schema.name);
        self.warn("provider", "the dump has no address; set source to the one that your state has");
    }

    /// Adds a type, with the meaning that the Go SDKs give to `timeouts`.
    pub(super) fn declare(&mut self, kind: Kind, name: &str, mut schema: Schema) {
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
    pub(super) fn leave_out_faults(&mut self) -> Result<()> {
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
