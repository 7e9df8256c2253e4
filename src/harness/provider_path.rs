//! What `--provider` names, and how to start it.

use std::{
    ops::Deref,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Error, Result, ensure};
use tokio::process::Command;

#[cfg(feature = "cli")]
use super::recording::{RecordedConnection, Recorder};
use crate::{
    backends::rest::Tap,
    client::{
        catalog::Catalog,
        plugin::{Launch, Plugin},
    },
    manifest::{self, Manifest},
    protocol::handshake::COOKIE,
    schema::ProviderSchema,
    server::{self, Server},
};

/// How long a provider may take to start, unless told otherwise.
pub(crate) const START_TIMEOUT_SECONDS: u64 = 10;

/// What `--provider PATH` names: a manifest's folder, or a provider executable.
#[derive(Clone, Debug)]
pub(crate) struct ProviderPath {
    path: PathBuf,
    /// The manifest's folder as the user wrote it, by which errors name its files.
    given_folder: Option<PathBuf>,
    /// How long the provider may take to complete its handshake.
    pub start_timeout: Duration,
    /// The provider's working folder, if it isn't this process's.
    pub working_folder: Option<PathBuf>,
    /// Serves a folder in this process, for programs that are not the `terrashim` binary.
    pub in_process: bool,
    /// Its calls come from a real engine, whose user must hear of unclaimed objects.
    pub serves_engine: bool,
    /// Whether a REST provider's requests are answered from a recording.
    pub is_offline: bool,
    /// What writes its calls down.
    #[cfg(feature = "cli")]
    pub recorder: Option<Arc<Recorder>>,
    is_tapped: bool,
}

/// One connection to a provider, with what watches it.
pub(crate) struct Running {
    pub plugin: Plugin,
    /// Its HTTP requests, if they are watched.
    pub tap: Option<Arc<Tap>>,
    /// Where its calls are written down, if anywhere.
    #[cfg(feature = "cli")]
    pub recording: Option<RecordedConnection>,
}

impl Deref for Running {
    type Target = Plugin;

    fn deref(&self) -> &Plugin {
        &self.plugin
    }
}

impl ProviderPath {
    /// The provider at `path`. A path to `provider.hcl` stands for its folder.
    pub fn new(path: &Path) -> Result<ProviderPath> {
        let doing = || format!("can't find the provider {}", path.display());
        let given_folder = match path.ends_with(manifest::FILE_NAME) {
            true => Some(Path::new(".").join(path).with_file_name("")),
            false => path.metadata().with_context(doing)?.is_dir().then(|| path.into()),
        };
        ensure!(
            !path.join("Cargo.toml").exists() || path.join(manifest::FILE_NAME).exists(),
            "{} has no {}; for a Rust provider, run `cargo build` and add \
             --provider target/debug/terraform-provider-NAME",
            path.display(),
            manifest::FILE_NAME
        );
        let path =
            std::path::absolute(given_folder.as_deref().unwrap_or(path)).with_context(doing)?;
        Ok(ProviderPath {
            path: path.components().collect(),
            given_folder,
            start_timeout: Duration::from_secs(START_TIMEOUT_SECONDS),
            working_folder: None,
            in_process: false,
            serves_engine: false,
            is_offline: false,
            #[cfg(feature = "cli")]
            recorder: None,
            is_tapped: false,
        })
    }

    /// The folder or the executable, as an absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its manifest, read and checked, unless it is an executable.
    pub fn manifest(&self) -> Result<Option<Manifest>> {
        Ok(self.given_folder.as_deref().map(Manifest::load).transpose()?)
    }

    /// The provider's type, as far as its file's name tells it.
    #[cfg(feature = "cli")]
    pub fn name(&self) -> String {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name = file.strip_prefix("terraform-provider-").unwrap_or(&file);
        name.split(['_', '.']).next().unwrap_or(name).to_owned()
    }

    /// The manifest's folder, unless the provider is an executable.
    pub fn folder(&self) -> Option<&Path> {
        self.given_folder.as_ref().map(|_| self.path())
    }

    /// Has each launch show its HTTP requests, if the provider is a manifest with an `api`.
    pub fn watch_requests(&mut self) -> Result<bool> {
        self.is_tapped = self.manifest()?.is_some_and(|manifest| manifest.routes.api.is_some());
        if self.is_tapped && !std::mem::replace(&mut self.in_process, true) {
            server::log_if_asked();
        }
        Ok(self.is_tapped)
    }

    /// Starts the provider, as an engine does for each phase of a run.
    pub async fn launch(&self) -> Result<Running> {
        let tap = self.is_tapped.then(|| Arc::new(Tap::new(self.is_offline)));
        let plugin = self.start(tap.clone()).await?;
        Ok(Running {
            plugin,
            #[cfg(feature = "cli")]
            recording: self.recorder.as_ref().map(|recorder| recorder.connect(tap.clone())),
            tap,
        })
    }

    async fn start(&self, tap: Option<Arc<Tap>>) -> Result<Plugin> {
        let mut command = match self.folder() {
            Some(folder) if self.in_process => {
                return serve_here(folder, tap, self.serves_engine).await;
            }
            Some(folder) => {
                let own = std::env::current_exe().context("can't find terrashim itself")?;
                let mut command = Command::new(own);
                command.env(manifest::FOLDER_VARIABLE, folder);
                command
            }
            None => Command::new(&self.path),
        };
        if let Some(folder) = &self.working_folder {
            command.current_dir(folder);
        }
        let if_slow = "if it is only slow, raise --start-timeout";
        Plugin::launch(command, Launch { timeout: self.start_timeout, if_slow, uses_tls: true })
            .await
    }

    /// All that can be learnt of the provider's schema.
    pub async fn catalog(&self) -> Result<Arc<Catalog>> {
        if let Some(manifest) = self.manifest()? {
            return Catalog::of(manifest.schema);
        }
        let plugin = self.start(None).await?;
        let asked = Catalog::ask(&plugin).await;
        plugin.shut_down().await;
        let mut catalog = asked?;
        catalog.full = if catalog.protocol == 6 { self.describe().await? } else { None };
        Ok(Arc::new(catalog))
    }

    /// The full schema of an executable that was built with terrashim.
    async fn describe(&self) -> Result<Option<ProviderSchema>> {
        let mut command = Command::new(&self.path);
        command.arg("describe").env_remove(COOKIE.0).stdin(Stdio::null()).kill_on_drop(true);
        let Ok(Ok(output)) = tokio::time::timeout(self.start_timeout, command.output()).await
        else {
            return Ok(None);
        };
        let text = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() || !text.lines().any(|line| line.starts_with("provider \"")) {
            return Ok(None);
        }
        let doing = format!("can't read what `{} describe` prints", self.path.display());
        manifest::parse_schema(&text).map(Some).map_err(Error::msg).context(doing)
    }
}

/// Serves the manifest in `folder` in this process, still over gRPC.
async fn serve_here(folder: &Path, tap: Option<Arc<Tap>>, for_engine: bool) -> Result<Plugin> {
    let pipeline = Manifest::load(folder).and_then(|mut manifest| {
        if let Some(api) = &mut manifest.routes.api {
            api.tap = tap;
        }
        manifest.into_pipeline()
    });
    serve(if for_engine { Server::for_engine(pipeline) } else { Server::new(pipeline) }).await
}

/// Connects to `server`, which is in this process.
pub(super) async fn serve(server: Arc<Server>) -> Result<Plugin> {
    let (near, far) = tokio::io::duplex(1 << 20);
    tokio::spawn(server.clone().serve_connection(Box::new(far)));
    Plugin::in_process(Box::new(near), Box::pin(async move { server.finish().await })).await
}
