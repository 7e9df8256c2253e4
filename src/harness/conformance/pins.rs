//! Attributes that must have real values, from `pins.hcl` and `--pin`, or else by a guess.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::identity,
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, bail};

use super::{
    pin::{LookUp, Pin},
    pinned::Pinned,
    plain::{Suggestions, fill, formed_texts, lasting_token, plain_values},
    references::References,
};
use crate::{
    client::catalog::{Catalog, SETTINGS, TypeName},
    harness::settings::{GivenSettings, parse, settable},
    manifest::{
        source::{ManifestError, Source},
        syntax::{Expr, Form, Node, parse_expression, parse_file},
    },
    masking::Secrets,
    schema::{Attribute, Contains, Kind, Shape},
    value::{Text, Value},
};

/// The file of pins that is read from a manifest's folder, or for an executable the working one.
pub const PINS_FILE: &str = "pins.hcl";
/// The file of the pins that `terrashim learn` has found, which are read under those.
pub const LEARNED_PINS_FILE: &str = "learned/pins.hcl";

/// The pins of each type, by the indexes that lead to their attributes.
#[derive(Default)]
pub struct Pins {
    by_type: BTreeMap<TypeName, BTreeMap<Vec<usize>, (Attribute, Pin)>>,
    /// The top-level attributes whose pins were learned, and so may have a user's inside them.
    learned: BTreeSet<(TypeName, usize)>,
}

/// An attribute that a pin names.
struct Place {
    type_name: TypeName,
    indexes: Vec<usize>,
    attribute: Attribute,
}

impl Place {
    fn find(catalog: &Catalog, type_name: &TypeName, names: &[&str]) -> Result<Place> {
        let mut block = Some(catalog.block(type_name)?);
        let (mut owner, mut indexes, mut found) = (type_name.1.to_string(), Vec::new(), None);
        let mut is_secret = false;
        for name in names {
            let Some(here) = block else { bail!("{owner} has no attributes in it; pin it whole") };
            let attribute = settable(&here, &owner, name)?;
            indexes.extend(here.position(name));
            is_secret |= attribute.is_secret();
            owner = format!("{owner}.{name}");
            block = attribute.shape.block().cloned();
            found = Some(attribute.clone());
        }
        let mut attribute = found.context("a pin names no attribute")?;
        attribute.sensitive |= is_secret;
        Ok(Place { type_name: type_name.clone(), indexes, attribute })
    }

    fn is_secret(&self) -> bool {
        self.attribute.sensitive || self.attribute.contains(Contains::SECRET)
    }
}

impl Pins {
    /// The resource types that the pins of one type refer to.
    pub fn referents(&self, type_name: &TypeName) -> Vec<&Text> {
        let pins = self.by_type.get(type_name).into_iter().flat_map(BTreeMap::values);
        pins.flat_map(|(_, pin)| pin.referents()).collect()
    }

    /// The pins of one type as values. `look_up` gives those of references.
    pub fn resolve(&self, type_name: &TypeName, look_up: &LookUp) -> Result<Pinned> {
        let mut pinned = Pinned::default();
        for (indexes, (attribute, pin)) in self.by_type.get(type_name).into_iter().flatten() {
            pinned.hold(indexes, pin.choices(attribute, look_up)?);
        }
        Ok(pinned)
    }

    /// The pin of the attribute that `indexes` lead to.
    pub fn get(&self, type_name: &TypeName, indexes: &[usize]) -> Option<&Pin> {
        Some(&self.by_type.get(type_name)?.get(indexes)?.1)
    }

    /// The provider's settings: those that are `given`, or else pinned.
    pub fn settings(&self, catalog: &Catalog, given: &GivenSettings) -> Result<(Value, Secrets)> {
        let block = catalog.block(&SETTINGS)?;
        given.check(&block)?;
        let pinned = self.resolve(&SETTINGS, &|_, _| Value::Null)?;
        let values = block.attributes().iter().enumerate().map(|(index, attribute)| {
            let pinned = pinned.choices(index).and_then(<[Value]>::first).cloned();
            Ok(given.get(attribute)?.or(pinned).unwrap_or_else(|| attribute.absent()))
        });
        let settings = block.absent().with_children(values.collect::<Result<Vec<_>>>()?);
        let mut secrets = Secrets::default();
        secrets.add(&block, &settings);
        Ok((settings, secrets))
    }

    /// Adds the pins that were learned, before any others.
    pub fn add_learned(&mut self, catalog: &Catalog, path: &Path) -> Result<()> {
        self.add_file(catalog, path).context("run terrashim learn again, to renew its pins")?;
        for (type_name, pins) in &self.by_type {
            self.learned.extend(pins.keys().map(|indexes| (type_name.clone(), indexes[0])));
        }
        Ok(())
    }

    /// Guesses a pin for each top-level attribute that has none, also inside it.
    pub fn add_guesses(&mut self, references: &References, suggestions: &Suggestions) {
        for (name, declared) in &references.types {
            let pins = self.by_type.entry((Some(Kind::Resource), name.clone())).or_default();
            for (index, attribute) in declared.schema.block.attributes().iter().enumerate() {
                let is_open = attribute.is_settable() && !pins.keys().any(|own| own[0] == index);
                let pin = is_open.then(|| guess((references, suggestions), name, attribute));
                pins.extend(pin.flatten().map(|pin| (vec![index], (attribute.clone(), pin))));
            }
        }
    }

    /// Adds `TYPE.ATTRIBUTE=VALUE`, where the attribute may lie in others.
    pub fn add_flag(&mut self, catalog: &Catalog, path: &str, text: &str) -> Result<()> {
        let (name, names) =
            path.split_once('.').context("a pin is written TYPE.ATTRIBUTE=VALUE")?;
        let names: Vec<&str> = names.split('.').collect();
        let place = Place::find(catalog, &(Some(Kind::Resource), name.into()), &names)?;
        // A string is written as it is, whatever brackets it has.
        let is_text = |expr: &Expr| {
            matches!(
                (&place.attribute.shape, &expr.form),
                (Shape::String, Form::List(_) | Form::Object(_))
            )
        };
        let pin = match parse_expression(text) {
            Ok(expr) if !is_text(&expr) && Pin::is_more_than_a_value(catalog, &expr) => {
                Pin::read(catalog, &expr)?
            }
            _ => Pin::Value(parse(&place.attribute, text)?),
        };
        self.add(place, pin)
    }

    /// Adds the pins in a file.
    pub fn add_file(&mut self, catalog: &Catalog, path: &Path) -> Result<()> {
        let text =
            std::fs::read_to_string(path).context(format!("can't read {}", path.display()))?;
        let source = Arc::new(Source::new(path.display().to_string(), text));
        let module = std::path::absolute(path)?.with_file_name("");
        let module = module.components().as_path().to_string_lossy();
        let mut problems = Vec::new();
        let parsed = parse_file(&source, &module, identity, |top| {
            for entry in &top.entries {
                if entry.key != "format" || entry.value.count().ok() != Some(1) {
                    let message =
                        "only format = 1 may stand here; a later format needs a newer terrashim";
                    problems.push(ManifestError::new(entry.at, message));
                }
            }
            for node in &top.blocks {
                match type_of(node) {
                    Some(type_name) => {
                        self.add_block(catalog, &type_name, &[], node, &mut problems)
                    }
                    None => {
                        let message =
                            "pins go in a provider { } block, or in resource \"TYPE\" { }";
                        problems.push(ManifestError::new(node.at, message));
                    }
                }
            }
        });
        problems.extend(parsed.err());
        if !problems.is_empty() {
            bail!(source.report(&problems, &[]).join("\n\n"));
        }
        Ok(())
    }

    /// Adds the pins in `node`, which stands for the attribute that `outer` leads to.
    fn add_block(
        &mut self,
        catalog: &Catalog,
        type_name: &TypeName,
        outer: &[&str],
        node: &Node,
        problems: &mut Vec<ManifestError>,
    ) {
        for entry in &node.entries {
            let place = Place::find(catalog, type_name, &[outer, &[&entry.key]].concat());
            let is_secret = place.as_ref().is_ok_and(Place::is_secret);
            let added = place.and_then(|place| self.add(place, Pin::read(catalog, &entry.value)?));
            if let Err(error) = added {
                problems.push(
                    ManifestError::new(entry.at, format!("{error:#}")).hiding_line(is_secret),
                );
            }
        }
        for inner in &node.blocks {
            if *type_name == SETTINGS || !inner.labels.is_empty() {
                let message = "this block is pinned as a value; write NAME = [{ … }]";
                problems.push(ManifestError::new(inner.at, message));
            } else {
                let names = [outer, &[&inner.keyword]].concat();
                self.add_block(catalog, type_name, &names, inner, problems);
            }
        }
    }

    fn add(&mut self, place: Place, pin: Pin) -> Result<()> {
        if place.type_name == SETTINGS && !matches!(pin, Pin::Value(_)) {
            return Err(anyhow!("a setting is pinned to one value"));
        }
        // What doesn't fit is refused before any object is made.
        pin.choices(&place.attribute, &|_, _| Value::UNKNOWN)?;
        let outermost = (place.type_name.clone(), place.indexes[0]);
        if place.indexes.len() == 1 {
            self.learned.remove(&outermost);
        }
        let pins = self.by_type.entry(place.type_name).or_default();
        if (1 + usize::from(self.learned.contains(&outermost))..place.indexes.len())
            .any(|length| pins.contains_key(&place.indexes[..length]))
        {
            bail!(
                "the attribute around {} is pinned whole; remove one of the two",
                place.attribute.name
            );
        }
        pins.insert(place.indexes, (place.attribute, pin));
        Ok(())
    }
}

fn type_of(node: &Node) -> Option<TypeName> {
    match (node.keyword.as_str(), &node.labels[..]) {
        ("provider", [] | [_]) => Some(SETTINGS),
        ("resource", [name]) => Some((Some(Kind::Resource), name.clone())),
        _ => None,
    }
}

/// A reference if `attribute` names another object, and plain values if its name asks for a form.
/// Anything else is left to chance.
fn guess(
    (references, suggestions): (&References, &Suggestions),
    type_name: &Text,
    attribute: &Attribute,
) -> Option<Pin> {
    let names = std::slice::from_ref(&attribute.name);
    let unset = (!attribute.is_required()).then_some(Pin::Value(Value::Null));
    if let Some((other, handle)) = references.of(type_name, names, attribute).into_iter().next() {
        // Optional references may lead in a circle.
        return unset.or(Some(match attribute.shape.element() {
            Some(_) => Pin::List(vec![Pin::Reference(other, handle)]),
            None => Pin::Reference(other, handle),
        }));
    }
    let suggested = suggestions.of(type_name, names);
    let format = suggested.get("format").and_then(Value::as_str).unwrap_or_default();
    let is_text = matches!(attribute.shape, Shape::String) && attribute.custom_type().is_none();
    formed_texts(&attribute.name, &attribute.description, format).filter(|_| is_text)?;
    let token = lasting_token(&format!("{type_name} {}", attribute.name));
    let values = plain_values(attribute, suggested).into_iter().take(2);
    let values: Vec<Pin> = values.map(|value| Pin::Value(fill(&value, &token))).collect();
    (!values.is_empty()).then(|| Pin::OneOf(unset.into_iter().chain(values).collect()))
}
