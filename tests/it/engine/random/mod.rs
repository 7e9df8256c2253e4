//! Random schemas and configuration changes through the real engines, which must reject nothing.
//!
//! `TERRASHIM_TEST_SEED` and `TERRASHIM_TEST_CASES` make this a fresh or a longer run, and
//! `scripts/lifecycles` a very long one. A run of one case shows its files when it fails.

mod habits;
mod lifecycle;
mod releases;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    ops::Range,
};

use self::lifecycle::Lifecycle;
use crate::support::{Engine, Workspace, engines, fastest_terrashim, setting};

/// The lifecycles that share one engine run. Fewer share less of its start, and more cost more
/// each, since an engine writes its whole state after each object.
const BATCH: u64 = 80;

#[test]
fn random_lifecycles_are_accepted_and_settle() {
    let first = setting("TERRASHIM_TEST_SEED", 0);
    let count = setting("TERRASHIM_TEST_CASES", BATCH);
    for engine in engines() {
        for start in (first..first + count).step_by(BATCH as usize) {
            Batch::new(&engine, start..(start + BATCH).min(first + count)).live();
        }
        println!("{count} lifecycles passed on {}", engine.0.display());
    }
}

struct Batch {
    workspace: Workspace,
    seeds: Range<u64>,
    lifecycles: Vec<Lifecycle>,
}

impl Batch {
    fn new(engine: &Engine, seeds: Range<u64>) -> Batch {
        let plugin = fastest_terrashim();
        let workspace =
            Workspace::new(engine.clone()).with_executable("example.com/test/t", &plugin);
        // An engine's threads spend a quarter of its time looking for work.
        workspace.env("GOMAXPROCS", "1");
        Batch { workspace, lifecycles: seeds.clone().map(Lifecycle::new).collect(), seeds }
    }

    /// Takes each lifecycle through create, a change and delete. One batch in five has both changes.
    fn live(mut self) {
        self.declare();
        self.configure(0, Lifecycle::change);
        self.run("the first apply", &["apply", "-auto-approve"]);
        match self.seeds.start / BATCH % 5 {
            0 => {
                self.assert_settled("the first apply");
                self.apply_a_saved_plan();
                self.change_the_schema();
            }
            1 | 3 => self.apply_a_saved_plan(),
            _ => self.change_the_schema(),
        }
        self.workspace.config("");
        self.run("the delete", &["apply", "-auto-approve", "-refresh=false"]);
        assert_eq!(self.remote_ids(), BTreeSet::new());
    }

    fn apply_a_saved_plan(&mut self) {
        let ids = self.ids();
        self.forget_those_to_import();
        self.configure(1, |life| {
            let import = life.import(&ids[&life.name]);
            if life.is_imported { life.change() + &import } else { life.change() }
        });
        self.run("the saved plan", &["plan", "-out=plan"]);
        self.run("the apply of the saved plan", &["apply", "plan"]);
        self.assert_settled("the saved plan");
    }

    fn change_the_schema(&mut self) {
        let ids = self.ids();
        self.lifecycles.iter_mut().for_each(Lifecycle::release);
        self.declare();
        self.configure(2, |life| if life.is_held { life.hold() } else { life.change() });
        self.run("the apply under the new schema", &["apply", "-auto-approve"]);
        let later = self.ids();
        for Lifecycle { name, .. } in self.lifecycles.iter().filter(|life| life.is_held) {
            assert_eq!(ids[name], later[name], "the new schema replaced {name}");
        }
        self.assert_settled("the new schema");
    }

    fn declare(&self) {
        let types: String = self.lifecycles.iter().map(Lifecycle::declare).collect();
        let schemas: BTreeMap<_, _> =
            self.lifecycles.iter().map(|life| (&life.name, (&life.fields, &life.keys))).collect();
        self.workspace
            .declare(&(types + habits::SETTING + "handler:processes = 1"))
            .write("schemas.json", &serde_json::to_string(&schemas).unwrap());
    }

    fn configure(&mut self, round: u32, configure: impl FnMut(&mut Lifecycle) -> String) {
        let resources: String = self.lifecycles.iter_mut().map(configure).collect();
        // It is updated in each round. Its replacement would be in a cycle with a deposed object.
        let late = format!(
            "resource \"terraform_data\" \"u\" {{ input = {:?} }}\n",
            " ".repeat(round as usize)
        );
        self.workspace
            .config(&(late + &resources))
            .behave(&format!("{}\nROUND = {round}", include_str!("remote.py")));
    }

    fn run(&self, step: &str, arguments: &[&str]) {
        // With -json the engine spends no time on drawing the plan.
        let (verb, rest) = arguments.split_at(1);
        let run = self.workspace.run(&[verb, &["-json", "-parallelism=40"], rest].concat());
        if run.code != Some(0) {
            let errors: Vec<_> =
                run.stdout.lines().filter(|l| l.contains(r#""@level":"error""#)).collect();
            let told = match run.code {
                Some(2) => self.workspace.run(&["plan"]).stdout,
                _ => errors.join("\n") + &run.stderr,
            };
            if self.lifecycles.len() == 1 {
                for file in ["plugins/t/provider.hcl", "main.tf", "terraform.tfstate"] {
                    println!(
                        "{}",
                        fs::read_to_string(self.workspace.path(file)).unwrap_or_default()
                    );
                }
            }
            let (seeds, engine) = (&self.seeds, self.workspace.engine.0.display());
            panic!("{step} of the seeds {seeds:?} on {engine}:\n{told}");
        }
        run.never_says(&["rounded", "lost a computed value"]);
    }

    /// The plan is empty, and the state has exactly the objects that exist.
    fn assert_settled(&self, step: &str) {
        self.run(&format!("the plan after {step}"), &["plan", "-detailed-exitcode"]);
        assert_eq!(
            BTreeSet::from_iter(self.ids().into_values()),
            self.remote_ids(),
            "after {step}"
        );
    }

    /// The ID in state, by type.
    fn ids(&self) -> BTreeMap<String, String> {
        let state = self.workspace.state_file();
        let resources = state["resources"].as_array().unwrap().iter();
        let ours = resources.filter(|r| r["mode"] == "managed" && r["name"] == "x");
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        ours.map(|r| (text(&r["type"]), text(&r["instances"][0]["attributes"]["id"]))).collect()
    }

    fn remote_ids(&self) -> BTreeSet<String> {
        let files = fs::read_dir(self.workspace.path("remote")).unwrap();
        files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
    }

    fn forget_those_to_import(&self) {
        let imported = self.lifecycles.iter().filter(|life| life.is_imported);
        let imported: BTreeSet<&str> = imported.map(|life| &*life.name).collect();
        let mut state = self.workspace.state_file();
        let resources = state["resources"].as_array_mut().unwrap();
        resources.retain(|resource| !imported.contains(resource["type"].as_str().unwrap()));
        self.workspace.write("terraform.tfstate", &state.to_string());
    }
}
