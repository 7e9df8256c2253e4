//! Whole lives of objects: create, an empty plan, update, rename, drift, import and destroy.

use serde_json::json;

use super::{
    against_mock, cases,
    mock::{FIRST_ID, Mock, reply, text},
    things, workspace,
};
use crate::support::engines;

const TYPES: &str = r##"
resource "t_label" {
  path = "/orgs/${self.org}/labels/${self.id}"
  id   = int64
  attribute "org" { type = string }
  attribute "big_number" { type = uint64 }
  attribute "color" {
    type      = string
    normalize = lower(trimprefix(value, "#"))
  }
  attribute "note" {
    type     = string
    optional = true
  }
}
resource "t_repo" {
  path = "/repos/${self.key}"
  appears_within = "0s"
  attribute "key" { type = string }
  attribute "has_wiki" {
    type         = bool
    default      = true
    after_create = true
  }
  attribute "owner" {
    type    = string
    replace = true
    from    = object.owner.login
  }
}"##;

fn config(org: &str, key: &str, note: &str) -> String {
    format!(
        "resource \"t_label\" \"a\" {{\norg = {org:?}\ncolor = \"#FF0000\"\n\
         big_number = 18446744073709551615\nnote = {note}\n}}\n\
         resource \"t_repo\" \"a\" {{\nkey = {key:?}\nowner = \"ann\"\n}}"
    )
}

#[test]
fn objects_live_from_create_to_destroy_with_no_handler() {
    for engine in engines() {
        let mock = Mock::start();
        let api = "names = \"camelCase\"\nprobe = \"/me\"";
        let workspace = workspace(engine, &mock.url, api, TYPES);
        let behave = || {
            mock.behave(|request, store| {
                let mut request = request.clone();
                request.text = request.text.replace("#FF0000", "ff0000");
                request.text = request.text.replace("\"ann\"", r#"{"login":"ann"}"#);
                Some(store.serve(&request))
            })
        };
        behave();
        let apply =
            |config: String| workspace.config(&config).apply().never_says(&["Warning: The"]);
        apply(config("a/b c", "one", "\"first\""));
        let sent = r##"{"bigNumber":18446744073709551615,"color":"#FF0000","note":"first"}"##;
        assert_eq!(mock.only("POST /orgs/a%2Fb%20c/labels").text, sent);
        assert_eq!(mock.only("POST /repos").json(), json!({"key": "one", "owner": "ann"}));
        assert_eq!(mock.only("PATCH /repos/one").json(), json!({"key": "one", "hasWiki": true}));
        let id = workspace.state("t_label.a")["id"].as_u64().unwrap();
        assert!([FIRST_ID, FIRST_ID + 1].contains(&id));
        let label = format!("/orgs/a%2Fb%20c/labels/{id}");
        workspace.assert_empty_plan();

        behave();
        apply(config("a/b c", "two", "null"));
        assert_eq!(mock.only(&format!("PATCH {label}")).json().get("note"), Some(&json!(null)));
        assert_eq!(mock.only("PATCH /repos/one").json()["key"], "two");
        assert_eq!(mock.paths(), [label.as_str(), "/repos/two"]);

        // A member that the API leaves out was cleared, and an object that it lacks is gone.
        mock.put("/repos/two", json!({"key": "two", "owner": {"login": "ann"}, "extra": 1}));
        mock.state().store.objects.remove(&label);
        mock.forget();
        let plan = workspace.config(&config("a/b c", "two", "null")).plan();
        assert_eq!([plan.action("t_repo.a"), plan.action("t_label.a")], ["update", "create"]);
        mock.only("GET /me");
        workspace.run(&["apply", "plan"]).succeeds();

        assert_eq!(
            workspace.config(&config("x", "two", "null")).plan().action("t_label.a"),
            "delete,create"
        );
        workspace.destroy();
        assert_eq!(mock.paths(), [""; 0]);
    }
}

#[test]
fn an_import_takes_the_attributes_of_the_path_and_sends_no_update() {
    against_mock("", TYPES, |workspace, mock| {
        let label = json!({"id": FIRST_ID, "color": "ff0000", "big_number": 1, "note": ""});
        mock.put(&format!("/orgs/acme/labels/{FIRST_ID}"), label);
        mock.put("/repos/a%2Fb", json!({"key": "a/b", "has_wiki": true}));
        workspace.config(&format!(
            "import {{\nto = t_label.a\nid = \"acme/{FIRST_ID}\"\n}}\n\
             import {{\nto = t_repo.a\nid = \"a/b\"\n}}\n\
             resource \"t_repo\" \"a\" {{\nkey = \"a/b\"\nowner = \"ann\"\n}}"
        ));
        workspace.run(&["plan", "-generate-config-out=generated.tf"]).succeeds();
        workspace.apply();
        let expected = json!({"id": FIRST_ID, "org": "acme", "color": "ff0000", "big_number": 1, "note": null});
        assert_eq!(workspace.state("t_label.a"), expected);
        assert_eq!(workspace.state("t_repo.a")["owner"], "ann");
        assert!(mock.seen("").iter().all(|seen| seen.method == "GET"), "{:?}", mock.lines(""));
        workspace.assert_empty_plan();
    });
}

#[test]
fn an_id_comes_from_the_result_the_location_or_a_read() {
    let types = things("")
        + r#"
        resource "t_bare" {
          path = "/${self.case}/${self.id}"
          id   = int64
          create { result = { id = response.body } }
          attribute "case" { type = string }
          attribute "etag" {
            type     = string
            computed = true
            from     = response.headers.etag
          }
          delete { headers = { If-Match = self.etag } }
        }"#;
    against_mock("probe = null", &types, |workspace, mock| {
        mock.behave(|request, store| {
            let at = |id: &str| format!("{}/{id}", request.path);
            match (request.line().as_str(), request.nth) {
                ("POST /located", _) => Some(text(201, "").header("Location", &at("7"))),
                ("POST /other", _) => Some(text(303, "<html>").header("Location", &at("8/"))),
                ("POST /accepted", _) => Some(text(202, "").header("Location", &at("9"))),
                ("POST /bare", _) => Some(text(200, &FIRST_ID.to_string())),
                (line, 0 | 1) if line.starts_with("GET /bare") => Some(text(404, "")),
                (line, _) if line.starts_with("GET /bare") => {
                    Some(text(200, "{}").header("ETag", "\"v1\""))
                }
                _ => Some(store.serve(request)),
            }
        });
        let located = ["located", "other", "accepted"];
        workspace
            .config(&(cases("t_thing", &located, "") + &cases("t_bare", &["bare"], "")))
            .apply();
        assert_eq!(
            located.map(|case| workspace.state(&format!("t_thing.{case}"))["id"].clone()),
            [7, 8, 9]
        );
        assert_eq!(
            workspace.state("t_bare.bare"),
            json!({"case": "bare", "id": FIRST_ID, "etag": "\"v1\""})
        );
        assert_eq!(mock.lines("").iter().filter(|line| line.starts_with("GET")).count(), 3);
        mock.behave(|_, _| None);
        workspace.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeds();
        assert_eq!(mock.only("DELETE /bare").header("if-match"), "\"v1\"");
    });
}

#[test]
fn repeated_blocks_go_in_order_and_a_failure_halfway_stores_what_was_done() {
    let types = r#"
        resource "t_team" {
          path = "/teams/${self.key}"
          update {
            when   = planned.key != self.key
            method = "POST"
            path   = "/teams/${self.key}/rename"
            body   = { to = planned.key }
            result = { key = planned.key }
          }
          update {}
          update {
            for_each = setsubtract(planned.members, self.members)
            method   = "PUT"
            path     = "/teams/${self.key}/members/${each}"
            body     = null
          }
          update {
            for_each = setsubtract(self.members, planned.members)
            method   = "DELETE"
            path     = "/teams/${self.key}/members/${each}"
          }
          read {}
          read {
            path   = "/teams/${self.key}/members"
            result = { members = [for member in response.body : member.login] }
            next   = length(response.body) > 0 ? { page = page + 1 } : null
          }
          attribute "key" { type = string }
          attribute "members" {
            type         = set(string)
            after_create = true
            field        = null
            from         = object.members
          }
        }"#;
    let team = |key: &str, members: &str| {
        format!("resource \"t_team\" \"a\" {{\nkey = {key:?}\nmembers = {members}\n}}")
    };
    against_mock("", types, |workspace, mock| {
        let mut members = Vec::<String>::new();
        mock.behave(move |request, store| {
            let member = request.path.split_once("/members/").map(|(_, name)| name.to_owned());
            match (request.method.as_str(), member) {
                ("PUT", Some(name)) if name == "zed" => {
                    return Some(reply(422, json!({"message": "no zed"})));
                }
                ("PUT", Some(name)) => members.push(name),
                ("DELETE", Some(name)) => {
                    // Someone else has just removed it.
                    members.retain(|member| *member != name);
                    return Some(text(404, ""));
                }
                ("POST", _) if request.path.ends_with("/rename") => {
                    store.objects = [("/teams/new".into(), json!({"key": "new"}))].into();
                }
                ("GET", _) if request.path.ends_with("/members") => {
                    let page: usize =
                        request.parameter("page").map_or(1, |page| page.parse().unwrap());
                    let one = members.get(page - 1).map(|name| json!({"login": name}));
                    return Some(reply(200, json!(Vec::from_iter(one))));
                }
                _ => return None,
            }
            Some(text(204, ""))
        });
        workspace.config(&team("old", r#"["ann", "bo"]"#)).apply().never_says(&["Warning: The"]);
        assert_eq!(mock.only("PUT /teams/old/members/ann").header("content-length"), "0");
        workspace.assert_empty_plan();

        mock.forget();
        let failed = workspace.config(&team("new", r#"["bo", "zed"]"#)).try_apply();
        failed.fails_with(&[
            "PUT /teams/new/members/zed answered 422",
            "no zed",
            "provider.hcl:12",
        ]);
        let changes: Vec<_> =
            mock.lines("").into_iter().filter(|line| !line.starts_with("GET")).collect();
        assert_eq!(
            changes,
            ["POST /teams/old/rename", "PATCH /teams/new", "PUT /teams/new/members/zed"]
        );
        assert_eq!(workspace.state("t_team.a"), json!({"key": "new", "members": ["ann", "bo"]}));

        workspace.config(&team("new", r#"["bo", "cy"]"#)).apply().never_says(&["Warning: The"]);
        assert_eq!(mock.only("DELETE /teams/new/members/ann").text, "");
        workspace.assert_empty_plan();
    });
}
