//! A handler's types in its own language, generated from the schema.

mod names;
mod python;
mod rust;
mod typescript;

use std::{collections::HashMap, fs};

pub use names::camel_case;
use names::{Taken, of_type};
pub use rust::Models;

use super::{cannot, write_file};
use crate::{
    coerce::Constraint,
    manifest::Manifest,
    schema::{Attribute, Block, Kind, Numbers, ProviderSchema, Shape},
};

const MARK: &str =
    "Generated from the manifest by `terrashim types`, which renews it. Do not edit.";

/// A language that types are generated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Typings {
    /// TypedDicts, in provider_types.py
    Python,
    /// TypeScript declarations, in provider_types.d.mts
    Node,
}

/// A type as JSON carries it.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Json {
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
struct Field {
    name: String,
    ty: Json,
    description: String,
}

/// An object type. It comes after those that it holds.
struct Record {
    name: String,
    fields: Vec<Field>,
}

impl Typings {
    /// The generated file's name.
    pub fn file_name(self) -> &'static str {
        match self {
            Typings::Python => "provider_types.py",
            Typings::Node => "provider_types.d.mts",
        }
    }

    /// The generated file's text.
    pub fn generate(self, schema: &ProviderSchema, numbers: Numbers) -> String {
        let mut collector = Collector { numbers, ..Collector::default() };
        collector.provider(schema);
        match self {
            Typings::Python => python::module(&collector.records),
            Typings::Node => typescript::module(&collector.records),
        }
    }

    /// The language of the types that `manifest` has already, or else of its handler.
    pub fn of(manifest: &Manifest) -> Result<Typings, String> {
        let all = [(Typings::Python, "python"), (Typings::Node, "node")];
        let program = manifest.command().first().map_or("", String::as_str);
        let present = all.iter().find(|known| manifest.folder.join(known.0.file_name()).exists());
        let found = present.or_else(|| all.iter().find(|known| program.contains(known.1)));
        let refusal = "can't tell the handler's language; add --lang python or --lang node";
        found.map(|known| known.0).ok_or_else(|| refusal.into())
    }

    fn for_manifest(self, manifest: &Manifest) -> String {
        let numbers = manifest.backend.as_ref().map(|backend| backend.dialect.numbers);
        self.generate(&manifest.schema, numbers.unwrap_or_default())
    }

    /// The text of the generated file, if there is one.
    fn written(self, manifest: &Manifest) -> Result<Option<String>, String> {
        let path = manifest.folder.join(self.file_name());
        path.exists().then(|| fs::read_to_string(&path)).transpose().map_err(cannot("read", &path))
    }

    /// Whether the generated file is there, and up to date.
    pub fn is_current(self, manifest: &Manifest) -> Result<bool, String> {
        let written = self.written(manifest)?;
        Ok(written.is_some_and(|old| old.lines().eq(self.for_manifest(manifest).lines())))
    }

    /// What to say of a file that is not current.
    pub fn stale(self) -> String {
        format!("{} is out of date; run `terrashim types`", self.file_name())
    }

    /// Writes the generated file, unless one that people wrote has its name.
    pub fn renew(self, manifest: &Manifest) -> Result<(), String> {
        let path = manifest.folder.join(self.file_name());
        if self.written(manifest)?.is_some_and(|old| !old.contains(MARK)) {
            return Err(format!("{} was not generated; move it away first", path.display()));
        }
        write_file(&path, self.for_manifest(manifest).as_bytes())
    }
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
            let is_there = (attribute.is_required() && !attribute.write_only)
                || attribute.default().is_some()
                || !attribute.absent().is_null();
            Field {
                name: attribute.name.to_string(),
                ty: if is_there || ty == Json::Any { ty } else { Json::Nullable(ty.into()) },
                description: attribute.description.split_whitespace().collect::<Vec<_>>().join(" "),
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
fn string_literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
