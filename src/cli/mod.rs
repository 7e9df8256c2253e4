//! The command line: arguments and output.
//!
//! Each file declares a group of commands with clap, calls the layer that does the work, and hands a
//! result or an error to `output`. Before any argument is read, `plugin` decides whether an engine
//! started this executable as a provider.

mod coerce;
mod front;
mod harness;
mod learn;
mod openapi;
mod output;
mod plugin;
mod project;
mod sidecar;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use output::finish;

use crate::server;

const EXAMPLES: &str = "\
Examples:
  terrashim new notes --lang python && cd notes
  terrashim check
  terrashim run -- tofu apply";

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
    Front(front::Fronting),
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
    if let Some(status) = front::run_as_link() {
        return status;
    }
    match Arguments::parse().command {
        Command::Project(command) => command.run(),
        Command::Harness(command) => command.run(),
        Command::Learn(command) => finish(command.run()),
        Command::Sidecar(command) => command.run(),
        Command::Front(command) => command.run(),
        Command::Coerce(command) => finish(command.run()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "terrashim", &mut script);
            finish(Ok(String::from_utf8_lossy(&script).into()))
        }
    }
}
