//! What a replay is asked to do. It reads the recording, finds the provider, and plays the one
//! against the other.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};

use super::{
    player,
    report::{Error, Report},
};
use crate::{
    client::block_on,
    harness::{
        provider_path::ProviderPath,
        recording::format::{MAX_BYTES, Recording},
        settings::GivenSettings,
    },
    server::Interrupts,
};

/// A replay of one recording, as `terrashim replay` does it.
///
/// ```no_run
/// use terrashim::harness::Replay;
///
/// Replay::new("tests/recordings/queue.jsonl")
///     .provider("target/debug/terraform-provider-queues")
///     .ignore("id")
///     .run()
///     .unwrap();
/// ```
#[derive(Clone, Debug)]
pub struct Replay {
    recording: PathBuf,
    provider: PathBuf,
    working_folder: Option<PathBuf>,
    pub(super) ignored: Vec<String>,
    pub(super) settings: GivenSettings,
    pub(super) allows_existing: bool,
    pub(super) is_offline: bool,
}

impl Replay {
    /// A replay of the file `recording`, against the manifest in the working folder.
    pub fn new(recording: impl Into<PathBuf>) -> Replay {
        Replay {
            recording: recording.into(),
            provider: ".".into(),
            working_folder: None,
            ignored: Vec::new(),
            settings: GivenSettings::default(),
            allows_existing: false,
            is_offline: false,
        }
    }

    /// The provider: an executable, or a manifest's folder, which is served in this process.
    pub fn provider(mut self, path: impl Into<PathBuf>) -> Replay {
        self.provider = path.into();
        self
    }

    /// The folder that a provider executable starts in.
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Replay {
        self.working_folder = Some(folder.into());
        self
    }

    /// Lets the values at `path` differ. The live ones take the recorded ones' place from then on.
    pub fn ignore(mut self, path: impl Into<String>) -> Replay {
        self.ignored.push(path.into());
        self
    }

    /// Configures the provider with `value` for the setting `name`, whatever was recorded.
    pub fn setting(mut self, name: impl Into<String>, value: impl Into<String>) -> Replay {
        self.settings.flags.push((name.into(), value.into()));
        self
    }

    /// Whether a REST provider's requests are answered from the recording, and none is sent.
    pub fn offline(mut self, is_offline: bool) -> Replay {
        self.is_offline = is_offline;
        self
    }

    /// Whether the replay may update and delete objects that it didn't create.
    pub fn allow_existing(mut self, is_allowed: bool) -> Replay {
        self.allows_existing = is_allowed;
        self
    }

    /// Plays every call. The error lists each mismatch with its call, its path and both values.
    ///
    /// It blocks, and may be called with or without an async runtime.
    pub fn run(&self) -> Result<Report, Error> {
        block_on(async || self.play(self.target()?, &Interrupts::default()).await)
            .map_err(|error| Error(format!("{error:#}")))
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
