//! `terrashim new --from-schema`.

use serde_json::{Value, json};

use super::{User, build, scaffold::works_at_once};
use crate::support::{Engine, Workspace, engines, tool};

pub const DUMP: &str = include_str!("sdk_dump.json");

fn from_dump(language: &str) -> User {
    let user = User::new();
    user.write("dump.json", &format!("\u{feff}{}", DUMP.replace('\n', "\r\n")));
    user.does(&format!("terrashim new dns --lang {language} --from-schema dump.json")).says(&[
        "resource dns_zone.owner: a TypeMap whose elem has a schema became one object",
        "resource dns_zone_key: the dump has no schemaVersion",
        "resource dns_zone.name: stateFunc was left out",
        "resource dns_zone.count: the engine's language takes this name",
        "resource dns_zone.weight: the default is not valid",
    ]);
    user
}

fn published(user: &User, provider: &str) -> Value {
    let schema = user.does(&format!("terrashim schema --provider {provider}")).stdout;
    let schema: Value = serde_json::from_str(&schema).unwrap();
    schema["provider_schemas"].as_object().unwrap().values().next().unwrap().clone()
}

#[test]
fn an_sdk_dump_keeps_its_types() {
    let user = from_dump("python");
    user.does("cat dns/provider.hcl").says(&[
        "\"name\" { type = string replace = true }",
        "\"serial\" { type = int64 default = 9007199254740993 }",
        "\"weight\" { type = float64 optional = true",
        "\"servers\" { type = set(string) optional = true max_length = 4 }",
        "\"grid\" { type = list(list(int64))",
        "\"labels\" { type = map(string)",
        "\"limits\" { type = map(int64)",
        "\"quotas\" { type = map(int64)",
        "block \"soa\" { nesting = \"list\" min_items = 1 max_items = 1 attribute \"key\" { type = string sensitive = true }",
        "attribute \"status\" { nesting = \"list\" computed = true",
    ]);
    let zone = &published(&user, "dns")["resource_schemas"]["dns_zone"];
    let attributes = &zone["block"]["attributes"];
    assert_eq!(zone["version"], 2);
    assert_eq!(attributes["owner"]["nested_type"]["nesting_mode"], "single");
    let id =
        json!({"type": "string", "description_kind": "plain", "optional": true, "computed": true});
    assert_eq!(attributes["id"], id);
    works_at_once(&user, "dns", ".");
}

#[test]
fn rust_models_publish_what_the_manifest_does() {
    let user = from_dump("rust");
    let executable = build(&user, "dns");
    assert_eq!(published(&user, &executable), published(&from_dump("python"), "dns"));
    works_at_once(&user, "dns", &executable);
}

#[test]
fn full_the_other_stand_ins_work_at_once() {
    for language in ["node", "shell"] {
        works_at_once(&from_dump(language), "dns", ".");
    }
}

#[test]
fn a_file_that_is_no_schema_is_refused() {
    let user = User::new();
    let two = r#"{"provider_schemas": {"a.b/c/one": {}, "a.b/c/two": {}}}"#;
    for (text, remedy) in [
        ("", "providers schema -json"),
        ("{\"format_version\": \"1.0\"}", "no provider in it"),
        (two, "use one of [one, two]"),
        (&DUMP.replace("TypeFloat", "TypeReal"), "dns_zone.weight: \"TypeReal\" is not a type"),
        (&DUMP.replace("\"maxItems\": 4", "\"maxItems\": -4"), "dns_zone.servers: maxItems is -4"),
        (&DUMP.replace("\"dns\"", "\"a\\\"b\""), "not a full address"),
    ] {
        user.write("schema.json", text);
        user.sh("terrashim new x --lang python --from-schema schema.json").fails_with(&[remedy]);
        assert!(!user.path("x").exists());
    }
}

/// A workspace with the Go provider that `scripts/tools` calls `tool_name`, and its schema.
fn go_provider(engine: Engine, tool_name: &str) -> (Workspace, String) {
    let source = format!("registry.terraform.io/hashicorp/{}", tool_name.trim_end_matches("-sdk"));
    let executable = tool(&format!("terraform-provider-{tool_name}"));
    let workspace = Workspace::new(engine).with_executable(&source, &executable);
    let schema = workspace.run(&["providers", "schema", "-json"]).succeeds().stdout;
    (workspace, schema)
}

#[test]
fn full_real_schemas_come_back_byte_for_byte() {
    for name in ["local", "random", "aws"] {
        let (user, schema) = (User::new(), go_provider(Engine::tofu(), name).1);
        user.write("schema.json", &schema);
        user.does(&format!("terrashim new {name} --lang shell --from-schema schema.json"))
            .never_says(&["left out"]);
        let again = user.does(&format!("terrashim schema --provider {name}")).stdout;
        assert!(again.trim_end() == schema.trim_end(), "the schema of {name} has changed");
    }
}

#[test]
fn full_state_from_sdk_v2_replaces_nothing() {
    let random = r#"
        resource "random_string" "a" { length = 8 }
        resource "random_id" "b" { byte_length = 2 }
        resource "random_shuffle" "c" { input = ["x"] }"#;
    let file = "resource \"local_file\" \"a\" {\n filename = \"a.txt\"\n content = \"a\"\n}";
    let cases = [("random", random, "result_count", "0"), ("local", file, "source", "\"\"")];
    for (engine, (name, config, zeroed, zero)) in
        engines().into_iter().flat_map(|e| cases.map(|c| (e.clone(), c)))
    {
        let (old, schema) = go_provider(engine.clone(), &format!("{name}-sdk"));
        old.config(config).apply();
        let written = old.read("terraform.tfstate");
        // The SDK leaves such a zero value after an update or an import.
        let compact = old.state_file().to_string();
        let with_zero =
            compact.replace(&format!("\"{zeroed}\":null"), &format!("\"{zeroed}\":{zero}"));
        assert_ne!(compact, with_zero);

        let user = User::on(engine);
        user.write("schema.json", &schema)
            .write("providers.tf", &old.read("providers.tf"))
            .config(config);
        user.does(&format!("terrashim new {name} --lang python --from-schema schema.json"));
        // In both providers every argument forces replacement, and some have defaults.
        let mut manifest = user.read(&format!("{name}/provider.hcl"));
        for (attribute, default) in DEFAULTS {
            let opening = format!("attribute \"{attribute}\" {{\n");
            manifest = manifest.replace(&opening, &format!("{opening}default = {default}\n"));
        }
        user.write(
            &format!("{name}/provider.hcl"),
            &manifest.replace("optional ", "replace = true\noptional "),
        );
        let run = format!("terrashim run --provider {name} -- tofu");
        for state in [&written, &with_zero] {
            user.write("terraform.tfstate", state);
            user.does(&format!("{run} plan")).never_says(&["replace", "will be created"]);
        }
        user.sh(&format!("{run} destroy -auto-approve")).fails_with(&["add delete for"]);
    }
}

const DEFAULTS: [(&str, &str); 10] = [
    ("lower", "true"),
    ("upper", "true"),
    ("number", "true"),
    ("special", "true"),
    ("min_lower", "0"),
    ("min_upper", "0"),
    ("min_numeric", "0"),
    ("min_special", "0"),
    ("file_permission", "\"0777\""),
    ("directory_permission", "\"0777\""),
];
