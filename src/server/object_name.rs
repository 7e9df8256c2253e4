//! How logs and warnings name an object.
//!
//! A provider can't see which values come from a sensitive variable, so only the ID is shown.

use crate::{
    masking::Secrets,
    pipeline::{Request, Session, Target},
    schema::{IdPart, ImportId, Schema},
    value::{Text, Value, json},
};

/// Longer text is content, and names nothing.
const MAX_NAME_BYTES: usize = 2048;

/// The sensitive values of an apply whose result so far is `state`.
pub(super) fn secrets_of(
    session: &Session,
    target: Target,
    request: &Request,
    state: &Value,
) -> Secrets {
    let mut secrets = session.secrets();
    for object in [&request.prior, &request.config, &request.planned, state] {
        secrets.add(target.block(), object);
    }
    secrets
}

/// The attributes that name `object`: those of its ID, and `name` while the ID is not whole.
pub(super) fn naming(schema: &Schema, object: &Value) -> Vec<Text> {
    let is_shown = |name: &Text| match object.get(name).map(Value::bare) {
        Some(Value::String(text)) => text.len() <= MAX_NAME_BYTES,
        Some(Value::Number(_) | Value::Bool(_)) => true,
        _ => false,
    };
    let mut names = id_attributes(schema);
    if !names.iter().all(is_shown) {
        names.push("name".into());
    }
    names.push("id".into());
    names.sort();
    names.dedup();
    names.retain(|name| {
        is_shown(name) && schema.block.attribute(name).is_some_and(|found| !found.is_secret())
    });
    names
}

/// Those attributes of `object`, as JSON.
pub(super) fn object_name(schema: &Schema, object: &Value, secrets: &Secrets) -> String {
    let members = naming(schema, object).into_iter().filter_map(|name| {
        let value = secrets.scrub_value(object.get(&name)?.bare());
        Some((name, value))
    });
    json::to_string(&Value::object(members))
}

/// What its import ID is made of, which for a REST resource is its path.
fn id_attributes(schema: &Schema) -> Vec<Text> {
    if let Some(ImportId::Form(parts)) = &schema.import_id {
        let attribute = |part: &IdPart| match part {
            IdPart::Attribute(path) => path.first().cloned(),
            IdPart::Literal(_) => None,
        };
        return parts.iter().filter_map(attribute).collect();
    }
    let identity = schema.block.attributes().iter().filter(|attribute| attribute.identity);
    let identity: Vec<Text> = identity.map(|attribute| attribute.name.clone()).collect();
    if identity.is_empty() { vec!["id".into()] } else { identity }
}
