//! Attributes that must have real values, from `pins.hcl` and `--pin`.

use std::{collections::BTreeMap, convert::identity, path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow, bail};

use super::{
    pin::{LookUp, Pin},
    pinned::Pinned,
};
use crate::{
    client::catalog::{Catalog, SETTINGS, TypeName},
    harness::settings::{parse, settable},
    manifest::{
        source::{ManifestError, Source},
        syntax::{Expr, Form, Node, parse_expression, parse_file},
    },
    schema::{Attribute, Contains, Kind, Shape},
    value::{Text, Value},
};

/// The file of pins that is read from a manifest's folder, or for an executable the working one.
pub const FILE_NAME: &str = "pins.hcl";

/// The pins of each type, by the indexes that lead to their attributes.
#[derive(Default)]
pub struct Pins(BTreeMap<TypeName, BTreeMap<Vec<usize>, (Attribute, Pin)>>);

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
        let pins = self.0.get(type_name).into_iter().flat_map(BTreeMap::values);
        pins.flat_map(|(_, pin)| pin.referents()).collect()
    }

    /// The pins of one type as values. `look_up` gives those of references.
    pub fn resolve(&self, type_name: &TypeName, look_up: &LookUp) -> Result<Pinned> {
        let mut pinned = Pinned::default();
        for (indexes, (attribute, pin)) in self.0.get(type_name).into_iter().flatten() {
            pinned.hold(indexes, pin.choices(attribute, look_up)?);
        }
        Ok(pinned)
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
        let pins = self.0.entry(place.type_name).or_default();
        if (1..place.indexes.len()).any(|length| pins.contains_key(&place.indexes[..length])) {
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
