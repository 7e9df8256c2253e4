//! Optional attributes, dynamic values and large values.

use serde_json::{Value, json};

use super::containers::{attributes, everywhere, instance, outside_sets, resource};
use crate::support::on_any_engine;

#[test]
fn optional_attributes_never_leak_into_values() {
    let schema = attributes(
        "foo: type = list(object({ bar = string, baz = optional(map(string)), inner = optional(set(object({ y = optional(bool) }))) }))
        none: type = list(object({ x = optional(string) }))
        grid: type = list(list(object({ x = optional(string), m = optional(map(object({ z = optional(number) }))) })))
        made: type = object({ a = optional(string), b = optional(uint8, 7) }); computed",
    );
    everywhere(&schema, |all| {
        all.behave("create = lambda p: answer(p, made={})");
        all.config("foo = [{ bar = \"beep\" }]\nnone = []\ngrid = [[], [{}, { m = {} }]]");
        all.applies_to(json!({
            "foo": [{"bar": "beep", "baz": null, "inner": null}],
            "none": [],
            "grid": [[], [{"x": null, "m": null}, {"x": null, "m": {}}]],
            "made": {"a": null, "b": 7},
        }));
        all.plans_nothing();
        let w = all.workspace.write("types.tf", "output \"foo\" { value = t_0.x.foo }");
        w.apply();
        let element = &w.state_file()["outputs"]["foo"]["type"][1][1];
        assert_eq!(element["baz"], json!(["map", "string"]));
        assert_eq!(element["inner"], json!(["set", ["object", {"y": "bool"}]]));
    });
}

#[test]
fn dynamic_inside_a_block() {
    on_any_engine(
        &resource(
            "block \"setting\" {\nnesting = \"list\"\nname: type = string\nvalue: type = any\n}",
        ),
        |w| {
            let expected = json!([{"name": "a", "value": "x"}, {"name": "b", "value": 4}]);
            w.config(&instance(
                "setting {\nname = \"a\"\nvalue = \"x\"\n}\nsetting {\nname = \"b\"\nvalue = 4\n}",
            ))
            .apply();
            assert_eq!(w.calls("create")[0]["planned"]["setting"], expected);
            assert_eq!(w.state("t_x.x")["setting"]["value"], expected);
            w.assert_empty_plan();
            w.config(&instance("")).apply();
            assert_eq!(w.calls("update")[0]["planned"]["setting"], json!([]));
            w.assert_empty_plan();
        },
    );
}

#[test]
fn a_dynamic_value_keeps_its_type_and_shows_its_drift() {
    outside_sets(
        &attributes("value: type = any\nitems: type = list(any)\nmade: type = any; computed"),
        |all| {
            let value = r#"{ s = toset(["b", "a"]), t = [1, "x"], m = tomap({ k = 1 }), n = tostring(null), type = "string" }"#;
            all.behave(r#"create = read = lambda p: answer(p, made={"a": [1, None]}, value={"s": ["b", "a"], "t": [1, "x"], "m": {"k": 1}, "n": None, "type": "string"})"#);
            all.config(&format!("value = {value}\nitems = [1, \"x\"]")).workspace.apply();
            all.plans_nothing();
            assert_eq!(
                all.workspace.state("t_0.x")["value"]["type"][1]["s"],
                json!(["set", "string"])
            );
            let (items, planned) = (
                json!(["1", "x"]),
                json!({"s": ["a", "b"], "t": [1, "x"], "m": {"k": 1}, "n": null, "type": "string"}),
            );
            let mut drifted = planned.clone();
            drifted["extra"] = json!(true);
            all.behave("read = lambda p: {'state': each(p['prior'], lambda i: {**i, 'value': {**i['value'], 'extra': True}})}");
            all.plans(
                "update",
                json!({"value": drifted, "items": items, "made": {"a": [1, null]}}),
                json!({"value": planned, "items": items}),
            );
        },
    );
}

#[test]
fn mixed_answers_in_a_dynamic_list_never_reach_the_engine() {
    on_any_engine(
        &resource("id: type = string; computed\nitems: type = list(any); computed"),
        |w| {
            w.behave("create = lambda p: {'state': {'id': '1', 'items': [1, None, 'x']}}")
                .config(&instance(""))
                .apply();
            assert_eq!(w.plan().change("t_x.x")["after"]["items"], json!(["1", null, "x"]));
            w.write("terraform.tfstate", "")
                .behave("create = lambda p: {'state': {'id': '1', 'items': [1, []]}}");
            w.try_apply().fails_with(&["items: [1, []] has elements of different types"]);
            assert_eq!(w.state("t_x.x"), json!({"id": "1", "items": null}));
        },
    );
}

#[test]
fn optional_member_absent() {
    for (nesting, wrap) in [("single", "{}"), ("map", "{ \"k\": {} }")] {
        let schema = resource(&format!(
            "attribute \"owner\" {{\nnesting = {nesting:?}\nid: type = int64\nemail: type = string; optional\n}}"
        ));
        let owner = |inner: &str| wrap.replacen("{}", inner, 1);
        on_any_engine(&schema, |w| {
            let short = owner(r#"{"id": 1}"#);
            w.behave(&format!("create = read = lambda p: {{'state': {{'owner': {short}}}}}"));
            w.config(&instance(&format!("owner = {short}"))).apply();
            let whole: Value = serde_json::from_str(&owner(r#"{"id": 1, "email": null}"#)).unwrap();
            assert_eq!(w.state("t_x.x")["owner"], whole);
            let mut state = w.state_file();
            state["resources"][0]["instances"][0]["attributes"]["owner"] =
                serde_json::from_str(&short).unwrap();
            w.write("terraform.tfstate", &state.to_string()).assert_empty_plan();
            w.config(&instance(&format!("owner = {}", owner("{ email = \"e\" }"))));
            w.run(&["validate"]).fails_with(&["\"id\" is required"]);
        });
    }
}

#[test]
fn values_over_four_mebibytes() {
    on_any_engine(&resource("body: type = string; sensitive"), |w| {
        let body = |last: char| format!("{}{last}", "x".repeat((5 << 20) - 1));
        w.write("body", &body('a')).config(&instance("body = file(\"body\")")).apply();
        assert!(w.state("t_x.x")["body"] == body('a'));
        w.assert_empty_plan();
        w.write("body", &body('b')).apply().says(&["1 changed"]);
        assert!(w.state("t_x.x")["body"] == body('b'));
        w.destroy();
    });
}

#[test]
fn a_dynamic_value_beside_a_missing_one_never_crashes_the_engine() {
    let schema = resource(
        "id: type = string; computed\nitems: type = list(object({ inner = optional(object({ v = any })) })); optional; computed",
    );
    on_any_engine(&schema, |w| {
        w.config(&instance("items = [{ inner = { v = 1 } }, {}]"))
            .run(&["plan"])
            .fails_with(&["items: ", "which engines can't read"]);
        w.behave("create = lambda p: {'state': {'id': '1', 'items': [{'inner': {'v': 1}}, {}]}}");
        w.config(&instance("")).try_apply().fails_with(&["which engines can't read"]);
        assert_eq!(w.state("t_x.x"), json!({"id": "1", "items": null}));
    });
}
