//! `terrashim learn`.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use clap::Args;
use url::Url;

use super::{
    harness::clear_line,
    output::{note, warn},
};
use crate::{
    client::block_on,
    harness::{GivenSettings, ProviderPath},
    learn::{Learning, News},
    server::Interrupts,
};

/// Find by experiment what an API really does, and write the keys for that
#[derive(Args)]
#[command(after_help = "Examples:\n  terrashim learn --sandbox http://127.0.0.1:3000\n  \
    terrashim learn --sandbox https://staging.example.com --resource acme_team --check")]
pub struct Learn {
    /// The API on which objects may be made and deleted; the provider's url must lead to it
    #[arg(long, value_name = "URL")]
    sandbox: Url,
    /// The manifest's folder
    #[arg(long, value_name = "PATH", default_value = ".")]
    provider: PathBuf,
    /// Learn this resource type and those that it needs, and keep the rest [default: all]
    #[arg(long, value_name = "TYPE")]
    resource: Vec<String>,
    #[command(flatten)]
    settings: GivenSettings,
    /// Decides the names of the objects [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// About how many requests each type may take
    #[arg(long, value_name = "N", default_value_t = 2000)]
    budget: usize,
    /// Write nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

impl Learn {
    pub fn run(self) -> Result<String> {
        let target = ProviderPath::new(&self.provider)?;
        let learning = Learning {
            folder: target.folder().context("learn needs a manifest's folder")?.into(),
            sandbox: self.sandbox,
            settings: self.settings,
            resources: self.resource,
            seed: self.seed.unwrap_or_else(|| fastrand::u64(..)),
            budget: self.budget,
            is_check: self.check,
        };
        note("This creates, changes and deletes real objects, whose names start with terrashim.");
        let outcome = block_on(async || learning.run(&Interrupts::catch()?, &show).await);
        clear_line();
        outcome
    }
}

/// Writes each type's row as it ends. A terminal also shows the type that is under way.
fn show(news: News) {
    clear_line();
    match news {
        News::Began(name, done, count) if io::stderr().is_terminal() => {
            _ = write!(io::stderr(), "{name}: type {} of {count}", done + 1);
        }
        News::Began(..) => {}
        News::Ended(row) => _ = writeln!(io::stdout(), "{row}"),
        News::Warning(warning) => warn(&warning),
    }
}
