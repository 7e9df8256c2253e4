//! What is sent, and what is read.

use serde_json::json;

use super::{
    against_mock, case_of, cases,
    mock::{hang_up, reply, text},
    stored, things,
};

const WIDE: &str = r#"
  attribute "case" { type = string }
  attribute "key" { type = string }
  attribute "fixed_at" {
    type    = string
    replace = true
  }
  attribute "is_on" { type = bool }
  attribute "size" {
    type  = number
    field = "@size"
  }
  attribute "local_only" {
    type  = string
    field = null
  }
  attribute "pass_word" {
    type       = string
    write_only = true
  }
  attribute "user_tags" { type = map(string) }
  attribute "policy" {
    type         = string
    custom_type  = json
    handler_type = any
  }
  attribute "seen_at" {
    type     = string
    computed = true
  }
  attribute "inner_parts" {
    type     = object({ first_part = optional(string), second_part = optional(string) })
  }
  block "rule" {
    nesting = "list"
    attribute "port_number" { type = int32 }
    attribute "signing_key" {
      type      = string
      sensitive = true
      field     = "k"
    }
  }"#;

fn wide(type_name: &str, tags: &str, parts: &str) -> String {
    let more = format!(
        "key = \"k\"\nfixed_at = \"\"\nis_on = false\nsize = 0.10000000000000000001\nlocal_only = \"x\"\n\
         pass_word = \"hunter2\"\npolicy = jsonencode({{ a_b = [1, null] }})\nuser_tags = {tags}\n\
         inner_parts = {parts}\nrule {{\nport_number = 0\nsigning_key = \"unsaid\"\n}}"
    );
    cases(type_name, &[&type_name[2..]], &more)
}

#[test]
fn fields_has_what_users_set_under_its_json_names() {
    let resource = |name: &str, keys: &str| {
        format!(
            "resource \"t_{name}\" {{\npath = \"/${{self.case}}/${{self.key}}\"\n{keys}\n{WIDE}\n}}\n"
        )
    };
    let types = resource("patch", "")
        + &resource("put", "update { method = \"PUT\" }")
        + &resource(
            "mask",
            "update {\nbody = changes\nquery = { mask = join(\",\", keys(changes)) }\n}",
        );
    let all = |tags: &str, parts: &str| {
        ["t_patch", "t_put", "t_mask"].map(|name| wide(name, tags, parts)).concat()
    };
    against_mock("names = \"kebab-case\"", &types, |workspace, mock| {
        mock.behave(|request, store| {
            // The API never gives the signing key back.
            let mut request = request.clone();
            request.text = request.text.replace(r#""k":"unsaid","#, "");
            Some(store.serve(&request))
        });
        workspace
            .config(&all(r#"{ keep_me = "1", drop_me = "2" }"#, r#"{ first_part = "a" }"#))
            .apply();
        let created = concat!(
            r#"{"@size":0.10000000000000000001,"fixed-at":"","inner-parts":{"first-part":"a"},"#,
            r#""is-on":false,"key":"k","pass-word":"hunter2","policy":{"a_b":[1,null]},"#,
            r#""rule":[{"k":"unsaid","port-number":0}],"user-tags":{"drop_me":"2","keep_me":"1"}}"#
        );
        assert_eq!(mock.only("POST /patch").text, created);
        assert_eq!(mock.only("POST /patch").header("content-type"), "application/json");
        assert!(!workspace.read("terraform.tfstate").contains("hunter2"));

        // The mock's JSON library rounds the number, so it is put right.
        mock.behave(|request, store| {
            store.serve(request);
            let object = store.objects[&request.path].to_string();
            Some(text(200, &object.replace("0.1,", "0.10000000000000000001,")))
        });
        workspace.assert_empty_plan();
        workspace.config(&all(r#"{ keep_me = "1" }"#, r#"{ second_part = "b" }"#)).apply();
        let (patch, put) = (mock.only("PATCH /patch").json(), mock.only("PUT /put").json());
        assert_eq!(patch["user-tags"], json!({"drop_me": null, "keep_me": "1"}));
        assert_eq!(put["user-tags"], json!({"keep_me": "1"}));
        assert_eq!(patch["inner-parts"], json!({"first-part": null, "second-part": "b"}));
        assert_eq!((patch.get("fixed-at"), &put["fixed-at"]), (None, &json!("")));
        assert_eq!((&patch["is-on"], &patch["pass-word"]), (&json!(false), &json!("hunter2")));
        let masked = mock.only("PATCH /mask");
        assert_eq!(masked.query, "mask=inner-parts%2Cpass-word%2Cuser-tags");
        assert_eq!(masked.json()["user-tags"], json!({"drop_me": null}));
    });
}

#[test]
fn keys_are_looked_up_from_the_operation_outward_and_headers_and_query_merge() {
    let api = r#"
        headers = { X-A = "api", X-B = "api", X-C = "api", X-Many = ["1", "2"] }
        query   = { a = "api", b = "api", c = "api" }
        probe   = null
        result  = response.body.data
        body    = { wrapped = fields }
        create {
          method  = "PUT"
          headers = { x-b = "api create" }
        }"#;
    let types = r#"
        resource "t_thing" {
          path    = "/things/${self.key}"
          headers = { X-C = "type" }
          query   = { b = null, tag = ["x y", "z&"], zone = self.zone }
          create { headers = { X-A = null } }
          delete { method = null }
          attribute "key" { type = string }
          attribute "zone" { type = string }
          attribute "note" { type = string }
        }
        resource "t_form" {
          path    = "/forms/one"
          adopt   = true
          headers = { Content-Type = "application/x-www-form-urlencoded" }
          body    = fields
          attribute "deep" { type = object({ a = string, list = list(object({ b = bool })) }) }
        }
        resource "t_text" {
          path    = "/texts/one"
          adopt   = true
          headers = { Content-Type = "text/plain" }
          body    = planned.content
          result  = { content = response.body }
          attribute "content" { type = string }
        }"#;
    let config = |zone: &str| {
        format!(
            "resource \"t_thing\" \"a\" {{\nkey = \"k\"\nzone = {zone:?}\nnote = \"n\"\n}}\n\
             resource \"t_form\" \"a\" {{ deep = {{ a = \"x=y\", list = [{{ b = true }}] }} }}\n\
             resource \"t_text\" \"a\" {{ content = \"line\\n\" }}"
        )
    };
    against_mock(api, types, |workspace, mock| {
        mock.behave(|request, _| (request.method == "PUT").then(|| text(204, "")));
        workspace.config(&config("z1")).apply();
        let create = mock.only("PUT /things/k");
        assert_eq!(create.text, r#"{"wrapped":{"note":"n"}}"#);
        assert_eq!(create.query, "a=api&c=api&tag=x+y&tag=z%26&zone=z1");
        let headers = ["x-a", "x-b", "x-c", "x-many"].map(|name| create.header(name));
        assert_eq!(headers, ["", "api create", "type", "1|2"]);
        let read = mock.only("GET /things/k");
        assert_eq!([read.header("x-a"), read.header("x-b"), &read.text], ["api", "api", ""]);
        assert_eq!(
            mock.only("PUT /forms").text,
            "deep%5Ba%5D=x%3Dy&deep%5Blist%5D%5B0%5D%5Bb%5D=true"
        );
        assert_eq!(mock.only("PUT /texts").text, "line\n");

        mock.behave(|request, _| match request.line().as_str() {
            "GET /texts/one" => Some(text(200, "changed")),
            "GET /things/k" => Some(reply(200, json!({"data": {"note": "n", "zone": "other"}}))),
            "GET /forms/one" => Some(reply(200, json!({"data": {"deep": {"a": "x"}}}))),
            _ => None,
        });
        workspace.config(&config("z2"));
        let plan = workspace.plan();
        assert_eq!(plan.action("t_thing.a"), "delete,create");
        assert_eq!(plan.change("t_thing.a")["before"]["zone"], "z1");
        assert_eq!(plan.change("t_text.a")["before"]["content"], "changed");
        workspace.destroy();
        assert_eq!(mock.seen("DELETE /things").len(), 0);
    });
}

#[test]
fn only_a_literal_null_sends_no_body() {
    against_mock("", &things("body = jsondecode(planned.note)"), |workspace, mock| {
        workspace
            .config(&cases("t_thing", &["a"], ""))
            .try_apply()
            .fails_with(&["body came out as null"]);
        assert_eq!(mock.lines(""), [""; 0]);
    });
}

#[test]
fn an_answer_that_contradicts_the_plan_is_a_warning_unless_the_object_has_moved() {
    against_mock("", &things("appears_within = \"0s\""), |workspace, mock| {
        mock.behave(|request, store| {
            let mut request = request.clone();
            request.text = request.text.replace("90s", "1m30s").replace("Mixed", "mixed");
            if request.path.starts_with("/forgiving") {
                request.path = request.path.to_lowercase();
            }
            Some(store.serve(&request))
        });
        let named = ["forgiving", "strict"];
        let config = cases("t_thing", &["respelled"], "note = \"90s\"")
            + &cases("t_named", &named, "key = \"Mixed\"");
        workspace.config(&config).try_apply().fails_with(&[
            "Warning: The API changed a value of t_thing",
            "custom_type = duration",
            "the object is at /strict/mixed, not at its planned path",
        ]);
        assert_eq!(stored(workspace, "t_thing", &["respelled"]), ["respelled"]);
        assert_eq!(workspace.state("t_thing.respelled")["note"], "90s");
        assert_eq!(stored(workspace, "t_named", &named), ["forgiving", "strict!"]);
        assert_eq!(
            named.map(|case| workspace.state(&format!("t_named.{case}"))["key"].clone()),
            ["Mixed", "mixed"]
        );
    });
}

#[test]
fn a_rename_with_an_empty_answer_or_none_is_followed_only_if_it_happened() {
    let keys = "appears_within = \"0s\"\nupdate {}\nupdate {\nmethod = \"POST\"\npath = \"/${self.case}/x/touch\"\nbody = null\nquery = { of = self.note }\n}";
    let types = things(keys).replace("/x/touch\"", "/${self.key}/touch\"");
    let types = &types[types.find("resource \"t_named\"").unwrap()..];
    let named = ["renames", "ignores", "drops", "fails"];
    against_mock("", types, |workspace, mock| {
        workspace.config(&cases("t_named", &named, "key = \"old\"")).apply();
        mock.behave(|request, store| {
            if ["PATCH /renames/old", "PATCH /drops/old"].contains(&request.line().as_str()) {
                store.serve(request);
            }
            (request.method != "GET").then(|| match case_of(request) {
                "drops" | "fails" => hang_up(),
                _ => text(204, ""),
            })
        });
        let renamed = workspace.config(&cases("t_named", &named, "key = \"new\"")).try_apply();
        renamed.fails_with(&["the object is at /ignores/old, not at its planned path"]);
        mock.only("POST /renames/new/touch");
        mock.only("POST /ignores/old/touch");
        assert_eq!(
            named.map(|case| workspace.state(&format!("t_named.{case}"))["key"].clone()),
            ["new", "old", "new", "old"]
        );
    });
}
