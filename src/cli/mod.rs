//! The command line: arguments and output.
//!
//! Each file declares a group of commands with clap, calls the layer that does the work, and hands a
//! result to `output`. Where that layer has a type for what it is asked to do, the flags are its
//! fields. Before any argument is read, `plugin` decides whether an engine started this executable
//! as a provider.

mod coerce;
mod harness;
mod learn;
mod openapi;
mod output;
mod plugin;
mod project;
mod sidecar;

use std::{env, path::Path, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use output::{fail, print};

use crate::{front::Front, server};

const EXAMPLES: &str = "\
Examples:
  terrashim new notes --lang python && cd notes
  terrashim check
  terrashim run -- tofu apply";

const FRONT_EXAMPLES: &str = "\
Examples:
  terrashim front -- tofu plan
  terrashim front --suggest -- terraform plan

Under the name terrashim-tofu or terrashim-terraform, terrashim is `front -- ENGINE`:
  TG_TF_PATH=terrashim-tofu terragrunt run --all -- plan";

/// Terraform and OpenTofu providers from a schema and four plain functions.
#[derive(Parser)]
#[command(name = "terrashim", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Project(project::Command),
    #[command(flatten)]
    Harness(harness::Command),
    Learn(learn::Learn),
    #[command(flatten)]
    Sidecar(sidecar::Command),
    /// Run an engine with terrashim in front of its installed providers, to fix diffs and save time
    #[command(after_help = FRONT_EXAMPLES)]
    Front(Front),
    Coerce(coerce::Coerce),
    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  source <(terrashim completions bash)")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// The whole `main` of the `terrashim` executable.
pub fn main() -> ExitCode {
    if let Some(folder) = plugin::manifest_folder() {
        return server::main(plugin::pipeline(&folder));
    }
    let command = linked_front().map_or_else(|| Arguments::parse().command, Command::Front);
    run(command).unwrap_or_else(fail)
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Project(command) => command.run(),
        Command::Harness(command) => command.run(),
        Command::Learn(command) => print(&command.run()?),
        Command::Sidecar(command) => Ok(command.run()),
        Command::Front(front) => front.run().map(ExitCode::from),
        Command::Coerce(command) => print(&command.run()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "terrashim", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
    }
}

/// The front for the engine that this executable is named for, if it is named for one.
fn linked_front() -> Option<Front> {
    let mut arguments = env::args_os();
    let started_as = arguments.next()?;
    let name = Path::new(&started_as).file_stem()?.to_str()?;
    // Only these two, since a download may well be called terrashim-linux-amd64.
    let engine =
        name.strip_prefix("terrashim-").filter(|name| matches!(*name, "tofu" | "terraform"))?;
    let command = std::iter::once(engine.into()).chain(arguments).collect();
    Some(Front { command, ..Front::default() })
}
