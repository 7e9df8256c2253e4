//! Compressed answers, forms, files, and secrets that an API quotes in its own way.

use std::{io::Write, time::Duration};

use flate2::{
    Compression,
    write::{GzEncoder, ZlibEncoder},
};
use serde_json::json;

use crate::{
    rest::{
        against_mock, case_of, cases,
        mock::{Mock, bytes, reply, text},
        stored, things,
    },
    support::on_any_engine,
};

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_compressed_answer_is_decoded_within_the_limit() {
    against_mock("", &things(""), |workspace, mock| {
        mock.behave(|request, _| {
            let object = br#"{"id": 7}"#;
            let mut deflated = ZlibEncoder::new(Vec::new(), Compression::fast());
            deflated.write_all(object).unwrap();
            let (coding, body) = match case_of(request) {
                "gzip" => ("GZIP", gzip(object)),
                "twice" => ("deflate, x-gzip", gzip(&deflated.finish().unwrap())),
                "mislabelled" => ("utf-8", object.into()),
                "damaged" => ("gzip", gzip(object)[..20].into()),
                "brotli" => ("br", object.into()),
                _ => ("gzip", gzip(&[b' '; 1 << 20]).repeat(300)),
            };
            Some(bytes(200, &body).header("Content-Encoding", coding))
        });
        let all = ["gzip", "twice", "mislabelled", "damaged", "brotli", "huge"];
        workspace.config(&cases("t_thing", &all, "")).try_apply().fails_with(&[
            "gzip can't be decoded",
            "br can't be decoded",
            "past the limit of 256 MiB",
        ]);
        assert_eq!(stored(workspace, "t_thing", &all), all[..3]);
        let agent = format!("terraform-provider-t/0.1.0 terrashim/{}", env!("CARGO_PKG_VERSION"));
        assert_eq!(mock.only("POST /gzip").header("user-agent"), agent);
    });
}

const LOGIN: &str = r#"
    attribute "login" {
      type         = string
      custom_type  = json
      handler_type = any
      sensitive    = true
    }"#;
const A_LOGIN: &str =
    r#"login = sensitive(jsonencode({ a = [{ pass = join("", ["c0r<rect", " 'horse'/é"]) }] }))"#;

#[test]
fn a_handler_may_compress_and_quote_a_part_of_a_json_secret() {
    let mock = Mock::start();
    mock.behave(|request, _| {
        let login = request.json()["params"]["planned"]["login"].as_str().unwrap().parse();
        let login: serde_json::Value = login.unwrap();
        let message = format!("refused {}", login["a"][0]["pass"]);
        let error = json!({"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": message}});
        Some(bytes(200, &gzip(error.to_string().as_bytes())).header("Content-Encoding", "gzip"))
    });
    let declarations = format!("handler: url = {:?}\nresource \"t_a\" {{\n{LOGIN}\n}}", mock.url);
    on_any_engine(&declarations.replace("handler_type = any", ""), |workspace| {
        workspace.config(&format!("resource \"t_a\" \"a\" {{\n{A_LOGIN}\n}}"));
        workspace.try_apply().fails_with(&["refused \"(sensitive)\""]);
    });
}

#[test]
fn a_string_of_a_json_secret_is_masked_however_the_api_escapes_it() {
    against_mock("", &things(LOGIN), |workspace, mock| {
        mock.behave(|_, _| {
            let spellings = [
                "c0r<rect 'horse'/é",
                r"c0r\u003crect \u0027horse'\/\u00e9",
                "c0r%3Crect+%27horse%27%2F%C3%A9",
                "c0r&lt;rect &#39;horse&#x27;/&#233;",
                r"c0r\u0026lt;rect%20'horse'/é",
            ];
            Some(text(422, &spellings.join(";")))
        });
        let masked = ["(sensitive)"; 5].join(";");
        workspace.config(&cases("t_thing", &["a"], A_LOGIN)).try_apply().fails_with(&[&masked]);
    });
}

#[test]
fn a_form_says_that_a_list_or_a_map_was_emptied() {
    let keys = r#"
        headers = { Content-Type = "application/x-www-form-urlencoded" }
        attribute "tags" { type = list(string) }
        attribute "rule" { type = object({ ports = set(number) }) }"#;
    against_mock("", &things(keys), |workspace, mock| {
        mock.behave(|request, _| {
            Some(match request.method.as_str() {
                "PATCH" => reply(200, json!({"id": 1, "tags": [], "rule": {"ports": []}})),
                _ => reply(200, json!({"id": 1, "tags": ["x"], "rule": {"ports": [1]}})),
            })
        });
        workspace
            .config(&cases("t_thing", &["a"], "tags = [\"x\"]\nrule = { ports = [1] }"))
            .apply();
        workspace.config(&cases("t_thing", &["a"], "tags = []\nrule = { ports = [] }")).apply();
        assert_eq!(mock.only("PATCH").text, "rule%5Bports%5D=&tags=");
        mock.forget();
        let new = cases("t_thing", &["b"], "tags = []\nrule = { ports = [1] }");
        workspace.config(&new).run(&["apply", "-auto-approve", "-target=t_thing.b"]).succeeds();
        assert_eq!(mock.only("POST").text, "rule%5Bports%5D=1");
    });
}

#[test]
fn files_are_sent_as_parts_or_as_the_whole_body() {
    let keys = r#"
        create {
          headers = { Content-Type = self.case == "raw" ? "image/png" : "multipart/form-data" }
          body = self.case == "raw" ? { base64 = planned.content } : {
            file   = { filename = "a\"\n.png", base64 = planned.content, content_type = "image/png" }
            absent = { filename = "b", base64 = null }
            notes  = [{ filename = "c.txt", content = "é" }, 7]
            meta   = { size = 1 }
          }
        }
        attribute "content" {
          type  = string
          field = null
        }"#;
    against_mock("", &things(keys), |workspace, mock| {
        mock.behave(|_, _| Some(reply(201, json!({"id": 1}))));
        let config = cases("t_thing", &["raw", "parts"], "content = \"iVBORw0KGgo=\"")
            + &cases("t_thing", &["bad"], "content = \"no base64\"");
        workspace.config(&config).try_apply().fails_with(&["POST /bad was not sent"]);
        assert_eq!(mock.only("POST /raw").bytes, b"\x89PNG\r\n\x1a\n");

        // Python's own parser is the judge.
        let parts = mock.only("POST /parts");
        let head = format!("Content-Type: {}\r\n\r\n", parts.header("content-type"));
        std::fs::write(workspace.path("body"), [head.as_bytes(), &parts.bytes].concat()).unwrap();
        let script = "import email\n\
            for p in email.message_from_bytes(open('body', 'rb').read()).get_payload():\n \
            print(p.get_param('name', header='content-disposition'), p.get_filename(), p['content-type'], p.get_payload(decode=True))";
        let parsed = crate::support::Run::of(
            workspace.program(crate::support::python()).args(["-c", script]),
        );
        assert_eq!(
            parsed.succeeds().stdout.lines().collect::<Vec<_>>(),
            [
                r"file a%22%0A.png image/png b'\x89PNG\r\n\x1a\n'",
                r#"meta None application/json b'{"size":1}'"#,
                r"notes c.txt application/octet-stream b'\xc3\xa9'",
                "notes None None b'7'",
            ]
        );
    });
}

#[test]
fn a_read_heeds_retry_after_and_one_past_the_deadline_fails_at_once() {
    let lookup =
        "data \"t_x\" {\npath = \"/${self.case}\"\nattribute \"case\" { type = string }\n}";
    against_mock("", &(things("") + "\n" + lookup), |workspace, mock| {
        mock.behave(|request, _| match (case_of(request), request.nth) {
            ("away", 0) => Some(text(503, "").header("Retry-After", "1.5")),
            ("away", _) => Some(reply(200, json!({"case": "away"}))),
            ("closed", _) => {
                Some(text(503, "").header("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"))
            }
            _ => Some(text(429, "").header("Retry-After", "86400")),
        });
        let data = |case: &str| format!("data \"t_x\" \"x\" {{ case = {case:?} }}\n");
        workspace.config(&(data("away") + &cases("t_thing", &["busy"], ""))).try_apply().fails_with(&[
            "POST /busy answered 429 Too Many Requests, and asks for a pause of 86400s, which ends past the deadline",
        ]).never_says(&["may exist"]);
        let away = mock.seen("GET /away");
        assert!(away.len() == 2 && away[1].at - away[0].at >= Duration::from_millis(1500));
        workspace
            .config(&data("closed"))
            .try_apply()
            .fails_with(&["GET /closed answered 503", "past the deadline"]);
        assert_eq!((mock.lines("busy").len(), mock.lines("closed").len()), (1, 1));
    });
}
