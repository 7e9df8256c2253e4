//! Managed resources with typed handlers, through real engines.

use std::fs;

use serde_json::{Value, json};

use super::{demo_executable, journal, on_any_engine, queue};
use crate::support::{Run, TERRASHIM, repository};

const NAME: &str = "name = \"jobs\"";

#[test]
fn a_queue_lives_changes_drifts_and_goes() {
    on_any_engine(|w| {
        // Both values must be known at plan time: one from the plan hook, one from the refinement.
        let known = "resource \"terraform_data\" \"n\" {\n\
            count = demo_queue.q.id != null && demo_queue.q.url == \"queue://jobs\" ? 1 : 0\n}\n";
        w.config(&(queue(&[NAME]) + known)).apply().says(&["2 added"]);
        let state = w.state("demo_queue.q");
        assert_eq!([&state["id"], &state["timeout"]], [&json!("q-jobs"), &json!(30)]);

        w.config(&queue(&[NAME, "timeout = 60"])).apply().says(&["1 changed"]);
        assert_eq!(journal(w), ["revision 2 changes [\"timeout\"]"]);

        w.write(
            "north/jobs",
            &w.read("north/jobs").replace("\"note\":null", "\"note\":\"edited\""),
        );
        w.apply().says(&["\"edited\" -> null"]);
        assert_eq!(journal(w), ["revision 3 changes [\"note\"]"]);

        w.config(&queue(&[NAME])).apply().says(&["60 -> 30 # forces replacement"]);
        assert_eq!(journal(w), ["delete q-jobs"]);

        fs::remove_file(w.path("north/jobs")).unwrap();
        w.apply().says(&["1 added", "0 destroyed"]);
        w.destroy();
        assert!(!w.path("north/jobs").exists());
    });
}

#[test]
fn validation_uses_widths_hooks_and_deprecations() {
    on_any_engine(|w| {
        w.config(
            r#"
            provider "demo" { region = "moon" }
            variable "later" { type = string }
            resource "demo_queue" "unknown" { name = var.later }
            "#,
        );
        w.run(&["validate"]).fails_with(&["The moon is closed"]).never_says(&["not known"]);
        w.config(
            r#"
            resource "demo_queue" "reserved" { name = "dead" }
            resource "demo_queue" "wide" {
              name    = "a"
              timeout = 70000
              comment = "old"
            }
            resource "demo_shapes" "s" {
              big   = 1
              mode  = "write"
            }
            "#,
        );
        w.run(&["validate"]).fails_with(&[
            "The name is reserved",
            "70000",
            "0 to 65535",
            "Use note",
            "For tests only",
            r#"use one of "read_only", "rw""#,
            "needs small too",
            "exactly one of policy, network",
        ]);
    });
}

#[test]
fn an_error_a_panic_and_a_timeout_leave_the_object_in_state() {
    on_any_engine(|w| {
        let config = r#"
            resource "demo_queue" "panic" {
              name = "panic"
              note = "panic"
            }
            resource "demo_queue" "fail" {
              name  = "fail"
              note  = "fail"
              token = join("-", ["hunter", "two"])
            }
            resource "demo_queue" "hang" {
              name = "hang"
              note = "hang"
              timeouts { create = "200ms" }
            }
            resource "demo_queue" "warn" {
              name = "warn"
              note = "warn"
            }
            "#;
        let run = w.config(config).run(&["apply", "-auto-approve", "-parallelism=1"]);
        run.fails_with(&["the queue is on fire", "Refused", "Gave up waiting", "Nearly full"])
            .never_says(&["hunter-two"]);
        for name in ["panic", "fail", "hang"] {
            let instance = w.instance(&format!("demo_queue.{name}"));
            assert_eq!(instance["status"], "tainted");
            assert_eq!(instance["attributes"]["id"], format!("q-{name}"));
        }
        assert_eq!(w.instance("demo_queue.warn")["status"], Value::Null);
        w.destroy();
        assert_eq!(fs::read_dir(w.path("north")).unwrap().count(), 0);
    });
}

#[test]
fn every_type_of_field_survives_the_round_trip() {
    let config = |rules: &str| {
        format!(
            r#"resource "demo_shapes" "s" {{
              big      = 18446744073709551615
              small    = -5
              ratio    = 0.1
              exact    = 0.1234567890123456789012345
              modes    = ["rw", "read_only"]
              type     = "abc"
              policy   = "{{ }}"
              scopes   = ["b", "a", "b"]
              serial   = "18446744073709551615"
              labels   = {{ "a.b" = "c" }}
              ports    = [443, 80]
              pair     = ["a", true]
              grid     = [[1], []]
              gaps     = ["a", null]
              anything = {{ list = tolist(["a"]), set = toset([1]), none = null }}
              point    = {{ x = 1.5 }}
              places   = {{ home = {{ x = 1, y = 2 }} }}
              rules    = {rules}
              stop {{ x = 3 }}
            }}"#
        )
    };
    on_any_engine(|w| {
        w.config(&config("[{ port = 80 }]")).apply();
        w.config(&config(r#"[{ port = 80 }, { port = 53, protocol = "udp" }]"#)).apply();
        w.assert_empty_plan();
        assert!(w.read("terraform.tfstate").contains("0.1234567890123456789012345"));
        let mut state = w.state("demo_shapes.s");
        state["exact"].take();
        let any_type =
            json!({"list": ["list", "string"], "none": "dynamic", "set": ["set", "number"]});
        let expected = json!({
            "big": u64::MAX, "small": -5, "ratio": 0.1, "exact": null, "mode": "read_only",
            "modes": ["read_only", "rw"], "type": "abc", "policy": "{ }", "network": null,
            "scopes": ["b", "a", "b"], "serial": "18446744073709551615", "labels": {"a.b": "c"},
            "ports": [80, 443], "pair": ["a", true], "grid": [[1], []], "gaps": ["a", null],
            "anything": {"type": ["object", any_type], "value": {"list": ["a"], "none": null, "set": [1]}},
            "point": {"x": 1.5, "y": null}, "places": {"home": {"x": 1, "y": 2}},
            "rules": [
                {"id": 1053, "port": 53, "protocol": "udp"}, {"id": 1080, "port": 80, "protocol": "tcp"},
            ],
            "stop": [{"x": 3, "y": null}], "origin": null, "limits": {"strict": true},
            "zone": "auto", "parent": null,
        });
        assert_eq!(state, expected);
    });
}

#[test]
fn a_run_time_schema_works_with_only_the_required_methods() {
    on_any_engine(|w| {
        w.config("resource \"demo_row\" \"r\" { city = \"a\" }").apply();
        assert_eq!(w.state("demo_row.r"), json!({"id": u64::MAX, "city": "a", "name": null}));
        w.config("resource \"demo_row\" \"r\" { city = \"b\" }");
        w.try_apply().fails_with(&["can't be updated in place", "changes city"]);
        assert_eq!(w.state("demo_row.r")["city"], "a");
    });
}

#[test]
fn the_derive_says_what_the_manifest_says() {
    let expected = repository().join("tests/it/typed/demo/provider.hcl");
    let described = Run::of(std::process::Command::new(demo_executable()).arg("describe"));
    assert_eq!(described.succeeds().stdout, fs::read_to_string(expected).unwrap());
}

#[test]
fn commands_work_on_the_executable() {
    on_any_engine(|w| {
        let terrashim = |command: &str, rest: &[&str]| {
            let mut program = w.program(TERRASHIM);
            Run::of(program.args([command, "--provider"]).arg(demo_executable()).args(rest))
                .succeeds()
        };
        terrashim("check", &[]);
        terrashim("schema", &[]).says(&["demo_queue", "A message queue."]);
        terrashim("docs", &["--out", "docs"]);
        assert!(w.read("docs/resources/queue.md").contains("Name, unique in the region."));
        w.config(&queue(&[NAME]));
        terrashim("run", &["--", w.engine.0.to_str().unwrap(), "apply", "-auto-approve"]);
        assert_eq!(w.state("demo_queue.q")["id"], "q-jobs");
    });
}
