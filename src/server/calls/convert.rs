//! A call's values and diagnostics, from their wire types and back.

use crate::{
    protocol::{self, wire},
    provider::{Session, Target},
    schema::Diagnostic,
    server::reply::Answered,
    value::Value,
};

pub(super) fn decode(target: Target, given: &Option<wire::DynamicValue>) -> Answered<Value> {
    decode_sharing(target, given, &Value::Null)
}

pub(super) fn decode_sharing(
    target: Target,
    given: &Option<wire::DynamicValue>,
    similar: &Value,
) -> Answered<Value> {
    protocol::convert::decode_sharing(given.as_ref(), target.block(), similar)
        .map_err(|fault| target.invalid("Invalid value", &fault))
}

pub(super) fn decode_meta(
    session: &Session,
    given: &Option<wire::DynamicValue>,
) -> Answered<Value> {
    let settings = session.pipeline().settings();
    let meta = session.pipeline().schema().meta.as_ref();
    meta.map_or(Ok(Value::Null), |schema| decode(Target { schema, ..settings }, given))
}

pub(super) fn encode(target: Target, object: &Value) -> Answered<Option<wire::DynamicValue>> {
    let encoded = target.block().encode(object);
    Ok(Some(
        encoded
            .map_err(|fault| target.invalid("A value can't be sent to the engine", &fault))?
            .into(),
    ))
}

pub(super) fn to_wire(diagnostics: Vec<Diagnostic>) -> Vec<wire::Diagnostic> {
    diagnostics.into_iter().map(Into::into).collect()
}

pub(super) fn identity(target: Target, object: &Value) -> Option<wire::ResourceIdentityData> {
    let (block, identity) = target.identity_of(object)?;
    Some(wire::ResourceIdentityData { identity_data: Some(block.encode(&identity).ok()?.into()) })
}
