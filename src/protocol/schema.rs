//! A provider's schema as the engine is told it.

use bytes::Bytes;
use prost::Message;

use super::wire::{self, StringKind, get_provider_schema::Response, schema as part};
use crate::{
    schema::{Attribute, Block, Function, Kind, Nesting, ProviderSchema, Schema, Shape, Syntax},
    value::{Text, json},
};

/// What the server can do beyond the basics.
pub const CAPABILITIES: wire::ServerCapabilities = wire::ServerCapabilities {
    plan_destroy: false,
    get_provider_schema_optional: true,
    move_resource_state: true,
    generate_resource_config: true,
};

/// The encoded reply to `GetProviderSchema`.
///
/// Encoded messages merge when they are joined, so only one type at a time is held as a message.
pub fn encode_provider(provider: &ProviderSchema) -> Bytes {
    let mut out = Response {
        provider: Some(schema(&provider.settings)),
        provider_meta: provider.meta.as_ref().map(schema),
        server_capabilities: Some(CAPABILITIES),
        functions: functions(provider),
        ..Response::default()
    }
    .encode_to_vec();
    for kind in Kind::ALL {
        for (name, declared) in provider.types(kind) {
            let (mut one, name, schema) = (Response::default(), name.to_string(), schema(declared));
            match kind {
                Kind::Resource => _ = one.resource_schemas.insert(name, schema),
                Kind::Data => _ = one.data_source_schemas.insert(name, schema),
                Kind::Ephemeral => _ = one.ephemeral_resource_schemas.insert(name, schema),
                Kind::List => _ = one.list_resource_schemas.insert(name, schema),
                Kind::Action => {
                    _ = one.action_schemas.insert(name, wire::ActionSchema { schema: Some(schema) })
                }
            }
            one.encode_raw(&mut out);
        }
    }
    out.into()
}

/// The reply to `GetResourceIdentitySchemas`.
pub fn identities(provider: &ProviderSchema) -> wire::get_resource_identity_schemas::Response {
    let part = |attribute: &Attribute| {
        // A value that users may leave out, they may leave out of an import too.
        let is_optional = attribute.optional && !attribute.is_handler_computed();
        wire::resource_identity_schema::IdentityAttribute {
            name: attribute.name.to_string(),
            r#type: type_json(&attribute.shape),
            required_for_import: !is_optional,
            optional_for_import: is_optional,
            description: attribute.description.to_string(),
        }
    };
    let identity = |(name, schema): (&Text, &Schema)| {
        let identity_attributes = schema.identity()?.attributes().iter().map(part).collect();
        let version = schema.identity_version as i64;
        Some((name.to_string(), wire::ResourceIdentitySchema { version, identity_attributes }))
    };
    let identity_schemas = provider.types(Kind::Resource).iter().filter_map(identity).collect();
    wire::get_resource_identity_schemas::Response { identity_schemas, diagnostics: Vec::new() }
}

/// The provider's functions, by name.
pub fn functions(provider: &ProviderSchema) -> std::collections::BTreeMap<String, wire::Function> {
    provider
        .functions
        .iter()
        .map(|(name, declared)| (name.to_string(), function(declared)))
        .collect()
}

fn function(function: &Function) -> wire::Function {
    let parameters = |variadic: bool| {
        let chosen =
            function.parameters.iter().filter(move |parameter| parameter.variadic == variadic);
        chosen.map(|parameter| &parameter.attribute).map(|attribute| wire::function::Parameter {
            name: attribute.name.to_string(),
            r#type: type_json(&attribute.shape),
            allow_null_value: attribute.optional,
            allow_unknown_values: false,
            description: attribute.description.to_string(),
            description_kind: kind_of(&attribute.description, false),
        })
    };
    wire::Function {
        parameters: parameters(false).collect(),
        variadic_parameter: parameters(true).next(),
        r#return: Some(wire::function::Return {
            r#type: function.returns.constraint().implied_type().to_json().into(),
        }),
        summary: function.summary.to_string(),
        description: function.description.to_string(),
        description_kind: kind_of(&function.description, false),
        deprecation_message: function.deprecated.clone().unwrap_or_default(),
    }
}

fn schema(schema: &Schema) -> wire::Schema {
    let block =
        block(&schema.block, (&schema.description, schema.plain_description), &schema.deprecated);
    wire::Schema { version: schema.version as i64, block: Some(block) }
}

fn block(
    block: &Block,
    (description, is_plain): (&str, bool),
    deprecated: &Option<String>,
) -> part::Block {
    let members = block.attributes().iter();
    let mut attributes = Vec::with_capacity(members.len());
    attributes.extend(members.clone().filter(|member| !member.is_block()).map(attribute));
    part::Block {
        version: 0,
        attributes,
        block_types: members.filter_map(nested_block).collect(),
        description: description.into(),
        description_kind: kind_of(description, is_plain),
        deprecated: deprecated.is_some(),
        deprecation_message: deprecated.clone().unwrap_or_default(),
    }
}

/// Nested attributes number their modes as blocks do.
fn nesting_mode(nesting: Nesting) -> i32 {
    use part::nested_block::NestingMode;
    i32::from(match nesting {
        Nesting::Single => NestingMode::Single,
        Nesting::Group => NestingMode::Group,
        Nesting::List => NestingMode::List,
        Nesting::Set => NestingMode::Set,
        Nesting::Map => NestingMode::Map,
    })
}

fn nested_block(attribute: &Attribute) -> Option<part::NestedBlock> {
    let Syntax::Block(nesting) = attribute.syntax else { return None };
    let options = attribute.options();
    Some(part::NestedBlock {
        type_name: attribute.name.to_string(),
        block: Some(block(
            attribute.shape.block()?,
            (&attribute.description, attribute.plain_description),
            &options.deprecated,
        )),
        nesting: nesting_mode(nesting),
        min_items: options.min_items.try_into().unwrap_or(i64::MAX),
        max_items: options.max_items.try_into().unwrap_or(i64::MAX),
    })
}

fn attribute(declared: &Attribute) -> part::Attribute {
    let nested_type = match (declared.syntax, declared.shape.block()) {
        (Syntax::Nested(nesting), Some(block)) => Some(part::Object {
            attributes: block.attributes().iter().map(attribute).collect(),
            nesting: nesting_mode(nesting),
            ..part::Object::default()
        }),
        _ => None,
    };
    let options = declared.options();
    let required = declared.must_be_written();
    part::Attribute {
        name: declared.name.as_str().into(),
        r#type: if nested_type.is_some() { Bytes::new() } else { type_json(&declared.shape) },
        nested_type,
        description: String::from(&*declared.description),
        description_kind: kind_of(&declared.description, declared.plain_description),
        required,
        optional: declared.is_settable() && !required,
        computed: declared.computed,
        sensitive: declared.sensitive,
        write_only: declared.write_only,
        deprecated: options.deprecated.is_some(),
        deprecation_message: options.deprecated.clone().unwrap_or_default(),
    }
}

fn type_json(shape: &Shape) -> Bytes {
    // Nearly every attribute of a large schema is a primitive, or a collection of them.
    macro_rules! around {
        ($primitive:literal) => {
            Bytes::from(match shape {
                Shape::List(_) => concat!("[\"list\",\"", $primitive, "\"]"),
                Shape::Set(_) => concat!("[\"set\",\"", $primitive, "\"]"),
                Shape::Map(_) => concat!("[\"map\",\"", $primitive, "\"]"),
                _ => concat!("\"", $primitive, "\""),
            })
        };
    }
    match shape.element().unwrap_or(shape) {
        Shape::Bool => around!("bool"),
        Shape::Number(_) => around!("number"),
        Shape::String => around!("string"),
        _ => json::to_string(&shape.constraint().to_json()).into(),
    }
}

fn kind_of(description: &str, is_plain: bool) -> i32 {
    i32::from(if is_plain || description.is_empty() {
        StringKind::Plain
    } else {
        StringKind::Markdown
    })
}
