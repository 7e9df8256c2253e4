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
fn slow_rust_models_publish_what_the_manifest_does() {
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

/// State with one object of each type, by its stored attributes and identity.
fn state_of(source: &str, objects: &[(&str, Value)]) -> String {
    let resource = |(ty, instance): &(&str, Value)| {
        let provider = format!("provider[\"{source}\"]");
        json!({"mode": "managed", "type": ty, "name": "a", "provider": provider, "instances": [instance]})
    };
    let resources: Vec<Value> = objects.iter().map(resource).collect();
    json!({"version": 4, "serial": 1, "lineage": "x", "resources": resources}).to_string()
}

#[test]
fn full_what_new_writes_passes_check_and_opens_the_state() {
    let (text, source) = (json!({"type": "string", "computed": true}), "example.com/acme/bar");
    let odd = json!({"type": "string", "optional": true, "description": "$${a} %{ \" \r\n}\n"});
    let attributes = json!({"id": text, "count": text, "odd": odd});
    let schema = json!({"version": 1, "block": {"attributes": attributes}});
    let identities = [
        ("bar_own", 2, json!({"id": "1"})),
        ("bar_foreign", 1, json!({"kind": "Thing"})),
        ("bar_first", 0, json!({"kind": "Thing"})),
        ("bar_reserved", 0, json!({"id": "1", "count": "2"})),
    ];
    let mut provider = json!({
        "provider": {"version": 1, "block": {"attributes": {"source": odd, "alias": odd}}},
        "data_source_schemas": {"bar_own": schema},
        "ephemeral_resource_schemas": {"bar_own": schema},
        "list_resource_schemas": {"bar_own": schema, "bar_foreign": schema},
        "action_schemas": {"bar_own": schema},
    });
    let (mut objects, mut config) = (Vec::new(), String::new());
    for (name, version, identity) in identities {
        provider["resource_schemas"][name] = schema.clone();
        let declared = &mut provider["resource_identity_schemas"][name];
        declared["version"] = version.into();
        for part in identity.as_object().unwrap().keys() {
            declared["attributes"][part] = json!({"type": "string", "required_for_import": true});
        }
        let attributes = json!({"id": "1", "count": "2"});
        objects.push((name, json!({"schema_version": 1, "attributes": attributes, "identity_schema_version": version, "identity": identity})));
        config += &format!("resource \"{name}\" \"a\" {{}}\n");
    }
    let user = User::on(Engine::terraform());
    user.write("schema.json", &json!({"provider_schemas": {source: provider}}).to_string());
    user.does(
        "terrashim new bar --lang python --from-schema schema.json; terrashim check --provider bar",
    )
    .says(&["bar_foreign: its identity was left out", "4 resources, 1 data source"])
    .never_says(&["has no identities"]);
    user.config(&format!(
        "terraform {{\nrequired_providers {{\nbar = {{ source = {source:?} }}\n}}\n}}\n{config}"
    ));
    user.write("terraform.tfstate", &state_of(source, &objects));
    let run = "terrashim run --provider bar -- tofu";
    user.does(&format!("{run} apply -auto-approve; {run} plan -detailed-exitcode"))
        .says(&["0 added, 0 changed, 0 destroyed"]);
}

#[test]
fn slow_the_kubernetes_provider_passes_check_and_opens_its_state() {
    let (old, schema) = go_provider(Engine::terraform(), "kubernetes");
    let user = User::on(Engine::terraform());
    user.write("schema.json", &schema).write("providers.tf", &old.read("providers.tf"));
    user.does("terrashim new kubernetes --lang shell --from-schema schema.json");
    user.does("terrashim check --provider kubernetes");
    let instance = json!({
        "schema_version": 0,
        "attributes": {"id": "a", "metadata": [{"name": "a"}]},
        "identity_schema_version": 1,
        "identity": {"api_version": "v1", "kind": "Namespace", "name": "a"},
    });
    let objects = [("kubernetes_namespace_v1", instance)];
    user.write(
        "terraform.tfstate",
        &state_of("registry.terraform.io/hashicorp/kubernetes", &objects),
    );
    user.config("resource \"kubernetes_namespace_v1\" \"a\" {\nmetadata { name = \"a\" }\n}");
    user.does("terrashim run --provider kubernetes -- tofu plan -detailed-exitcode");
}

/// A workspace with the Go provider that `scripts/tools` calls `tool_name`, and its schema.
fn go_provider(engine: Engine, tool_name: &str) -> (Workspace, String) {
    let source = format!("registry.terraform.io/hashicorp/{}", tool_name.trim_end_matches("-sdk"));
    let executable = tool(&format!("terraform-provider-{tool_name}"));
    let workspace = Workspace::new(engine).with_executable(&source, &executable);
    let schema = workspace.run(&["providers", "schema", "-json"]).succeeds().stdout;
    (workspace, schema)
}

fn assert_comes_back_byte_for_byte(name: &str) {
    let (user, schema) = (User::new(), go_provider(Engine::tofu(), name).1);
    user.write("schema.json", &schema);
    user.does(&format!("terrashim new {name} --lang shell --from-schema schema.json"))
        .says(&["this dump has no identities"])
        .never_says(&["left out"]);
    let again = user.does(&format!("terrashim schema --provider {name}")).stdout;
    assert!(again.trim_end() == schema.trim_end(), "the schema of {name} has changed");
}

#[test]
fn full_real_schemas_come_back_byte_for_byte() {
    assert_comes_back_byte_for_byte("local");
    assert_comes_back_byte_for_byte("random");
}

#[test]
fn slow_the_schema_of_aws_comes_back_byte_for_byte() {
    assert_comes_back_byte_for_byte("aws");
}

#[test]
fn full_a_go_providers_schema_needs_no_engine_to_dump_it() {
    let (user, null) = (User::new(), tool("terraform-provider-null"));
    user.does(&format!("terrashim schema --provider '{}' >schema.json", null.display()));
    user.does("terrashim new null --lang shell --from-schema schema.json")
        .says(&["the dump has no address"]);
    user.does("terrashim check --provider null").says(&["1 resource"]);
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
