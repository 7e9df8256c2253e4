//! What `close` is given, and how long it may keep an engine waiting.

use super::running::with_engines;
use crate::support::Workspace;

const SCHEMA: &str = r#"
    ephemeral "t_lease" {
      attribute "name" { type = string }
    }
    resource "t_thing" {
      attribute "names" {
        type       = list(string)
        write_only = true
      }
    }"#;

fn leases(names: &[&str]) -> String {
    let lease = |name| format!("ephemeral \"t_lease\" \"{name}\" {{ name = \"{name}\" }}\n");
    let used = |name| format!("ephemeral.t_lease.{name}.name,");
    let used: String = names.iter().map(used).collect();
    names.iter().map(lease).collect::<String>()
        + &format!("resource \"t_thing\" \"user\" {{ names = [{used}] }}")
}

#[test]
fn close_gets_the_private_data_of_its_own_last_renewal() {
    with_engines(|engine| {
        let workspace = Workspace::scripted(engine, SCHEMA);
        // Both open with the same private data, and only one is renewed, twice, during the create.
        workspace.behave(
            r#"
            import datetime, os, time
            def after(seconds):
                return (datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=seconds)).isoformat()
            def on_open(params):
                is_short = params["config"]["name"] == "short" and os.path.exists("applying")
                return {"state": {}, "private": {"turn": 0}, "renew_at": after(0.3 if is_short else 3600)}
            def renew(params):
                turn = params["private"]["turn"] + 1
                if turn == 3:
                    open("renewed", "w").close()
                    return {}
                return {"private": {"turn": turn}, "renew_at": after(0.1)}
            def create(params):
                while not os.path.exists("renewed"):
                    time.sleep(0.05)
                return {"state": {}}
            "#,
        );
        workspace.config(&leases(&["short", "long"])).run(&["plan", "-out=plan"]).succeeds();
        workspace.write("applying", "").write("calls.jsonl", "").run(&["apply", "plan"]).succeeds();
        let closes = workspace.calls("close");
        let mut turns: Vec<_> =
            closes.iter().map(|call| call["private"]["turn"].as_u64()).collect();
        turns.sort();
        assert_eq!(turns, [Some(0), Some(2)]);
    });
}

#[test]
fn a_close_that_is_slow_or_always_busy_is_answered_in_time() {
    with_engines(|engine| {
        let workspace = Workspace::scripted(engine, SCHEMA);
        workspace.behave(
            r#"
            import time
            def on_open(params):
                return {"state": {}, "private": {"is_busy": params["config"]["name"] == "busy"}}
            def close(params):
                if params["private"]["is_busy"]:
                    raise Failure("try later", retryable=True)
                time.sleep(11)
                open("closed", "w").close()
                return {}
            "#,
        );
        let plan = workspace.config(&leases(&["busy", "slow"])).run(&["plan"]);
        plan.fails_with(&[
            "close of t_lease failed: try later",
            "An engine can't wait for a close to be tried any longer",
            "An ephemeral resource is still closing",
        ])
        .never_says(&["timed out on closing", "panic"]);
        assert!(workspace.calls("close").len() > 3);
        assert!(workspace.path("closed").exists());
    });
}
