//! An imported schema as Rust models. They are written once, and are then the schema.

use std::{collections::HashMap, fmt::Write};

use super::names::{Taken, camel_case, is_plain, of_type};
use crate::{
    coerce::Width,
    schema::{
        Attribute, Block, Function, Kind, Nesting, Options, ProviderSchema, Schema, Shape, Syntax,
        Validators,
    },
    value::Value,
};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";
const HEADER: &str = "//! The schema. A model's doc comments are its descriptions.\n\n\
    #![allow(dead_code, unused_imports, reason = \"until every type has its handler\")]\n\n\
    use std::collections::{BTreeMap, BTreeSet};\n\n\
    use terrashim::{Computed, Dynamic, Model, Number, WriteOnly};\n";

/// The source of a Rust provider's schema.
#[derive(Default)]
pub struct Models {
    /// The module with the structs.
    pub module: String,
    /// The calls that give them to the `Provider`.
    pub registrations: String,
    /// What a model can't say.
    pub warnings: Vec<String>,
    taken: Taken,
    /// The nested structs of the current type, by their fields.
    seen: HashMap<String, String>,
}

fn doc_comment(text: &str, indent: &str) -> String {
    // The compiler refuses a carriage return, or a change of direction, in a comment.
    let is_refused =
        |c: char| matches!(c, '\r' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let line = |line: &str| format!("{indent}/// {line}").trim_end().to_owned() + "\n";
    text.replace(is_refused, "").trim().lines().map(line).collect()
}

/// The `#[tf(…)]` line with the keys that are there.
fn keys_line(keys: impl IntoIterator<Item = Option<String>>, indent: &str) -> String {
    let keys: Vec<String> = keys.into_iter().flatten().collect();
    if keys.is_empty() { String::new() } else { format!("{indent}#[tf({})]\n", keys.join(", ")) }
}

fn flag(key: &str, is_set: bool) -> Option<String> {
    is_set.then(|| key.into())
}

fn count(key: &str, count: u64) -> Option<String> {
    (count > 0).then(|| format!("{key} = {count}"))
}

fn deprecation(message: &Option<String>) -> Option<String> {
    message.as_ref().map(|message| format!("deprecated = {message:?}"))
}

impl Models {
    /// The models of `provider`.
    pub fn of(provider: &ProviderSchema) -> Models {
        let mut models = Models { module: HEADER.into(), ..Models::default() };
        models.top_level("Settings", &provider.settings);
        let mut resources = HashMap::new();
        for kind in Kind::ALL {
            let method = if kind == Kind::Data { "data_source" } else { kind.keyword() };
            for (name, schema) in provider.types(kind) {
                let mut types =
                    format!("models::{}", models.top_level(&of_type(kind, name), schema));
                match (kind, resources.get(name)) {
                    (Kind::Resource, _) => _ = resources.insert(name, types.clone()),
                    (Kind::List, Some(resource)) => _ = write!(types, ", {resource}"),
                    _ => {}
                }
                models.register(method, name, &types);
            }
        }
        for (name, function) in &provider.functions {
            models.function(name, function);
        }
        models
    }

    fn register(&mut self, method: &str, name: &str, types: &str) {
        _ = writeln!(self.registrations, "        .{method}({name:?}, StandIn::<{types}>::NEW)");
    }

    fn declare(&mut self, wanted: &str, preamble: (&str, &str), fields: &str) -> String {
        let (name, (doc, keys)) = (self.taken.claim(wanted), preamble);
        _ = write!(
            self.module,
            "\n{doc}#[derive(Model)]\n{keys}pub struct {name} {{\n{fields}}}\n"
        );
        name
    }

    fn top_level(&mut self, wanted: &str, schema: &Schema) -> String {
        self.seen.clear();
        let has_timeouts = schema.block.attribute("timeouts").is_some_and(|block| block.internal);
        let keys = [
            count("version", schema.version),
            count("identity_version", schema.identity_version),
            flag("timeouts()", has_timeouts),
            flag("plain_description", schema.plain_description && !schema.description.is_empty()),
            deprecation(&schema.deprecated),
        ];
        let fields = self.fields(wanted, &schema.block);
        self.declare(wanted, (&doc_comment(&schema.description, ""), &keys_line(keys, "")), &fields)
    }

    fn function(&mut self, name: &str, function: &Function) {
        self.seen.clear();
        let (stem, mut taken) = (camel_case(name), Taken::default());
        let parameters = function.parameters.iter().map(|parameter| {
            self.field(&stem, &parameter.attribute, parameter.variadic, &mut taken)
        });
        let fields: String = parameters.collect();
        let doc = doc_comment(&format!("{}\n\n{}", function.summary, function.description), "");
        let keys = keys_line([deprecation(&function.deprecated)], "");
        let arguments = self.declare(&format!("{stem}Arguments"), (&doc, &keys), &fields);
        let ty = self.rust_type(&format!("{stem}Object"), &function.returns);
        let output = self.taken.claim(&format!("{stem}Output"));
        _ = write!(self.module, "\npub type {output} = {ty};\n");
        self.register("function", name, &format!("models::{arguments}, models::{output}"));
    }

    fn fields(&mut self, owner: &str, block: &Block) -> String {
        let mut taken = Taken::default();
        block
            .attributes()
            .iter()
            .map(|member| self.field(owner, member, false, &mut taken))
            .collect()
    }

    fn field(
        &mut self,
        owner: &str,
        attribute: &Attribute,
        variadic: bool,
        taken: &mut Taken,
    ) -> String {
        let name = attribute.name.as_str();
        // A dump of a schema has no other keys.
        let Options { min_items, max_items, deprecated, validators, .. } = attribute.options();
        let Validators { min_length, max_length, .. } = validators;
        let mut ident = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        // Each field has the accessors NAME and set_NAME.
        if !is_plain(&ident, KEYWORDS) || ident.starts_with("set_") {
            ident = format!("field_{ident}");
        }
        let ident = taken.claim(&ident);
        let wanted = format!("{owner}{}", camel_case(name));
        let as_list = match &attribute.shape {
            Shape::Set(element) if !variadic => Some(Shape::List(element.clone())),
            _ => None,
        };
        let mut ty = self.rust_type(&wanted, as_list.as_ref().unwrap_or(&attribute.shape));
        let default = attribute.default().and_then(|default| default_of(default, &attribute.shape));
        if default.is_none() && attribute.default().is_some() {
            self.warnings.push(format!("{owner}.{name}: its default was left out"));
        }
        let is_computed = attribute.computed && default.is_none();
        let is_nullable = match attribute.syntax {
            Syntax::Block(nesting) => nesting == Nesting::Single && *min_items == 0,
            _ => !attribute.is_required() && default.is_none(),
        };
        for (wrapper, applies) in [
            ("Option", is_nullable),
            ("Vec", variadic),
            ("Computed", is_computed),
            ("WriteOnly", attribute.write_only),
        ] {
            ty = if applies { format!("{wrapper}<{ty}>") } else { ty };
        }
        let is_group = attribute.syntax == Syntax::Block(Nesting::Group);
        let counted = |key, n| count(key, n).filter(|_| attribute.shape.element().is_some());
        let holds_objects = matches!(attribute.shape.innermost(), Shape::Object(_));
        let keys = [
            (ident != name).then(|| format!("rename = {name:?}")),
            flag("set", as_list.is_some()),
            flag(if is_group { "group" } else { "block" }, attribute.is_block()),
            flag(
                "plain",
                attribute.syntax == Syntax::Typed
                    && holds_objects
                    && attribute.shape.block().is_some(),
            ),
            flag("variadic", variadic),
            flag("optional", is_computed && attribute.optional),
            flag("stable", is_computed && attribute.stable),
            flag("replace", attribute.replace),
            flag("sensitive", attribute.sensitive),
            flag("identity", attribute.identity),
            default.map(|default| format!("default = {default}")),
            counted("min_items", *min_items),
            counted("max_items", *max_items),
            count("min_length", min_length.unwrap_or(0)),
            count("max_length", max_length.unwrap_or(0)),
            flag(
                "plain_description",
                attribute.plain_description && !attribute.description.is_empty(),
            ),
            deprecation(deprecated),
        ];
        let (doc, keys) = (doc_comment(&attribute.description, "    "), keys_line(keys, "    "));
        format!("{doc}{keys}    pub {ident}: {ty},\n")
    }

    fn rust_type(&mut self, wanted: &str, shape: &Shape) -> String {
        match shape {
            Shape::Bool => "bool".into(),
            Shape::String => "String".into(),
            Shape::Number(Width::Int64) => "i64".into(),
            Shape::Number(Width::Float64) => "f64".into(),
            Shape::Number(_) => "Number".into(),
            Shape::Any => "Dynamic".into(),
            Shape::List(element) => format!("Vec<{}>", self.rust_type(wanted, element)),
            Shape::Set(element)
                if matches!(**element, Shape::String | Shape::Number(Width::Int64)) =>
            {
                format!("BTreeSet<{}>", self.rust_type(wanted, element))
            }
            Shape::Set(element) => {
                self.warnings.push(format!("{wanted}: a set inside another type became a list"));
                format!("Vec<{}>", self.rust_type(wanted, element))
            }
            Shape::Map(element) => format!("BTreeMap<String, {}>", self.rust_type(wanted, element)),
            Shape::Tuple(members) if (2..=6).contains(&members.len()) => {
                let members: Vec<_> = members.iter().map(|m| self.rust_type(wanted, m)).collect();
                format!("({})", members.join(", "))
            }
            Shape::Tuple(_) => {
                self.warnings.push(format!("{wanted}: a tuple of this length became any"));
                "Dynamic".into()
            }
            Shape::Object(block) => {
                let fields = self.fields(wanted, block);
                self.seen.get(&fields).cloned().unwrap_or_else(|| {
                    let name = self.declare(wanted, ("", ""), &fields);
                    self.seen.insert(fields, name.clone());
                    name
                })
            }
        }
    }
}

/// A default as an expression of its field's type, if it is a simple one.
fn default_of(default: &Value, shape: &Shape) -> Option<String> {
    match (default, shape) {
        (Value::Bool(flag), _) => Some(flag.to_string()),
        (Value::String(text), _) => Some(format!("{:?}", text.as_str())),
        (Value::Number(number), Shape::Number(Width::Int64)) => Some(number.to_string()),
        (Value::Number(number), Shape::Number(Width::Float64)) => {
            Some(format!("{:?}", number.to_f64()))
        }
        _ => None,
    }
}
