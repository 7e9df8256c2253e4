//! The commands that take the engine's side, and so work on any provider.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use clap::{Args, Subcommand, ValueEnum};

use super::finish;
use crate::harness::{Error, Flavor, START_TIMEOUT_SECONDS, Target};

#[derive(Args)]
pub struct AnyProvider {
    /// The manifest's folder, or any provider executable
    #[arg(long, value_name = "PATH", default_value = ".")]
    provider: PathBuf,
    /// How long the provider may take to start
    #[arg(long, value_name = "SECONDS", default_value_t = START_TIMEOUT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    start_timeout: u64,
}

impl AnyProvider {
    fn target(&self) -> Result<Target, Error> {
        let mut target = Target::new(&self.provider)?;
        target.start_timeout = Duration::from_secs(self.start_timeout);
        Ok(target)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Engine {
    Tofu,
    Terraform,
}

#[derive(Args)]
pub struct Schema {
    #[command(flatten)]
    provider: AnyProvider,
    /// The address to list it under [default: its own, or else the name in its file's name]
    #[arg(long, value_name = "ADDRESS")]
    source: Option<String>,
    /// Whose output to match; only Terraform's has identities, lists and actions
    #[arg(long, value_enum, default_value = "tofu")]
    engine: Engine,
}

impl Schema {
    async fn run(self) -> Result<String, Error> {
        let target = self.provider.target()?;
        let catalog = target.catalog().await?;
        let own = catalog.full.as_ref().map(|full| full.source.clone());
        let source = self.source.or(own).unwrap_or_else(|| target.name());
        let flavor = match self.engine {
            Engine::Tofu => Flavor::OpenTofu,
            Engine::Terraform => Flavor::Terraform,
        };
        Ok(flavor.document(&source, &catalog.published))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the schema as `providers schema -json` has it
    #[command(after_help = "Examples:\n  terrashim schema\n  \
        terrashim schema --provider ./terraform-provider-local --source hashicorp/local")]
    Schema(Schema),
}

impl Command {
    pub fn run(self) -> ExitCode {
        match self {
            Command::Schema(command) => finish(block_on(command.run())),
        }
    }
}

fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| error.to_string())?.block_on(work).map_err(|error| error.to_string())
}
