//! What is planned: defaults, computed and stable values, pairing, unknowns and replacement.

use serde_json::{Value, json};

use super::containers::{
    Everywhere, attributes, everywhere, instance, outside_sets, resource, unknown,
    where_elements_last,
};
use crate::support::on_each_engine;

#[test]
fn defaults_in_set_elements() {
    let schema = attributes(
        r#"attribute "rules" {
        nesting = "set"
        proto: type = string; default = "tcp"
        port: type = uint16; default = 80
        }"#,
    );
    let rules = |port: u16| json!({"rules": [{"port": port, "proto": "tcp"}, {"port": 80, "proto": "sctp"}, {"port": 80, "proto": "udp"}]});
    everywhere(&schema, |all| {
        all.config(r#"rules = [{ proto = "udp" }, { proto = "sctp" }, { port = 443 }]"#);
        all.plans("create", Value::Null, rules(443)).applies_to(rules(443)).plans_nothing();
        let changed = json!({"rules": [{"port": 80, "proto": "sctp"}, {"port": 80, "proto": "tcp"}, {"port": 80, "proto": "udp"}]});
        all.config(r#"rules = [{ proto = "udp" }, { proto = "sctp" }, {}]"#);
        all.plans("update", rules(443), changed.clone()).applies_to(changed).plans_nothing();
    });
}

#[test]
fn server_filled_nested_attribute() {
    let schema = attributes(
        r#"etag: type = string; computed
        attribute "zones" {
        nesting = "set"
        optional = true
        computed = true
        zone: type = string
        }"#,
    );
    everywhere(&schema, |all| {
        all.behave(r#"create = read = lambda p: only(p, etag="e1", zones=[{"zone": "z1"}])"#)
            .config("");
        all.plans("create", Value::Null, json!({}));
        all.applies_to(json!({"etag": "e1", "zones": [{"zone": "z1"}]}))
            .plans_nothing()
            .plans_nothing();
    });
}

#[test]
fn stable_null_stays_null() {
    where_elements_last(
        &attributes("name: type = string\nparent_id: type = string; computed; stable"),
        |all| {
            all.behave(
                "create = lambda p: only(p, parent_id=None)\nupdate = lambda p: only(p, name='b')",
            );
            let named = |name| json!({"name": name, "parent_id": null});
            all.config(r#"name = "a""#)
                .plans("create", Value::Null, json!({"name": "a"}))
                .applies_to(named("a"));
            all.config(r#"name = "b""#)
                .plans("update", named("a"), named("b"))
                .applies_to(named("b"));
        },
    );
}

#[test]
fn ids_follow_their_elements() {
    let schema = attributes(
        r#"attribute "members" {
        nesting = "list"
        key = ["name"]
        name: type = string
        id: type = string; computed; stable
        }"#,
    );
    let members = |names: &str| {
        let member = |name: char| json!({"name": name, "id": (name as u8 - b'a' + 1).to_string()});
        json!({"members": names.chars().map(member).collect::<Vec<_>>()})
    };
    let config =
        |names: &str| format!("members = [for name in split(\"\", {names:?}) : {{ name = name }}]");
    where_elements_last(&schema, |all| {
        all.behave(
            r#"ids = lambda inner: {**inner, "members": [{**m, "id": ord(m["name"]) - 96} for m in inner["members"]]}
            create = update = lambda p: {"state": each(p["planned"], ids)}"#,
        );
        all.config(&config("abc")).applies_to(members("abc"));
        all.config(&config("cab"))
            .plans("update", members("abc"), members("cab"))
            .applies_to(members("cab"));
        all.config(&config("ab"))
            .plans("update", members("cab"), members("ab"))
            .applies_to(members("ab"));
    });
}

#[test]
fn lookalike_unknown_set_elements() {
    let schema = resource(
        "block \"target\" {\nnesting = \"set\"\nsize: type = string\nsubnet: type = string\n}",
    );
    let target =
        |index| format!("target {{\nsize = \"s\"\nsubnet = terraform_data.u.output[{index}]\n}}\n");
    let element = |subnet| json!({"size": "s", "subnet": subnet});
    for (second, expected) in
        [("n2", json!([element("n1"), element("n2")])), ("n1", json!([element("n1")]))]
    {
        on_each_engine(&schema, |w| {
            w.config(
                &(unknown(&format!("[\"n1\", {second:?}]"), 0)
                    + &instance(&(target(0) + &target(1)))),
            );
            assert_eq!(
                w.plan().change("t_x.x")["after"]["target"],
                json!([{"size": "s"}, {"size": "s"}])
            );
            w.apply();
            assert_eq!(w.calls("create")[0]["planned"]["target"], expected);
            assert_eq!(w.state("t_x.x")["target"], expected);
        });
    }
}

#[test]
fn block_count_unknown() {
    for (nesting, mode) in [("set", "string"), ("list", "string"), ("list", "any")] {
        let schema = resource(&format!(
            "block \"grant\" {{\nnesting = {nesting:?}\nbucket: type = string\nmode: type = {mode}; default = \"read\"\n}}"
        ));
        on_each_engine(&schema, |w| {
            let grants = "dynamic \"grant\" {\nfor_each = terraform_data.u.output\ncontent { bucket = grant.value }\n}";
            w.config(&(unknown(r#"["a", "b"]"#, 0) + &instance(grants)));
            w.run(&["validate"]).succeeds();
            assert_eq!(w.plan().change("t_x.x")["after_unknown"]["grant"], true);
            w.apply();
            let expected =
                json!([{"bucket": "a", "mode": "read"}, {"bucket": "b", "mode": "read"}]);
            assert_eq!(w.calls("create")[0]["planned"]["grant"], expected);
            let stored = &w.state("t_x.x")["grant"];
            assert_eq!(*stored.get("value").unwrap_or(stored), expected);
            w.assert_empty_plan();
        });
    }
}

#[test]
fn write_only_leaves_no_diff() {
    let schema = attributes(
        "password: type = string; optional; sensitive; write_only\nrotation: type = uint32\netag: type = string; computed",
    );
    outside_sets(&schema, |all| {
        let leaky = r#"leak = lambda p, etag: {"state": each(p["config"], lambda inner: print(inner, file=__import__("sys").stderr) or {**inner, "etag": etag}), "private": {"all": p["config"]}, "warnings": [{"message": json.dumps(p["config"])}]}
            create = lambda p: leak(p, "e1")
            update = lambda p: leak(p, "e2")"#;
        let config = |rotation| {
            all.config_with(
                "variable \"p\" { ephemeral = true }",
                &format!("password = var.p\nrotation = {rotation}"),
            )
        };
        let stored = |rotation, etag| json!({"password": null, "rotation": rotation, "etag": etag});
        let w = all
            .workspace
            .env("TF_LOG", "trace")
            .env("TF_LOG_CORE", "off")
            .env("TF_VAR_p", "hunter-one");
        config(1).behave(leaky);
        w.apply().says(&["(sensitive)"]).never_says(&["hunter"]);
        all.was_given(
            "create",
            "config",
            json!({"password": "hunter-one", "rotation": 1, "etag": null}),
        );
        all.stores(stored(1, "e1")).plans_nothing();
        w.env("TF_VAR_p", "hunter-two").assert_empty_plan();
        config(2).applies_to(stored(2, "e2")).plans_nothing();
        all.was_given(
            "update",
            "config",
            json!({"password": "hunter-two", "rotation": 2, "etag": null}),
        );
        let handed_back: Vec<_> =
            w.calls("read").iter().map(|params| params["private"].to_string()).collect();
        assert!(
            handed_back
                .iter()
                .all(|private| private.contains("rotation") && !private.contains("hunter"))
        );
    });
}

#[test]
fn an_unknown_element_leaves_its_neighbours_known() {
    let schema =
        attributes("flags: type = map(bool)\nports: type = map(list(uint16))\non: type = bool");
    everywhere(&schema, |all| {
        let arguments = "flags = { a = \"true\", b = terraform_data.u.output }\nports = { a = [\"80\", 443] }\non = terraform_data.u.output";
        all.config_with(&unknown("false", 0), arguments);
        all.plans("create", Value::Null, json!({"flags": {"a": true}, "ports": {"a": [80, 443]}}));
        all.applies_to(
            json!({"flags": {"a": true, "b": false}, "ports": {"a": [80, 443]}, "on": false}),
        );
    });
}

#[test]
fn a_set_element_is_what_users_set_in_it() {
    let schema = resource(
        r#"attribute "hosts" {
        nesting = "set"
        id: type = uint8; computed; stable
        name: type = string; optional; computed; stable
        zone: type = string; optional; computed; stable
        }"#,
    );
    on_each_engine(&schema, |w| {
        // Taking the first fit for `name = "a"` would leave none for `zone = "y"`.
        w.behave(
            r#"
            def create(p):
                made = lambda h: {"id": 1, "name": "a", "zone": "y"} if h["zone"] else {"id": 2, "name": "a", "zone": "z"}
                return {"state": {"hosts": [made(h) for h in p["planned"]["hosts"]]}}
            def update(p):
                return {"state": {"hosts": [{**h, "id": h["id"] or 0, "zone": h["zone"] or "w"} for h in p["planned"]["hosts"]]}}
            "#,
        );
        w.config(&instance(r#"hosts = [{ name = "a" }, { zone = "y" }]"#)).apply();
        w.assert_empty_plan();
        w.config(&instance(r#"hosts = [{ name = "a" }, { zone = "y" }, { name = "b" }]"#)).apply();
        assert_eq!(
            w.calls("update")[0]["unknown"],
            json!([["hosts", 2, "id"], ["hosts", 2, "zone"]])
        );
        let hosts = json!([{"id": 0, "name": "b", "zone": "w"}, {"id": 1, "name": "a", "zone": "y"}, {"id": 2, "name": "a", "zone": "z"}]);
        assert_eq!(w.state("t_x.x")["hosts"], hosts);
    });
}

#[test]
fn only_a_real_change_replaces() {
    let schema = attributes(
        "name: type = string; replace; custom_type = case_insensitive
        tags: type = list(string); optional; replace
        zone: type = string; optional; computed; replace
        note: type = string; optional",
    );
    where_elements_last(&schema, |all| {
        let object = |name, tags: Value, note: Value| json!({"name": name, "tags": tags, "zone": "z", "note": note});
        all.behave("create = update = lambda p: answer(p, zone='z')");
        let first = object("a", Value::Null, Value::Null);
        all.config(r#"name = "a""#).applies_to(first.clone());
        all.config(r#"name = "A""#).plans_nothing();
        all.config("name = \"A\"\ntags = []\nnote = \"n\"");
        all.plans("update", first.clone(), json!({"name": "a", "tags": [], "note": "n"}));
        all.config(r#"name = "b""#).plans(
            "delete,create",
            first.clone(),
            json!({"name": "b", "tags": null, "note": null}),
        );
        all.config_with(&unknown("\"a\"", 0), "name = terraform_data.u.output");
        all.plans("delete,create", first, json!({"tags": null, "note": null}));
    });
}

#[test]
fn an_element_that_comes_or_goes_replaces() {
    let schema = resource(
        "block \"disk\" {\nnesting = \"set\"\nkey = [\"name\"]\nname: type = string\nsize: type = uint8; replace\nlabel: type = string; optional\n}",
    );
    let disk = |name: &str, size: u8, label: &str| {
        format!("disk {{\nname = {name:?}\nsize = {size}\nlabel = {label:?}\n}}\n")
    };
    on_each_engine(&schema, |w| {
        w.config(&instance(&(disk("a", 1, "") + &disk("b", 2, "")))).apply();
        for (disks, action) in [
            (disk("a", 1, "new") + &disk("b", 2, ""), "update"),
            (disk("a", 2, "") + &disk("b", 1, ""), "delete,create"),
            (disk("a", 1, ""), "delete,create"),
            (disk("a", 1, "") + &disk("b", 2, "") + &disk("c", 3, ""), "delete,create"),
        ] {
            assert_eq!(w.config(&instance(&disks)).plan().action("t_x.x"), action, "{disks}");
        }
    });
}

#[test]
fn an_unknown_that_turns_out_unchanged_keeps_the_plan_consistent() {
    let schema = |etag: &str| {
        attributes(&format!(
            "name: type = string; custom_type = case_insensitive
            late: type = string
            attribute \"members\" {{
            nesting = \"list\"
            custom_type = multiset
            name: type = string
            etag: type = string; {etag}
            }}"
        ))
    };
    let config = |name: &str, members: &str| {
        format!(
            "name = {name:?}\nlate = terraform_data.u.output\nmembers = [for m in {members} : {{ name = m }}]"
        )
    };
    let test = |all: &Everywhere| {
        let stored = json!({"name": "a", "late": "v", "members": [{"name": "p", "etag": null}, {"name": "q", "etag": null}]});
        all.config_with(&unknown("\"v\"", 0), &config("a", r#"["p", "q"]"#))
            .applies_to(stored.clone());
        all.config_with(&unknown("\"v\"", 1), &config("A", r#"["q", "p"]"#)).applies_to(stored);
    };
    everywhere(&schema("optional"), test);
    where_elements_last(&schema("computed"), test);
}

#[test]
fn a_plan_hook_adds_to_the_plan_and_is_held_to_the_rules() {
    let schema = resource(
        "hooks = [\"plan\"]\nid: type = string; computed; stable\nsize: type = uint8\ndouble: type = uint16; computed\netag: type = string; computed",
    );
    on_each_engine(&schema, |w| {
        w.behave(
            r#"
            def plan(p):
                shrinks = p["prior"] and p["planned"]["size"] < p["prior"]["size"]
                return {"planned": {**p["planned"], "double": p["planned"]["size"] * 2}, "replace": [["size"]] if shrinks else []}
            create = update = lambda p: {"state": {"id": "1", "etag": "e"}}
            "#,
        );
        assert_eq!(
            w.config(&instance("size = 2")).plan().change("t_x.x")["after"],
            json!({"size": 2, "double": 4})
        );
        w.apply();
        w.assert_empty_plan();
        assert_eq!(w.config(&instance("size = 3")).plan().action("t_x.x"), "update");
        assert_eq!(w.config(&instance("size = 1")).plan().action("t_x.x"), "delete,create");

        w.config(&instance("size = 2")).behave("plan = lambda p: {'unknown': [['double']]}");
        assert_eq!(w.plan().change("t_x.x")["after"], json!({"id": "1", "size": 2}));
        w.behave("plan = lambda p: {'planned': {'size': 9}}");
        w.run(&["plan"]).fails_with(&["size: the configuration has 2 but the plan has 9"]);
    });
}

#[test]
fn validating_and_planning_start_no_handler() {
    on_each_engine(
        &(resource("name: type = string") + "handler:command = [\"no-such-handler\"]"),
        |w| {
            assert_eq!(w.config(&instance("name = \"a\"")).plan().action("t_x.x"), "create");
            w.try_apply().fails_with(&["\"no-such-handler\" could not be started"]);
            assert!(!w.is_stored("t_x.x"));
        },
    );
}

#[test]
fn a_keyed_multiset_behaves_like_a_set() {
    let schema = resource(
        r#"attribute "rules" {
        nesting = "list"
        key = ["name"]
        custom_type = multiset
        name: type = string
        port: type = uint16
        id: type = uint32; computed; stable
        }"#,
    );
    let rules = |step: u32, port: u16| {
        instance(&format!(
            "rules = [for i in range(50) : {{ name = i * {step} % 50, port = i == 0 ? {port} : 1 }}]"
        ))
    };
    on_each_engine(&schema, |w| {
        w.behave(
            r#"
            create = lambda p: {"state": {"rules": [{**r, "id": 100 + int(r["name"])} for r in reversed(p["planned"]["rules"])]}}
            update = lambda p: {"state": {"rules": sorted(p["planned"]["rules"], key=str)}}
            "#,
        );
        w.config(&rules(1, 1)).apply();
        w.config(&rules(7, 1)).assert_empty_plan();
        w.config(&rules(7, 2)).apply();
        assert_eq!(w.calls("update")[0]["unknown"], json!([]));
        let rule = |i: u32| json!({"name": (i * 7 % 50).to_string(), "id": 100 + i * 7 % 50, "port": if i == 0 { 2 } else { 1 }});
        assert_eq!(w.state("t_x.x")["rules"], json!((0..50).map(rule).collect::<Vec<_>>()));
    });
}
