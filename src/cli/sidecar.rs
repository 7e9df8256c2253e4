//! The sidecar's commands. The server reads their flags, since Rust providers have them too.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::{self, ExitCode},
};

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Subcommand};

use crate::{
    server::{sidecar, sidecar::FLAGS},
    ship::Provider,
};

#[derive(Subcommand)]
pub enum Command {
    /// Run as a sidecar, and print the value for TF_REATTACH_PROVIDERS
    #[command(after_help = "Examples:\n  terrashim serve --listen 127.0.0.1:7000\n  \
        terrashim serve --listen unix:/run/terrashim/provider.sock --pid 1 --socket-group 2000")]
    Serve {
        /// The manifest's folder, or a provider executable built with terrashim
        #[arg(long, value_name = "PATH", default_value = ".")]
        provider: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// Succeed if a sidecar is serving
    #[command(after_help = "Example:\n  terrashim probe unix:/run/terrashim/provider.sock")]
    Probe {
        /// Where it listens: unix:PATH or HOST:PORT
        address: OsString,
    },
}

impl Command {
    pub fn run(self) -> ExitCode {
        match self {
            Command::Probe { address } => sidecar::probe(&[address]),
            Command::Serve { provider, flags: Flags(flags) } => {
                let load = || match Provider::load(&provider)? {
                    Provider::Folder(manifest) => Ok(manifest.into_pipeline()?),
                    Provider::Executable(path, _) => Err(become_sidecar(&path, &flags)),
                };
                sidecar::serve(&flags, load)
            }
        }
    }
}

/// Lets `executable` take this process over, so that it gets the signals. It returns only an error.
fn become_sidecar(executable: &Path, flags: &[OsString]) -> anyhow::Error {
    let mut command = process::Command::new(executable);
    command.arg("serve").args(flags);
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    anyhow::anyhow!("can't run {}: {error}", executable.display())
}

/// The server's flags, known to clap for its help and completions, and handed on as words.
pub struct Flags(Vec<OsString>);

impl Args for Flags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(FLAGS.iter().map(|flag| {
            let argument = Arg::new(flag.name).long(flag.name).help(flag.help);
            match flag.value {
                // The server says which flags may be repeated.
                Some(name) => argument.value_name(name).action(ArgAction::Append),
                None => argument.action(ArgAction::SetTrue),
            }
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Flags::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Flags, clap::Error> {
        let mut words = Vec::new();
        for flag in &FLAGS {
            if flag.value.is_some() {
                let values = matches.get_many::<String>(flag.name).into_iter().flatten();
                words.extend(values.map(|value| format!("--{}={value}", flag.name).into()));
            } else if matches.get_flag(flag.name) {
                words.push(format!("--{}", flag.name).into());
            }
        }
        Ok(Flags(words))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Flags::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
