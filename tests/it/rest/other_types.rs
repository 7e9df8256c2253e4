//! Data sources, ephemeral resources, lists and actions.

use serde_json::{Value, json};

use super::{
    against_mock,
    mock::{Mock, reply, text},
    workspace,
};
use crate::support::Engine;

const USER: &str = r#"
    attribute "login" { type = string }
    attribute "full_name" {
      type     = string
      computed = true
    }"#;

fn serve_users(mock: &Mock) {
    mock.behave(|request, _| {
        let page: usize = request.parameter("page").map_or(0, |page| page.parse().unwrap());
        let users = ["ann", "bo", "ann"]
            .map(|login| json!({"login": login, "fullName": format!("{login} {page}")}));
        let listed = reply(200, json!([users.get(page)?]))
            .header("Link", &format!("<?page={}>; rel=next", page + 1));
        match request.path.as_str() {
            "/orgs/acme/users" if page == 2 => Some(reply(200, json!([users[2]]))),
            "/orgs/acme/users" => Some(listed),
            "/users/ANN" => Some(reply(200, users[0].clone())),
            _ => None,
        }
    });
}

#[test]
fn a_data_source_reads_one_object_one_match_or_all_items() {
    let types = format!(
        r#"data "t_user" {{
          path = "/users/${{self.login}}"
          {USER}
        }}
        data "t_member" {{
          path  = "/orgs/acme/users"
          match = object.login == self.login
          {USER}
        }}
        data "t_users" {{
          path = "/orgs/acme/users"
          attribute "items" {{
            type     = list(object({{ full_name = string }}))
            computed = true
          }}
        }}"#
    );
    against_mock("names = \"camelCase\"\nnext = response.links.next", &types, |workspace, mock| {
        serve_users(mock);
        let data = |type_name: &str, login: &str| {
            format!("data {type_name:?} {login:?} {{ login = {login:?} }}\n")
        };
        let config =
            data("t_user", "ANN") + &data("t_member", "bo") + "data \"t_users\" \"all\" {}";
        workspace.config(&config).apply().never_says(&["Warning: The"]);
        assert_eq!(
            workspace.state("data.t_user.ANN"),
            json!({"login": "ANN", "full_name": "ann 0"})
        );
        assert_eq!(workspace.state("data.t_member.bo")["full_name"], "bo 1");
        let names = ["ann 0", "bo 1", "ann 2"].map(|name| json!({"full_name": name}));
        assert_eq!(workspace.state("data.t_users.all")["items"], json!(names));

        workspace
            .config(&(data("t_user", "cy") + &data("t_member", "ann") + &data("t_member", "cy")));
        workspace.try_apply().fails_with(&[
            "GET /users/cy answered 404",
            "more than one object matches",
            "GET /orgs/acme/users answered 200 OK, but without the object",
        ]);
    });
}

#[test]
fn an_ephemeral_resource_is_opened_and_closed() {
    let types = r#"
        ephemeral "t_lease" {
          path = "/roles/${self.role}/leases"
          open {}
          open {
            when = self.role == "half"
            path = "/activate"
          }
          close {
            path = "/revoke"
            body = { lease = self.secret }
          }
          attribute "role" { type = string }
          attribute "ttl" { type = int32 }
          attribute "secret" {
            type     = string
            computed = true
          }
        }
        resource "t_login" {
          path = "/logins/${self.id}"
          id   = string
          attribute "password" {
            type       = string
            write_only = true
          }
        }"#;
    against_mock("", types, |workspace, mock| {
        mock.behave(|request, _| match request.path.as_str() {
            "/revoke" => Some(text(204, "")),
            "/roles/admin/leases" => {
                Some(reply(200, json!({"secret": format!("leased-{}", request.nth), "ttl": 1})))
            }
            _ => None,
        });
        workspace.config(
            "ephemeral \"t_lease\" \"a\" {\nrole = \"admin\"\nttl = 60\n}\n\
             resource \"t_login\" \"a\" { password = ephemeral.t_lease.a.secret }",
        );
        workspace.apply();
        let (opened, closed) = (mock.seen("POST /roles"), mock.seen("POST /revoke"));
        assert_eq!((opened[0].json(), opened.len()), (json!({"ttl": 60}), closed.len()));
        assert_eq!(
            closed.last().unwrap().json()["lease"],
            mock.only("POST /logins").json()["password"]
        );
        assert!(!workspace.read("terraform.tfstate").contains("leased-"));

        mock.behave(|request, _| match request.path.as_str() {
            "/roles/half/leases" => Some(reply(200, json!({"secret": "half-open"}))),
            "/activate" => Some(text(403, "")),
            _ => Some(text(204, "")),
        });
        workspace.config("ephemeral \"t_lease\" \"a\" {\nrole = \"half\"\nttl = 60\n}");
        workspace.run(&["plan", "-refresh=false"]).fails_with(&["POST /activate answered 403"]);
        assert_eq!(mock.only("POST /revoke").json(), json!({"lease": "half-open"}));
    });
}

#[test]
fn full_a_list_reads_items_as_its_resource_and_an_action_posts() {
    let types = r#"
        resource "t_user" {
          path = "/orgs/${self.org}/users/${self.name}"
          attribute "org" {
            type     = string
            identity = true
          }
          attribute "name" {
            type     = string
            field    = "login"
            identity = true
          }
          attribute "full_name" { type = string }
        }
        list "t_user" {
          path = "/orgs/${self.org}/users"
          next = response.links.next
          attribute "org" { type = string }
        }
        action "t_restart" {
          path = "/servers/${self.server}/restart"
          attribute "server" { type = string }
          attribute "is_forced" { type = bool }
          wait {
            path  = "/me"
            until = response.status == 200
          }
        }"#;
    let mock = Mock::start();
    serve_users(&mock);
    let workspace = workspace(Engine::terraform(), &mock.url, "names = \"camelCase\"", types);
    let query = "list \"t_user\" \"all\" {\nprovider = t\nlimit = 2\ninclude_resource = true\nconfig { org = \"acme\" }\n}";
    let events =
        workspace.write("users.tfquery.hcl", query).run(&["query", "-json"]).succeeds().stdout;
    let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let found: Vec<_> =
        events.filter_map(|event| event.get("list_resource_found").cloned()).collect();
    assert_eq!(
        (found.len(), mock.lines("").len(), &found[1]["display_name"]),
        (2, 2, &json!("bo"))
    );
    assert_eq!(
        found[1]["resource_object"],
        json!({"org": "acme", "name": "bo", "full_name": "bo 1"})
    );

    workspace
        .config("action \"t_restart\" \"a\" {\nconfig {\nserver = \"s\"\nis_forced = false\n}\n}");
    workspace.run(&["apply", "-auto-approve", "-invoke=action.t_restart.a"]).succeeds();
    assert_eq!(mock.only("POST /servers/s/restart").json(), json!({"isForced": false}));
    mock.only("GET /me");
}

#[test]
fn a_large_response_gives_all_that_is_read_of_it() {
    let types = r#"data "t_big" {
          path   = "/big"
          result = response.body.data
          error  = response.body.meta.problem
          attribute "owner" {
            type     = string
            computed = true
            from     = object.links.owner.login
          }
          attribute "labels" {
            type     = any
            computed = true
          }
          attribute "rules" {
            type     = list(object({ port = int32 }))
            computed = true
          }
        }"#;
    against_mock("", types, |workspace, mock| {
        let big = |problem: Value| {
            let (links, rules) =
                (json!({"owner": {"login": "ann"}}), json!([{"port": 1, "x": [2]}]));
            let data = json!({"links": links, "labels": {"a": {"b": 1}}, "rules": rules});
            json!({"data": data, "meta": {"problem": problem}, "unread": ["x".repeat(2 << 20)]})
        };
        mock.put("/big", big(Value::Null));
        workspace.config("data \"t_big\" \"a\" {}").apply();
        let state = workspace.state("data.t_big.a");
        assert_eq!((&state["owner"], &state["rules"]), (&json!("ann"), &json!([{"port": 1}])));
        assert_eq!(state["labels"]["value"], json!({"a": {"b": 1}}));
        mock.put("/big", big(json!("too much")));
        workspace.run(&["plan"]).fails_with(&["too much"]);
    });
}
