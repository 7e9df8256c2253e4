//! A provider as a whole: what it declares, and what does its work.

use std::collections::BTreeMap;

use super::{Target, locks::Locks};
use crate::{
    handler::Handler,
    schema::{Diagnostic, Kind, ProviderSchema},
    value::Value,
};

/// A checked schema and its handler. One serves every connection.
pub struct Pipeline {
    pub(super) schema: ProviderSchema,
    pub(super) handler: Box<dyn Handler>,
    pub(super) locks: Locks,
    /// The settings that no configuration may change, by their place in the block.
    pub(super) fixed: BTreeMap<usize, Value>,
}

impl Pipeline {
    /// Joins the two. The schema must have passed [`ProviderSchema::check`].
    pub fn new(schema: ProviderSchema, handler: Box<dyn Handler>) -> Pipeline {
        Pipeline { schema, handler, locks: Locks::default(), fixed: BTreeMap::new() }
    }

    /// What the provider declares.
    pub fn schema(&self) -> &ProviderSchema {
        &self.schema
    }

    /// What does its work.
    pub fn handler(&self) -> &dyn Handler {
        &*self.handler
    }

    /// The type called `name`.
    pub fn target(&self, kind: Kind, name: &str) -> Result<Target<'_>, Diagnostic> {
        let (name, schema) = self.schema.types(kind).get_key_value(name).ok_or_else(|| {
            let detail = format!(
                "The provider {} declares no {} {name:?}.",
                self.schema.name,
                kind.keyword()
            );
            Diagnostic::error("Unknown type", detail)
        })?;
        Ok(Target { kind: Some(kind), name, schema })
    }

    /// The provider's own settings.
    pub fn settings(&self) -> Target<'_> {
        Target { kind: None, name: &self.schema.name, schema: &self.schema.settings }
    }
}
