//! `override.hcl`.

use serde_json::Value;

use super::{Author, document, things_with};
use crate::{
    rest::mock::{Mock, reply},
    support::Run,
};

fn author() -> Author {
    let rule = "rule: {properties: {port: {type: integer}, note: {type: string}}}";
    Author::of(&things_with(
        &format!(
            "name: {{type: string}}, size: {{type: string, enum: [s]}}, old: {{type: string}}, {rule}"
        ),
        "",
    ))
}

fn package(author: &Author) -> Run {
    author.write("plugin", "#!/bin/sh\n");
    author.terrashim("package --provider t --out dist --platform linux_amd64 --binary plugin")
}

#[test]
fn blocks_merge_key_by_key_and_can_be_dropped() {
    let author = author();
    let changes = r#"
        provider "t" {
          source = "example.com/mine/t"
          files  = ["README.md"]
        }
        data "t_thing" { drop = true }
        resource "t_thing" {
          attribute "name" { sensitive = true }
          attribute "old" { drop = true }
          attribute "size" { drop = true }
          attribute "size" { type = bool }
          attribute "extra" { type = string }
          attribute "rule" {
            attribute "note" { drop = true }
          }
        }"#;
    author.write("t/override.hcl", &format!("\u{feff}{}", changes.replace('\n', "\r\n")));
    let schema: Value =
        serde_json::from_str(&author.terrashim("schema --provider t").succeeds().stdout).unwrap();
    let schema = &schema["provider_schemas"]["example.com/mine/t"];
    let attributes = &schema["resource_schemas"]["t_thing"]["block"]["attributes"];
    let names = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(names(attributes), ["extra", "id", "name", "rule", "size"]);
    assert_eq!(names(&attributes["rule"]["nested_type"]["attributes"]), ["port"]);
    assert!(attributes["name"]["sensitive"] == true && attributes["name"]["optional"] == true);
    assert!(attributes["size"]["type"] == "bool" && attributes["size"]["required"] == true);
    assert!(schema.get("data_source_schemas").is_none());
    package(&author).succeeds().says(&["README.md, override.hcl, provider.hcl"]);
}

#[test]
fn a_fault_is_shown_in_the_file_that_has_it() {
    let author = author();
    let generated = author.read("t/thing.provider.hcl");
    let path_line = generated.lines().position(|line| line.contains("path")).unwrap() + 1;
    for (inside, place, fault) in [
        ("attribute \"name\" { sensitiv = true }", "override.hcl:3", "did you mean sensitive?"),
        ("attribute \"name\" { min = 1 }", "override.hcl:3", "min is for numbers"),
        (
            "attribute \"nam\" { drop = true }",
            "override.hcl:3",
            "no such attribute to drop; did you mean name?",
        ),
        ("attribute \"name\" { drop = 1 }", "override.hcl:3", "drop: this must be true or false"),
        ("update { body = self.nam }", "override.hcl:3", "nam"),
        ("path = ", "override.hcl:3", "a value is due"),
        ("id = bool\nattribute \"id\" { type = string }", "override.hcl:", "id"),
    ] {
        author.write("t/override.hcl", &format!("\nresource \"t_thing\" {{\n{inside}\n}}\n"));
        author.terrashim("check --provider t").fails_with(&[place, fault]);
    }
    author.write("t/override.hcl", "resource \"t_thing\" {\nadopt = true\n}");
    author.write("t/thing.provider.hcl", &generated.replacen("self.id", "self.di", 1));
    author
        .terrashim("check --provider t")
        .fails_with(&[&format!("thing.provider.hcl:{path_line}:")]);
}

#[test]
fn an_empty_override_changes_nothing() {
    let author = author();
    for text in ["", "\u{feff}\r\n"] {
        author.write("t/override.hcl", text);
        author.terrashim("check --provider t").succeeds().says(&["1 resource, 1 data source"]);
    }
}

#[test]
fn a_provider_with_no_api_has_no_override() {
    let author = Author::with("");
    author.terrashim("new t --lang python").succeeds();
    std::fs::write(author.path("t/override.hcl"), b"resource \"t_note\" { drop = true }\n\xff")
        .unwrap();
    author.terrashim("check --provider t").succeeds().says(&["1 resource"]);
    package(&author).succeeds().says(&["With 4 files"]);
}

#[test]
fn a_glob_reaches_each_type_that_has_the_attribute_and_later_layers_win() {
    let paths = "'/ones': {post: {<One, >One}}, '/ones/{id}': {get: {>One}, patch: {<One}, delete: {responses: {202: {}}}},
        '/twos': {post: {<Two, >Two}}, '/twos/{id}': {get: {>Two}, patch: {<Two}, delete: {}},";
    // It is large enough to be served from an index.
    let schemas = format!(
        "S: {{type: string}}, Two: {{description: {}, properties: {{id: {{type: integer, readOnly: true}}, name: @S}}}},
         One: {{allOf: [@Two, {{properties: {{color: @S, size: @S}}}}]}}",
        "long ".repeat(7000)
    );
    let (author, mock) = (Author::of(&document(paths, &schemas)), Mock::start());
    author.terrashim("check --provider t").says(&["2 places marked `# check:`"]);
    let learned = "resource \"t_one\" {\nattribute \"size\" { replace = true }\nattribute \"color\" { default = \"learned\" }\n}";
    author.write("t/learned/override.hcl", learned);
    let mine = "resource \"t_two\" {\nattribute \"name\" { default = \"own\" }\n}\n\
        resource \"t_*\" {\ndelete { confirm = false }\nattribute \"name\" { default = \"all\" }\n\
        attribute \"color\" { default = \"Red\" }\n}\n";
    author.write("t/override.hcl", mine).env("T_URL", &mock.url);
    author.terrashim("check --provider t").succeeds().says(&["1 place marked"]);
    mock.behave(|request, _| {
        let answer = serde_json::json!({"id": 1, "name": "all", "color": "red", "size": "s"});
        (request.path == "/ones").then(|| reply(201, answer))
    });
    author.config("resource \"t_one\" \"a\" {}\nresource \"t_two\" \"a\" {}");
    author.engine("apply -auto-approve").succeeds().never_says(&["one.provider.hcl"]).says(&[
        r#"add this to override.hcl: resource "t_one" { attribute "color" { custom_type = case_insensitive } }"#,
    ]);
    assert_eq!(mock.only("POST /ones").json(), serde_json::json!({"name": "all", "color": "Red"}));
    assert_eq!(mock.only("POST /twos").json(), serde_json::json!({"name": "own"}));
    package(&author).succeeds().says(&["learned/override.hcl"]);

    author.write("t/override.hcl", &mine.replace("color", "colour"));
    author.terrashim("check --provider t").fails_with(&["no attribute matches colour"]);
}
