//! Providers that have no handler, against real servers.

mod gitea;
mod meili;
mod released;
mod vault;

use std::path::Path;

use crate::support::{Engine, Plan, Workspace, servers::Server};

/// A folder in which `engine` uses the provider `name`, whose manifest is in `folder`, on `server`.
fn workspace(engine: &Engine, name: &str, folder: &Path, server: &Server) -> Workspace {
    let source = format!("example.com/acme/{name}");
    let workspace = Workspace::new(engine.clone()).with_manifest(&source, folder);
    let prefix = name.to_uppercase();
    workspace.env(&format!("{prefix}_URL"), &server.url);
    workspace.env(&format!("{prefix}_TOKEN"), &server.token);
    workspace
}

/// `text`, with the one place that has the first of each pair given the second.
#[track_caller]
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert_eq!(text.matches(old).count(), 1, "{old}");
        text.replace(old, new)
    })
}

/// Each resource that `plan` changes, as `ADDRESS ACTION`, in order.
fn changes(plan: &Plan) -> Vec<String> {
    let all = plan.0["resource_changes"].as_array().unwrap().iter();
    let managed = all.filter(|change| change["mode"] == "managed");
    let addresses = managed.map(|change| change["address"].as_str().unwrap());
    let mut changes: Vec<_> = addresses.map(|at| format!("{at} {}", plan.action(at))).collect();
    changes.retain(|change| !change.ends_with("no-op"));
    changes.sort();
    changes
}

/// Applies a plan of just the `expected` changes, which must draw no warning and leave no more to do.
#[track_caller]
fn converge(workspace: &Workspace, expected: &[&str]) {
    assert_eq!(changes(&workspace.plan()), expected);
    let applied = workspace.run(&["apply", "plan"]).succeeds();
    // The one that is always there is the engine's, of development overrides.
    assert!(applied.stdout.matches("Warning:").count() <= 1, "{}", applied.stdout);
    workspace.assert_empty_plan();
}

/// Imports each address by its ID, with configuration that the engine writes and that changes nothing.
#[track_caller]
fn import_all(workspace: &Workspace, objects: &[(&str, String)]) {
    let block = |(to, id): &(&str, String)| format!("import {{\nto = {to}\nid = {id:?}\n}}\n");
    workspace.config(&objects.iter().map(block).collect::<String>());
    workspace.run(&["plan", "-generate-config-out=generated.tf"]).succeeds();
    let summary = format!("{} imported, 0 added, 0 changed, 0 destroyed", objects.len());
    workspace.apply().says(&[&summary]);
}
