//! What a handler prints counts only for the call that it belongs to.

use serde_json::json;

use super::running::{THING, things};
use crate::support::{Run, on_any_engine, python};

/// Things that are made one after another.
fn in_turn(names: &[&str]) -> String {
    let thing = |(index, name): (usize, &&str)| {
        let after = index.checked_sub(1).map(|before| format!("t_thing.{}", names[before]));
        format!(
            "resource \"t_thing\" \"{name}\" {{\nname = \"{name}\"\npassword = \"{name}-secret\"\n\
             depends_on = [{}]\n}}\n",
            after.unwrap_or_default()
        )
    };
    names.iter().enumerate().map(thing).collect()
}

#[test]
fn what_comes_late_is_not_the_next_call_s() {
    on_any_engine(&format!("handler: processes = 1\n{THING}"), |workspace| {
        workspace.behave(
            r#"
            import os, select, sys
            def line(**message):
                return json.dumps({"jsonrpc": "2.0", **message}) + "\n"
            stray = line(method="checkpoint", params={"state": {"id": "stray"}})
            for request in map(json.loads, sys.stdin):
                name, own = request["params"]["planned"]["name"], request["id"]
                answer = line(id=own, result={"state": {"id": name}})
                said = {
                    "first": answer + '{"msg": "done"}\n' + "used first-secret\n" + stray[:30],
                    "second": line(id=own - 1, result={"state": {"id": "stray"}}) + answer,
                    "third": answer + stray,
                    "last": line(method="checkpoint", params={"id": own - 1, "state": {"id": "stray"}})
                    + line(id=own, error={"code": 1, "message": "quota exceeded"}),
                }
                os.write(1, said[name].encode())
                # It goes on only when the next request is there to be read.
                select.select([0], [], [])
                if name == "first":
                    os.write(1, stray[30:].encode())
                if name == "second":
                    sys.exit()
            "#,
        );
        workspace.config(&in_turn(&["first", "second", "third", "last"]));
        let mut apply = workspace.command(&["apply", "-auto-approve"]);
        Run::of(apply.env("TF_LOG_PROVIDER", "debug"))
            .fails_with(&["quota exceeded", "after its call had ended", "used (sensitive)"])
            .never_says(&["may exist", "used first-secret", "before it answered"]);
        for name in ["first", "second", "third"] {
            let instance = workspace.instance(&format!("t_thing.{name}"));
            assert_eq!(
                (&instance["attributes"]["id"], instance.get("status")),
                (&json!(name), None)
            );
        }
        assert!(!workspace.is_stored("t_thing.last"));
    });
}

#[test]
fn a_handler_that_dies_before_it_reads_has_made_nothing() {
    let command = "handler: command = [\"sh\", \"-c\", \"echo no such module >&2; exit 4\"]";
    on_any_engine(&format!("{command}\n{THING}"), |workspace| {
        let apply = workspace.config(&things(&["a"])).try_apply();
        apply.fails_with(&["exit status: 4", "no such module"]).never_says(&["may exist"]);
    });
}

#[test]
fn a_result_is_found_among_lines_of_a_log() {
    on_any_engine(&format!("handler: reuse = false\n{THING}"), |workspace| {
        workspace.behave(
            r#"
            import sys
            def create(params):
                name = params["planned"]["name"]
                print(json.dumps({"level": "info", "state": "creating"}))
                print(json.dumps({"state": {"id": name}}, indent=2))
                print(json.dumps({"level": "info", "state": {"id": "stray"}}))
                print(json.dumps({"level": "info", "msg": "all done"}), "{}", sep="\n")
                sys.exit(name == "failing")
            "#,
        );
        let mut apply =
            workspace.config(&things(&["a", "failing"])).command(&["apply", "-auto-approve"]);
        Run::of(apply.env("TF_LOG_PROVIDER", "debug")).fails_with(&["exit status: 1", "all done"]);
        assert_eq!(workspace.instance("t_thing.a").get("status"), None);
        for name in ["a", "failing"] {
            assert_eq!(workspace.state(&format!("t_thing.{name}"))["id"], name);
        }
    });
}

#[test]
fn checkpoints_and_the_answer_merge_at_every_depth() {
    let nested = |nesting: &str| {
        format!(
            "attribute \"{nesting}\" {{\nnesting = \"{nesting}\"\nattribute \"net\" {{ type = string }}\n\
             attribute \"nic\" {{\ntype = string\ncomputed = true\n}}\n\
             attribute \"ip\" {{\ntype = string\ncomputed = true\n}}\n}}\n"
        )
    };
    let attributes = ["single", "list", "set", "map"].map(nested).concat();
    let labels = "attribute \"labels\" {\ntype = map(string)\ncomputed = true\n}";
    let schema =
        THING.replace("attribute \"name\"", &format!("{attributes}{labels}\nattribute \"name\""));
    on_any_engine(&schema, |workspace| {
        workspace.behave(
            r#"
            def said(key, prefix, order):
                a, b = ({"net": net, key: prefix + net} for net in "ab")
                bare = {key: prefix + "a"}
                return {"single": bare, "list": [bare], "set": [a, b][::order], "map": {"k": bare}}
            def create(params):
                notify("checkpoint", state={"id": "vm", "labels": {"stage": "early"}})
                notify("checkpoint", id=request["id"], state=said("nic", "nic-", 1))
                state = {**said("ip", "ip-", -1), "id": None, "labels": {"ready": "yes"}}
                if params["planned"]["name"] == "failing":
                    raise Failure("it never booted", state=state)
                return {"state": state}
            "#,
        );
        let thing = |name| {
            format!(
                "resource \"t_thing\" \"{name}\" {{\nname = \"{name}\"\nsingle = {{ net = \"a\" }}\n\
                 list = [{{ net = \"a\" }}]\nset = [{{ net = \"a\" }}, {{ net = \"b\" }}]\n\
                 map = {{ k = {{ net = \"a\" }} }}\n}}\n"
            )
        };
        let names = ["sound", "failing"];
        workspace.config(&names.map(thing).concat()).try_apply().fails_with(&["never booted"]);
        let [a, b] = ["a", "b"]
            .map(|net| json!({"net": net, "nic": format!("nic-{net}"), "ip": format!("ip-{net}")}));
        for name in names {
            let due = json!({
                "id": "vm", "name": name, "password": null, "labels": {"ready": "yes"},
                "single": a, "list": [a], "set": [a, b], "map": {"k": a},
            });
            assert_eq!(workspace.state(&format!("t_thing.{name}")), due);
        }
    });
}

#[test]
fn a_deadline_passes_in_a_flood_and_not_in_a_queue() {
    let timed =
        THING.replace("attribute \"name\"", "timeouts = { create = \"1s\" }\nattribute \"name\"");
    on_any_engine(&format!("handler: processes = 1\n{timed}"), |workspace| {
        // Each call holds the only process until its own deadline, while the other waits for it.
        workspace.behave(
            r#"
            import subprocess, sys
            def create(params):
                flood = subprocess.Popen(["yes"])
                assert json.loads(sys.stdin.readline())["method"] == "cancel"
                flood.kill()
                flood.wait()
                print()
                return {"state": {"id": params["planned"]["name"]}}
            "#,
        );
        workspace.config(&things(&["a", "b"])).apply();
        assert_eq!(workspace.calls("create").len(), 2);
    });
}

#[test]
fn a_handler_finds_no_terminal_to_prompt_at() {
    on_any_engine(THING, |workspace| {
        workspace.config(&things(&["a"])).behave(
            r#"
            def create(params):
                try:
                    open("/dev/tty")
                except OSError:
                    raise Failure("there is no terminal")
                return {"state": {"id": "it would be stopped if it read"}}
            "#,
        );
        let in_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
        let mut apply = workspace.program(python());
        apply.args(["-c", in_terminal]).arg(&workspace.engine.0).args(["apply", "-auto-approve"]);
        Run::of(&mut apply).says(&["there is no terminal"]);
    });
}
