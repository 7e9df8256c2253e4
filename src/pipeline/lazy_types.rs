//! The types of a provider that is too large to read whole at each start.

use bytes::Bytes;

use crate::{
    schema::{Diagnostic, Kind, Schema},
    value::Text,
};

/// Types that are read when a call first names them, and what an engine is told of them all.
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
