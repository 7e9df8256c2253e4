//! `terrashim sync`.

use super::{Author, document};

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
        (lock.replace("\"format\": 1", "\"format\": 2"), "has format 2"),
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
