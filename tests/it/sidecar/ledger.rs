//! A handler misbehaves at random while runs are interrupted, and its ledger is held against state.
//!
//! `TERRASHIM_TEST_SEED` and `TERRASHIM_TEST_ROUNDS` make the test fresh, or longer.

use std::{
    collections::{BTreeMap, BTreeSet},
    process::Command,
    thread,
};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{
    matrix::BackEnd,
    running::{Running, THING},
};
use crate::support::{Engine, Run, Workspace, engines, setting, wait_until};

/// How many things each round wants. Half of them are new.
const THINGS: u64 = 24;

/// How a round's apply ends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    ByItself,
    CtrlC,
    Killed,
}

#[derive(Clone)]
struct Stored {
    name: String,
    is_tainted: bool,
}

/// What the handler did, and what the user was told.
#[derive(Default)]
struct Audit {
    lines_read: usize,
    /// The name of each object that exists, by its ID.
    alive: BTreeMap<String, String>,
    /// The IDs of the objects that the user was told to look for.
    reported: BTreeSet<String>,
}

#[test]
fn what_a_handler_made_is_stored_or_reported_and_nothing_else_is_deleted() {
    let (seed, engines) = (setting("TERRASHIM_TEST_SEED", 1), engines());
    thread::scope(|scope| {
        for (index, back_end) in BackEnd::ALL.into_iter().enumerate() {
            let engine = engines[(seed as usize + index) % engines.len()].clone();
            let name = format!("{back_end:?}, seed {seed}, {}", engine.0.display());
            let run = move || run_rounds(engine, back_end, seed);
            thread::Builder::new().name(name).spawn_scoped(scope, run).unwrap();
        }
    });
}

fn run_rounds(engine: Engine, back_end: BackEnd, seed: u64) {
    let workspace = Workspace::scripted(engine, "");
    workspace.write("world/.keep", "").write("ledger", "");
    let timeouts = "timeouts = { create = \"2s\", delete = \"2s\" }\nattribute \"name\"";
    let schema = THING.replace("attribute \"name\"", timeouts);
    let _server = back_end.declare(&workspace, "ledger.py", &schema, "appears_within = \"1s\"");
    let (mut audit, mut rng) = (Audit::default(), fastrand::Rng::with_seed(seed));

    let endings = [Ending::ByItself, Ending::CtrlC, Ending::Killed].into_iter().cycle();
    for (round, ending) in (0..setting("TERRASHIM_TEST_ROUNDS", 4)).zip(endings) {
        let first = round * THINGS / 2;
        let wanted: Vec<String> = (first..first + THINGS).map(|n| format!("n{n}")).collect();
        workspace.write("mood", &format!("{seed}.{round}")).config(&format!(
            "resource \"t_thing\" \"all\" {{\nfor_each = toset({})\nname = each.key\n}}",
            json!(wanted)
        ));
        let before = stored(&workspace);
        let run = apply(&workspace, ending, audit.lines_read + rng.usize(1..8));
        audit.check(&workspace, &run, &before, &wanted);
    }
    assert!(audit.lines_read > THINGS as usize && !audit.reported.is_empty());

    workspace.write("mood", "");
    let before = stored(&workspace);
    audit.check(&workspace, &workspace.destroy(), &before, &[]);
    assert!(audit.alive.keys().all(|id| audit.reported.contains(id)), "{:?}", audit.alive);
}

/// Applies, and interrupts the engine once the ledger has `lines`.
fn apply(workspace: &Workspace, ending: Ending, lines: usize) -> Run {
    let engine = Running::start(&mut workspace.command(&["apply", "-auto-approve", "-json"]));
    if ending == Ending::ByItself {
        return engine.finish();
    }
    wait_until("the handler worked", || workspace.read("ledger").lines().count() >= lines);
    let plugins = Run::of(Command::new("pgrep").args(["-P", &engine.pid().to_string()])).stdout;
    if ending == Ending::CtrlC {
        engine.signal(Signal::SIGINT);
    } else {
        kill_between_writes(workspace, &engine);
    }
    for plugin in plugins.split_whitespace() {
        wait_until("the plugin ended", || matches!(status(plugin), None | Some('Z')));
    }
    engine.finish()
}

/// An engine that dies while it writes its state loses all of it, which no provider can help.
fn kill_between_writes(workspace: &Workspace, engine: &Running) {
    wait_until("the state was whole", || {
        engine.signal(Signal::SIGSTOP);
        wait_until("it stopped", || matches!(status(&engine.pid().to_string()), Some('T' | 'Z')));
        let is_whole = serde_json::from_str::<Value>(&workspace.read("terraform.tfstate")).is_ok();
        engine.signal(if is_whole { Signal::SIGKILL } else { Signal::SIGCONT });
        is_whole
    });
}

/// The letter by which `ps` tells how a process is, if there is such a process.
fn status(pid: &str) -> Option<char> {
    Run::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).stdout.trim().chars().next()
}

/// What state has, by ID.
fn stored(workspace: &Workspace) -> BTreeMap<String, Stored> {
    let state: Value =
        serde_json::from_str(&workspace.read_so_far("terraform.tfstate")).unwrap_or_default();
    let instances = state["resources"][0]["instances"].as_array().cloned().unwrap_or_default();
    let entry = |instance: &Value| {
        let name = instance["index_key"].as_str().unwrap().to_owned();
        let id = instance["attributes"]["id"].as_str().unwrap().to_owned();
        (id, Stored { name, is_tainted: instance["status"] == "tainted" })
    };
    let by_id: BTreeMap<_, _> = instances.iter().map(entry).collect();
    assert_eq!(by_id.len(), instances.len(), "two instances share an ID: {instances:#?}");
    by_id
}

impl Audit {
    /// Holds one run's part of the ledger against the state `before` it, and the state now.
    fn check(
        &mut self,
        workspace: &Workspace,
        run: &Run,
        before: &BTreeMap<String, Stored>,
        wanted: &[String],
    ) {
        let (ledger, now) = (workspace.read("ledger"), stored(workspace));
        let told = told_of(workspace, run);
        let mut made = BTreeSet::new();
        for line in ledger.lines().skip(self.lines_read) {
            self.lines_read += 1;
            let [deed, id, name] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            if deed == "made" {
                assert!(made.insert(name), "{name} was made twice");
                self.alive.insert(id.into(), name.into());
                if told.contains(name) || told.contains(id) {
                    self.reported.insert(id.into());
                }
            } else {
                assert_eq!(self.alive.remove(id).as_deref(), Some(name), "{line}");
                assert!(before[id].is_tainted || !wanted.contains(&before[id].name), "{line}");
            }
        }
        for (id, name) in &self.alive {
            match now.get(id) {
                Some(stored) => assert_eq!(&stored.name, name, "{id} is stored as another's"),
                None => assert!(self.reported.contains(id), "{name} is lost: {}", run.text()),
            }
        }
    }
}

/// The names in a run's errors that say that the object may exist, and the IDs or names in the
/// unclaimed file.
fn told_of(workspace: &Workspace, run: &Run) -> BTreeSet<String> {
    let parsed = |text: &str| text.lines().flat_map(serde_json::from_str).collect::<Vec<Value>>();
    let in_errors = parsed(&run.stdout).into_iter().filter_map(|event| {
        let error = &event["diagnostic"];
        let name = error["address"].as_str()?.split('"').nth(1)?.to_owned();
        error["detail"].as_str()?.contains("may exist").then_some(name)
    });
    let notes = parsed(&workspace.read_so_far("terrashim-unclaimed.jsonl"));
    _ = std::fs::remove_file(workspace.path("terrashim-unclaimed.jsonl"));
    let values = notes.iter().flat_map(|note| note["object"].as_object().unwrap().values());
    let in_file = values.map(|value| value.to_string().trim_matches('"').to_owned());
    in_errors.chain(in_file).collect()
}
