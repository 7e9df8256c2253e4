//! The commands that generate a manifest from an OpenAPI document.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::output::{counted, note, warn};
use crate::{
    manifest::Manifest,
    openapi,
    openapi::{Generated, SKIPPED_FILE, SyncPlan},
};

pub const ONLY_HELP: &str = "Generate only the types whose name or path matches";

/// Generate a provider's files again, from a newer OpenAPI document
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  terrashim sync openapi.yaml\n  terrashim sync openapi.yaml --check"
)]
pub struct Synchronize {
    /// The document
    file: PathBuf,
    /// The folder that `new --from-openapi` wrote
    #[arg(long, value_name = "DIR", default_value = ".")]
    provider: PathBuf,
    #[arg(long, value_name = "GLOB", help = format!("{ONLY_HELP} [default: as before]"))]
    only: Vec<String>,
    /// Write nothing, and fail if the files are out of date
    #[arg(long)]
    check: bool,
}

/// `new --from-openapi`.
pub fn new(folder: &Path, document: &Path, only: &[String]) -> Result<String> {
    let (scaffold, generated) = openapi::start(folder, document, only)?;
    scaffold.write(folder)?;
    generated.skipped.iter().for_each(|line| note(&format!("skipped: {line}")));
    note_counts(&generated);
    let (resources, folder) = (counted(generated.resources.len(), "resource"), folder.display());
    Ok(format!(
        "Wrote {resources} in {folder}.\nSet the credentials that README.md names, and try it:\n  cd {folder}\n  {}",
        scaffold.first_run
    ))
}

fn note_counts(generated: &Generated) {
    note(&format!(
        "{} skipped and {} unused, as {SKIPPED_FILE} lists; {} marked `# check:`",
        counted(generated.skipped.len(), "path"),
        generated.unused.len(),
        counted(generated.checks, "place"),
    ));
}

impl Synchronize {
    pub fn run(self) -> Result<String> {
        let plan = SyncPlan::plan(&self.provider, &self.file, &self.only)?;
        note_counts(&plan.generated);
        let edited = plan.left_alone.iter().map(|file| {
            format!("left alone {file}, which was edited; to renew it, move your changes to override.hcl and delete it")
        });
        let kept = plan.kept.iter().map(|(file, reason)| {
            format!("kept {file} as it was, since {reason}; to go on without it, delete it and sync again")
        });
        let mut lines: Vec<String> =
            plan.changes.iter().cloned().chain(edited).chain(kept).collect();
        let files = counted(plan.writes.len(), "file");
        if plan.writes.is_empty() {
            lines.push("There is nothing to write.".into());
        } else if self.check {
            let names: Vec<&str> = plan.writes.keys().map(String::as_str).collect();
            bail!(
                "`terrashim sync` would change {files}: {}\n{}",
                names.join(", "),
                lines.join("\n")
            );
        } else {
            plan.write()?;
            lines.push(format!("Changed {files}."));
            if let Err(faults) = Manifest::load(&self.provider) {
                warn(&format!("your own files no longer fit the generated ones:\n{faults}"));
            }
        }
        Ok(lines.join("\n"))
    }
}
