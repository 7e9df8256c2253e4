//! Runs an engine against a provider that is not installed.

use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::ExitStatus,
};

use anyhow::{Result, anyhow};
use tokio::process::{Child, Command};

use super::{address::PLUGIN_PREFIX, files::cannot, provider::Provider};
use crate::{
    expression::{TokenKind, tokens},
    manifest,
    protocol::handshake::{Address, REATTACH},
    value::hcl::quote,
};

const CONFIG_VARIABLE: &str = "TF_CLI_CONFIG_FILE";

/// Runs `program`, and gives its exit status.
pub fn run(provider: &Provider, program: &Path, arguments: &[OsString]) -> Result<u8> {
    let scratch = tempfile::Builder::new().prefix("terrashim-").tempdir();
    let scratch = scratch.map_err(cannot("write in", &env::temp_dir()))?;
    let source = &provider.schema().source;
    let mut engine = Command::new(program);
    engine.args(arguments);

    let subcommand = arguments.iter().find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    if subcommand.is_some_and(|word| word == "init") {
        // OpenTofu's init looks for an overridden provider, but leaves an attached one alone.
        engine.env(
            REATTACH,
            Address::Unix(scratch.path().join("unused"))
                .attach_too(source, 6)
                .map_err(anyhow::Error::msg)?,
        );
    } else {
        place_plugin(provider, scratch.path())?;
        let config = with_override(&users_config(program)?, source, scratch.path());
        let config_file = scratch.path().join("cli.tfrc");
        fs::write(&config_file, config).map_err(cannot("write", &config_file))?;
        engine.env(CONFIG_VARIABLE, config_file);
    }

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let status = runtime.and_then(|runtime| runtime.block_on(wait_for(engine)));
    status.map(exit_code).map_err(|error| {
        anyhow!("can't run {}: {error}; install it, or give its path", program.display())
    })
}

/// Puts the provider in `folder`, under the name that engines look for.
fn place_plugin(provider: &Provider, folder: &Path) -> Result<()> {
    let name = format!("{PLUGIN_PREFIX}{}{}", provider.schema().name, env::consts::EXE_SUFFIX);
    let (executable, plugin) = (provider.executable()?, folder.join(name));
    #[cfg(unix)]
    let placed = std::os::unix::fs::symlink(executable, &plugin);
    #[cfg(not(unix))]
    let placed = fs::copy(executable, &plugin).map(drop);
    placed.map_err(cannot("write", &plugin))?;
    // A file, where a variable could name only one of the providers of nested runs.
    let Provider::Folder(manifest) = provider else { return Ok(()) };
    let pointer = folder.join(manifest::POINTER_NAME);
    fs::write(&pointer, manifest.folder.to_string_lossy().as_bytes())
        .map_err(cannot("write", &pointer))
}

/// The CLI configuration that `program` would read by itself.
fn users_config(program: &Path) -> Result<String> {
    let variable = |name: &str| env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
    let (home, tofu, terraform) = if cfg!(windows) {
        (variable("APPDATA"), "tofu.rc", "terraform.rc")
    } else {
        (variable("HOME"), ".tofurc", ".terraformrc")
    };
    let is_tofu = program.file_stem().is_none_or(|name| name != "terraform");
    let usual = [
        home.as_ref().filter(|_| is_tofu).map(|home| home.join(tofu)),
        home.map(|home| home.join(terraform)),
        variable("XDG_CONFIG_HOME").filter(|_| is_tofu).map(|xdg| xdg.join("opentofu/tofurc")),
    ];
    let named = variable(CONFIG_VARIABLE).or_else(|| variable("TERRAFORM_CONFIG"));
    let path = named.or_else(|| usual.into_iter().flatten().find(|path| path.exists()));
    match path.filter(|path| path.exists()) {
        Some(path) => fs::read_to_string(&path).map_err(cannot("read", &path)),
        None => Ok(String::new()),
    }
}

/// `config` with an override for `source`, after users' own and before any other method.
fn with_override(config: &str, source: &str, folder: &Path) -> String {
    let (source, folder) = (quote(source), quote(&folder.to_string_lossy()));
    let ours = format!("\n  dev_overrides {{\n    {source} = {folder}\n  }}\n");
    let mut tokens = tokens(config).filter(|token| token.kind != TokenKind::Comment);
    let opening = tokens.find(|token| token.text == "provider_installation").and(tokens.next());
    let Some(mut brace) = opening.map(|token| token.at) else {
        return format!("{config}\nprovider_installation {{{ours}  direct {{}}\n}}\n");
    };
    while tokens.next().is_some_and(|token| token.text == "dev_overrides") {
        brace = tokens.find(|token| token.text == "}").map_or(brace, |token| token.at);
    }
    let (before, after) = config.split_at(config.len().min(brace + 1));
    format!("{before}{ours}{after}")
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
