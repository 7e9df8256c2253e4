//! State that an earlier release stored, while it is still JSON: what it lacks, or has under another name.

use crate::{
    coerce::{Constraint, Rules, convert},
    schema::{Attribute, Block, Contains, Shape},
    value::{Text, Type, Value, json::stored_dynamic},
};

/// `stored`, with each renamed attribute under its new name too, and the names of those that it has
/// under no name.
pub fn apply_renames(block: &Block, stored: &Value) -> (Value, Vec<Text>) {
    let mut lost = Vec::new();
    let renamed = fill_missing(block, stored, Contains::RENAMED, &mut |_, attribute, object| {
        let names = &attribute.options().renamed_from;
        let old = names.iter().find_map(|name| object.get(name));
        lost.extend((old.is_none() && !names.is_empty()).then(|| attribute.name.clone()));
        old.cloned()
    });
    lost.sort_unstable();
    lost.dedup();
    (renamed, lost)
}

/// The names that lead to a stored attribute, as the schema has them now. Elements' names stay.
pub fn current_names(block: &Block, names: &[Text]) -> Vec<Text> {
    let Some((name, rest)) = names.split_first() else { return Vec::new() };
    let had_name = |attribute: &&Attribute| attribute.options().renamed_from.contains(name);
    let Some(attribute) =
        block.attribute(name).or_else(|| block.attributes().iter().find(had_name))
    else {
        return names.to_vec();
    };
    let (element, rest) = rest.split_at(rest.len().min(attribute.shape.element().iter().len()));
    let inner = attribute.shape.block().map_or(rest.to_vec(), |inner| current_names(inner, rest));
    [std::slice::from_ref(&attribute.name), element, &inner].concat()
}

/// Gives the value of an attribute of a block that a stored object lacks.
pub type Missing<'a> = &'a mut dyn FnMut(&Block, &Attribute, &Value) -> Option<Value>;

/// `stored`, with what `missing` gives for each attribute that it lacks, at every depth where
/// `contents` are found.
pub fn fill_missing(block: &Block, stored: &Value, contents: Contains, missing: Missing) -> Value {
    let Some(fields) = stored.fields().filter(|_| block.contains(contents)) else {
        return stored.clone();
    };
    let mut members =
        Vec::from_iter(fields.iter().map(|(name, value)| (name.clone(), value.clone())));
    for attribute in block.attributes().iter().filter(|attribute| attribute.contains(contents)) {
        let value =
            stored.get(&attribute.name).cloned().or_else(|| missing(block, attribute, stored));
        let filled = value.map(|value| fill_inside(&attribute.shape, &value, contents, missing));
        members.extend(filled.map(|filled| (attribute.name.clone(), filled)));
    }
    Value::object(members)
}

fn fill_inside(shape: &Shape, stored: &Value, contents: Contains, missing: Missing) -> Value {
    match (shape, stored_dynamic(stored)) {
        _ if !shape.contains(contents) => stored.clone(),
        // Blocks with `any` inside are stored with their type, which has the old names too.
        (_, Some((Type::Tuple(_) | Type::Object(..), _))) => {
            let content = convert(stored, &Constraint::Any, Rules::Stored).unwrap_or_default();
            let filled = fill_inside(shape, content.bare(), contents, missing);
            if filled == *content.bare() { stored.clone() } else { filled }
        }
        (Shape::Object(block), _) if stored.items().is_none() => {
            fill_missing(block, stored, contents, missing)
        }
        // One object may have been stored as a list of one, or for one.
        (Shape::Object(_), _) => {
            stored.map_children(|_, one| fill_inside(shape, one, contents, missing))
        }
        (Shape::List(element) | Shape::Set(element), _) if stored.fields().is_some() => {
            fill_inside(element, stored, contents, missing)
        }
        _ => stored.map_children(|i, child| fill_inside(shape.child(i), child, contents, missing)),
    }
}
