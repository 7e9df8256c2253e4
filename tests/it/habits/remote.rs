//! Whole lives of objects at an API that has each habit.

use serde_json::{Value, json};

use super::{assert_plans, instances, read_json, resources};
use crate::{
    sidecar::running::Running,
    support::{Workspace, on_any_engine, on_each_engine, python, repository},
};

const API: &str = include_str!("remote.py");
const SETTINGS: &str = "provider:attribute \"project\" {\nprovider:type = string\n\
    provider:env = \"T_PROJECT\"\nprovider:}\nhandler:processes = 1\n";
const TYPES: [(&str, &str); 10] = [
    ("labels", "labels: type = map(string); optional; ignore_added = [\"sys.example/*\"]"),
    ("disk", "size: type = uint32; replace_if = new < old"),
    ("placed", "project: type = string; replace; default = provider.project"),
    (
        "sparse",
        "omits_empty = true
         note: type = string; optional
         require_mfa: type = bool; default = true
         zone: type = string; optional; replace",
    ),
    ("secret", "secret: type = string; sensitive; unreadable"),
    (
        "slug",
        "id: type = string; computed; stable_unless = [\"slug\"]
         slug: type = string
         note: type = string; default = \"\"",
    ),
    ("child", "import_id = \"${self.parent}/${self.id}\"\nparent: type = string; replace"),
    (
        "respelled",
        "window: type = string; custom_type = duration
         color: type = string; replace; normalize = lower(trimprefix(value, \"#\"))
         etag: type = string; computed",
    ),
    ("late", "appears_within = \"10m\""),
    (
        "hook",
        "secret: type = string; sensitive; unreadable; replace
         events: type = set(string); ignore_added; replace",
    ),
];
const FIRST: [(&str, &str); 10] = [
    ("labels", "labels = { team = \"red\" }"),
    ("disk", "size = 10"),
    ("placed", ""),
    ("sparse", "note = \"\""),
    ("secret", "secret = \"first-secret\""),
    ("slug", "slug = \"old\""),
    ("child", "parent = t_slug.x.id"),
    ("respelled", "window = \"60m\"\ncolor = \"#FF0000\""),
    ("late", ""),
    ("hook", "secret = \"signing-key\"\nevents = [\"push\"]"),
];

fn first_but(changes: &[(&str, &str)]) -> String {
    let changed = |(name, body)| *changes.iter().find(|new| new.0 == name).unwrap_or(&(name, body));
    instances(&FIRST.map(changed))
}

/// Someone edits the object at the API.
fn meddle(workspace: &Workspace, kind: &str, name: &str, value: Value) {
    let file = format!("{kind}.json");
    let mut object = read_json(workspace, &file);
    object[name] = value;
    workspace.write(&file, &object.to_string());
}

#[test]
fn each_habit_settles_and_real_changes_still_show() {
    on_each_engine(&(resources(&TYPES) + SETTINGS), live_with_each_habit);
}

#[test]
fn each_habit_settles_behind_an_http_handler_too() {
    on_any_engine("", |workspace| {
        let script = repository().join("tests/it/habits/service.py");
        let mut service = Running::start(workspace.program(python()).arg("-B").arg(script));
        let url = format!("handler:url = {:?}", service.first_line());
        workspace.declare(&(resources(&TYPES) + &SETTINGS.replace("handler:processes = 1", &url)));
        live_with_each_habit(workspace);
    });
}

fn live_with_each_habit(workspace: &Workspace) {
    let at_api =
        |kind: &str, name: &str| read_json(workspace, &format!("{kind}.json"))[name].clone();
    workspace.behave(API).env("T_PROJECT", "one").config(&first_but(&[])).apply();
    // A later run finds nothing at first, and must not plan a twin.
    workspace.write("hidden", "").apply().says(&["0 added, 0 changed, 0 destroyed"]);
    assert!(workspace.path("was-hidden").exists());

    meddle(
        workspace,
        "labels",
        "labels",
        json!({"team": "red", "by": "hand", "sys.example/a": ""}),
    );
    meddle(workspace, "sparse", "require_mfa", json!(false));
    meddle(workspace, "respelled", "window", json!("2h"));
    meddle(workspace, "hook", "events", json!(["ping"]));
    std::fs::remove_file(workspace.path("late.json")).unwrap();
    workspace.env("T_PROJECT", "two").config(&first_but(&[
        ("disk", "size = 20"),
        ("secret", "secret = \"second-secret\""),
        ("slug", "slug = \"old\"\nnote = \"x\""),
    ]));
    assert_plans(
        workspace,
        &[
            ("labels", "update"),
            ("disk", "update"),
            ("placed", "delete,create"),
            ("sparse", "update"),
            ("secret", "update"),
            ("slug", "update"),
            ("child", "no-op"),
            ("respelled", "update"),
            ("late", "create"),
            ("hook", "delete,create"),
        ],
    );
    workspace.apply();
    assert_eq!(at_api("placed", "project"), "two");
    assert_eq!(at_api("sparse", "require_mfa"), true);
    assert_eq!(at_api("secret", "secret"), "second-secret");

    workspace.config(&first_but(&[
        ("labels", ""),
        ("disk", "size = 5"),
        ("sparse", "zone = \"\"\nrequire_mfa = false"),
        ("slug", "slug = \"new\""),
    ]));
    let said = ["t_disk.x must be replaced", "t_child.x must be replaced"];
    workspace.apply().says(&said).never_says(&["t_sparse.x must be replaced"]);
    assert_eq!(at_api("labels", "labels"), json!({"sys.example/owner": "robot"}));
    assert_eq!(workspace.state("t_child.x")["parent"], "new");
    workspace.assert_empty_plan();
}

#[test]
fn an_import_settles_and_replaces_nothing() {
    on_each_engine(&(resources(&TYPES) + SETTINGS), |workspace| {
        let objects = [
            ("labels", json!({"labels": {"team": "red", "sys.example/owner": "robot"}})),
            ("placed", json!({"project": "one"})),
            ("sparse", json!({"note": "", "require_mfa": false})),
            ("secret", json!({"secret": "first-secret"})),
            ("child", json!({})),
            ("respelled", json!({"window": "3600", "color": "ff0000"})),
            ("hook", json!({"secret": "signing-key", "events": ["ping", "push"]})),
        ];
        let (mut bodies, mut imports) = (Vec::new(), String::new());
        for (name, object) in &objects {
            workspace.write(&format!("{name}.json"), &object.to_string());
            bodies.push(match *name {
                "sparse" => ("sparse", "require_mfa = false"),
                "child" => ("child", "parent = \"p1\""),
                _ => *FIRST.iter().find(|first| first.0 == *name).unwrap(),
            });
            let id = if *name == "child" { "p1/release/*" } else { "1" };
            imports += &format!("import {{\nto = t_{name}.x\nid = \"{id}\"\n}}\n");
        }
        workspace.behave(API).env("T_PROJECT", "one").config(&(instances(&bodies) + &imports));
        let run = workspace.apply().never_says(&["first-secret", "signing-key"]).says(&[
            "7 imported, 0 added, 2 changed, 0 destroyed",
            "The value of secret can't be compared",
        ]);
        // Engines fold warnings that have one summary.
        assert!(run.text().contains("will only be stored") || run.text().contains("which sends"));
        let reads = workspace.calls("read");
        let prior_of =
            |name: &str| &reads.iter().find(|read| read["type"] == name).unwrap()["prior"];
        assert_eq!(prior_of("t_child"), &json!({"parent": "p1", "id": "release/*"}));
        assert_eq!(prior_of("t_placed")["project"], "one");
        assert_eq!(workspace.state("t_sparse.x")["note"], Value::Null);
        assert_eq!(workspace.state("t_hook.x")["events"], json!(["push"]));
        workspace.assert_empty_plan();

        let refused =
            workspace.config(&instances(&[("child", "parent = \"p\"")]).replace("\"x\"", "\"y\""));
        refused.run(&["import", "t_child.y", "7"]).fails_with(&["write it as <parent>/<id>"]);
    });
}

#[test]
fn mutations_with_one_lock_take_turns_outside_their_deadline() {
    let member = "lock = self.group\ntimeouts = { create = \"5s\" }\ngroup: type = string\nname: type = string";
    on_each_engine(&resources(&[("user", member), ("robot", member)]), |workspace| {
        let body = |name| format!("count = 4\ngroup = \"g\"\nname = \"{name}${{count.index}}\"");
        workspace.behave(&format!("{API}\ncreate = join_group"));
        workspace.config(&instances(&[("user", &body("u")), ("robot", &body("r"))])).apply();
        assert_eq!(workspace.read("g").split(' ').count(), 8);
    });
}

#[test]
fn an_object_that_never_appears_is_gone_in_the_end() {
    on_any_engine(&resources(&[("late", "appears_within = \"1s\"")]), |workspace| {
        workspace
            .behave("create = lambda p: {'state': {'id': '1'}}\nread = lambda p: {'state': None}");
        workspace.config(&instances(&[("late", "")])).apply();
        workspace.run(&["plan"]).succeeds().says(&["1 to add"]);
    });
}

#[test]
fn a_validation_waits_for_what_it_needs() {
    let rules = "redirect: type = bool; optional
        issuer: type = string; optional
        project: type = string; default = provider.project
        validation {
        condition = self.redirect != true || self.issuer != null
        error_message = \"A redirect needs an issuer.\"
        }
        validation {
        condition = self.project != \"closed\"
        error_message = \"The project ${self.project} takes nothing new.\"
        }";
    let of_settings = "provider:validation {\nprovider:condition = self.project != \"none\"\n\
        provider:error_message = \"Name a project.\"\nprovider:}\n";
    on_each_engine(&(resources(&[("login", rules)]) + SETTINGS + of_settings), |workspace| {
        let logins = "resource \"terraform_data\" \"u\" {}
            resource \"t_login\" \"a\" { redirect = false }
            resource \"t_login\" \"b\" {\nredirect = true\nissuer = terraform_data.u.id\n}\n";
        let unknown = "provider \"t\" { project = terraform_data.u.id }\n";
        let plan = || workspace.run(&["plan"]);
        workspace.config(&format!("{logins}{unknown}"));
        plan().succeeds().says(&["project = (known after apply)"]);
        workspace.env("T_PROJECT", "closed").config(logins);
        plan().fails_with(&["The project closed takes nothing new."]);
        workspace.env("T_PROJECT", "none");
        plan().fails_with(&["Name a project."]);
        workspace.config(&instances(&[("login", "redirect = true")]));
        plan().fails_with(&["A redirect needs an issuer."]);
    });
}

#[test]
fn an_expression_that_fails_names_its_line_and_loses_nothing() {
    let types = [
        ("locked", "lock = tonumber(self.key)\nkey: type = string; sensitive"),
        ("sized", "size: type = string; sensitive; replace_if = tonumber(new) < tonumber(old)"),
        ("counted", "total: type = string; computed; sensitive; normalize = tonumber(value)"),
        ("typed", "port: type = uint8; default = provider.project"),
    ];
    on_any_engine(&(resources(&types) + SETTINGS), |workspace| {
        let manifest = workspace.read("plugins/t/provider.hcl");
        let at = |key: &str| {
            let line =
                manifest.lines().position(|line| line.starts_with(&format!("{key} ="))).unwrap();
            format!("provider.hcl:{}: ", line + 1)
        };
        workspace.behave(
            "create = lambda p: {'state': {'id': '1', **({'total': 'hunter2'} if 'total' in p['planned'] else {})}}",
        );
        workspace.env("T_PROJECT", "one");
        workspace.config(&instances(&[
            ("locked", "key = \"hunter2\""),
            ("sized", "size = 1"),
            ("counted", ""),
        ]));
        let said = ["lock failed:", &at("lock"), "total: normalize failed:", &at("normalize")];
        workspace.try_apply().fails_with(&said).never_says(&["hunter2"]);
        assert!(!workspace.is_stored("t_locked.x"));
        assert_eq!(workspace.state("t_counted.x")["total"], "hunter2");

        workspace.config(&instances(&[("sized", "size = \"hunter2\""), ("typed", "")]));
        let said = [
            "size: replace_if failed:",
            &at("replace_if"),
            "port: default failed:",
            &at("default"),
        ];
        workspace.try_apply().fails_with(&said).never_says(&["hunter2"]);
        assert_eq!(workspace.state("t_sized.x")["size"], "1");
    });
}
