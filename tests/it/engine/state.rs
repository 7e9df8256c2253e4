//! Stored state: upgrades, imports, moves, private data and failures halfway.

use serde_json::{Value, json};

use super::containers::{attributes, everywhere, instance, resource, unknown};
use crate::support::{Workspace, on_each_engine};

/// Stores one `t_x.x`, as an earlier release would have.
fn store(w: &Workspace, instance: Value) -> &Workspace {
    let resource = json!({"mode": "managed", "type": "t_x", "name": "x", "provider": "provider[\"example.com/test/t\"]", "instances": [instance]});
    let state = json!({"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "l", "resources": [resource]});
    w.write("terraform.tfstate", &state.to_string())
}

#[test]
fn upgrades_run_in_sequence() {
    const STEPS: &str = r#"
        def upgrade(p):
            if p["from_version"] == 0:
                return {"state": {"size_gb": int(p["prior"]["size"][:-1])}}
            if broken:
                raise Failure("no disks")
            return {"state": {"disk": {"gb": p["prior"]["size_gb"]}}}
        broken = "#;
    let schema = resource(
        "version = 2\nhooks = [\"upgrade\"]\nattribute \"disk\" {\nnesting = \"single\"\ngb: type = uint32\n}",
    );
    on_each_engine(&schema, |w| {
        w.config(&instance("disk = { gb = 10 }"));
        let stored = [json!({"size": "10G"}), json!({"size_gb": 10}), json!({"disk": {"gb": 10}})];
        for (version, attributes) in stored.iter().enumerate() {
            store(w, json!({"schema_version": version, "attributes": attributes}))
                .behave(&format!("{STEPS}False"))
                .assert_empty_plan();
            let steps: Vec<_> =
                w.calls("upgrade").iter().map(|params| params["from_version"].clone()).collect();
            assert_eq!(json!(steps), json!((version..2).collect::<Vec<_>>()));
        }
        store(w, json!({"schema_version": 0, "attributes": stored[0]}))
            .behave(&format!("{STEPS}True"));
        w.try_apply().fails_with(&["From version 1 to 2", "no disks"]);
        assert_eq!(w.state("t_x.x"), stored[0]);
    });
}

#[test]
fn a_new_attribute_takes_its_default_and_replaces_nothing() {
    everywhere(&attributes("name: type = string"), |all| {
        all.config("name = \"a\"").workspace.apply();
        let added = attributes("tier: type = uint8; default = 3; replace");
        let manifest = all.workspace.read("plugins/t/provider.hcl");
        all.workspace.write(
            "plugins/t/provider.hcl",
            &manifest.replace("attribute \"name\"", &format!("{added}attribute \"name\"")),
        );
        all.plans_nothing().applies_to(json!({"name": "a", "tier": 3}));
    });
}

#[test]
fn create_fails_halfway() {
    let schema = resource(
        "name: type = string\nid: type = string; computed; stable\naddress: type = string; computed",
    );
    on_each_engine(&schema, |w| {
        w.config(&instance("name = \"a\""));
        w.behave("def create(p): raise Failure('no room')")
            .try_apply()
            .fails_with(&["create of t_x failed: no room"]);
        assert!(!w.is_stored("t_x.x"));
        for (ending, message) in [
            ("raise Failure('no address')", "no address"),
            ("raise SystemExit('last words')", "last words"),
        ] {
            w.behave(&format!(
                "def create(p): notify('checkpoint', state={{'id': '1'}}); {ending}"
            ))
            .try_apply()
            .fails_with(&[message]);
            assert_eq!(w.state("t_x.x"), json!({"name": "a", "id": "1", "address": null}));
            assert_eq!(w.instance("t_x.x")["status"], "tainted");
            w.behave("create = lambda p: {'state': {'id': '2'}}").apply();
            assert_eq!(w.calls("delete")[0]["prior"]["id"], "1");
            assert_eq!(w.state("t_x.x")["id"], "2");
            w.destroy();
        }
    });
}

#[test]
fn a_failed_update_stores_only_what_happened() {
    on_each_engine(&resource("a: type = uint8\nb: type = uint8"), |w| {
        w.config(&instance("a = 1\nb = 1")).apply();
        w.behave("def update(p): raise Failure('half done', state={'a': 2})")
            .config(&instance("a = 2\nb = 2"));
        w.try_apply().fails_with(&["half done"]);
        assert_eq!(w.calls("update")[0]["changed"], json!(["a", "b"]));
        assert_eq!(w.state("t_x.x"), json!({"a": 2, "b": 1}));
    });
}

#[test]
fn a_first_value_after_an_import_is_an_update() {
    let schema = resource(
        "id: type = uint64; computed; stable\nname: type = string; replace\nimage: type = string; replace",
    );
    on_each_engine(&schema, |w| {
        w.behave("read = lambda p: {'state': {'name': 'a'}}")
            .config(&instance("name = \"a\"\nimage = \"i\""));
        w.run(&["import", "t_x.x", "pool-1"])
            .fails_with(&["id: \"pool-1\" does not fit the type uint64"]);
        w.run(&["import", "t_x.x", "18446744073709551615"]).succeeds();
        assert_eq!(
            w.config(&instance("name = \"b\"\nimage = \"i\"")).plan().action("t_x.x"),
            "delete,create"
        );
        w.config(&instance("name = \"a\"\nimage = \"i\""))
            .apply()
            .says(&["0 added, 1 changed", "The value of image may only be stored", "-replace"])
            .never_says(&["value of name"]);
        assert_eq!(w.state("t_x.x"), json!({"id": u64::MAX, "name": "a", "image": "i"}));
        assert_eq!(
            w.config(&instance("name = \"a\"\nimage = \"j\"")).plan().action("t_x.x"),
            "delete,create"
        );
    });
}

#[test]
fn the_import_hook_reads_the_id() {
    on_each_engine(
        &resource("hooks = [\"import\"]\nzone: type = string\nname: type = string"),
        |w| {
            w.behave("on_import = lambda p: {'state': dict(zip(['zone', 'name'], p['id'].split('/'))), 'private': 7}");
            w.config(
                &(instance("zone = \"z\"\nname = \"a\"") + "import {\nto = t_x.x\nid = \"z/a\"\n}"),
            );
            w.apply().says(&["1 imported, 0 added, 0 changed"]);
            assert_eq!(w.calls("read")[0]["private"], 7);
        },
    );
}

#[test]
fn a_zero_replaces_only_if_terrashim_stored_it() {
    on_each_engine(&resource("on: type = bool; optional; replace"), |w| {
        store(w, json!({"schema_version": 0, "attributes": {"on": false}, "private": "bnVsbA=="}))
            .config(&instance(""));
        assert_eq!(w.plan().action("t_x.x"), "update");
        w.write("terraform.tfstate", "").config(&instance("on = false")).apply();
        assert_eq!(w.config(&instance("")).plan().action("t_x.x"), "delete,create");
    });
}

#[test]
fn private_data_comes_back_whole() {
    // {"terrashim":"…"} around version 1 and version 2 of the format. Version 1 must open for ever.
    const VERSION_1: &str = "eyJ0ZXJyYXNoaW0iOiJleUpvWVc1a2JHVnlJanA3SW1KcFp5STZNVGcwTkRZM05EUXdOek0zTURrMU5URTJNVFVzSW01aGJXVWlPaUpseklFaWZTd2ljbVZoYkY5NlpYSnZjeUk2ZEhKMVpTd2lkVzVtYVd4c1pXUWlPbHRkTENKMlpYSnphVzl1SWpveGZRPT0ifQ==";
    const VERSION_2: &str = "eyJ0ZXJyYXNoaW0iOiJleUoyWlhKemFXOXVJam95ZlE9PSJ9";
    on_each_engine(&resource("n: type = uint8; replace"), |w| {
        let private = json!({"big": u64::MAX, "name": "e\u{301}"});
        w.behave(&format!("create = lambda p: {{'state': {{}}, 'private': {private}}}"))
            .config(&instance("n = 0"))
            .apply();
        assert_eq!(w.instance("t_x.x")["private"], VERSION_1);
        w.destroy();
        assert_eq!(w.calls("delete")[0]["private"], private);
        store(w, json!({"schema_version": 0, "attributes": {"n": 0}, "private": VERSION_2}));
        w.run(&["plan"]).fails_with(&["State from a newer terrashim"]);
    });
}

#[test]
fn an_object_moves_from_another_type_or_provider() {
    let old = "resource \"t_old\" {\nattribute \"label\" { type = string }\n}\n";
    on_each_engine(&(resource("hooks = [\"move\"]\nname: type = string") + old), |w| {
        w.behave("move = lambda p: {'state': {'name': p['prior'].get('label') or p['prior']['input']['value']}}");
        for (from, argument, provider) in
            [("t_old", "label", "t"), ("terraform_data", "input", "terraform")]
        {
            w.write("terraform.tfstate", "")
                .config(&format!("resource {from:?} \"x\" {{ {argument} = \"a\" }}"))
                .apply();
            w.config(&format!(
                "{}moved {{\nfrom = {from}.x\nto = t_x.x\n}}",
                instance("name = \"a\"")
            ));
            w.apply().says(&["0 added, 0 changed, 0 destroyed"]);
            assert_eq!(w.state("t_x.x"), json!({"name": "a"}));
            let call = w.calls("move").pop().unwrap();
            assert_eq!((&call["from_type"], &call["from_version"]), (&json!(from), &json!(0)));
            assert!(call["from_provider"].as_str().unwrap().ends_with(provider));
        }
        w.config(
            "resource \"t_old\" \"x\" { label = \"a\" }\nmoved {\nfrom = t_x.x\nto = t_old.x\n}",
        );
        w.try_apply().fails_with(&["t_old takes no object from t_x"]);
    });
}

#[test]
fn an_unknown_setting_reaches_no_handler() {
    let setting = attributes("provider: url: type = string; default = \"wrong\"; env = \"T_URL\"");
    on_each_engine(&(setting + &resource("") + "data \"t_x\" {}"), |w| {
        let config = |round| {
            unknown("\"right\"", round)
                + "provider \"t\" { url = terraform_data.u.output }\n"
                + &instance("")
        };
        w.env("T_URL", "wrong").config(&config(0)).apply();
        assert_eq!(w.calls("create")[0]["provider"]["url"], "right");
        w.config(&config(1))
            .run(&["plan"])
            .succeeds()
            .says(&["Warning: A provider setting is unknown", "t_x was not refreshed"]);
        w.config(&(config(1) + "data \"t_x\" \"x\" {}"))
            .run(&["plan"])
            .fails_with(&["The setting url of the provider t"]);
        assert!(w.calls("read").is_empty() && w.calls("data").is_empty());
    });
}

#[test]
fn a_handler_with_no_update_stores_only_what_needs_none() {
    let schema = resource(
        "tags: type = list(string); optional; replace\nsize: type = uint8\netag: type = string; computed",
    );
    on_each_engine(&schema, |w| {
        w.behave(
            r#"
            create = lambda p: {"state": {"etag": "e"}}
            def update(p):
                send(id=request["id"], error={"code": -32601, "message": "no such method"})
                raise SystemExit
            "#,
        );
        w.config(&instance("size = 1")).apply();
        w.config(&instance("size = 1\ntags = []")).apply().says(&["0 added, 1 changed"]);
        assert_eq!(w.state("t_x.x"), json!({"tags": [], "size": 1, "etag": "e"}));
        w.config(&instance("size = 2\ntags = []"))
            .try_apply()
            .fails_with(&["changes size, and the handler has no update"]);
        assert_eq!(w.state("t_x.x")["size"], 1);
    });
}
