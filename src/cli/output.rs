//! What commands print: results on stdout, and warnings and errors on stderr.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Context, Error, Result};

/// Ends a command with its error.
pub fn fail(error: Error) -> ExitCode {
    note(&format!("error: {}", format!("{error:#}").trim_end()));
    ExitCode::FAILURE
}

/// Ends a command with its result.
pub fn print(result: &str) -> Result<ExitCode> {
    match writeln!(io::stdout(), "{}", result.trim_end()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
        written => written.map(|()| ExitCode::SUCCESS).context("can't write the result"),
    }
}

pub fn note(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}

pub fn warn(warning: &str) {
    note(&format!("warning: {warning}"));
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
