//! What a call is about, and so which shapes the values in its messages have.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use prost_reflect::{Kind as FieldKind, MessageDescriptor};

use super::format::RecordedCall;
use crate::{
    client::{
        catalog::{Catalog, SETTINGS, TypeName},
        published,
        rpc::Rpc,
    },
    coerce::Width,
    harness::fields::entries,
    protocol::wire,
    schema::{Kind, Shape},
    value::{Text, Value},
};

/// The fields that name what a call is about.
pub(super) const NAMING: [&str; 4] = ["type_name", "target_type_name", "action_type", "name"];

/// What a field of a message holds.
pub enum Part {
    /// A value of the engine.
    Value(Shape),
    /// State as an engine stores it, which may be older than the shape.
    Stored(
        #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only record reads it"))] Shape,
    ),
    /// The provider's own bytes, in base64.
    Private,
    /// Anything else.
    Other,
}

/// Gives what takes the place of a part, from its field's name.
type Replace<'a> = dyn FnMut(&str, Part, &Value) -> Result<Value> + 'a;

/// What one call is about, which gives the values in its messages their shapes.
#[derive(Clone)]
pub struct Subject {
    /// The provider's schemas.
    pub catalog: Arc<Catalog>,
    /// The call.
    pub method: Rpc,
    /// The type. A function has its name and no kind.
    pub type_name: TypeName,
}

impl Subject {
    /// The subject of a decoded `request`.
    pub fn of(catalog: &Arc<Catalog>, method: &Rpc, request: &Value) -> Subject {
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

    /// Whether the call only asks what the provider declares.
    pub fn is_about_schemas(&self) -> bool {
        self.method.name().starts_with("Get")
    }

    /// The type whose outline a recording of this call needs.
    #[cfg(feature = "cli")]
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

    /// The shape of the value in `field`, or of the one at `index` if it holds several.
    pub(super) fn shape(&self, field: &str, index: usize) -> Result<Shape> {
        let (schemas, name) = (&self.catalog.schemas, &self.type_name.1);
        let function = || {
            let function = schemas.functions.get(name.as_str());
            function.ok_or_else(|| anyhow!("the provider has no function {name:?}"))
        };
        let block = match field {
            "limit" => return Ok(Shape::Number(Width::Exact)),
            "include_resource_object" => return Ok(Shape::Bool),
            "arguments" => {
                let wire::Function { parameters, variadic_parameter, .. } = function()?;
                let parameter = parameters.get(index).or(variadic_parameter.as_ref());
                let parameter = parameter.ok_or(anyhow!("there are too many arguments"))?;
                return published::shape(&parameter.r#type);
            }
            "result" if self.type_name.0.is_none() => {
                return published::shape(&function()?.r#return.clone().unwrap_or_default().r#type);
            }
            "provider_meta" => {
                let meta = schemas.provider_meta.as_ref();
                Arc::new(published::block(meta.and_then(|meta| meta.block.as_ref()))?)
            }
            "resource_object" => self.catalog.block(&(Some(Kind::Resource), name.clone()))?,
            _ if field.ends_with("identity") => Arc::new(self.catalog.identity(name)?),
            _ => self.catalog.block(&self.type_name)?,
        };
        Ok(Shape::Object(block))
    }

    /// An import may answer with objects of other types.
    pub(super) fn about(&self, type_name: Option<&str>) -> Subject {
        let name = type_name.filter(|name| !name.is_empty()).map(Text::from);
        let type_name = (self.type_name.0, name.unwrap_or_else(|| self.type_name.1.clone()));
        Subject { type_name, ..self.clone() }
    }

    /// `call`, with each part of its request and its replies as `replace` gives it.
    pub fn map_call(&self, call: &RecordedCall, replace: &mut Replace) -> Result<RecordedCall> {
        let request = self.map(&self.method.request(), &call.request, replace)?;
        let replies = call.replies.iter().map(|own| self.map(&self.method.reply(), own, replace));
        Ok(RecordedCall { request, replies: replies.collect::<Result<_>>()?, ..call.clone() })
    }

    /// The same for one `message`, which is a request or a reply.
    pub fn map(
        &self,
        descriptor: &MessageDescriptor,
        message: &Value,
        replace: &mut Replace,
    ) -> Result<Value> {
        let entries = entries(message).map(|(name, value)| {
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
}
