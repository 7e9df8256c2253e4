//! Random schemas and configuration changes through the real engines, which must reject nothing.
//!
//! `TERRASHIM_TEST_SEED` and `TERRASHIM_TEST_CASES` make this a fresh or a longer run.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use super::containers::unknown;
use crate::{
    support::generate,
    support::{Run, Workspace, engines, setting},
};

/// The lifecycles that share one engine run.
const BATCH: u64 = 40;

#[test]
fn random_lifecycles_are_accepted_and_settle() {
    let (first, count) =
        (setting("TERRASHIM_TEST_SEED", 0), setting("TERRASHIM_TEST_CASES", BATCH));
    for engine in engines() {
        for start in (first..first + count).step_by(BATCH as usize) {
            let seeds = start..(start + BATCH).min(first + count);
            live(&Workspace::scripted(engine.clone(), ""), seeds.collect());
        }
        println!("{count} lifecycles passed on {}", engine.0.display());
    }
}

/// Takes one resource for each seed through create, two changes and destroy.
fn live(w: &Workspace, seeds: Vec<u64>) {
    let mut cases: Vec<_> = seeds
        .iter()
        .map(|&seed| (format!("t_{seed}"), Rng::with_seed(seed), Value::Null))
        .collect();
    let schemas: BTreeMap<_, _> =
        cases.iter_mut().map(|(name, rng, _)| (name.clone(), generate::schema(rng))).collect();
    let declare = |(name, fields): (&String, &Vec<_>)| {
        format!("resource {name:?} {{\n{}}}\n", generate::declare(fields))
    };
    w.declare(&(schemas.iter().map(declare).collect::<String>() + "handler:processes = 1"));
    w.write("schemas.json", &serde_json::to_string(&schemas).unwrap())
        .behave(include_str!("respell.py"));

    let accepted = |run: Run, step: &str| {
        let told = if run.code == Some(2) { &run.stdout } else { &run.stderr };
        assert_eq!(
            run.code,
            Some(0),
            "{step} of the seeds {seeds:?} on {}:\n{told}",
            w.engine.0.display()
        );
        run.never_says(&["rounded"]);
    };
    for round in 0..3 {
        let configure = |(name, rng, config): &mut (String, Rng, Value)| {
            *config = generate::configuration(rng, &schemas[name], config);
            let late = rng.bool();
            format!(
                "resource {name:?} \"x\" {{\n{}}}\n",
                generate::hcl(rng, &schemas[name], config, late)
            )
        };
        w.config(&(unknown("\"\"", round) + &cases.iter_mut().map(configure).collect::<String>()));
        accepted(w.try_apply(), &format!("apply {round}"));
        accepted(w.run(&["plan", "-detailed-exitcode"]), &format!("the plan after apply {round}"));
    }
    accepted(w.run(&["destroy", "-auto-approve", "-refresh=false"]), "destroy");
    assert_eq!(std::fs::read_dir(w.path("remote")).unwrap().count(), 0);
}
