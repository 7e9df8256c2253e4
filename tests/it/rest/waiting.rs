//! Slow mutations: tasks, and objects that take time to be ready.

use std::{process::Stdio, thread, time::Duration};

use serde_json::json;

use super::{
    against_mock, case_of, cases,
    mock::{Mock, reply, text},
    stored, things,
};

const TASK: &str = r#"
    adopt    = true
    timeouts = { create = "20m" }
    headers  = { X-Kept = "yes" }
    wait {
      when   = response.status == 202
      url    = response.headers.location
      until  = response.body.state == "done"
      error  = response.body.reason
      result = response.body.made
    }"#;

#[test]
fn a_task_is_polled_and_only_what_is_ours_is_stored() {
    against_mock("", &things(TASK), |workspace, mock| {
        let other = Mock::start();
        let abroad = format!("{}/tasks/abroad", other.url);
        mock.behave(move |request, _| {
            let Some(task) = request.path.strip_prefix("/tasks/") else {
                let url = match case_of(request) {
                    "at_once" => return None,
                    "abroad" => abroad.clone(),
                    case => format!("/tasks/{case}"),
                };
                return Some(
                    reply(202, json!({"id": 1, "note": "of the task"})).header("Location", &url),
                );
            };
            let state = match (task, request.nth) {
                ("slow", 0) => return Some(text(502, "")),
                ("slow", 1) => return Some(text(200, "{}").header("Retry-After", "1")),
                ("slow", _) => json!({"state": "done", "made": {"id": 41}}),
                ("failed", _) => json!({"reason": "no disk", "made": {"id": 42}}),
                ("endless", _) => json!({"made": {"id": 43}}),
                ("taken", _) => json!({"reason": "the name is taken"}),
                ("unpolled", _) => return Some(text(404, "")),
                _ => json!({}),
            };
            Some(reply(200, state))
        });
        let brief = "timeouts { create = \"3s\" }";
        let config = cases("t_thing", &["slow", "failed", "at_once"], "")
            + &cases("t_thing", &["endless", "nameless"], brief)
            + &cases("t_named", &["taken", "unpolled", "abroad"], "")
            + &cases("t_named", &["late"], brief);
        let run = workspace.config(&config).try_apply().fails_with(&[
            "POST /failed started a task that failed: no disk",
            "POST /taken started a task that failed: the name is taken",
            "GET /tasks/unpolled answered 404",
            &format!("the url to wait on is at {}", other.url),
            "Its deadline of 3s passed",
        ]);
        assert_eq!(run.text().matches("The object may exist").count(), 1, "{}", run.stderr);
        let chosen = ["slow", "failed", "endless", "at_once", "nameless"];
        assert_eq!(
            stored(workspace, "t_thing", &chosen),
            ["slow", "failed!", "endless!", "at_once"]
        );
        let ids = chosen[..3]
            .iter()
            .map(|case| workspace.state(&format!("t_thing.{case}"))["id"].clone());
        assert_eq!(ids.collect::<Vec<_>>(), [41, 42, 43]);
        assert_eq!(workspace.state("t_thing.slow")["note"], json!(null));
        let named = ["taken", "unpolled", "abroad", "late"];
        assert_eq!(stored(workspace, "t_named", &named), ["unpolled!", "abroad!", "late!"]);

        assert!(mock.seen("POST").iter().all(|seen| seen.nth == 0));
        assert_eq!(other.lines(""), [""; 0]);
        let polls = mock.seen("GET /tasks/slow");
        assert_eq!((polls.len(), polls[0].header("x-kept")), (3, "yes"));
        assert!(polls[2].at - polls[1].at >= Duration::from_secs(1));
    });
}

#[test]
fn ctrl_c_during_a_wait_leaves_the_object_stored_and_tainted() {
    against_mock("", &things(TASK), |workspace, mock| {
        mock.behave(|_, _| Some(text(202, "{}").header("Location", "/tasks/1")));
        let mut apply =
            workspace.config(&cases("t_named", &["a"], "")).command(&["apply", "-auto-approve"]);
        let mut running = apply.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while mock.seen("GET /tasks").is_empty() {
            assert!(running.try_wait().unwrap().is_none());
            thread::sleep(Duration::from_millis(20));
        }
        let engine = nix::unistd::Pid::from_raw(running.id().try_into().unwrap());
        nix::sys::signal::kill(engine, nix::sys::signal::SIGINT).unwrap();
        assert!(!running.wait().unwrap().success());
        assert_eq!(stored(workspace, "t_named", &["a"]), ["a!"]);
    });
}

#[test]
fn with_no_task_the_object_is_read_until_it_is_ready_or_gone() {
    let keys = r#"
        wait {
          until = self.status == "ready"
          error = object.status == "failed" ? "it failed to start" : null
        }
        attribute "status" {
          type     = string
          computed = true
        }"#;
    against_mock("", &things(keys), |workspace, mock| {
        mock.behave(|request, _| {
            let status = match (request.method.as_str(), case_of(request), request.nth) {
                ("GET", _, 0) => return Some(text(404, "")),
                ("GET", _, 1) => "starting",
                ("GET", case, _) => case,
                _ => return None,
            };
            Some(reply(200, json!({"status": status})))
        });
        workspace.config(&cases("t_thing", &["ready", "failed"], ""));
        workspace
            .try_apply()
            .fails_with(&["POST /failed was accepted, but then failed: it failed to start"]);
        assert_eq!(stored(workspace, "t_thing", &["ready", "failed"]), ["ready", "failed!"]);
        assert_eq!(
            (mock.seen("GET /ready").len(), &workspace.state("t_thing.ready")["status"]),
            (3, &json!("ready"))
        );

        mock.behave(|request, _| {
            (request.method == "GET" && request.nth < 2)
                .then(|| reply(200, json!({"status": case_of(request)})))
        });
        workspace.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeds();
        assert_eq!((mock.seen("DELETE").len(), mock.seen("GET").len()), (2, 8));
    });
}
