//! `override.hcl`.

use serde_json::Value;

use super::{Author, things_with};

fn author() -> Author {
    let rule = "rule: {properties: {port: {type: integer}, note: {type: string}}}";
    Author::of(&things_with(
        &format!(
            "name: {{type: string}}, size: {{type: string, enum: [s]}}, old: {{type: string}}, {rule}"
        ),
        "",
    ))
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
    let package = "package --provider t --out dist --platform a_b --binary api.yaml";
    author.terrashim(package).succeeds().says(&["README.md, override.hcl, provider.hcl"]);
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
    let package = "package --provider t --out dist --platform a_b --binary api.yaml";
    author.terrashim(package).succeeds().says(&["With 4 files"]);
}
