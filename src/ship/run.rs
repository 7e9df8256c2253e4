//! Runs an engine against a provider that is not installed.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use tempfile::NamedTempFile;
use tokio::process::Command;

use super::provider::Provider;
use crate::{
    client::block_on,
    engine::{self, EngineKind, PLUGIN_PREFIX, cli_config, cli_config::CliConfig},
    manifest,
    manifest::{files::cannot, index},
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

    let (innermost, words) = innermost_command(program, arguments);
    let subcommand = words.iter().find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    if subcommand.is_some_and(|word| word == "init") {
        // OpenTofu's init looks for an overridden provider, but leaves an attached one alone.
        engine.env(REATTACH, Address::Unix(scratch.path().join("unused")).attach_too(source, 6)?);
    } else {
        place_plugin(&provider, scratch.path())?;
        if let Some(index) = index {
            link(&index, &scratch.path().join(index::FILE_NAME))?;
        }
        let config =
            CliConfig::of(EngineKind::of(innermost))?.with_override(source, scratch.path());
        let config_file = write_private(scratch.path(), &config);
        engine.env(cli_config::VARIABLE, config_file.map_err(cannot("write in", scratch.path()))?);
    }

    block_on(async || engine::run(engine).await)
}

/// The engine and its arguments, inside any nested `terrashim run --` or `terrashim front --`.
fn innermost_command<'a>(
    program: &'a Path,
    arguments: &'a [OsString],
) -> (&'a Path, &'a [OsString]) {
    let is_nested = arguments.first().is_some_and(|word| word == "run" || word == "front");
    let after_dashes =
        arguments.iter().position(|word| word == "--").map(|at| &arguments[at + 1..]);
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    match after_dashes {
        Some([inner, rest @ ..]) if is_nested && name.starts_with("terrashim") => {
            innermost_command(inner.as_ref(), rest)
        }
        _ => (program, arguments),
    }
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
