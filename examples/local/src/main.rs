//! A replacement for the provider hashicorp/local 2.9.0, written from its schema and behaviour.

mod command;
mod content;
mod direxists;
mod file_data;
mod file_resource;

use std::process::ExitCode;

use command::{CommandAction, Commands};
use direxists::DirExists;
use file_data::{FileReader, SensitiveFileReader};
use file_resource::{File, Files, SensitiveFile};
use terrashim::{Model, Provider};

fn main() -> ExitCode {
    Provider::new("registry.terraform.io/hashicorp/local", "2.9.0")
        .resource("local_file", Files(File::schema()))
        .resource("local_sensitive_file", Files(SensitiveFile::schema()))
        .data_source("local_file", FileReader)
        .data_source("local_sensitive_file", SensitiveFileReader)
        .data_source("local_command", Commands)
        .ephemeral("local_command", Commands)
        .action("local_command", CommandAction)
        .function("direxists", DirExists)
        .serve()
}
