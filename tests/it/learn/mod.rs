//! `terrashim learn`, against a mock whose habits are known, and against real servers.

mod api;
mod habits;
mod safety;
mod servers;

use std::{collections::BTreeMap, process::Command};

use crate::support::{Engine, Run, Workspace, any_engine, fastest_terrashim};

const FILES: [&str; 4] = ["override.hcl", "pins.hcl", "main.tf", "README.md"];

/// A folder with the provider `t`, and the sandbox that it is learned on.
struct Author {
    space: Workspace,
    sandbox: String,
}

impl Author {
    fn new(sandbox: &str) -> Author {
        let space = Workspace::new(any_engine().remove(0));
        space.write("cli.tfrc", "").env("T_URL", sandbox);
        Author { space, sandbox: sandbox.into() }
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.space.program(fastest_terrashim());
        command.args(arguments.split_whitespace());
        command
    }

    fn terrashim(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    fn learning(&self, flags: &str) -> Command {
        self.command(&format!("learn --provider t --sandbox {} {flags}", self.sandbox))
    }

    fn learn(&self, flags: &str) -> Run {
        Run::of(&mut self.learning(flags))
    }

    fn learned(&self) -> BTreeMap<&'static str, String> {
        FILES.map(|name| (name, self.space.read_so_far(&format!("t/learned/{name}")))).into()
    }

    /// The types that `learned/README.md` calls proven, without the provider's name.
    fn proven(&self) -> Vec<String> {
        let readme = self.space.read("t/learned/README.md");
        let rows =
            readme.lines().filter_map(|row| row.strip_prefix("| `t_")?.split_once("` | proven"));
        rows.map(|(name, _)| name.to_owned()).collect()
    }

    /// Has `engine` apply `learned/main.tf`, find nothing more to do, and destroy it.
    #[track_caller]
    fn live(&self, engine: &Engine) {
        for step in ["apply -auto-approve", "plan -detailed-exitcode", "destroy -auto-approve"] {
            let mut command =
                self.command(&format!("run --provider .. -- {} {step}", engine.0.display()));
            Run::of(command.current_dir(self.space.path("t/learned"))).succeeds();
        }
        std::fs::remove_file(self.space.path("t/learned/terraform.tfstate")).unwrap();
    }

    /// Runs `terrashim test` on the proven types.
    #[track_caller]
    fn test_proven(&self, cases: usize) {
        let chosen: String =
            self.proven().iter().map(|name| format!(" --resource t_{name}")).collect();
        self.terrashim(&format!("test --provider t --seed 1 --cases {cases} --shrink 0{chosen}"))
            .succeeds();
    }
}
