//! Random lifecycles from a schema, held to the engine's rules.

mod case;
mod engine;
mod generate;
mod life;
mod pins;
mod shrink;
mod suite;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use engine::Engine;
pub use generate::Generator;
use life::Life;
use pins::{Pin, Pins};
use suite::Suite;

use super::{provider_path::ProviderPath, settings::GivenSettings};
use crate::{
    client::{
        catalog::{Catalog, SETTINGS},
        published::name_object,
    },
    schema::{Kind, Secrets},
    server::Interrupts,
    value::{Text, Value},
};

/// A part of an object's life that can be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// Changes after the create.
    Update,
    /// Values that are unknown in the first plan.
    Unknown,
    /// The import.
    Import,
    /// The read after a delete.
    Gone,
}

/// What `terrashim test` is asked to do.
pub struct Conformance {
    /// Decides every generated value.
    pub seed: u64,
    /// How many cases each type gets.
    pub cases: usize,
    /// The resource types, or none for all.
    pub resources: Vec<String>,
    /// A file of pins, in place of the usual one.
    pub pin_file: Option<PathBuf>,
    /// Pins from flags, as `TYPE.ATTRIBUTE` and a value.
    pub pins: Vec<(String, String)>,
    /// The provider's settings.
    pub settings: GivenSettings,
    /// The checks to leave out.
    pub skipped: Vec<Check>,
}

impl Conformance {
    /// Tests each type. Both the result and the error have a line or a report for each.
    ///
    /// `progress` is told a type, and how many of its cases have passed.
    pub async fn run(
        &self,
        target: ProviderPath,
        interrupts: &Interrupts,
        progress: &dyn Fn(&str, usize),
    ) -> Result<String> {
        let catalog = target.catalog().await?;
        let names = self.names(&catalog)?;
        let pins = self.read_pins(&target, &catalog)?;
        let (settings, secrets) = self.settings(&catalog, &pins)?;
        let engine = Engine::start(target, catalog, settings).await?;
        let mut life = Life { engine, skipped: &self.skipped, stop: interrupts.stop.clone() };

        let (mut reports, mut failures) = (Vec::new(), 0);
        let test_all = async {
            for name in names.iter().take_while(|_| !interrupts.stop.is_cancelled()) {
                let outcome = async {
                    Suite::prepare(self, &mut life, &pins, name, &[]).await?.run(progress).await
                };
                let outcome = outcome.await;
                failures += usize::from(outcome.is_err());
                reports.push(format!(
                    "{name}: {}",
                    outcome.unwrap_or_else(|report| format!("{report:#}\n"))
                ));
                life.clean_up(0).await;
            }
        };
        interrupts.abort.run_until_cancelled(test_all).await;
        life.engine.shut_down().await;

        let Engine { alive, mut abandoned, .. } = life.engine;
        abandoned.extend(
            alive.iter().map(|(resource, object)| {
                name_object(&resource.name, &resource.block, &object.state)
            }),
        );
        if !abandoned.is_empty() {
            reports.push("These objects could not be deleted, and may still exist:".into());
            reports.extend(abandoned.iter().map(|object| format!("  {object}")));
        }
        let report = secrets.scrub(&reports.join("\n")).into_owned();
        match failures {
            _ if interrupts.stop.is_cancelled() => {
                Err(anyhow!("the test was interrupted (seed {})\n\n{report}", self.seed))
            }
            0 if abandoned.is_empty() => Ok(report),
            _ => Err(anyhow!(
                "{failures} of {} resource types failed (seed {})\n\n{report}",
                names.len(),
                self.seed
            )),
        }
    }

    fn names(&self, catalog: &Catalog) -> Result<Vec<Text>> {
        for name in &self.resources {
            catalog.block(&(Some(Kind::Resource), name.into()))?;
        }
        let all = catalog.published.schemas.resource_schemas.keys();
        let names: Vec<Text> = all
            .filter(|name| self.resources.is_empty() || self.resources.contains(name))
            .map(Text::from)
            .collect();
        if names.is_empty() {
            Err(anyhow!("the provider has no resource to test"))
        } else {
            Ok(names)
        }
    }

    fn read_pins(&self, target: &ProviderPath, catalog: &Catalog) -> Result<Pins> {
        let mut pins = Pins::default();
        let usual = Some(target.folder().unwrap_or(Path::new("")).join(pins::FILE_NAME))
            .filter(|path| path.exists());
        if let Some(path) = self.pin_file.as_ref().or(usual.as_ref()) {
            pins.add_file(catalog, path)?;
        }
        for (path, text) in &self.pins {
            pins.add_flag(catalog, path, text).context(format!("--pin {path}"))?;
        }
        Ok(pins)
    }

    fn settings(&self, catalog: &Catalog, pins: &Pins) -> Result<(Value, Secrets)> {
        let block = catalog.block(&SETTINGS)?;
        self.settings.check(&block)?;
        let values = block.attributes().iter().map(|attribute| {
            let pinned = pins.of(&SETTINGS).find_map(|(name, pin)| match pin {
                Pin::Value(value) if *name == attribute.name => Some(value.clone()),
                _ => None,
            });
            Ok(self.settings.get(attribute)?.or(pinned).unwrap_or_else(|| attribute.absent()))
        });
        let settings = block.absent().with_children(values.collect::<Result<Vec<_>>>()?);
        let mut secrets = Secrets::default();
        secrets.add(&block, &settings);
        Ok((settings, secrets))
    }
}
