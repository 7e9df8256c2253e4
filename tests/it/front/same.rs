//! With no overlay, a fronted command does what a plain one does.

use std::{fs, io::Write, process::Stdio};

use serde_json::Value;

use super::{Site, THING};
use crate::support::{Plan, Run, engines, tool};

/// The provider `t`, with a schema that is large enough to be cut.
fn large_schema() -> String {
    let name = "attribute \"name\" { type = string }";
    let plain = ["in_module", "in_json", "in_tofu"]
        .map(|ty| format!("resource \"t_{ty}\" {{\n{name}\n}}\n"));
    format!(
        r#"
        provider: attribute "region" {{
        provider:   type    = string
        provider:   default = "home"
        provider: }}
        {THING}
        {}
        resource "t_unused" {{
          description = "{}"
          {name}
        }}
        resource "t_account" {{
          attribute "id" {{
            type     = string
            computed = true
            identity = true
          }}
          attribute "password" {{
            type       = string
            optional   = true
            write_only = true
          }}
        }}
        function "twice" {{
          parameter "text" {{ type = string }}
          returns = string
        }}"#,
        plain.concat(),
        "x".repeat(1 << 20)
    )
}

const BEHAVIOUR: &str = r#"
    def create(p):
        return {"state": {**p["planned"], **({"id": "made"} if p["type"] == "t_account" else {})}}
    def on_import(p):
        return {"state": {"id": p["id"]}}
    def call(p):
        return {"value": p["arguments"][0] * 2}"#;

const EVERYTHING: &str = r#"
    provider "t" {}
    provider "t" {
      alias  = "far"
      region = "far"
    }
    module "inner" { source = "./inner" }
    ephemeral "random_password" "one" { length = 12 }
    resource "t_account" "new" { password = ephemeral.random_password.one.result }
    resource "t_account" "old" {}
    import {
      to = t_account.old
      id = "old"
    }
    resource "t_thing" "first" {
      provider = t.far
      name     = provider::t::twice("ab")
    }
    resource "tls_private_key" "one" { algorithm = "ED25519" }
    data "tls_public_key" "one" { private_key_pem = tls_private_key.one.private_key_pem }"#;

/// The saved plan `file` as JSON, less its time. It is shown by the front if `is_fronted`.
fn shown(site: &Site, file: &str, is_fronted: bool) -> Plan {
    let arguments = ["show", "-json", file];
    let run = if is_fronted { site.front(&arguments) } else { site.run(&arguments) };
    let mut plan: Value = serde_json::from_str(&run.succeeds().stdout).unwrap();
    plan.as_object_mut().unwrap().remove("timestamp").unwrap();
    // The engines list these in the order of a Go map.
    if let Some(relevant) = plan["relevant_attributes"].as_array_mut() {
        relevant.sort_by_key(Value::to_string);
    }
    Plan(plan)
}

#[test]
fn full_plans_are_the_same_and_cross_both_ways() {
    for engine in engines() {
        let site = Site::new(engine).with_scripted(&large_schema());
        let site = site.with_real("tls", "4.3.0").with_real("random", "3.9.0");
        let inner = site.requirements() + "resource \"t_in_module\" \"one\" { name = \"m\" }";
        site.behave(BEHAVIOUR).config(EVERYTHING).write("inner/main.tf", &inner);
        site.write("more.tf.json", r#"{"resource": {"t_in_json": {"one": {"name": "j"}}}}"#);
        site.write("more.tofu", "resource \"t_in_tofu\" \"one\" { name = \"o\" }");

        let lock = site.init().read(".terraform.lock.hcl");
        fs::remove_file(site.path(".terraform.lock.hcl")).unwrap();
        site.front(&["init"]).succeeds();
        assert_eq!(site.read(".terraform.lock.hcl"), lock);

        site.run(&["plan", "-out=plain"]).succeeds();
        for name in ["t", "tls", "random"] {
            assert!(site.starts(name).len() >= 3);
        }
        let planned = site.front_logged(&[], &["plan", "-out=fronted"]).succeeds();
        planned.says(&["serving 5 of the 6 types of example.com/test/t"]);
        assert_eq!([site.starts("tls").len(), site.starts("random").len()], [1, 1]);
        let plan = shown(&site, "plain", true);
        assert_eq!(plan.0, shown(&site, "fronted", false).0);
        assert_eq!(plan.change("t_thing.first")["after"]["name"], "abab");
        assert_eq!(plan.change("t_account.old")["importing"]["id"], "old");

        site.behave(BEHAVIOUR).front(&["apply", "plain"]).succeeds();
        assert_eq!(site.state("t_account.new")["password"], Value::Null);
        for call in site.calls("create") {
            let region = if call["type"] == "t_thing" { "far" } else { "home" };
            assert_eq!(call["provider"]["region"], region, "{call}");
            if call["type"] == "t_account" {
                assert_eq!(call["config"]["password"].as_str().unwrap().len(), 12, "{call}");
            }
        }
        let has_tofu_file = site.calls("create").iter().any(|call| call["type"] == "t_in_tofu");
        assert_eq!(has_tofu_file, site.engine.is_tofu());

        // Only the state still names t_in_json.
        fs::remove_file(site.path("more.tf.json")).unwrap();
        let moved = "\nmoved {\nfrom = t_thing.first\nto = t_thing.second\n}";
        site.config(&(EVERYTHING.replace("\"first\"", "\"second\"") + moved));
        site.front(&["plan", "-out=fronted"]).succeeds().says(&[
            "t_in_json.one will be destroyed",
            "t_thing.first has moved to t_thing.second",
            "0 to add, 0 to change, 1 to destroy",
        ]);
        site.run(&["apply", "fronted"]).succeeds().says(&["1 destroyed"]);
    }
}

#[test]
fn the_link_name_minds_chdir_the_data_folder_workspaces_and_the_prompt() {
    for engine in engines() {
        let site = Site::new(engine).with_scripted(&large_schema());
        site.config("resource \"t_thing\" \"one\" { name = terraform.workspace }");
        site.env("TF_DATA_DIR", "data").env("TF_LOG_PROVIDER", "info").env("TF_INPUT", "1");
        let link = site.link();
        let run = |arguments: &[&str], answer: &str| {
            let mut command = site.program(&link);
            command.current_dir(site.path("tmp")).arg("-chdir=..").args(arguments);
            let mut child = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
            Run::from(child.wait_with_output().unwrap())
        };
        run(&["init"], "").succeeds().never_says(&["terrashim:"]);
        run(&["workspace", "new", "blue"], "").succeeds();
        run(&["apply"], "yes\n").succeeds().says(&[
            "serving 1 of the 6 types",
            "Enter a value",
            "1 added",
        ]);
        assert_eq!(site.calls("create")[0]["planned"]["name"], "blue");
        // One process for the plan, and one for the apply.
        assert_eq!(site.starts("t").len(), 2);

        site.config("");
        run(&["apply"], "no\n")
            .fails_with(&["serving 1 of the 6 types", "t_thing.one will be destroyed"]);
        assert!(site.calls("delete").is_empty());

        // Where the state can't be pulled, the whole schema is served.
        let state = "-state=terraform.tfstate.d/blue/terraform.tfstate";
        let planned = run(&["plan", "-detailed-exitcode", state], "");
        assert_eq!(planned.says(&["serving whole schemas", "1 to destroy"]).code, Some(2));
        site.front_with(&["--full-schema"], &["validate"]).succeeds().never_says(&["serving"]);
    }
}

/// It must be asked for its schema in each process, has no identities, and breaks the engine's rules.
#[test]
fn full_a_provider_on_the_older_sdk_keeps_its_private_data() {
    let run = format!("exec '{}'", tool("terraform-provider-random-sdk").display());
    for engine in engines() {
        let site = Site::new(engine).with_script("hashicorp/random", "3.1.0", &run);
        site.config("resource \"random_string\" \"one\" { length = 8 }").init();
        site.front(&["apply", "-auto-approve"]).succeeds();
        let private = site.instance("random_string.one")["private"].clone();
        assert!(private.as_str().is_some_and(|private| private.len() > "bnVsbA==".len()));
        site.front(&["plan", "-detailed-exitcode"]).succeeds();
    }
}
