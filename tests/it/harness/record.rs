//! Recordings that a real engine makes now, each replayed.

use std::{os::unix::process::CommandExt, process::Stdio};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use serde_json::json;

use super::{Bench, calls};
use crate::support::{Engine, Run, engines, wait_until};

#[test]
fn parallel_calls_and_aliases_replay_with_live_ids() {
    let config = r#"
        provider "lab" { fault = "check_parent" }
        provider "lab" {
          alias = "other"
          store = "other"
        }
        resource "lab_item" "parent" { name = "parent" }
        resource "lab_item" "child" {
          count     = 4
          name      = "child of ${lab_item.parent.id}"
          parent_id = lab_item.parent.id
          serial    = 9007199254740993
        }
        resource "lab_item" "elsewhere" {
          count    = 2
          provider = lab.other
          name     = "twin"
        }"#;
    for engine in engines() {
        let bench = Bench::lab(engine, config);
        let recording = bench.record(&[], "apply; destroy");
        assert_eq!(calls(&recording, "ApplyResourceChange").len(), 7 + 7);
        assert!(recording.contains(r#""serial":9007199254740993"#));
        assert!(recording.contains(r#""parent_id":{"$unknown":{"#));

        bench
            .replay(&["--ignore", "id"])
            .succeeds()
            .says(&["calls matched"])
            .never_says(&["did not delete"]);
        assert_eq!((bench.objects("store"), bench.objects("other")), (0, 0));
        // An ID that isn't ignored is a mismatch, but the replay still deletes its own objects.
        bench
            .replay(&[])
            .fails_with(&["ApplyResourceChange of lab_item: id", "--ignore 'lab_item.id'"]);
        assert_eq!((bench.objects("store"), bench.objects("other")), (0, 0));
    }
}

const SECRETS: &str = r#"
    provider "lab" {
      token = "the-real-token"
      fault = "check_token"
    }
    variable "password" { default = "hunter2 \"é\"" }
    ephemeral "lab_lease" "one" {}
    resource "lab_item" "early" { name = "copy of later-secret" }
    resource "lab_account" "one" {
      password = var.password
      code     = "424242"
      pin      = 987654
      vault    = { "vault-key" = "vault-value" }
      phrase   = "open sesame ${ephemeral.lab_lease.one.ticket}"
    }
    resource "lab_account" "two" {
      password   = "later-secret"
      vault      = { again = var.password }
      depends_on = [lab_item.early]
    }
    resource "lab_item" "escaped" { name = jsonencode({ inner = jsonencode([var.password]) }) }
    resource "lab_item" "digits" {
      name   = "pin 987654"
      serial = 424242
    }
    resource "lab_shapes" "keyed" {
      right    = "up"
      anything = { (var.password) = [{ "of later-secret" = true }] }
    }
    resource "lab_item" "user" { name = "uses ${lab_account.one.key}" }"#;

#[test]
fn secrets_become_placeholders_that_replay() {
    for engine in engines() {
        let bench = Bench::lab(engine, SECRETS);
        let recording = bench.record(&[], "apply; apply -var password=changed-secret");
        let secrets = [
            "the-real-token",
            "hunter2",
            "changed-secret",
            "later-secret",
            "424242",
            "987654",
            "vault-key",
            "vault-value",
            "sesame",
            "ticket-",
            "key-",
            "in-private-data",
        ];
        for secret in secrets {
            assert!(!recording.contains(secret), "{secret} is in:\n{recording}");
        }
        let states = calls(&recording, "ApplyResourceChange")
            .into_iter()
            .map(|call| call["reply"]["new_state"].clone());
        let one = states.clone().find(|state| state["pin"].is_number()).unwrap();
        let two = states
            .clone()
            .find(|state| state["password"].is_string() && state["pin"].is_null())
            .unwrap();
        assert_eq!(two["vault"].as_object().unwrap().values().next(), Some(&one["password"]));
        assert_eq!(one["url"], format!("db://admin:{}@host", one["password"].as_str().unwrap()));

        bench.replay(&["--ignore", "id"]).fails_with(&["the token is wrong"]);
        for variable in ["LAB_TOKEN", "TERRASHIM_SETTING_TOKEN"] {
            Run::of(
                bench
                    .command("replay", &["life.jsonl", "--ignore", "id"])
                    .env(variable, "the-real-token"),
            )
            .succeeds();
        }
    }
}

#[test]
fn a_value_derived_from_a_secret_needs_the_secret_kept() {
    let bench = Bench::lab_on_any_engine(
        "resource \"lab_account\" \"one\" {\npassword = \"made-up\"\nhashed = true\n}",
    );
    bench.record(&[], "apply");
    let replay = bench.replay(&["--ignore", "id"]);
    replay
        .fails_with(&[
            "lab_account: digest",
            "--keep-secrets",
            "did not delete them: lab_account {id = ",
        ])
        .never_says(&["key-"]);

    let recording = bench.record(&["--keep-secrets"], "rm terraform.tfstate; apply");
    assert!(recording.contains("made-up") && !recording.contains("in-private-data"));
    bench
        .replay(&["--ignore", "id"])
        .fails_with(&["lab_account: key recorded: (sensitive value)"])
        .never_says(&["key-"]);
    bench.replay(&["--ignore", "id", "--ignore", "lab_account.key"]).succeeds();
}

#[test]
fn an_object_that_the_replay_did_not_create_is_left_alone() {
    let bench = Bench::lab_on_any_engine(
        "variable \"name\" {}\nresource \"lab_item\" \"one\" { name = var.name }",
    );
    bench.record(&[], "apply -var name=before; cp -r store saved");
    bench.record(&[], "apply -var name=after; destroy -var name=after; cp saved/* store");

    bench.replay(&[]).fails_with(&["refused to update lab_item {id = ", "--allow-existing"]);
    let file = std::fs::read_dir(bench.workspace.path("store")).unwrap().next().unwrap().unwrap();
    assert!(std::fs::read_to_string(file.path()).unwrap().contains("before"));
    bench.replay(&["--allow-existing"]).succeeds();
    assert_eq!(bench.objects("store"), 0);
}

#[test]
fn an_import_finds_the_object_that_the_replay_created() {
    let bench = Bench::lab_on_any_engine(
        "resource \"lab_item\" \"one\" { name = \"a\" }\noutput \"id\" { value = tostring(lab_item.one.id) }",
    );
    let script = "apply; id=$(engine output -raw id); rm terraform.tfstate; engine import lab_item.one $id; destroy";
    assert_eq!(calls(&bench.record(&[], script), "ImportResourceState").len(), 1);
    bench.replay(&["--ignore", "id"]).succeeds().never_says(&["did not delete"]);
    assert_eq!(bench.objects("store"), 0);
}

#[test]
fn a_killed_recorder_leaves_a_recording_that_replays() {
    let bench = Bench::lab_on_any_engine("resource \"lab_item\" \"one\" { name = \"a\" }");
    let mut recorder = bench.recorder(&[], "apply");
    recorder.env("LAB_FAULT", "wait").process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
    let mut recorder = recorder.spawn().unwrap();
    wait_until("an object was made", || bench.objects("store") == 1);
    killpg(Pid::from_raw(recorder.id() as i32), Signal::SIGKILL).unwrap();
    recorder.wait().unwrap();
    bench.workspace.write("go", "");

    assert_eq!(calls(&bench.workspace.read("life.jsonl"), "PlanResourceChange").len(), 2);
    bench.replay(&[]).succeeds();
}

#[test]
fn the_command_s_status_is_passed_on_and_an_unused_provider_is_an_error() {
    let bench = Bench::new(super::lab());
    assert_eq!(Run::of(&mut bench.recorder(&[], "exit 7")).code, Some(7));
    Run::of(&mut bench.recorder(&[], "true"))
        .fails_with(&["never called the provider", "--source"]);
    bench
        .run("record", &["--out", "no/such/folder", "--", "true"])
        .fails_with(&["can't write no/such/folder"]);
}

#[test]
fn full_streams_are_recorded_event_by_event() {
    let config = r#"
        action "lab_ring" "bell" {
          config { times = 2 }
        }"#;
    let bench = Bench::lab(Engine::terraform(), config);
    bench.workspace.write(
        "all.tfquery.hcl",
        "list \"lab_item\" \"all\" {\nprovider = lab\ninclude_resource = true\n}",
    );
    let recording = bench.record(&[], "apply -invoke=action.lab_ring.bell; engine query");
    let rings = json!([{"progress": {"message": "ring 0"}}, {"progress": {"message": "ring 1"}}, {"completed": {}}]);
    assert_eq!(calls(&recording, "InvokeAction")[0]["replies"], rings);
    assert_eq!(
        calls(&recording, "ListResource")[0]["replies"][2]["resource_object"]["name"],
        "item 3"
    );

    bench.replay(&[]).succeeds();
    bench
        .replay(&["--setting", "fault=ring_more"])
        .fails_with(&["InvokeAction of action.lab_ring: number of replies recorded: 3 live: 4"]);
}
