//! Attributes that must have real values, from `pins.hcl` and `--pin`.

use std::{collections::BTreeMap, convert::identity, path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow, bail};

use crate::{
    client::catalog::{Catalog, SETTINGS, TypeName},
    harness::settings::{fit, parse, settable},
    manifest::{
        source::{ManifestError, Source},
        syntax::{Entry, Form, Node, parse_file},
    },
    schema::{Contains, Kind},
    value::{Text, Value},
};

/// The file of pins that is read from a manifest's folder, or for an executable the working one.
pub const FILE_NAME: &str = "pins.hcl";

/// What an attribute is held to.
#[derive(Clone)]
pub enum Pin {
    /// This value.
    Value(Value),
    /// An attribute of an object of this resource type, which is made for the purpose.
    Reference(Text, Text),
}

/// The pins of each type, by attribute.
#[derive(Default)]
pub struct Pins(BTreeMap<TypeName, BTreeMap<Text, Pin>>);

impl Pins {
    /// The pins of one type.
    pub fn of(&self, type_name: &TypeName) -> impl Iterator<Item = (&Text, &Pin)> {
        self.0.get(type_name).into_iter().flatten()
    }

    /// Adds `TYPE.ATTRIBUTE=VALUE`.
    pub fn add_flag(&mut self, catalog: &Catalog, path: &str, text: &str) -> Result<()> {
        let form = "a pin is written TYPE.ATTRIBUTE=VALUE";
        let (name, attribute) = path.split_once('.').ok_or_else(|| anyhow!(form))?;
        let type_name = (Some(Kind::Resource), name.into());
        let block = catalog.block(&type_name)?;
        let attribute = settable(&block, name, attribute)?;
        let pin =
            reference(catalog, text)?.map_or_else(|| parse(attribute, text).map(Pin::Value), Ok)?;
        self.0.entry(type_name).or_default().insert(attribute.name.clone(), pin);
        Ok(())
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
            for entry in top
                .entries
                .iter()
                .filter(|entry| entry.key != "format" || entry.value.count().ok() != Some(1))
            {
                let message =
                    "only format = 1 may stand here; a later format needs a newer terrashim";
                problems.push(ManifestError::new(entry.at, message));
            }
            for node in &top.blocks {
                let Some(type_name) = type_of(node) else {
                    let message = "pins go in a provider { } block, or in resource \"TYPE\" { }";
                    problems.push(ManifestError::new(node.at, message));
                    continue;
                };
                for entry in &node.entries {
                    let added = self.add_entry(catalog, &type_name, entry, &source.text);
                    if let Err(error) = added {
                        let is_secret = catalog.block(&type_name).is_ok_and(|block| {
                            let attribute = block.attribute(&entry.key);
                            attribute
                                .is_some_and(|found| found.contents().contains(Contains::SECRET))
                        });
                        let problem = ManifestError::new(entry.at, format!("{error:#}"));
                        problems.push(problem.hiding_line(is_secret));
                    }
                }
                let message = "a block is pinned as a value; write NAME = [{ … }]";
                problems
                    .extend(node.blocks.iter().map(|inner| ManifestError::new(inner.at, message)));
            }
        });
        problems.extend(parsed.err());
        if problems.is_empty() {
            Ok(())
        } else {
            Err(anyhow!(source.report(&problems, &[]).join("\n\n")))
        }
    }

    fn add_entry(
        &mut self,
        catalog: &Catalog,
        type_name: &TypeName,
        entry: &Entry,
        text: &str,
    ) -> Result<()> {
        let block = catalog.block(type_name)?;
        let attribute = settable(&block, &type_name.1, &entry.key)?;
        // The manifest's reader refuses references, so they are read from the text.
        let written = text
            .get(entry.value.at..)
            .and_then(|rest| rest.split(|c: char| c.is_whitespace() || "#}".contains(c)).next());
        let is_reference = matches!(entry.value.form, Form::Refused(_)) && type_name.0.is_some();
        let pin = match reference(catalog, written.filter(|_| is_reference).unwrap_or_default())? {
            Some(reference) => reference,
            None if is_reference => {
                bail!("a pin is a value, or TYPE.ATTRIBUTE of a resource of this provider");
            }
            None => Pin::Value(fit(
                attribute,
                &entry.value.value().map_err(|problem| anyhow!(problem.message))?,
            )?),
        };
        self.0.entry(type_name.clone()).or_default().insert(entry.key.clone(), pin);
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

/// `text` as a reference, if it starts with one of the provider's resource types.
fn reference(catalog: &Catalog, text: &str) -> Result<Option<Pin>> {
    let Some((name, attribute)) = text.split_once('.') else { return Ok(None) };
    let Ok(block) = catalog.block(&(Some(Kind::Resource), name.into())) else { return Ok(None) };
    match block.attribute(attribute) {
        Some(_) => Ok(Some(Pin::Reference(name.into(), attribute.into()))),
        None => Err(anyhow!("{name} has no attribute {attribute:?} to refer to")),
    }
}
