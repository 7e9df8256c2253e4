//! What users stored with a release opens, whole, today.

use std::fs;

use serde_json::json;

use crate::support::{Engine, Run, TERRASHIM, Workspace, any_engine, repository};

const BOOKS: &str = r#"
resource "shelf_book" "made" {
  title = "made"
  pages = 301
  lent  = false
  code  = "open-sesame"
}
resource "shelf_book" "imported" {
  title = "imported"
  pages = 7
}
"#;

fn frozen(name: &str) -> String {
    fs::read_to_string(repository().join("tests/released/cfce50a").join(name)).unwrap()
}

fn shelf(engine: Engine) -> Workspace {
    let folder = repository().join("tests/released/cfce50a");
    let workspace = Workspace::new(engine).with_manifest("example.com/acme/shelf", &folder);
    workspace.config(BOOKS).write("terraform.tfstate", &frozen("state.json"));
    workspace.write("made.book", r#"{"pages": 301}"#).write("imported.book", r#"{"pages": 7}"#);
    workspace
}

fn terrashim(workspace: &Workspace, arguments: &[&str]) -> Run {
    Run::of(workspace.program(TERRASHIM).args(arguments)).succeeds()
}

#[test]
fn a_manifest_publishes_the_same_schema_and_is_described_the_same() {
    let (workspace, text) = (Workspace::new(any_engine().remove(0)), frozen("every_key.hcl"));
    let handler = "\n  handler { command = [\"true\"] }\n  attribute";
    workspace.write("provider.hcl", &text.replacen("\n\n  attribute", handler, 1));
    assert_eq!(terrashim(&workspace, &["schema"]).stdout, frozen("every_key.json"));

    let plugin = workspace.path("terraform-provider-t");
    std::os::unix::fs::symlink(TERRASHIM, &plugin).unwrap();
    assert_eq!(Run::of(workspace.program(plugin).arg("describe")).succeeds().stdout, text);
}

#[test]
fn private_data_keeps_each_of_its_meanings() {
    for engine in any_engine() {
        let workspace = shelf(engine);
        workspace.assert_empty_plan();
        // The stored `false` is real, and the import left `cover` unfilled.
        let changed = BOOKS.replace("lent  = false", "").replace("= 7", "= 7\ncover = \"red\"");
        let plan = workspace.config(&changed).plan();
        assert_eq!(plan.action("shelf_book.made"), "delete,create");
        assert_eq!(plan.action("shelf_book.imported"), "update");
        // The handler deletes nothing without its exact receipt.
        workspace.destroy().says(&["2 destroyed"]);
    }
}

#[test]
fn the_unclaimed_file_is_warned_of() {
    for engine in any_engine() {
        let workspace = shelf(engine);
        workspace.write("terrashim-unclaimed.jsonl", &frozen("terrashim-unclaimed.jsonl"));
        let object = json!({"id": "lost", "pages": 9, "title": "lost"});
        workspace.assert_empty_plan().says(&[&format!("shelf_book {object} was created")]);
    }
}

#[test]
fn a_recording_replays() {
    let workspace = shelf(any_engine().remove(0));
    terrashim(&workspace, &["replay", "--provider", "plugins/shelf", "plugins/shelf/life.jsonl"])
        .says(&["All 40 calls matched"]);
}

#[test]
fn pins_hold() {
    let workspace = shelf(any_engine().remove(0));
    let refuse_others =
        "book[\"pages\"] != 120 or book[\"title\"] != \"pinned\" or book[\"cover\"]";
    let handler = frozen("handler.py").replace("book[\"pages\"] == 13", refuse_others);
    assert!(handler.contains(refuse_others));
    workspace.write("plugins/shelf/handler.py", &handler);
    terrashim(&workspace, &["test", "--provider", "plugins/shelf", "--seed", "1", "--cases", "3"])
        .says(&["shelf_book: 3 cases passed, 0 discarded"]);
}
