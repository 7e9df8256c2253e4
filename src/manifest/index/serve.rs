//! A provider that reads each type from an index when a call first names it.
//!
//! A type's excerpts and the common ones are a small manifest, which is read like any other.

use std::{
    collections::BTreeMap,
    fmt::Display,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::Result;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::file::{Index, Section};
use crate::{
    handler::{Answer, Call, Dialect, External, Handler, HandlerError, Method},
    manifest::{Excerpt, Manifest, Started},
    pipeline::{LazyTypes, Pipeline},
    schema::{Diagnostic, Kind, ProviderSchema, Schema},
    value::Text,
};

/// The provider whose manifest is in `folder`, if the index at `path` is whole and current.
pub fn pipeline(path: &Path, folder: &Path) -> Result<Pipeline> {
    let index = Index::open(path, folder)?;
    let mut started = Started::default();
    let common = Manifest::from_excerpts(folder, index.header.common.clone())?;
    let (schema, common) = common.into_parts(&mut started)?;
    let parts = index.header.types.keys().map(|name| (name.clone(), OnceLock::new())).collect();
    let started = Mutex::new(started);
    let indexed = Arc::new(Indexed { index, folder: folder.into(), common, parts, started });
    Ok(Pipeline::new(schema, indexed.clone()).with_lazy_types(indexed))
}

struct Indexed {
    index: Index,
    folder: PathBuf,
    /// What serves the calls that are about no type.
    common: Arc<dyn Handler>,
    parts: BTreeMap<Text, OnceLock<Result<Box<Part>, Diagnostic>>>,
    /// So that all parts share their handlers' processes.
    started: Mutex<Started>,
}

/// The types of one name, and what serves them.
struct Part {
    schema: ProviderSchema,
    handler: Arc<dyn Handler>,
}

impl Indexed {
    fn read_part(&self, section: &Section) -> Result<Box<Part>> {
        tracing::debug!("a type is read from the index");
        let own: Vec<Excerpt> = rmp_serde::from_slice(&self.index.section(section)?)?;
        let excerpts = self.index.header.common.iter().cloned().chain(own).collect();
        let manifest = Manifest::from_excerpts(&self.folder, excerpts)?;
        let (schema, handler) = manifest.into_parts(&mut self.started.lock())?;
        Ok(Box::new(Part { schema, handler }))
    }

    /// The pipeline has a type's schema, and so its part is read, before any call about it.
    fn handler_for(&self, kind: Option<Kind>, name: &Text) -> &dyn Handler {
        match kind.and(self.parts.get(name)).and_then(OnceLock::get) {
            Some(Ok(part)) => &*part.handler,
            _ => &*self.common,
        }
    }
}

fn unreadable(cause: impl Display) -> Diagnostic {
    let detail = format!("{cause:#}\n\nRun the engine again, or install the provider again.");
    Diagnostic::error("The index of the provider's manifest can't be read", detail)
}

impl LazyTypes for Indexed {
    fn names(&self, kind: Kind) -> Vec<&Text> {
        let types = self.index.header.types.iter();
        types.filter(|(_, entry)| entry.kinds[kind as usize]).map(|(name, _)| name).collect()
    }

    fn get(&self, kind: Kind, name: &str) -> Result<Option<(&Text, &Schema)>, Diagnostic> {
        let (Some(entry), Some(part)) = (self.index.header.types.get(name), self.parts.get(name))
        else {
            return Ok(None);
        };
        let part = part.get_or_init(|| self.read_part(&entry.excerpts).map_err(unreadable));
        Ok(part.as_ref().map_err(Diagnostic::clone)?.schema.types(kind).get_key_value(name))
    }

    fn encoded_schema(&self) -> Result<Bytes, Diagnostic> {
        self.index.section(&self.index.header.schema).map(Bytes::from).map_err(unreadable)
    }

    fn encoded_identities(&self) -> Result<Bytes, Diagnostic> {
        self.index.section(&self.index.header.identities).map(Bytes::from).map_err(unreadable)
    }
}

impl Handler for Indexed {
    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Answer, HandlerError>> {
        self.handler_for(call.kind, &call.params.type_name).call(call)
    }

    fn dialect_for(&self, kind: Option<Kind>, name: &Text, method: Method) -> Dialect {
        self.handler_for(kind, name).dialect_for(kind, name, method)
    }

    /// A type's own handler is known only once its part is read.
    fn externals(self: Arc<Self>) -> Vec<Arc<dyn External>> {
        self.started.lock().externals()
    }
}
