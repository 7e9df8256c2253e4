//! Which of a provider's types a command can come upon.
//!
//! Any word of a configuration, a plan or a state that is a type's name counts. That keeps a few
//! types too many, and can't miss one for want of understanding a file.

use std::{
    collections::HashMap,
    env,
    fs::{self, File},
    io::Read,
    path::Path,
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::{
    client::relay::Relay,
    engine::{EngineKind, invocation::Invocation, modules},
};

/// Names of types, each with whether it has been seen.
pub struct Usage(HashMap<Vec<u8>, bool>);

impl Usage {
    /// Looks for `names` in all that `invocation` reads.
    pub async fn find(
        names: impl Iterator<Item = &str>,
        invocation: &Invocation,
        relay: &Relay,
    ) -> Result<Usage> {
        let mut usage = Usage(names.map(|name| (name.into(), false)).collect());
        if let Some(plan) = invocation.saved_file() {
            usage
                .scan_plan(&plan)
                .with_context(|| format!("can't read {} as a plan", plan.display()))?;
            return Ok(usage);
        }
        ensure!(invocation.command != "test", "tests have files and states of their own");
        ensure!(
            invocation.flag("module").is_none(),
            "-module names a folder that is not installed"
        );
        for folder in modules::folders(invocation)?.values() {
            for name in modules::file_names(folder)? {
                usage.scan_file(&folder.join(name))?;
            }
        }
        ensure!(
            invocation.flag("state").is_none_or(str::is_empty),
            "`state pull` can't read the file that -state names"
        );
        if invocation.command != "validate" {
            usage.scan(&pull_state(invocation, relay).await?);
        }
        Ok(usage)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.get(name.as_bytes()) == Some(&true)
    }

    fn scan(&mut self, text: &[u8]) {
        let ends_word =
            |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_-".contains(byte);
        for word in text.split(ends_word).filter(|word| !word.is_empty()) {
            if let Some(is_seen) = self.0.get_mut(word) {
                *is_seen = true;
            }
        }
    }

    fn scan_file(&mut self, path: &Path) -> Result<()> {
        self.scan(&fs::read(path).with_context(|| format!("can't read {}", path.display()))?);
        Ok(())
    }

    /// A plan is an archive that holds its configuration and its state.
    fn scan_plan(&mut self, path: &Path) -> Result<()> {
        let mut archive = zip::ZipArchive::new(File::open(path)?)?;
        for index in 0..archive.len() {
            let mut member = Vec::new();
            archive.by_index(index)?.read_to_end(&mut member)?;
            self.scan(&member);
        }
        Ok(())
    }
}

/// The state, from whichever backend. Unlike `state list`, this succeeds where there is none yet.
async fn pull_state(invocation: &Invocation, relay: &Relay) -> Result<Vec<u8>> {
    let mut engine = Command::new(&invocation.program);
    engine.arg(format!("-chdir={}", invocation.folder.display())).args(["state", "pull"]);
    // In OpenTofu, variables may choose the backend, and its key.
    if invocation.engine != EngineKind::Terraform {
        engine.args(invocation.variable_flags());
    }
    // Attached providers spare it their checksums. It makes no call to them.
    relay.attach(&mut engine)?;
    let is_for_the_command = |name: &str| name == "TF_CLI_ARGS" || name.starts_with("TF_LOG");
    for (name, _) in
        env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_for_the_command))
    {
        engine.env_remove(name);
    }
    engine.env("TF_INPUT", "0").env("CHECKPOINT_DISABLE", "1").stdin(Stdio::null());
    let pulled = engine.output().await.context("can't run `state pull`")?;
    ensure!(pulled.status.success(), "`state pull` failed ({})", pulled.status);
    Ok(pulled.stdout)
}
