//! A call's values and diagnostics, from their wire types and back.

use super::pulumi;
use crate::{
    lifecycle::fill_absent_blocks,
    pipeline::{Session, Target},
    protocol,
    protocol::wire,
    schema::Diagnostic,
    server::reply::Answered,
    value::Value,
};

pub(super) fn decode(
    session: &Session,
    target: Target,
    given: &Option<wire::DynamicValue>,
) -> Answered<Value> {
    decode_sharing(session, target, given, &Value::Null)
}

pub(super) fn decode_sharing(
    session: &Session,
    target: Target,
    given: &Option<wire::DynamicValue>,
    similar: &Value,
) -> Answered<Value> {
    let object = protocol::convert::decode_sharing(given.as_ref(), target.block(), similar)
        .map_err(|fault| target.invalid("Invalid value", &fault))?;
    pulumi::check_integers(session, target, &object)?;
    // Pulumi sends null for a block that was left out, and settings before it says who it is.
    let may_lack_blocks = session.is_pulumi() || target.kind.is_none();
    Ok(if may_lack_blocks { fill_absent_blocks(target.block(), &object) } else { object })
}

pub(super) fn decode_meta(
    session: &Session,
    given: &Option<wire::DynamicValue>,
) -> Answered<Value> {
    let settings = session.pipeline().settings();
    let meta = session.pipeline().schema().meta.as_ref();
    meta.map_or(Ok(Value::Null), |schema| decode(session, Target { schema, ..settings }, given))
}

pub(super) fn encode(
    session: &Session,
    target: Target,
    object: &Value,
) -> Answered<Option<wire::DynamicValue>> {
    pulumi::check_integers(session, target, object)?;
    let encoded = target.block().encode_as(object, pulumi::fractions(session));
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
