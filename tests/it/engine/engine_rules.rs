//! Configurations and answers at which an engine would blame the provider, or lose a value.

use serde_json::json;

use super::containers::{attributes, everywhere, instance, resource, unknown, where_elements_last};
use crate::support::{Engine, Workspace, on_any_engine, on_each_engine};

#[test]
fn an_update_that_leaves_out_a_secret_keeps_it() {
    let schema = attributes(
        "size: type = uint8
        token: type = string; computed; sensitive
        etag: type = string; computed
        cleared: type = string; computed; sensitive
        attribute \"login\" {\nnesting = \"single\"\ncomputed = true
        user: type = string; computed
        password: type = string; computed; sensitive\n}",
    );
    where_elements_last(&schema, |all| {
        all.behave(
            "create = lambda p: answer(p, token='once', etag='1', cleared='c', login={'user': 'u', 'password': 'p'})
            update = lambda p: only(p, cleared=None, login={'user': 'v'})",
        );
        all.config("size = 1").workspace.apply();
        all.config("size = 2")
            .workspace
            .run(&["apply", "-auto-approve", "-json"])
            .succeeds()
            .says(&["lost a computed value", "etag: this had a value", "mark it stable"])
            .never_says(&["token: ", "cleared: ", "password: "]);
        let login = json!({"user": "v", "password": "p"});
        all.stores(
            json!({"size": 2, "token": "once", "etag": null, "cleared": null, "login": login}),
        );
    });
}

#[test]
fn a_data_source_keeps_what_is_configured() {
    let data = attributes(
        "data \"t_look\" {
        name: type = string
        note: type = string; optional
        size: type = uint8; default = 1
        attribute \"rules\" {\nnesting = \"list\"
        port: type = uint16
        id: type = string; computed\n}\n}",
    );
    on_each_engine(&(resource("v: type = any") + &data), |w| {
        let rules = "[{'port': n, 'id': str(n)} for n in (1, 2, 3)]";
        w.behave(&format!("data = lambda p: {{'state': {{'name': 'office', 'note': 'n', 'size': 2, 'rules': {rules}}}}}"));
        let look = "data \"t_look\" \"l\" {\nname = \"Office\"\nrules = [{ port = 1 }, { port = 3 }]\ndepends_on = [terraform_data.u]\n}\n";
        w.config(
            &(unknown("1", 0) + look + &instance("v = [data.t_look.l.name, data.t_look.l.rules]")),
        );
        // Only as JSON does an engine show every warning that has the same summary.
        w.run(&["apply", "-auto-approve", "-json"])
            .succeeds()
            .says(&[
                r#"name: the configuration has \"Office\" but the answer has \"office\""#,
                "note: the configuration leaves this out",
                "rules: the configuration has",
            ])
            .never_says(&["size: "]);
        let rules = json!([{"port": 1, "id": "1"}, {"port": 3, "id": "3"}]);
        assert_eq!(
            w.state("data.t_look.l"),
            json!({"name": "Office", "note": "n", "size": 2, "rules": rules})
        );
    });
}

#[test]
fn each_half_of_a_replacement_has_its_own_private_data() {
    let schema =
        resource("hooks = [\"plan\"]\nname: type = string; replace\ntier: type = string; computed");
    on_each_engine(&schema, |w| {
        w.behave(
            r#"
            create = lambda p: {"state": {}, "private": "old" if p["planned"]["name"] == "a" else None}
            plan = lambda p: {} if p["prior"] else {"planned": {"tier": p.get("private") or "new"}, "private": "planned"}
            "#,
        );
        for name in ["a", "b", "c"] {
            w.config(&instance(&format!("name = {name:?}"))).apply();
            assert_eq!(w.state("t_x.x")["tier"], "new");
        }
        let private =
            |method| json!(w.calls(method).iter().map(|p| &p["private"]).collect::<Vec<_>>());
        assert_eq!(private("create"), json!(["planned", "planned", "planned"]));
        assert_eq!(private("delete"), json!(["old", null]));
    });
}

#[test]
fn an_unknown_element_takes_no_other_elements_stable_values() {
    let cases = [
        // More particular than the stored element's partner, once it is known.
        ("list", "{ port = \"eu\" }, { port = \"eu\", zone = terraform_data.u.output }", false),
        ("set", "{ port = \"eu\" }, { port = \"eu\", zone = terraform_data.u.output }", false),
        // Its twin, once it is known.
        ("list", "{ port = terraform_data.u.output }, { port = \"eu\" }", false),
        ("list", "{ port = \"eu\" }, { port = terraform_data.u.output }", true),
        ("set", "{ port = \"eu\" }, { port = \"${terraform_data.u.output}2\" }", true),
    ];
    let each = |text: &dyn Fn(usize, &str, &str) -> String| -> String {
        cases.iter().enumerate().map(|(index, case)| text(index, case.0, case.1)).collect()
    };
    let schema = each(&|index, nesting, _| {
        attributes(&format!(
            "resource \"t_{index}\" {{\nattribute \"rules\" {{\nnesting = {nesting:?}
            port: type = string
            zone: type = string; optional; computed
            id: type = string; computed; stable\n}}\n}}"
        ))
    });
    let configure =
        |index, rules: &str| format!("resource \"t_{index}\" \"x\" {{ rules = [{rules}] }}\n");
    on_each_engine(&schema, |w| {
        w.behave(
            r#"
            def create(p):
                new = "new" if p.get("prior") else "first"
                return {"state": {"rules": [{**r, "zone": "eu", "id": r["id"] or new} for r in p["planned"]["rules"]]}}
            update = create
            "#,
        );
        w.config(&each(&|index, _, _| configure(index, "{ port = \"eu\" }"))).apply();
        w.config(&(unknown("\"eu\"", 0) + &each(&|index, _, rules| configure(index, rules))));
        let plan = w.plan();
        w.run(&["apply", "plan"]).succeeds();
        for (index, (.., is_known)) in cases.into_iter().enumerate() {
            let address = format!("t_{index}.x");
            assert_eq!(
                plan.change(&address)["after"].to_string().contains("first"),
                is_known,
                "{index}"
            );
            assert_eq!(w.state(&address).to_string().matches("first").count(), 1, "{index}");
        }
    });
}

#[test]
fn ignore_changes_leaves_computed_values_free_to_change() {
    everywhere(&attributes("size: type = uint8\netag: type = string; computed"), |all| {
        let manifest = all.workspace.read("plugins/t/provider.hcl");
        let named = regex::Regex::new(r#"(?m)^(resource "t_\d+" \{)"#).unwrap();
        all.workspace.write(
            "plugins/t/provider.hcl",
            &named.replace_all(&manifest, format!("$1\n{}", attributes("name: type = string"))),
        );
        all.behave("create = update = lambda p: answer(p, etag=p['planned']['name'])");
        for (name, size) in [("a", 1), ("b", 2)] {
            let config = all.config(&format!("size = {size}")).workspace.read("main.tf");
            let beside = |ignored| {
                format!("\"x\" {{\nname = {name:?}\nlifecycle {{ ignore_changes = [{ignored}] }}\n")
            };
            let config =
                config.replace("\"x\" {\n", &beside("c")).replacen("[c]", "[size, etag]", 1);
            all.workspace.config(&config).apply();
        }
        let state = all.plans_nothing().workspace.state_file().to_string();
        assert!(!state.contains("\"size\":2") && !state.contains("\"etag\":\"a\""), "{state}");
        assert_eq!(state.matches("\"etag\":\"b\"").count(), 14);
    });
}

#[test]
fn letters_that_are_newer_than_the_engine_stay_as_they_are() {
    // Unicode 16 composes these two into one.
    const TEXT: &str = "\u{16D67}\u{16D67}";
    let schema =
        resource("text: type = string\nkeys: type = map(string)\nchosen: type = string; computed");
    on_each_engine(&schema, |w| {
        w.behave("create = lambda p: {'state': {**p['planned'], 'chosen': 'e\\u0301' + p['planned']['text']}}");
        w.config(&instance(&format!("text = \"{TEXT}\"\nkeys = {{ \"{TEXT}\" = \"a\" }}"))).apply();
        w.assert_empty_plan();
        assert_eq!(
            w.state("t_x.x"),
            json!({"text": TEXT, "keys": {TEXT: "a"}, "chosen": format!("é{TEXT}")})
        );
    });
}

#[test]
fn an_id_beside_another_is_not_taken_for_it_rounded() {
    const ID: u64 = 1541815603606036481;
    let schema = "members: type = set(string); computed\nlast: type = object({ a = optional(uint64), b = optional(uint64) }); computed";
    on_any_engine(&resource(schema), |w| {
        w.behave(&format!(
            "create = lambda p: {{'state': {{'members': ['{ID}'], 'last': {{'a': {ID}}}}}}}\n\
             read = lambda p: {{'state': {{'members': ['{ID}', str({ID} - 1)], 'last': {{'b': {ID} - 1}}}}}}"
        ));
        w.config(&instance("")).apply();
        w.run(&["apply", "-refresh-only", "-auto-approve"]).succeeds().never_says(&["rounded"]);
        let members = [ID - 1, ID].map(|id| id.to_string());
        assert_eq!(w.state("t_x.x"), json!({"members": members, "last": {"a": ID, "b": ID - 1}}));
    });
}

#[test]
fn a_number_that_the_engine_would_change_is_refused() {
    const LIMIT: &str = "past the limit of 153 significant digits";
    let schema =
        "given: type = list(number)\nn: type = number; computed\nloose: type = any; computed";
    on_each_engine(&resource(schema), |w| {
        // The engine's own numbers have up to 155 digits. Python would round them, so the line is echoed.
        let quotients = "concat([1 - 0.99, 1 - 0.9], [for n in range(1, 500) : 7 / n], [for n in range(1, 500) : -1e200 / n])";
        w.behave(
            r#"
            import sys
            def create(p):
                given = sys.modules["__main__"].line.split('"given":')[1].split("]")[0] + "]"
                print('{"jsonrpc": "2.0", "id": %d, "result": {"state": {"given": %s, "loose": %s, "n": %s}}}' % (request["id"], given, given, "7" * 153))
                raise SystemExit
            read = lambda p: {"state": {"n": int("7" * 200), "loose": [int("7" * 156)]}}
            "#,
        );
        w.config(&instance(&format!("given = {quotients}"))).apply();
        assert!(w.read("terraform.tfstate").contains(&"7".repeat(153)));
        w.run(&["plan"]).fails_with(&["n: 777", "loose[0]: 777", LIMIT]);
        w.config(&instance(&format!("given = [parseint(\"{}\", 10)]", "7".repeat(200))));
        w.run(&["validate"]).fails_with(&["given[0]: 777", LIMIT]);
    });
}

#[test]
fn full_an_action_with_no_config_block_gets_its_defaults() {
    let action = attributes("action \"t_restart\" {\nwait: type = uint8; default = 30\n}");
    let w = Workspace::scripted(Engine::terraform(), &(resource("") + &action));
    let trigger = "lifecycle {\naction_trigger {\nevents = [after_create]\nactions = [action.t_restart.r]\n}\n}";
    w.behave("invoke = lambda p: {}")
        .config(&(instance(trigger) + "action \"t_restart\" \"r\" {}"))
        .apply();
    assert_eq!(w.calls("invoke")[0]["config"], json!({"wait": 30}));
}

#[test]
fn full_generated_configuration_has_an_id_only_if_it_must() {
    let both = "id: type = string; optional; computed; stable\nname: type = string; optional";
    let needs_id =
        resource(&format!("{both}\nexactly_one_of = [[\"id\", \"name\"]]")).replace("t_x", "t_y");
    let w = Workspace::scripted(Engine::terraform(), &(resource(both) + &needs_id));
    w.config("import {\nto = t_x.x\nid = \"first\"\n}\nimport {\nto = t_y.y\nid = \"second\"\n}");
    w.run(&["plan", "-generate-config-out=generated.tf"]).succeeds().says(&["0 to change"]);
    let generated = w.read("generated.tf");
    assert!(
        !generated.contains("= \"first\"") && generated.contains("= \"second\""),
        "{generated}"
    );
}

#[test]
fn a_set_keeps_one_spelling_while_the_element_around_it_is_unknown() {
    let schema = attributes(
        r#"resource "t_zone" {
        attribute "rules" {
        nesting = "list"
        port: type = string
        attribute "hosts" {
        nesting = "set"
        name: type = string; custom_type = case_insensitive
        }
        }
        }"#,
    );
    let configure = |port: &str, name: &str| {
        let rule = format!("{{ port = {port}, hosts = [{{ name = {name:?} }}] }}");
        format!("resource \"t_zone\" \"x\" {{ rules = [{rule}] }}\n")
    };
    on_each_engine(&schema, |w| {
        w.config(&configure("\"80\"", "www")).apply();
        // Once the port is known, the rule is first the stored one, and then a new one.
        for (round, port) in [(0, "\"80\""), (1, "\"443\"")] {
            w.config(&(unknown(port, round) + &configure("terraform_data.u.output", "WWW")));
            w.apply();
            assert_eq!(w.state("t_zone.x")["rules"][0]["hosts"][0]["name"], "www");
        }
    });
}

#[test]
fn ignore_changes_puts_no_default_into_a_computed_object() {
    let schema = resource(
        r#"attribute "disk" {
        nesting = "single"
        size: type = uint8
        etag: type = string; computed
        attribute "status" {
        nesting  = "single"
        computed = true
        zone: type = string; default = "eu"
        }
        }"#,
    );
    on_each_engine(&schema, |w| {
        w.behave("create = lambda p: {'state': {'disk': {'status': {'zone': 'eu'}}}}");
        w.config(&instance("disk = { size = 1 }\nlifecycle { ignore_changes = [disk] }")).apply();
        // As an earlier release stored it, which had no such default.
        let mut state = w.state_file();
        state["resources"][0]["instances"][0]["attributes"]["disk"]["status"]["zone"] = json!(null);
        w.write("terraform.tfstate", &state.to_string());
        w.run(&["plan", "-refresh=false", "-detailed-exitcode"]).succeeds();
    });
}

#[test]
fn ignore_changes_replaces_nothing_for_an_unreadable_default_that_the_remote_made() {
    let schema = resource(
        r#"attribute "disk" {
        nesting  = "single"
        optional = true
        computed = true
        size: type = uint8
        cipher: type = string; default = "aes"; unreadable; replace
        }"#,
    );
    on_each_engine(&schema, |w| {
        w.behave("create = read = lambda p: {'state': {'disk': {'size': 1, 'cipher': None}}}");
        w.config(&instance("lifecycle { ignore_changes = all }")).apply();
        assert_eq!(w.state("t_x.x")["disk"], json!({"size": 1, "cipher": "aes"}));
        w.assert_empty_plan();
    });
}
