//! A schema as the JSON objects that a handler sees, in no language yet.

use std::collections::HashMap;

use super::names::{Taken, camel_case, of_type};
use crate::{
    coerce::Constraint,
    schema::{Attribute, Block, Kind, Numbers, ProviderSchema, Shape, keys},
};

/// The first words of a generated file, by which it is told from one that people wrote.
pub const MARK: &str =
    "Generated from the manifest by `terrashim types`, which renews it. Do not edit.";

/// A type as JSON carries it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Json {
    Any,
    Bool,
    Integer,
    Number,
    String,
    List(Box<Json>),
    Map(Box<Json>),
    Nullable(Box<Json>),
    Record(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub ty: Json,
    pub description: String,
}

/// An object type. It comes after those that it holds.
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
}

/// The records of every type of `schema`.
pub fn records(schema: &ProviderSchema, numbers: Numbers) -> Vec<Record> {
    let mut collector = Collector { numbers, ..Collector::default() };
    collector.provider(schema);
    collector.records
}

#[derive(Default)]
struct Collector {
    numbers: Numbers,
    records: Vec<Record>,
    taken: Taken,
    /// The nested objects of the current type. Large schemas repeat them thousands of times.
    seen: HashMap<Vec<Field>, Json>,
}

fn field(name: &str, ty: Json) -> Field {
    Field { name: name.into(), ty, description: String::new() }
}

impl Collector {
    fn provider(&mut self, schema: &ProviderSchema) {
        let settings = self.top_level("Settings", &schema.settings.block);
        let paths = Json::List(Json::List(Json::Any.into()).into());
        for kind in Kind::ALL {
            for (name, declared) in schema.types(kind) {
                let name = of_type(kind, name);
                let object = self.top_level(&name, &declared.block);
                let mut params = vec![
                    field("type", Json::String),
                    field("provider", settings.clone()),
                    field("config", object.clone()),
                    field("unknown", paths.clone()),
                    field("private", Json::Any),
                ];
                match kind {
                    Kind::Resource => params.extend([
                        field("planned", object.clone()),
                        field("prior", object),
                        field("changed", Json::List(Json::String.into())),
                        field("cleared", paths.clone()),
                        field("id", Json::String),
                    ]),
                    Kind::List => {
                        params.extend([field("limit", Json::Integer), field("cursor", Json::Any)])
                    }
                    _ => {}
                }
                self.record(&format!("{name}Params"), params);
            }
        }
    }

    fn top_level(&mut self, name: &str, block: &Block) -> Json {
        self.seen.clear();
        let fields = self.fields(name, block);
        self.record(name, fields)
    }

    fn record(&mut self, wanted: &str, fields: Vec<Field>) -> Json {
        let name = self.taken.claim(wanted);
        self.records.push(Record { name: name.clone(), fields });
        Json::Record(name)
    }

    fn fields(&mut self, owner: &str, block: &Block) -> Vec<Field> {
        let visible = block.attributes().iter().filter(|attribute| !attribute.internal);
        let field = |attribute: &Attribute| {
            let name = format!("{owner}{}", camel_case(&attribute.name));
            let ty = self.json(&name, attribute, &attribute.shape);
            let is_given = attribute.is_required() || attribute.default().is_some();
            // An import leaves an unreadable attribute null.
            let is_there = (is_given && !attribute.write_only && !attribute.is_unreadable())
                || !attribute.absent().is_null();
            let prose =
                [attribute.description.to_string()].into_iter().chain(keys::habits_of(attribute));
            let prose = prose.collect::<Vec<_>>().join(" ");
            Field {
                name: attribute.name.to_string(),
                ty: if is_there || ty == Json::Any { ty } else { Json::Nullable(ty.into()) },
                description: prose.split_whitespace().collect::<Vec<_>>().join(" "),
            }
        };
        visible.map(field).collect()
    }

    fn json(&mut self, name: &str, attribute: &Attribute, shape: &Shape) -> Json {
        match (shape, &attribute.options().handler_type) {
            (Shape::Number(_), Some(Constraint::String)) => Json::String,
            (Shape::String, Some(Constraint::Number(width))) | (Shape::Number(width), _) => {
                match width.range() {
                    _ if self.numbers.are_strings_at(*width) => Json::String,
                    Some(_) => Json::Integer,
                    None => Json::Number,
                }
            }
            (Shape::String, _) => Json::String,
            (Shape::Bool, _) => Json::Bool,
            (Shape::Any, _) => Json::Any,
            (Shape::Tuple(_), _) => Json::List(Json::Any.into()),
            (Shape::List(element) | Shape::Set(element), _) => {
                Json::List(self.json(name, attribute, element).into())
            }
            (Shape::Map(element), _) => Json::Map(self.json(name, attribute, element).into()),
            (Shape::Object(block), _) => {
                let fields = self.fields(name, block);
                self.seen.get(&fields).cloned().unwrap_or_else(|| {
                    let record = self.record(name, fields.clone());
                    self.seen.insert(fields, record.clone());
                    record
                })
            }
        }
    }
}

/// `text` as a string literal in either language.
pub fn string_literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
