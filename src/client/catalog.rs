//! The schemas of a provider's types, as fully as they are known.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::published::{self, Published};
use crate::{
    schema::{Block, Kind, ProviderSchema, Syntax},
    value::{Text, Value},
};

/// A type of some kind, or with no kind the provider's own settings.
pub type TypeName = (Option<Kind>, Text);

/// The name of the provider's settings.
pub const SETTINGS: TypeName = (None, Text::new_static("provider"));

/// What a provider declares.
pub struct Catalog {
    /// The protocol that it speaks.
    pub protocol: u32,
    /// What it tells an engine.
    pub published: Published,
    /// The schema with widths and validators, which only terrashim's providers can give.
    pub full: Option<ProviderSchema>,
    // A run uses few of a large provider's types, so they are converted on demand.
    converted: Mutex<BTreeMap<TypeName, Arc<Block>>>,
}

impl Catalog {
    /// A catalog that has converted no type yet.
    pub fn new(protocol: u32, published: Published, full: Option<ProviderSchema>) -> Arc<Catalog> {
        Arc::new(Catalog { protocol, published, full, converted: Mutex::default() })
    }

    /// The attributes of one type.
    pub fn block(&self, type_name: &TypeName) -> Result<Arc<Block>> {
        let (kind, name) = type_name;
        let full = self.full.as_ref().and_then(|full| match kind {
            Some(kind) => full.types(*kind).get(name),
            None => Some(&full.settings),
        });
        if let Some(schema) = full {
            return Ok(schema.block.clone());
        }
        let mut converted = self.converted.lock();
        if let Some(block) = converted.get(type_name) {
            return Ok(block.clone());
        }
        let schema = self.published.schema(*kind, name);
        if let (Some(kind), None) = (kind, schema) {
            bail!("the provider has no {} {name:?}", kind.keyword());
        }
        let block = Arc::new(published::block(schema.and_then(|schema| schema.block.as_ref()))?);
        converted.insert(type_name.clone(), block.clone());
        Ok(block)
    }

    /// The version of a resource's stored state.
    pub fn version(&self, (kind, name): &TypeName) -> i64 {
        self.published.schema(*kind, name).map_or(0, |schema| schema.version)
    }

    /// What an engine knows of each attribute of a type, at any depth, in a few words.
    pub fn outline(&self, type_name: &TypeName) -> Result<Value> {
        self.block(type_name)?;
        let schema = self.published.schema(type_name.0, &type_name.1);
        let mut entries = Vec::new();
        outline(&published::block(schema.and_then(|s| s.block.as_ref()))?, "", &mut entries);
        Ok(Value::object(entries))
    }
}

fn outline(block: &Block, prefix: &str, entries: &mut Vec<(String, Value)>) {
    for attribute in block.attributes() {
        let mut words = match attribute.syntax {
            Syntax::Typed => attribute.implied_type().to_string(),
            Syntax::Nested(nesting) => format!("nested {}", nesting.name()),
            Syntax::Block(nesting) => format!("block {}", nesting.name()),
        };
        let flags = [
            (attribute.is_required(), ", required"),
            (attribute.optional && !attribute.is_block(), ", optional"),
            (attribute.computed, ", computed"),
            (attribute.sensitive, ", sensitive"),
            (attribute.write_only, ", write-only"),
        ];
        words.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
        let path = format!("{prefix}{}", attribute.name);
        if let Some(inner) = attribute.members() {
            outline(inner, &format!("{path}."), entries);
        }
        entries.push((path, Value::string(&words)));
    }
}
