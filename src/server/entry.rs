//! What a provider's executable does when it is run.

use std::{
    env,
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

use super::{Server, launch, sidecar, state::Mode};
use crate::{pipeline::Pipeline, protocol::handshake::COOKIE};

/// The whole of a provider executable's `main`.
pub fn main(pipeline: Result<Pipeline, impl Display>) -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    if arguments.is_empty() && env::var(COOKIE.0).is_ok_and(|cookie| cookie == COOKIE.1) {
        return launch::serve(Server::with_mode(pipeline, Mode::Launched));
    }
    match arguments.split_first() {
        Some((command, flags)) if command == "serve" => return sidecar::serve(flags, || pipeline),
        Some((command, address)) if command == "probe" => return sidecar::probe(address),
        _ => {}
    }
    let pipeline = match pipeline {
        Ok(pipeline) => pipeline,
        Err(faults) => {
            eprintln!(
                "This is a Terraform and OpenTofu provider plugin, and it can't be served:\n\n{faults:#}"
            );
            return ExitCode::FAILURE;
        }
    };
    let schema = pipeline.schema();
    if arguments == ["describe"] {
        let printed = io::stdout().write_all(schema.describe().as_bytes());
        return printed.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    eprintln!(
        "This is {} {}, a provider plugin that Terraform and OpenTofu start by themselves.\n\
         To try it: terrashim run --provider PATH -- tofu plan\n\
         To run it as a sidecar, give it: serve --help",
        schema.source, schema.version
    );
    ExitCode::FAILURE
}
