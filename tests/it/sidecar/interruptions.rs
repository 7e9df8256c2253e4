//! Signals and lost connections in the middle of an apply.

use std::{
    io,
    net::Shutdown,
    os::unix::{
        fs::PermissionsExt,
        net::{UnixListener, UnixStream},
    },
    sync::{Arc, Mutex},
    thread,
};

use nix::sys::signal::{Signal, kill};
use serde_json::{Value, json};

use super::{
    running::{
        GATED, Running, Sidecar, THING, assert_no_process_is_left, things, wait_for_creates,
        with_engines,
    },
    serve::probe,
};
use crate::support::{Engine, TERRASHIM, Workspace, engines, wait_until};

const UNCLAIMED: &str = "terrashim-unclaimed.jsonl";
const HELD: &str = r#"t_thing {"id":"nobody/held"} was created"#;

/// One create that waits, and one that starts only after it.
fn held_and_later(engine: Engine) -> Workspace {
    let workspace = Workspace::scripted(engine, THING);
    let later =
        "resource \"t_thing\" \"later\" {\nname = \"later\"\ndepends_on = [t_thing.held]\n}";
    workspace.behave(GATED).config(&(things(&["held"]) + later));
    workspace
}

fn assert_only_held_was_created(workspace: &Workspace) {
    assert_eq!(workspace.state("t_thing.held")["id"], "nobody/held");
    assert_eq!(workspace.instance("t_thing.held")["status"], Value::Null);
    assert_eq!(workspace.calls("create").len(), 1);
}

/// The file names the object, the next run warns of it, and importing it loses nothing.
fn recover_from_the_file(workspace: &Workspace) {
    assert_no_process_is_left(workspace);
    let note: Value = serde_json::from_str(&workspace.read(UNCLAIMED)).unwrap();
    assert_eq!(note["object"], json!({"id": "nobody/held"}));
    let warning = ["An earlier run may have left objects out of state", HELD];
    workspace.run(&["plan"]).succeeds().says(&warning);
    // An engine that waits for Shutdown may yet store the result.
    if !workspace.is_stored("t_thing.held") {
        workspace.run(&["import", "t_thing.held", "nobody/held"]).succeeds();
    }
    std::fs::remove_file(workspace.path(UNCLAIMED)).unwrap();
    workspace.apply().never_says(&["earlier run"]);
    assert_eq!(workspace.calls("create").len(), 2);
}

#[test]
fn one_ctrl_c_cancels_and_keeps_what_exists() {
    with_engines(|engine| {
        let workspace = Workspace::scripted(engine, THING);
        let apply = Running::apply(workspace.behave(GATED).config(&things(&["held", "obedient"])));
        wait_for_creates(&workspace, 2);
        apply.press_ctrl_c();
        wait_until("the cancel came", || workspace.path("cancelled").exists());
        workspace.write("release", "");
        apply.finish().fails_with(&["create of t_thing failed: it was cancelled"]);
        assert_eq!(workspace.state("t_thing.held")["id"], "nobody/held");
        assert_eq!(workspace.state("t_thing.obedient")["id"], "nobody/obedient");
        assert_eq!(workspace.instance("t_thing.obedient")["status"], "tainted");
        assert!(!workspace.path(UNCLAIMED).exists());
        assert_no_process_is_left(&workspace);
        workspace.behave("def create(params): return {'state': {'id': 'new'}}");
        workspace.apply().says(&["1 added, 0 changed, 1 destroyed"]);
    });
}

#[test]
fn after_a_second_ctrl_c_the_create_ends_and_is_noted() {
    with_engines(|engine| {
        let workspace = held_and_later(engine);
        let apply = Running::apply(workspace.env("TF_LOG_PROVIDER", "trace"));
        wait_for_creates(&workspace, 1);
        apply.press_ctrl_c();
        apply.wait_for("Interrupt received");
        apply.press_ctrl_c();
        apply.wait_for("shutting down after 1 mutations");
        workspace.write("release", "");
        apply.finish().never_says(&["hunter2"]);
        recover_from_the_file(&workspace);
    });
}

#[test]
fn after_the_engine_is_killed_the_create_ends_and_is_noted() {
    with_engines(|engine| {
        let workspace = held_and_later(engine);
        let apply = Running::apply(&workspace);
        wait_for_creates(&workspace, 1);
        apply.signal(Signal::SIGKILL);
        apply.finish();
        workspace.write("release", "");
        recover_from_the_file(&workspace);
    });
}

#[test]
fn creates_that_a_killed_engine_was_told_of_are_noted() {
    with_engines(|engine| {
        let workspace = Workspace::scripted(engine, THING);
        workspace.behave(GATED).config(&(things(&["first"]) + LATER_AFTER_RELEASE));
        let apply = Running::apply(&workspace);
        apply.wait_for("t_thing.first: Creation complete");
        apply.signal(Signal::SIGKILL);
        apply.finish();
        workspace.write("release", "");
        wait_until("it was noted", || workspace.read_so_far(UNCLAIMED).ends_with('\n'));
        let note: Value = serde_json::from_str(&workspace.read(UNCLAIMED)).unwrap();
        assert_eq!(note["object"], json!({"id": "nobody/first"}));
        workspace.run(&["plan", "-lock=false"]).succeeds().says(&[
            r#""id":"nobody/first"} was created, and the engine was told before it died"#,
            "There may be others",
        ]);
    });
}

#[test]
fn a_sidecar_outlives_its_terminal() {
    let workspace = held_and_later(engines().remove(0));
    let sidecar = Sidecar::start(&workspace);
    let apply = Running::apply(&workspace);
    wait_for_creates(&workspace, 1);
    sidecar.process.signal(Signal::SIGHUP);
    workspace.write("release", "");
    apply.finish().succeeds().says(&["2 added"]);
    sidecar.stop();
}

#[test]
fn killing_terrashim_leaves_no_handler_behind() {
    with_engines(|engine| {
        let workspace = held_and_later(engine);
        let apply = Running::apply(&workspace);
        kill(wait_for_creates(&workspace, 1), Signal::SIGKILL).unwrap();
        assert_eq!(apply.finish().code, Some(1));
        assert_no_process_is_left(&workspace);
        workspace.write("release", "").apply().says(&["2 added"]);
    });
}

#[test]
fn a_plugin_finishes_its_mutations_on_sigterm() {
    with_engines(|engine| {
        let workspace = held_and_later(engine);
        let apply = Running::apply(workspace.env("TF_LOG_PROVIDER", "info"));
        kill(wait_for_creates(&workspace, 1), Signal::SIGTERM).unwrap();
        apply.wait_for("shutting down after 1 mutations");
        workspace.write("release", "");
        apply.finish().fails_with(&["The provider is shutting down"]);
        assert_only_held_was_created(&workspace);
        assert_no_process_is_left(&workspace);
        workspace.apply().says(&["1 added"]);
    });
}

#[test]
fn a_sidecar_finishes_its_mutations_on_sigterm() {
    with_engines(|engine| {
        let workspace = held_and_later(engine);
        let sidecar = Sidecar::start(&workspace);
        let apply = Running::apply(&workspace);
        wait_for_creates(&workspace, 1);
        sidecar.process.signal(Signal::SIGTERM);
        sidecar.process.wait_for("shutting down after 1 mutations");
        probe(&workspace, "unix:sock").fails_with(&["it is shutting down"]);
        workspace.write("release", "");
        apply.finish().fails_with(&["The provider is shutting down"]);
        sidecar.process.finish().succeeds();
        assert_only_held_was_created(&workspace);
        assert_no_process_is_left(&workspace);
        let _restarted = Sidecar::start(&workspace);
        workspace.apply().says(&["1 added"]);
    });
}

#[test]
fn no_retry_starts_once_the_engine_is_gone() {
    let workspace = Workspace::scripted(engines().remove(0), THING);
    workspace.behave("def create(params): raise Failure('busy', retryable=True)");
    let sidecar = Sidecar::start(&workspace);
    let apply = Running::apply(workspace.config(&things(&["a"])));
    wait_until("it was tried again", || workspace.read_so_far("calls.jsonl").lines().count() > 1);
    drop(apply);
    wait_until("the create was given up", || sidecar.metric("mutations_in_flight") == 0.0);
    assert_eq!(sidecar.metric("unclaimed_total"), 0.0);
}

/// Relays from the socket `relay` to `sock`, and gives what cuts the connections made so far.
fn relay(workspace: &Workspace) -> impl Fn() {
    let (listener, sidecar) =
        (UnixListener::bind(workspace.path("relay")).unwrap(), workspace.path("sock"));
    let open = Arc::new(Mutex::new(Vec::new()));
    let opened = open.clone();
    thread::spawn(move || {
        for near in listener.incoming() {
            let (near, far) =
                (Arc::new(near.unwrap()), Arc::new(UnixStream::connect(&sidecar).unwrap()));
            opened.lock().unwrap().extend([near.clone(), far.clone()]);
            for (from, to) in [(near.clone(), far.clone()), (far, near)] {
                thread::spawn(move || {
                    _ = io::copy(&mut &*from, &mut &*to);
                    to.shutdown(Shutdown::Both)
                });
            }
        }
    });
    move || open.lock().unwrap().drain(..).for_each(|stream| _ = stream.shutdown(Shutdown::Both))
}

/// A create that waits for the engine alone, so that it is sent after a cut.
const LATER_AFTER_RELEASE: &str = r#"
    resource "terraform_data" "pause" {
      provisioner "local-exec" { command = "until [ -e release ]; do sleep 0.1; done" }
    }
    resource "t_thing" "later" {
      name       = "later"
      depends_on = [terraform_data.pause]
    }"#;

#[test]
fn a_plugin_keeps_its_settings_when_the_engine_reconnects() {
    with_engines(|engine| {
        let workspace = Workspace::scripted(engine, THING);
        // The engine gets the relay's address, and `sock` leads to the latest launch.
        let wrapper = format!(
            "#!/bin/sh\nTERRASHIM_PROVIDER_DIR=plugins/t {TERRASHIM:?} | {{\n\
             IFS='|' read -r _ _ _ socket rest\nln -sfn \"$socket\" sock\n\
             echo \"1|6|unix|$PWD/relay|$rest\"\ncat\n}}\n"
        );
        std::fs::remove_file(workspace.path("plugins/t/terraform-provider-t")).unwrap();
        workspace.write("plugins/t/terraform-provider-t", &wrapper);
        let executable = std::fs::Permissions::from_mode(0o755);
        std::fs::set_permissions(workspace.path("plugins/t/terraform-provider-t"), executable)
            .unwrap();
        let settings = "provider \"t\" { tenant = \"acme\" }\n";
        let config = format!("{settings}{}{LATER_AFTER_RELEASE}", things(&["first"]));
        let cut = relay(&workspace);

        let apply = Running::apply(workspace.with_tls().behave(GATED).config(&config));
        apply.wait_for("t_thing.first: Creation complete");
        cut();
        workspace.write("release", "");
        apply.finish().succeeds();
        assert_eq!(workspace.state("t_thing.later")["id"], "acme/later");
    });
}

#[test]
fn after_a_dropped_connection_nothing_runs_without_its_settings() {
    with_engines(|engine| {
        let workspace = Workspace::scripted(engine, THING);
        workspace.behave(GATED).config(&(things(&["held"]) + LATER_AFTER_RELEASE));
        let mut sidecar = Sidecar::start(&workspace);
        let cut = relay(&workspace);
        sidecar.reattach["example.com/test/t"]["Addr"]["String"] = json!(workspace.path("relay"));
        sidecar.attach(&workspace);

        let apply = Running::apply(&workspace);
        wait_for_creates(&workspace, 1);
        cut();
        wait_until("the sidecar saw the cut", || sidecar.metric("connections") == 0.0);
        workspace.write("release", "");
        assert_eq!(apply.finish().says(&["The connection to the sidecar was lost"]).code, Some(1));
        assert_eq!(workspace.calls("create").len(), 1);
        sidecar.process.wait_for(&HELD.replace('"', "\\\"")).never_says(&["hunter2"]);
        assert_eq!(sidecar.metric("unclaimed_total"), 1.0);

        workspace.run(&["import", "t_thing.held", "nobody/held"]).succeeds();
        workspace.apply().says(&["1 added"]);
    });
}

/// The stale line names a process that has ended, so Terraform cancels its calls after a second.
#[test]
fn a_restart_on_the_same_socket_loses_no_create() {
    with_engines(|engine| {
        let workspace = Workspace::scripted(engine, THING);
        workspace.config(&things(&["a"])).behave(
            "import time\ndef create(params):\n time.sleep(2)\n return {'state': {'id': 'x'}}",
        );
        Sidecar::start(&workspace).stop();
        let _restarted = Sidecar::of(&mut Sidecar::command(&workspace, &["--listen=unix:sock"]));
        let run = workspace.try_apply();
        let created = workspace.calls("create").len();
        assert_eq!(created, usize::from(workspace.is_stored("t_thing.a")), "{run:?}");
        assert_eq!(created, usize::from(workspace.engine.is_tofu()), "{run:?}");
    });
}
