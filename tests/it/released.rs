//! What users stored with a release opens, whole, today.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use serde_json::json;

use crate::rest::mock::Mock;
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

fn sample(name: &str) -> PathBuf {
    repository().join("tests/released").join(name)
}

fn frozen(name: &str) -> String {
    fs::read_to_string(sample(name)).unwrap()
}

fn shelf(engine: Engine) -> Workspace {
    let folder = sample("cfce50a");
    let workspace = Workspace::new(engine).with_manifest("example.com/acme/shelf", &folder);
    workspace.config(BOOKS).write("terraform.tfstate", &frozen("cfce50a/state.json"));
    workspace.write("made.book", r#"{"pages": 301}"#).write("imported.book", r#"{"pages": 7}"#);
    workspace
}

fn terrashim(workspace: &Workspace, arguments: &[&str]) -> Run {
    Run::of(workspace.program(TERRASHIM).args(arguments)).succeeds()
}

#[test]
fn a_manifest_publishes_the_same_schema_and_is_described_the_same() {
    for release in ["cfce50a", "be10ef5"] {
        let workspace = Workspace::new(any_engine().remove(0));
        let [text, schema] =
            ["hcl", "json"].map(|end| frozen(&format!("{release}/every_key.{end}")));
        let handler = "\n  handler { command = [\"true\"] }\n  attribute";
        workspace.write("provider.hcl", &text.replacen("\n\n  attribute", handler, 1));
        assert_eq!(terrashim(&workspace, &["schema"]).stdout, schema);

        let plugin = workspace.path("terraform-provider-t");
        std::os::unix::fs::symlink(TERRASHIM, &plugin).unwrap();
        assert_eq!(Run::of(workspace.program(plugin).arg("describe")).succeeds().stdout, text);
    }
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
        workspace.write("terrashim-unclaimed.jsonl", &frozen("cfce50a/terrashim-unclaimed.jsonl"));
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
    let handler = frozen("cfce50a/handler.py").replace("book[\"pages\"] == 13", refuse_others);
    assert!(handler.contains(refuse_others));
    workspace.write("plugins/shelf/handler.py", &handler);
    terrashim(&workspace, &["test", "--provider", "plugins/shelf", "--seed", "1", "--cases", "3"])
        .says(&["shelf_book: 3 cases passed, 0 discarded"]);
}

#[test]
fn a_generated_provider_opens_its_state_before_and_after_a_sync() {
    let (mock, folder) = (Mock::start(), sample("be10ef5/shop"));
    mock.put("/items/1", json!({"id": 1, "title": "made", "stockCount": 3}));
    mock.put("/items/2", json!({"id": 2, "title": "imported", "stockCount": 0}));
    let workspace =
        Workspace::new(any_engine().remove(0)).with_manifest("example.com/acme/shop", &folder);
    workspace.env("SHOP_URL", &mock.url).write("terraform.tfstate", &frozen("be10ef5/state.json"));
    workspace.config(
        "resource \"shop_item\" \"made\" {\ntitle = \"made\"\nstock_count = 3\n}\n\
         resource \"shop_item\" \"imported\" { title = \"imported\" }",
    );
    workspace.assert_empty_plan();

    // The lock file's names hold, and its checksums say that no file was edited.
    let document = frozen("be10ef5/shop.yaml")
        .replace("    Item:\n", "    Item:\n      description: For sale.\n");
    workspace.write("shop.yaml", &document);
    let mut sync = workspace.program(TERRASHIM);
    Run::of(sync.args(["sync", "../../shop.yaml"]).current_dir(workspace.path("plugins/shop")))
        .succeeds();
    assert!(workspace.read("plugins/shop/item.provider.hcl").contains("For sale."));
    workspace.assert_empty_plan();
}

#[test]
fn an_index_is_served_or_passed_over() {
    let workspace = shelf(any_engine().remove(0));
    workspace.write("plugins/shelf/padding.provider.hcl", &("#".repeat(64 << 10) + "\n"));
    fs::copy(sample("be10ef5/terrashim.index"), workspace.path("plugins/shelf/terrashim.index"))
        .unwrap();
    // Only the version of terrashim that made an index reads it.
    let said = workspace.env("TF_LOG_PROVIDER", "debug").assert_empty_plan().text();
    assert_eq!(
        said.contains("a type is read from the index"),
        env!("CARGO_PKG_VERSION") == "0.1.0"
    );
}

#[test]
fn an_overlay_holds_with_a_schema_from_the_cache() {
    let workspace = shelf(any_engine().remove(0));
    // The cache knows a provider by its checksum, so the installed one only starts the real one.
    let platform =
        format!("linux_{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" });
    let installed =
        format!("mirror/example.com/acme/shelf/0.1.0/{platform}/terraform-provider-shelf");
    workspace.write(&installed, "#!/bin/sh\nexec \"$PLUGIN\"\n").write("cli.tfrc", "");
    fs::set_permissions(workspace.path(&installed), fs::Permissions::from_mode(0o755)).unwrap();
    let schemas = workspace.path("cache/terrashim/front/v1/schemas");
    fs::create_dir_all(&schemas).unwrap();
    for file in fs::read_dir(sample("be10ef5/front-cache")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), schemas.join(file.file_name())).unwrap();
    }
    workspace.env("XDG_CACHE_HOME", workspace.path("cache").to_str().unwrap());
    workspace
        .env("PLUGIN", workspace.path("plugins/shelf/terraform-provider-shelf").to_str().unwrap());
    workspace.write("overlay.hcl", &frozen("be10ef5/overlay.hcl"));
    workspace.config(&BOOKS.replace("= \"made\"", "= \"MADE\"").replace("sesame", "sesame "));
    workspace.run(&["init", "-plugin-dir=mirror"]).succeeds();

    let engine = workspace.engine.0.to_str().unwrap();
    terrashim(&workspace, &["front", "--", engine, "plan", "-detailed-exitcode"])
        .says(&["2 of 2 overlay rules"]);
    assert_eq!(fs::read_dir(schemas).unwrap().count(), 1);
}
