//! Providers written in Rust: in process, through real engines, and from outside the checkout.

mod compile_errors;
mod features;
mod in_process;
mod integers;
mod lifecycle;
mod local;
mod outside;

use std::path::PathBuf;

use crate::support::{self, Engine, Workspace, executable};

fn demo_executable() -> PathBuf {
    executable("examples/terraform-provider-demo")
}

fn demo(engine: Engine) -> Workspace {
    Workspace::new(engine).with_executable("example.com/acme/demo", &demo_executable())
}

fn on_each_engine(test: impl Fn(&Workspace)) {
    on_engines(support::engines(), test);
}

fn on_any_engine(test: impl Fn(&Workspace)) {
    on_engines(support::any_engine(), test);
}

fn on_engines(engines: Vec<Engine>, test: impl Fn(&Workspace)) {
    for engine in engines {
        eprintln!("on {}", engine.0.display());
        test(&demo(engine));
    }
}

/// What the demo's handlers have noted since this was last asked.
fn journal(workspace: &Workspace) -> Vec<String> {
    let lines = workspace.read_so_far("journal").lines().map(String::from).collect();
    workspace.write("journal", "");
    lines
}

/// A resource `demo_queue.q` with these lines.
fn queue(lines: &[&str]) -> String {
    format!("resource \"demo_queue\" \"q\" {{\n{}\n}}\n", lines.join("\n"))
}
