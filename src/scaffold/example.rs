//! The least configuration that a schema takes, for scaffolds and docs.

use std::fmt::Write;

use crate::{
    schema::{Attribute, Block, CustomType, Kind, Nesting, ProviderSchema, Shape, Syntax},
    value::{
        Number, Value,
        hcl::{literal, quote},
    },
};

/// More elements or characters than this make no example.
const LONGEST: u64 = 16;

/// The blocks that declare and configure the provider.
pub fn provider(schema: &ProviderSchema) -> String {
    let (name, source) = (&schema.name, quote(&schema.source));
    let settings = section(&format!("provider {}", quote(name)), &schema.settings.block, 0);
    format!(
        "terraform {{\n  required_providers {{\n    {name} = {{ source = {source} }}\n  }}\n}}\n\n{settings}"
    )
}

/// A configuration with the first of the provider's resources.
pub fn first_configuration(schema: &ProviderSchema) -> String {
    let first = schema.types(Kind::Resource).iter().min_by_key(|(_, one)| one.deprecated.is_some());
    let resource = first.map(|(name, first)| of_type(schema, Kind::Resource, name, &first.block));
    [provider(schema)].into_iter().chain(resource).collect::<Vec<_>>().join("\n")
}

/// A block that uses the type called `name`.
pub fn of_type(provider: &ProviderSchema, kind: Kind, name: &str, block: &Block) -> String {
    let header = format!("{} {} \"example\"", kind.keyword(), quote(name));
    match kind {
        Kind::List => {
            let config = section("config", block, 2);
            format!("{header} {{\n  provider = {}\n\n{config}}}\n", provider.name)
        }
        Kind::Action => format!("{header} {{\n{}}}\n", section("config", block, 2)),
        _ => section(&header, block, 0),
    }
}

fn is_needed(attribute: &Attribute, block: &Block) -> bool {
    let mut groups = block.exactly_one_of.iter().chain(&block.at_least_one_of);
    attribute.must_be_written() || groups.any(|group| group.first() == Some(&attribute.name))
}

fn section(header: &str, block: &Block, indent: usize) -> String {
    let needed = block.attributes().iter().filter(|attribute| is_needed(attribute, block));
    let (blocks, attributes): (Vec<_>, Vec<_>) = needed.partition(|member| member.is_block());
    let width = attributes.iter().map(|attribute| attribute.name.len()).max().unwrap_or(0);
    let mut body = String::new();
    for attribute in attributes {
        let (name, value) = (attribute.name.as_str(), literal(&value(attribute)));
        _ = writeln!(body, "{:indent$}  {name:width$} = {value}", "");
    }
    for member in blocks {
        let label = if member.syntax == Syntax::Block(Nesting::Map) { " \"key\"" } else { "" };
        let header = format!("{}{label}", member.name);
        body.extend(member.shape.block().map(|inner| section(&header, inner, indent + 2)));
    }
    if body.is_empty() {
        return format!("{:indent$}{header} {{}}\n", "");
    }
    format!("{0:indent$}{header} {{\n{body}{0:indent$}}}\n", "")
}

/// A value for `attribute`, which its validators take unless it has a pattern.
pub fn value(attribute: &Attribute) -> Value {
    part(attribute, &attribute.shape)
}

fn part(attribute: &Attribute, shape: &Shape) -> Value {
    let (options, validators) = (attribute.options(), &attribute.options().validators);
    match shape {
        Shape::List(element) => {
            let count = validators.min_length.unwrap_or(1).min(LONGEST) as usize;
            Value::list(vec![part(attribute, element); count])
        }
        Shape::Set(element) => Value::list([part(attribute, element)]),
        Shape::Map(element) => Value::object([("key", part(attribute, element))]),
        Shape::Tuple(members) => Value::list(members.iter().map(|member| part(attribute, member))),
        Shape::Object(block) => {
            let needed = block.attributes().iter().filter(|member| is_needed(member, block));
            Value::object(needed.map(|member| (member.name.clone(), value(member))))
        }
        _ if !validators.one_of.is_empty() => validators.one_of[0].clone(),
        Shape::Bool => Value::Bool(true),
        Shape::Number(_) => {
            let bound = validators.min.as_ref().or(validators.max.as_ref());
            Value::Number(bound.cloned().unwrap_or(Number::from(1_i64)))
        }
        Shape::String | Shape::Any => Value::string(match options.custom_type {
            Some(CustomType::Json) => "{}",
            Some(CustomType::Rfc3339) => "2030-01-31T12:00:00Z",
            Some(CustomType::Cidr) => "10.0.0.0/16",
            Some(CustomType::Duration) => "1h",
            _ if options.handler_type.is_some() => "1",
            _ => "example",
        }),
    }
}
