//! How logs and warnings name an object.
//!
//! A provider can't see which values come from a sensitive variable, so the default log shows only
//! the ID.

use tracing::Level;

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

/// The attributes that name an object, with its secrets masked.
pub(super) struct ObjectName {
    id: Vec<(Text, Value)>,
    /// The attribute `name`, while the ID is not whole.
    stand_in: Option<(Text, Value)>,
}

impl ObjectName {
    pub fn of(schema: &Schema, object: &Value, secrets: &Secrets) -> ObjectName {
        let is_name = |value: &&Value| match value {
            Value::String(text) => text.len() <= MAX_NAME_BYTES,
            other => matches!(other, Value::Number(_) | Value::Bool(_)),
        };
        let value_of = |name: &Text| object.get(name).map(Value::bare).filter(is_name);
        let member = |name: Text| {
            schema.block.attribute(&name).filter(|found| !found.is_secret())?;
            let value = secrets.scrub_value(value_of(&name)?);
            Some((name, value))
        };
        let parts = id_attributes(schema);
        let is_whole = parts.iter().all(|name| value_of(name).is_some());
        ObjectName {
            id: parts.into_iter().chain(["id".into()]).filter_map(member).collect(),
            stand_in: if is_whole { None } else { member("name".into()) },
        }
    }

    fn logged(&self) -> impl Iterator<Item = &(Text, Value)> {
        self.id.iter().chain(self.stand_in.iter().filter(|_| tracing::enabled!(Level::DEBUG)))
    }

    /// Whether the log shows the attribute `name`.
    pub fn is_logged(&self, name: &Text) -> bool {
        self.logged().any(|member| member.0 == *name)
    }

    /// As JSON for the log, which has more than the ID only at the level `debug`.
    pub fn for_log(&self) -> String {
        json::to_string(&Value::object(self.logged().cloned()))
    }

    /// As JSON for the user, who must find the object even if it has no ID.
    pub fn for_user(&self) -> String {
        json::to_string(&Value::object(self.id.iter().chain(&self.stand_in).cloned()))
    }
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
