//! `serve` and `probe`.

use std::{
    fs,
    os::unix::fs::{MetadataExt, PermissionsExt},
};

use nix::{sys::signal::Signal, unistd::getgid};
use serde_json::json;

use super::running::{GATED, Running, Sidecar, THING, things, wait_for_creates, with_engines};
use crate::support::{Run, TERRASHIM, Workspace, engines, executable, wait_until};

fn workspace() -> Workspace {
    Workspace::scripted(engines().remove(0), THING)
}

pub fn probe(workspace: &Workspace, address: &str) -> Run {
    Run::of(workspace.program(TERRASHIM).args(["probe", address]))
}

#[test]
fn aliases_and_concurrent_runs_keep_their_own_settings() {
    let home = workspace();
    home.behave(GATED);
    let sidecar = Sidecar::start(&home);
    let runs: Vec<Workspace> = engines().into_iter().cycle().take(3).map(Workspace::new).collect();
    let start = |(number, run): (usize, &Workspace)| {
        let alias = |alias| {
            format!(
                "provider \"t\" {{\nalias = \"{alias}\"\ntenant = \"{alias}{number}\"\n}}\n\
                 resource \"t_thing\" \"{alias}\" {{\nprovider = t.{alias}\nname = \"held\"\n}}\n"
            )
        };
        sidecar.attach(run);
        Running::apply(run.config(&["a", "b"].map(alias).concat()))
    };
    let applies: Vec<Running> = runs.iter().enumerate().map(start).collect();
    wait_for_creates(&home, 6);
    assert_eq!(sidecar.metric("mutations_in_flight"), 6.0);
    home.write("release", "");
    for (number, (apply, run)) in applies.into_iter().zip(&runs).enumerate() {
        apply.finish().succeeds();
        assert_eq!(run.state("t_thing.a")["id"], format!("a{number}/held"));
        assert_eq!(run.state("t_thing.b")["id"], format!("b{number}/held"));
    }
    runs[0].destroy();

    wait_until("the connections were freed", || sidecar.metric("connections") == 0.0);
    let applies = r#"{method="ApplyResourceChange"}"#;
    assert_eq!(sidecar.metric(&format!("calls_total{applies}")), 8.0);
    assert_eq!(sidecar.metric(&format!("call_errors_total{applies}")), 0.0);
    assert_eq!(sidecar.metric(&format!("call_duration_seconds_count{applies}")), 8.0);
    assert!(sidecar.metric(&format!("call_duration_seconds_sum{applies}")) > 0.0);
    sidecar.stop();
    assert!(!home.path("sock").exists());
}

#[test]
fn stopping_one_run_cancels_no_other() {
    with_engines(|engine| {
        let (first, second) = (Workspace::scripted(engine.clone(), THING), Workspace::new(engine));
        let sidecar = Sidecar::start(first.behave(GATED));
        sidecar.attach(&second);
        let stopped = Running::apply(first.config(&things(&["obedient1"])));
        let other = Running::apply(second.config(&things(&["obedient2"])));
        wait_for_creates(&first, 2);
        stopped.press_ctrl_c();
        stopped.finish();
        assert_eq!(first.read("cancelled"), "obedient1");
        assert_eq!(sidecar.metric("mutations_in_flight"), 1.0);
        assert_eq!(sidecar.metric(r#"call_errors_total{method="ApplyResourceChange"}"#), 1.0);

        // A second signal asks what is still in flight to stop.
        sidecar.process.signal(Signal::SIGTERM);
        sidecar.process.wait_for("shutting down");
        sidecar.stop();
        other.finish().fails_with(&["it was cancelled"]);
        assert_eq!(second.state("t_thing.obedient2")["id"], "nobody/obedient2");
    });
}

#[test]
fn serves_on_loopback_and_counts_lost_handlers() {
    let workspace = workspace();
    workspace.behave("import os\ndef create(params): os._exit(3)").config(&things(&["a"]));
    let flags = ["--listen=127.0.0.1:0", "--metrics=127.0.0.1:0"];
    let sidecar = Sidecar::of(&mut Sidecar::command(&workspace, &flags));
    sidecar.attach(&workspace);
    assert_eq!(sidecar.entry()["Pid"], sidecar.process.pid().as_raw());
    probe(&workspace, sidecar.entry()["Addr"]["String"].as_str().unwrap()).succeeds();
    workspace.try_apply().fails_with(&["exit status: 3"]);
    assert_eq!(sidecar.metric("handler_restarts_total"), 1.0);
}

#[test]
fn the_socket_is_private_and_is_taken_over_only_when_stale() {
    let workspace = workspace();
    let socket = || fs::metadata(workspace.path("sock")).unwrap();
    let serve =
        |flags: &[&str]| Sidecar::command(&workspace, &[&["--listen=unix:sock"], flags].concat());
    let first = Sidecar::of(&mut serve(&["--pid", "1"]));
    let address =
        json!({"Network": "unix", "String": workspace.path("sock").canonicalize().unwrap()});
    let entry =
        json!({"Protocol": "grpc", "ProtocolVersion": 6, "Pid": 1, "Test": true, "Addr": address});
    assert_eq!(first.reattach, json!({"example.com/test/t": entry}));
    assert_eq!(socket().permissions().mode() & 0o777, 0o600);

    Run::of(&mut serve(&[])).fails_with(&["another server is using it"]);
    probe(&workspace, "unix:sock").succeeds();
    drop(first);
    probe(&workspace, "unix:sock").fails_with(&["is not serving"]);

    let second = Sidecar::of(&mut serve(&["--socket-group", &getgid().to_string()]));
    assert_eq!((socket().permissions().mode() & 0o777, socket().gid()), (0o660, getgid().as_raw()));
    second.stop();

    workspace.write("sock", "precious");
    Run::of(&mut serve(&[])).fails_with(&["a file that is no socket"]);
    assert_eq!(workspace.read("sock"), "precious");
}

#[test]
fn wrong_calls_are_refused_alike_by_the_command_and_by_a_provider_executable() {
    let workspace = workspace();
    let plugin = workspace.path("plugins/t/terraform-provider-t");
    for (flags, phrase) in [
        (&[][..], "give --listen"),
        (&["--listen", "0.0.0.0:0"], "--allow-unauthenticated-network"),
        (&["--listen", "[::]:0"], "not on loopback"),
        (&["--listen", "sock"], "or unix:PATH"),
        (&["--listen", "unix:"], "names no socket"),
        (&["--listen", "unix:sock", "--pid", "0"], "not a process ID"),
        (&["--listen", "127.0.0.1:0", "--socket-group", "1"], "can't guard a port"),
        (&["--listen", "unix:sock", "--lisen"], "--lisen"),
        (&["--listen"], "ADDRESS"),
    ] {
        let by_plugin = Run::of(workspace.program(&plugin).arg("serve").args(flags));
        for run in [by_plugin, Run::of(&mut Sidecar::command(&workspace, flags))] {
            assert_eq!(run.says(&[phrase]).code, Some(2), "{flags:?}");
        }
    }
    let flags = ["--listen=unix:sock", "--socket-group=no-such-group"];
    Run::of(&mut Sidecar::command(&workspace, &flags)).fails_with(&["there is no group"]);
}

#[test]
fn an_executable_takes_the_process_over() {
    let workspace = workspace();
    let plugin = workspace.path("plugins/t/terraform-provider-t");
    let mut command = workspace.program(TERRASHIM);
    let sidecar =
        Sidecar::of(command.args(["serve", "--listen=unix:sock", "--provider"]).arg(&plugin));
    assert_eq!(sidecar.entry()["Pid"], sidecar.process.pid().as_raw());
    Run::of(workspace.program(&plugin).args(["probe", "unix:sock"])).succeeds();
    sidecar.stop();
}

#[test]
fn a_short_soak_gets_every_reply_right() {
    let mut soak = std::process::Command::new(executable("bench-driver"));
    Run::of(soak.args(["--soak", TERRASHIM, "3000", "10"])).succeeds().says(&["every reply right"]);
}

/// Terraform gives up on a call after a second if it can't find the process that `Pid` names.
#[test]
fn full_an_engine_in_another_pid_namespace_waits_for_a_slow_create() {
    with_engines(|engine| {
        let workspace = Workspace::scripted(engine, THING);
        workspace.behave(
            "import time\ndef create(params):\n time.sleep(2.5)\n return {'state': {'id': 'x'}}",
        );
        let sidecar =
            Sidecar::of(&mut Sidecar::command(&workspace, &["--listen=unix:sock", "--pid=1"]));
        sidecar.attach(workspace.config(&things(&["a"])));
        let mut unshare = workspace.program("unshare");
        unshare
            .args(["--map-root-user", "--pid", "--fork", "--mount-proc"])
            .arg(&workspace.engine.0);
        Run::of(unshare.args(["apply", "-auto-approve"])).succeeds();
        assert_eq!(workspace.state("t_thing.a")["id"], "x");
    });
}
