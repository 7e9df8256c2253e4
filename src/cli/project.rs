//! The commands that take a provider from its scaffold to its release.

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use clap::{Args, Subcommand, ValueHint};

use super::finish;
use crate::{
    project::{self, Provider},
    schema::{Kind, ProviderSchema},
};

#[derive(Args)]
pub struct Location {
    /// The manifest's folder, or a provider executable built with terrashim
    #[arg(long, value_name = "PATH", default_value = ".")]
    provider: PathBuf,
}

impl Location {
    fn load(&self) -> Result<Provider, String> {
        Provider::load(&self.provider)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Check the manifest, and show every fault at its line
    #[command(after_help = "Example:\n  terrashim check --provider examples/ipam")]
    Check(Location),
    /// Run an engine against the provider, with nothing to install and no init
    #[command(after_help = "Examples:\n  terrashim run -- tofu apply\n  \
        terrashim run --provider ../notes -- terraform plan")]
    Run {
        #[command(flatten)]
        location: Location,
        /// The engine and its arguments
        #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
        command: Vec<OsString>,
    },
}

impl Command {
    pub fn run(self) -> ExitCode {
        finish(match self {
            Command::Check(location) => location.load().map(|provider| summary(provider.schema())),
            Command::Run { location, command } => {
                let run = |provider| project::run(&provider, command[0].as_ref(), &command[1..]);
                return location
                    .load()
                    .and_then(run)
                    .map_or_else(|e| finish(Err(e)), ExitCode::from);
            }
        })
    }
}

fn summary(schema: &ProviderSchema) -> String {
    const NOUNS: [&str; 6] =
        ["resource", "data source", "ephemeral resource", "list", "action", "function"];
    let counts = Kind::ALL.iter().map(|kind| schema.types(*kind).len());
    let counts = counts.chain([schema.functions.len()]).zip(NOUNS);
    let counts = counts.filter(|(count, noun)| *count > 0 || *noun == NOUNS[0]);
    let plural = |(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let counts: Vec<String> = counts.map(plural).collect();
    format!("{} {} is valid: {}", schema.source, schema.version, counts.join(", "))
}
