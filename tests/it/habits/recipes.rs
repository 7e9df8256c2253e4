//! The recipes of the manual, as they stand there.

use serde_json::json;

use super::{assert_plans, instances, read_json};
use crate::support::on_any_engine;

const PAGE: &str = include_str!("../../../docs/habits.md");

/// The service, and a handler that sends each call to its recipe's function, if that has one.
const SERVICE: &str = r#"
import os

def note(name, value):
    with open(name + ".json", "w") as file:
        json.dump(value, file)

class api:
    create_login = lambda password: api.set_password("1", password)
    set_password = lambda id, password: {"id": id, "token": f"token-{len(password)}"}
    find_vault = lambda name: json.load(open("vault.json")) if os.path.exists("vault.json") else None
    create_vault = lambda name: note("vault", {"name": name, "deleted": False})
    restore_vault = lambda name: note("vault", {"name": name, "deleted": False, "restored": True})
    create_site = lambda: {"id": "site-1"}

    def set_domain(id, domain):
        if domain == "taken.example":
            raise Failure("the domain is taken")

def checkpoint(params, state):
    notify("checkpoint", id=request["id"], state=state)

OTHERS = {
    ("t_login", "read"): {"state": {"token": ""}},
    ("t_database", "create"): {"state": {"id": "1"}},
    ("t_database", "read"): {"state": {"engine_version": "16.4"}},
}

def route(params):
    recipe = {"api": api, "checkpoint": checkpoint}
    exec(RECIPES[params["type"]], recipe)
    usual = lambda params: OTHERS.get((params["type"], request["method"]), {"state": {}})
    return recipe.get(request["method"], usual)(params)

create = read = update = plan = route
"#;

fn blocks(language: &str) -> Vec<&'static str> {
    let recipes = PAGE.split_once("\n## Recipes\n").unwrap().1;
    let fence = format!("```{language}\n");
    recipes.split(&fence).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

#[test]
fn every_recipe_does_what_the_page_says() {
    let names =
        blocks("hcl").into_iter().map(|hcl| hcl.split('"').nth(1).unwrap().replace("acme_", "t_"));
    let recipes: serde_json::Map<_, _> =
        names.zip(blocks("python").into_iter().map(Into::into)).collect();
    assert_eq!(recipes.len(), 4);
    let config = |login: &str, domain: &str, version: &str| {
        instances(&[
            ("login", login),
            ("vault", "name = \"v\""),
            ("site", &format!("domain = {domain:?}")),
            ("database", &format!("engine_version = {version:?}")),
        ])
    };
    on_any_engine(&blocks("hcl").concat().replace("acme_", "t_"), |workspace| {
        workspace.behave(&format!("RECIPES = {}\n{SERVICE}", json!(recipes)));
        workspace.config(&config(
            "password = \"short\"\npassword_version = 1",
            "taken.example",
            "16",
        ));
        workspace.try_apply().fails_with(&["the domain is taken"]);
        assert_eq!(workspace.state("t_site.x"), json!({"id": "site-1", "domain": null}));
        assert_eq!(workspace.state("t_login.x")["token"], "token-5");

        workspace.write("vault.json", r#"{"name": "v", "deleted": true}"#);
        let rotated = "password = \"much longer\"\npassword_version = 2";
        workspace.config(&config(rotated, "free.example", "16"));
        workspace.apply().says(&["2 added, 1 changed, 1 destroyed"]);
        assert_eq!(workspace.state("t_login.x")["token"], "token-11");
        assert_eq!(read_json(workspace, "vault.json")["restored"], true);
        assert_eq!(workspace.state("t_database.x")["engine_version"], "16.4");

        workspace.config(&config(rotated, "free.example", "17"));
        let actions =
            [("login", "no-op"), ("vault", "no-op"), ("site", "no-op"), ("database", "update")];
        assert_plans(workspace, &actions);
    });
}
