//! `terrashim sync`.

use serde_json::json;

use super::{Author, THINGS, document};
use crate::{rest::mock::Mock, support::repository};

/// A document with a resource at each of `collections`, whose objects have `properties`.
fn version(collections: &[&str], properties: &str) -> String {
    let paths = collections.iter().map(|path| {
        format!("'{path}': {{post: {{<Thing, >Thing}}}}, '{path}/{{id}}': {{get: {{>Thing}}, delete: {{}}}},\n")
    });
    let thing =
        format!("Thing: {{properties: {{id: {{type: string, readOnly: true}}, {properties}}}}}");
    document(&paths.collect::<String>(), &thing)
}

const SYNC: &str = "sync api.yaml --provider t";

#[test]
fn it_renews_what_was_generated_and_leaves_what_was_edited() {
    let author = Author::of(&version(
        &["/labels", "/gones", "/edits", "/kepts"],
        "size: {type: string}, old: {type: string}",
    ));
    author.terrashim(&format!("{SYNC} --check")).succeeds().says(&["nothing to write"]);
    let edit = |file: &str| author.read(file) + "# mine\n";
    let mine = [
        ("t/edit.provider.hcl", edit("t/edit.provider.hcl")),
        ("t/kept.provider.hcl", edit("t/kept.provider.hcl")),
        ("t/fresh.provider.hcl", "# mine\n".into()),
        ("t/override.hcl", "resource \"t_label\" {\nattribute \"old\" { drop = true }\n}".into()),
        ("t/main.tf", "# mine\n".into()),
    ];
    mine.iter().for_each(|(file, text)| _ = author.write(file, text));
    let label = author.read("t/label.provider.hcl").replace('\n', "\r\n");
    author.write("t/label.provider.hcl", &label);

    let collections = ["/labels", "/orgs/{org}/labels", "/edits", "/freshes"];
    author.write(
        "api.yaml",
        &version(
            &collections,
            "size: {type: integer}, newName: {type: string}, otherName: {type: string}",
        ),
    );
    let changes = [
        "added resource t_label.new_name",
        "removed resource t_label.old",
        "retyped resource t_label.size from string to int64",
        "added resource t_org_label",
        "removed resource t_gone",
        "left alone edit.provider.hcl",
        "left alone kept.provider.hcl",
        "left alone fresh.provider.hcl",
    ];
    author.terrashim(&format!("{SYNC} --check")).fails_with(&changes).never_says(&["t_org_label."]);
    assert_eq!(author.read("t/label.provider.hcl"), label);

    author
        .terrashim(SYNC)
        .succeeds()
        .says(&changes)
        .says(&["override.hcl:2: there is no such attribute"]);
    assert_eq!(author.types(), ["edit", "fresh", "kept", "label", "org_label"]);
    author.file("label.provider.hcl").says(&["field = \"newName\""]);
    author.terrashim(&format!("{SYNC} --check")).succeeds().says(&["left alone edit.provider.hcl"]);
    author.terrashim(SYNC).succeeds();
    mine.iter().for_each(|(file, text)| assert_eq!(&author.read(file), text));

    std::fs::remove_file(author.path("t/edit.provider.hcl")).unwrap();
    author.terrashim(SYNC).succeeds().says(&["added resource t_edit"]);
}

#[test]
fn it_keeps_the_globs_and_refuses_what_it_cannot_use() {
    let author = Author::with(&version(&["/ones", "/twos"], "a: {type: string}"));
    author.generate("--only one").succeeds();
    author.terrashim(SYNC).succeeds().says(&["nothing to write"]);
    author.terrashim(&format!("{SYNC} --only *")).succeeds().says(&["added resource t_two"]);

    let lock = author.read("t/openapi.lock");
    for (text, refusal) in [
        (lock.replace("\"format\": 2", "\"format\": 3"), "has format 3"),
        (lock.replace("\"one\"", "\"../one\""), "is damaged"),
        ("<<<<<<<".into(), "is damaged"),
    ] {
        author.write("t/openapi.lock", &text);
        author.terrashim(SYNC).fails_with(&[refusal]);
    }
    author.write("t/openapi.lock", &lock).write("api.yaml", "openapi: 3.0.0");
    author.terrashim(SYNC).fails_with(&["has no resource"]);
    assert_eq!(author.types(), ["one", "two"]);
    author.terrashim("sync api.yaml").fails_with(&["openapi.lock"]);
}

#[test]
fn a_lock_of_the_first_format_is_read() {
    let author = Author::of(&version(&["/ones"], "a: {type: string}"));
    let lock = r#"{"format": 1, "provider": "t", "only": [], "names": "PascalCase", "types": {"/ones/{}": "first"},
        "files": {"one.provider.hcl": "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="}}"#;
    author.write("t/openapi.lock", lock).write("t/one.provider.hcl", "");
    author.terrashim(SYNC).succeeds();
    assert_eq!(author.types(), ["first"]);
    author.file("first.provider.hcl").says(&["field = \"a\""]);
}

#[test]
fn it_names_what_now_replaces_or_shows_and_raises_the_version_of_what_it_retypes() {
    let version = |pin: &str, rule: &str, edit: &str| {
        let schemas = format!(
            "S: {{type: string}}, Edit: {{properties: {{{edit}: @S}}}}, New: @Thing,
             Thing: {{properties: {{id: {{type: integer, readOnly: true}}, size: @S, pin: {pin}, rule: {rule}}}}}"
        );
        document(THINGS, &schemas)
    };
    let author = Author::of(&version("{type: string, format: password}", "{type: object}", "size"));
    let mock = Mock::start();
    author.env("T_URL", &mock.url);
    author.config("resource \"t_thing\" \"a\" { rule = jsonencode({ port = 80 }) }");
    author.engine("apply -auto-approve").succeeds();

    author.write("api.yaml", &version("@S", "{properties: {port: {type: integer}}}", "pin"));
    author.terrashim(SYNC).succeeds().says(&[
        "resource t_thing.size now replaces its object",
        "resource t_thing.pin is no longer sensitive",
        "raised the version of t_thing to 1",
    ]);
    author.terrashim(&format!("{SYNC} --check")).succeeds();
    author.config("resource \"t_thing\" \"a\" { rule = { port = 80 } }");
    mock.forget();
    author.engine("apply -auto-approve").succeeds().says(&["0 added", "0 destroyed"]);
    assert_eq!(author.state("t_thing.a")["rule"], json!({"port": 80}));
    assert!(mock.seen("").iter().all(|request| request.method == "GET"));
}

#[test]
fn what_the_first_release_generated_keeps_its_names_its_sets_and_its_state() {
    let (author, mock) = (Author::with(""), Mock::start());
    for entry in std::fs::read_dir(repository().join("tests/released/be10ef5/openapi")).unwrap() {
        let (path, name) = (entry.as_ref().unwrap().path(), entry.unwrap().file_name());
        let (name, text) = (name.to_str().unwrap(), std::fs::read_to_string(path).unwrap());
        match name {
            "state.json" => author.write("terraform.tfstate", &text),
            "api.yaml" => author.write(name, &text),
            "main.tf" => author.config(&text),
            _ => author.write(&format!("t/{name}"), &text),
        };
    }
    let shelf = json!({"id": 1, "name": "a", "tags": ["y", "x"], "ttl": 5, "routing_key": "k",
        "rules": [{"port": 80, "protocol": "tcp"}]});
    mock.put("/shelves/1", shelf);
    mock.put("/users/7", json!({"id": 7, "name": "a"}));
    author.env("T_URL", &mock.url);
    author.terrashim(SYNC).succeeds().says(&["kept user.provider.hcl as it was"]);
    assert_eq!(author.types(), ["shelve", "user"]);
    author.file("shelve.provider.hcl").says(&["set(string)", "server_default", "sensitive"]);
    author.terrashim(&format!("{SYNC} --check")).succeeds();
    author.engine("plan -detailed-exitcode").succeeds();

    std::fs::remove_file(author.path("t/user.provider.hcl")).unwrap();
    author.terrashim(SYNC).succeeds().says(&["raised the version of t_user to 1"]);
    author.file("user.provider.hcl").says(&["id = int64"]);
}
