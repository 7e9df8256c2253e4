//! Answers that differ from the plan or the state only in form, and those that really differ.

use serde_json::{Value, json};

use super::containers::{attributes, everywhere, instance, resource, where_elements_last};
use crate::support::on_any_engine;

#[test]
fn empty_versus_null() {
    let schema = attributes(
        "l: type = list(string); optional\ns: type = set(string); optional\nm: type = map(string); optional",
    );
    let (empty, null) =
        (json!({"l": [], "s": [], "m": {}}), json!({"l": null, "s": null, "m": null}));
    let filled = |x: &str| json!({"l": [x], "s": [x], "m": {"k": x}});
    everywhere(&schema, |all| {
        all.behave("create = read = update = lambda p: only(p, l=None, s=None, m=None)");
        all.config("l = []\ns = []\nm = {}").applies_to(empty.clone()).plans_nothing();
        all.behave("create = read = update = lambda p: only(p, l=[], s=[], m={})");
        all.config("").applies_to(null.clone()).plans_nothing();
        all.behave("read = lambda p: only(p, l=['y'], s=['y'], m={'k': 'y'})").plans(
            "update",
            filled("y"),
            null.clone(),
        );
        all.behave("")
            .config("l = [\"x\"]\ns = [\"x\"]\nm = { k = \"x\" }")
            .applies_to(filled("x"));
        all.behave("read = lambda p: only(p, l=[], s=[], m={})").plans(
            "update",
            empty.clone(),
            filled("x"),
        );
    });
}

#[test]
fn answer_leaves_keys_out() {
    let schema = attributes(
        "id: type = string; computed; stable\nlabel: type = string; optional\nnote: type = string; computed",
    );
    everywhere(&schema, |all| {
        all.behave("create = read = lambda p: only(p, id='1')").config("label = \"a\"");
        all.applies_to(json!({"id": "1", "label": "a", "note": null})).plans_nothing();
        all.behave("read = lambda p: only(p, id='1', label=None)");
        all.workspace.run(&["apply", "-refresh-only", "-auto-approve"]).succeeds();
        all.stores(json!({"id": "1", "label": null, "note": null}));
        all.behave("update = lambda p: only(p, id='1')")
            .applies_to(json!({"id": "1", "label": "a", "note": null}));
    });
}

#[test]
fn remote_sorts_a_list() {
    let schema = attributes(
        "scopes: type = list(string); custom_type = multiset\nsteps: type = list(string)",
    );
    let object = |scopes: &str, steps: &str| json!({"scopes": scopes.chars().collect::<Vec<_>>(), "steps": steps.chars().collect::<Vec<_>>()});
    everywhere(&schema, |all| {
        all.behave("create = read = lambda p: answer(p, scopes=list('rrw'))");
        all.config("scopes = [\"w\", \"r\", \"r\"]\nsteps = [\"b\", \"a\"]")
            .applies_to(object("wrr", "ba"))
            .plans_nothing();
        all.behave("read = lambda p: answer(p, scopes=list('rww'))").plans(
            "update",
            object("rww", "ba"),
            object("wrr", "ba"),
        );
    });
    // In a set without a key, an element that drifts is another element, and has no spelling to keep.
    where_elements_last(&schema, |all| {
        all.config("scopes = [\"w\", \"r\", \"r\"]\nsteps = [\"b\", \"a\"]")
            .applies_to(object("wrr", "ba"));
        all.behave("read = lambda p: answer(p, scopes=list('rrw'), steps=list('ab'))");
        all.plans("update", object("wrr", "ab"), object("wrr", "ba"));
    });
}

#[test]
fn remote_rewrites_json() {
    everywhere(&attributes("policy: type = string; custom_type = json"), |all| {
        let configured = json!({"policy": r#"{"b": 1, "a": [1, 2]}"#});
        all.behave(r#"create = read = lambda p: answer(p, policy='{"a":[1,2],"b":1}')"#);
        all.config(&format!("policy = {}", configured["policy"]))
            .applies_to(configured.clone())
            .plans_nothing();
        all.behave(r#"read = lambda p: answer(p, policy='{"a":[2,1],"b":1}')"#);
        all.plans("update", json!({"policy": r#"{"a":[2,1],"b":1}"#}), configured);
        all.config(r#"policy = "{\"b\":""#)
            .refuses(&["validate"], &[r#"policy: "{\"b\":" is not valid JSON"#]);
    });
}

#[test]
fn remote_respells_text() {
    let schema = attributes(
        "at: type = string; custom_type = rfc3339
        nets: type = set(string); custom_type = cidr
        names: type = map(string); custom_type = case_insensitive
        plain: type = map(string)",
    );
    everywhere(&schema, |all| {
        let configured = json!({"at": "2030-01-01T01:00:00+01:00", "nets": ["2001:DB8:0::/32"], "names": {"k": "Straße"}, "plain": {"é": "é"}});
        all.behave(r#"create = read = lambda p: only(p, at="2029-12-31T23:00:00.000-01:00", nets=["2001:db8::/32"], names={"k": "STRASSE"}, plain={"e\u0301": "e\u0301"})"#);
        let arguments: Vec<_> =
            configured.as_object().unwrap().iter().map(|(k, v)| format!("{k} = {v}")).collect();
        all.config(&arguments.join("\n")).applies_to(configured.clone()).plans_nothing();
        let mut drifted = configured.clone();
        drifted["nets"] = json!(["2001:db8::/33"]);
        all.behave("read = lambda p: answer(p, nets=['2001:db8::/33'])")
            .plans("update", drifted, configured);
    });
}

#[test]
fn one_object_wrapped_in_a_list() {
    let schema = attributes(
        "f0: type = object({ x = optional(string) }); optional
        objects: type = map(object({ x = string })); optional
        strings: type = map(string); optional",
    );
    everywhere(&schema, |all| {
        let stored =
            json!({"f0": {"x": "ok"}, "objects": {"x": {"x": "a"}}, "strings": {"x": "b"}});
        all.behave("create = read = lambda p: answer(p, f0=[{'x': 'ok'}])");
        all.config("f0 = { x = \"ok\" }\nobjects = { x = { x = \"a\" } }\nstrings = { x = \"b\" }");
        all.applies_to(stored.clone())
            .was_given("create", "planned", stored.clone())
            .plans_nothing();
        all.behave("read = lambda p: answer(p, f0=[{'x': 'a'}, {'x': 'b'}], objects={'x': 'a'}, strings={'x': {'x': 'b'}})");
        all.refuses(
            &["plan"],
            &[
                r#"f0: [{x = "a"}, {x = "b"}] is not one object"#,
                r#"objects["x"]: "a" is not one object"#,
                r#"strings["x"]: {x = "b"} is not a string"#,
            ],
        );
        let mut emptied = stored.clone();
        emptied["f0"] = Value::Null;
        all.behave("read = lambda p: answer(p, f0=[])").plans("update", emptied, stored);
    });
}

#[test]
fn a_lone_block_may_be_answered_without_its_list() {
    on_any_engine(
        &resource("block \"one\" {\nnesting = \"list\"\nmax_items = 1\nx: type = string\n}"),
        |w| {
            w.behave("create = read = lambda p: {'state': {'one': {'x': 'a'}}}")
                .config(&instance("one { x = \"a\" }"))
                .apply();
            assert_eq!(w.state("t_x.x"), json!({"one": [{"x": "a"}]}));
            w.assert_empty_plan();
        },
    );
}

#[test]
fn an_answer_that_breaks_the_plan_is_explained_and_stored() {
    everywhere(&attributes("name: type = string\nid: type = string; computed"), |all| {
        all.behave("create = lambda p: answer(p, name='other', id='1')").config("name = \"a\"");
        all.refuses(
            &["apply", "-auto-approve"],
            &["the plan has", "but the answer has", "custom_type"],
        );
        all.stores(json!({"name": "other", "id": "1"}));
    });
}

#[test]
fn another_order_and_a_zero_for_null_each_get_their_own_remedy() {
    let rules = "block \"rule\" {\nnesting = \"list\"\nkey = [\"name\"]\nname: type = string\nid: type = string; computed\n}";
    on_any_engine(&resource(&format!("note: type = string; optional\n{rules}")), |w| {
        w.behave("create = lambda p: {'state': {'note': '', 'rule': [{'name': n, 'id': n} for n in 'ab']}}");
        let run = w.config(&instance("rule { name = \"b\" }\nrule { name = \"a\" }")).try_apply();
        run.fails_with(&["rule: the plan has [", "only the order differs", "make it the default"])
            .never_says(&["rule[0]"]);
    });
}

#[test]
fn an_envelope_that_would_be_dropped_is_warned_of() {
    let schema =
        resource("id: type = string; computed; stable") + "handler:ignore_unknown_keys = true";
    on_any_engine(&schema, |w| {
        let warning =
            ["Nothing of the handler's answer was used", "found: the attributes are inside"];
        w.behave("create = lambda p: {'state': {'found': {'id': '1'}}}")
            .config(&instance(""))
            .apply()
            .says(&warning);
        w.behave("read = lambda p: {'state': {'found': [{'id': '1'}]}}")
            .assert_empty_plan()
            .says(&warning);
        w.behave("read = lambda p: {'state': {'etag': 'a'}}")
            .assert_empty_plan()
            .never_says(&warning);
    });
}

#[test]
fn an_empty_search_is_no_state_for_any_method() {
    let data = "data \"t_x\" {\nattribute \"id\" {\ntype = string\ncomputed = true\n}\n}";
    on_any_engine(&(resource("id: type = string; computed") + data), |w| {
        w.behave("create = data = lambda p: {'state': []}").config("data \"t_x\" \"x\" {}");
        w.run(&["plan"]).fails_with(&["gave no state", "or an error if nothing matches"]);
        w.config(&instance(""))
            .try_apply()
            .fails_with(&["gave no state", "may exist all the same"]);
    });
}

#[test]
fn the_usable_part_of_an_answer_is_stored() {
    let schema = resource("id: type = string; computed\nsize: type = uint8; computed");
    on_any_engine(&schema, |w| {
        let cases = [
            ("{'state': {'id': '1', 'size': 300}}", "size: 300 does not fit the type uint8"),
            ("{'state': {'id': '1', 'size': float('nan')}}", "size: \"NaN\" does not fit"),
            ("{'state': {'id': '1', 'colour': 'red'}}", "colour: the schema has no such attribute"),
            (
                "{'state': {'id': '1', 'size': json.loads('[' * 200 + ']' * 200)}}",
                "limit of 128 levels",
            ),
            ("{'id': '1'}", "put the attributes inside"),
        ];
        for (result, message) in cases {
            w.write("terraform.tfstate", "")
                .behave(&format!("create = lambda p: {result}"))
                .config(&instance(""));
            w.try_apply().fails_with(&[message]);
            assert_eq!(w.state("t_x.x"), json!({"id": "1", "size": null}), "{result}");
            assert_eq!(w.instance("t_x.x")["status"], "tainted");
        }
        w.declare(&format!("{schema}handler:ignore_unknown_keys = true"))
            .behave(&format!("create = lambda p: {}", cases[2].0));
        w.apply();
    });
}

#[test]
fn silent_read_is_not_gone() {
    let handler = "handler:command = [\"sh\", \"-c\", \"cat >/dev/null; cat answer\"]\nhandler:reuse = false\n";
    on_any_engine(
        &(resource("name: type = string\nid: type = string; computed; stable") + handler),
        |w| {
            w.write("answer", "{\n  \"state\": {\"id\": \"1\"}\n}\n")
                .config(&instance("name = \"a\""))
                .apply();
            for silence in ["", "done\n", "{}", r#"{"state": []}"#] {
                w.write("answer", silence)
                    .try_apply()
                    .fails_with(&["read handler of t_x gave no state"]);
                assert_eq!(w.state("t_x.x"), json!({"id": "1", "name": "a"}));
            }
            w.write("answer", r#"{"state": {}}"#).assert_empty_plan();
            assert_eq!(w.write("answer", r#"{"state": null}"#).plan().action("t_x.x"), "create");
        },
    );
}
