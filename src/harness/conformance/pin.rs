//! What one attribute is held to: a value, which may have references and choices in it.

use anyhow::{Result, anyhow, bail};

use crate::{
    client::catalog::Catalog,
    harness::settings::fit,
    manifest::syntax::{Expr, Form},
    schema::{Attribute, Kind},
    value::{Path, Step, Text, Value, normalize},
};

const CHOICE: &str = "one_of";
/// Choices inside a collection multiply.
const MOST_CHOICES: usize = 10_000;

/// A pin, or a part of one.
#[derive(Clone, PartialEq)]
pub enum Pin {
    /// This value.
    Value(Value),
    /// An attribute of an object of this resource type, which is made for the purpose.
    Reference(Text, Text),
    /// Any one of these.
    OneOf(Vec<Pin>),
    /// A list of these.
    List(Vec<Pin>),
    /// An object of these, with their names.
    Object(Vec<Text>, Vec<Pin>),
}

impl Pin {
    /// Reads a pin as HCL writes it.
    pub fn read(catalog: &Catalog, expr: &Expr) -> Result<Pin> {
        let read_all = |parts: Vec<&Expr>| -> Result<Vec<Pin>> {
            parts.into_iter().map(|part| Pin::read(catalog, part)).collect()
        };
        Ok(match &expr.form {
            _ if expr.is_literal() => {
                Pin::Value(expr.value().map_err(|problem| anyhow!(problem.message))?)
            }
            Form::Call(name, choices) if name == CHOICE && choices.is_empty() => {
                bail!("{CHOICE} needs values to choose from")
            }
            Form::Call(name, _) if name == CHOICE => Pin::OneOf(read_all(parts(expr))?),
            Form::List(_) => Pin::List(read_all(parts(expr))?),
            Form::Object(entries) => {
                let names = entries.iter().map(|entry| normalize(&entry.key)).collect();
                Pin::Object(names, read_all(parts(expr))?)
            }
            _ => {
                let Some((name, attribute)) = reference(catalog, expr) else {
                    bail!(
                        "a pin is a value, {CHOICE}(…), or TYPE.ATTRIBUTE of a resource of this \
                         provider; put text in quotes"
                    );
                };
                let block = catalog.block(&(Some(Kind::Resource), name.clone()))?;
                let path: Path =
                    attribute.split('.').map(|name| Step::Attribute(name.into())).collect();
                if block.follow(&path).len() < path.steps().len() {
                    bail!("{name} has no attribute {attribute:?} to refer to");
                }
                Pin::Reference(name, attribute)
            }
        })
    }

    /// Whether `expr` has a reference or a choice in it.
    pub fn is_more_than_a_value(catalog: &Catalog, expr: &Expr) -> bool {
        matches!(&expr.form, Form::Call(name, _) if name == CHOICE)
            || reference(catalog, expr).is_some()
            || parts(expr).into_iter().any(|part| Pin::is_more_than_a_value(catalog, part))
    }

    /// The resource types that it refers to.
    pub fn referents(&self) -> Vec<&Text> {
        match self {
            Pin::Value(_) => Vec::new(),
            Pin::Reference(name, _) => vec![name],
            Pin::OneOf(parts) | Pin::List(parts) | Pin::Object(_, parts) => {
                parts.iter().flat_map(Pin::referents).collect()
            }
        }
    }

    /// Its value, if it is nothing more than that.
    pub fn constant(&self) -> Option<&Value> {
        if let Pin::Value(value) = self { Some(value) } else { None }
    }

    /// The same pin, with `change` made to each of its values.
    pub fn map(&self, change: &impl Fn(&Value) -> Value) -> Pin {
        let all = |parts: &[Pin]| parts.iter().map(|part| part.map(change)).collect();
        match self {
            Pin::Value(value) => Pin::Value(change(value)),
            Pin::Reference(..) => self.clone(),
            Pin::OneOf(choices) => Pin::OneOf(all(choices)),
            Pin::List(items) => Pin::List(all(items)),
            Pin::Object(names, members) => Pin::Object(names.clone(), all(members)),
        }
    }

    /// Pins with no choice in them, among which each of its choices stands at least once.
    pub fn alternatives(&self) -> Vec<Pin> {
        let rows = |parts: &[Pin]| -> Vec<Vec<Pin>> {
            let columns: Vec<Vec<Pin>> = parts.iter().map(Pin::alternatives).collect();
            let count = columns.iter().map(Vec::len).max().unwrap_or(1);
            let row =
                |index: usize| columns.iter().map(|own| own[index % own.len()].clone()).collect();
            (0..count).map(row).collect()
        };
        match self {
            Pin::Value(_) | Pin::Reference(..) => vec![self.clone()],
            Pin::OneOf(choices) => choices.iter().flat_map(Pin::alternatives).collect(),
            Pin::List(items) => rows(items).into_iter().map(Pin::List).collect(),
            Pin::Object(names, members) => {
                rows(members).into_iter().map(|row| Pin::Object(names.clone(), row)).collect()
            }
        }
    }

    /// Every value that it lets `attribute` have. `look_up` gives a reference's.
    pub fn choices(&self, attribute: &Attribute, look_up: &LookUp) -> Result<Vec<Value>> {
        self.expand(look_up)?.iter().map(|value| fit(attribute, value)).collect()
    }

    fn expand(&self, look_up: &LookUp) -> Result<Vec<Value>> {
        Ok(match self {
            Pin::Value(value) => vec![value.clone()],
            Pin::Reference(name, attribute) => vec![look_up(name, attribute)],
            Pin::OneOf(choices) => {
                let expanded = choices.iter().map(|choice| choice.expand(look_up));
                expanded.collect::<Result<Vec<_>>>()?.concat()
            }
            Pin::List(items) => {
                combinations(items, look_up)?.into_iter().map(Value::list).collect()
            }
            Pin::Object(names, members) => {
                let object = |values| Value::object(names.iter().cloned().zip(values));
                combinations(members, look_up)?.into_iter().map(object).collect()
            }
        })
    }
}

/// Gives the value of an attribute, of the object that was made of a resource type.
pub type LookUp<'a> = dyn Fn(&Text, &Text) -> Value + 'a;

/// Every way to choose one value for each of `pins`.
fn combinations(pins: &[Pin], look_up: &LookUp) -> Result<Vec<Vec<Value>>> {
    let mut rows = vec![Vec::new()];
    for pin in pins {
        let choices = pin.expand(look_up)?;
        if rows.len() * choices.len() > MOST_CHOICES {
            bail!("its choices combine in more than {MOST_CHOICES} ways; give fewer");
        }
        let Some((last, others)) = choices.split_last() else { return Ok(Vec::new()) };
        let mut branches = Vec::new();
        for row in &mut rows {
            branches.extend(others.iter().map(|other| [row, std::slice::from_ref(other)].concat()));
            row.push(last.clone());
        }
        rows.splice(..0, branches);
    }
    Ok(rows)
}

fn parts(expr: &Expr) -> Vec<&Expr> {
    match &expr.form {
        Form::Call(_, items) | Form::List(items) => items.iter().collect(),
        Form::Object(entries) => entries.iter().map(|entry| &entry.value).collect(),
        _ => Vec::new(),
    }
}

/// The type and the attribute, if `expr` is `TYPE.ATTRIBUTE` for one of the provider's resources.
fn reference(catalog: &Catalog, expr: &Expr) -> Option<(Text, Text)> {
    let Form::Refused(_) = expr.form else { return None };
    let reference = expr.expression().ok()?.as_reference()?;
    catalog.schema(Some(Kind::Resource), &reference.variable)?;
    Some((reference.variable, reference.path.join(".").into()))
}
