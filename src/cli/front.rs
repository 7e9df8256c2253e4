//! `terrashim front`, and the link names that stand for it.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Args, ValueHint};

use super::output::finish;
use crate::front::Front;

const EXAMPLES: &str = "\
Examples:
  terrashim front -- tofu plan
  terrashim front --suggest -- terraform plan

Under the name terrashim-tofu or terrashim-terraform, terrashim is `front -- ENGINE`:
  TG_TF_PATH=terrashim-tofu terragrunt run --all -- plan";

/// Run an engine with terrashim in front of its installed providers, to fix diffs and save time
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fronting {
    /// A file of overlays [default: those in TERRASHIM_OVERLAY, or else overlay.hcl]
    #[arg(long, value_name = "FILE")]
    overlay: Vec<PathBuf>,
    /// Print the overlay for each planned change that a habit explains
    #[arg(long)]
    suggest: bool,
    /// Ask each provider for its schema, for one whose schema depends on the environment
    #[arg(long)]
    no_cache: bool,
    /// Give the engine all of a large provider's types, and not only those in use
    #[arg(long)]
    full_schema: bool,
    /// The engine and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Fronting {
    pub fn run(self) -> ExitCode {
        let mut command = self.command.into_iter();
        run(&Front {
            program: command.next().unwrap_or_default().into(),
            arguments: command.collect(),
            overlays: self.overlay,
            skips_cache: self.no_cache,
            serves_full_schema: self.full_schema,
            suggests: self.suggest,
        })
    }
}

/// Runs the engine that this executable is named for, if it is named for one.
pub fn run_as_link() -> Option<ExitCode> {
    let mut arguments = env::args_os();
    let started_as = arguments.next()?;
    let name = Path::new(&started_as).file_stem()?.to_str()?;
    // Only these two, since a download may well be called terrashim-linux-amd64.
    let engine =
        name.strip_prefix("terrashim-").filter(|name| matches!(*name, "tofu" | "terraform"))?;
    Some(run(&Front { program: engine.into(), arguments: arguments.collect(), ..Front::default() }))
}

fn run(front: &Front) -> ExitCode {
    front.run().map_or_else(|error| finish(Err(error)), ExitCode::from)
}
