//! Meilisearch, which answers a mutation with a task, and spells its names in camel case.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{converge, edited, import_all, workspace};
use crate::support::{Engine, Workspace, repository, servers::Server};

pub const CONFIG: &str = r#"
resource "meili_index" "books" {
  uid         = "books"
  primary_key = "isbn"
}
resource "meili_settings" "books" {
  index                 = meili_index.books.uid
  filterable_attributes = ["year", "author"]
  ranking_rules         = ["words", "typo"]
  synonyms              = { sci_fi = ["sf"] }
  pagination            = { max_total_hits = 50 }
}
resource "meili_key" "search" {
  name    = "shop"
  actions = ["search"]
  indexes = [meili_index.books.uid]
}"#;
const SETTINGS: &str = "/indexes/books/settings";

fn on(engine: &Engine, meili: &Server) -> Workspace {
    workspace(engine, "meili", &repository().join("tests/it/servers/meili"), meili)
}

/// Makes a change, and waits for its task.
fn by_hand(meili: &Server, method: &str, path: &str, body: Value) {
    let task = format!("/tasks/{}", meili.send(method, path, body)["taskUid"]);
    let deadline = Instant::now() + Duration::from_secs(120);
    while meili.get(&task)["status"] != "succeeded" {
        assert!(Instant::now() < deadline, "{}", meili.get(&task));
        thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn full_an_index_its_settings_and_a_key_live_their_lives() {
    let meili = Server::meilisearch();
    for engine in [Engine::tofu(), Engine::terraform()] {
        let ours = on(&engine, &meili);
        ours.config(CONFIG).apply();
        ours.assert_empty_plan();
        let settings = meili.get(SETTINGS);
        assert_eq!(settings["synonyms"], json!({"sci_fi": ["sf"]}));
        assert_eq!(settings["pagination"], json!({"maxTotalHits": 50}));
        let key = ours.state("meili_key.search");
        let uid = key["uid"].as_str().unwrap();
        assert_eq!(meili.get(&format!("/keys/{uid}"))["key"], key["key"]);

        // A PATCH that held `uid` or `actions` would be refused.
        let unfiltered = ("filterable_attributes = [\"year\", \"author\"]", "");
        let config = edited(CONFIG, &[("isbn", "id"), ("shop", "site"), unfiltered]);
        ours.config(&config);
        let all =
            ["meili_index.books update", "meili_key.search update", "meili_settings.books update"];
        converge(&ours, &all);
        assert_eq!(meili.get("/indexes/books")["primaryKey"], "id");
        assert_eq!(meili.get(SETTINGS)["filterableAttributes"], json!([]));

        by_hand(&meili, "PATCH", SETTINGS, json!({"synonyms": {}}));
        meili.send("DELETE", &format!("/keys/{uid}"), Value::Null);
        converge(&ours, &["meili_key.search create", "meili_settings.books update"]);

        // The request is accepted, and only its task fails.
        by_hand(&meili, "POST", "/indexes/books/documents", json!([{"id": 1}]));
        ours.config(&config.replace("\"id\"", "\"ean\""));
        ours.try_apply().fails_with(&["already has a primary key"]);
        assert_eq!(ours.state("meili_index.books")["primary_key"], "id");

        let uid = ours.state("meili_key.search")["uid"].as_str().unwrap().to_owned();
        let objects = [
            ("meili_index.a", "books".into()),
            ("meili_settings.a", "books".into()),
            ("meili_key.a", uid.clone()),
        ];
        import_all(&on(&engine, &meili), &objects);
        ours.destroy();
        assert_eq!(
            [meili.status("/indexes/books"), meili.status(&format!("/keys/{uid}"))],
            [404; 2]
        );
    }

    for uid in ["a", "b", "c"] {
        by_hand(&meili, "POST", "/indexes", json!({"uid": uid}));
    }
    let listing = on(&Engine::terraform(), &meili);
    listing.write("all.tfquery.hcl", "list \"meili_index\" \"all\" { provider = meili }");
    listing.run(&["query"]).succeeds().says(&["uid=a", "uid=b", "uid=c"]);
}
