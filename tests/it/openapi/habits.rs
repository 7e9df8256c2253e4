//! Unions, patches, lists and files whose requests need more than their members' names.

use serde_json::{Value, json};

use super::{Author, document};
use crate::rest::mock::{FIRST_ID, Mock, reply};

/// A provider with a type for each of `schemas`, whose objects `method` replaces or patches.
fn provider(mock: &Mock, types: &[(&str, &str, &str)], schemas: &str) -> Author {
    let paths = types.iter().map(|(name, schema, update)| {
        format!(
            "'/{name}s': {{post: {{<{schema}, >Kept{schema}}}}},
             '/{name}s/{{id}}': {{get: {{>Kept{schema}}}, {update}, delete: {{}}}},\n"
        )
    });
    let kept = types.iter().map(|(_, schema, _)| {
        format!("Kept{schema}: {{allOf: [@{schema}, {{properties: {{id: @N}}}}]}},\n")
    });
    let paths = paths.collect::<String>() + "'/me': {get: {}},";
    let schemas = kept.collect::<String>() + "S: {type: string}, N: {type: integer}," + schemas;
    let author = Author::of(&document(&paths, &schemas));
    author.env("T_URL", &mock.url);
    author
}

fn apply(author: &Author, objects: &[(&str, &str)]) {
    let block = |(ty, text): &(&str, &str)| format!("resource \"t_{ty}\" \"a\" {{\n{text}\n}}\n");
    author.config(&objects.iter().map(block).collect::<String>());
    author.engine("apply -auto-approve").succeeds().says(&["0 destroyed"]);
}

#[test]
fn a_change_of_variant_repeats_nothing_of_the_old_one() {
    let schemas = "
        Http: {required: [type, url], additionalProperties: false,
          properties: {type: {enum: [http]}, url: @S, verb: {type: string, default: GET}}},
        Tcp: {required: [type, host], properties: {type: {enum: [tcp]}, host: @S}},
        Check: {oneOf: [@Http, @Tcp]}, Monitor: {properties: {note: @S, target: @Check}},
        Fleet: {properties: {targets: {type: array, items: @Check}}},
        Sink: {oneOf: [{required: [url], properties: {url: @S, verb: @S}}, {required: [host], properties: {host: @S}}]}";
    let types = [
        ("check", "Check", "put: {<Check}"),
        ("monitor", "Monitor", "put: {<Monitor}"),
        ("fleet", "Fleet", "put: {<Fleet}"),
        ("sink", "Sink", "put: {<Sink}"),
    ];
    let mock = Mock::start();
    let author = provider(&mock, &types, schemas);
    // The API fills in the verb of whatever has a URL.
    mock.behave(|request, store| {
        let mut request = request.clone();
        request.text = request.text.replace(r#""url":"u""#, r#""url":"u","verb":"GET""#);
        Some(store.serve(&request))
    });
    let all = |target: &str, sink: &str, note: &str| {
        let monitor = format!("note = \"{note}\"\ntarget = {{\n{target}\n}}");
        let fleet = format!("targets = [{{\n{target}\n}}]");
        apply(
            &author,
            &[("check", target), ("monitor", &monitor), ("fleet", &fleet), ("sink", sink)],
        );
    };
    all("type = \"http\"\nurl = \"u\"", "url = \"u\"", "one");
    all("type = \"http\"\nurl = \"u\"", "url = \"u\"", "two");
    assert_eq!(mock.only("PUT /monitors").json()["target"]["verb"], "GET");

    mock.forget();
    all("type = \"tcp\"\nhost = \"h\"", "host = \"h\"", "two");
    let tcp = json!({"type": "tcp", "host": "h"});
    assert_eq!(mock.only("PUT /monitors").json()["target"], tcp);
    assert_eq!(mock.only("PUT /fleets").json()["targets"], json!([tcp]));
    let (check, sink) = (mock.only("PUT /checks").json(), mock.only("PUT /sinks").json());
    assert!(check.get("verb").or(check.get("url")).is_none() && check["host"] == "h", "{check}");
    assert!(sink.get("verb").is_none() && sink["url"].is_null(), "{sink}");

    let changes = "resource \"t_check\" {\nattribute \"verb\" { default = \"GET\" }\n}";
    author.write("t/override.hcl", changes);
    author.terrashim("check --provider t").succeeds();
}

#[test]
fn a_patch_has_its_own_dialect_and_sets_what_only_a_read_has() {
    let paths = "'/me': {get: {}},
        '/users': {post: {<New, >Kept}}, '/users/{id}': {get: {>Kept}, patch: {<Scim}, delete: {}},
        '/flags': {post: {<New, >Kept}}, '/flags/{id}': {get: {>Kept}, patch: {<Steps}, delete: {}},";
    let schemas = "S: {type: string}, New: {properties: {name: @S}},
        Kept: {properties: {id: {type: integer}, name: @S, archived: {type: boolean}, created_by: @S}},
        Steps: {type: array, items: {properties: {op: @S, path: @S, value: {}}}},
        Scim: {required: [schemas, Operations], properties: {schemas: {type: array, items: @S}, Operations: @Steps}}";
    let (author, mock) = (Author::of(&document(paths, schemas)), Mock::start());
    author.env("T_URL", &mock.url);
    mock.behave(|request, store| {
        let object = store.objects.get_mut(&request.path).filter(|_| request.method == "PATCH")?;
        object["archived"] = json!(true);
        Some(reply(204, Value::Null))
    });
    apply(&author, &[("user", "name = \"a\""), ("flag", "name = \"a\"")]);
    let archived = "name = \"a\"\narchived = true";
    apply(&author, &[("user", archived), ("flag", archived)]);
    let scim = json!({"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"],
        "Operations": [{"op": "replace", "value": {"archived": true}}]});
    assert_eq!(mock.only("PATCH /users").json(), scim);
    let steps = json!([{"op": "add", "path": "/archived", "value": true}]);
    assert_eq!(mock.only("PATCH /flags").json(), steps);
    author.file("flag.provider.hcl").says(&[r#""created_by" { type = string computed = true }"#]);
}

#[test]
fn an_update_leaves_out_the_inner_members_that_only_a_create_takes() {
    let schemas = "
        Disk: {properties: {spec: {properties: {size: @N, zone: @S}}, parts: {type: array, items: {properties: {a: @S, b: @S}}}}},
        Edit: {properties: {spec: {properties: {size: @N}}, parts: {type: array, items: {properties: {a: @S}}}}}";
    let mock = Mock::start();
    let author = provider(&mock, &[("disk", "Disk", "patch: {<Edit}")], schemas);
    apply(&author, &[("disk", "spec = { size = 1, zone = \"a\" }")]);
    apply(&author, &[("disk", "spec = { size = 2, zone = \"a\" }")]);
    assert_eq!(mock.only("PATCH /disks").json(), json!({"spec": {"size": 2}}));
    mock.forget();
    apply(&author, &[("disk", "spec = { size = 2, zone = \"b\" }")]);
    assert_eq!(mock.only("PATCH /disks").json()["spec"]["zone"], "b");
    author.file("disk.provider.hcl").says(&["only one of the two has *.b"]);
}

#[test]
fn removing_a_list_with_no_key_or_a_member_of_its_element_is_an_update() {
    let schemas = "Wall: {properties: {name: @S, rules: {type: array, items: {properties: {
        port: @N, hosts: {type: array, items: @S, default: []}, mode: {type: string, description: It has a default.}}}}}}";
    let mock = Mock::start();
    let author = provider(&mock, &[("wall", "Wall", "patch: {<Wall}")], schemas);
    let rules = || mock.state().store.objects[&format!("/walls/{FIRST_ID}")]["rules"].clone();
    apply(&author, &[("wall", "rules = [{ port = 1, hosts = [\"a\"] }]")]);
    apply(&author, &[("wall", "rules = [{ port = 1 }]")]);
    assert_eq!(rules(), json!([{"port": 1}]));
    apply(&author, &[("wall", "")]);
    assert_eq!(rules(), Value::Null);
    author.file("wall.provider.hcl").says(&["# check: it has no key, so removing"]);
}

#[test]
fn an_int_or_string_is_sent_as_either() {
    let schemas =
        "Port: {type: string, format: int-or-string}, Service: {properties: {a: @Port, b: @Port}}";
    let mock = Mock::start();
    let author = provider(&mock, &[("service", "Service", "put: {<Service}")], schemas);
    apply(&author, &[("service", "a = 80\nb = jsonencode(\"http\")")]);
    assert_eq!(mock.only("POST /services").json(), json!({"a": 80, "b": "http"}));
    author.engine("plan -detailed-exitcode").succeeds();
}

#[test]
fn an_upload_has_the_name_of_its_object() {
    let paths = "'/me': {get: {}},
        '/assets': {post: {>Asset, requestBody: {content: {multipart/form-data: {schema: @Upload}}}}},
        '/assets/{id}': {get: {>Asset}, patch: {<Asset, >Asset}, delete: {}},";
    let schemas = "Upload: {properties: {attachment: {type: string, format: binary}}},
        Asset: {properties: {id: {type: integer, readOnly: true}, name: {type: string}}}";
    let (author, mock) = (Author::of(&document(paths, schemas)), Mock::start());
    author.env("T_URL", &mock.url);
    mock.behave(|_, _| Some(reply(200, json!({"id": 1, "name": "a.txt"}))));
    apply(&author, &[("asset", "name = \"a.txt\"\nattachment = base64encode(\"hi\")")]);
    let sent = mock.only("POST /assets").text;
    assert!(sent.contains(r#"name="attachment"; filename="a.txt""#), "{sent}");
}

#[test]
fn a_path_goes_to_its_own_server_unless_users_choose_the_url() {
    let (usual, own, chosen) = (Mock::start(), Mock::start(), Mock::start());
    let servers = |mock: &Mock| format!("servers: [{{url: '{}'}}]", mock.url);
    let paths = format!(
        "'/me': {{get: {{}}}}, '/boxes': {{{0}, post: {{<Box, >Box}}}},
         '/boxes/{{id}}': {{{0}, get: {{>Box}}, patch: {{<Box, >Box}}, delete: {{}}}},",
        servers(&own)
    );
    let schemas = "Box: {properties: {id: {type: integer, readOnly: true}, name: {type: string}}}";
    let author = Author::of(&(document(&paths, schemas) + &servers(&usual)));
    apply(&author, &[("box", "name = \"a\"")]);
    apply(&author, &[("box", "name = \"b\"")]);
    assert_eq!(own.state().store.objects[&format!("/boxes/{FIRST_ID}")]["name"], "b");
    author.engine("destroy -auto-approve").succeeds();
    assert!(own.paths().is_empty() && usual.lines("/boxes").is_empty());

    own.forget();
    let learned = author.terrashim(&format!("learn --provider t --sandbox {}", usual.url));
    assert!(own.seen("").is_empty(), "learn left its sandbox: {}", learned.stdout);
    assert!(
        format!("{}{}", learned.stdout, learned.stderr).contains("t_box"),
        "{}",
        learned.stderr
    );
    author.env("T_URL", &chosen.url);
    apply(&author, &[("box", "name = \"a\"")]);
    assert!(own.seen("").is_empty() && chosen.paths().len() == 1);
}

#[test]
fn an_object_that_an_update_repeats_is_flagged_if_a_read_may_lack_what_it_requires() {
    let paths = "'/me': {get: {}},
        '/rules': {post: {<New, >Kept}}, '/rules/{id}': {get: {>Kept}, put: {<New}, delete: {}},";
    let schemas = "S: {type: string}, Strict: {required: [mode], properties: {mode: @S}},
        New: {properties: {trigger: @Strict, filter: @Strict}},
        Kept: {properties: {id: {type: integer}, trigger: {properties: {mode: @S}}, filter: @Strict}}";
    let generated = Author::of(&document(paths, schemas)).read("t/rule.provider.hcl");
    let flagged = "needs mode, which a read may lack\n  attribute \"trigger\"";
    assert!(generated.contains(flagged), "{generated}");
    assert_eq!(generated.matches("which a read may lack").count(), 1);
}
