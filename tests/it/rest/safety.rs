//! Never doubled, never lost.

use serde_json::json;

use super::{
    against_mock, case_of, cases,
    mock::{FIRST_ID, hang_up, reply, text},
    stored, things,
};

const PAGE: &str = "<!DOCTYPE html><title>Sign in</title>";

#[test]
fn a_create_refuses_what_exists_and_stores_what_it_made() {
    let types = things("error = response.body.problem")
        + r#"
        resource "t_setting" {
          path  = "/settings/${self.case}"
          adopt = true
          create { method = "PUT" }
          attribute "case" { type = string }
        }
        resource "t_late" {
          path = "/${self.case}/${self.id}"
          id   = int64
          attribute "case" { type = string }
          attribute "later" {
            type         = bool
            default      = true
            after_create = true
          }
          attribute "length" {
            type     = number
            computed = true
            from     = self.case == "bad_from" ? object.id + "x" : 0
          }
        }"#;
    against_mock("", &types, |workspace, mock| {
        mock.put("/taken/k", json!({"key": "k"}));
        mock.put("/settings/always", json!({}));
        mock.behave(|request, _| match (request.method.as_str(), case_of(request)) {
            ("POST", "no_id") => Some(reply(201, json!({"id": null}))),
            ("POST", "task") => Some(text(202, "").header("Location", "/tasks/5")),
            ("POST", "page") => Some(text(200, PAGE)),
            ("POST", "huge" | "huge_named") => Some(text(201, "{").claiming(1 << 30)),
            ("POST", "told") => Some(reply(200, json!({"problem": "quota is spent"}))),
            ("POST", "silent") => Some(hang_up()),
            ("GET", "freed" | "aliased") if request.path.ends_with("/k") => {
                Some(text(301, "").header("Location", "now"))
            }
            ("GET", "freed") => Some(reply(200, json!({"key": "now"}))),
            ("GET", "aliased") => Some(reply(200, json!({"key": "k"}))),
            ("GET", "unsure") => Some(text(403, "")),
            ("PATCH", "half") => Some(text(500, "")),
            _ => None,
        });
        let (chosen, named) = (
            ["no_id", "task", "page", "huge", "told"],
            ["taken", "huge_named", "silent", "unsure", "freed", "aliased"],
        );
        let config = cases("t_thing", &chosen, "")
            + &cases("t_named", &named, "")
            + &cases("t_setting", &["always"], "")
            + &cases("t_late", &["half", "bad_from"], "");
        let run = workspace.config(&config).try_apply().fails_with(&[
            "the object exists already",
            "import it with the ID \"taken/k\"",
            "its answer has no id",
            "POST /page answered 200 OK, but with a web page",
            "past the limit of 256 MiB",
            "POST /told answered 200 OK: quota is spent",
            "GET /unsure/k answered 403",
        ]);
        // These are no_id, task, page, huge and silent.
        assert_eq!(run.text().matches("The object may exist").count(), 5, "{}", run.stderr);
        assert_eq!(
            [mock.lines("taken"), mock.lines("unsure")],
            [["GET /taken/k"], ["GET /unsure/k"]]
        );
        assert_eq!(mock.lines("settings"), ["PUT /settings/always"]);
        assert!(mock.seen("POST").iter().all(|seen| seen.nth == 0));
        assert_eq!(stored(workspace, "t_thing", &chosen), [""; 0]);
        assert_eq!(stored(workspace, "t_named", &named), ["huge_named!", "freed"]);
        assert_eq!(stored(workspace, "t_late", &["half", "bad_from"]), ["half!", "bad_from!"]);
        for case in ["half", "bad_from"] {
            let id = &workspace.state(&format!("t_late.{case}"))["id"];
            assert!(mock.paths().contains(&format!("/{case}/{id}")), "{case}");
        }
    });
}

#[test]
fn an_empty_or_dot_segment_is_never_sent() {
    against_mock("", &things(""), |workspace, mock| {
        let named = |keys: [&str; 3]| {
            let block =
                |(case, key): (&&str, &str)| cases("t_named", &[case], &format!("key = {key:?}"));
            ["a", "b", "c"].iter().zip(keys).map(block).collect::<String>()
        };
        let refusals = ["self.key is empty", "self.key is a dot segment"];
        workspace.config(&named(["", ".", ".."])).try_apply().fails_with(&refusals);
        assert_eq!(mock.lines(""), [""; 0]);

        workspace.config(&(named(["1", "2", "3"]) + &cases("t_thing", &["d"], ""))).apply();
        let state = workspace.read("terraform.tfstate");
        mock.forget();
        workspace.config(&(named(["", ".", ".."]) + &cases("t_thing", &["d"], "")));
        workspace.run(&["apply", "-auto-approve", "-refresh=false"]).fails_with(&refusals);

        let id = workspace.state("t_thing.d")["id"].to_string();
        let damaged = [("\"1\"", "\"\""), ("\"2\"", "\".\""), ("\"3\"", "\"..\""), (&id, "null")];
        let damaged = damaged.iter().fold(state, |state, (good, bad)| state.replace(good, bad));
        workspace.write("terraform.tfstate", &damaged);
        let run = workspace.run(&["destroy", "-auto-approve", "-refresh=false"]);
        run.fails_with(&refusals).says(&["self.id is null"]);
        assert_eq!((mock.lines(""), mock.paths().len()), (vec![], 4));
    });
}

#[test]
fn only_gone_removes_an_object_and_only_after_the_probe() {
    let keys = "adopt = true\nappears_within = \"0s\"\ngone = response.status == 404 || response.body.deleted";
    let unclear = ["page", "list", "empty", "garbled", "huge", "denied"];
    against_mock("probe = \"/me\"", &things(keys), |workspace, mock| {
        let config = cases("t_named", &unclear, "") + &cases("t_named", &["missing", "soft"], "");
        workspace.config(&config).apply();
        let before = workspace.state_file()["resources"].clone();

        mock.behave(|request, _| Some(text(if request.path == "/me" { 401 } else { 404 }, "")));
        let doubt = ["the object reads as gone, but the probe GET /me answered 401"];
        workspace.run(&["apply", "-auto-approve"]).fails_with(&doubt);
        workspace.run(&["destroy", "-auto-approve", "-refresh=false"]).fails_with(&doubt);
        assert_eq!(mock.seen("DELETE").len(), 8);
        assert_eq!(workspace.state_file()["resources"], before);

        mock.behave(|request, _| match case_of(request) {
            "page" => Some(text(200, PAGE)),
            "list" => Some(text(200, "[]")),
            "empty" => Some(text(204, "")),
            "garbled" => Some(text(200, "{\"key\": ")),
            "huge" => Some(text(200, "{").claiming(1 << 30)),
            "denied" => Some(text(403, "")),
            "missing" => Some(text(404, "")),
            "soft" => Some(reply(200, json!({"deleted": true}))),
            _ => None,
        });
        let refresh = |more: &[&str]| {
            workspace.run(&[&["apply", "-auto-approve", "-refresh-only"], more].concat())
        };
        refresh(&["-target=t_named.missing", "-target=t_named.soft"]).succeeds();
        assert_eq!(
            (stored(workspace, "t_named", &["missing", "soft"]).len(), mock.seen("GET /me").len()),
            (0, 2)
        );
        refresh(&[]).fails_with(&[
            "GET /page/k answered 200 OK, but with a web page",
            "GET /list/k answered 200 OK, but its result is a list, not an object",
            "GET /empty/k answered 204 No Content, but its result is null",
            "The body is not JSON",
            "past the limit of 256 MiB",
            "GET /denied/k answered 403",
        ]);
        assert_eq!(stored(workspace, "t_named", &unclear), unclear);
    });
}

#[test]
fn an_answer_from_another_path_never_changes_the_id() {
    let keys = "create {}\ncreate { path = \"/notes\" }\nread {}\nread { path = \"/me\" }";
    against_mock("", &things(keys), |workspace, mock| {
        mock.behave(|request, _| (request.path == "/me").then(|| reply(200, json!({"id": 1}))));
        workspace.config(&cases("t_thing", &["a"], "")).apply();
        workspace.run(&["apply", "-auto-approve", "-refresh-only"]).succeeds();
        assert_eq!(mock.paths().len(), 2);
        assert_eq!(workspace.state("t_thing.a")["id"], FIRST_ID);
    });
}
