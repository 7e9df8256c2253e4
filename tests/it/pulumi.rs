//! Providers under Pulumi itself, through its bridge. `scripts/build-pulumi` makes the programs.

use std::{env, fs, os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};

use crate::support::{Engine, Run, Workspace, python, repository};

const PLUGIN_VERSION: &str = "1.1.0";

/// A project that has the provider `name` of its workspace, and keeps its state in files.
struct Project {
    workspace: Workspace,
    /// `Pulumi.yaml` without its resources.
    head: String,
}

impl Project {
    fn new(workspace: Workspace, name: &str) -> Project {
        let programs = repository().join(".tools/pulumi");
        let folders = [programs.as_path(), Path::new(python()).parent().unwrap()];
        let path = format!(
            "{}:{}",
            env::join_paths(folders).unwrap().display(),
            env::var("PATH").unwrap()
        );
        workspace.env("PATH", &path).env("PULUMI_CONFIG_PASSPHRASE", "made-up");
        workspace.env("PULUMI_HOME", workspace.path("home").to_str().unwrap());
        workspace.env("PULUMI_BACKEND_URL", &format!("file://{}", workspace.path("").display()));
        for switch in [
            "SKIP_UPDATE_CHECK",
            "SKIP_CONFIRMATIONS",
            "DISABLE_AUTOMATIC_PLUGIN_ACQUISITION",
            "DISABLE_REGISTRY_RESOLVE",
        ] {
            workspace.env(&format!("PULUMI_{switch}"), "true");
        }
        // `package add` downloads a plugin that is not installed, whatever those say.
        let installed = format!("home/plugins/resource-terraform-provider-v{PLUGIN_VERSION}");
        let program = "pulumi-resource-terraform-provider";
        assert!(programs.join(program).exists(), "run scripts/build-pulumi");
        fs::create_dir_all(workspace.path(&installed)).unwrap();
        symlink(programs.join(program), workspace.path(&installed).join(program)).unwrap();
        workspace.env("PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES", ".*=file:///no-downloads");
        workspace.write("Pulumi.yaml", "name: test\nruntime: yaml\n");
        let mut project = Project { workspace, head: String::new() };
        let plugin = project.workspace.path(&format!("plugins/{name}/terraform-provider-{name}"));
        let bridge = format!("terraform-provider@{PLUGIN_VERSION}");
        project.run(&["package", "add", &bridge, plugin.to_str().unwrap()]).succeeds();
        project.run(&["stack", "init", "test"]).succeeds();
        project.head = project.workspace.read("Pulumi.yaml");
        project
    }

    fn run(&self, arguments: &[&str]) -> Run {
        let mut pulumi = self.workspace.program(repository().join(".tools/pulumi/pulumi"));
        Run::of(pulumi.env_remove("TF_DISABLE_PLUGIN_TLS").args(arguments).arg("--non-interactive"))
    }

    fn declare(&self, resources: Value) -> &Self {
        self.workspace.write("Pulumi.yaml", &format!("{}resources: {resources}\n", self.head));
        self
    }

    fn up(&self) -> Run {
        self.run(&["up", "--skip-preview"])
    }

    #[track_caller]
    fn assert_empty_preview(&self) {
        self.run(&["preview", "--expect-no-changes", "--diff"]).succeeds();
    }

    /// What the stack has stored of the resource `name`.
    fn stored(&self, name: &str) -> Value {
        let exported = self.run(&["stack", "export"]).succeeds().stdout;
        let stack: Value = serde_json::from_str(&exported).unwrap();
        let mut resources = stack["deployment"]["resources"].as_array().unwrap().iter();
        let ending = format!("::{name}");
        resources.find(|found| found["urn"].as_str().unwrap().ends_with(&ending)).unwrap().clone()
    }
}

#[test]
fn slow_the_ipam_example_lives_its_whole_life() {
    let workspace = Workspace::new(Engine::tofu())
        .with_manifest("example.com/acme/ipam", &repository().join("examples/ipam"));
    let manifest = workspace.read("plugins/ipam/provider.hcl");
    let manifest = manifest.replacen("{\n", "{\n  integers_as_strings = true\n", 1);
    workspace.write("plugins/ipam/provider.hcl", &manifest);
    let project = Project::new(workspace, "ipam");
    let sql = |statement: &str| {
        let script = "import sqlite3, sys\nwith sqlite3.connect('ipam.db') as db: print(db.execute(sys.argv[1]).fetchall())";
        let mut python = project.workspace.program(python());
        Run::of(python.args(["-c", script, statement])).succeeds().text()
    };
    let pool = |name: &str| {
        let largest = u64::MAX.to_string();
        let properties =
            json!({"name": name, "network": "10.0.0.0", "routeDistinguisher": largest});
        json!({"office": {"type": "ipam:Pool", "properties": properties}})
    };

    project.declare(pool("office")).run(&["preview"]).succeeds().says(&["2 to create"]);
    project.up().succeeds().says(&["2 created"]);
    assert!(sql("SELECT route_distinguisher FROM pool").contains(&u64::MAX.to_string()));
    project.assert_empty_preview();

    project.declare(pool("lab")).up().succeeds().says(&["1 updated"]);
    assert_eq!(sql("SELECT name FROM pool"), "[('lab',)]");

    sql("UPDATE pool SET name = 'edited'");
    project.run(&["refresh", "--skip-preview"]).succeeds().says(&["1 updated"]);
    let stored = project.stored("office");
    assert_eq!(stored["outputs"]["name"], "edited");
    assert_eq!(stored["outputs"]["routeDistinguisher"], u64::MAX.to_string());

    project.run(&["state", "delete", stored["urn"].as_str().unwrap()]).succeeds();
    let mut imported = pool("edited");
    imported["office"]["options"] = json!({"import": stored["id"]});
    project.declare(imported).up().succeeds().says(&["1 imported"]);
    project.assert_empty_preview();

    project.run(&["destroy", "--skip-preview"]).succeeds().says(&["2 deleted"]);
    assert_eq!(sql("SELECT name FROM pool"), "[]");
}

#[test]
fn slow_blocks_floats_and_large_ids_are_right() {
    const ID: u64 = 1234567890123456791;
    let blocks: String = ["list", "set", "map", "group"]
        .map(|nesting| {
            let inner = "attribute \"text\" {\ntype = string\noptional = true\n}";
            format!("block \"{nesting}\" {{\nnesting = {nesting:?}\n{inner}\n}}\n")
        })
        .concat();
    let thing = format!(
        "resource \"t_thing\" {{\nid = int64\nattribute \"ratio\" {{ type = float64 }}\n{blocks}}}"
    );
    let resources = json!({"one": {"type": "t:Thing", "properties": {"ratio": 0.1}}});
    let project = |declarations: &str, id: u64| {
        let workspace = Workspace::scripted(Engine::tofu(), declarations);
        workspace
            .behave(&format!("create = lambda p: {{'state': {{**p['planned'], 'id': {id}}}}}"));
        let project = Project::new(workspace, "t");
        project.declare(resources.clone());
        project
    };

    let exact = project(&format!("provider: integers_as_strings = true\n{thing}"), ID);
    exact.up().succeeds();
    exact.assert_empty_preview();
    exact.run(&["refresh", "--skip-preview", "--expect-no-changes"]).succeeds();
    exact.run(&["destroy", "--skip-preview"]).succeeds();
    let deleted = &exact.workspace.calls("delete")[0]["prior"];
    assert_eq!((&deleted["id"], &deleted["ratio"]), (&json!(ID), &json!(0.1)));

    let rounding = project(&thing, ID);
    let failed = rounding.up().says(&[&ID.to_string(), "integers_as_strings = true"]);
    assert_ne!(failed.code, Some(0));
    let unclaimed = fs::read_to_string(rounding.workspace.path("terrashim-unclaimed.jsonl"));
    assert!(unclaimed.unwrap().contains(&format!("\"id\":{ID}")));
}
