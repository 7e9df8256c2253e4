//! State that an earlier release of a provider stored opens under a changed schema.

use serde_json::json;

use super::containers::{Everywhere, attributes, everywhere, instance, outside_sets, resource};
use crate::{
    rest::{against_mock, manifest},
    support::{Engine, Workspace, on_any_engine, on_each_engine},
};

fn amend(all: &Everywhere, old: &str, new: &str) {
    let manifest = all.workspace.read("plugins/t/provider.hcl");
    assert!(manifest.contains(old));
    all.workspace.write("plugins/t/provider.hcl", &manifest.replace(old, new));
}

#[test]
fn a_new_group_takes_its_defaults_and_replaces_nothing() {
    let tier = attributes("tier: type = string; default = \"standard\"; replace");
    let group =
        |name: &str, inner: &str| format!("block {name:?} {{\nnesting = \"group\"\n{inner}}}\n");
    let single = group("once_single", &tier).replace("group", "single");
    let storage = group("storage", &(group("inner", &tier) + &tier));
    let in_list = |inner: &str| format!("block \"disk\" {{\nnesting = \"list\"\n{inner}}}\n");
    on_each_engine(&resource(&(in_list("") + &single)), |w| {
        w.config(&instance("disk {}")).apply();
        w.declare(&resource(&(in_list(&storage) + &storage + &group("once_single", &tier))));
        w.apply().says(&["0 added, 0 changed, 0 destroyed"]).never_says(&["dropped"]);
        let storage = json!({"tier": "standard", "inner": {"tier": "standard"}});
        assert_eq!(
            w.state("t_x.x"),
            json!({"disk": [{"storage": storage}], "storage": storage, "once_single": {"tier": "standard"}})
        );
    });
}

#[test]
fn a_new_default_from_the_settings_replaces_nothing_at_any_depth() {
    let name = attributes("name: type = string");
    everywhere(&name, |all| {
        all.config("name = \"a\"").workspace.apply();
        let setting = attributes("region: type = string; default = \"eu\"");
        amend(all, "handler {", &(setting + "handler {"));
        amend(
            all,
            &name,
            &(attributes("region: type = string; default = provider.region; replace") + &name),
        );
        all.plans_nothing();
    });
}

#[test]
fn a_new_default_from_the_settings_reaches_each_element_that_lacks_it() {
    let declare = |more: &str| {
        let disk =
            format!("attribute \"disk\" {{\nnesting = \"single\"\noptional = true\n{more}\n}}");
        resource(&format!("attribute \"hosts\" {{\nnesting = \"list\"\n{disk}\n}}"))
            + &attributes("provider: region: type = string; default = \"eu\"")
    };
    on_any_engine(&declare("size: type = number"), |w| {
        w.config(&instance("hosts = [{}, { disk = { size = 1 } }]")).apply();
        w.declare(&declare(
            "size: type = number\nregion: type = string; default = provider.region; replace",
        ));
        w.assert_empty_plan();
    });
}

#[test]
fn state_past_a_narrowed_width_can_be_updated_and_destroyed() {
    let declare = |width: &str| {
        resource(&format!("size: type = {width}\ncode: type = string; handler_type = {width}"))
    };
    on_any_engine(&declare("uint32"), |w| {
        let config = |name: &str, number: u32| {
            format!("resource \"t_x\" {name:?} {{\nsize = {number}\ncode = \"{number}\"\n}}\n")
        };
        w.config(&(config("kept", 300) + &config("gone", 300))).apply();
        w.declare(&declare("uint8")).config(&config("kept", 200));
        w.apply().says(&["300 -> 200", "1 changed, 1 destroyed"]);
        // A state that fits its width still refuses an answer that doesn't.
        w.behave("read = lambda params: {'state': {'size': 300}}");
        w.run(&["plan"]).fails_with(&["size: 300"]);
    });
}

#[test]
fn a_renamed_attribute_keeps_its_value_at_any_depth() {
    let old = attributes("org: type = string; replace");
    everywhere(&old, |all| {
        all.config("org = \"acme\"").workspace.apply();
        amend(all, &old, &attributes("team: type = string; replace; renamed_from = [\"org\"]"));
        let first = all.workspace.read("plugins/t/provider.hcl");
        let at_version = |version: u32| {
            let header = regex::Regex::new("(?m)^resource .*").unwrap();
            let raised = header.replace_all(&first, format!("$0\nversion = {version}"));
            all.workspace.write("plugins/t/provider.hcl", &raised);
        };
        all.config("team = \"acme\"").workspace.run(&["plan"]).fails_with(&["add version = 1"]);
        at_version(1);
        all.workspace.apply().says(&["0 added, 0 changed, 0 destroyed"]);

        // A second renaming, for which the author has forgotten the version.
        amend(all, "attribute \"team\"", "attribute \"owner\"");
        amend(all, "[\"org\"]", "[\"org\", \"team\"]");
        all.config("owner = \"acme\"").refuses(&["plan"], &["owner was renamed"]);
    });
}

#[test]
fn a_provider_with_no_code_renames_a_type_and_changes_its_attributes() {
    let declare = |name: &str, org: &str, rest: &str| {
        let path = format!("path = \"/orgs/${{self.{org}}}/things/${{self.id}}\"\nid = int64");
        format!("resource {name:?} {{\n{path}\n{}}}", attributes(rest))
    };
    let old = "org: type = string\nttl: type = number; server_default
        spec: type = string; custom_type = json; handler_type = any";
    let new = r#"version = 1
        renamed_from = ["t_old"]
        team: type = string; renamed_from = ["org"]
        life: type = number; server_default; field = "ttl"; renamed_from = ["ttl"]
        spec: type = map(number); replace"#;
    against_mock("", &declare("t_old", "org", old), |w, mock| {
        w.config(
            "resource \"t_old\" \"x\" {\norg = \"acme\"\nttl = 5\nspec = jsonencode({ a = 1 })\n}",
        )
        .apply();
        w.write("plugins/t/provider.hcl", &manifest("", &declare("t_new", "team", new)));
        let config = |more: &str| {
            let moved = "moved {\nfrom = t_old.x\nto = t_new.x\n}";
            format!(
                "{moved}\nresource \"t_new\" \"x\" {{\nteam = \"acme\"\nspec = {{ a = 1 }}\n{more}\n}}"
            )
        };
        w.config(&config("life = 5"))
            .apply()
            .says(&["0 added, 0 changed, 0 destroyed", "The type of spec"]);
        assert_eq!(
            w.state("t_new.x"),
            json!({"id": 9007199254740993_u64, "team": "acme", "life": 5, "spec": {"a": 1}})
        );
        assert_eq!(mock.paths(), ["/orgs/acme/things/9007199254740993"]);
        // Its private data, too, is read under the new names.
        assert_eq!(w.config(&config("")).plan().action("t_new.x"), "update");
    });
}

#[test]
fn any_comes_and_goes_at_every_depth() {
    let types = [
        ("text", "string", "\"a\""),
        ("count_", "uint64", "18446744073709551615"),
        ("names", "list(string)", "tolist([\"b\", \"a\"])"),
        ("members", "set(string)", "toset([\"b\", \"a\"])"),
        ("labels", "map(string)", "tomap({ k = \"v\" })"),
        ("record", "map(string)", "tomap({ type = \"number\", value = \"text\" })"),
    ];
    let declare =
        |(name, ty, _): &(&str, &str, &str)| attributes(&format!("{name}: type = {ty}; replace"));
    let config = types.map(|(name, _, value)| format!("{name} = {value}\n")).concat();
    let stored = json!({
        "text": "a", "count_": u64::MAX, "names": ["b", "a"], "members": ["a", "b"],
        "labels": {"k": "v"}, "record": {"type": "number", "value": "text"},
    });
    outside_sets(&types.iter().map(declare).collect::<String>(), |all| {
        all.config(&config).applies_to(stored.clone());
        let typed = all.workspace.read("plugins/t/provider.hcl");
        for entry @ (name, ..) in &types {
            amend(all, &declare(entry), &declare(&(name, "any", "")));
        }
        all.workspace.apply().says(&["0 added", "0 destroyed"]);
        all.workspace.write("plugins/t/provider.hcl", &typed);
        let upgraded = all.workspace.apply().says(&["0 added", "0 destroyed"]);
        // The engine strips a map block that had `any` inside.
        upgraded.says(&["A stored value of t_"]);
        all.stores(stored.clone()).plans_nothing();
    });
}

#[test]
fn a_plain_value_that_looks_like_a_stored_any_stays_as_it_is() {
    everywhere(
        &attributes(
            "a: type = map(string)\nb: type = object({ type = string, value = string })\nc: type = map(list(string))",
        ),
        |all| {
            let record = json!({"type": "string", "value": "x"});
            let words = json!({"type": ["list", "string"]});
            all.config(&format!("a = {record}\nb = {record}\nc = {words}")).workspace.apply();
            all.plans_nothing().stores(json!({"a": record, "b": record, "c": words}));
        },
    );
}

#[test]
fn any_that_becomes_an_object_never_replaces() {
    let schema = |version: u8, [plain, typed, many]: [&str; 3]| {
        resource(&format!(
            "version = {version}\nplain: type = {plain}; replace\ntyped: type = {typed}; replace\nmany: type = {many}; replace"
        ))
    };
    let objects = [
        "object({ zone = optional(string, \"us\") })",
        "object({ type = string })",
        "map(object({ n = number }))",
    ];
    let values = json!({"plain": {"zone": "eu"}, "typed": {"type": "A"}, "many": {"k": {"n": 1}}});
    on_each_engine(&schema(0, ["any"; 3]), |w| {
        w.config(&instance(
            "plain = { zone = \"eu\" }\ntyped = { type = \"A\" }\nmany = { k = { n = 1 } }",
        ))
        .apply();
        let stored = w.read("terraform.tfstate");
        w.declare(&schema(1, objects)).assert_empty_plan().never_says(&["dropped"]);

        // At the same version, the engine strips the stored values before the provider sees them.
        w.declare(&schema(0, objects)).behave(&format!("read = lambda p: {{'state': {values}}}"));
        w.assert_empty_plan()
            .says(&["The type of many, plain, typed has changed", "raise the version of t_x"]);
        w.behave("").apply().says(&["0 added, 1 changed, 0 destroyed", "may only be stored"]);
        assert_eq!(w.state("t_x.x"), values);
        w.write("terraform.tfstate", &stored).destroy().says(&["1 destroyed"]);
    });
}

#[test]
fn full_state_opens_whether_or_not_it_has_an_identity() {
    let schema = |version: u8, identity: &str| {
        resource(&format!(
            "identity_version = {version}\nhooks = [\"upgrade_identity\"]\nname: type = string{identity}"
        ))
    };
    let mut w = Workspace::scripted(Engine::tofu(), &schema(1, "; identity"));
    w.config(&instance("name = \"a\"")).apply();
    w.engine = Engine::terraform();
    w.apply().says(&["0 added, 0 changed, 0 destroyed"]);
    assert_eq!(w.instance("t_x.x")["identity"], json!({"name": "a"}));

    w.declare(&schema(2, "")).apply().says(&["0 added, 0 changed, 0 destroyed"]);
    assert_eq!(w.instance("t_x.x")["identity"], json!(null));
    w.assert_empty_plan();
    assert!(w.calls("upgrade_identity").is_empty());
}

#[test]
fn large_integers_outlive_a_removed_attribute_if_the_version_rises() {
    const ID: u64 = 9007199254740993;
    on_each_engine(&resource("n: type = uint64\nold: type = bool; optional"), |w| {
        w.config(&instance(&format!("n = {ID}"))).apply();
        // At the same version, OpenTofu strips the attribute by way of floats.
        for (version, is_rounded) in [(0, w.engine.is_tofu()), (1, false)] {
            w.declare(&resource(&format!("version = {version}\nn: type = uint64"))).behave("");
            w.run(&["plan"]).succeeds();
            assert_eq!(w.calls("read")[0]["prior"]["n"], ID - u64::from(is_rounded));
        }
    });
}
