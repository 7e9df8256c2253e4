//! The sidecar's default log.

use serde_json::Value;

use super::running::{Running, Sidecar};
use crate::support::{Workspace, engines};

const SERVER: &str = r#"
    resource "t_server" {
      id = string
      attribute "name" { type = string }
      attribute "script" { type = string }
    }"#;

const HANDLER: &str = r#"
    import os, time
    def create(params):
        while not os.path.exists("release"):
            time.sleep(0.02)
        return {"state": {"id": "s-1"}}
    def update(params):
        if "refused" in params["planned"]["script"]:
            raise Failure("can't run " + params["planned"]["script"])
        return echo(params)
"#;

#[test]
fn each_change_is_logged_before_and_after_by_its_id_alone() {
    let workspace = Workspace::scripted(engines().remove(0), SERVER);
    let sidecar = Sidecar::start(workspace.behave(HANDLER));
    let with = |script: &str| {
        workspace.config(&format!(
            "resource \"t_server\" \"a\" {{\nname = \"web\"\nscript = sensitive(\"{script}\")\n}}"
        ))
    };
    let creating = Running::apply(with("echo hunter1"));
    sidecar.process.wait_for("create begins").never_says(&["create succeeded"]);
    workspace.write("release", "");
    creating.finish().succeeds();
    with("echo hunter2").apply();
    with("refused hunter3").try_apply().fails_with(&["can't run"]);
    workspace.destroy();

    let log = sidecar.stop().never_says(&["hunter"]).stderr;
    let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let lines: Vec<Value> = lines.filter(|line| line["type"] == "t_server").collect();
    let text = |line: &Value, key: &str| line[key].as_str().unwrap().to_owned();
    let trail: Vec<String> =
        lines.iter().map(|line| text(line, "@message") + " " + &text(line, "object")).collect();
    assert_eq!(
        trail,
        [
            "create begins {}",
            r#"create succeeded {"id":"s-1"}"#,
            r#"update begins {"id":"s-1"}"#,
            r#"update succeeded {"id":"s-1"}"#,
            r#"update begins {"id":"s-1"}"#,
            r#"update failed {"id":"s-1"}"#,
            r#"delete begins {"id":"s-1"}"#,
            r#"delete succeeded {"id":"s-1"}"#,
        ]
    );
    assert!(text(&lines[5], "cause").starts_with("update of t_server failed: can't run"));
    assert_eq!(lines[0]["connection"], lines[1]["connection"]);
    assert_ne!(lines[1]["connection"], lines[2]["connection"]);
}

#[test]
fn an_object_with_no_id_is_named_only_in_the_unclaimed_file_and_at_debug() {
    let workspace = Workspace::scripted(engines().remove(0), SERVER);
    let server = |name: &str| {
        format!(
            "resource \"t_server\" \"{name}\" {{\nname = sensitive(\"hunter-{name}\")\nscript = \"echo\"\n}}\n"
        )
    };
    workspace.config(&(server("refused") + &server("lost"))).behave(
        r#"
        def create(params):
            name = params["planned"]["name"]
            if "refused" in name:
                raise Failure(name + " is taken")
            return {}
        "#,
    );
    let sidecar = Sidecar::start(&workspace);
    workspace.try_apply().fails_with(&["is taken", "may exist"]);
    let log = sidecar.stop().says(&["create begins", "is taken", "may have been created"]);
    log.never_says(&["hunter"]);
    assert!(workspace.read_so_far("terrashim-unclaimed.jsonl").contains("hunter-lost"));

    let sidecar = Sidecar::start(workspace.env("TF_LOG_PROVIDER", "debug"));
    workspace.try_apply().fails_with(&["is taken"]);
    sidecar.stop().says(&["hunter-refused", "hunter-lost"]);
}
