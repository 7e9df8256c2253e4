//! What `terrashim test` needs on a real API: richer pins, progress, import IDs and data sources.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Engine, Run, TERRASHIM, Workspace};

const SCHEMA: &str = r#"
    resource "t_user" {
      id        = string
      import_id = null
      attribute "login" { type = string }
    }
    resource "t_team" {
      id          = string
      import_id   = "${self.org}:${self.id}"
      omits_empty = true
      attribute "org" {
        type    = string
        replace = true
      }
      attribute "template" {
        type     = string
        optional = true
        replace  = true
      }
      attribute "members" {
        type     = set(string)
        optional = true
      }
      attribute "window" {
        type     = string
        optional = true
      }
      attribute "size" { type = uint8 }
      attribute "hooks" {
        nesting = "list"
        attribute "url" { type = string }
        attribute "weight" { type = uint8 }
      }
      validation {
        condition     = self.size < 200
        error_message = "too large"
      }
    }
    data "t_team" {
      attribute "org" { type = string }
      attribute "id" { type = string }
      attribute "size" {
        type     = uint8
        computed = true
      }
    }"#;

const PINS: &str = r#"
    resource "t_user" {
      login = one_of("ann")
    }
    resource "t_team" {
      org      = one_of("red", "blue")
      members  = [t_user.login, one_of("x", "y")]
      window   = null
      template = null
      hooks {
        url = one_of("http://a", "http://b")
      }
    }"#;

/// Keeps objects in files, and has the fault that the file `fault` names.
const HANDLER: &str = r#"
    import os, uuid
    fault = open("fault").read()
    def file(state):
        return f"store/{state.get('org')}-{state['id']}"
    def update(params):
        state = params["planned"]
        state["id"] = state["id"] or uuid.uuid4().hex
        kept = {**state, "window": "1m30s"} if fault == "respells" else dict(state)
        kept.pop("template", None)
        if fault == "forgets" and state.get("hooks"):
            kept["size"] = 255
        json.dump(kept, open(file(state), "w"))
        return {"state": {"id": state["id"]}}
    create = update
    def read(params):
        name = file(params["prior"])
        is_hidden = fault == "hides" and params["prior"].get("size", 0) is None
        return {"state": json.load(open(name)) if os.path.exists(name) and not is_hidden else None}
    def delete(params):
        os.remove(file(params["prior"]))
    def data(params):
        size = json.load(open(file(params["config"])))["size"]
        return {"state": {"size": size + (fault == "miscounts")}}
"#;

fn workspace(fault: &str) -> Workspace {
    let workspace = Workspace::scripted(Engine("no engine".into()), SCHEMA);
    let as_saved_on_windows = format!("\u{feff}{}", PINS.replace('\n', "\r\n"));
    workspace.write("plugins/t/pins.hcl", &as_saved_on_windows);
    workspace.write("store/.keep", "").write("fault", fault);
    workspace.behave(HANDLER);
    workspace
}

fn test(workspace: &Workspace, flags: &[&str]) -> Run {
    let mut command = workspace.program(TERRASHIM);
    let run = Run::of(command.args(["test", "--provider=plugins/t", "--seed=1"]).args(flags));
    assert_eq!(workspace.path("store").read_dir().unwrap().count(), 1, "{run:?}");
    run
}

/// The plans of the teams that were created.
fn teams(workspace: &Workspace) -> Vec<Value> {
    let creates = workspace.calls("create").into_iter().filter(|call| call["type"] == "t_team");
    creates.map(|call| call["planned"].clone()).collect()
}

fn distinct<'a>(values: impl Iterator<Item = &'a Value>) -> Value {
    let texts: BTreeSet<String> = values.map(Value::to_string).collect();
    texts.iter().map(|text| serde_json::from_str::<Value>(text).unwrap()).collect()
}

#[test]
fn pins_refer_choose_and_reach_inside_and_every_object_is_looked_up() {
    let workspace = workspace("");
    let run = test(&workspace, &["--cases=12", "--data"]).succeeds();
    assert_eq!(
        run.stdout,
        "t_team: 12 cases passed, 0 discarded; 12 read as data\n\
         t_user: 12 cases passed, 0 discarded; it has no import\n"
    );
    let teams = teams(&workspace);
    let hooks = || teams.iter().flat_map(|team| team["hooks"].as_array().unwrap());
    assert_eq!(distinct(teams.iter().map(|team| &team["org"])), json!(["blue", "red"]));
    assert_eq!(
        distinct(teams.iter().map(|team| &team["members"])),
        json!([["ann", "x"], ["ann", "y"]])
    );
    assert_eq!(distinct(hooks().map(|hook| &hook["url"])), json!(["http://a", "http://b"]));
    assert!(distinct(hooks().map(|hook| &hook["weight"])).as_array().unwrap().len() > 2);
}

#[test]
fn a_flag_pins_as_a_file_does() {
    let workspace = workspace("");
    let pins = [
        "hooks.weight=one_of(7, 8)",
        "members=[t_user.login]",
        "org=[t_user.login]",
        "template=base",
    ];
    let pins = pins.map(|pin| format!("--pin=t_team.{pin}"));
    let flags =
        [&pins.each_ref().map(String::as_str)[..], &["--cases=4", "--resource=t_team"]].concat();
    test(&workspace, &flags)
        .succeeds()
        .says(&["template: an import leaves it out", "`unreadable = true`"]);
    let teams = teams(&workspace);
    let hooks = teams.iter().flat_map(|team| team["hooks"].as_array().unwrap());
    assert_eq!(distinct(hooks.map(|hook| &hook["weight"])), json!([7, 8]));
    assert_eq!(
        (&teams[0]["members"], &teams[0]["org"]),
        (&json!(["ann"]), &json!("[t_user.login]"))
    );
}

#[test]
fn a_wrong_pin_is_refused_before_anything_is_made() {
    let workspace = workspace("");
    let many = format!("members=[{}]", "one_of(1, 2), ".repeat(20));
    for (pin, phrase) in [
        ("hooks.ulr=a", "did you mean url?"),
        ("org.name=a", "t_team.org has no attributes in it"),
        ("size=one_of()", "needs values to choose from"),
        ("size=one_of(1, 300)", "does not fit the type uint8"),
        ("members=[t_user.nothing]", "has no attribute \"nothing\""),
        ("members=[t_user.login, upper(\"a\")]", "a pin is a value"),
        (&many, "more than 10000 ways"),
    ] {
        test(&workspace, &[&format!("--pin=t_team.{pin}")]).fails_with(&[phrase]);
    }
    assert_eq!(workspace.read("calls.jsonl"), "");
}

#[test]
fn an_import_or_a_data_source_that_misses_the_object_fails() {
    let flags = ["--resource=t_team", "--shrink=0", "--data"];
    test(&workspace("hides"), &flags)
        .fails_with(&["the import failed by the ID \"red:", "the read found nothing"]);
    test(&workspace("miscounts"), &flags)
        .fails_with(&["size: the resource has 1, but the data source gives 2"]);
}

#[test]
fn shrinking_is_shown_and_bounded_and_keeps_to_the_pins() {
    for (flag, creates) in [("--shrink=0", 1), ("--shrink=3", 4)] {
        let workspace = workspace("forgets");
        let run = test(&workspace, &["--cases=2", "--skip=update", flag]);
        let run = run
            .fails_with(&["1 of 2 resource types failed (seed 1): t_team", "url = \"http://a\""]);
        assert!(run.stdout.starts_with("t_user: 2 cases passed"), "{run:?}");
        // The failure is told before the next type begins.
        assert!(run.stderr.find("t_team: case 1 failed") < run.stderr.find("t_user: case 1 of 2"));
        assert_eq!(run.stderr.contains("t_team: simpler case 1 of at most 3"), creates > 1);
        assert_eq!(teams(&workspace).len(), creates);
    }
}

#[test]
fn a_plan_that_is_not_empty_names_the_key_that_mends_it() {
    let flags = ["--resource=t_team", "--shrink=0", "--pin=t_team.window=90s"];
    test(&workspace("respells"), &flags).fails_with(&["`custom_type = duration`", "provider.hcl:"]);
}
