//! A schema's type and constraints, as an attribute's type and validators.

use anyhow::Result;
use regex::{Regex, RegexBuilder};

use super::{
    context::Context,
    resolved::{JsonType, ResolvedSchema, SchemaRef},
};
use crate::{
    coerce::Width,
    value::{
        Number, Value,
        hcl::{Section, literal, quote, wrapped_list},
    },
};

/// A pattern is compiled whenever the provider starts, so a large one is left to the API.
const LARGEST_PATTERN_BYTES: usize = 256 << 10;

/// A scalar's type in a manifest.
pub fn scalar_type(schema: &ResolvedSchema) -> &'static str {
    let named = Width::NAMES.iter().find(|width| width.1 == schema.keyword("format").text());
    match (schema.ty, schema.keyword("format").text()) {
        (JsonType::Bool, _) => "bool",
        (JsonType::Integer, _) => named.filter(|w| !w.0.is_float()).map_or("int64", |w| w.1),
        (JsonType::Number, "float") => "float32",
        (JsonType::Number, "double") => "float64",
        (JsonType::Number, _) => named.map_or("number", |width| width.1),
        _ => "string",
    }
}

/// A schema, taken apart into its collections and what lies inside them all.
pub struct Layers<'d> {
    pub collections: Vec<&'static str>,
    pub leaf: SchemaRef<'d>,
    pub has_null_elements: bool,
}

impl<'d> Layers<'d> {
    /// With `has_sets`, an array of unique items is a set, which loses their order.
    pub fn of(schema: &SchemaRef<'d>, has_sets: bool) -> Result<Layers<'d>> {
        let (mut collections, mut leaf, mut has_null_elements) =
            (Vec::new(), schema.clone(), false);
        // A list may be its own element.
        while collections.len() < 4 {
            collections.push(match leaf.ty {
                JsonType::Array if has_sets && leaf.has("uniqueItems") => "set",
                JsonType::Array => "list",
                JsonType::Object if !leaf.is_record() && leaf.element.is_some() => "map",
                _ => break,
            });
            leaf = leaf.element()?;
            has_null_elements |= leaf.is_nullable;
        }
        Ok(Layers { collections, leaf, has_null_elements })
    }

    /// Whether values of both have the same brackets around their leaves.
    pub fn is_like(&self, other: &Layers) -> bool {
        let maps =
            |layers: &Layers| layers.collections.iter().map(|c| *c == "map").collect::<Vec<_>>();
        maps(self) == maps(other)
    }

    /// Whether its leaves have no structure that an attribute could have.
    pub fn is_loose(&self) -> bool {
        !self.leaf.is_record() && !self.leaf.ty.is_scalar()
    }
}

/// What a value that is sent must meet.
#[derive(Default)]
pub struct Validators<'d> {
    choices: Vec<String>,
    bounds: [Option<&'d Number>; 2],
    lengths: [Option<&'d Number>; 2],
    pattern: Option<Regex>,
}

fn fits(number: &Number, leaf: &ResolvedSchema) -> bool {
    match Width::named(scalar_type(leaf)).and_then(Width::range) {
        Some(range) => number.to_i128().is_some_and(|whole| range.contains(&whole)),
        None => number.to_f64().abs() < f64::from(f32::MAX),
    }
}

/// `bounds`, unless they are the wrong way round.
fn ordered(bounds: [Option<&Number>; 2]) -> [Option<&Number>; 2] {
    if bounds[1].is_none() || bounds[0] <= bounds[1] { bounds } else { [None; 2] }
}

fn is_within(number: &Number, [least, most]: [Option<&Number>; 2]) -> bool {
    least.is_none_or(|least| least <= number) && most.is_none_or(|most| number <= most)
}

impl<'d> Validators<'d> {
    pub fn of(
        schema: &ResolvedSchema<'d>,
        layers: &Layers<'d>,
        context: &Context,
    ) -> Validators<'d> {
        let (leaf, mut validators) = (&layers.leaf, Validators::default());
        let size = || leaf.choices.iter().map(|choice| literal(choice).len()).sum();
        if !leaf.choices.is_empty() && context.may_copy(&*leaf.choices, size) {
            let choices = leaf.choices.iter().filter_map(|choice| match choice {
                Value::Number(n) if leaf.ty.is_number() && fits(n, leaf) => Some(n.to_string()),
                Value::String(_) if leaf.ty == JsonType::String => Some(literal(choice)),
                _ if leaf.ty == JsonType::String => Some(quote(&literal(choice))),
                _ => None,
            });
            validators.choices = choices.collect();
        }
        let is_open = validators.choices.is_empty();
        if is_open && leaf.ty.is_number() {
            // A bound at the end of the width says nothing more than the type does.
            let range = Width::named(scalar_type(leaf)).and_then(Width::range);
            let is_end = |n: &Number| {
                range.iter().any(|r| [*r.start(), *r.end()].map(Some).contains(&n.to_i128()))
            };
            let bound = |keyword| leaf.number(keyword).filter(|n| fits(n, leaf) && !is_end(n));
            validators.bounds = ordered(["minimum", "maximum"].map(bound));
        }
        if is_open && leaf.ty == JsonType::String {
            validators.pattern = pattern(leaf, context);
        }
        let lengths = match schema.ty {
            JsonType::String if is_open => ["minLength", "maxLength"],
            JsonType::Array => ["minItems", "maxItems"],
            _ => return validators,
        };
        let is_count = |number: &&Number| number.to_i64().is_some_and(|count| count > 0);
        validators.lengths =
            ordered(lengths.map(|keyword| schema.number(keyword).filter(is_count)));
        validators
    }

    /// Whether `value` is one that an attribute with the scalar `schema` takes.
    pub fn allow(&self, value: &Value, schema: &ResolvedSchema) -> bool {
        let is_valid = match value {
            Value::Bool(_) => schema.ty == JsonType::Bool,
            Value::Number(n) => {
                schema.ty.is_number() && fits(n, schema) && is_within(n, self.bounds)
            }
            Value::String(text) => {
                schema.ty == JsonType::String
                    && schema.keyword("format").text() != "date-time"
                    && is_within(&Number::from(text.chars().count() as u64), self.lengths)
                    && self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
            }
            _ => false,
        };
        is_valid && (self.choices.is_empty() || self.choices.contains(&literal(value)))
    }

    pub fn write(self, section: &mut Section) {
        section.set_some("one_of", (!self.choices.is_empty()).then(|| wrapped_list(self.choices)));
        let bounds = self.bounds.into_iter().chain(self.lengths);
        for (key, bound) in ["min", "max", "min_length", "max_length"].into_iter().zip(bounds) {
            section.set_some(key, bound);
        }
        section.set_some("pattern", self.pattern.map(|pattern| quote(pattern.as_str())));
    }
}

/// The `pattern` of `leaf`, unless Rust can't take it, or the document's own example breaks it.
fn pattern(leaf: &ResolvedSchema, context: &Context) -> Option<Regex> {
    let written = leaf.keyword("pattern").text();
    // Between slashes it is a literal of JavaScript, which nothing would match.
    let is_literal = written.starts_with('/') && written[1..].contains('/');
    if written.is_empty() || is_literal || !context.may_copy(written, || written.len()) {
        return None;
    }
    let compile =
        || RegexBuilder::new(&in_ascii(written)).size_limit(LARGEST_PATTERN_BYTES).build();
    let mut patterns = context.patterns.borrow_mut();
    let regex = patterns.entry(written.as_ptr()).or_insert_with(|| compile().ok()).clone()?;
    let example = leaf.keyword("example").text();
    (example.is_empty() || regex.is_match(example)).then_some(regex)
}

/// `pattern` with `\d` and `\w` as JSON Schema means them.
fn in_ascii(pattern: &str) -> String {
    let parts = pattern.split("\\\\");
    let parts = parts.map(|part| part.replace("\\d", "[0-9]").replace("\\w", "[0-9A-Za-z_]"));
    parts.collect::<Vec<_>>().join("\\\\")
}
