//! What is generated, through each engine, against a mock.

use serde_json::json;

use super::{Author, document};
use crate::{
    rest::mock::{Mock, reply},
    support::engines,
};

const PATHS: &str = "
    '/me': {get: {}},
    '/things': {post: {<New, >Thing}, get: {>Things, parameters: [{in: query, name: page}]}},
    '/things/{thingId}': {get: {>Thing}, patch: {<New, >Thing}, delete: {}},
    '/zones/{zone}/$/{name}': {get: {>Record}, put: {<Record}, delete: {}},";
const SCHEMAS: &str = "
    New: {required: [displayName], properties: {displayName: {type: string}, count: {type: integer},
      extra: {type: object}, rules: {type: array, items: {required: [toPort], properties: {toPort: {type: integer}}}}}},
    Thing: {allOf: [@New, {properties: {id: {type: integer}}}]}, Things: {type: array, items: @Thing},
    Record: {properties: {ttl: {type: integer}}}";

fn config(name: &str) -> String {
    format!(
        r#"resource "t_thing" "a" {{
          display_name = "{name}"
          thing_count  = 9007199254740993
          extra        = jsonencode({{ anyKey = [1] }})
          rules        = [{{ to_port = 80 }}]
        }}
        resource "t_unnamed" "a" {{
          zone = "eu"
          name = "www"
          ttl  = length("{name}")
        }}
        data "t_thing" "a" {{ id = t_thing.a.id }}
        "#
    )
}

#[test]
fn a_generated_provider_lives_a_whole_life() {
    for engine in engines() {
        let security =
            "  securitySchemes: {a: {type: http, scheme: bearer}, b: {type: http, scheme: basic}}";
        let (author, mock) =
            (Author::on(engine, &(document(PATHS, SCHEMAS) + security)), Mock::start());
        author.generate("").succeeds();
        author.env("T_URL", &mock.url).env("T_TOKEN", "made-up");
        let first = author.read("t/main.tf");
        author
            .config(&(first[first.find("provider \"t\"").unwrap()..].to_owned() + &config("one")));
        author
            .engine("apply -auto-approve")
            .succeeds()
            .says(&["3 added"])
            .never_says(&["Warning: The"]);
        let sent = json!({"displayName": "one", "count": 9007199254740993_u64, "extra": {"anyKey": [1]}, "rules": [{"toPort": 80}]});
        let posts = mock.seen("POST /things");
        assert!(posts.iter().any(|post| post.json() == sent && post.header("authorization") == "Bearer made-up"));
        assert_eq!(author.state("data.t_thing.a")["rules"], json!([{"to_port": 80}]));

        let id = author.state("t_thing.a")["id"].to_string();
        let imports = format!(
            "import {{\nto = t_thing.a\nid = \"{id}\"\n}}\nimport {{\nto = t_unnamed.a\nid = \"eu/www\"\n}}"
        );
        std::fs::rename(author.path("terraform.tfstate"), author.path("kept.tfstate")).unwrap();
        author.config(&(config("one") + &imports));
        author.engine("plan").succeeds().says(&["2 to import, 0 to add, 0 to change"]);
        std::fs::rename(author.path("kept.tfstate"), author.path("terraform.tfstate")).unwrap();
        author.config(&config("other"));
        author.engine("apply -auto-approve").succeeds().says(&["0 added, 2 changed, 1 destroyed"]);
        assert_eq!(mock.state().store.objects["/zones/eu/$/www"], json!({"ttl": 5}));

        if !author.engine.is_tofu() {
            mock.behave(|request, _| {
                let page =
                    json!([{"id": request.parameter("page").unwrap_or("1").parse::<u8>().ok()?}]);
                (request.path == "/things")
                    .then(|| reply(200, if page[0]["id"] == 3 { json!([]) } else { page }))
            });
            author.write("all.tfquery.hcl", "list \"t_thing\" \"all\" { provider = t }");
            author.engine("query").succeeds().says(&["id=1", "id=2"]);
        }
        author.engine("destroy -auto-approve").succeeds();
        assert_eq!(mock.paths(), [""; 0]);
    }
}
