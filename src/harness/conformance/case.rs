//! One object's life as a list of configurations, and how it is shown.

use fastrand::Rng;

use crate::{
    schema::{Attribute, Block, Contains, Shape, Syntax},
    value::{
        Type, Value,
        hcl::{literal, quote},
    },
};

/// One apply.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The configuration.
    pub config: Value,
    /// The attributes that hold an unknown in the first plan, each with a seed that says where.
    pub unknown: Vec<(usize, u64)>,
}

/// The create, and then each change.
pub type Case = Vec<Step>;

impl Step {
    /// The configuration as the first plan sees it.
    pub fn veiled(&self, block: &Block) -> Value {
        self.config.map_children(|index, value| {
            match self.unknown.iter().find(|unknown| unknown.0 == index) {
                Some((_, seed)) => {
                    let attribute = &block.attributes()[index];
                    veil(value, &attribute.shape, !attribute.is_block(), &mut Rng::with_seed(*seed))
                }
                None => value.clone(),
            }
        })
    }

    /// The configuration as a `resource` block. The attributes in `hidden` are pinned secrets.
    pub fn to_hcl(&self, name: &str, block: &Block, hidden: &[usize]) -> String {
        let veiled = self.veiled(block);
        let unknown = veiled.paths_where(&Value::is_unknown).into_iter();
        let mut hcl = format!("resource {} \"test\" {{\n", quote(name));
        hcl.extend(unknown.map(|path| format!("  # {path} is unknown until apply\n")));
        let shown = self.config.map_children(|index, value| match hidden.contains(&index) {
            true if block.attributes()[index].contains(Contains::SECRET) => {
                hcl +=
                    &format!("  # {} is pinned, and sensitive\n", block.attributes()[index].name);
                Value::Null
            }
            _ => value.clone(),
        });
        body(block, &shown, "  ", &mut hcl);
        hcl + "}"
    }
}

/// `value` with itself or one part unknown. A block can't be, but its attributes can.
fn veil(value: &Value, shape: &Shape, may_be_unknown: bool, rng: &mut Rng) -> Value {
    let parts = value.children().iter().enumerate().filter(|(_, part)| !part.is_null());
    let parts: Vec<usize> =
        parts.map(|(index, _)| index).filter(|_| !matches!(shape, Shape::Any)).collect();
    match rng.choice(parts) {
        Some(chosen) if !may_be_unknown || rng.bool() => value.map_children(|index, part| {
            let may_be_unknown = match shape {
                Shape::Object(block) => !block.attributes()[index].is_block(),
                _ => may_be_unknown,
            };
            if index == chosen {
                veil(part, shape.child(index), may_be_unknown, rng)
            } else {
                part.clone()
            }
        }),
        _ if !may_be_unknown || value.is_null() => value.clone(),
        _ => match value {
            Value::Dynamic(typed) => Value::dynamic(typed.0.clone(), Value::UNKNOWN),
            _ => Value::UNKNOWN,
        },
    }
}

fn body(block: &Block, object: &Value, indent: &str, out: &mut String) {
    let members =
        || block.attributes().iter().zip(object.children()).filter(|(_, value)| !value.is_null());
    let plain = || members().filter(|(attribute, _)| !attribute.is_block());
    let width = plain().map(|(attribute, _)| attribute.name.len()).max().unwrap_or(0);
    for (attribute, value) in plain() {
        *out += &format!(
            "{indent}{:width$} = {}\n",
            attribute.name.as_str(),
            expression(attribute, value)
        );
    }
    for (attribute, value) in members().filter(|(attribute, _)| attribute.is_block()) {
        let Some(inner) = attribute.shape.block() else { continue };
        let is_single = matches!(attribute.shape, Shape::Object(_));
        let objects = if is_single { std::slice::from_ref(value) } else { value.children() };
        for (index, object) in objects.iter().enumerate() {
            let keys = value.fields().filter(|_| !is_single);
            let label =
                keys.map_or(String::new(), |keys| format!(" {}", quote(&keys.names()[index])));
            *out += &format!("{indent}{}{label} {{\n", attribute.name);
            body(inner, object, &format!("{indent}  "), out);
            *out += &format!("{indent}}}\n");
        }
    }
}

fn expression(attribute: &Attribute, value: &Value) -> String {
    match value {
        // Without these the engine would make a tuple or an object of it.
        Value::Dynamic(typed) if typed.0.is_collection() => {
            let function = match typed.0 {
                Type::List(_) => "tolist",
                Type::Set(_) => "toset",
                _ => "tomap",
            };
            format!("{function}({})", literal(value))
        }
        _ if attribute.syntax == Syntax::Typed => literal(value),
        _ => literal(&without_unset(value)),
    }
}

/// A nested attribute's value as people write it. One that only the provider sets can't even be null.
fn without_unset(value: &Value) -> Value {
    match value {
        Value::Object(fields) => Value::object(
            fields
                .iter()
                .filter(|entry| !entry.1.is_null())
                .map(|(name, v)| (name.clone(), without_unset(v))),
        ),
        other => other.map_children(|_, child| without_unset(child)),
    }
}
