//! A property as an `attribute` block.

use std::rc::Rc;

use anyhow::{Context, Result};

use super::{
    names::is_secret,
    outline::{JsonType, Outline, Outlines},
    property::{Property, Side, Use, properties},
    section::{Section, member, wrapped_list},
};
use crate::{
    backends::rest::Casing,
    coerce::Width,
    value::{
        Number, Value,
        hcl::{literal, quote},
        tree::Tree,
    },
};

/// How many attributes a type may have before its deepest objects become JSON text.
const MOST_ATTRIBUTES: usize = 1000;
/// The depths to try, until the attributes are few enough.
const DEPTHS: [usize; 6] = [8, 5, 3, 2, 1, 0];
const DEEPEST_COMPUTED: usize = 2;
/// The members by which an answered object may be what was sent as a scalar.
const HANDLES: [&str; 6] = ["id", "value", "slug", "login", "name", "key"];

/// What an attribute has for its place in a type, whatever its schema says.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub replace: bool,
    pub after_create: bool,
    pub stable: bool,
    pub identity: bool,
}

/// Writes the attributes of one type.
pub struct AttributeWriter<'d, 'o> {
    outlines: &'o Outlines<'d>,
    casing: Casing,
    deepest: usize,
    /// How many it has written.
    pub count: usize,
    /// The objects around the current attribute.
    around: Vec<Around<'d>>,
}

struct Around<'d> {
    outline: Rc<Outline<'d>>,
    is_sent: bool,
    is_answered: bool,
}

/// A scalar's type in a manifest.
pub fn scalar_type(outline: &Outline) -> &'static str {
    let named = Width::NAMES.iter().find(|width| width.1 == outline.keyword("format").text());
    match (outline.ty, outline.keyword("format").text()) {
        (JsonType::Bool, _) => "bool",
        (JsonType::Integer, _) => named.filter(|w| !w.0.is_float()).map_or("int64", |w| w.1),
        (JsonType::Number, "float") => "float32",
        (JsonType::Number, "double") => "float64",
        (JsonType::Number, _) => named.map_or("number", |width| width.1),
        _ => "string",
    }
}

/// The keyword for a collection, if `outline` is one.
fn collection(outline: &Outline) -> Option<&'static str> {
    match outline.ty {
        JsonType::Array if outline.has("uniqueItems") => Some("set"),
        JsonType::Array => Some("list"),
        JsonType::Object if !outline.is_record() && outline.element.is_some() => Some("map"),
        _ => None,
    }
}

/// An outline, taken apart into its collections and what lies inside them all.
struct Layers<'d> {
    collections: Vec<&'static str>,
    leaf: Rc<Outline<'d>>,
}

impl Layers<'_> {
    /// Whether values of both have the same brackets around their leaves.
    fn is_like(&self, other: &Layers) -> bool {
        let maps =
            |layers: &Layers| layers.collections.iter().map(|c| *c == "map").collect::<Vec<_>>();
        maps(self) == maps(other)
    }
}

/// How the answer of a property that is also sent is read.
enum Reading {
    AsSent,
    /// By this expression.
    From(String),
    /// It has another structure, and is passed over.
    Never,
}

impl<'d, 'o> AttributeWriter<'d, 'o> {
    /// What `write` gives with the deepest nesting that keeps a type readable, and how many that is.
    pub fn fitting(
        outlines: &'o Outlines<'d>,
        casing: Casing,
        object: &Rc<Outline<'d>>,
        write: impl Fn(&mut AttributeWriter<'d, 'o>) -> Result<Vec<Section>>,
    ) -> Result<(Vec<Section>, usize)> {
        let mut written = (Vec::new(), 0);
        for deepest in DEPTHS {
            let around = vec![Around { outline: object.clone(), is_sent: true, is_answered: true }];
            let mut writer = AttributeWriter { outlines, casing, deepest, count: 0, around };
            written = (write(&mut writer)?, writer.count);
            if writer.count <= MOST_ATTRIBUTES {
                break;
            }
        }
        Ok(written)
    }

    fn layers(&self, outline: &Rc<Outline<'d>>) -> Result<Layers<'d>> {
        let mut layers = Layers { collections: Vec::new(), leaf: outline.clone() };
        // A list may be its own element.
        while let Some(keyword) = collection(&layers.leaf).filter(|_| layers.collections.len() < 4)
        {
            layers.collections.push(keyword);
            layers.leaf = self.outlines.element(&layers.leaf)?;
        }
        Ok(layers)
    }

    pub fn write(&mut self, name: &str, property: &Property<'d>, role: Role) -> Result<Section> {
        self.count += 1;
        let mut section = Section::named("attribute", name);
        let Some(Side { field, outline }) = property.side() else { return Ok(section) };
        let layers = self.layers(outline).with_context(|| format!("the property {field}"))?;
        let is_sent = property.sent.is_some();
        let is_text = layers.leaf.ty == JsonType::String
            || !layers.leaf.is_record() && !layers.leaf.ty.is_scalar();
        let is_sensitive = outline.has("writeOnly")
            || layers.leaf.keyword("format").text() == "password"
            || (is_text && is_secret(name));
        section.describe(&description(property, is_sensitive));

        let reading = match &property.answered {
            Some(answered) if is_sent => self.reading(&layers, answered, &mut section)?,
            _ => Reading::AsSent,
        };
        let answered = property.answered.as_ref().filter(|_| !matches!(reading, Reading::Never));
        let is_json = self.structure(&layers, is_sent, answered, &mut section)?;

        let is_optional = is_sent && !property.is_required;
        let is_computed = answered.is_some() && (is_optional || !is_sent);
        let is_in_answer = self.around.last().is_some_and(|around| around.is_answered);
        section.flag("optional", is_optional);
        section.flag("computed", is_computed);
        section.flag("stable", is_computed && (is_optional || role.stable));
        section
            .flag("unreadable", (answered.is_none() && is_in_answer) || property.is_answered_once);
        section.flag("replace", role.replace);
        section.flag("after_create", role.after_create);
        section.flag("sensitive", is_sensitive);
        section.flag("identity", role.identity);
        section.set_some("field", (self.casing.spell(name) != *field).then(|| quote(field)));
        match (reading, answered) {
            (Reading::From(expression), _) => section.set("from", expression),
            (Reading::Never, _) => section.set("from", "null"),
            (Reading::AsSent, Some(answered)) if answered.field != *field => {
                section.set("from", member("object", answered.field));
            }
            (Reading::AsSent, _) => {}
        }
        if is_sent && !is_json {
            validators(outline, &layers, &mut section);
        }
        section.set_some("deprecated", outline.has("deprecated").then(|| quote(DEPRECATED)));
        Ok(section)
    }

    fn reading(
        &self,
        sent: &Layers<'d>,
        answered: &Side<'d>,
        section: &mut Section,
    ) -> Result<Reading> {
        let answer = self.layers(&answered.outline)?;
        let is_loose = |layers: &Layers| !layers.leaf.is_record() && !layers.leaf.ty.is_scalar();
        let (is_like, sent_type) = (sent.is_like(&answer), sent.leaf.ty);
        let is_same_sort = sent_type.is_scalar() == answer.leaf.ty.is_scalar();
        let is_free_object = is_loose(&answer) && answer.leaf.ty == JsonType::Object;
        if is_loose(sent)
            || (is_like && is_same_sort)
            || (is_loose(&answer) && !(is_free_object && is_like))
        {
            return Ok(Reading::AsSent);
        }
        let mut handles = Vec::new();
        for name in HANDLES.into_iter().filter(|_| is_like && sent_type.is_scalar()) {
            let handle = self.outlines.property(&answer.leaf, name)?;
            handles.extend(handle.filter(|handle| handle.ty == sent_type).map(|_| name));
        }
        let whole = member("object", answered.field);
        let from = match (handles.first(), &sent.collections[..]) {
            (Some(handle), []) => format!("{whole}.{handle}"),
            (Some(handle), ["list" | "set"]) => {
                format!("{whole} == null ? null : [for item in {whole} : item.{handle}]")
            }
            _ => {
                section.check(
                    "it is answered in another form than it is sent; say with from how to read it",
                );
                return Ok(Reading::Never);
            }
        };
        section.check(format!("it is answered as an object, whose {} is taken", handles[0]));
        Ok(Reading::From(from))
    }

    /// Gives `section` its type or its attributes, and says whether it became JSON text.
    fn structure(
        &mut self,
        Layers { collections, leaf }: &Layers<'d>,
        is_sent: bool,
        answered: Option<&Side<'d>>,
        section: &mut Section,
    ) -> Result<bool> {
        if leaf.ty.is_scalar() {
            let wrap = |inner: String, collection: &&str| format!("{collection}({inner})");
            section.set("type", collections.iter().rev().fold(scalar_type(leaf).into(), wrap));
            let is_time =
                leaf.ty == JsonType::String && leaf.keyword("format").text() == "date-time";
            section.set_some("custom_type", is_time.then_some("rfc3339"));
            return Ok(false);
        }
        let computed_depth = self.around.iter().filter(|around| !around.is_sent).count();
        let is_too_large = self.around.len() > self.deepest || self.count > MOST_ATTRIBUTES;
        if leaf.is_record()
            && collections.len() <= 1
            && !is_too_large
            && computed_depth < DEEPEST_COMPUTED
            && !self.around.iter().any(|around| around.outline.is_same(leaf))
        {
            let answer = answered.map(|side| self.layers(&side.outline)).transpose()?;
            // An answer that names no members is taken to have those that were sent.
            let answer = answer.map(|a| if a.leaf.is_record() { a.leaf } else { leaf.clone() });
            let mut schemas = Vec::from_iter(is_sent.then_some((Use::Create, &**leaf)));
            schemas.extend(answer.as_deref().map(|answer| (Use::Read, answer)));
            let members = properties(&schemas, self.outlines)?;
            if !members.is_empty() {
                section.set("nesting", quote(collections.first().unwrap_or(&"single")));
                let is_answered = answer.is_some();
                self.around.push(Around { outline: leaf.clone(), is_sent, is_answered });
                for (name, property) in &members {
                    let name =
                        if name.starts_with(char::is_numeric) { &format!("_{name}") } else { name };
                    section.inner.push(self.write(name, property, Role::default())?);
                }
                self.around.pop();
                return Ok(false);
            }
        }
        section.set("type", "string");
        section.set("custom_type", "json");
        section.set("handler_type", "any");
        Ok(true)
    }
}

pub const DEPRECATED: &str = "The API has deprecated it.";

/// Its description, and its default. The API applies that, so it is only told.
fn description(property: &Property, is_sensitive: bool) -> String {
    let sides = property.sent.iter().chain(&property.answered);
    let mut texts = sides.map(|side| side.outline.keyword("description").text().trim());
    let text = texts.find(|text| !text.is_empty()).unwrap_or_default();
    let default = property.sent.as_ref().and_then(|sent| sent.outline.keyword("default").scalar());
    match default.filter(|default| !is_sensitive && default.as_str() != Some("")) {
        None => text.into(),
        Some(default) => {
            let stop = if text.ends_with(char::is_alphanumeric) { "." } else { "" };
            format!(
                "{text}{stop} The API's default is `{}`.",
                default.to_string().replace('`', "'")
            )
        }
    }
}

fn validators(outline: &Outline, layers: &Layers, section: &mut Section) {
    let leaf = &layers.leaf;
    let range = Width::named(scalar_type(leaf)).and_then(Width::range);
    let fits = |number: &Number| match &range {
        Some(range) => number.to_i128().is_some_and(|whole| range.contains(&whole)),
        None => true,
    };
    let is_number = matches!(leaf.ty, JsonType::Integer | JsonType::Number);
    let choices = leaf.choices.iter().filter_map(|choice| match choice {
        Value::Number(number) if is_number && fits(number) => Some(number.to_string()),
        Value::String(_) if leaf.ty == JsonType::String => Some(literal(choice)),
        _ if leaf.ty == JsonType::String => Some(quote(&literal(choice))),
        _ => None,
    });
    let choices: Vec<String> = choices.collect();
    if !choices.is_empty() && layers.collections.is_empty() {
        return section.set("one_of", wrapped_list(choices));
    }
    section.set_some("one_of", (!choices.is_empty()).then(|| wrapped_list(choices)));

    let mut bound = |keys: [&'static str; 2], bounds: [Option<&Number>; 2]| {
        if bounds[1].is_none() || bounds[0] <= bounds[1] {
            section.set_some(keys[0], bounds[0]);
            section.set_some(keys[1], bounds[1]);
        }
    };
    if is_number {
        // A bound at the end of the width says nothing more than the type does.
        let is_end = |n: &Number| {
            range.iter().any(|r| [*r.start(), *r.end()].map(Some).contains(&n.to_i128()))
        };
        let bounds = ["minimum", "maximum"].map(|keyword| number(leaf.keyword(keyword)));
        bound(["min", "max"], bounds.map(|bound| bound.filter(|n| fits(n) && !is_end(n))));
    }
    let lengths = match outline.ty {
        JsonType::String => ["minLength", "maxLength"],
        JsonType::Array => ["minItems", "maxItems"],
        _ => return,
    };
    let is_count = |number: &&Number| number.to_i64().is_some_and(|count| count > 0);
    let lengths = lengths.map(|keyword| number(outline.keyword(keyword)).filter(is_count));
    bound(["min_length", "max_length"], lengths);
}

fn number(tree: &Tree) -> Option<&Number> {
    if let Tree::Number(number) = tree { Some(number) } else { None }
}
