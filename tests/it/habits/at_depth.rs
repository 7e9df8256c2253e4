//! The keys together, in every kind of container.

use serde_json::{Value, json};

use crate::engine::containers::{
    Everywhere, attributes, everywhere, outside_sets, where_elements_last,
};

fn with(object: &Value, name: &str, value: Value) -> Value {
    let mut changed = object.clone();
    changed[name] = value;
    changed
}

#[test]
fn answers_with_every_habit_at_once() {
    let schema = attributes(
        "handler: omits_empty = true
         secret: type = string; unreadable
         token: type = string; computed; unreadable
         labels: type = map(string); ignore_added = [\"sys/*\"]
         events: type = list(string); ignore_added; normalize = lower(value)
         extras: type = set(string); optional; ignore_added
         policy: type = string; custom_type = json; ignore_added
         window: type = string; custom_type = duration
         note: type = string; optional
         limit: type = uint8; optional",
    );
    let api = r#"HABITS = dict(secret='***', window='PT1H', note=None, extras=['x'], labels={'a': 'b', 'sys/x': 'y'},
        events=['PUSH', 'ping', 'PULL'], policy='{"v": 1, "s": [{"id": 0}, {"sid": "", "a": 1}]}')
        sparse = lambda inner: {name: value for name, value in inner.items() if value}
        reply = lambda p, **more: {'state': each(answer(p, **{**HABITS, **more})['state'], sparse)}
        create = lambda p: reply(p, token='once')"#;
    let state = json!({
        "secret": "s", "token": "once", "labels": {"a": "b"}, "events": ["push", "pull"], "extras": null,
        "policy": r#"{"s":[{"a":1}]}"#, "window": "60m", "note": "", "limit": 3,
    });
    everywhere(&schema, |all| {
        all.behave(&format!("{api}\nread = lambda p: reply(p, token='')"));
        all.config(
            "secret = \"s\"\nlabels = { a = \"b\" }\nevents = [\"push\", \"pull\"]\n\
             policy = jsonencode({ s = [{ a = 1 }] })\nwindow = \"60m\"\nnote = \"\"\nlimit = 3",
        );
        all.applies_to(state.clone()).plans_nothing();
        all.behave(&format!(
            "{api}\nread = lambda p: reply(p, limit=0, labels={{'a': 'b', 'by': 'hand'}})"
        ));
        all.workspace.run(&["plan"]).succeeds().says(&["0 to add, 14 to change, 0 to destroy"]);
    });
}

#[test]
fn what_is_added_inside_any() {
    let state = json!({"body": {"rules": [{"port": 1}, {"port": 2}], "tags": ["a"]}});
    outside_sets(&attributes("body: type = any; ignore_added"), |all| {
        let api = |port: u8| {
            format!(
                "create = read = lambda p: answer(p, body={{'etag': 1, 'tags': ['z', 'a'], \
                 'rules': [{{'port': 1, 'id': 7}}, {{'port': 9}}, {{'port': {port}, 'id': 8}}]}})"
            )
        };
        all.behave(&api(2))
            .config("body = { rules = [{ port = 1 }, { port = 2 }], tags = toset([\"a\"]) }");
        all.workspace.apply();
        let drifted = json!({"body": {"rules": [{"port": 1}], "tags": ["a"]}});
        all.plans_nothing().behave(&api(3)).plans("update", drifted, state.clone());
    });
}

#[test]
fn plans_with_every_key_at_once() {
    let schema = attributes(
        "provider: project: type = string
         size: type = uint32; replace_if = new < old
         slug: type = string
         project: type = string; default = \"${provider.project}-eu\"
         url: type = string; computed; stable_unless = [\"slug\"]
         link: type = string; computed; stable_unless = [\"url\"]
         validation {
         condition = self.size < 100
         error_message = \"That is too large.\"
         }",
    );
    let settings = "provider \"t\" { project = \"p\" }";
    let state = json!({"size": 10, "slug": "a", "project": "p-eu", "url": "/a", "link": "l"});
    let first = |all: &Everywhere| {
        all.behave("create = lambda p: answer(p, url='/a', link='l')");
        all.config_with(settings, "size = 10\nslug = \"a\"").applies_to(state.clone());
    };
    where_elements_last(&schema, |all| {
        first(all);
        all.config_with(settings, "size = 20\nslug = \"a\"");
        all.plans("update", state.clone(), with(&state, "size", json!(20)));
        all.config_with(settings, "size = 10\nslug = \"b\"");
        all.plans("update", state.clone(), json!({"size": 10, "slug": "b", "project": "p-eu"}));
    });
    everywhere(&schema, |all| {
        first(all);
        all.config_with(settings, "size = 5\nslug = \"a\"");
        all.workspace.run(&["plan"]).succeeds().says(&["14 to add, 0 to change, 14 to destroy"]);
        all.config_with(settings, "size = 100\nslug = \"a\"")
            .refuses(&["validate"], &["That is too large."]);
    });
}
