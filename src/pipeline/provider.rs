//! A provider as a whole: what it declares, and what does its work.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;

use super::{Tallies, Target, locks::Locks};
use crate::{
    handler::{External, Handler},
    schema::{Diagnostic, Kind, ProviderSchema, Schema},
    value::{Text, Value},
};

/// The types of a provider that is too large to read whole at each start. Each is read when a call
/// first names it.
pub trait LazyTypes: Send + Sync {
    /// The names of one kind, in order.
    fn names(&self, kind: Kind) -> Vec<&Text>;

    /// The type called `name`, if there is one.
    fn get(&self, kind: Kind, name: &str) -> Result<Option<(&Text, &Schema)>, Diagnostic>;

    /// The provider's whole schema, encoded for an engine.
    fn encoded_schema(&self) -> Result<Bytes, Diagnostic>;

    /// The identities of its resources, encoded for an engine.
    fn encoded_identities(&self) -> Result<Bytes, Diagnostic>;
}

/// A checked schema and its handler. One serves every connection.
pub struct Pipeline {
    pub(super) schema: ProviderSchema,
    pub(super) handler: Arc<dyn Handler>,
    /// Its types, where `schema` leaves them out.
    lazy_types: Option<Arc<dyn LazyTypes>>,
    pub(super) locks: Locks,
    pub(super) tallies: Mutex<Tallies>,
    /// The settings that no configuration may change, by their place in the block.
    pub(super) fixed: BTreeMap<usize, Value>,
}

impl Pipeline {
    /// Joins the two. The schema must have passed [`ProviderSchema::check`].
    pub fn new(schema: ProviderSchema, handler: Arc<dyn Handler>) -> Pipeline {
        Pipeline {
            schema,
            handler,
            lazy_types: None,
            locks: Locks::default(),
            tallies: Mutex::default(),
            fixed: BTreeMap::new(),
        }
    }

    /// Gives it types that are read on demand. Its schema then has none.
    #[cfg(feature = "cli")]
    pub fn with_lazy_types(self, types: Arc<dyn LazyTypes>) -> Pipeline {
        Pipeline { lazy_types: Some(types), ..self }
    }

    /// Its types, if they are read on demand.
    pub fn lazy_types(&self) -> Option<&dyn LazyTypes> {
        self.lazy_types.as_deref()
    }

    /// The names of its types of one kind.
    pub fn type_names(&self, kind: Kind) -> Vec<&Text> {
        match self.lazy_types() {
            Some(types) => types.names(kind),
            None => self.schema.types(kind).keys().collect(),
        }
    }

    /// What the provider declares.
    pub fn schema(&self) -> &ProviderSchema {
        &self.schema
    }

    /// What does its work.
    pub fn handler(&self) -> &dyn Handler {
        &*self.handler
    }

    /// The processes and endpoints that its handler calls.
    pub fn externals(&self) -> Vec<Arc<dyn External>> {
        self.handler.clone().externals()
    }

    /// The type called `name`.
    pub fn target(&self, kind: Kind, name: &str) -> Result<Target<'_>, Diagnostic> {
        let found = match self.lazy_types() {
            Some(types) => types.get(kind, name)?,
            None => self.schema.types(kind).get_key_value(name),
        };
        let (name, schema) = found.ok_or_else(|| {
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
