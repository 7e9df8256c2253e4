//! Overlays, and `--suggest`.

use super::{Site, THING};
use crate::support::{Run, any_engine, engines};

const EMPTY_PLAN: [&str; 2] = ["plan", "-detailed-exitcode"];
const APPLY: [&str; 2] = ["apply", "-auto-approve"];

/// The overlay that a run of `--suggest` printed.
pub fn suggested(run: &Run) -> &str {
    let start = run.stderr.find("overlay \"").expect(&run.stderr);
    &run.stderr[start..=run.stderr.rfind('}').unwrap()]
}

#[test]
fn full_reordered_names_replace_a_certificate_request_only_without_the_suggested_rule() {
    let request = |names: &str| {
        format!(
            "resource \"tls_private_key\" \"one\" {{ algorithm = \"ED25519\" }}
             resource \"tls_cert_request\" \"one\" {{
               private_key_pem = tls_private_key.one.private_key_pem
               dns_names       = {names}
             }}"
        )
    };
    for engine in engines() {
        let site = Site::new(engine).with_real("tls", "4.3.0");
        site.config(&request(r#"["a.example.com", "b.example.com"]"#)).init();
        site.front(&APPLY).succeeds().never_says(&["terrashim:"]);

        site.config(&request(r#"["b.example.com", "a.example.com"]"#));
        let run = site
            .front_with(&["--suggest"], &["plan"])
            .succeeds()
            .says(&["tls_cert_request.one must be replaced"]);
        let expected = "overlay \"hashicorp/tls\" {\n  resource \"tls_cert_request\" {\n    \
            attribute \"dns_names\" {\n      custom_type = multiset\n    }\n  }\n}";
        assert_eq!(suggested(&run), expected);
        site.write("overlay.hcl", expected);
        let acted = "terrashim: 1 of 1 overlay rules acted: tls_cert_request.dns_names.";
        site.front(&EMPTY_PLAN).succeeds().says(&[acted]);

        site.config(&request(r#"["c.example.com", "a.example.com"]"#));
        site.front_with(&["--suggest"], &["plan"]).succeeds().says(&[
            "must be replaced",
            "0 of 1 overlay rules",
            "no habit explains",
        ]);
    }
}

const SERVER: &str = r#"
    resource "t_server" {
      attribute "note" { type = string }
      attribute "channel" { type = string }
      attribute "account" { type = string }
      attribute "labels" { type = map(string) }
      attribute "hosts" { type = list(object({ name = string })) }
      attribute "policy" {
        type      = string
        sensitive = true
        replace   = true
      }
      attribute "serial" {
        type     = string
        computed = true
      }
      block "rule" {
        nesting = "set"
        attribute "port" { type = number }
        attribute "protocol" { type = string }
        attribute "comment" { type = string }
      }
    }"#;

const RESPELLS_ON_READ: &str = r##"
    create = update = lambda p: {"state": {**p["planned"], "serial": "1"}}
    def read(p):
        old = p["prior"]
        return {"state": {
            **old,
            "channel": old["channel"].lstrip("#"),
            "account": old["account"].removesuffix("@hush"),
            "labels": {**old["labels"], "sys/zone": "a"},
            "hosts": [{"name": host["name"].upper()} for host in old["hosts"]],
            "policy": json.dumps(json.loads(old["policy"]), indent=2),
            "rule": [{**rule, "protocol": rule["protocol"].upper()} for rule in old["rule"]],
        }}"##;

const RULES: &str = r##"
    format = 1
    overlay "example.com/test/t" {
      versions = "~> 0.1"
      resource "t_server" {
        attribute "channel" { normalize = trimprefix(value, "#") }
        attribute "account" { normalize = split("@", value)[0] }
        attribute "labels" { ignore_added = ["sys/*"] }
        attribute "hosts.name" { custom_type = case_insensitive }
        attribute "policy" { custom_type = json }
        attribute "rule" { key = ["port"] }
        attribute "rule.protocol" { custom_type = case_insensitive }
      }
    }"##;

const CONFIG: &str = r##"
    resource "t_server" "one" {
      note    = "first"
      channel = "#hush-hush"
      account = sensitive("me@hush")
      labels  = { team = "a" }
      hosts   = [{ name = "web" }, { name = "db" }]
      policy  = "{\"key\":\"hunter2\"}"
      rule {
        port     = 80
        protocol = "tcp"
        comment  = "first"
      }
      rule {
        port     = 53
        protocol = "udp"
        comment  = "names"
      }
    }"##;

#[test]
fn every_key_rewrites_reads_and_configurations_and_a_real_change_still_shows() {
    for engine in engines() {
        let site = Site::new(engine).with_scripted(SERVER);
        site.behave(RESPELLS_ON_READ).config(CONFIG).init();
        site.front(&APPLY).succeeds();

        let run = site.front_with(&["--suggest"], &["plan"]).succeeds().says(&["must be replaced"]);
        let advice = suggested(&run).split_whitespace().collect::<Vec<_>>().join(" ");
        for rule in [
            "attribute \"channel\" { normalize = trimprefix(value, \"#\") }",
            "attribute \"account\" { normalize = trimsuffix(value, \"…\") }",
            "attribute \"hosts.name\" { custom_type = case_insensitive }",
            "attribute \"policy\" { custom_type = json }",
        ] {
            assert!(advice.contains(rule), "{advice}");
        }
        // Anyone may have added the label, and the other attributes have no diff.
        assert_eq!(advice.matches("attribute").count(), 5, "{advice}");
        assert!(!advice.contains("ignore_added"), "{advice}");
        assert!(!run.stderr.contains("hunter2") && !run.stderr.contains("hush"), "{}", run.stderr);

        site.write("rules.hcl", &format!("\u{feff}{}", RULES.replace('\n', "\r\n")));
        let flags = ["--overlay", "rules.hcl"];
        site.front_with(&flags, &EMPTY_PLAN).succeeds().says(&["6 of 7 overlay rules acted"]);

        // Respellings beside real changes: one at the top, and one inside an element of the set.
        let respelled = CONFIG.replace("\"first\"", "\"second\"").replace("#hush", "hush");
        let respelled = respelled
            .replace("\"web\"", "\"Web\"")
            .replace("\"tcp\"", "\"Tcp\"")
            .replace("{\\\"key", "{ \\\"key");
        site.config(&respelled).env("TERRASHIM_OVERLAY", "rules.hcl");
        site.front(&APPLY).succeeds().says(&["0 added, 1 changed, 0 destroyed"]);
        let (sent, state) = (site.calls("update").remove(0), site.state("t_server.one"));
        for object in [&sent["planned"], &state] {
            assert_eq!([&object["note"], &object["channel"]], ["second", "#hush-hush"]);
            assert_eq!(
                [&object["hosts"][0]["name"], &object["policy"]],
                ["web", "{\"key\":\"hunter2\"}"]
            );
            let web =
                object["rule"].as_array().unwrap().iter().find(|rule| rule["port"] == 80).unwrap();
            assert_eq!([&web["protocol"], &web["comment"]], ["tcp", "second"]);
        }

        // An engine takes a value with a plain type only whole.
        site.config(&respelled.replace("\"db\"", "\"cache\"")).front(&APPLY).succeeds();
        assert_eq!(
            site.state("t_server.one")["hosts"],
            serde_json::json!([{"name": "Web"}, {"name": "cache"}])
        );
    }
}

#[test]
fn a_reordered_list_of_nested_attributes_plans_nothing_and_survives_another_change() {
    let schema = r#"
        resource "t_acl" {
          attribute "note" { type = string }
          attribute "rules" {
            nesting = "list"
            attribute "name" { type = string }
            attribute "port" {
              type     = number
              optional = true
            }
            attribute "etag" {
              type     = string
              computed = true
            }
          }
        }"#;
    let overlay = r#"
        overlay "test/t" {
          resource "t_acl" {
            attribute "rules" { custom_type = multiset }
            attribute "rules.name" { custom_type = case_insensitive }
          }
        }"#;
    let config = |note: &str, rules: &str| {
        format!("resource \"t_acl\" \"one\" {{\nnote = \"{note}\"\nrules = [{rules}]\n}}")
    };
    let reordered = r#"{ name = "B" }, { name = "a", port = 1 }"#;
    for engine in engines() {
        let site = Site::new(engine).with_scripted(schema);
        site.behave(
            "create = update = lambda p: {'state': {'rules':
                [{**rule, 'etag': rule['name'].lower()} for rule in p['planned']['rules']]}}",
        );
        site.write("overlay.hcl", overlay);
        site.config(&config("first", r#"{ name = "a", port = 1 }, { name = "b" }"#)).init();
        site.front(&APPLY).succeeds();
        site.config(&config("first", reordered)).front(&EMPTY_PLAN).succeeds();

        site.config(&config("second", reordered)).front(&APPLY).succeeds();
        let rules = serde_json::json!([
            {"name": "B", "port": null, "etag": "b"},
            {"name": "a", "port": 1, "etag": "a"},
        ]);
        assert_eq!(site.state("t_acl.one")["rules"], rules);
        site.front(&EMPTY_PLAN).succeeds();
    }
}

#[test]
fn an_import_keeps_all_that_the_remote_has() {
    let tagged =
        "resource \"t_tagged\" {\nid = string\nattribute \"tags\" { type = map(string) }\n}";
    for engine in any_engine() {
        let site = Site::new(engine).with_scripted(tagged);
        site.behave("read = lambda p: {'state': {'tags': {'team': 'a'}}}");
        site.write("overlay.hcl", "overlay \"test/t\" {\nresource \"t_tagged\" {\nattribute \"tags\" { ignore_added = true }\n}\n}");
        site.config("resource \"t_tagged\" \"one\" { tags = { team = \"a\" } }").init();
        site.front(&["import", "t_tagged.one", "7"]).succeeds();
        assert_eq!(site.state("t_tagged.one")["tags"]["team"], "a");

        site.behave("read = lambda p: {'state': {'tags': {'team': 'a', 'zone': 'b'}}}");
        site.front(&["refresh"]).succeeds().says(&["1 of 1 overlay rules acted"]);
        assert_eq!(site.state("t_tagged.one")["tags"], serde_json::json!({"team": "a"}));
        site.behave("").front(&["destroy", "-auto-approve"]).succeeds().says(&["1 destroyed"]);
    }
}

#[test]
fn a_wrong_overlay_is_refused_at_its_line_before_the_engine_starts() {
    for engine in any_engine() {
        let site = Site::new(engine).with_scripted(&format!("{THING}{SERVER}"));
        site.init();
        let in_server =
            |rule: &str| format!("overlay \"test/t\" {{\nresource \"t_server\" {{\n{rule}\n}}\n}}");
        let rule = |path: &str, key: &str| in_server(&format!("attribute \"{path}\" {{ {key} }}"));
        let json = "attribute \"note\" { custom_type = json }";
        for (overlay, line, remedy) in [
            ("\noverlay 'test/t' {}".into(), 2, "straight double quotes"),
            ("format = 2".into(), 1, "reads only format 1"),
            ("overlays \"test/t\" {}".into(), 1, "did you mean overlay?"),
            ("overlay \"t\" {}".into(), 1, "write it like \"hashicorp/aws\""),
            ("overlay \"tset/t\" {}".into(), 1, "did you mean test/t?"),
            (
                "overlay \"test/t\" {\nversions = \"new\"\n}".into(),
                2,
                "is not a version constraint",
            ),
            ("overlay \"test/t\" {\nversions = \">= 1\"\n}".into(), 2, "is at 0.1.0"),
            (
                "overlay \"test/t\" {\nresource \"t_sever\" {}\n}".into(),
                2,
                "did you mean t_server?",
            ),
            (rule("rule.protocl", "custom_type = json"), 3, "did you mean protocol?"),
            (rule("note.inner", "custom_type = json"), 3, "end the path there"),
            (rule("note", ""), 3, "add one of custom_type, normalize"),
            (rule("note", "replace = true"), 3, "takes no key replace"),
            (rule("note", "custom_type = jsn"), 3, "did you mean json?"),
            (rule("note", "custom_type = multiset"), 3, "a multiset is a list"),
            (rule("note", "normalize = lower(valu)"), 3, "did you mean value?"),
            (rule("rule", "key = [\"prt\"]"), 3, "did you mean port?"),
            (in_server(&format!("{json}\n{json}")), 4, "merge the two"),
        ] {
            site.write("overlay.hcl", &overlay);
            let run = site.front(&["plan"]).fails_with(&[&format!("overlay.hcl:{line}:"), remedy]);
            assert_eq!(run.stdout, "");
        }
        site.front_with(&["--overlay", "none.hcl"], &["plan"]).fails_with(&["can't read none.hcl"]);
        // Overlays from the environment serve many folders, which need not have each provider.
        site.write("shared.hcl", "overlay \"hashicorp/aws\" {}")
            .env("TERRASHIM_OVERLAY", "shared.hcl");
        site.front(&["validate"]).succeeds();
    }
}

const ANY_CASE: &str = r#"
    overlay "test/t" {
      resource "t_thing" {
        attribute "name" { custom_type = case_insensitive }
      }
    }"#;

const ENCRYPTED_PLANS: &str = r#"
    key_provider "pbkdf2" "test" {
      passphrase = "a made-up passphrase"
      iterations = 200000
    }
    method "aes_gcm" "test" { keys = key_provider.pbkdf2.test }
    plan { method = method.aes_gcm.test }"#;

#[test]
fn a_saved_plan_is_applied_only_with_the_overlays_that_made_it() {
    for engine in engines() {
        let site = Site::new(engine).with_scripted(THING);
        site.config("resource \"t_thing\" \"one\" { name = \"Web\" }").init();
        site.write("same.hcl", &format!("# A comment.\r\n{}", ANY_CASE.replace('\n', "\r\n")));
        site.write("other.hcl", &ANY_CASE.replace("case_insensitive", "json"));
        site.write("rules.hcl", ANY_CASE);
        let with = |file, arguments: &[&str]| site.front_with(&["--overlay", file], arguments);

        site.run(&["plan", "-out=plain"]).succeeds();
        with("rules.hcl", &["apply", "plain"]).fails_with(&["was made with no overlay"]);
        with("rules.hcl", &["plan", "-out", "saved"]).succeeds();
        with("other.hcl", &["apply", "saved"]).fails_with(&["was made with other overlays"]);
        site.front(&["apply", "saved"]).fails_with(&["this apply has none"]);
        assert!(site.calls("create").is_empty());
        with("same.hcl", &["apply", "saved"]).succeeds().says(&["1 added"]);

        if site.engine.is_tofu() {
            site.env("TF_ENCRYPTION", ENCRYPTED_PLANS);
            with("rules.hcl", &["plan", "-destroy", "-out=sealed"]).succeeds();
            assert!(site.read("sealed").contains("encrypted_data"));
            site.front(&["apply", "sealed"]).fails_with(&["this apply has none"]);
            with("rules.hcl", &["apply", "sealed"]).succeeds().says(&["1 destroyed"]);
        }
    }
}

#[test]
fn the_engines_own_tests_get_the_overlays() {
    for engine in engines() {
        let site = Site::new(engine).with_scripted(THING);
        site.behave("read = lambda p: {'state': {'name': p['prior']['name'].lower()}}");
        site.write("overlay.hcl", ANY_CASE).write("a.tftest.hcl", "run \"one\" {}\nrun \"two\" {}");
        site.config("resource \"t_thing\" \"one\" { name = \"Web\" }").init();
        site.front(&["test"]).succeeds().says(&["2 passed", "1 of 1 overlay rules acted"]);
        assert_eq!([site.calls("create").len(), site.calls("update").len()], [1, 0]);
    }
}
