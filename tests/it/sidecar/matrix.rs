//! Every operation against every way for a handler to fail, on every back end that can fail so.
//!
//! One run holds many cells, each a resource named `STEP-FAULT`. The step `checkpoint` is a create
//! that has made and reported its object when the fault strikes.

use std::{collections::BTreeMap, thread};

use serde_json::{Value, json};

use super::running::{Running, THING, assert_no_process_is_left, things, with_engines};
use crate::support::{Engine, Run, Workspace, engines, python, repository};

const FAULTS: [&str; 8] =
    ["none", "errors", "exits", "killed", "hangs", "half", "mistypes", "floods"];

const SCHEMA: &str = r#"
    provider: attribute "key" {
    provider:   type      = string
    provider:   sensitive = true
    provider:   env       = "T_KEY"
    provider: }
    resource "t_thing" {
      timeouts = { create = "2m", read = "2m", update = "2m", delete = "2m" }
      attribute "name" { type = string }
      attribute "size" { type = uint8 }
      attribute "password" {
        type      = string
        sensitive = true
      }
      attribute "id" {
        type     = string
        computed = true
        stable   = true
      }
      attribute "serial" {
        type     = uint64
        computed = true
      }
      attribute "token" {
        type      = string
        computed  = true
        sensitive = true
      }
    }"#;

/// On REST, a checkpoint is what stands between two requests of one create.
const REQUESTS: &str = r#"
    headers = { X-Key = provider.key }
    create {}
    create {
      when = startswith(self.name, "checkpoint")
      path = "/things/${self.id}/finish"
    }"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BackEnd {
    Pooled,
    OneShot,
    Http,
    Rest,
}

impl BackEnd {
    pub const ALL: [BackEnd; 4] = [BackEnd::Pooled, BackEnd::OneShot, BackEnd::Http, BackEnd::Rest];

    fn is_served(self) -> bool {
        matches!(self, BackEnd::Http | BackEnd::Rest)
    }

    /// Declares `schema` in front of a `script` of this folder. Gives its server, if it is one.
    ///
    /// On REST, the resource gets a `path` and the keys in `requests`.
    pub fn declare(
        self,
        workspace: &Workspace,
        script: &str,
        schema: &str,
        requests: &str,
    ) -> Option<Running> {
        let (script, name) =
            (repository().join("tests/it/sidecar").join(script), format!("{self:?}"));
        let mut server = self
            .is_served()
            .then(|| Running::start(workspace.program(python()).arg(&script).arg(&name)));
        let declarations = match server.as_mut().map(Running::first_line) {
            Some(url) if self == BackEnd::Rest => {
                let resource = "resource \"t_thing\" {";
                let with_path = format!("{resource}\npath = \"/things/${{self.id}}\"\n{requests}");
                format!(
                    "provider: api {{\nprovider: url = {url:?}\nprovider: probe = null\nprovider: }}\n{}",
                    schema.replace(resource, &with_path)
                )
            }
            Some(url) => format!("handler: url = {url:?}\n{schema}"),
            None => format!(
                "handler: command = {}\nhandler: reuse = {}\n{schema}",
                json!([python(), "-S", script, name]),
                self == BackEnd::Pooled
            ),
        };
        workspace.declare(&declarations);
        server
    }
}

#[test]
fn every_fault_is_told_loses_nothing_and_is_recovered_from() {
    with_engines(|engine| {
        thread::scope(|scope| {
            for back_end in BackEnd::ALL {
                let engine = engine.clone();
                scope.spawn(move || run_matrix(engine, back_end));
            }
        });
    });
}

#[test]
fn processes_are_retried_and_a_failed_update_stores_only_what_it_reported() {
    for reuse in [true, false] {
        let workspace =
            Workspace::scripted(engines().remove(0), &format!("handler: reuse = {reuse}\n{THING}"));
        workspace.behave(
            r#"
            def create(params):
                if open("calls.jsonl").read().count('"create"') < 3:
                    raise Failure("busy", retryable=True)
                return {"state": {"id": "1"}}
            def update(params):
                notify("checkpoint", state={"name": params["planned"]["name"]})
                raise Failure("half done")
            "#,
        );
        workspace.config(&things(&["a"])).apply();
        assert_eq!(workspace.calls("create").len(), 3);
        workspace
            .config("resource \"t_thing\" \"a\" { name = \"b\" }")
            .try_apply()
            .fails_with(&["half done"]);
        assert_eq!(
            workspace.state("t_thing.a"),
            json!({"id": "1", "name": "b", "password": "hunter2-secret"})
        );
    }
}

fn run_matrix(engine: Engine, back_end: BackEnd) {
    let workspace = Workspace::scripted(engine, "");
    workspace.write("world/.keep", "").write("armed", "");
    workspace.env("T_KEY", "provider-secret").env("TF_VAR_password", "hunter2-secret");
    let _server = back_end.declare(&workspace, "faulty.py", SCHEMA, REQUESTS);
    configure(&workspace, &[("read", 1), ("update", 1), ("delete", 1)]).apply();

    let before = stored(&workspace);
    workspace.write("armed", "read");
    let errors =
        errors_of(&workspace, &["apply", "-auto-approve", "-refresh-only", "-target=t_thing.read"]);
    FAULTS.iter().for_each(|fault| assert_told(&errors, back_end, "read", fault));
    assert_eq!(stored(&workspace), before);

    workspace.write("armed", "create checkpoint update delete");
    configure(&workspace, &[("create", 1), ("checkpoint", 1), ("read", 1), ("update", 2)]);
    let errors = errors_of(&workspace, &["apply", "-auto-approve", "-refresh=false"]);
    let after = stored(&workspace);
    for step in ["create", "checkpoint", "update", "delete"] {
        for fault in FAULTS {
            assert_told(&errors, back_end, step, fault);
            let name = format!("{step}-{fault}");
            let is_done = ["none", "mistypes", "floods"].contains(&fault);
            let is_tainted = !["none", "floods"].contains(&fault);
            // HTTP has no checkpoints. Only an error can carry a state.
            let is_reported =
                step == "checkpoint" && (back_end != BackEnd::Http || fault == "errors");
            let due = match step {
                "update" => Some((if is_done { 2 } else { 1 }, false)),
                "delete" => (!is_done).then_some((1, false)),
                _ => (is_done || is_reported).then_some((1, is_tainted)),
            };
            assert_eq!(after.get(&name).copied(), due, "{name} on {back_end:?}");
        }
    }
    if !back_end.is_served() {
        assert_no_process_is_left(&workspace);
    }

    workspace.write("armed", "").apply();
    let recovered = stored(&workspace);
    assert_eq!(recovered.len(), 4 * FAULTS.len());
    assert_eq!(workspace.path("world").read_dir().unwrap().count() - 1, recovered.len());
    for (name, instance) in recovered {
        let real: Value = serde_json::from_str(&workspace.read(&format!("world/{name}"))).unwrap();
        let size = if name.starts_with("update") { 2 } else { 1 };
        assert_eq!((instance, &real["size"]), ((size, false), &json!(size)), "{name}");
    }
}

/// Declares a resource of the given size for each step and fault.
fn configure<'a>(workspace: &'a Workspace, steps: &[(&str, u64)]) -> &'a Workspace {
    let resource = |(step, size): &(&str, u64)| {
        let method = step.replace("checkpoint", "create");
        let timeouts = format!("timeouts {{ {method} = each.key == \"hangs\" ? \"1s\" : null }}\n");
        format!(
            "resource \"t_thing\" \"{step}\" {{\nfor_each = toset({})\nname = \"{step}-${{each.key}}\"\n\
             size = {size}\npassword = var.password\n{timeouts}}}\n",
            json!(FAULTS)
        )
    };
    let variable = "variable \"password\" { sensitive = true }\n";
    workspace.config(&(variable.to_owned() + &steps.iter().map(resource).collect::<String>()))
}

/// Each stored object's size, and whether it is tainted, by its id.
fn stored(workspace: &Workspace) -> BTreeMap<String, (u64, bool)> {
    let state = workspace.state_file();
    let resources = state["resources"].as_array().unwrap().iter();
    let instances = resources.flat_map(|resource| resource["instances"].as_array().unwrap());
    let entry = |instance: &Value| {
        let (id, size) = (&instance["attributes"]["id"], &instance["attributes"]["size"]);
        (id.as_str().unwrap().into(), (size.as_u64().unwrap(), instance["status"] == "tainted"))
    };
    instances.map(entry).collect()
}

/// Runs the engine with the provider's fullest log, and gives each error's text by its cell.
fn errors_of(workspace: &Workspace, arguments: &[&str]) -> Vec<(Option<String>, String)> {
    let mut command = workspace.command(arguments);
    let run = Run::of(command.arg("-json").env("TF_LOG_PROVIDER", "trace"));
    // Halves of the secrets, since a line may be cut.
    let run = run.fails_with(&[]).never_says(&["hunter2", "-secret", "minted"]);
    let events = run.stdout.lines().flat_map(serde_json::from_str::<Value>);
    let errors =
        events.map(|event| event["diagnostic"].clone()).filter(|d| d["severity"] == "error");
    let cell =
        |address: &str| address.replace("t_thing.", "").replace("[\"", "-").replace("\"]", "");
    errors
        .map(|d| (d["address"].as_str().map(cell), format!("{} {}", d["summary"], d["detail"])))
        .collect()
}

fn assert_told(errors: &[(Option<String>, String)], back_end: BackEnd, step: &str, fault: &str) {
    let (name, method) = (format!("{step}-{fault}"), step.replace("checkpoint", "create"));
    let phrase = match (fault, back_end) {
        ("none" | "floods", _) => None,
        ("mistypes", _) if step == "delete" => None,
        ("mistypes", _) => Some(r#"serial: \"many\""#),
        ("errors", _) => Some("no luck with (sensitive) (sensitive)"),
        ("hangs", _) => Some("Its deadline of 1s passed"),
        ("half" | "exits", BackEnd::Rest) => Some("connection"),
        ("half", _) => Some("not valid JSON"),
        ("exits", BackEnd::Http) => Some("was lost before it answered"),
        ("killed", BackEnd::Http | BackEnd::Rest) => Some("answered 502 Bad Gateway"),
        ("exits", _) => Some("(exit status: 3)"),
        _ => Some("(signal: 9 (SIGKILL))"),
    };
    let mut own = errors.iter().filter(|error| error.0.as_ref() == Some(&name));
    let Some(phrase) = phrase else { return assert_eq!(own.next(), None, "{back_end:?}") };
    // An engine gives no address for a resource that the configuration has lost.
    let is_told = errors.iter().any(|(cell, text)| {
        let is_ours = cell.as_ref().map_or(step == "delete", |cell| *cell == name);
        is_ours && text.contains(phrase) && text.contains(&method) && text.contains("t_thing")
    });
    assert!(is_told, "{name} on {back_end:?} lacks {phrase:?}: {errors:#?}");
}
