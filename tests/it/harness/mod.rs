//! `terrashim schema`, `record`, `replay` and `test`.

mod conformance;
mod examples;
mod files;
mod offline;
mod real_api;
mod record;
mod replay;
mod schema;

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;

use crate::support::{self, Engine, Run, TERRASHIM, Workspace, engines, repository};

/// The folder of a provider that has every feature, and whichever fault it is told to have.
fn lab() -> PathBuf {
    repository().join("tests/it/harness/lab")
}

/// A folder to work in, with a provider to work on.
struct Bench {
    workspace: Workspace,
    provider: PathBuf,
}

impl Bench {
    /// For what needs no engine.
    fn new(provider: PathBuf) -> Bench {
        Bench::with(Engine("no engine".into()), provider)
    }

    fn with(engine: Engine, provider: PathBuf) -> Bench {
        let workspace = Workspace::new(engine);
        // A version manager's shim is slow to start.
        let python = PathBuf::from(support::python()).with_file_name("");
        workspace.env("PATH", &format!("{}:{}", python.display(), std::env::var("PATH").unwrap()));
        Bench { workspace, provider }
    }

    /// For an engine to run `config` against the lab.
    fn lab(engine: Engine, config: &str) -> Bench {
        let bench = Bench::with(engine, lab());
        let required =
            "terraform {\nrequired_providers {\nlab = { source = \"example.com/acme/lab\" }\n}\n}";
        bench.workspace.write("providers.tf", required).config(config);
        bench
    }

    fn lab_on_any_engine(config: &str) -> Bench {
        Bench::lab(engines().remove(0), config)
    }

    fn command(&self, subcommand: &str, arguments: &[&str]) -> Command {
        let mut command = self.workspace.program(TERRASHIM);
        command.arg(subcommand).arg("--provider").arg(&self.provider).args(arguments);
        command
    }

    fn run(&self, subcommand: &str, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(subcommand, arguments))
    }

    /// Records `script` into `life.jsonl`. In it, `apply` and `destroy` run the engine unasked.
    fn recorder(&self, flags: &[&str], script: &str) -> Command {
        let script = format!(
            "set -e; engine() {{ \"$0\" \"$@\"; }}; apply() {{ engine apply -auto-approve \"$@\"; }}; \
             destroy() {{ apply -destroy \"$@\"; }}; {script}"
        );
        let mut command = self.command("record", flags);
        command
            .args(["--out", "life.jsonl", "--", "sh", "-c", &script])
            .arg(&self.workspace.engine.0);
        command
    }

    #[track_caller]
    fn record(&self, flags: &[&str], script: &str) -> String {
        Run::of(&mut self.recorder(flags, script)).succeeds();
        self.workspace.read("life.jsonl")
    }

    fn replay(&self, flags: &[&str]) -> Run {
        self.run("replay", &[&["life.jsonl"], flags].concat())
    }

    /// How many objects the lab has in `store`.
    fn objects(&self, store: &str) -> usize {
        fs::read_dir(self.workspace.path(store)).map_or(0, Iterator::count)
    }
}

/// The lines of a recording that are calls to `method`.
fn calls(recording: &str, method: &str) -> Vec<Value> {
    let lines = recording.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter(|line| line["call"] == method).collect()
}
