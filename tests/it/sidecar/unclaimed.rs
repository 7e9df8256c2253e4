//! A create that gets no usable answer, which the next plan must warn of.

use std::fs;

use super::running::{Sidecar, THING, things};
use crate::support::{Workspace, engines};

const FILE: &str = "terrashim-unclaimed.jsonl";
const WARNING: &str = "An earlier run may have left objects out of state";

fn fail_three_creates(workspace: &Workspace) {
    workspace.config(&things(&["dies", "empty", "refused"])).behave(
        r#"
        import os
        def create(params):
            name = params["planned"]["name"]
            if name == "dies":
                os._exit(1)
            if name == "empty":
                return {}
            raise Failure("no")
        "#,
    );
    workspace.try_apply().fails_with(&["may exist"]);
}

fn assert_the_plan_warns(workspace: &Workspace, remedy: &str) {
    let [dies, empty] = ["dies", "empty"]
        .map(|name| format!(r#"t_thing {{"name":"{name}"}} may have been created"#));
    let plan = workspace.run(&["plan"]).succeeds().says(&[WARNING, &dies, &empty, remedy]);
    plan.never_says(&[r#""name":"refused""#, "hunter2"]);
}

#[test]
fn a_plugin_lists_it_in_the_engines_folder() {
    let workspace = Workspace::scripted(engines().remove(0), THING);
    fail_three_creates(&workspace);
    assert_the_plan_warns(&workspace, &format!("remove the file {FILE}"));
}

#[test]
fn a_sidecar_lists_it_in_its_own_folder_and_so_across_a_restart() {
    let workspace = Workspace::scripted(engines().remove(0), THING);
    let sidecar = Sidecar::start(&workspace);
    fail_three_creates(&workspace);
    assert_eq!(sidecar.metric("unclaimed_total"), 2.0);
    sidecar.stop();
    let _restarted = Sidecar::start(&workspace);
    assert_the_plan_warns(&workspace, &format!("/{FILE}"));
    fs::remove_file(workspace.path(FILE)).unwrap();
    workspace.run(&["plan"]).succeeds().never_says(&[WARNING]);
}

#[test]
fn a_sidecar_that_cannot_write_remembers_it() {
    let workspace = Workspace::scripted(engines().remove(0), THING);
    std::os::unix::fs::symlink("no/such/folder", workspace.path(FILE)).unwrap();
    let _sidecar = Sidecar::start(&workspace);
    fail_three_creates(&workspace);
    assert_the_plan_warns(&workspace, "restart the sidecar");
}
