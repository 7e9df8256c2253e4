//! An attribute that the API fills when it is unset, and resets when it is sent null.

use serde_json::json;

use crate::{
    engine::containers::{attributes, instance, resource, where_elements_last},
    support::{Run, TERRASHIM, on_any_engine, on_each_engine},
};

const API: &str = r#"
    fill = lambda params: {"state": each(params["planned"], lambda o: {**o, "ttl": o["ttl"] or 60})}
    create = update = fill
"#;

#[test]
fn removing_it_resets_it_in_every_container() {
    let declared = attributes("ttl: type = number; server_default; stable");
    where_elements_last(&declared, |all| {
        all.behave(API).config("ttl = 5").applies_to(json!({"ttl": 5}));
        all.behave(API).config("").applies_to(json!({"ttl": 60}));
        for update in all.workspace.calls("update") {
            assert_eq!(update["cleared"], update["unknown"]);
            assert_eq!(update["changed"], json!([update["cleared"][0][0]]));
        }
        // What the API then makes of it is its own affair.
        all.behave("read = lambda params: answer(params, ttl=90)").plans_nothing();
    });
}

const RULES: &str = r#"note: type = string; optional
    ttl: type = number; server_default
    attribute "rules" {
    nesting = "list"
    key = ["name"]
    name: type = string
    port: type = number; server_default
    }"#;

#[test]
fn only_what_users_had_set_is_cleared() {
    on_each_engine(&resource(RULES), |workspace| {
        let api = r#"
            def create(params):
                rules = [{**rule, "port": rule["port"] or 80} for rule in params["planned"]["rules"]]
                return {"state": {"ttl": 5, "rules": rules}}
            update = create"#;
        let cleared_by = |config: &str| {
            let said = workspace.behave(api).config(&instance(config)).apply();
            (workspace.calls("update").pop().map(|mut update| update["cleared"].take()), said)
        };
        cleared_by("ttl = 5\nrules = [{ name = \"a\", port = 1 }, { name = \"b\" }]");

        // The rules have changed places, and ttl is out of the configuration's hands.
        let rules = "rules = [{ name = \"b\" }, { name = \"a\" }]";
        let (cleared, said) =
            cleared_by(&format!("{rules}\nlifecycle {{ ignore_changes = [ttl] }}"));
        assert_eq!(cleared, Some(json!([["rules", 1, "port"]])));
        said.never_says(&["was not reset"]);

        let (cleared, _) = cleared_by(&format!("{rules}\nnote = \"n\"\nttl = 5"));
        assert_eq!(cleared, Some(json!(null)));

        // A failed update leaves the removal to be planned again.
        workspace.behave("def update(params): raise Failure('busy')");
        workspace
            .config(&instance(&format!("{rules}\nnote = \"n\"")))
            .try_apply()
            .fails_with(&["busy"]);
        let (cleared, said) = cleared_by(&format!("{rules}\nnote = \"n\""));
        assert_eq!(cleared, Some(json!([["ttl"]])));
        said.says(&["A value of t_x was not reset", "ttl: this was removed", "a default in place"]);
        workspace.assert_empty_plan();
    });
}

#[test]
fn check_refuses_it_where_no_update_could_clear_it() {
    let declared = resource(
        r#"a: type = string; server_default; replace
        b: type = string; server_default; default = "x"
        c: type = string; server_default; write_only
        attribute "d" {
        nesting = "set"
        e: type = string; server_default
        }"#,
    );
    on_any_engine(&declared, |workspace| {
        Run::of(workspace.program(TERRASHIM).arg("check").current_dir(workspace.path("plugins/t")))
            .fails_with(&[
                "no update can clear it",
                "never unset",
                "never stored",
                "around it a key",
            ])
            .says(&["| server_default = true"]);
    });
}
