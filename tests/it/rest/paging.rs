//! Objects that are found in a list.

use serde_json::json;

use super::{
    against_mock, case_of, cases,
    mock::{Mock, reply, text},
    stored, things,
};

const KEYS: &str = r#"
    adopt          = true
    appears_within = "0s"
    read {
      path  = "/${self.case}"
      query = { limit = 1 }
      match = object.key == "k"
      next  = coalesce(response.links.next, response.headers.x-more != null ? { page = page + 1 } : {})
    }"#;

#[test]
fn a_match_is_searched_page_by_page_and_a_doubt_is_an_error() {
    let found = ["linked", "numbered", "moving"];
    let missing = ["absent", "short", "gone"];
    let failing = ["twins", "torn", "circle", "stuck", "abroad", "wrapped"];
    against_mock("probe = \"/me\"", &things(KEYS), |workspace, mock| {
        workspace
            .config(&[&found[..], &missing, &failing].map(|all| cases("t_named", all, "")).concat())
            .apply();
        let other = Mock::start();
        let abroad = format!("<{}/abroad>; rel=next", other.url);
        mock.behave(move |request, _| {
            let page: usize = request.parameter("page").map_or(1, |page| page.parse().unwrap());
            let (ours, others) =
                (json!({"key": "k", "note": "found"}), reply(200, json!([{"key": page}])));
            Some(match (case_of(request), page) {
                ("linked", 1) => {
                    others.header("Link", "<?page=2>; rel=\"next\", <?page=9>; rel=\"last\"")
                }
                ("linked" | "numbered", 2) => reply(200, json!([ours])).header("X-More", "1"),
                ("moving", 1) if request.nth > 0 => reply(200, json!([ours])),
                ("numbered" | "moving" | "absent" | "torn", 1) => others.header("X-More", "1"),
                ("torn" | "gone", _) => text(404, ""),
                ("twins", _) => reply(200, json!([ours, ours])),
                ("circle", _) => {
                    others.header("Link", &format!("<?page={}>; rel=next", 2 + page % 2))
                }
                ("stuck", _) => reply(200, json!([{"key": 0}])).header("X-More", "1"),
                ("abroad", _) => others.header("Link", &abroad),
                ("wrapped", _) => reply(200, json!({"items": []})),
                _ => others,
            })
        });
        let refresh = ["apply", "-auto-approve", "-refresh-only"].map(String::from);
        let targets = found.iter().chain(&missing).map(|case| format!("-target=t_named.{case}"));
        let arguments: Vec<String> = refresh.into_iter().chain(targets).collect();
        workspace.run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).succeeds();
        assert!(
            found.iter().all(|case| workspace.state(&format!("t_named.{case}"))["note"] == "found")
        );
        assert_eq!(
            (stored(workspace, "t_named", &missing).len(), mock.seen("GET /me").len()),
            (0, 3)
        );
        let counts = |all: [&str; 3]| all.map(|case| mock.lines(case).len());
        assert_eq!([counts(found), counts(missing)], [[2, 2, 3], [10, 3, 3]]);
        assert_eq!(mock.seen("GET /numbered")[1].query, "limit=1&page=2");

        workspace.run(&["apply", "-auto-approve", "-refresh-only"]).fails_with(&[
            "GET /twins answered 200 OK, but more than one object matches",
            "GET /torn answered 404",
            "GET /circle answered 200 OK, but its next page was read before",
            "GET /stuck answered 200 OK, with a page that it gave before",
            &format!("its next page is at {}", other.url),
            "GET /wrapped answered 200 OK, but its result is an object, not a list",
        ]);
        assert_eq!(stored(workspace, "t_named", &failing), failing);
        assert_eq!(other.lines(""), [""; 0]);
    });
}

#[test]
fn pages_with_no_end_stop_at_the_limit() {
    against_mock("", &things(KEYS), |workspace, mock| {
        workspace.config(&cases("t_named", &["a"], "")).apply();
        let mut count = 0;
        mock.behave(move |_, _| {
            count += 1;
            Some(text(200, "[]").header("Link", &format!("</a/{count}>; rel=next")))
        });
        workspace
            .try_apply()
            .fails_with(&["GET /a/9999 answered 200 OK, but its pages go on past the limit"]);
        assert_eq!(stored(workspace, "t_named", &["a"]), ["a"]);
    });
}

#[test]
fn a_match_finds_an_id_that_the_api_gives_in_another_type() {
    let resource = |id: &str| {
        format!(
            "resource \"t_{id}\" {{\npath = \"/${{self.case}}/${{self.id}}\"\nid = {id}\n\
             read {{\npath = \"/${{self.case}}\"\nmatch = object.id == self.id\nnext = null\n}}\n\
             attribute \"case\" {{ type = string }}\n}}\n"
        )
    };
    against_mock("", &(resource("string") + &resource("int64")), |workspace, mock| {
        mock.behave(|request, _| {
            let object =
                if case_of(request) == "number" { json!({"id": 7}) } else { json!({"id": "7"}) };
            Some(reply(
                200,
                if request.method == "GET" { json!([{"id": 6}, object]) } else { object },
            ))
        });
        workspace.config(&(cases("t_string", &["number"], "") + &cases("t_int64", &["text"], "")));
        workspace.apply();
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_match_uses_the_comparison_of_its_attribute() {
    let types = r#"resource "t_invite" {
          path = "/invites/${self.email}"
          read {
            path  = "/invites"
            match = object.to.address == self.email
            next  = null
          }
          attribute "email" {
            type        = string
            custom_type = case_insensitive
            replace     = true
            from        = object.to.address
          }
        }"#;
    against_mock("probe = \"/me\"", types, |workspace, mock| {
        let mut invites = Vec::new();
        mock.behave(move |request, _| {
            let sent = request.json()["email"].as_str().map(str::to_lowercase);
            invites.extend(sent.map(|email| json!({"to": {"address": email}})));
            Some(reply(200, if request.method == "GET" { json!(invites) } else { json!(null) }))
        });
        workspace.config("resource \"t_invite\" \"a\" { email = \"Ann@example.com\" }").apply();
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_list_that_is_built_from_pages_is_whole_or_an_error() {
    let data = |name: &str, keys: &str| {
        format!(
            "data \"t_{name}\" {{\npath = \"/${{self.case}}\"\n{keys}\n\
             attribute \"case\" {{ type = string }}\n\
             attribute \"logins\" {{\ntype = list(string)\ncomputed = true\n}}\n}}\n"
        )
    };
    let types = data("built", "result = { logins = [for user in response.body : user.login] }")
        + &data("wrapped", "");
    let blocks =
        |name: &str, all: &[&str]| cases(&format!("t_{name}"), all, "").replace("resource", "data");
    against_mock("next = response.links.next", &types, |workspace, mock| {
        mock.behave(|request, _| {
            let case = case_of(request);
            let page = |login: &str| match case.starts_with("wrapped") {
                true => reply(200, json!({"ok": true, "logins": [login]})),
                false => reply(200, json!([{"login": login}])),
            };
            Some(match (case, request.parameter("after")) {
                ("not_ok", _) | ("later_not_ok" | "wrapped_not_ok", Some(_)) => {
                    reply(200, json!({"ok": false}))
                }
                (_, Some("zo%C3%AB")) => page("bob"),
                ("malformed", _) => page("ann").header("Link", "?after=zoë; rel=next"),
                _ => page("ann").header("Link", "</>; title=\"a, <b>\", <?after=zoë>; rel=next"),
            })
        });
        workspace
            .config(&(blocks("built", &["linked"]) + &blocks("wrapped", &["wrapped"])))
            .apply();
        for address in ["data.t_built.linked", "data.t_wrapped.wrapped"] {
            assert_eq!(workspace.state(address)["logins"], json!(["ann", "bob"]));
        }
        let failing = blocks("built", &["not_ok", "later_not_ok", "malformed"]);
        workspace
            .config(&(failing + &blocks("wrapped", &["wrapped_not_ok"])))
            .try_apply()
            .fails_with(&[
                "GET /not_ok answered 200 OK, but with no attribute",
                "GET /later_not_ok answered 200 OK, but not in the form of the page before",
                "GET /malformed answered 200 OK, but its Link header can't be parsed",
                "GET /wrapped_not_ok answered 200 OK, but without the lists of the first page",
            ]);
    });
}
