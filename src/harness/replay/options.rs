//! What a replay is asked to do.

use std::path::PathBuf;

use crate::harness::settings::GivenSettings;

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
    pub(super) recording: PathBuf,
    pub(super) provider: PathBuf,
    pub(super) working_folder: Option<PathBuf>,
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
}
