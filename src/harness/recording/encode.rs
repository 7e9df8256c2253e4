//! A recorded request as the bytes that an engine would send.

use anyhow::{Context, Error, Result, anyhow};
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use prost::Message;
use prost_reflect::{
    DynamicMessage, FieldDescriptor, Kind as FieldKind, MessageDescriptor, Value as Field,
};

use super::subject::Subject;
use crate::{
    harness::fields::{entries, field},
    protocol::wire,
    schema::Shape,
    value::{Value, json, msgpack},
};

impl Subject {
    /// The bytes of a request.
    pub fn encode_request(&self, request: &Value) -> Result<Bytes> {
        Ok(self.encode(self.method.request(), request)?.encode_to_vec().into())
    }

    fn encode(&self, descriptor: MessageDescriptor, object: &Value) -> Result<DynamicMessage> {
        let mut message = DynamicMessage::new(descriptor.clone());
        for (name, value) in entries(object) {
            let field = descriptor.get_field_by_name(name);
            let field = field.ok_or_else(|| anyhow!("a request has no field {name:?}"))?;
            let encoded = match value.items().filter(|_| field.is_list()) {
                Some(items) => {
                    let items = items.iter().enumerate();
                    items
                        .map(|(i, item)| self.encode_field(&field, i, item))
                        .collect::<Result<_>>()
                        .map(Field::List)
                }
                None => self.encode_field(&field, 0, value),
            };
            message
                .try_set_field(&field, encoded.context(name.clone())?)
                .or(Err(wrong_type()))
                .context(name.clone())?;
        }
        Ok(message)
    }

    fn encode_field(&self, field: &FieldDescriptor, index: usize, value: &Value) -> Result<Field> {
        let descriptor = match (field.kind(), value) {
            (FieldKind::Message(descriptor), _) => descriptor,
            (FieldKind::Bytes, Value::String(text)) => {
                return Ok(Field::Bytes(BASE64_STANDARD.decode(text)?.into()));
            }
            (_, Value::String(text)) => return Ok(Field::String(text.to_string())),
            (_, Value::Bool(flag)) => return Ok(Field::Bool(*flag)),
            (_, Value::Number(number)) => {
                return number.to_i64().map(Field::I64).ok_or_else(wrong_type);
            }
            _ => return Err(wrong_type()),
        };
        let dynamic = || {
            let bytes = match self.shape(field.name(), index)? {
                Shape::Object(block) => block.encode(value),
                other => msgpack::encode(value, &other.constraint().implied_type()),
            };
            // The fault's own words would show the value.
            let misfit =
                |fault: crate::value::ValueError| anyhow!("{} does not fit the schema", fault.path);
            bytes.map(wire::DynamicValue::from).map_err(misfit)
        };
        let bytes = match descriptor.name() {
            "DynamicValue" => dynamic()?.encode_to_vec(),
            "ResourceIdentityData" => {
                wire::ResourceIdentityData { identity_data: Some(dynamic()?) }.encode_to_vec()
            }
            "RawState" => encode_stored(value).encode_to_vec(),
            _ if value.fields().is_none() => return Err(wrong_type()),
            _ => return self.encode(descriptor, value).map(Field::Message),
        };
        DynamicMessage::decode(descriptor, &bytes[..]).map(Field::Message).map_err(Error::from)
    }
}

fn wrong_type() -> Error {
    anyhow!("the value has the wrong type")
}

fn encode_stored(stored: &Value) -> wire::RawState {
    let flat = entries(field(stored, "flatmap"));
    wire::RawState {
        json: stored.get("json").map(json::to_string).unwrap_or_default().into(),
        flatmap: flat.filter_map(|(key, v)| Some((key.to_string(), v.as_str()?.into()))).collect(),
    }
}
