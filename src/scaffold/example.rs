//! The least configuration that a schema takes, for scaffolds and docs.

use crate::{
    schema::{Attribute, Block, CustomType, Kind, Nesting, ProviderSchema, Shape, Syntax},
    value::{
        Number, Value,
        hcl::{Section, literal, quote},
    },
};

/// More elements or characters than this make no example.
const LONGEST: u64 = 16;

/// The blocks that declare and configure the provider.
pub fn provider(schema: &ProviderSchema) -> String {
    let mut required = Section::new("required_providers");
    required.set(&schema.name, format!("{{ source = {} }}", quote(&schema.source)));
    let terraform = Section { inner: vec![required], ..Section::new("terraform") };
    let settings = section(Section::named("provider", &schema.name), &schema.settings.block);
    format!("{}\n{}", terraform.expanded(), settings.expanded())
}

/// A configuration with the first of the provider's resources.
pub fn first_configuration(schema: &ProviderSchema) -> String {
    let first = schema.types(Kind::Resource).iter().min_by_key(|(_, one)| one.deprecated.is_some());
    let resource = first.map(|(name, first)| of_type(schema, Kind::Resource, name, &first.block));
    [provider(schema)].into_iter().chain(resource).collect::<Vec<_>>().join("\n")
}

/// A block that uses the type called `name`.
pub fn of_type(provider: &ProviderSchema, kind: Kind, name: &str, block: &Block) -> String {
    let mut whole = Section::named(&format!("{} {}", kind.keyword(), quote(name)), "example");
    whole.set_some("provider", (kind == Kind::List).then_some(&provider.name));
    match kind {
        Kind::List | Kind::Action => whole.inner.push(section(Section::new("config"), block)),
        _ => whole = section(whole, block),
    }
    whole.expanded()
}

fn is_needed(attribute: &Attribute, block: &Block) -> bool {
    let mut groups = block.exactly_one_of.iter().chain(&block.at_least_one_of);
    attribute.must_be_written() || groups.any(|group| group.first() == Some(&attribute.name))
}

/// `outer`, with what an object of `block` needs.
fn section(mut outer: Section, block: &Block) -> Section {
    for member in block.attributes().iter().filter(|member| is_needed(member, block)) {
        match (member.syntax, member.shape.block()) {
            (Syntax::Block(Nesting::Map), Some(inner)) => {
                outer.inner.push(section(Section::named(&member.name, "key"), inner));
            }
            (Syntax::Block(_), Some(inner)) => {
                outer.inner.push(section(Section::new(&member.name), inner));
            }
            _ => outer.set(&member.name, literal(&value(member))),
        }
    }
    outer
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
