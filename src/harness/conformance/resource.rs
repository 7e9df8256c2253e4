//! A resource type and its objects, as an engine holds them.

use std::sync::Arc;

use bytes::Bytes;

use super::rule::{CaseError, Rule};
use crate::{
    backends::rest::part,
    client::{catalog::Catalog, published::name_object},
    pipeline::Target,
    protocol::{
        convert::decode_object,
        wire::{DynamicValue, ResourceIdentityData},
    },
    schema::{Block, Diagnostic, IdPart, ImportId, Kind, Schema},
    value::{Path, PathRef, Text, Value, ValueError},
};

/// A resource type.
#[derive(Clone)]
pub struct Resource {
    /// Its name.
    pub name: Text,
    /// Its attributes.
    pub block: Arc<Block>,
    /// The version of its stored state.
    pub version: i64,
    /// All that it declares, which only terrashim's providers tell.
    pub schema: Option<Arc<Schema>>,
}

/// An object as an engine holds it, or a plan for one. By default there is none.
#[derive(Clone, Default)]
pub struct Object {
    /// Its attributes.
    pub state: Value,
    /// Its private data.
    pub private: Bytes,
    /// Its identity, as the provider encoded it.
    pub identity: Option<ResourceIdentityData>,
}

/// A plan.
pub struct Plan {
    /// What will exist.
    pub object: Object,
    /// Whether the prior object must be replaced.
    pub replaces: bool,
    /// Whether the provider claims the old SDK's freedom from the engine's rules.
    pub is_legacy: bool,
}

impl Resource {
    /// The type `name` of a provider.
    pub fn of(catalog: &Catalog, name: &Text) -> anyhow::Result<Resource> {
        let type_name = (Some(Kind::Resource), name.clone());
        let schema = catalog.full.as_ref().and_then(|full| full.types(Kind::Resource).get(name));
        Ok(Resource {
            name: name.clone(),
            block: catalog.block(&type_name)?,
            version: catalog.version(&type_name),
            schema: schema.cloned().map(Into::into),
        })
    }

    /// Whether `config` has a text that would name another object in a path or an import ID.
    pub fn has_blank_name(&self, config: &Value) -> bool {
        let form = self.schema.as_ref().and_then(|schema| schema.import_id.as_ref());
        let Some(ImportId::Form(parts)) = form else { return false };
        parts.iter().any(|own| match own {
            IdPart::Attribute(names) => {
                matches!(part(config, names).as_str(), Some("" | "." | ".."))
            }
            IdPart::Literal(_) => false,
        })
    }

    /// An object in a few words.
    pub fn name_of(&self, state: &Value) -> String {
        name_object(&self.name, &self.block, state)
    }

    /// A sentence for each habit of an API that explains why an object is `remote`, and not `ours`.
    pub fn advice(&self, ours: &Value, remote: &Value) -> Vec<String> {
        let Some(schema) = &self.schema else { return Vec::new() };
        Target { kind: Some(Kind::Resource), name: &self.name, schema }.advice(ours, remote)
    }

    /// An object as it is sent.
    pub fn encode(&self, value: &Value) -> Result<Option<DynamicValue>, CaseError> {
        let bytes = self.block.encode(value);
        Ok(Some(bytes.map_err(|fault| self.broke(Rule::UnfitValue, &[fault]))?.into()))
    }

    /// An object that came in a reply.
    pub fn decode(&self, value: &Option<DynamicValue>) -> Result<Value, CaseError> {
        decode_object(value.as_ref(), &self.block)
            .map_err(|fault| self.broke(Rule::UnfitReply, &[fault]))
    }

    /// The broken `rule`, with `faults` in words that show no secret.
    pub fn broke(&self, rule: Rule, faults: &[ValueError]) -> CaseError {
        let words = faults.iter().map(|fault| Diagnostic::invalid("", fault, &self.block).detail);
        rule.broken(words.collect::<Vec<_>>().join("\n"))
    }

    /// Fails with `rule` if there are `faults`.
    pub fn hold(&self, rule: Rule, faults: &[ValueError]) -> Result<(), CaseError> {
        if faults.is_empty() { Ok(()) } else { Err(self.broke(rule, faults)) }
    }

    /// A state that a read, an upgrade or an import gave.
    pub fn stored(&self, value: &Option<DynamicValue>) -> Result<Value, CaseError> {
        let state = self.decode(value)?;
        let unknown =
            state.paths_where(&Value::is_unknown).into_iter().map(|path| (path, "is unknown"));
        let kept = self
            .block
            .attributes()
            .iter()
            .zip(state.children())
            .filter(|(a, v)| a.write_only && !v.is_null());
        let kept =
            kept.map(|(a, _)| (Path::attribute(a.name.clone()), "is write-only, and not null"));
        let faults: Vec<_> = unknown
            .chain(kept)
            .map(|(path, problem)| ValueError { path, ..ValueError::new(&PathRef::Root, problem) })
            .collect();
        self.hold(Rule::UnstorableState, &faults).map(|()| state)
    }
}
