//! What the sidecar's commands print, and how they exit.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

pub(super) const WRONG_CALL: u8 = 2;

pub(super) fn print(text: &str) -> ExitCode {
    io::stdout().write_all(text.as_bytes()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

pub(super) fn fail(status: u8, error: impl Display) -> ExitCode {
    _ = writeln!(io::stderr(), "error: {}", format!("{error:#}").trim_end());
    status.into()
}
