//! The keys for the habits of real APIs, against handlers that pass on whatever the API says.

mod advice;
mod at_depth;
mod declaring;
mod in_rust;
mod masked_members;
mod recipes;
mod remote;
mod server_default;
mod unordered_answers;

use serde_json::Value;

use crate::{engine::containers::attributes, support::Workspace};

/// Resources called `t_NAME`, each with an ID, and with attributes in shorthand.
fn resources(types: &[(&str, &str)]) -> String {
    let declare = |(name, shorthand): &(&str, &str)| {
        let id = if shorthand.contains("id: ") { "" } else { "id = string" };
        format!("resource \"t_{name}\" {{\n{id}\n{}}}\n", attributes(shorthand))
    };
    types.iter().map(declare).collect()
}

/// A configuration of `t_NAME.x` for each name.
fn instances(bodies: &[(&str, &str)]) -> String {
    let write =
        |(name, body): &(&str, &str)| format!("resource \"t_{name}\" \"x\" {{\n{body}\n}}\n");
    bodies.iter().map(write).collect()
}

/// Each `t_NAME.x` has its action in the next plan.
#[track_caller]
fn assert_plans(workspace: &Workspace, expected: &[(&str, &str)]) {
    let plan = workspace.plan();
    let actions = expected.iter().map(|(name, _)| (*name, plan.action(&format!("t_{name}.x"))));
    let expected = expected.iter().map(|(name, action)| (*name, action.to_string()));
    assert_eq!(Vec::from_iter(actions), Vec::from_iter(expected));
}

fn read_json(workspace: &Workspace, name: &str) -> Value {
    serde_json::from_str(&workspace.read(name)).unwrap()
}
