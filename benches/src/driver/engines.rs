//! The measurements through real engines.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use nix::{
    sys::wait::{Id, WaitPidFlag, waitid},
    unistd::Pid,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Programs,
    plugin::{QUIET, cpu_of},
    report::{Report, Unit},
};

/// A folder in which an engine runs against one provider.
pub struct Workspace {
    engine: PathBuf,
    folder: TempDir,
}

/// One engine run: its wall seconds, and the CPU seconds of the engine alone.
pub struct Took {
    pub wall: f64,
    engine: f64,
}

impl Workspace {
    pub fn new(engine: PathBuf, source: &str, provider: &Path) -> Workspace {
        let workspace = Workspace { engine, folder: tempfile::tempdir().unwrap() };
        let (folder, name) = (workspace.folder.path(), source.rsplit('/').next().unwrap());
        std::os::unix::fs::symlink(provider, folder.join(format!("terraform-provider-{name}")))
            .unwrap();
        let overrides = format!(
            "provider_installation {{\ndev_overrides {{\n{source:?} = {}\n}}\n}}",
            json!(folder)
        );
        workspace.write("cli.tfrc", &overrides);
        workspace.write(
            "providers.tf",
            &format!(
                "terraform {{\nrequired_providers {{\n{name} = {{ source = {source:?} }}\n}}\n}}"
            ),
        );
        workspace
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::write(self.folder.path().join(name), content).unwrap();
    }

    pub fn run(&self, arguments: &[&str]) -> Took {
        let mut command = Command::new(&self.engine);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .stdout(Stdio::null())
            .env_remove("TF_LOG")
            .envs(QUIET);
        command
            .env("CHECKPOINT_DISABLE", "1")
            .env("TF_CLI_CONFIG_FILE", "cli.tfrc")
            .env("TF_LOG_PROVIDER_LOCAL", "off");
        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        // Until it is reaped, its own CPU time can be told from its providers'.
        waitid(
            Id::Pid(Pid::from_raw(child.id() as i32)),
            WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT,
        )
        .unwrap();
        let took = Took { wall: started.elapsed().as_secs_f64(), engine: cpu_of(child.id()) };
        assert!(child.wait().unwrap().success(), "{command:?} failed");
        took
    }

    pub fn apply(&self) -> Took {
        self.run(&["apply", "-auto-approve"])
    }

    pub fn plan_nothing(&self) -> Took {
        self.run(&["plan", "-detailed-exitcode"])
    }

    fn instances(&self) -> Vec<Value> {
        let state: Value = serde_json::from_slice(
            &fs::read(self.folder.path().join("terraform.tfstate")).unwrap(),
        )
        .unwrap();
        state["resources"][0]["instances"]
            .as_array()
            .unwrap()
            .iter()
            .map(|i| i["attributes"].clone())
            .collect()
    }
}

pub fn local_files(programs: &Programs, report: &mut Report) {
    let run = |folder: &Path| {
        let (engine, provider) =
            (programs.tools.join("tofu"), folder.join("terraform-provider-local"));
        let workspace = Workspace::new(engine, "example.com/hashicorp/local", &provider);
        let files = "resource \"local_file\" \"f\" {\ncount = 500\nfilename = \"out/${count.index}\"\ncontent = \"file ${count.index}\"\n}";
        workspace.write("main.tf", files);
        ([workspace.apply(), workspace.plan_nothing()], workspace.instances())
    };
    let (ours, go) = (run(&programs.built), run(&programs.tools));
    assert!(ours.1 == go.1, "the states differ");
    for (command, (ours, go)) in ["apply", "plan"].iter().zip(ours.0.iter().zip(&go.0)) {
        report.against_go(
            &format!("tofu {command}, 500 local_file: wall time"),
            Unit::Seconds,
            ours.wall,
            go.wall,
            1.0,
        );
        report.note(
            &format!("of which the engine's own CPU, in {command}"),
            ours.engine,
            "Go",
            go.engine,
        );
    }
}

pub fn keyed_list(programs: &Programs, report: &mut Report) {
    let rule = "name = \"rule-${n}\"\nport = n == 500 ? var.port : n";
    let variables = |port: u16| format!("variable \"port\" {{ default = {port} }}\n");
    let keyed = |port, order: &str| {
        format!(
            "{}resource \"bench_keyed\" \"x\" {{\nrule = [for n in {order} : {{\n{rule}\n}}]\n}}",
            variables(port)
        )
    };
    let blocks = "dynamic \"rule\" {\nfor_each = range(1000)\ncontent {\nname = \"rule-${rule.value}\"\nport = rule.value\n}\n}";
    for engine in ["tofu", "terraform"] {
        let workspace = |provider| {
            Workspace::new(
                programs.tools.join(engine),
                "example.com/bench/bench",
                &programs.built.join(provider),
            )
        };
        let (ours, go) = (workspace("terraform-provider-bench"), workspace("peer"));
        ours.write("main.tf", &keyed(500, "range(1000)"));
        go.write("main.tf", &format!("resource \"bench_set\" \"x\" {{\n{blocks}\n}}"));
        let work = format!("{engine} apply, 1,000 rules: keyed list against set");
        report.against_go(&work, Unit::Seconds, ours.apply().wall, go.apply().wall, 10.0);

        let serials = || {
            let rules = ours.instances().remove(0)["rule"].take();
            let pairs = rules
                .as_array()
                .unwrap()
                .iter()
                .map(|r| (r["name"].to_string(), r["serial"].to_string()));
            pairs.collect::<std::collections::BTreeMap<_, _>>()
        };
        let (before, shuffled) = (serials(), "[for n in range(1000) : n * 389 % 1000]");
        ours.write("main.tf", &keyed(500, shuffled));
        ours.plan_nothing();
        ours.write("main.tf", &keyed(1, shuffled));
        ours.apply();
        assert_eq!(serials(), before, "an edit changed a stable value");
    }
}
