//! The measurements over gRPC, with no engine.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use bytes::Bytes;
use prost::Message;
use tempfile::TempDir;
use terrashim::__bench::wire::{self, configure_provider, get_provider_schema};

use crate::{
    Programs,
    plugin::Plugin,
    report::{Report, Unit, median},
    workloads::{APPLY, Meaning, PLAN, Update, VALIDATE, block_type},
};

const WIDE: [(&str, &str); 1] = [("BENCH_WIDE", "1")];
const LARGE_STRING_BYTES: usize = 50_000_000;
const LAUNCHES: usize = 21;
const TURNS: usize = 25;
const ROUNDS_IN_A_TURN: u32 = 200;

impl Programs {
    /// The twin, and then the Go peer.
    fn both(&self) -> [PathBuf; 2] {
        ["terraform-provider-bench", "peer"].map(|name| self.built.join(name))
    }

    /// The twin's schema as a manifest provider, whose handler is `handler.py`.
    fn as_manifest(&self, variables: &[(&str, &str)]) -> (TempDir, PathBuf) {
        let stdout =
            |command: &mut Command| String::from_utf8(command.output().unwrap().stdout).unwrap();
        let described =
            stdout(Command::new(&self.both()[0]).arg("describe").envs(variables.iter().copied()));
        let python =
            stdout(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]));
        let command =
            serde_json::json!([python.trim(), concat!(env!("CARGO_MANIFEST_DIR"), "/handler.py")]);
        let opening = "provider \"bench\" {";
        let manifest = described.replacen(
            opening,
            &format!("{opening}\nhandler {{ command = {command} }}"),
            1,
        );
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("provider.hcl"), manifest).unwrap();
        let plugin = folder.path().join("terraform-provider-bench");
        std::os::unix::fs::symlink(self.built.join("terrashim"), &plugin).unwrap();
        (folder, plugin)
    }
}

async fn configured(program: &Path) -> Plugin {
    let plugin = Plugin::launch(program, &[], true).await;
    let empty_object = Some(wire::DynamicValue::from(vec![0x80]));
    let request = configure_provider::Request { config: empty_object, ..Default::default() };
    plugin.call("/tfplugin6.Provider/ConfigureProvider", &request.encode_to_vec().into()).await;
    plugin
}

/// The provider's CPU seconds and the wall seconds for one round of `calls`, over `rounds`.
async fn cost(plugin: &Plugin, calls: &[(&str, &Bytes)], rounds: u32) -> (f64, f64) {
    let (before, started) = (plugin.cpu(), Instant::now());
    for _ in 0..rounds {
        for (path, request) in calls {
            plugin.call(path, request).await;
        }
    }
    let wall = started.elapsed().as_secs_f64();
    ((plugin.cpu() - before) / f64::from(rounds), wall / f64::from(rounds))
}

fn assert_same(meanings: &[Meaning]) {
    assert!(
        meanings.iter().all(|meaning| *meaning == meanings[0]),
        "the replies differ: {meanings:?}"
    );
}

/// A provider that has answered the small update once.
struct Side {
    plugin: Plugin,
    at_rest: f64,
    plan: Bytes,
    apply: Bytes,
}

/// For each plugin and its calls, the median CPU seconds of one round of them.
///
/// They take turns, so that a busy moment of the machine falls on all alike.
async fn in_turns<const N: usize>(sides: [(&Plugin, Vec<(&str, &Bytes)>); N]) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..TURNS {
        for ((plugin, calls), samples) in sides.iter().zip(&mut samples) {
            samples.push(cost(plugin, calls, ROUNDS_IN_A_TURN).await.0);
        }
    }
    samples.map(median)
}

pub async fn small(programs: &Programs, report: &mut Report) {
    let mut meanings = Vec::new();
    let mut side = async |program: &Path| {
        let plugin = configured(program).await;
        let at_rest = plugin.peak_memory();
        let requests = Update::small().encode(&plugin);
        let (apply, meaning) = requests.run(&plugin).await;
        meanings.push(meaning);
        Side { plugin, at_rest, plan: requests.plan, apply }
    };
    let ([twin, peer], (_folder, manifest)) = (programs.both(), programs.as_manifest(&[]));
    let (ours, go, python) = (side(&twin).await, side(&peer).await, side(&manifest).await);
    assert_same(&meanings);

    let both =
        [&ours, &go].map(|side| (&side.plugin, vec![(PLAN, &side.plan), (APPLY, &side.apply)]));
    let both = in_turns(both).await;
    let work = "plan and apply, 20 attributes: CPU a call";
    report.against_go(work, Unit::Seconds, both[0] / 2.0, both[1] / 2.0, 25.0);
    report.against_go("memory at rest", Unit::Bytes, ours.at_rest, go.at_rest, 2.5);
    let after = [&ours, &go].map(|side| side.plugin.peak_memory());
    report.against_go("memory after 10,000 calls", Unit::Bytes, after[0], after[1], 3.0);

    let apply =
        in_turns([&python, &go].map(|side| (&side.plugin, vec![(APPLY, &side.apply)]))).await;
    let work = "apply through Python: CPU, handler included";
    report.against_go(work, Unit::Seconds, apply[0], apply[1], 1.0);

    let calls = [(PLAN, &ours.plan), ("/tfplugin6.Provider/GetFunctions", &Bytes::new())];
    let [plan, empty] = in_turns(calls.map(|call| (&ours.plugin, vec![call]))).await;
    let work = "a small plan against an empty call: CPU";
    report.at_most(work, Unit::Seconds, plan, empty, 2.0);
    for side in [ours, go, python] {
        side.plugin.shut_down().await;
    }
}

/// The seconds that `paths` take in the twin and in the peer, each over its number of `rounds`.
async fn compare(
    programs: &Programs,
    update: &Update,
    paths: &[&str],
    rounds: [u32; 2],
) -> [f64; 2] {
    let (mut meanings, mut times) = (Vec::new(), [0.0; 2]);
    for (side, program) in programs.both().iter().enumerate() {
        let plugin = configured(program).await;
        let requests = update.encode(&plugin);
        let (apply, meaning) = requests.run(&plugin).await;
        let calls = [(VALIDATE, &requests.validate), (PLAN, &requests.plan), (APPLY, &apply)];
        let calls: Vec<_> = calls.into_iter().filter(|call| paths.contains(&call.0)).collect();
        let (cpu, wall) = cost(&plugin, &calls, rounds[side]).await;
        // The peer's collector runs on a second core. The smaller figure doesn't hold that against it.
        times[side] = if side == 0 { cpu.max(wall) } else { cpu.min(wall) };
        meanings.push(meaning);
        plugin.shut_down().await;
    }
    assert_same(&meanings);
    times
}

pub async fn set(programs: &Programs, report: &mut Report) {
    let [ours, go] =
        compare(programs, &Update::rules("bench_set", 1000), &[VALIDATE, PLAN], [100, 1]).await;
    report.against_go("validate and plan, a set of 1,000 blocks", Unit::Seconds, ours, go, 1000.0);
}

pub async fn map(programs: &Programs, report: &mut Report) {
    let [ours, go] =
        compare(programs, &Update::map(10_000), &[VALIDATE, PLAN, APPLY], [50, 5]).await;
    report.against_go("validate, plan and apply, a map of 10,000", Unit::Seconds, ours, go, 20.0);
}

/// How long small plans take on a connection that is also planning a set of 100,000.
pub async fn beside(programs: &Programs, report: &mut Report) {
    let plugin = configured(&programs.both()[0]).await;
    let small = Update::small().encode(&plugin).plan;
    let large = Update::rules("bench_set", 100_000).encode(&plugin).plan;
    let mut waits = Vec::new();
    let small_plans = async {
        loop {
            let started = Instant::now();
            plugin.call(PLAN, &small).await;
            waits.push(started.elapsed().as_secs_f64());
        }
    };
    let large_plan = [(PLAN, &large)];
    let (_, large_wall) = tokio::select! {
        cost = cost(&plugin, &large_plan, 5) => cost,
        never = small_plans => never,
    };
    let longest = waits.iter().copied().fold(0.0, f64::max);
    let work = "a small plan beside one of 100,000 blocks";
    report.note(&format!("{work}: median wait"), median(waits), "the large one", large_wall);
    report.note(&format!("{work}: longest wait"), longest, "the large one", large_wall);
    plugin.shut_down().await;
}

/// For each program, the median seconds from exec to the schema, the median peak memory, and the schema.
///
/// They take turns, so that a busy moment of the machine falls on all alike.
async fn starts<const N: usize>(
    programs: [&Path; N],
    variables: &[(&str, &str)],
    tls: bool,
) -> [(f64, f64, Bytes); N] {
    let mut samples = [const { (Vec::new(), Vec::new(), Bytes::new()) }; N];
    for _ in 0..LAUNCHES {
        for (program, (times, peaks, schema)) in programs.iter().zip(&mut samples) {
            let plugin = Plugin::launch(program, variables, tls).await;
            times.push(plugin.start_time.as_secs_f64());
            peaks.push(plugin.peak_memory());
            *schema = plugin.schema.clone();
            plugin.shut_down().await;
        }
    }
    samples.map(|(times, peaks, schema)| (median(times), median(peaks), schema))
}

pub async fn start(programs: &Programs, report: &mut Report) {
    let [twin, peer] = programs.both();
    for (tls, work) in [(true, "exec to schema, with TLS"), (false, "exec to schema, without TLS")]
    {
        let [ours, go] = starts([&twin, &peer], &[], tls).await;
        report.against_go(work, Unit::Seconds, ours.0, go.0, 3.0);
    }
}

pub async fn wide(programs: &Programs, report: &mut Report) {
    let ([twin, peer], (_folder, manifest)) = (programs.both(), programs.as_manifest(&WIDE));
    let [ours, go, parsed] = starts([&twin, &peer, &manifest], &WIDE, true).await;
    let types = |schema: &Bytes| {
        let schemas =
            get_provider_schema::Response::decode(schema.clone()).unwrap().resource_schemas;
        schemas
            .into_iter()
            .map(|(name, schema)| (name, block_type(&schema.block.unwrap())))
            .collect::<Vec<_>>()
    };
    assert!(types(&ours.2) == types(&go.2) && ours.2 == parsed.2, "the schemas differ");
    report.against_go("1,500 types: exec to schema, from Rust", Unit::Seconds, ours.0, go.0, 5.0);
    report.against_go("1,500 types: memory, from Rust", Unit::Bytes, ours.1, go.1, 4.0);
    report.against_go(
        "1,500 types: exec to schema, from a manifest",
        Unit::Seconds,
        parsed.0,
        go.0,
        1.0,
    );
}

/// What a validate, a plan and an apply cost: CPU the first time, CPU once warm, and peak memory.
async fn life_cost(programs: &Programs, update: &Update) -> [f64; 3] {
    let mut samples = [const { Vec::new() }; 3];
    let mut requests = None;
    for _ in 0..5 {
        let plugin = configured(&programs.both()[0]).await;
        let requests = requests.get_or_insert_with(|| update.encode(&plugin));
        let before = plugin.cpu();
        let apply = requests.run(&plugin).await.0;
        samples[0].push(plugin.cpu() - before);
        samples[2].push(plugin.peak_memory());
        let calls = [(VALIDATE, &requests.validate), (PLAN, &requests.plan), (APPLY, &apply)];
        samples[1].push(cost(&plugin, &calls, 2).await.0);
        plugin.shut_down().await;
    }
    samples.map(median)
}

pub async fn growth(programs: &Programs, report: &mut Report) {
    type Make = fn(usize) -> Update;
    type Size = (&'static str, usize);
    let counts = [("1,000", 1000), ("10,000", 10_000), ("100,000", 100_000)];
    let kinds: [(&str, Make, &[Size]); 4] = [
        ("a set", |count| Update::rules("bench_set", count), &counts),
        ("a keyed list", |count| Update::rules("bench_keyed", count), &counts),
        ("a map", Update::map, &counts),
        ("a string", Update::text, &[("5 MB", 5_000_000), ("50 MB", LARGE_STRING_BYTES)]),
    ];
    report.start_growth();
    let mut last_peak = 0.0;
    for (kind, make, sizes) in kinds {
        let mut smaller = None;
        for &(name, size) in sizes {
            let costs = life_cost(programs, &make(size)).await;
            report.growth(&format!("{kind} of {name}"), costs, smaller.replace(costs));
            last_peak = costs[2];
        }
    }
    println!("\n| work | terrashim | its size | ratio | target |\n| --- | --- | --- | --- | --- |");
    let (work, size) = ("a string of 50 MB: peak memory", LARGE_STRING_BYTES as f64);
    report.at_most(work, Unit::Bytes, last_peak, size, 5.0);
}
