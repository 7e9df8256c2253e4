//! Providers written in Rust: in process, through real engines, and from outside the checkout.

#[path = "../support/mod.rs"]
mod support;

mod features;
mod in_process;
mod lifecycle;
mod local;
mod outside;

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::Once,
};

use support::{Engine, Run, TERRASHIM, Workspace};

/// An executable of the workspace. Cargo tells a test only of its own package's binaries.
fn executable(name: &str) -> PathBuf {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        // With the same packages and an example, the features are those that `cargo test` built with.
        let mut build = Command::new(env!("CARGO"));
        build.current_dir(support::repository()).args(["build", "--locked", "--workspace"]);
        build.args(["--bin", "terraform-provider-local", "--example", "terraform-provider-demo"]);
        Run::of(build.args((!cfg!(debug_assertions)).then_some("--release"))).succeeds();
    });
    Path::new(TERRASHIM).with_file_name(name)
}

fn demo_executable() -> PathBuf {
    executable("examples/terraform-provider-demo")
}

fn demo(engine: Engine) -> Workspace {
    Workspace::new(engine).with_executable("example.com/acme/demo", &demo_executable())
}

fn on_each_engine(test: impl Fn(&Workspace)) {
    for engine in support::engines() {
        eprintln!("on {}", engine.0.display());
        test(&demo(engine));
    }
}

/// What the demo's handlers have noted since this was last asked.
fn journal(workspace: &Workspace) -> Vec<String> {
    let lines = workspace.read("journal").lines().map(String::from).collect();
    workspace.write("journal", "");
    lines
}

/// A resource `demo_queue.q` with these lines.
fn queue(lines: &[&str]) -> String {
    format!("resource \"demo_queue\" \"q\" {{\n{}\n}}\n", lines.join("\n"))
}
