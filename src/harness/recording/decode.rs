//! Any request or reply as an object of its fields, with the engine's values decoded in place.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use prost::Message;
use prost_reflect::{
    DynamicMessage, FieldDescriptor, MessageDescriptor, ReflectMessage, Value as Field,
};

use super::subject::Subject;
use crate::{
    client::{diagnostics::path, rpc::GET_SCHEMA, schemas::Summary},
    protocol::{
        convert::{decode_object, decode_value},
        wire,
    },
    schema::Shape,
    value::{Text, Value, json},
};

/// The member that lists the fields whose values didn't fit the schema.
const UNDECODABLE: &str = "undecodable";

impl Subject {
    /// Decodes a reply of either protocol. Schemas are left out, since a recording has outlines of
    /// those it uses.
    pub fn decode_reply(&self, bytes: Bytes) -> Value {
        let summary =
            (self.method.name() == GET_SCHEMA).then(|| Summary::decode(bytes.clone()).ok());
        let bytes = summary.flatten().map_or(bytes, |summary| summary.encode_to_vec().into());
        self.decode(self.method.reply(), bytes)
    }

    /// Decodes a message of the call.
    pub(super) fn decode(&self, descriptor: MessageDescriptor, bytes: Bytes) -> Value {
        match DynamicMessage::decode(descriptor, bytes) {
            Ok(message) => self.decode_message(&message),
            Err(_) => Value::object([(UNDECODABLE, Value::Bool(true))]),
        }
    }

    fn decode_message(&self, message: &DynamicMessage) -> Value {
        let named = message.get_field_by_name("type_name");
        let subject = self.about(named.as_deref().and_then(Field::as_str));
        let is_schemas = self.is_about_schemas() && message.descriptor() == self.method.reply();
        let (mut entries, mut undecodable) = (Vec::new(), Vec::new());
        for (field, value) in message.fields() {
            if is_schemas && !matches!(field.name(), "diagnostics" | "server_capabilities") {
                continue;
            }
            match subject.decode_field(&field, 0, value) {
                Some(value) => entries.push((Text::from(field.name()), value)),
                // The bytes may hold a secret, and so may the reason.
                None => undecodable.push(Value::string(field.name())),
            }
        }
        if !undecodable.is_empty() {
            entries.push((UNDECODABLE.into(), Value::list(undecodable)));
        }
        Value::object(entries)
    }

    fn decode_field(&self, field: &FieldDescriptor, index: usize, value: &Field) -> Option<Value> {
        Some(match value {
            Field::Bool(flag) => Value::Bool(*flag),
            Field::I32(number) => i64::from(*number).into(),
            Field::I64(number) => (*number).into(),
            Field::String(text) => Value::string(text),
            Field::Bytes(bytes) => Value::string(&BASE64_STANDARD.encode(bytes)),
            Field::EnumNumber(number) => {
                let named = field.kind().as_enum()?.get_value(*number);
                named.map_or(i64::from(*number).into(), |named| Value::string(named.name()))
            }
            Field::List(items) => {
                let items = items.iter().enumerate();
                Value::List(
                    items
                        .map(|(i, item)| self.decode_field(field, i, item))
                        .collect::<Option<_>>()?,
                )
            }
            Field::Message(message) => match message.descriptor().name() {
                "DynamicValue" => self.decode_value(field, index, message.transcode_to().ok())?,
                "ResourceIdentityData" => {
                    let identity: wire::ResourceIdentityData = message.transcode_to().ok()?;
                    self.decode_value(field, index, identity.identity_data)?
                }
                "RawState" => decode_stored(&message.transcode_to().ok()?)?,
                "AttributePath" => Value::string(&path(&message.transcode_to().ok()?).to_string()),
                _ => self.decode_message(message),
            },
            _ => return None,
        })
    }

    fn decode_value(
        &self,
        field: &FieldDescriptor,
        index: usize,
        given: Option<wire::DynamicValue>,
    ) -> Option<Value> {
        match self.shape(field.name(), index).ok()? {
            Shape::Object(block) => decode_object(given.as_ref(), &block).ok(),
            other => decode_value(&given?, &other.constraint().implied_type()).ok(),
        }
    }
}

fn decode_stored(stored: &wire::RawState) -> Option<Value> {
    let flat = stored.flatmap.iter().map(|(key, text)| (key, Value::string(text)));
    Some(Value::object([match stored.json.is_empty() {
        true => ("flatmap", Value::object(flat)),
        false => ("json", json::parse_stored(&stored.json).ok()?),
    }]))
}
