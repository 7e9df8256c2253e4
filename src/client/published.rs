//! A provider's schema as it tells it to an engine: no widths, defaults or validators.

use anyhow::{Context, Result};

use crate::{
    coerce::Constraint,
    protocol::wire::schema as part,
    schema::{Attribute, Block, Nesting, Shape, Syntax, naming_attributes},
    value::Value,
};

/// An object in a few words, by which a person can find it. No secret is among them.
pub fn name_object(type_name: &str, block: &Block, state: &Value) -> String {
    let names = naming_attributes(block, state).into_iter();
    let words: Vec<String> = names.map(|(name, value)| format!("{name} = {value}")).collect();
    format!("{type_name} {{{}}}", words.join(", "))
}

/// The shape that a type's JSON names.
pub fn shape(type_json: &[u8]) -> Result<Shape> {
    Ok(Shape::from(&Constraint::from_json(type_json).context("the schema has an invalid type")?))
}

/// Nested attributes number their modes as blocks do.
pub fn nesting(mode: i32) -> Nesting {
    use part::nested_block::NestingMode;
    match NestingMode::try_from(mode) {
        Ok(NestingMode::List) => Nesting::List,
        Ok(NestingMode::Set) => Nesting::Set,
        Ok(NestingMode::Map) => Nesting::Map,
        Ok(NestingMode::Group) => Nesting::Group,
        _ => Nesting::Single,
    }
}

/// A published block, in the form that the rest of terrashim uses.
pub fn block(published: Option<&part::Block>) -> Result<Block> {
    let Some(published) = published else { return Ok(Block::default()) };
    let blocks = published.block_types.iter().map(|nested| {
        let inner = block(nested.block.as_ref())?;
        let mut attribute = Attribute::block(&nested.type_name, nesting(nested.nesting), inner);
        let options = attribute.options_mut();
        options.min_items = nested.min_items.try_into().unwrap_or(0);
        options.max_items = nested.max_items.try_into().unwrap_or(0);
        Ok(attribute)
    });
    published.attributes.iter().map(attribute).chain(blocks).collect::<Result<_>>().map(Block::new)
}

fn attribute(published: &part::Attribute) -> Result<Attribute> {
    let mut made = match &published.nested_type {
        Some(nested) => {
            let inner = nested.attributes.iter().map(attribute).collect::<Result<_>>()?;
            Attribute::nested(&published.name, nesting(nested.nesting), Block::new(inner))
        }
        None => Attribute::new(&published.name, shape(&published.r#type)?, Syntax::Typed),
    };
    made.optional = published.optional;
    made.computed = published.computed;
    made.sensitive = published.sensitive;
    made.write_only = published.write_only;
    Ok(made)
}
