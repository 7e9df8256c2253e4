//! A whole run of `terrashim test`.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use super::{
    engine::Engine,
    life::Life,
    options::{Conformance, Progress},
    pins::{LEARNED_PINS_FILE, PINS_FILE, Pins},
    plain::Suggestions,
    references::References,
    suite::Suite,
};
use crate::{
    client::catalog::Catalog, harness::provider_path::ProviderPath, schema::Kind,
    server::Interrupts, value::Text,
};

impl Conformance {
    /// Tests each type, and tells `progress` of it by its name. The error sums up what failed.
    pub async fn run(
        &self,
        target: ProviderPath,
        interrupts: &Interrupts,
        progress: &dyn Fn(&str, Progress),
    ) -> Result<()> {
        let catalog = target.catalog().await?;
        let names = self.names(&catalog)?;
        let pins = self.read_pins(&target, &catalog)?;
        let (settings, secrets) = pins.settings(&catalog, &self.settings)?;
        let engine = Engine::start(target, catalog, settings).await?;
        let mut life = Life { engine, options: self, stop: interrupts.stop.clone() };

        let mut failed = Vec::new();
        let test_all = async {
            for name in names.iter().take_while(|_| !interrupts.stop.is_cancelled()) {
                let tell = |mut news: Progress| {
                    if let Progress::Found(text) | Progress::Passed(text) | Progress::Failed(text) =
                        &mut news
                    {
                        *text = secrets.scrub(text).into_owned();
                    }
                    progress(name, news);
                };
                let test =
                    async { Suite::prepare(&mut life, &pins, name, &[]).await?.run(&tell).await };
                match test.await {
                    Ok(summary) => tell(Progress::Passed(summary)),
                    Err(report) => {
                        failed.push(name.as_str());
                        tell(Progress::Failed(format!("{report:#}")));
                    }
                }
                life.clean_up(0).await;
            }
        };
        interrupts.abort.run_until_cancelled(test_all).await;
        life.engine.shut_down().await;

        let Engine { alive, mut abandoned, .. } = life.engine;
        abandoned.extend(alive.iter().map(|(resource, object)| resource.name_of(&object.state)));
        let (seed, count) = (self.seed, names.len());
        let mut summary = match failed.len() {
            _ if interrupts.stop.is_cancelled() => {
                format!("the test was interrupted (seed {seed})")
            }
            0 if abandoned.is_empty() => return Ok(()),
            0 => format!("objects were left behind (seed {seed})"),
            failures => format!(
                "{failures} of {count} resource types failed (seed {seed}): {}",
                failed.join(", ")
            ),
        };
        if !abandoned.is_empty() {
            summary += "\n\nThese objects could not be deleted, and may still exist:\n  ";
            summary += &abandoned.join("\n  ");
        }
        bail!(secrets.scrub(&summary).into_owned())
    }

    fn names(&self, catalog: &Catalog) -> Result<Vec<Text>> {
        for name in &self.resources {
            catalog.block(&(Some(Kind::Resource), name.into()))?;
        }
        let all = catalog.schemas.resource_schemas.keys();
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
        let folder = target.folder().unwrap_or(Path::new(""));
        let routes = target.manifest()?.map(|own| own.routes).filter(|own| own.api.is_some());
        if routes.is_some() && folder.join(LEARNED_PINS_FILE).exists() {
            pins.add_learned(catalog, &folder.join(LEARNED_PINS_FILE))?;
        }
        let usual = Some(folder.join(PINS_FILE)).filter(|path| path.exists());
        if let Some(path) = self.pin_file.as_ref().or(usual.as_ref()) {
            pins.add_file(catalog, path)?;
        }
        for (path, text) in &self.pins {
            pins.add_flag(catalog, path, text).context(format!("--pin {path}"))?;
        }
        if let Some(routes) = routes {
            pins.add_guesses(&References::new(&routes.rest_types), &Suggestions::read(folder)?);
        }
        Ok(pins)
    }
}
