//! Any request or reply as an object of its fields, with the engine's values decoded in place.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use prost::Message;
use prost_reflect::{
    DynamicMessage, FieldDescriptor, Kind as FieldKind, MessageDescriptor, ReflectMessage,
    Value as Field,
};

use smol_str::ToSmolStr;

use super::{
    catalog::{Catalog, SETTINGS, TypeName},
    error::{Context, Error, Result},
    method::Method,
    published,
};
use crate::{
    coerce::Width,
    protocol::{
        convert::{decode_object, decode_value},
        wire::{self, attribute_path::step::Selector},
    },
    schema::{Kind, Shape},
    value::{Path, Step, Text, Value, json, msgpack},
};

/// The member that lists the fields whose values didn't fit the schema.
const UNDECODABLE: &str = "undecodable";
/// The fields that name what a call is about.
const NAMING: [&str; 4] = ["type_name", "target_type_name", "action_type", "name"];

/// What a field of a message holds.
pub enum Part {
    /// A value of the engine.
    Value(Shape),
    /// State as an engine stores it, which may be older than the shape.
    Stored(Shape),
    /// The provider's own bytes, in base64.
    Private,
    /// Anything else.
    Other,
}

/// What one call is about, which gives the values in its messages their shapes.
#[derive(Clone)]
pub struct Subject {
    /// The provider's schemas.
    pub catalog: Arc<Catalog>,
    /// The call.
    pub method: Method,
    /// The type. A function has its name and no kind.
    pub type_name: TypeName,
}

impl Subject {
    /// The subject of a decoded `request`.
    pub fn of(catalog: &Arc<Catalog>, method: &Method, request: &Value) -> Subject {
        let kinds = [
            ("Ephemeral", Kind::Ephemeral),
            ("Data", Kind::Data),
            ("List", Kind::List),
            ("Action", Kind::Action),
            ("Resource", Kind::Resource),
        ];
        let kind = kinds.iter().find(|kind| method.name().contains(kind.0)).map(|kind| kind.1);
        let name = NAMING.iter().find_map(|field| request.get(field)?.as_str());
        let type_name = name.map_or(SETTINGS, |name| (kind, name.into()));
        Subject { catalog: catalog.clone(), method: method.clone(), type_name }
    }

    /// Decodes a request, and finds its subject.
    pub fn decode_request(
        catalog: &Arc<Catalog>,
        method: &Method,
        bytes: Bytes,
    ) -> (Subject, Value) {
        let message = DynamicMessage::decode(method.request(), bytes.clone()).ok();
        let names = NAMING.iter().filter_map(|field| {
            Some((*field, Value::string(message.as_ref()?.get_field_by_name(field)?.as_str()?)))
        });
        let subject = Subject::of(catalog, method, &Value::object(names));
        let request = subject.decode(method.request(), bytes);
        (subject, request)
    }

    /// Decodes a reply. Schemas are left out, since a recording has outlines of those it uses.
    pub fn decode_reply(&self, bytes: Bytes) -> Value {
        self.decode(self.method.reply(), bytes)
    }

    /// Whether the call only asks what the provider declares.
    pub fn is_about_schemas(&self) -> bool {
        self.method.name().starts_with("Get")
    }

    /// The type whose outline a recording of this call needs.
    pub fn outlined(&self) -> Option<&TypeName> {
        let has_block = self.type_name.0.is_some() || self.method.name() == "ConfigureProvider";
        has_block.then_some(&self.type_name)
    }

    /// The subject as a configuration names it, such as `data.ipam_usage`.
    pub fn label(&self) -> String {
        match &self.type_name {
            (None | Some(Kind::Resource), name) => name.to_string(),
            (Some(kind), name) => format!("{}.{name}", kind.keyword()),
        }
    }

    fn shape(&self, field: &str, index: usize) -> Result<Shape> {
        let (published, name) = (&self.catalog.published, &self.type_name.1);
        let function = || {
            let function = published.schemas.functions.get(name.as_str());
            function.ok_or_else(|| Error::new(format!("the provider has no function {name:?}")))
        };
        let block = match field {
            "limit" => return Ok(Shape::Number(Width::Exact)),
            "include_resource_object" => return Ok(Shape::Bool),
            "arguments" => {
                let wire::Function { parameters, variadic_parameter, .. } = function()?;
                let parameter = parameters.get(index).or(variadic_parameter.as_ref());
                let parameter = parameter.ok_or(Error::new("there are too many arguments"))?;
                return published::shape(&parameter.r#type);
            }
            "result" if self.type_name.0.is_none() => {
                return published::shape(&function()?.r#return.clone().unwrap_or_default().r#type);
            }
            "provider_meta" => {
                let meta = published.schemas.provider_meta.as_ref();
                Arc::new(published::block(meta.and_then(|meta| meta.block.as_ref()))?)
            }
            "resource_object" => self.catalog.block(&(Some(Kind::Resource), name.clone()))?,
            _ if field.ends_with("identity") => {
                Arc::new(published.identity(name)?.unwrap_or_default())
            }
            _ => self.catalog.block(&self.type_name)?,
        };
        Ok(Shape::Object(block))
    }

    /// An import may answer with objects of other types.
    fn about(&self, type_name: Option<&str>) -> Subject {
        let name = type_name.filter(|name| !name.is_empty()).map(Text::from);
        let type_name = (self.type_name.0, name.unwrap_or_else(|| self.type_name.1.clone()));
        Subject { type_name, ..self.clone() }
    }

    /// `message`, a request or a reply, with each part as `replace` gives it.
    pub fn map(
        &self,
        descriptor: &MessageDescriptor,
        message: &Value,
        replace: &mut dyn FnMut(&str, Part, &Value) -> Result<Value>,
    ) -> Result<Value> {
        let entries = message.fields().into_iter().flat_map(|fields| fields.iter());
        let entries = entries.map(|(name, value)| {
            let kind = descriptor.get_field_by_name(name).map(|field| field.kind());
            let mut each = |index: usize, value: &Value| match &kind {
                Some(FieldKind::Bytes) => replace(name, Part::Private, value),
                Some(FieldKind::Message(inner)) => match inner.name() {
                    "DynamicValue" | "ResourceIdentityData" => {
                        replace(name, Part::Value(self.shape(name, index)?), value)
                    }
                    "RawState" => {
                        let source = message.get("source_type_name").and_then(Value::as_str);
                        let shape =
                            self.about(source).shape(name, 0).or_else(|_| self.shape(name, 0))?;
                        let forms = value.children().iter();
                        let forms =
                            forms.map(|form| replace(name, Part::Stored(shape.clone()), form));
                        Ok(value.with_children(forms.collect::<Result<Vec<_>>>()?))
                    }
                    "ImportedResource" => self
                        .about(value.get("type_name").and_then(Value::as_str))
                        .map(inner, value, replace),
                    _ => replace(name, Part::Other, value),
                },
                _ => replace(name, Part::Other, value),
            };
            let replaced = match (name.as_str(), value.items()) {
                ("arguments" | "imported_resources", Some(items)) => {
                    let items = items.iter().enumerate().map(|(index, item)| each(index, item));
                    Value::list(items.collect::<Result<Vec<_>>>()?)
                }
                _ => each(0, value)?,
            };
            Ok((name.clone(), replaced))
        });
        entries.collect::<Result<Vec<_>>>().map(Value::object)
    }

    fn decode(&self, descriptor: MessageDescriptor, bytes: Bytes) -> Value {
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

    /// The bytes of a request.
    pub fn encode_request(&self, request: &Value) -> Result<Bytes> {
        Ok(self.encode(self.method.request(), request)?.encode_to_vec().into())
    }

    fn encode(&self, descriptor: MessageDescriptor, object: &Value) -> Result<DynamicMessage> {
        let mut message = DynamicMessage::new(descriptor.clone());
        for (name, value) in object.fields().into_iter().flat_map(|fields| fields.iter()) {
            let field = descriptor.get_field_by_name(name);
            let field =
                field.ok_or_else(|| Error::new(format!("a request has no field {name:?}")))?;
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
                .try_set_field(&field, encoded.context(name)?)
                .or(Err(wrong_type()))
                .context(name)?;
        }
        Ok(message)
    }

    fn encode_field(&self, field: &FieldDescriptor, index: usize, value: &Value) -> Result<Field> {
        let descriptor = match (field.kind(), value) {
            (FieldKind::Message(descriptor), _) => descriptor,
            (FieldKind::Bytes, Value::String(text)) => {
                return Ok(Field::Bytes(BASE64_STANDARD.decode(text).map_err(Error::new)?.into()));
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
            let misfit = |fault: crate::value::ValueError| {
                Error::new(format!("{} does not fit the schema", fault.path))
            };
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
        DynamicMessage::decode(descriptor, &bytes[..]).map(Field::Message).map_err(Error::new)
    }
}

fn wrong_type() -> Error {
    Error::new("the value has the wrong type")
}

/// A path of the wire.
pub fn path(path: &wire::AttributePath) -> Path {
    let steps = path.steps.iter().filter_map(|step| match step.selector.as_ref()? {
        Selector::AttributeName(name) => Some(Step::Attribute(name.into())),
        Selector::ElementKeyString(key) => Some(Step::Key(key.into())),
        Selector::ElementKeyInt(index) => usize::try_from(*index).ok().map(Step::Index),
    });
    steps.collect()
}

/// The top-level attribute of a path in words, and the rest.
pub fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.find(['.', '[']).unwrap_or(path.len()))
}

fn decode_stored(stored: &wire::RawState) -> Option<Value> {
    let flat = stored.flatmap.iter().map(|(key, text)| (key, Value::string(text)));
    Some(Value::object([match stored.json.is_empty() {
        true => ("flatmap", Value::object(flat)),
        false => ("json", json::parse_stored(&stored.json).ok()?),
    }]))
}

fn encode_stored(stored: &Value) -> wire::RawState {
    let flat = stored.get("flatmap").and_then(Value::fields).into_iter().flat_map(|f| f.iter());
    wire::RawState {
        json: stored.get("json").map(json::to_string).unwrap_or_default().into(),
        flatmap: flat.filter_map(|(key, v)| Some((key.to_string(), v.as_str()?.into()))).collect(),
    }
}

/// The text of a string or a number.
pub fn text_of(value: &Value) -> Option<Text> {
    match value.bare() {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_smolstr()),
        _ => None,
    }
}

/// The field `name` of `message`. Protobuf leaves out what is null.
pub fn field<'a>(message: &'a Value, name: &str) -> &'a Value {
    message.get(name).unwrap_or(&Value::Null)
}

/// `message` with the field `name` set, or removed if there is no `value`.
pub fn with_field(message: &Value, name: &str, value: Option<Value>) -> Value {
    let others = message.fields().into_iter().flat_map(|fields| fields.iter());
    let others = others.filter(|entry| entry.0 != name).map(|(name, v)| (name.clone(), v.clone()));
    Value::object(others.chain(value.map(|value| (name.into(), value))))
}
