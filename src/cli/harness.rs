//! The commands that take the engine's side, and so work on any provider.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Result, bail};
use clap::{Args, Subcommand};

use super::output::{note, print};
use crate::{
    client::block_on,
    engine,
    harness::{
        Conformance, Flavor, GivenSettings, Progress, ProviderPath, Record, Recorder, Replay,
        START_TIMEOUT_SECONDS,
    },
    server::Interrupts,
};

const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(Args)]
pub struct AnyProvider {
    /// The manifest's folder, or any provider executable
    #[arg(long, value_name = "PATH", default_value = ".")]
    provider: PathBuf,
    /// How long the provider may take to start
    #[arg(long, value_name = "SECONDS", default_value_t = START_TIMEOUT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    start_timeout: u64,
}

impl AnyProvider {
    fn target(&self) -> Result<ProviderPath> {
        let mut target = ProviderPath::new(&self.provider)?;
        target.start_timeout = Duration::from_secs(self.start_timeout);
        Ok(target)
    }
}

#[derive(Args)]
pub struct Schema {
    #[command(flatten)]
    provider: AnyProvider,
    /// The address to list it under [default: its own, or else the name in its file's name]
    #[arg(long, value_name = "ADDRESS")]
    source: Option<String>,
    /// Whose output to match; only Terraform's has identities, lists and actions
    #[arg(long, value_enum, default_value = "tofu")]
    engine: Flavor,
}

impl Schema {
    async fn run(self) -> Result<ExitCode> {
        let target = self.provider.target()?;
        let catalog = target.catalog().await?;
        let own = catalog.full.as_ref().map(|full| full.source.clone());
        let source = self.source.or(own).unwrap_or_else(|| target.name());
        print(&self.engine.document(&source, &catalog))
    }
}

#[derive(Args)]
pub struct Recording {
    #[command(flatten)]
    provider: AnyProvider,
    #[command(flatten)]
    record: Record,
}

impl Recording {
    async fn run(self) -> Result<ExitCode> {
        let (status, calls) = self.record.run(self.provider.target()?, engine::run).await?;
        if calls == 0 && status == 0 {
            bail!(
                "the engine never called the provider; see that --source is its address in required_providers"
            );
        }
        tell_recorded(calls, &self.record.out);
        Ok(status.into())
    }
}

fn tell_recorded(calls: usize, out: &Path) {
    note(&format!("Recorded {calls} calls in {}.", out.display()));
}

#[derive(Args)]
pub struct Replaying {
    /// A file that `terrashim record` wrote
    file: PathBuf,
    #[command(flatten)]
    provider: AnyProvider,
    /// A value that differs from run to run, such as id, TYPE.id or id,rules.created
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    #[command(flatten)]
    settings: GivenSettings,
    /// Update and delete objects that this replay did not create, too
    #[arg(long)]
    allow_existing: bool,
    /// Answer a REST provider's requests from the recording, and send none
    #[arg(long)]
    offline: bool,
}

impl Replaying {
    async fn run(self) -> Result<ExitCode> {
        let replay =
            Replay::new(self.file).allow_existing(self.allow_existing).offline(self.offline);
        let replay = self.ignore.into_iter().fold(replay, Replay::ignore);
        let settings = self.settings.flags.into_iter();
        let replay = settings.fold(replay, |replay, (name, value)| replay.setting(name, value));
        let interrupts = Interrupts::catch()?;
        print(&replay.play(self.provider.target()?, &interrupts).await?.to_string())
    }
}

#[derive(Args)]
pub struct Testing {
    #[command(flatten)]
    provider: AnyProvider,
    #[command(flatten)]
    conformance: Conformance,
    /// Write the run down, for `terrashim replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl Testing {
    async fn run(self) -> Result<ExitCode> {
        let conformance @ Conformance { seed, .. } = &self.conformance;
        let (mut target, interrupts) = (self.provider.target()?, Interrupts::catch()?);
        if let Some(out) = &self.record {
            // No engine looks this provider up, so any name will do for its address.
            let name = target.folder().is_none().then(|| target.name());
            Recorder::attach(&mut target, out, name, false).await?;
        }
        let recorder = target.recorder.clone();
        note(&format!("Testing with seed {seed}. This creates, changes and deletes real objects."));
        let progress = |name: &str, progress| show_progress(conformance, name, progress);
        let outcome = conformance.run(target, &interrupts, &progress).await;
        clear_line();
        if let Some((recorder, out)) = recorder.zip(self.record) {
            tell_recorded(recorder.finish()?, &out);
        }
        outcome.map(|()| ExitCode::SUCCESS)
    }
}

/// Writes each type's result as it ends. A terminal shows every step, in one line; a log every tenth.
fn show_progress(conformance: &Conformance, name: &str, progress: Progress) {
    let step = |done: usize, line: String| match io::stderr().is_terminal() {
        true => write!(io::stderr(), "{name}: {line}"),
        false if done.is_multiple_of(10) => writeln!(io::stderr(), "{name}: {line}"),
        false => Ok(()),
    };
    clear_line();
    _ = match progress {
        Progress::Case(done) => step(done, format!("case {} of {}", done + 1, conformance.cases)),
        Progress::Shrinking(done) => {
            step(done, format!("simpler case {} of at most {}", done + 1, conformance.shrinks))
        }
        Progress::Found(failure) => writeln!(io::stderr(), "{name}: {failure}"),
        Progress::Passed(summary) => writeln!(io::stdout(), "{name}: {summary}"),
        Progress::Failed(report) => writeln!(io::stderr(), "{name}: {report}\n"),
    };
}

pub fn clear_line() {
    if io::stderr().is_terminal() {
        _ = write!(io::stderr(), "{CLEAR_LINE}");
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the schema as `providers schema -json` has it
    #[command(after_help = "Examples:\n  terrashim schema\n  \
        terrashim schema --provider ./terraform-provider-local --source hashicorp/local")]
    Schema(Schema),
    /// Run an engine, and write down its calls to the provider, with secrets replaced
    #[command(after_help = "Examples:\n  \
        terrashim record --out life.jsonl -- sh -c 'tofu apply && tofu destroy'\n  \
        terrashim record --provider ./terraform-provider-local --source hashicorp/local \\\n    \
        --out local.jsonl -- tofu apply")]
    Record(Recording),
    /// Play a recording against the provider and compare the replies, with no engine
    #[command(after_help = "Without --offline, it makes real objects.\n\n\
        Examples:\n  terrashim replay life.jsonl --offline\n  \
        terrashim replay life.jsonl --ignore id --setting database=scratch.db")]
    Replay(Replaying),
    /// Take real objects through random lifecycles, held to the engine's rules
    #[command(after_help = "Examples:\n  terrashim test\n  \
        terrashim test --seed 7 --resource ipam_address --pin ipam_address.pool_id=ipam_pool.id")]
    Test(Testing),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        block_on(async || match self {
            Command::Schema(command) => command.run().await,
            Command::Record(command) => command.run().await,
            Command::Replay(command) => command.run().await,
            Command::Test(command) => command.run().await,
        })
    }
}
