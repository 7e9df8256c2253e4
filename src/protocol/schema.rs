//! A provider's schema as the engine is told it.

use bytes::Bytes;
use prost::{Message, encoding};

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

/// The numbers in `proto/tfplugin6.proto` of the fields that [`nest`] writes.
mod field {
    pub const PROVIDER: u32 = 1;
    pub const PROVIDER_META: u32 = 5;
    /// The map of each kind's schemas, in the order of `Kind::ALL`.
    pub const SCHEMAS: [u32; 5] = [2, 3, 8, 9, 11];
    pub const MAP_KEY: u32 = 1;
    pub const MAP_VALUE: u32 = 2;
    pub const SCHEMA_OF_ACTION: u32 = 1;
    /// In a schema, and in a nested block.
    pub const BLOCK: u32 = 2;
    pub const ATTRIBUTES: u32 = 2;
    pub const BLOCK_TYPES: u32 = 3;
}

/// Adds the field `number`, with what `write` writes.
///
/// prost would hold the whole schema as messages, and measure each again at every level around it.
/// Encoded messages merge when they are joined, so it still writes all that holds no attributes.
fn nest(number: u32, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let mut content = Vec::new();
    write(&mut content);
    encoding::bytes::encode(number, &content, out);
}

/// The encoded reply to `GetProviderSchema`.
pub fn encode_provider(provider: &ProviderSchema) -> Bytes {
    let mut out = provider.map_types(|kind, name, schema, out| {
        nest(field::SCHEMAS[kind as usize], out, |entry| {
            nest(field::MAP_KEY, entry, |key| key.extend(name.as_bytes()));
            nest(field::MAP_VALUE, entry, |value| match kind {
                Kind::Action => {
                    nest(field::SCHEMA_OF_ACTION, value, |out| write_schema(schema, out))
                }
                _ => write_schema(schema, value),
            });
        });
    });
    let (server_capabilities, functions) = (Some(CAPABILITIES), functions(provider));
    Response { server_capabilities, functions, ..Response::default() }.encode_raw(&mut out);
    nest(field::PROVIDER, &mut out, |out| write_schema(&provider.settings, out));
    if let Some(meta) = &provider.meta {
        nest(field::PROVIDER_META, &mut out, |out| write_schema(meta, out));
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
        let identity_attributes = match schema.identity() {
            Some(identity) => identity.attributes().iter().map(part).collect(),
            // The engine refuses state whose identity has a higher version than is published.
            None if schema.identity_version > 0 => Vec::new(),
            None => return None,
        };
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

fn write_schema(schema: &Schema, out: &mut Vec<u8>) {
    wire::Schema { version: schema.version as i64, block: None }.encode_raw(out);
    write_block(
        &schema.block,
        (&schema.description, schema.plain_description),
        &schema.deprecated,
        out,
    );
}

fn write_block(
    block: &Block,
    (description, is_plain): (&str, bool),
    deprecated: &Option<String>,
    out: &mut Vec<u8>,
) {
    nest(field::BLOCK, out, |out| {
        let prose = part::Block {
            description: description.into(),
            description_kind: kind_of(description, is_plain),
            deprecated: deprecated.is_some(),
            deprecation_message: deprecated.clone().unwrap_or_default(),
            ..part::Block::default()
        };
        prose.encode_raw(out);
        for member in block.attributes() {
            match (member.syntax, member.shape.block()) {
                (Syntax::Block(nesting), Some(inner)) => {
                    nest(field::BLOCK_TYPES, out, |out| {
                        write_nested_block(member, nesting, inner, out)
                    });
                }
                _ => encoding::message::encode(field::ATTRIBUTES, &attribute(member), out),
            }
        }
    });
}

fn write_nested_block(member: &Attribute, nesting: Nesting, inner: &Block, out: &mut Vec<u8>) {
    let options = member.options();
    let nested = part::NestedBlock {
        type_name: member.name.to_string(),
        block: None,
        nesting: nesting_mode(nesting),
        min_items: options.min_items.try_into().unwrap_or(i64::MAX),
        max_items: options.max_items.try_into().unwrap_or(i64::MAX),
    };
    nested.encode_raw(out);
    write_block(inner, (&member.description, member.plain_description), &options.deprecated, out);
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
