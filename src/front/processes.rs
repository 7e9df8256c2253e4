//! The processes of one provider. One that no connection has configured can serve any of them.

use std::{env, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use tokio::{
    process::Command,
    sync::{OnceCell, RwLock, RwLockReadGuard},
};

use crate::{
    client::{
        logs,
        plugin::{Launch, Plugin},
        schemas::Schemas,
    },
    protocol::wire::ServerCapabilities,
};

/// As long as an engine waits for a handshake.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);

/// How a provider is started.
pub struct Executable {
    pub source: String,
    pub path: PathBuf,
    /// The engine's working folder, which its providers share.
    pub folder: PathBuf,
}

impl Executable {
    pub async fn start(&self) -> Result<Plugin> {
        logs::note(format_args!("starting {}", self.source));
        let mut command = Command::new(&self.path);
        command.current_dir(&self.folder);
        let uses_tls = env::var_os("TF_DISABLE_PLUGIN_TLS").is_none_or(|flag| flag.is_empty());
        let if_slow = "an engine would wait no longer";
        Plugin::launch(command, Launch { timeout: HANDSHAKE_TIMEOUT, if_slow, uses_tls }).await
    }
}

/// Starts processes when they are first needed, and holds the one that is not configured.
pub struct Processes {
    executable: Executable,
    capabilities: Option<ServerCapabilities>,
    /// Calls hold the read lock, so that it is never configured while it answers another connection.
    spare: RwLock<OnceCell<Plugin>>,
}

impl Processes {
    /// `running` is the process that gave `schemas`, unless they came from the cache.
    pub fn new(executable: Executable, schemas: &Schemas, running: Option<Plugin>) -> Processes {
        let spare = RwLock::new(OnceCell::new_with(running));
        Processes { executable, capabilities: schemas.capabilities(), spare }
    }

    async fn start(&self) -> Result<Plugin> {
        let plugin = self.executable.start().await?;
        plugin.prime(self.capabilities).await?;
        Ok(plugin)
    }

    /// The process that is not configured, for one call.
    pub async fn borrow(&self) -> Result<RwLockReadGuard<'_, Plugin>> {
        let spare = self.spare.read().await;
        spare.get_or_try_init(|| self.start()).await?;
        RwLockReadGuard::try_map(spare, OnceCell::get).ok().context("the provider is not running")
    }

    /// A process for one connection to configure and keep.
    pub async fn take(&self) -> Result<Plugin> {
        let spare = self.spare.write().await.take();
        match spare {
            Some(plugin) => Ok(plugin),
            None => self.start().await,
        }
    }

    pub async fn shut_down(&self) {
        if let Some(plugin) = self.spare.write().await.take() {
            plugin.shut_down().await;
        }
    }
}
