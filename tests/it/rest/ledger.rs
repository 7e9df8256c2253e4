//! Random manifests and lives, judged by what happened at the API. `ledger/` has the mock and its ledger.

use std::{collections::BTreeSet, path::Path, process::Command};

use serde_json::Value;

use crate::support::{Engine, Run, engines, fastest_terrashim, python, repository, setting, tool};

/// The breaches of `lives` lives, and the count of each outcome.
fn run(terrashim: &Path, engine: &Engine, first_seed: u64, lives: u64) -> (Vec<Value>, Value) {
    let mut command = Command::new(python());
    command.arg("-B").arg(repository().join("tests/it/rest/ledger/run.py"));
    command.args([terrashim, &engine.0]).args([first_seed, lives].map(|number| number.to_string()));
    let run = Run::of(&mut command).succeeds();
    let mut lines: Vec<Value> = run.stdout.lines().map(|line| line.parse().unwrap()).collect();
    let counts = lines.pop().unwrap()["counts"].take();
    (lines, counts)
}

/// Takes batches of lives on the engines in turn. Every second batch has a `probe`.
fn holds(batches: u64, lives: u64) {
    let (first_batch, engines) = (setting("TERRASHIM_TEST_SEED", 0), engines());
    let turns = engines.iter().cycle().flat_map(|e| [e, e]).skip(1);
    let all: Vec<_> = (first_batch..first_batch + batches).zip(turns).collect();
    // A batch often waits for a retry, so several run at once.
    std::thread::scope(|scope| {
        for share in all.chunks(5) {
            scope.spawn(move || {
                share.iter().for_each(|(batch, engine)| holds_in_batch(*batch, engine, lives));
            });
        }
    });
}

fn holds_in_batch(batch: u64, engine: &Engine, lives: u64) {
    let (breaches, counts) = run(&fastest_terrashim(), engine, batch * lives, lives);
    eprintln!("{lives} lives from {} on {}: {counts}", batch * lives, engine.0.display());
    assert!(breaches.is_empty(), "{}", serde_json::to_string_pretty(&breaches).unwrap());
    // To fail always would keep every promise too. A life ends early if its name is taken over.
    assert!(counts["whole lives"].as_u64().unwrap() >= lives * 4 / 5, "{counts}");
    for action in ["create", "update", "delete", "list"] {
        let [done, failed] =
            ["done", "failed"].map(|end| counts[format!("{action} {end}")].as_u64());
        assert!(done.zip(failed).is_some_and(|(done, failed)| done * 2 > failed), "{counts}");
    }
}

#[test]
fn the_six_promises_hold() {
    holds(2, 30);
}

#[test]
fn slow_the_six_promises_hold_for_5000_lives() {
    holds(20, 250);
}

/// A ledger that nothing fails proves nothing. `scripts/build-released` builds that release.
#[test]
fn slow_the_ledger_catches_a_release_that_believed_each_answer() {
    let (breaches, _) = run(&tool("terrashim-be10ef5"), &engines()[0], 120, 120);
    let promises: BTreeSet<_> = breaches.iter().filter_map(|one| one["promise"].as_u64()).collect();
    assert!(promises.is_superset(&(1..=6).collect()), "{promises:?}");
}
