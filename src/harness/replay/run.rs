//! Reads the recording, finds the provider, and plays the one against the other.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, anyhow, bail};

use super::{options::Replay, player, report::Report};
use crate::{
    client::block_on,
    harness::{
        error::Error,
        provider_path::ProviderPath,
        recording::format::{MAX_BYTES, Recording},
    },
    server::Interrupts,
};

impl Replay {
    /// Plays every call. The error lists each mismatch with its call, its path and both values.
    ///
    /// It blocks, and may be called with or without an async runtime.
    pub fn run(&self) -> Result<Report, Error> {
        block_on(async || self.play(self.target()?, &Interrupts::default()).await)
            .map_err(Error::with_causes)
    }

    fn target(&self) -> Result<ProviderPath> {
        let mut target = ProviderPath::new(&self.provider)?;
        if target.folder().is_some() && self.working_folder.is_some() {
            bail!(
                "a manifest is served in this process, and can't have its own current_dir; \
                 tell it where to work with a setting"
            );
        }
        (target.in_process, target.working_folder) = (true, self.working_folder.clone());
        Ok(target)
    }

    /// Plays every call against `target`, or those before an interrupt.
    pub(crate) async fn play(
        &self,
        mut target: ProviderPath,
        interrupts: &Interrupts,
    ) -> Result<Report> {
        let recording = read(&self.recording).context(self.recording.display().to_string())?;
        let has_requests = recording.header.has_requests;
        if self.is_offline {
            can_be_offline(&target, has_requests)?;
        }
        target.is_offline = self.is_offline;
        let is_ignored =
            self.ignored.iter().any(|paths| paths.split(',').any(|path| path == "requests"));
        if has_requests && !target.watch_requests()? && !is_ignored {
            bail!(
                "the recording has HTTP requests, which only a manifest with an api block shows; \
                 give its folder as --provider, or add --ignore requests"
            );
        }
        player::play(self, &recording, target, interrupts).await
    }
}

/// Offline, nothing may run that a recording can't stand in for.
fn can_be_offline(target: &ProviderPath, has_requests: bool) -> Result<()> {
    match target.manifest()? {
        None => bail!("--offline needs the folder of a REST provider's manifest as --provider"),
        Some(manifest) if manifest.backend.is_some() || !manifest.routes.handlers.is_empty() => {
            bail!("this provider has a handler, which would do real work; replay without --offline")
        }
        Some(_) if !has_requests => bail!(
            "the recording has no HTTP requests to answer with; \
             record again, with the manifest's folder as --provider"
        ),
        Some(_) => Ok(()),
    }
}

fn read(path: &Path) -> Result<Recording> {
    let too_large = anyhow!("a recording may be 1 GiB at most; record a smaller run");
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > MAX_BYTES
        || file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES
    {
        return Err(too_large);
    }
    let recording = Recording::read(&bytes)?;
    if recording.calls.is_empty() {
        bail!("it holds no calls; record again");
    }
    Ok(recording)
}
