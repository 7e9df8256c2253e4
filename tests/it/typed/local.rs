//! `examples/local` beside the Go provider that it replaces.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::{Value, json};

use super::executable;
use crate::support::{Engine, Workspace, engines, tool};

const SOURCE: &str = "registry.terraform.io/hashicorp/local";

const CONFIG: &str = r#"
    resource "local_file" "text" {
      filename             = "out/deep/text"
      content              = "héllo"
      file_permission      = "640"
      directory_permission = "0750"
      depends_on           = [local_file.empty]
    }
    resource "local_file" "empty" {
      filename = "out/empty"
      content  = ""
    }
    resource "local_file" "copy" {
      filename = "out/existing"
      source   = "out/stray"
    }
    resource "local_file" "deprecated" {
      filename          = "out/deprecated"
      sensitive_content = "hidden"
    }
    resource "local_sensitive_file" "binary" {
      filename       = "out/secret/binary"
      content_base64 = "/wD+\n/x=="
    }
    data "local_file" "stray" { filename = "out/stray" }
    data "local_sensitive_file" "stray" { filename = "out/stray" }
    data "local_command" "silent" { command = "true" }
    data "local_command" "loud" {
      command                  = "sh"
      arguments                = ["-c", null, "cat; ls stray >&2; printf '\\377'; exit 3"]
      stdin                    = "input"
      working_directory        = "out"
      allow_non_zero_exit_code = true
    }
    data "local_command" "killed" {
      command                  = "sh"
      arguments                = ["-c", "kill -9 $$"]
      allow_non_zero_exit_code = true
    }
    ephemeral "local_command" "secret" {
      command   = "echo"
      arguments = ["fleeting"]
      lifecycle {
        postcondition {
          condition     = self.stdout == "fleeting\n" && self.stderr == null && self.exit_code == 0
          error_message = "Wrong output."
        }
      }
    }
    output "folders" {
      value = [for path in ["out", "", "none", "out/stray", "out/stray/below"] : try(provider::local::direxists(path), "error")]
    }
"#;

fn ours(workspace: Workspace) -> Workspace {
    workspace.with_executable(SOURCE, &executable("terraform-provider-local"))
}

fn theirs(workspace: Workspace) -> Workspace {
    workspace.with_executable(SOURCE, &tool("terraform-provider-local"))
}

fn prepared(engine: &Engine) -> Workspace {
    let workspace = Workspace::new(engine.clone());
    workspace.config(CONFIG).write("out/existing", "an older and longer content");
    fs::set_permissions(workspace.path("out/existing"), fs::Permissions::from_mode(0o600)).unwrap();
    fs::write(workspace.path("out/stray"), b"a\xe2\x82b\xff\xf0\x9f\x98").unwrap();
    workspace
}

/// The name, mode and content of everything in `folder`.
fn tree(folder: &Path) -> Value {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap).map(|entry| {
        let (path, mode) = (entry.path(), entry.metadata().unwrap().permissions().mode());
        let content = if path.is_dir() { tree(&path) } else { json!(fs::read(&path).unwrap()) };
        (entry.file_name().into_string().unwrap(), json!([format!("{mode:o}"), content]))
    });
    Value::Object(entries.collect())
}

/// `value` less the `keys`, at any depth, and with lists that engines don't order sorted.
fn comparable(mut value: Value, keys: &[&str]) -> Value {
    fn clean(value: &mut Value, keys: &[&str]) {
        if let Some(members) = value.as_object_mut() {
            members.retain(|key, _| !keys.contains(&key.as_str()));
            for key in ["sensitive_attributes", "replace_paths"] {
                members
                    .get_mut(key)
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|list| list.sort_by_key(Value::to_string));
            }
            members.values_mut().for_each(|member| clean(member, keys));
        }
        value.as_array_mut().into_iter().flatten().for_each(|item| clean(item, keys));
    }
    clean(&mut value, keys);
    value
}

/// In `private`, terrashim notes that an empty content is really empty. The original ignores it.
fn state(workspace: &Workspace) -> Value {
    comparable(workspace.state_file(), &["lineage", "serial", "check_results", "private"])
}

fn plan(workspace: &Workspace) -> Value {
    let plan = workspace.plan().0;
    comparable(
        json!([plan["resource_drift"], plan["resource_changes"], plan["output_changes"]]),
        &[],
    )
}

#[test]
fn the_example_writes_reads_and_removes_files() {
    for engine in engines() {
        let w = ours(prepared(&engine));
        w.apply();
        assert_eq!(w.read("out/deep/text"), "héllo");
        assert_eq!(w.state("local_file.text")["id"], "35b5ea45c5e41f78b46a937cc74d41dfea920890");
        assert_eq!(w.state("data.local_command.loud")["stdout"], "input\u{fffd}");
        assert_eq!(w.output("folders"), json!([true, true, false, "error", "error"]));
        w.destroy();
        assert!(!w.path("out/deep/text").exists());
    }
}

#[test]
fn full_local_has_the_schema_of_the_original() {
    for engine in engines() {
        let schema = |w: Workspace| {
            let printed = w.run(&["providers", "schema", "-json"]).succeeds().stdout;
            comparable(
                serde_json::from_str(&printed).unwrap(),
                &["description", "description_kind", "summary"],
            )
        };
        let expected = schema(theirs(Workspace::new(engine.clone())));
        assert!(expected["provider_schemas"][SOURCE]["functions"]["direxists"].is_object());
        assert_eq!(schema(ours(Workspace::new(engine))), expected);
    }
}

#[test]
fn full_local_gives_the_plans_files_state_and_drift_of_the_original() {
    for engine in engines() {
        let (rust, go) = (ours(prepared(&engine)), theirs(prepared(&engine)));
        assert_eq!(plan(&rust), plan(&go));
        rust.apply();
        go.apply();
        assert_eq!(tree(&rust.path("out")), tree(&go.path("out")));
        assert_eq!(state(&rust), state(&go));

        // From here on, each has the other's state.
        let (rust, go) = (ours(go), theirs(rust));
        let changed = CONFIG.replace(r#"content  = """#, r#"content = "x""#).replace("hidden", "");
        for w in [&rust, &go] {
            w.assert_empty_plan();
            w.config(&changed).write("out/deep/text", "edited");
            fs::remove_file(w.path("out/secret/binary")).unwrap();
        }
        let expected = plan(&go);
        assert_eq!(expected[0].as_array().unwrap().len(), 2, "{expected}");
        assert_eq!(plan(&rust), expected);
        rust.apply();
        go.apply();
        assert_eq!(tree(&rust.path("out")), tree(&go.path("out")));
        assert_eq!(state(&rust), state(&go));
    }
}

#[test]
fn full_local_refuses_what_the_original_refuses() {
    let file = |name: &str, lines: &str| {
        format!("resource \"local_file\" \"{name}\" {{\nfilename = \"{name}\"\n{lines}\n}}\n")
    };
    let invalid = [
        file("none", ""),
        file("both", "content = \"\"\nsource = \"x\""),
        file("digits", "content = \"\"\nfile_permission = \"0999\""),
        file("sticky", "content = \"\"\ndirectory_permission = \"1777\""),
    ];
    let failing =
        [file("unpadded", "content_base64 = \"eA\""), file("unread", "source = \"none\"")];
    let unreadable = r#"
        data "local_file" "missing" { filename = "none" }
        data "local_command" "missing" { command = "./none" }
        data "local_command" "false" { command = "false" }
    "#;
    for provider in [ours, theirs] {
        let w = provider(Workspace::new(Engine::terraform()));
        w.config(&invalid.concat()).run(&["validate"]).fails_with(&[
            "with local_file.none,",
            "with local_file.both,",
            "with local_file.digits,",
            "with local_file.sticky,",
        ]);
        w.config(&failing.concat())
            .try_apply()
            .fails_with(&["with local_file.unpadded,", "with local_file.unread,"]);
        assert!(!w.path("unpadded").exists() && !w.path("unread").exists());
        w.config(unreadable).run(&["plan"]).fails_with(&[
            "with data.local_file.missing,",
            "with data.local_command.missing,",
            "with data.local_command.false,",
        ]);
    }
}

#[test]
fn full_local_runs_actions_as_the_original_does() {
    let config = r#"
        action "local_command" "show" {
          config {
            command     = "sh"
            arguments   = ["-c", "echo $SET [$${EMPTY-unset}] $(cat); echo unseen >&2"]
            environment = { SET = "1", EMPTY = null }
            stdin       = "input"
          }
        }
        action "local_command" "fail" {
          config {
            command   = "sh"
            arguments = ["-c", "echo $((40 + 2)) reasons >&2; exit 2"]
          }
        }
    "#;
    for provider in [ours, theirs] {
        let w = provider(Workspace::new(Engine::terraform()));
        let invoke = |name| {
            w.config(config).run(&[
                "apply",
                "-auto-approve",
                "-json",
                &format!("-invoke=action.local_command.{name}"),
            ])
        };
        invoke("show")
            .succeeds()
            .says(&[r#""message":"\n\n1 [] input\n\n""#])
            .never_says(&["unseen"]);
        invoke("fail").fails_with(&["42 reasons"]);
    }
}
