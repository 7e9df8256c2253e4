//! Handlers beside requests: for a type, for one operation, and of a type's own.

use serde_json::json;

use super::{against_mock, cases, mock::FIRST_ID, things};
use crate::support::{python, repository};

#[test]
fn each_call_goes_to_the_requests_or_to_the_handler_that_it_names() {
    let command = json!([python(), "-S", repository().join("tests/it/support/scripted.py")]);
    let plain = |name: &str, keys: &str| {
        format!(
            "resource \"t_{name}\" {{\n{keys}\nattribute \"case\" {{ type = string }}\nid = string\n}}\n"
        )
    };
    let own = format!("handler {{\ncommand = {command}\nprocesses = 1\n}}");
    let types = format!(
        "provider: handler {{\nprovider: command = {command}\nprovider: int64_as_string = true\nprovider: }}\n\
         provider: attribute \"account\" {{\nprovider: type = int64\nprovider: default = 7\nprovider: }}\n\
         function \"f\" {{ returns = string }}\n{}\n{}{}{}",
        things(
            "hooks = [\"read\", \"delete\"]\nbody = merge(fields, { account = provider.account })"
        ),
        plain("shared", ""),
        plain("first", &own),
        plain("second", &own),
    );
    against_mock("", &types, |workspace, mock| {
        workspace.behave(
            r#"
            import os
            create = lambda p: {"state": {"id": f"{os.getpid()} {json.dumps(p['provider']['account'])}"}}
            read = lambda p: {"state": None if p["prior"]["case"] == "free" else {}}
            call = lambda p: {"value": "called"}
            "#,
        );
        let config = cases("t_thing", &["thing"], "")
            + &cases("t_named", &["free", "taken"], "")
            + &["shared", "first", "second"]
                .map(|name| cases(&format!("t_{name}"), &["a"], ""))
                .concat()
            + "output \"f\" { value = provider::t::f() }";
        workspace.config(&config).try_apply().fails_with(&["the object exists already"]);
        let mut lines = mock.lines("");
        lines.sort();
        assert_eq!(lines, ["POST /free", "POST /thing"]);
        assert_eq!(mock.only("POST /thing").text, r#"{"account":7}"#);
        assert_eq!(workspace.output("f"), "called");
        let [shared, first, second] = ["shared", "first", "second"]
            .map(|name| workspace.state(&format!("t_{name}.a"))["id"].as_str().unwrap().to_owned());
        assert!(
            shared.ends_with(" \"7\"") && first.ends_with(" 7") && first == second,
            "{shared} {first} {second}"
        );

        workspace
            .run(&["destroy", "-auto-approve", "-refresh=false", "-target=t_thing.thing"])
            .succeeds();
        let id =
            workspace.calls("delete")[0]["prior"]["id"].as_str().unwrap().parse::<u64>().unwrap();
        assert!(id >= FIRST_ID && mock.seen("DELETE").is_empty());
    });
}
