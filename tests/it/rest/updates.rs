//! An update changes at the API only what its plan showed, and all of that.

use serde_json::{Value, json};

use super::{
    against_mock, case_of, cases,
    mock::{Mock, hang_up, reply, text},
    things,
};

const ATTRIBUTES: &str = r#"
  appears_within = "300ms"
  attribute "case" { type = string }
  attribute "title" { type = string }
  attribute "replicas" { type = int64 }
  attribute "retention" {
    type     = int64
    optional = true
    computed = true
  }
  attribute "tier" {
    type           = string
    server_default = true
  }
  attribute "members" {
    type         = set(string)
    ignore_added = true
  }
  attribute "settings" {
    type         = string
    custom_type  = json
    handler_type = any
    ignore_added = true
  }
  attribute "password" {
    type      = string
    optional  = true
    computed  = true
    sensitive = true
  }
  attribute "rules" {
    nesting = "list"
    key     = ["name"]
    attribute "name" { type = string }
    attribute "port" { type = int64 }
  }"#;

fn resource(name: &str, keys: &str) -> String {
    format!(
        "resource \"t_{name}\" {{\npath = \"/${{self.case}}/one\"\ncreate {{ method = \"PUT\" }}\n{keys}\n{ATTRIBUTES}\n}}\n"
    )
}

fn values(title: &str, more: &str) -> String {
    format!("title = {title:?}\nreplicas = 2\n{more}\nlifecycle {{ ignore_changes = [replicas] }}")
}

const FIRST: &str = r#"members = ["ann", "bo"]
  tier     = "gold"
  settings = jsonencode({ size = 1, public = true })
  rules    = [{ name = "a", port = 1 }, { name = "b", port = 2 }]"#;
const SECOND: &str = r#"members = ["ann", "cy"]
  settings = jsonencode({ size = 1 })
  rules    = [{ name = "b", port = 3 }, { name = "a", port = 1 }]"#;

fn edit(mock: &Mock, path: &str, edit: impl FnOnce(&mut Value)) {
    edit(mock.state().store.objects.get_mut(path).unwrap());
}

#[test]
fn what_others_have_set_outlives_an_update_in_every_form() {
    let forms = [
        ("patch", ""),
        ("put", "update { method = \"PUT\" }"),
        ("written", "update {\nmethod = \"PUT\"\nbody = merge(current, fields)\n}"),
        ("changes", "update { body = changes }"),
    ];
    let types: String = forms.iter().map(|(name, keys)| resource(name, keys)).collect();
    let config = |more: &str| -> String {
        forms.iter().map(|(name, _)| cases(&format!("t_{name}"), &[name], more)).collect()
    };
    against_mock("", &types, |workspace, mock| {
        workspace.config(&config(&values("a", FIRST))).apply();
        for (name, _) in forms {
            edit(mock, &format!("/{name}/one"), |object| {
                object["members"] = json!(["added-by-sso", "ann", "bo"]);
                object["settings"]["added"] = json!(1);
                object["rules"][0]["hits"] = json!(9);
                object["password"] = json!("********");
                object["undeclared"] = json!({"kept": "cafe\u{301}", "token": "********"});
            });
        }
        let plan = workspace.config(&config(&values("b", SECOND))).run(&["plan", "-out=plan"]);
        plan.succeeds().says(&["The update may erase password"]);
        for (name, _) in forms {
            edit(mock, &format!("/{name}/one"), |object| {
                (object["replicas"], object["retention"]) = (json!(40), json!(365));
            });
        }
        mock.forget();
        workspace.run(&["apply", "plan"]).succeeds().never_says(&["The API changed"]);
        for (name, _) in forms {
            let sent = mock.seen("P").into_iter().find(|seen| case_of(seen) == name).unwrap();
            assert!(
                !sent.text.contains("***") && sent.json().get("tier") == Some(&json!(null)),
                "{}",
                sent.text
            );
            let object = mock.state().store.objects[&sent.path].clone();
            let kept = ["title", "replicas", "retention", "members", "settings"]
                .map(|member| &object[member]);
            let expected =
                json!(["b", 40, 365, ["ann", "cy", "added-by-sso"], {"size": 1, "added": 1}]);
            assert_eq!(json!(kept), expected, "{name}");
            assert_eq!(object["undeclared"]["kept"], "cafe\u{301}", "{name}");
            // A body that is written is sent as it is written.
            let hits = if ["patch", "put"].contains(&name) { json!(9) } else { json!(null) };
            assert_eq!(
                (&object["rules"][0]["port"], &object["rules"][1]["hits"]),
                (&json!(3), &hits),
                "{name}"
            );
        }
        assert_eq!(mock.only("PATCH /patch").json().get("retention"), None);
        workspace.assert_empty_plan();
    });
}

#[test]
fn each_request_sends_its_own_attributes_and_json_patch_is_a_default_body() {
    let keys = r#"
        update {
          only    = ["title", "settings", "members"]
          headers = { Content-Type = "application/json-patch+json" }
        }
        update {
          only   = ["rules", "tier"]
          method = "POST"
          body   = { comment = "c", patch = patch }
        }
        update {
          only = ["replicas"]
          path = "/resize"
        }"#;
    against_mock("", &resource("a", keys), |workspace, mock| {
        workspace.config(&cases("t_a", &["a"], &values("a", FIRST))).apply();
        mock.behave(|request, store| {
            let object = store.objects.get_mut("/a/one")?;
            let body = request.json();
            for step in body.get("patch").unwrap_or(&body).as_array()? {
                let (outer, name) = step["path"].as_str()?.rsplit_once('/')?;
                let members = object.pointer_mut(outer)?.as_object_mut()?;
                match step.get("value") {
                    Some(value) => members.insert(name.into(), value.clone()),
                    None => members.remove(name),
                }?;
            }
            Some(reply(200, object.clone()))
        });
        workspace.config(&cases("t_a", &["a"], &values("b", SECOND))).apply();
        let steps = json!([
            {"op": "replace", "path": "/members", "value": ["ann", "cy"]},
            {"op": "remove", "path": "/settings/public"},
            {"op": "replace", "path": "/title", "value": "b"},
        ]);
        assert_eq!(mock.only("PATCH").json(), steps);
        assert_eq!(mock.only("POST").json()["patch"][1], json!({"op": "remove", "path": "/tier"}));
        workspace.assert_empty_plan();

        workspace.config(&cases("t_a", &["a"], &values("b", &format!("{SECOND}\nretention = 5"))));
        workspace.run(&["plan"]).fails_with(&["no request sends a change of retention"]);
    });
}

#[test]
fn a_change_that_no_request_sends_is_refused_in_the_plan() {
    let updates = [
        ("none", "update { method = null }"),
        ("written", "update { body = { other = planned.case } }"),
        ("part", "update { body = { other = fields.other } }"),
        ("never", "update { when = planned.case != self.case }"),
    ];
    let of = |(name, keys): (&str, &str)| {
        things(keys)
            .replace("t_named", &format!("t_{name}"))
            .replace("t_thing", &format!("t_{name}_id"))
    };
    let config = |note: &str| -> String {
        updates
            .iter()
            .map(|(name, _)| cases(&format!("t_{name}"), &[name], &format!("note = {note:?}")))
            .collect()
    };
    against_mock("", &updates.map(of).join("\n"), |workspace, _| {
        workspace.config(&config("old")).apply();
        let run =
            workspace.config(&config("new")).run(&["plan"]).fails_with(&["mark it with replace"]);
        assert_eq!(
            run.text().matches("no request sends a change of note").count(),
            4,
            "{}",
            run.stderr
        );
    });
}

#[test]
fn a_change_that_the_api_lacks_fails_and_a_conflict_is_tried_again() {
    let keys = "appears_within = \"300ms\"\nupdate { method = \"PUT\" }";
    against_mock("", &things(keys), |workspace, mock| {
        let failing = ["not_ok", "polite", "same", "empty", "login", "strict", "locked"];
        let done = ["conflict", "stale", "late"];
        let config = |note| cases("t_named", &failing, note) + &cases("t_named", &done, note);
        workspace.config(&config("note = \"old\"")).apply();
        workspace.config(&config("note = \"new\"")).run(&["plan", "-out=plan"]).succeeds();
        mock.behave(|request, store| {
            let object = store.objects.get_mut(&request.path)?;
            match (request.method.as_str(), case_of(request), request.nth) {
                ("GET", "late", 2) => object["note"] = json!("new"),
                ("GET", "stale", 0) => {
                    return Some(reply(200, json!({"key": "K", "note": "older"})));
                }
                ("PUT", "conflict", 0) => object["version"] = json!(2),
                _ => {}
            }
            Some(match (request.method.as_str(), case_of(request)) {
                ("GET", _) | (_, "stale") => return None,
                (_, "conflict") if request.json()["version"] == 2 => return None,
                (_, "not_ok") => reply(200, json!({"ok": false})),
                (_, "polite") => reply(200, json!({"message": "you may not"})),
                (_, "same") => reply(200, object.clone()),
                (_, "empty") => text(204, ""),
                (_, "late") => reply(202, json!({"key": "job", "note": "queued"})),
                (_, "login") => text(303, "").header("Location", "/login"),
                (_, "strict") => reply(400, json!({"message": "unknown field"})),
                _ => text(409, ""),
            })
        });
        workspace.run(&["apply", "plan"]).fails_with(&[
            "PUT /not_ok/k answered 200 OK, but its member ok tells of a failure",
            "PUT /polite/k was accepted, but note did not change",
            "PUT /same/k was accepted, but note did not change",
            "PUT /empty/k was accepted, but note did not change",
            "PUT /login/k answered 303",
            "that users set: id. If the API refuses those, write body = fields",
            "PUT /locked/k answered 409",
        ]);
        let note = |case: &str| workspace.state(&format!("t_named.{case}"))["note"].clone();
        assert_eq!(
            (failing.map(note), done.map(note)),
            (["old"; 7].map(Value::from), ["new"; 3].map(Value::from))
        );
        assert_eq!([mock.seen("PUT /conflict").len(), mock.seen("PUT /locked").len()], [2, 1]);
        assert_eq!(mock.only("PUT /stale/k").json()["key"], "k");
    });
}

#[test]
fn a_rename_never_brings_another_object_into_the_state() {
    against_mock("probe = \"/me\"", &things("appears_within = \"300ms\""), |workspace, mock| {
        let all = ["taken", "ignored", "echoed", "raced", "copied", "unanswered", "silent"];
        workspace.config(&cases("t_named", &all, "key = \"staging\"")).apply();
        mock.put("/taken/prod", json!({"key": "prod"}));
        mock.behave(|request, store| {
            let (case, old) = (case_of(request), store.objects.get(&request.path).cloned());
            if case == "unanswered" && store.objects.contains_key("/unanswered/prod") {
                return Some(text(403, ""));
            }
            if request.method != "PATCH" {
                return None;
            }
            if ["raced", "copied"].contains(&case) {
                store.objects.insert(format!("/{case}/prod"), json!({"key": "prod"}));
            } else if ["unanswered", "silent"].contains(&case) {
                store.serve(request);
            }
            Some(match case {
                "ignored" => reply(200, old?),
                "echoed" | "copied" => reply(200, request.json()),
                "unanswered" => hang_up(),
                _ => text(204, ""),
            })
        });
        workspace.config(&cases("t_named", &all, "key = \"prod\"")).try_apply().fails_with(&[
            "another object is at /taken/prod already",
            "the object is at /ignored/staging, not at its planned path",
            "the object is at /echoed/staging",
            "the object is at /raced/staging",
            "the object is at /copied/staging",
        ]);
        assert_eq!(mock.seen("PATCH /taken").len(), 0);
        let key = |case: &str| workspace.state(&format!("t_named.{case}"))["key"].clone();
        assert_eq!([key("unanswered"), key("silent")], ["staging", "prod"]);

        // The next read finds the object whose rename got no answer.
        mock.behave(|_, _| None);
        workspace.destroy();
        assert_eq!(mock.paths(), ["/copied/prod", "/raced/prod", "/taken/prod"]);
    });
}
