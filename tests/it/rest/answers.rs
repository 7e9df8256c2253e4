//! What an answer may be taken for: the object, a task, an error, or nothing at all.

use serde_json::json;

use super::{
    against_mock, case_of, cases,
    mock::{FIRST_ID, bytes, reply, text},
    stored, things,
};
use crate::support::{Run, TERRASHIM};

const PAGE: &str = "<html><body><h1>404 Not Found</h1></body></html>";
const BRIEF: &str = "appears_within = \"300ms\"";

#[test]
fn a_create_takes_no_id_that_could_be_another_objects() {
    let api = "retry = response.status == 429 || response.status == 503";
    against_mock(api, &things(BRIEF), |workspace, mock| {
        let refused = ["task", "located_task", "login", "refusal", "unavailable", "stray_location"];
        for case in refused {
            mock.put(&format!("/{case}/7"), json!({"id": 7, "note": "someone else's"}));
        }
        mock.behave(|request, store| {
            let task = reply(202, json!({"id": 7, "status": "queued"}));
            match (request.method.as_str(), case_of(request)) {
                ("POST", "task") => Some(task),
                ("POST", "located_task") => Some(task.header("Location", "/tasks/7")),
                ("POST", "login" | "named_login") => {
                    Some(text(303, "").header("Location", "/auth/login?next=/things"))
                }
                ("POST", "refusal") => Some(reply(200, json!({"ok": false}))),
                ("POST", "named_silence") => Some(reply(200, json!({"message": "no room"}))),
                ("POST", "unavailable") => Some(text(503, "")),
                ("POST", "stray_location") => Some(text(201, "").header("Location", "/tasks/7")),
                ("POST", "late") => {
                    store.objects.insert("/late/8".into(), json!({"id": 8, "note": "ours"}));
                    Some(reply(202, json!({"id": 8})))
                }
                ("POST", "named_task") => {
                    store.serve(request);
                    Some(reply(202, json!({"id": 7, "key": "job-7", "note": "queued"})))
                }
                _ => None,
            }
        });
        let (note, named) = ("note = \"ours\"", ["named_login", "named_silence", "named_task"]);
        let config = cases("t_thing", &refused, note)
            + &cases("t_thing", &["late"], note)
            + &cases("t_named", &named, note);
        let run = workspace.config(&config).try_apply().fails_with(&[
            "POST /task answered 202 Accepted, but a read does not confirm the object: it has another note",
            "POST /login answered 303 See Other",
            "its member ok tells of a failure",
        ]);
        assert_eq!(run.text().matches("The object may exist").count(), 8, "{}", run.stderr);
        assert_eq!(stored(workspace, "t_thing", &refused), [""; 0]);
        assert_eq!(stored(workspace, "t_named", &named), ["named_task"]);
        assert_eq!(workspace.state("t_named.named_task")["note"], "ours");
        assert_eq!(workspace.state("t_thing.late")["id"], 8);
        assert!(mock.seen("POST").iter().all(|seen| seen.nth == 0));
        assert_eq!(workspace.read("terrashim-unclaimed.jsonl").lines().count(), 8);

        workspace.destroy().says(&["An earlier run may have left objects out of state"]);
        assert_eq!(mock.paths().len(), refused.len());
    });
}

#[test]
fn an_id_is_stored_and_sent_back_as_the_api_gave_it() {
    let resource = |name: &str, keys: &str| {
        format!(
            "resource \"t_{name}\" {{\nid = string\n{keys}\nattribute \"case\" {{ type = string }}\n\
             attribute \"note\" {{ type = string }}\n}}\n"
        )
    };
    let path = "path = \"/${self.case}/${self.id}\"";
    let types = resource("thing", path)
        + &resource("file", "path = \"/${self.case}/${self.id}.json\"")
        + &resource("bare", &format!("{path}\ncreate {{ result = {{ id = response.body }} }}"));
    let strays = ["surrogate", "huge_number", "deep", "not_a_number", "latin_1", "plain_text"];
    against_mock("probe = \"/me\"", &types, |workspace, mock| {
        mock.behave(|request, _| {
            let with =
                |stray: &[u8]| [br#"{"id": "1", "note": "n", "stray": "#, stray, b"}"].concat();
            let found = reply(200, json!({"note": "n"}));
            Some(match (request.method.as_str(), request.path.as_str(), case_of(request)) {
                ("POST", _, "file") => text(201, "").header("Location", "/file/a%20b.json"),
                ("POST", _, "bare") => text(201, "1234e567").header("Content-Type", "text/plain"),
                ("POST", _, "accent") => reply(201, json!({"id": "cafe\u{301}"})),
                (_, "/file/a%20b.json" | "/bare/1234e567" | "/accent/cafe%CC%81", _) => found,
                (.., "surrogate") => bytes(200, &with(br#""Hello \ud83d""#)),
                (.., "huge_number") => bytes(200, &with(b"1e999999999")),
                (.., "deep") => {
                    bytes(200, &with(["[".repeat(300), "]".repeat(300)].concat().as_bytes()))
                }
                (.., "not_a_number") => bytes(200, &with(b"NaN")),
                (.., "latin_1") => bytes(200, &with(b"\"zo\xeb\"")),
                (.., "plain_text") => bytes(200, &with(b"1")).header("Content-Type", "text/html"),
                _ => return None,
            })
        });
        let note = "note = \"n\"";
        let config = cases("t_thing", &strays, note)
            + &cases("t_thing", &["accent"], note)
            + &cases("t_file", &["file"], note)
            + &cases("t_bare", &["bare"], note);
        workspace.config(&config).apply();
        let ids = ["t_file.file", "t_bare.bare", "t_thing.accent"]
            .map(|at| workspace.state(at)["id"].clone());
        assert_eq!(ids, ["a b", "1234e567", "caf\u{e9}"]);
        workspace.run(&["apply", "-auto-approve", "-refresh-only"]).succeeds();
        workspace.assert_empty_plan();
        assert_eq!(mock.seen("POST").len(), strays.len() + 3);
    });
}

#[test]
fn a_read_that_is_not_the_object_changes_no_state() {
    against_mock("probe = \"/me\"", &things(BRIEF), |workspace, mock| {
        let chosen = ["not_ok", "empty", "wrapped", "other_id", "redirected", "redirected_bare"];
        let named = ["other_name", "moved"];
        let note = "note = \"ours\"";
        workspace
            .config(&(cases("t_thing", &chosen, note) + &cases("t_named", &named, note)))
            .apply();
        let before = workspace.state_file()["resources"].clone();
        mock.behave(|request, _| {
            let to = |path: &str| text(301, "").header("Location", path);
            Some(match (case_of(request), request.path.rsplit('/').next().unwrap()) {
                ("not_ok", _) => reply(200, json!({"ok": false, "error": "ratelimited"})),
                ("empty", _) => reply(200, json!({})),
                ("wrapped", _) => reply(200, json!({"thing": {"note": "ours"}})),
                ("redirected_bare", "7") | ("moved", "theirs") => {
                    reply(200, json!({"note": "theirs"}))
                }
                ("other_id", _) | ("redirected", "7") => {
                    reply(200, json!({"id": 7, "note": "theirs"}))
                }
                ("redirected" | "redirected_bare", _) => to("7"),
                ("moved", _) => to("theirs"),
                _ => reply(200, json!({"key": "theirs", "note": "theirs"})),
            })
        });
        let run = workspace.try_apply().fails_with(&[
            "but with no attribute",
            "add result = response.body.thing",
            "say so with gone",
            "with an object that has another id",
            "with an object that has another key",
        ]);
        assert_eq!(run.stderr.matches("Error: read of").count(), 8, "{}", run.stderr);
        assert_eq!(workspace.state_file()["resources"], before);
        assert!(mock.seen("").iter().all(|seen| seen.method == "GET"));
    });
}

#[test]
fn an_object_is_gone_only_if_an_api_that_is_there_says_so_twice() {
    for probe in ["", "probe = \"/me\""] {
        against_mock(probe, &things("appears_within = \"0s\""), |workspace, mock| {
            let all = ["page_once", "json_once", "listed", "no_listing"];
            workspace.config(&cases("t_thing", &all, "")).apply();
            mock.behave(|request, _| match (case_of(request), request.path.matches('/').count()) {
                ("page_once", 2) if request.nth == 0 => Some(text(404, PAGE)),
                ("json_once", 2) if request.nth == 0 => Some(reply(404, json!({}))),
                ("listed" | "no_listing", 2) => Some(text(404, "")),
                ("no_listing", 1) => Some(text(405, "")),
                ("me", _) | (_, 2) => None,
                _ => Some(reply(200, json!([]))),
            });
            workspace.run(&["apply", "-auto-approve", "-refresh-only"]).succeeds();
            assert_eq!(stored(workspace, "t_thing", &all), ["page_once", "json_once"]);
            assert_eq!(mock.seen("GET /listed/").len(), 2);

            // A wrong URL, and a site that has a page at every path above.
            mock.behave(|request, _| Some(text(if request.path == "/" { 200 } else { 404 }, PAGE)));
            let remedy =
                if probe.is_empty() { "add probe = " } else { "the probe GET /me answered 404" };
            workspace.try_apply().fails_with(&[remedy]);
            assert_eq!(stored(workspace, "t_thing", &all), ["page_once", "json_once"]);
        });
    }
    against_mock("probe = null", &things("appears_within = \"0s\""), |workspace, mock| {
        workspace.config(&cases("t_thing", &["a"], "")).apply();
        mock.behave(|_, _| Some(text(404, "")));
        workspace.run(&["apply", "-auto-approve", "-refresh-only"]).succeeds();
        assert_eq!(mock.lines(""), [format!("GET /a/{FIRST_ID}")]);
        assert!(!workspace.is_stored("t_thing.a"));
    });
}

#[test]
fn the_polls_of_a_task_have_no_condition_that_is_about_the_object() {
    let keys = "create {\nmethod = \"PUT\"\nheaders = { If-None-Match = \"*\" }\n\
                wait {\npath = \"/tasks/1\"\nuntil = response.body.done\n}\n}";
    against_mock("", &things(keys), |workspace, mock| {
        mock.put("/tasks/1", json!({"done": true}));
        workspace.config(&cases("t_named", &["a"], "")).apply();
        let conditions =
            ["PUT", "GET /tasks"].map(|line| mock.only(line).header("if-none-match").to_owned());
        assert_eq!(conditions, ["*", ""]);
    });
}

#[test]
fn a_recorded_run_lists_only_its_unanswered_create_as_unclaimed() {
    against_mock("", &things(""), |workspace, mock| {
        mock.behave(|request, _| (case_of(request) == "late").then(|| text(504, "")));
        workspace.config(&cases("t_thing", &["late", "made"], ""));
        let mut record = workspace.program(TERRASHIM);
        record.args(["record", "--provider", "plugins/t", "--out", "run.jsonl", "--"]);
        Run::of(record.arg(&workspace.engine.0).args(["apply", "-auto-approve"]))
            .fails_with(&["may exist"]);
        assert_eq!(workspace.read("terrashim-unclaimed.jsonl").lines().count(), 1);
    });
}
