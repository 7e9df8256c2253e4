//! One engine command, from the checks before it to the lines after it.

use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result};
use clap::ValueHint;
use parking_lot::Mutex;
use tokio::process::Command;
use tokio_util::task::TaskTracker;

use super::{
    admission::Admission,
    cache::Cache,
    connection::{Connection, ProxiedProvider},
    lifetime::Configurations,
    overlay::Overlays,
    rewrite::OverlayRewriter,
    saved_plan,
    suggest::Suggestions,
    usage::Usage,
};
use crate::{
    client::{block_on, logs, relay::Relay},
    engine::{
        self,
        cli_config::overridden_providers,
        invocation::Invocation,
        lock::{self, Locked, names},
    },
    protocol::handshake::{REATTACH, attached_by_user},
    server::Interrupts,
};

/// A smaller schema costs the engine less than it would to find out which types are in use.
const WORTH_CUTTING: usize = 1 << 20;

/// What `terrashim front` is asked to do.
#[derive(Default, clap::Args)]
pub struct Front {
    /// A file of overlays [default: those in TERRASHIM_OVERLAY, or else overlay.hcl]
    #[arg(long = "overlay", value_name = "FILE")]
    pub overlays: Vec<PathBuf>,
    /// Print the overlay for each planned change that a habit explains
    #[arg(long = "suggest")]
    pub suggests: bool,
    /// Ask each provider for its schema, for one whose schema depends on the environment
    #[arg(long = "no-cache")]
    pub skips_cache: bool,
    /// Give the engine all of a large provider's types, and not only those in use
    #[arg(long = "full-schema")]
    pub serves_full_schema: bool,
    /// The engine and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

fn say(text: &str) {
    _ = writeln!(io::stderr(), "{text}");
}

impl Front {
    /// Runs the engine, and gives its exit status.
    pub fn run(&self) -> Result<u8> {
        let invocation = Invocation::parse(self.command[0].as_ref(), &self.command[1..]);
        let proxied =
            invocation.map(|invocation| block_on(async || self.stand_in(&invocation).await));
        match proxied.transpose()?.flatten() {
            Some(status) => Ok(status),
            None => self.step_aside(),
        }
    }

    fn engine(&self) -> Command {
        let mut engine = Command::new(&self.command[0]);
        engine.args(&self.command[1..]);
        // An outer front's providers are not for this engine.
        if let (Some(_), Ok(own)) = (env::var_os(REATTACH), attached_by_user()) {
            engine.env(REATTACH, serde_json::Value::from(own).to_string());
        }
        engine
    }

    /// Becomes the engine, where the system allows that.
    fn step_aside(&self) -> Result<u8> {
        #[cfg(unix)]
        {
            let error = std::os::unix::process::CommandExt::exec(self.engine().as_std_mut());
            Err(engine::cant_run(&self.command[0], error))
        }
        #[cfg(not(unix))]
        block_on(async || engine::run(self.engine()).await)
    }

    /// Runs the engine attached to the front, unless there is no provider to stand in for.
    async fn stand_in(&self, invocation: &Invocation) -> Result<Option<u8>> {
        let overlays = Overlays::read(&self.overlays, &invocation.folder)?;
        if invocation.command == "test" && overlays.is_empty() && !self.suggests {
            return Ok(None);
        }
        let providers = self.admit(invocation, &overlays).await?;
        let has_rules = providers.iter().any(|provider| !provider.rewriter.rules.names.is_empty());
        let checksum = has_rules.then_some(&*overlays.checksum);
        if let Some(plan) = invocation.saved_file().filter(|_| invocation.command == "apply") {
            saved_plan::check(&plan, checksum)?;
        }
        if providers.is_empty() {
            return Ok(None);
        }
        let (mut relay, configurations) =
            (Relay::for_one_engine(), Arc::<Configurations>::default());
        for provider in &providers {
            let protocol = provider.schemas.lock().protocol;
            let (shared, configurations) = (provider.clone(), configurations.clone());
            let connect = move || Connection::new(shared.clone(), configurations.clone());
            relay.add(&provider.source, protocol, connect).await?;
        }
        if !self.serves_full_schema
            && let Err(reason) = cut_schemas(&providers, invocation, &relay).await
        {
            logs::note(format_args!("serving whole schemas: {reason:#}"));
        }
        let mut engine = self.engine();
        relay.attach(&mut engine)?;
        let status = engine::run(engine).await;
        finish(relay, &providers).await?;
        let status = status?;
        self.report(invocation, &providers);
        // With -detailed-exitcode, a plan that has changes ends with 2.
        if let (Some(plan), Some(checksum), 0 | 2) = (invocation.plan_out(), checksum, status) {
            saved_plan::mark(&plan, checksum)?;
        }
        Ok(Some(status))
    }

    /// The providers that pass the engine's checks. Any other is the engine's, with its own error.
    async fn admit(
        &self,
        invocation: &Invocation,
        overlays: &Overlays,
    ) -> Result<Vec<Arc<ProxiedProvider>>> {
        let installed = match installed(invocation, overlays) {
            Err(reason) if overlays.is_empty() => {
                logs::note(format_args!("leaving every provider to the engine: {reason:#}"));
                return Ok(Vec::new());
            }
            installed => installed?,
        };
        let cache = if self.skips_cache { Cache::default() } else { Cache::of_user() };
        let admission = Admission::new(invocation, cache);
        let mut providers = Vec::new();
        for locked in installed {
            let source = &locked.source;
            let (schemas, processes) = match admission.admit(&locked).await {
                Err(reason) if !overlays.name(source) => {
                    logs::note(format_args!("leaving {source} to the engine: {reason:#}"));
                    continue;
                }
                admitted => {
                    admitted.with_context(|| format!("can't apply the overlay for {source}"))?
                }
            };
            let suggestions = self.suggests.then(|| Suggestions::new(schemas.clone()));
            let rewriter = OverlayRewriter::new(overlays.rules(&locked, &schemas)?, suggestions);
            providers.push(Arc::new(ProxiedProvider {
                source: locked.source,
                schemas: Mutex::new(schemas),
                processes,
                rewriter,
                applies: TaskTracker::new(),
                reports: Mutex::default(),
            }));
        }
        Ok(providers)
    }

    fn report(&self, invocation: &Invocation, providers: &[Arc<ProxiedProvider>]) {
        for provider in providers {
            provider.reports.lock().iter().for_each(|report| say(&format!("terrashim: {report}")));
        }
        if matches!(&*invocation.command, "validate" | "show") {
            return;
        }
        if self.suggests {
            let overlay = |provider: &Arc<ProxiedProvider>| {
                provider.rewriter.suggestions.as_ref()?.overlay(&provider.source)
            };
            let found: Vec<String> = providers.iter().filter_map(overlay).collect();
            say(&match found.is_empty() {
                true => "terrashim: no habit explains a planned change.".into(),
                false => format!(
                    "terrashim: these rules would hide a planned change. Keep those that are true of the service:\n\n{}\n",
                    found.join("\n\n")
                ),
            });
        }
        let count: usize =
            providers.iter().map(|provider| provider.rewriter.rules.names.len()).sum();
        let acted: Vec<String> =
            providers.iter().flat_map(|provider| provider.rewriter.acted.lock().clone()).collect();
        if count > 0 {
            let named =
                if acted.is_empty() { String::new() } else { format!(": {}", acted.join(", ")) };
            say(&format!("terrashim: {} of {count} overlay rules acted{named}.", acted.len()));
        }
    }
}

/// The providers of the lock file, but for those that the user has overridden or attached.
fn installed(invocation: &Invocation, overlays: &Overlays) -> Result<Vec<Locked>> {
    let mut locked = lock::read(&invocation.folder)?;
    let mut users_own = overridden_providers(invocation.engine)?;
    users_own.extend(attached_by_user()?.into_iter().map(|(source, _)| source));
    // Any host will do for an address that has none.
    let whole = |written: &String| match written.matches('/').count() {
        0 => format!("/hashicorp/{written}"),
        1 => format!("/{written}"),
        _ => written.clone(),
    };
    for written in users_own.iter().filter(|written| overlays.name(&whole(written))) {
        say(&format!(
            "warning: {written} is overridden or attached, so its overlay is not applied"
        ));
    }
    // With no lock file, the engine says to run init.
    if !locked.is_empty() {
        let sources = locked.iter().map(|locked| locked.source.clone());
        overlays
            .check_providers(&sources.chain(users_own.iter().map(whole)).collect::<Vec<_>>())?;
    }
    locked.retain(|locked| !users_own.iter().any(|written| names(written, &locked.source)));
    Ok(locked)
}

/// Cuts each large schema to the types that the command can come upon.
async fn cut_schemas(
    providers: &[Arc<ProxiedProvider>],
    invocation: &Invocation,
    relay: &Relay,
) -> Result<()> {
    let all = providers.iter().map(|provider| (provider, provider.schemas.lock().clone()));
    let large: Vec<_> =
        all.filter(|(_, schemas)| schemas.provider.len() >= WORTH_CUTTING).collect();
    if large.is_empty() {
        return Ok(());
    }
    let names = large.iter().flat_map(|(_, schemas)| schemas.type_names());
    let usage = Usage::find(names, invocation, relay).await?;
    for (provider, whole) in &large {
        let cut = whole.cut(|name| usage.has(name))?;
        let (kept, all) = (cut.type_names().len(), whole.type_names().len());
        logs::note(format_args!("serving {kept} of the {all} types of {}", provider.source));
        *provider.schemas.lock() = cut;
    }
    Ok(())
}

/// Ends the providers, after any apply that the engine did not wait for.
async fn finish(relay: Relay, providers: &[Arc<ProxiedProvider>]) -> Result<()> {
    providers.iter().for_each(|provider| _ = provider.applies.close());
    if providers.iter().any(|provider| !provider.applies.is_empty()) {
        say(
            "terrashim: the engine left in mid-apply. Waiting for the provider; Ctrl-C gives that up.",
        );
    }
    let spares = futures_util::future::join_all(
        providers.iter().map(|provider| provider.processes.shut_down()),
    );
    let closed = async { tokio::join!(relay.close(), spares) };
    Interrupts::catch()?.stop.run_until_cancelled(closed).await;
    Ok(())
}
