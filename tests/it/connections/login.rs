//! `login`, `rate_limit`, and what the log shows of a request.

use std::time::Duration;

use serde_json::json;

use crate::{
    rest::{
        TOKEN, against_mock, case_of, cases, manifest,
        mock::{reply, text},
        things,
    },
    support::{Run, TERRASHIM, Workspace},
};

fn traced_apply(workspace: &Workspace) -> Run {
    Run::of(workspace.command(&["apply", "-auto-approve"]).env("TF_LOG_PROVIDER", "trace"))
}

#[test]
fn requests_in_flight_share_one_login_and_one_more_after_a_401() {
    let api = r#"
        headers = { X-Version = "2" }
        login {
          path            = "/sessions"
          request_headers = { X-App = "t" }
          body            = { user = "ann", key = base64encode(provider.token) }
          headers         = { Auth = "Session ${response.body.session}" }
          query           = { sid = response.headers.x-sid }
        }"#;
    against_mock(api, &things(""), |workspace, mock| {
        mock.behave(|request, _| match (request.path.as_str(), request.header("auth")) {
            ("/sessions", _) => {
                let body =
                    json!({"session": format!("opaque-{}", request.nth), "spare": "opaque-spare"});
                Some(reply(200, body).header("X-Sid", "opaque-sid"))
            }
            ("/echo", session) => {
                Some(text(400, &format!("no {} or {}", &session[8..], request.query)))
            }
            (_, "Session opaque-0") => Some(text(401, "")),
            _ => None,
        });
        workspace
            .config(&(cases("t_thing", &["a"], "count = 8") + &cases("t_thing", &["echo"], "")));
        traced_apply(workspace)
            .fails_with(&["POST /echo answered 400", "no (sensitive) or sid=(sensitive)"])
            .never_says(&["opaque", "czNjcmV0"]);
        let logins = mock.seen("POST /sessions");
        assert_eq!((logins.len(), mock.paths().len()), (2, 8));
        assert_eq!(
            ["x-version", "x-app", "auth"].map(|name| logins[1].header(name)),
            ["2", "t", ""]
        );
        assert_eq!(logins[0].json()["user"], "ann");
        let last = mock.seen("POST /a").pop().unwrap();
        assert_eq!(
            [last.header("auth"), last.header("x-app"), &last.query],
            ["Session opaque-1", "", "sid=opaque-sid"]
        );
    });
}

#[test]
fn a_login_may_give_cookies_and_a_refused_one_is_not_repeated() {
    let api = r#"
        login {
          when            = provider.user != "nobody"
          path            = "/in/${provider.user}"
          request_headers = { Content-Type = "application/x-www-form-urlencoded" }
          body            = { password = provider.token }
          error           = response.body.problem
          expires_in      = provider.user == "brief" ? 0 : null
        }"#;
    let types = things("") + "\nprovider: attribute \"user\" { type = string }";
    against_mock(api, &types, |workspace, mock| {
        mock.behave(|request, _| match request.path.strip_prefix("/in/")? {
            "wrong" => Some(reply(403, json!({"message": "bad password"}))),
            "locked" => Some(reply(200, json!({"problem": "locked out"}))),
            "empty" => Some(reply(200, json!({}))),
            _ => Some(
                text(302, "")
                    .header("Set-Cookie", "sid=opaque-cookie; Path=/")
                    .header("Set-Cookie", "x=1"),
            ),
        });
        let users = ["ann", "brief", "nobody", "wrong", "locked", "empty"];
        let blocks = users.map(|user| {
            format!("provider \"t\" {{\nalias = {user:?}\nuser = {user:?}\n}}\n")
                + &cases("t_thing", &[user], &format!("count = 3\nprovider = t.{user}"))
        });
        traced_apply(workspace.config(&blocks.concat()))
            .fails_with(&[
                "the login POST /in/wrong answered 403",
                "bad password",
                "the login POST /in/locked answered 200 OK: locked out",
                "but with no cookie",
            ])
            .never_says(&["opaque", "s3cret", "may exist"]);
        assert_eq!(
            users.map(|user| mock.seen(&format!("POST /in/{user}")).len()),
            [1, 3, 0, 1, 1, 1]
        );
        assert_eq!(mock.only("POST /in/ann").text, "password=s3cret%2F%2B+%22token");
        assert_eq!(mock.seen("POST /ann")[2].header("cookie"), "sid=opaque-cookie; x=1");
        assert_eq!((mock.seen("POST /nobody")[0].header("cookie"), mock.paths().len()), ("", 9));
    });
}

#[test]
fn the_rate_holds_for_every_request_and_its_wait_is_outside_the_deadline() {
    let keys = "timeouts = { create = \"1500ms\" }";
    against_mock("rate_limit = \"4/1s\"\nprobe = \"/me\"", &things(keys), |workspace, mock| {
        workspace.config(&cases("t_named", &["a"], "count = 5\nkey = count.index")).apply();
        let times: Vec<_> = mock.seen("").iter().map(|seen| seen.at).collect();
        assert!(times.len() >= 10, "{:?}", mock.lines(""));
        assert!(times.windows(5).all(|five| five[4] - five[0] >= Duration::from_secs(1)));
    });
}

#[test]
fn the_trace_shows_queries_and_bodies_without_secrets() {
    let keys = r#"
        query = { dry_run = false, key = provider.token }
        body  = { envelope = fields }
        attribute "pin" {
          type      = string
          sensitive = true
          computed  = true
          from      = object.code
        }"#;
    against_mock("", &things(keys), |workspace, mock| {
        mock.behave(|request, _| {
            let others = json!([{"code": "opaque-1", "apiKey": "opaque-2", "name": "bystander"}]);
            let body = json!({"id": 1, "note": "n", "code": "opaque-3", "others": others});
            Some(match case_of(request) {
                "long" => {
                    reply(200, json!({"id": 2, "z": format!("{}{TOKEN}", "x".repeat(50_000))}))
                }
                _ => reply(201, body).header("Set-Cookie", "sid=opaque-4"),
            })
        });
        traced_apply(workspace.config(&cases("t_thing", &["a", "long"], "note = \"n\"")))
            .succeeds()
            .says(&[
                "POST /a: request",
                "envelope",
                "dry_run",
                "POST /a: response",
                "bystander",
                "xxx…",
            ])
            .never_says(&["opaque", "s3cret"]);
    });
}

#[test]
fn bad_input_to_a_key_is_an_error_at_its_line() {
    against_mock("", "", |workspace, _| {
        for (api, line, remedy) in [
            ("rate_limit = \"fast\"", 7, "such as \"10/1s\""),
            ("rate_limit = \"0/1s\"", 7, "from 1 to"),
            ("rate_limit = 10", 7, "such as \"10/1s\""),
            ("rate_limit = provider.rate", 7, "has no attribute rate"),
            ("login {\nbody = {}\n}", 7, "has a path or a url"),
            ("login {\npath = \"in\"\n}", 8, "start it with /"),
            ("login {\npath = \"/in\"\nheader = {}\n}", 9, "did you mean headers?"),
            ("login {\npath = \"/in\"\nbody = response.body\n}", 9, "no variable response"),
            ("login {\npath = \"/in\"\nheaders = { A = provider.token }\n}", 9, "request_headers"),
            (
                "login {\npath = \"/in\"\n}\noauth2 {\ntoken_url = \"\"\nclient_id = \"\"\n}",
                10,
                "remove one",
            ),
        ] {
            workspace.write("plugins/t/provider.hcl", &manifest(api, ""));
            Run::of(workspace.program(TERRASHIM).args(["check", "--provider", "plugins/t"]))
                .fails_with(&[&format!("provider.hcl:{line}: "), remedy]);
        }
    });
}
