//! The commands that take the engine's side, and so work on any provider.

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Error, Result, bail};
use clap::{Args, Subcommand, ValueEnum, ValueHint};

use super::output::finish;
use crate::{
    client::block_on,
    engine,
    harness::{
        Check, Conformance, Flavor, GivenSettings, Progress, ProviderPath, Record, Recorder,
        Replay, START_TIMEOUT_SECONDS,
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
    fn target(&self) -> Result<ProviderPath, Error> {
        let mut target = ProviderPath::new(&self.provider)?;
        target.start_timeout = Duration::from_secs(self.start_timeout);
        Ok(target)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Engine {
    Tofu,
    Terraform,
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
    engine: Engine,
}

impl Schema {
    async fn run(self) -> Result<String, Error> {
        let target = self.provider.target()?;
        let catalog = target.catalog().await?;
        let own = catalog.full.as_ref().map(|full| full.source.clone());
        let source = self.source.or(own).unwrap_or_else(|| target.name());
        let flavor = match self.engine {
            Engine::Tofu => Flavor::OpenTofu,
            Engine::Terraform => Flavor::Terraform,
        };
        Ok(flavor.document(&source, &catalog))
    }
}

#[derive(Args)]
pub struct Recording {
    #[command(flatten)]
    provider: AnyProvider,
    /// The provider's address in required_providers [default: a terrashim provider's own]
    #[arg(long, value_name = "ADDRESS")]
    source: Option<String>,
    /// The recording to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Write secrets as they are: for made-up ones, when outputs are derived from them
    #[arg(long)]
    keep_secrets: bool,
    /// The engine and its arguments, or a script that runs it several times
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Recording {
    async fn run(self) -> Result<u8, Error> {
        let Recording { source, out, keep_secrets: keeps_secrets, command, .. } = self;
        let record = Record {
            target: self.provider.target()?,
            source,
            out: out.clone(),
            keeps_secrets,
            command,
        };
        let (status, calls) = record.run(engine::run).await?;
        if calls == 0 && status == 0 {
            bail!(
                "the engine never called the provider; see that --source is its address in required_providers"
            );
        }
        tell_recorded(calls, &out);
        Ok(status)
    }
}

fn tell_recorded(calls: usize, out: &Path) {
    _ = writeln!(io::stderr(), "Recorded {calls} calls in {}.", out.display());
}

#[derive(Args)]
pub struct SettingFlags {
    /// A setting of the provider; for a secret, prefer the variable TERRASHIM_SETTING_NAME
    #[arg(long = "setting", value_name = "NAME=VALUE", value_parser = assignment)]
    pub settings: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("an = and a value must follow the name")?;
    Ok((name.trim().into(), value.into()))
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
    settings: SettingFlags,
    /// Update and delete objects that this replay did not create, too
    #[arg(long)]
    allow_existing: bool,
    /// Answer a REST provider's requests from the recording, and send none
    #[arg(long)]
    offline: bool,
}

impl Replaying {
    async fn run(self) -> Result<String, Error> {
        let replay =
            Replay::new(self.file).allow_existing(self.allow_existing).offline(self.offline);
        let replay = self.ignore.into_iter().fold(replay, Replay::ignore);
        let replay = self
            .settings
            .settings
            .into_iter()
            .fold(replay, |r, (name, value)| r.setting(name, value));
        let interrupts = Interrupts::catch()?;
        Ok(replay.play(self.provider.target()?, &interrupts).await?.to_string())
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Skip {
    /// Changes after the create
    Update,
    /// Values that are unknown until apply
    Unknown,
    /// The import
    Import,
    /// The read after a delete, for resources with no remote to ask
    Gone,
}

#[derive(Args)]
pub struct Testing {
    #[command(flatten)]
    provider: AnyProvider,
    /// The seed of an earlier run, to repeat it [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many lifecycles each resource type goes through
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..))]
    cases: u32,
    /// Test this resource type [default: all]
    #[arg(long, value_name = "TYPE")]
    resource: Vec<String>,
    /// Hold an attribute to a value, to one_of(A, B), or to TYPE.ATTRIBUTE of an object made for the purpose
    #[arg(long, value_name = "TYPE.ATTRIBUTE=VALUE", value_parser = assignment)]
    pin: Vec<(String, String)>,
    /// A file of pins [default: pins.hcl beside the manifest, or for an executable here]
    #[arg(long, value_name = "FILE")]
    pins: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags,
    /// Leave a check out
    #[arg(long, value_enum, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<Skip>,
    /// Also read each object through the data source of the same name
    #[arg(long)]
    data: bool,
    /// After a failure, run at most this many simpler cases; each makes real objects
    #[arg(long, value_name = "N", default_value_t = 50)]
    shrink: usize,
    /// Write the run down, for `terrashim replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl Testing {
    async fn run(self) -> Result<(), Error> {
        let (seed, cases) =
            (self.seed.unwrap_or_else(|| fastrand::u32(..).into()), self.cases as usize);
        let skipped = self.skip.iter().map(|skip| match skip {
            Skip::Update => Check::Update,
            Skip::Unknown => Check::Unknown,
            Skip::Import => Check::Import,
            Skip::Gone => Check::Gone,
        });
        let conformance = Conformance {
            seed,
            cases,
            resources: self.resource,
            pin_file: self.pins,
            pins: self.pin,
            settings: GivenSettings(self.settings.settings),
            skipped: skipped.collect(),
            reads_data: self.data,
            shrinks: self.shrink,
        };
        let (mut target, interrupts) = (self.provider.target()?, Interrupts::catch()?);
        if let Some(out) = &self.record {
            // No engine looks this provider up, so any name will do for its address.
            let name = target.folder().is_none().then(|| target.name());
            Recorder::attach(&mut target, out, name, false).await?;
        }
        let recorder = target.recorder.clone();
        _ = writeln!(
            io::stderr(),
            "Testing with seed {seed}. This creates, changes and deletes real objects."
        );
        let progress = |name: &str, progress| show_progress(&conformance, name, progress);
        let outcome = conformance.run(target, &interrupts, &progress).await;
        clear_line();
        if let Some((recorder, out)) = recorder.zip(self.record) {
            tell_recorded(recorder.finish()?, &out);
        }
        outcome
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
    pub fn run(self) -> ExitCode {
        finish(match self {
            Command::Schema(command) => block_on(async || command.run().await),
            Command::Replay(command) => block_on(async || command.run().await),
            Command::Test(command) => match block_on(async || command.run().await) {
                Ok(()) => return ExitCode::SUCCESS,
                Err(error) => Err(error),
            },
            Command::Record(command) => match block_on(async || command.run().await) {
                Ok(status) => return status.into(),
                Err(error) => Err(error),
            },
        })
    }
}
