//! From properties to attributes.

use super::{Author, THINGS, document, things_with};

const JSON: &str = "type = string custom_type = json handler_type = any";

#[test]
fn where_a_property_stands_decides_its_keys() {
    let schemas = "
        S: {type: string},
        New: {required: [name], properties: {name: @S, note: @S, seed: @S, count: {type: integer},
          admin_password: @S, pin: {type: string, writeOnly: true}, owner: {type: integer},
          tags: {type: array, items: @S}, shape: {type: array, items: @S}}},
        Edit: {properties: {name: @S, note: @S, locked: {type: boolean}, owner: {type: integer},
          tags: {type: array, items: @S}}},
        Thing: {description: A thing., properties: {id: @S, name: @S, note: @S, locked: {type: boolean},
          count: {type: integer}, url: @S, owner: {properties: {id: {type: integer}, name: @S}},
          tags: {type: array, items: {properties: {value: @S}}}, shape: {properties: {sides: @S}}}}";
    Author::of(&document(THINGS, schemas)).file("thing.provider.hcl").says(&[
        r#"resource "t_thing" { description = "A thing." path = "/things/${self.id}" id = string attribute "name" { type = string }"#,
        r#""note" { type = string server_default = true }"#,
        r#""seed" { type = string optional = true unreadable = true replace = true }"#,
        r#""thing_count" { type = int64 optional = true computed = true stable = true replace = true field = "count" }"#,
        r#""admin_password" { type = string optional = true unreadable = true replace = true sensitive = true }"#,
        r#""pin" { type = string optional = true unreadable = true replace = true sensitive = true }"#,
        r#""locked" { type = bool server_default = true after_create = true }"#,
        r#""url" { type = string computed = true }"#,
        r#"# check: it is answered as an object, whose id is taken attribute "owner" { type = int64"#,
        "from = object.owner.id",
        "[for item in object.tags : item.value]",
        r#""shape" { type = list(string) optional = true unreadable = true replace = true from = null }"#,
        r#"data "t_thing" { path = "/things/${self.id}" attribute "id" { type = string }"#,
    ]);
}

#[test]
fn formats_enums_and_bounds_are_copied() {
    let properties = "small: {type: integer, format: int32, minimum: 1, maximum: 2147483647},
        ratio: {type: number, format: float}, exact: {type: number, minimum: 0.5},
        at: {type: string, format: date-time},
        tags: {type: array, uniqueItems: true, maxItems: 3, items: {type: string}},
        labels: {type: object, additionalProperties: {type: integer}},
        country: {type: string, enum: [NO, on, 1, null], default: NO, description: Where it is},
        level: {type: [integer, 'null'], enum: [1, 2.5, two]}, kind: {const: thing},
        crossed: {type: string, minLength: 9, maxLength: 2}, old: {type: string, deprecated: true}";
    Author::of(&things_with(properties, "")).file("thing.provider.hcl").says(&[
        r#""small" { type = int32 server_default = true min = 1 }"#,
        r#""ratio" { type = float32"#,
        r#""exact" { type = number server_default = true min = 0.5 }"#,
        r#""at" { type = string custom_type = rfc3339"#,
        r#""tags" { type = list(string) server_default = true max_length = 3 }"#,
        r#""labels" { type = map(int64)"#,
        r#"description = "Where it is" type = string default = "NO""#,
        r#"one_of = ["NO", "on", "1"]"#,
        r#""level" { type = int64 server_default = true one_of = [1] }"#,
        r#"one_of = ["thing"]"#,
        r#""crossed" { type = string server_default = true }"#,
        r#"deprecated = "The API has deprecated it.""#,
    ]);
}

#[test]
fn combinations_and_recursion_have_a_type() {
    let properties = "merged: {allOf: [@Cat, {required: [age], properties: {age: {type: integer}}}]},
        pet: {oneOf: [@Cat, @Dog]}, animal: @Animal,
        owner: {anyOf: [{type: string}, {properties: {id: {type: string}}}]},
        either: {oneOf: [{type: string}, {type: boolean}]}, maybe: {anyOf: [{type: boolean}, {type: 'null'}]},
        parent: @Thing, nest: @Nest, free: {type: object},
        status: {readOnly: true, properties: {a: {properties: {b: {properties: {c: {type: string}}}}}}}";
    let schemas = "
        Cat: {required: [lives], properties: {lives: {type: integer}, kind: {enum: [cat]}}},
        Dog: {required: [bark], properties: {bark: {type: string}, kind: {enum: [dog]}}},
        Animal: {properties: {legs: {type: integer}}, oneOf: [@Bird]},
        Bird: {allOf: [@Animal, {properties: {wings: {type: integer}}}]},
        Nest: {type: array, items: @Nest}";
    Author::of(&things_with(properties, schemas)).file("thing.provider.hcl").says(&[
        r#""merged" { nesting = "single" server_default = true attribute "lives" { type = int64 }"#,
        r#"attribute "age" { type = int64 }"#,
        r#""pet" { nesting = "single" server_default = true attribute "lives" { type = int64 optional = true"#,
        r#""bark" { type = string optional = true"#,
        r#"one_of = ["cat", "dog"]"#,
        r#""wings" { type = int64"#,
        r#""owner" { type = string server_default"#,
        r#""maybe" { type = bool"#,
        &format!(r#""either" {{ {JSON}"#),
        &format!(r#""parent" {{ {JSON}"#),
        &format!(r#""nest" {{ {JSON}"#),
        &format!(r#""free" {{ {JSON}"#),
        &format!(r#""a" {{ nesting = "single" computed = true attribute "b" {{ {JSON}"#),
    ]);
}

#[test]
fn schemas_that_unfold_without_end_stay_small() {
    let fan = |n: usize| {
        let members: String = "abcdefgh".chars().map(|c| format!("{c}: @Fan{}, ", n + 1)).collect();
        format!(
            "Fan{n}: {{properties: {{{members}}}}},\nTwin{n}: {{allOf: [@Twin{0}, @Twin{0}]}},\n",
            n + 1
        )
    };
    let leaves = "Fan25: {type: string}, Twin25: {properties: {leaf: {type: string}}}";
    let schemas = (0..25).map(fan).collect::<String>() + leaves;
    let text =
        Author::of(&things_with("fan: @Fan0, twin: @Twin0", &schemas)).file("thing.provider.hcl");
    assert!(text.stdout.matches("attribute ").count() < 2000);
    text.says(&[r#""leaf" { type = string"#, JSON]);
}

#[test]
fn the_usual_spelling_is_said_once() {
    let properties =
        "displayName: {type: string}, maxAge: {type: integer}, homeURL: {type: string}";
    let author = Author::of(&things_with(properties, ""));
    author.file("provider.hcl").says(&[r#"names = "camelCase""#]);
    let thing =
        author.file("thing.provider.hcl").says(&[r#""display_name""#, r#"field = "homeURL""#]);
    thing.never_says(&["displayName"]);
}

#[test]
fn the_documents_text_stays_text() {
    let texts = [
        "${file(\"a\")} $${b} %{ if c } \\ \" \u{1b}[0m",
        "one\n}\n\n  EOT\nresource \"x\" {",
        "two\n\n  # lines \\n $",
    ];
    let property = |(index, text): (usize, &&str)| {
        format!(
            "p{index}: {{type: string, description: {0}, enum: [{0}]}}, ",
            serde_json::json!(text)
        )
    };
    let properties = texts.iter().enumerate().map(property).collect::<String>()
        + r#""a\"${b}": {type: string}, 3d: {type: string}, "é": {type: string}, tag: {description: <script>}"#;
    let paths = r#""/../x\n}/{id}": {delete: {}}, "/a b%/$${/{id}": {get: {>Thing}, put: {<Thing}, delete: {}},"#;
    let text = things_with(&properties, "")
        .replace("paths: {", &format!("paths: {{{}", &document(paths, "").lines().nth(3).unwrap()));
    let author =
        Author::of(&text.replace("title: Things", "title: \"<b>[a](b)\\n# `c` {{name}}\""));

    let schema = author.terrashim("schema --provider t").succeeds().stdout;
    let schema: serde_json::Value = serde_json::from_str(&schema).unwrap();
    let attributes = &schema["provider_schemas"]["example.com/acme/t"]["resource_schemas"]["t_thing"]
        ["block"]["attributes"];
    for (index, text) in texts.iter().enumerate() {
        assert_eq!(
            attributes[format!("p{index}")]["description"].as_str().unwrap().trim_end(),
            *text
        );
    }
    assert_eq!(attributes["tag"]["description_kind"], "plain");
    author.file("thing.provider.hcl").says(&[r#""a_b""#, r#"field = "a\"$${b}""#, r#""thing_3d""#]);
    author.file("README.md").says(&[r"\<b\>\[a\](b) \# \`c\` {{name}}"]);
    author.file("skipped.provider.hcl").says(&["# skipped: /../x }/{id}: no GET"]);
    assert_eq!(author.types(), ["a_b", "thing"]);
}

#[test]
fn patterns_and_list_keys_are_copied_and_examples_are_kept_for_learn() {
    let properties = r"slug: {type: string, pattern: '^\w+$', example: a_1, format: slug},
        ahead: {type: string, pattern: '^(?!a)'}, wrong: {type: string, pattern: '^a$', example: b},
        mode: {type: string, enum: [a], default: b}, owner_id: {type: integer},
        ports: {type: array, x-kubernetes-patch-merge-key: port, items: {required: [port], properties: {port: {type: integer}, host: {type: string}}}},
        rules: {type: array, items: {properties: {note: {type: string}}}}";
    let author = Author::of(&things_with(properties, ""));
    author.file("thing.provider.hcl").says(&[
        r#""slug" { type = string server_default = true pattern = "^[0-9A-Za-z_]+$" }"#,
        r#""ahead" { type = string server_default = true }"#,
        r#""wrong" { type = string server_default = true }"#,
        r#"type = string server_default = true one_of = ["a"]"#,
        r#""owner_id" { type = int64 server_default = true stable = true }"#,
        r#"key = ["port"]"#,
        r#""host" { type = string server_default = true }"#,
        r#""note" { type = string optional = true }"#,
    ]);
    let values: serde_json::Value =
        serde_json::from_str(&author.read("t/openapi.values.json")).unwrap();
    let slug = serde_json::json!({"examples": ["a_1"], "format": "slug", "pattern": r"^\w+$"});
    assert_eq!((&values["format"], &values["types"]["t_thing"]["slug"]), (&1.into(), &slug));
}

#[test]
fn what_many_attributes_share_is_not_copied_without_end() {
    let choices: Vec<String> = (0..900).map(|n| format!("choice-number-{n}")).collect();
    let shared = format!(
        "Long: {{type: string, description: {}}}, Choice: {{enum: [{}]}}",
        "word ".repeat(20_000),
        choices.join(", ")
    );
    let properties: String = (0..300).map(|n| format!("a{n}: @Long, b{n}: @Choice, ")).collect();
    let file = Author::of(&things_with(&properties, &shared)).read("t/thing.provider.hcl");
    assert!(file.len() < 1 << 20 && file.contains("choice-number-899"), "{}", file.len());
}
