//! The command line: arguments and output.

mod coerce;
mod harness;
mod plugin;
mod project;
mod sidecar;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};

use crate::{manifest::Manifest, server};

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
    #[command(flatten)]
    Sidecar(sidecar::Command),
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
        return server::main(Manifest::load(&folder).and_then(Manifest::into_pipeline));
    }
    match Arguments::parse().command {
        Command::Project(command) => command.run(),
        Command::Harness(command) => command.run(),
        Command::Sidecar(command) => command.run(),
        Command::Coerce(command) => finish(command.run()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "terrashim", &mut script);
            finish(Ok(String::from_utf8_lossy(&script).into()))
        }
    }
}

/// Prints a command's result to stdout, or its error to stderr.
fn finish(outcome: Result<String, String>) -> ExitCode {
    let printed =
        outcome.and_then(|result| match writeln!(io::stdout(), "{}", result.trim_end()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("can't write the result: {error}"))
            }
            _ => Ok(()),
        });
    printed.map_or_else(
        |error| {
            _ = writeln!(io::stderr(), "error: {}", error.trim_end());
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
