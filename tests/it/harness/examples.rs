//! The examples, against the recordings in `tests/recordings` and under `terrashim test`.

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Stdio},
    sync::LazyLock,
};

use terrashim::harness::Replay;

use super::{Bench, calls};
use crate::support::{Engine, executable, repository, tool};

static LOCAL: LazyLock<PathBuf> = LazyLock::new(|| executable("terraform-provider-local"));

fn recording(name: &str) -> String {
    repository().join(format!("tests/recordings/{name}.jsonl")).display().to_string()
}

#[test]
fn ipam_replays_as_both_engines_ran_it() {
    let bench = Bench::new(repository().join("examples/ipam"));
    bench.run("replay", &[&recording("ipam-tofu")]).succeeds().never_says(&["did not delete"]);
    // The same database gives other IDs now, and small ones, which must still reach `pool_id`.
    bench.run("replay", &[&recording("ipam-terraform"), "--ignore", "id"]).succeeds();
    let mismatch = "ApplyResourceChange of ipam_pool: id recorded: 1 live: 3";
    bench
        .run("replay", &[&recording("ipam-tofu")])
        .fails_with(&[mismatch])
        .never_says(&["did not delete"]);
}

#[test]
fn local_replays_as_both_engines_ran_it_and_as_the_go_original_answered() {
    for name in ["local-tofu", "local-terraform", "hashicorp-local-terraform"] {
        let folder = tempfile::tempdir().unwrap();
        let replay = Replay::new(recording(name)).provider(&*LOCAL).current_dir(folder.path());
        let text = std::fs::read_to_string(recording(name)).unwrap();
        assert_eq!(text.contains("\"protocol\":5"), name.starts_with("hashicorp"));
        assert_eq!(replay.run().unwrap().calls, text.matches("\"call\":").count());
        assert_eq!(folder.path().join("out").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn ipam_and_local_pass_their_conformance_runs() {
    let ipam = Bench::new(repository().join("examples/ipam"));
    let run = ipam.run("test", &["--seed", "2", "--cases", "10"]).succeeds();
    assert_eq!(
        run.stdout,
        "ipam_address: 10 cases passed, 0 discarded\nipam_pool: 10 cases passed, 0 discarded\n"
    );

    let pins = repository().join("examples/local/pins.hcl");
    let run = Bench::new(LOCAL.clone())
        .run("test", &["--seed", "2", "--cases", "10", "--pins", pins.to_str().unwrap()]);
    run.succeeds().says(&["local_file: 10 cases passed", "local_sensitive_file: 10 cases passed"]);
}

/// A process that ends with the test, however the test ends.
struct Service(Child);

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn full_tickets_replays_as_both_engines_ran_it_and_passes_its_conformance_run() {
    let (example, bench) = (repository().join("examples/tickets"), Bench::new(".".into()));
    bench.workspace.env("TICKETS_AUTHORIZATION", "Bearer made-up").env("PORT", "0");
    let mut node = bench.workspace.program(tool("node"));
    let mut service =
        Service(node.arg(example.join("handler.mjs")).stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(service.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let manifest = std::fs::read_to_string(example.join("provider.hcl")).unwrap();
    assert!(manifest.contains("http://127.0.0.1:8080/"));
    bench.workspace.write("provider.hcl", &manifest.replace("http://127.0.0.1:8080/", &url));
    std::fs::copy(example.join("pins.hcl"), bench.workspace.path("pins.hcl")).unwrap();

    // The service counts on from one replay to the next, as it did between the recordings.
    for name in ["tickets-tofu", "tickets-terraform"] {
        bench.run("replay", &[&recording(name)]).succeeds().never_says(&["did not delete"]);
    }
    let run = bench.run("test", &["--seed", "2", "--cases", "10"]).succeeds();
    assert_eq!(run.stdout, "tickets_ticket: 10 cases passed, 0 discarded\n");
}

#[test]
fn full_go_providers_replay_their_own_recordings() {
    let null = Bench::new(tool("terraform-provider-null"));
    null.run("replay", &[&recording("hashicorp-null-tofu"), "--ignore", "id"]).succeeds();
    null.run("replay", &[&recording("hashicorp-null-tofu")]).fails_with(&["of null_resource: id"]);
    // The passwords are placeholders, and the seeded integer is compared.
    let random = Bench::new(tool("terraform-provider-random"));
    random
        .run("replay", &[&recording("hashicorp-random-tofu"), "--ignore", "random_pet.id"])
        .succeeds();
}

#[test]
fn full_a_provider_on_the_old_sdk_is_recorded_and_replayed() {
    let bench = Bench::with(Engine::terraform(), tool("terraform-provider-random-sdk"));
    bench.workspace.write("providers.tf", "").config(
        r#"
        resource "random_password" "one" { length = 16 }
        resource "random_id" "two" {
          byte_length = 8
          keepers     = { password = random_password.one.result }
        }"#,
    );
    let recorded = bench
        .record(&["--source", "hashicorp/random"], "apply; cp terraform.tfstate applied; destroy");
    let state: serde_json::Value = serde_json::from_str(&bench.workspace.read("applied")).unwrap();
    let password = &state["resources"][0]["instances"][0]["attributes"]["keepers"]["password"];
    assert!(password.is_string() && !recorded.contains(&password.to_string()));
    assert_eq!(calls(&recorded, "ApplyResourceChange")[0]["reply"]["legacy_type_system"], true);

    let random =
        ["id", "hex", "dec", "b64_std", "b64_url"].map(|name| format!("--ignore=random_id.{name}"));
    bench.replay(&random.each_ref().map(String::as_str)).succeeds().never_says(&["did not delete"]);
}
