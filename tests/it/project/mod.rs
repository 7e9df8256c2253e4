//! The manifest, and the commands that take a provider from its scaffold to its release.

mod distribution;
mod import;
mod index;
mod manifest;
mod registry;
mod release;
mod rest;
mod run;
mod scaffold;
mod ship;
mod tutorial;

use std::{env, fs, os::unix::fs::symlink, path::Path, process::Command};

use crate::support::{self, Engine, Run, TERRASHIM, Workspace, outside};

/// Keeps an engine that doesn't find a provider from asking the host in its address.
const NO_REGISTRY: &str = "host \"example.com\" { services = {} }\n\
    host \"registry.terraform.io\" { services = {} }\n";

/// A user with a home folder of their own, and `terrashim` and an engine called `tofu` on PATH.
struct User(Workspace);

impl User {
    fn new() -> User {
        User::on(support::engines().remove(0))
    }

    fn on(engine: Engine) -> User {
        let workspace = Workspace::new(engine);
        fs::remove_file(workspace.path("providers.tf")).unwrap();
        workspace.with_tls().write("cli.tfrc", NO_REGISTRY);
        let bin = workspace.path("home/bin");
        fs::create_dir_all(&bin).unwrap();
        symlink(TERRASHIM, bin.join("terrashim")).unwrap();
        symlink(&workspace.engine.0, bin.join("tofu")).unwrap();
        symlink(support::python(), bin.join("python3")).unwrap();
        let tools = support::repository().join(".tools/bin");
        let path = format!("{}:{}:{}", bin.display(), tools.display(), env::var("PATH").unwrap());
        workspace.env("PATH", &path).env("HOME", workspace.path("home").to_str().unwrap());
        User(workspace)
    }

    fn shell(&self, script: &str) -> Command {
        let mut command = self.program("sh");
        command.args(["-ec", script]).env_remove("XDG_DATA_HOME").env_remove("XDG_CONFIG_HOME");
        command
    }

    fn sh(&self, script: &str) -> Run {
        Run::of(&mut self.shell(script))
    }

    #[track_caller]
    fn does(&self, script: &str) -> Run {
        self.sh(script).succeeds()
    }
}

impl std::ops::Deref for User {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.0
    }
}

fn cargo(folder: &Path, arguments: &[&str]) -> Run {
    Run::of(support::cargo_in(folder).args(arguments)).succeeds()
}

/// Builds the Rust provider in the user's folder `name`, and gives its executable.
fn build(user: &User, name: &str) -> String {
    let lock = support::repository().join("Cargo.lock");
    fs::copy(lock, user.path(name).join("Cargo.lock")).unwrap();
    cargo(&user.path(name), &["build", "--offline"])
        .never_says(&["--> src/main.rs", "--> src/models.rs"]);
    outside().join(format!("debug/terraform-provider-{name}")).display().to_string()
}

/// A fenced block of a page: what follows its opening fence, and its text.
fn code_blocks(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(support::repository().join(page)).unwrap();
    let blocks =
        text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    blocks.map(|(info, code)| (info.into(), format!("{code}\n"))).collect()
}
