//! Configurations that are refused before any handler runs.

use serde_json::json;

use super::containers::{attributes, everywhere, instance, resource, unknown};
use crate::support::on_any_engine;

#[test]
fn every_validator_names_the_path_the_value_and_the_remedy() {
    let schema = attributes(
        r#"mode: type = string; one_of = ["a", "b"]
        size: type = number; min = 0.5; max = 9
        code: type = string; min_length = 2; max_length = 3
        names: type = list(string); pattern = "^[a-z]+$"; max_length = 2
        left: type = string; optional; conflicts_with = ["right"]
        right: type = string; optional; requires = ["third"]
        third: type = string; optional
        made: type = string; computed
        needed: type = string"#,
    );
    everywhere(&schema, |all| {
        all.config("mode = \"c\"\nsize = 0.25\ncode = \"é\"\nnames = [\"a\", \"B\", null]\nleft = \"l\"\nright = \"r\"\nneeded = null");
        all.refuses(
            &["validate"],
            &[
                r#"mode: "c" is not allowed; use one of "a", "b""#,
                "size: 0.25 is out of range; use a number from 0.5 to 9",
                r#"code: "é" has the wrong length; use a number of characters from 2 to 3"#,
                r#"names[1]: "B" does not match the pattern ^[a-z]+$"#,
                "names[2]: an element can't be null",
                "use a number of elements of at most 2",
                "left: this can't be set together with right",
                "right: this needs third too",
                "needed: this is required",
            ],
        );
        // Validators never judge an answer, so that drift can be repaired.
        let valid = json!({"mode": "a", "size": 9, "code": "ééé", "names": [], "left": null, "right": null, "third": null, "made": null, "needed": ""});
        all.config("mode = \"a\"\nsize = 9\ncode = \"ééé\"\nnames = []\nneeded = \"\"")
            .applies_to(valid.clone());
        all.behave("read = lambda p: answer(p, mode='z', size=99)").applies_to(valid);
    });
}

#[test]
fn groups_of_attributes_wait_for_unknown_values() {
    let schema = resource(
        r#"exactly_one_of = [["a", "b"]]
        at_least_one_of = [["c", "d"]]
        a: type = string; optional
        b: type = string; optional
        c: type = uint8; optional
        block "d" { nesting = "list" }
        made: type = string; computed"#,
    );
    on_any_engine(&schema, |w| {
        w.config(&instance("a = 1\nb = 2")).run(&["validate"]).fails_with(&[
            "set exactly one of a, b; 2 are set",
            "set at least one of c, d; 0 are set",
        ]);
        w.config(&instance("d {}"))
            .run(&["validate"])
            .fails_with(&["set exactly one of a, b; 0 are set"])
            .never_says(&["at least"]);
        w.config(&instance("a = 1\nc = 1\nmade = 1")).run(&["validate"]).fails_with(&["made"]);
        w.config(&(unknown("300", 0) + &instance("a = 1\nc = terraform_data.u.output")))
            .run(&["plan"])
            .succeeds();
        w.try_apply().fails_with(&["c: 300 does not fit the type uint8"]);
        assert!(w.calls("create").is_empty());
    });
}

#[test]
fn elements_that_would_merge_are_refused() {
    let schema = attributes(
        r#"rules: type = set(object({ port = uint16, proto = optional(string, "tcp") }))
        hosts: type = list(object({ name = string, size = optional(uint8) })); key = ["name"]
        names: type = set(string); custom_type = case_insensitive"#,
    );
    everywhere(&schema, |all| {
        all.config("rules = [{ port = 1 }, { port = 1, proto = \"tcp\" }]\nhosts = [{ name = \"a\" }, { name = \"a\", size = 1 }]\nnames = [\"a\", \"A\"]");
        all.refuses(
            &["validate"],
            &[
                r#"{port = 1, proto = "tcp"} is in the set twice"#,
                r#"hosts[1]: the key {name = "a"} is repeated"#,
                r#""a" is in the set twice"#,
            ],
        );
    });
}

#[test]
fn a_sensitive_value_is_in_no_error() {
    let schema = attributes(
        "pin: type = uint8; sensitive\nkeys: type = map(string); sensitive; pattern = \"^k\"\ntoken: type = string; sensitive",
    );
    everywhere(&schema, |all| {
        all.config("pin = 31337\nkeys = { hunter1 = \"hunter2\" }\ntoken = \"t\"");
        all.workspace
            .run(&["validate"])
            .fails_with(&["pin: (sensitive value) does not fit"])
            .never_says(&["31337", "hunter"]);
        all.config("pin = 1\nkeys = {}\ntoken = \"hunter3\"")
            .behave("create = lambda p: answer(p, token='hunter4')");
        all.workspace.try_apply().fails_with(&["(sensitive value)"]).never_says(&["hunter"]);
    });
}

#[test]
fn the_validate_hook_sees_unknowns_and_points_at_the_line() {
    let schema = resource(
        "hooks = [\"validate\"]\nlow: type = uint8\nhigh: type = uint8\nold: type = string; optional; deprecated = \"Use low.\"",
    );
    on_any_engine(&schema, |w| {
        w.behave(
            r#"
            def validate(p):
                if not p["unknown"] and p["config"]["low"] > p["config"]["high"]:
                    raise Failure("low is above high", detail="Swap them.", path=["low"])
            "#,
        );
        w.config(
            &(unknown("1", 0) + &instance("low = 2\nhigh = terraform_data.u.output\nold = \"x\"")),
        );
        w.run(&["validate"]).succeeds().says(&["Warning: Deprecated attribute", "old: Use low."]);
        assert_eq!(
            w.calls("validate")[0],
            json!({"type": "t_x", "provider": null, "config": {"low": 2, "high": null, "old": "x"}, "unknown": [["high"]]})
        );
        w.config(&instance("low = 2\nhigh = 1")).run(&["validate"]).fails_with(&[
            "low is above high",
            "2: low = 2",
            "Swap them.",
        ]);
        w.behave("")
            .config(&instance("low = 256\nhigh = 1"))
            .run(&["validate"])
            .fails_with(&["0 to 255"]);
        assert!(w.calls("validate").is_empty());
    });
}

#[test]
fn null_elements_lets_nulls_through() {
    on_any_engine(&resource("items: type = list(string); null_elements"), |w| {
        w.config(&instance("items = [null, \"a\"]")).apply();
        assert_eq!(w.state("t_x.x")["items"], json!([null, "a"]));
    });
}
