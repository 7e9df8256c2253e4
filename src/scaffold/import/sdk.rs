//! A dump of a schema of terraform-plugin-sdk, version 2.

use anyhow::{Result, anyhow, bail};

use super::Imported;
use crate::{
    coerce::{Constraint, Width},
    schema::{Attribute, Block, Kind, Nesting, Schema, Shape, Syntax},
    value::{Text, Value},
};

const TYPE_KEYS: [&str; 4] = ["schema", "schemaVersion", "description", "deprecationMessage"];
const ATTRIBUTE_KEYS: [&str; 12] = [
    "type",
    "optional",
    "required",
    "computed",
    "sensitive",
    "forceNew",
    "default",
    "minItems",
    "maxItems",
    "elem",
    "description",
    "deprecated",
];

/// What an attribute takes on from those around it.
#[derive(Clone, Copy, Default)]
struct Around {
    attribute: bool,
    computed: bool,
    sensitive: bool,
}

/// An object of the dump, and where it is.
#[derive(Clone, Copy)]
struct Entry<'a> {
    json: &'a Value,
    place: &'a str,
}

impl<'a> Entry<'a> {
    fn get(self, key: &str) -> Option<&'a Value> {
        self.json.get(key).filter(|value| !value.is_null())
    }

    fn read<T>(
        self,
        key: &str,
        due: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let refusal = |value| anyhow!("{}: {key} is {value}; make it {due}", self.place);
        self.get(key).map(|value| read(value).ok_or_else(|| refusal(value))).transpose()
    }

    fn flag(self, key: &str) -> Result<bool> {
        let read = |value: &Value| if let Value::Bool(flag) = value { Some(*flag) } else { None };
        Ok(self.read(key, "true or false", read)?.unwrap_or_default())
    }

    fn count(self, key: &str) -> Result<Option<u64>> {
        self.read(key, "a whole number", |value| value.as_number()?.to_i64()?.try_into().ok())
    }

    fn text(self, key: &str) -> Result<Option<&'a str>> {
        Ok(self.read(key, "a string", Value::as_str)?.filter(|text| !text.is_empty()))
    }

    fn members(self, key: &str) -> Result<impl Iterator<Item = (&'a Text, &'a Value)>> {
        Ok(self.read(key, "an object", Value::fields)?.into_iter().flat_map(|fields| fields.iter()))
    }

    /// The type's name, from `{"type": "TypeInt"}` or the bare `"TypeInt"`.
    fn type_name(self) -> &'a str {
        self.get("type").unwrap_or(self.json).as_str().unwrap_or_default()
    }

    fn element(self) -> Option<Entry<'a>> {
        self.get("elem").map(|json| Entry { json, ..self })
    }
}

impl Imported {
    pub(super) fn read_sdk(&mut self, dump: &Value, name: &str) -> Result<()> {
        let dump = Entry { json: dump, place: "the dump" };
        let name = dump.text("providerName")?.unwrap_or(name);
        self.schema.name = name.into();
        self.use_example_source();
        let json =
            dump.read("providerSchema", "an object", |json| json.fields().and(Some(json)))?;
        let provider = Entry { json: json.unwrap_or(&Value::Null), place: "provider" };
        self.warn_of_others(provider, &["schema", "resources", "dataSources"]);
        let settings = self.sdk_members(provider, Around::default())?;
        self.schema.settings = Schema::new(Block::new(settings));
        for (kind, key) in [(Kind::Resource, "resources"), (Kind::Data, "dataSources")] {
            for (name, json) in provider.members(key)? {
                let place = &format!("{} {name}", kind.keyword());
                let schema = self.sdk_type(kind, Entry { json, place })?;
                self.declare(kind, name, schema);
            }
        }
        Ok(())
    }

    fn warn_of_others(&mut self, entry: Entry, known: &[&str]) {
        for (key, value) in entry.json.fields().iter().flat_map(|fields| fields.iter()) {
            let is_unset = matches!(value, Value::Null | Value::Bool(false));
            if !known.contains(&key.as_str()) && !is_unset && !value.is_empty_collection() {
                self.warn(entry.place, &format!("{key} was left out"));
            }
        }
    }

    fn sdk_type(&mut self, kind: Kind, entry: Entry) -> Result<Schema> {
        if entry.json.fields().is_none() {
            bail!("{} is {}; make it an object", entry.place, entry.json);
        }
        self.warn_of_others(entry, &TYPE_KEYS);
        let mut members = self.sdk_members(entry, Around::default())?;
        if !members.iter().any(|member| member.name == "id") {
            let mut id = Attribute::new("id", Shape::String, Syntax::Typed);
            (id.optional, id.computed) = (true, true);
            members.push(id);
        }
        for member in members.iter_mut().filter(|_| kind == Kind::Resource) {
            member.stable = member.computed && member.name == "id";
        }
        let mut schema = Schema::new(Block::new(members));
        schema.description = entry.text("description")?.unwrap_or_default().into();
        schema.deprecated = entry.text("deprecationMessage")?.map(String::from);
        match entry.count("schemaVersion")? {
            Some(version) => schema.version = version,
            None if kind == Kind::Resource => self.warn(
                entry.place,
                "the dump has no schemaVersion, so 0 is assumed; set version to the \
                 schema_version in your state",
            ),
            None => {}
        }
        Ok(schema)
    }

    fn sdk_members(&mut self, entry: Entry, around: Around) -> Result<Vec<Attribute>> {
        let member = |(name, json): (&Text, &Value)| {
            let place = &format!("{}.{name}", entry.place);
            self.sdk_attribute(name.clone(), Entry { json, place }, around)
        };
        entry.members("schema")?.map(member).collect()
    }

    fn sdk_attribute(&mut self, name: Text, entry: Entry, around: Around) -> Result<Attribute> {
        self.warn_of_others(entry, &ATTRIBUTE_KEYS);
        let required = entry.flag("required")? && !around.computed;
        let computed = (entry.flag("computed")? && !required) || around.computed;
        let optional = !required && !around.computed && (entry.flag("optional")? || !computed);
        let sensitive = entry.flag("sensitive")? || around.sensitive;
        let mut least = entry.count("minItems")?.filter(|count| *count > 0);
        let most = entry.count("maxItems")?.filter(|count| *count > 0);

        let object = entry.element().filter(|element| element.get("schema").is_some());
        let nesting = match entry.type_name() {
            "TypeList" => Some(Nesting::List),
            "TypeSet" => Some(Nesting::Set),
            "TypeMap" => Some(Nesting::Single),
            _ => None,
        };
        let mut attribute = match object.zip(nesting) {
            None => Attribute::typed(name, &self.sdk_constraint(entry)?),
            Some((object, nesting)) => {
                let is_output = computed && !optional;
                let is_attribute = around.attribute || is_output || nesting == Nesting::Single;
                // A block can't be sensitive, so its attributes are.
                let sensitive = sensitive && !is_attribute;
                let inside = Around { attribute: is_attribute, computed: is_output, sensitive };
                let block = Block::new(self.sdk_members(object, inside)?);
                if nesting == Nesting::Single {
                    self.warn(entry.place, MAP_OF_SCHEMA);
                }
                if is_attribute {
                    Attribute::nested(name, nesting, block)
                } else {
                    Attribute::block(name, nesting, block)
                }
            }
        };
        attribute.replace = entry.flag("forceNew")?;
        attribute.description = entry.text("description")?.unwrap_or_default().into();
        attribute.options_mut().deprecated = entry.text("deprecated")?.map(String::from);
        if attribute.is_block() {
            if computed {
                let warning = "a block can't be computed; the handler must not fill it in";
                self.warn(entry.place, warning);
            }
            // The SDK applies minItems to an optional block only where it is written.
            least = if required { least.or(Some(1)) } else { None };
            attribute.options_mut().min_items = least.unwrap_or(0);
            attribute.options_mut().max_items = most.unwrap_or(0);
            if !required && entry.count("minItems")? > Some(1) {
                self.warn(entry.place, "minItems was left out, since the block is optional");
            }
            return Ok(attribute);
        }
        (attribute.optional, attribute.computed) = (optional, computed);
        attribute.sensitive = sensitive;
        attribute.options_mut().default = entry.get("default").cloned();
        if attribute.shape.element().is_some() {
            let validators = &mut attribute.options_mut().validators;
            (validators.min_length, validators.max_length) = (least, most);
        }
        Ok(attribute)
    }

    fn sdk_constraint(&mut self, entry: Entry) -> Result<Constraint> {
        let collection = match entry.type_name() {
            "TypeString" => return Ok(Constraint::String),
            "TypeInt" => return Ok(Constraint::Number(Width::Int64)),
            "TypeFloat" => return Ok(Constraint::Number(Width::Float64)),
            "TypeBool" => return Ok(Constraint::Bool),
            "TypeList" => Constraint::List,
            "TypeSet" => Constraint::Set,
            "TypeMap" => Constraint::Map,
            _ => {
                bail!(
                    "{}: {} is not a type; use TypeString, TypeInt, TypeFloat, TypeBool, \
                     TypeList, TypeSet or TypeMap",
                    entry.place,
                    entry.get("type").unwrap_or(entry.json)
                );
            }
        };
        Ok(match entry.element() {
            None => collection(Constraint::String.into()),
            Some(object) if object.get("schema").is_some() => {
                let members =
                    self.sdk_members(object, Around { attribute: true, ..Around::default() })?;
                let object = Constraint::from(Block::new(members).implied_type());
                self.warn(
                    entry.place,
                    "the objects in this nested collection keep only their types",
                );
                if entry.type_name() == "TypeMap" { object } else { collection(object.into()) }
            }
            Some(element) => collection(self.sdk_constraint(element)?.into()),
        })
    }
}

const MAP_OF_SCHEMA: &str = "a TypeMap whose elem has a schema became one object, but the SDK \
    treats it as a map of strings; to keep that, write type = map(string)";
