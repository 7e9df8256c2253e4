//! Plays a recording against a provider, and compares the replies by meaning.

mod bindings;
mod compare;
mod ignore;
mod objects;
mod player;
mod verdict;

use std::{
    fmt,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};

use super::{
    error::Error,
    provider_path::ProviderPath,
    recording::format::{MAX_BYTES, Recording},
    runtime::block_on,
    settings::GivenSettings,
};
use crate::server::Interrupts;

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
    ignored: Vec<String>,
    settings: GivenSettings,
    allows_existing: bool,
}

/// What came of a replay in which every reply matched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many calls were played.
    pub calls: usize,
    /// The objects that the replay created and the recording doesn't delete.
    pub remaining: Vec<String>,
    /// Whether the recording ended in part of a line, which was left out.
    pub is_cut_short: bool,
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
        self.settings.0.push((name.into(), value.into()));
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
        target: ProviderPath,
        interrupts: &Interrupts,
    ) -> Result<Report> {
        let recording = read(&self.recording).context(self.recording.display().to_string())?;
        player::play(self, &recording, target, interrupts).await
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

impl Report {
    fn notes(&self) -> String {
        let mut notes = String::new();
        if self.is_cut_short {
            notes += "\nThe recording was cut short, and was played to its last whole line.";
        }
        if !self.remaining.is_empty() {
            notes += "\nThe replay made these objects, and did not delete them:";
            notes.extend(self.remaining.iter().map(|object| format!("\n  {object}")));
        }
        notes
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "All {} calls matched the recording.{}", self.calls, self.notes())
    }
}
