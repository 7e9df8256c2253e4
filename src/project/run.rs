//! Runs an engine against a provider that is not installed.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitStatus,
};

use anyhow::{Result, anyhow};
use tempfile::NamedTempFile;
use tokio::process::{Child, Command};

use super::{
    address::PLUGIN_PREFIX,
    cli_config::{self, CliConfig},
    files::cannot,
    index,
    provider::Provider,
};
use crate::{
    manifest,
    protocol::{handshake::REATTACH, net::Address},
};

/// Runs `program` with the provider at `path`, and gives its exit status.
pub fn run(path: &Path, program: &Path, arguments: &[OsString]) -> Result<u8> {
    let (index, provider) = match index::in_cache(path) {
        Some((index, without_types)) => (Some(index), Provider::Folder(without_types)),
        None => (None, Provider::load(path)?),
    };
    let mut scratch = tempfile::Builder::new();
    #[cfg(unix)]
    scratch.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = scratch.prefix("terrashim-").tempdir();
    let scratch = scratch.map_err(cannot("write in", &env::temp_dir()))?;
    let source = &provider.schema().source;
    let mut engine = Command::new(program);
    engine.args(arguments);

    let subcommand = arguments.iter().find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    if subcommand.is_some_and(|word| word == "init") {
        // OpenTofu's init looks for an overridden provider, but leaves an attached one alone.
        engine.env(REATTACH, Address::Unix(scratch.path().join("unused")).attach_too(source, 6)?);
    } else {
        place_plugin(&provider, scratch.path())?;
        if let Some(index) = index {
            link(&index, &scratch.path().join(index::FILE_NAME))?;
        }
        let config = CliConfig::of(program)?.with_override(source, scratch.path());
        let config_file = write_private(scratch.path(), &config);
        engine.env(cli_config::VARIABLE, config_file.map_err(cannot("write in", scratch.path()))?);
    }

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let status = runtime.and_then(|runtime| runtime.block_on(wait_for(engine)));
    status.map(exit_code).map_err(|error| {
        anyhow!("can't run {}: {error}; install it, or give its path", program.display())
    })
}

/// Writes `text` to a new file in `folder` that only its owner can read.
fn write_private(folder: &Path, text: &str) -> io::Result<PathBuf> {
    let (mut file, path) = NamedTempFile::with_suffix_in(".tfrc", folder)?.keep()?;
    file.write_all(text.as_bytes())?;
    Ok(path)
}

/// Puts the provider in `folder`, under the name that engines look for.
fn place_plugin(provider: &Provider, folder: &Path) -> Result<()> {
    let name = format!("{PLUGIN_PREFIX}{}{}", provider.schema().name, env::consts::EXE_SUFFIX);
    link(&provider.executable()?, &folder.join(name))?;
    // A file, where a variable could name only one of the providers of nested runs.
    let Provider::Folder(manifest) = provider else { return Ok(()) };
    let pointer = folder.join(manifest::POINTER_NAME);
    fs::write(&pointer, manifest.folder.to_string_lossy().as_bytes())
        .map_err(cannot("write", &pointer))
}

/// Makes the file `original` appear at `place` too.
fn link(original: &Path, place: &Path) -> Result<()> {
    #[cfg(unix)]
    let placed = std::os::unix::fs::symlink(original, place);
    #[cfg(not(unix))]
    let placed = fs::copy(original, place).map(drop);
    placed.map_err(cannot("write", place))
}

/// Waits for the engine. Ctrl-C reaches it from the terminal, and is its own to handle.
pub async fn wait_for(mut engine: Command) -> io::Result<ExitStatus> {
    #[cfg(unix)]
    {
        use nix::{sys::signal, unistd::Pid};
        use tokio::signal::unix::{SignalKind, signal as listen};
        let _interrupt = listen(SignalKind::interrupt())?;
        let mut terminate = listen(SignalKind::terminate())?;
        let mut child: Child = engine.spawn()?;
        loop {
            tokio::select! {
                status = child.wait() => return status,
                _ = terminate.recv() => if let Some(id) = child.id() {
                    _ = signal::kill(Pid::from_raw(id.cast_signed()), signal::SIGTERM);
                },
            }
        }
    }
    #[cfg(windows)]
    {
        let _interrupt = tokio::signal::windows::ctrl_c()?;
        let mut child: Child = engine.spawn()?;
        child.wait().await
    }
}

/// The status that a shell would report.
pub fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    let code =
        status.code().or(std::os::unix::process::ExitStatusExt::signal(&status).map(|s| 128 + s));
    #[cfg(not(unix))]
    let code = status.code();
    code.and_then(|code| code.try_into().ok()).unwrap_or(1)
}
