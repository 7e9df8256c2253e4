//! What commands print: results on stdout, and warnings and errors on stderr.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Context, Result};

/// Prints a command's result or its error, and gives its exit status.
pub fn finish(outcome: Result<String>) -> ExitCode {
    match outcome.and_then(|result| print(&result)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {}", format!("{error:#}").trim_end());
            ExitCode::FAILURE
        }
    }
}

fn print(result: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", result.trim_end()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("can't write the result"),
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
