//! Documents as people save them, and those that are broken.

use super::{Author, things_with};

fn plain() -> String {
    things_with("name: {type: string, description: \"One.\\nTwo.\"}, note: {type: string}", "")
}

#[test]
fn every_way_to_save_a_document_gives_the_same_files() {
    let expected = Author::of(&plain()).read("t/thing.provider.hcl");
    let anchors = plain()
        .replace("name: {type: string,", "name: {<<: &text {type: string},")
        .replace("note: {type: string}", "note: *text");
    let json: serde_json::Value =
        serde_saphyr::from_str(&plain().replace("200:", "'200':")).unwrap();
    for (file, text) in [
        ("api.yaml", format!("\u{feff}---\r\n{}\r\n\r\n", plain().replace('\n', "\r\n"))),
        ("api.yaml", anchors),
        ("api.yaml", plain().replace("3.0.3", "3.1").replace("200:", "2XX:")),
        ("api.json", format!("\u{feff}\n{json:#}").replace('\n', "\r\n")),
        ("api", json.to_string()),
        ("api.json", json.to_string().replacen('{', r#"{"x-most": 1.79769313486232E+308,"#, 1)),
    ] {
        let author = Author::with("");
        author.write(file, &text);
        author.terrashim(&format!("new t --from-openapi {file}")).succeeds();
        assert_eq!(author.read("t/thing.provider.hcl"), expected, "{text}");
    }
}

#[test]
fn references_are_followed_to_files_under_the_folder() {
    let author = Author::with(&things_with("size: {$ref: 'parts/a%20b.yaml#/x~1y'}", ""));
    author.write("parts/a b.yaml", "x/y: {$ref: '../size.json'}\nunused: {$ref: gone.yaml}");
    author.write("size.json", r#"{"type": "integer", "format": "uint8"}"#);
    author.generate("").succeeds();
    author.file("thing.provider.hcl").says(&[r#""size" { type = uint8"#]);
}

#[test]
fn a_broken_reference_is_named_and_nothing_is_fetched() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/a.yaml", server.local_addr().unwrap());
    let author = Author::with("");
    author.write("outside.yaml", "type: string").write("api/bad.yaml", "a: [");
    std::os::unix::fs::symlink("../outside.yaml", author.path("api/link.yaml")).unwrap();
    let absolute = author.path("outside.yaml").display().to_string();
    for (reference, reason) in [
        ("#/components/schemas/Nothing", "leads to nothing"),
        ("#/components/schemas/A", "is circular"),
        ("gone.yaml", "names a file that is not there"),
        ("bad.yaml", "names a file that is not valid"),
        (&url, "is a URL, and nothing is fetched"),
        ("../outside.yaml", "leads out of the document's folder"),
        ("%2e%2e/outside.yaml", "leads out of the document's folder"),
        (&absolute, "leads out of the document's folder"),
        ("link.yaml", "leads out of the document's folder"),
    ] {
        author.write(
            "api/api.yaml",
            &things_with(&format!("a: {{$ref: '{reference}'}}"), "A: @B, B: @A"),
        );
        let place = format!(
            "/things/{{id}}: the property a: the $ref \"{reference}\" in api/api.yaml {reason}"
        );
        author.terrashim("new t --from-openapi api/api.yaml").fails_with(&[&place]);
        assert!(!author.path("t").exists());
    }
    assert!(server.accept().is_err());
}

#[test]
fn a_file_that_is_no_document_is_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let bomb = format!("openapi: 3.0.0\na0: &a0 [x]\n{}", (1..30).map(level).collect::<String>());
    let wide =
        format!("openapi: 3.0.0\na: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(20_000));
    let author = Author::with("");
    for (text, reason) in [
        ("", "not an OpenAPI document"),
        ("name: a\nversion: 1", "not an OpenAPI document"),
        ("<html>", "not an OpenAPI document"),
        ("openapi: 4.0.0", "its version is \"4.0.0\""),
        ("openapi: 3.0.0\npaths: [\n", "line 2"),
        (
            "openapi: 3.0.0\npaths: {/a: 1, '/a/{': {delete: 1}, '/{}': {get: [], put: a, delete: 1}}",
            "has no resource",
        ),
        (&format!("openapi: 3.0.0\na: {}{}", "[".repeat(200), "]".repeat(200)), "line 2"),
        (&bomb, "aliases repeat far more than the file itself holds"),
        (&wide, "used at line 3"),
    ] {
        author.write("api.yaml", text);
        author.generate("").fails_with(&["api.yaml", reason]);
        assert!(!author.path("t").exists());
    }
    std::fs::File::create(author.path("api.yaml")).unwrap().set_len(65 << 20).unwrap();
    author.generate("").fails_with(&["past the limit of 64 MiB"]);
}

#[test]
fn a_folder_with_one_of_the_files_is_left_as_it_is() {
    let author = Author::with(&plain());
    author.write("t/main.tf", "mine");
    author.generate("").fails_with(&["has main.tf already"]);
    assert_eq!(std::fs::read_dir(author.path("t")).unwrap().count(), 1);
}
