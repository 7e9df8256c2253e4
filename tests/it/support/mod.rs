//! A temporary folder in which a real engine runs against a provider, launched as a plugin.

pub mod generate;
pub mod servers;

use std::{
    cell::{Cell, RefCell},
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const TERRASHIM: &str = env!("CARGO_BIN_EXE_terrashim");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A number from the environment, by which a random test is made fresh or longer.
pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// For the longest tests: the release build that `scripts/test --slow` has made, or else the usual one.
pub fn fastest_terrashim() -> PathBuf {
    env::var_os("TERRASHIM_TEST_PLUGIN").map_or(TERRASHIM.into(), PathBuf::from)
}

/// A program that `scripts/tools` installs.
pub fn tool(name: &str) -> PathBuf {
    let path = repository().join(".tools/bin").join(name);
    assert!(path.exists(), "{name} is missing; run scripts/test --full");
    path
}

/// Cargo, less what it told the test of its package: ring would take that for a change, and rebuild.
fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    for (name, _) in env::vars_os() {
        let told = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
        if told.iter().any(|start| name.to_string_lossy().starts_with(start)) {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(folder);
    cargo
}

/// The target folder of every crate that a test builds outside the checkout.
pub fn outside() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside")
}

/// Cargo for such a crate in `folder`. It reuses the dependencies that the tests were built with.
pub fn cargo_in(folder: &Path) -> Command {
    let mut cargo = cargo(folder);
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    cargo.env("CARGO_TARGET_DIR", outside()).env("CARGO_BUILD_BUILD_DIR", shared);
    cargo
}

/// What cargo says, as JSON, when it builds the workspace's Rust providers and its driver.
static BUILT: LazyLock<String> = LazyLock::new(|| {
    // With the same packages and an example, the features are those that `cargo test` built with.
    let mut build = cargo(repository());
    build.args(["build", "--locked", "--workspace", "--message-format=json"]);
    build.args(["--bin", "terraform-provider-local", "--example", "terraform-provider-demo"]);
    build.args(["--bin", "bench-driver"]);
    Run::of(build.args((!cfg!(debug_assertions)).then_some("--release"))).succeeds().stdout
});

/// An executable of the workspace. Cargo tells a test only of its own package's binaries.
pub fn executable(name: &str) -> PathBuf {
    LazyLock::force(&BUILT);
    Path::new(TERRASHIM).with_file_name(name)
}

/// The crate's library, for the compiler to be given.
pub fn library() -> PathBuf {
    let mut messages = BUILT.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let is_library = |own: &Value| {
        own["filenames"].is_array()
            && own["target"]["name"] == "terrashim"
            && own["target"]["kind"][0] == "lib"
    };
    messages.find(is_library).unwrap()["filenames"][0].as_str().unwrap().into()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// The interpreter itself, since a version manager's shim is slow to start.
pub fn python() -> &'static str {
    static PYTHON: LazyLock<String> = LazyLock::new(|| {
        let found =
            Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
        String::from_utf8(found.expect("python3 is missing").stdout).unwrap().trim().into()
    });
    &PYTHON
}

#[derive(Clone, Debug)]
pub struct Engine(pub PathBuf);

impl Engine {
    pub fn tofu() -> Engine {
        Engine(tool("tofu"))
    }

    pub fn terraform() -> Engine {
        Engine(tool("terraform"))
    }

    pub fn is_tofu(&self) -> bool {
        self.0.file_name().unwrap().to_string_lossy().contains("tofu")
    }
}

/// The engines that `scripts/test` chose, or else those that it has installed. There is at least one.
pub fn engines() -> Vec<Engine> {
    let engines: Vec<PathBuf> = match env::var_os("TERRASHIM_TEST_ENGINES") {
        Some(chosen) => env::split_paths(&chosen).collect(),
        None => ["tofu", "terraform"].map(|name| repository().join(".tools/bin").join(name)).into(),
    };
    let engines: Vec<Engine> =
        engines.into_iter().filter(|path| path.exists()).map(Engine).collect();
    assert!(!engines.is_empty(), "there is no engine; run scripts/test");
    engines
}

/// For cases that don't depend on the engine: one engine, or under `scripts/test --slow` each.
pub fn any_engine() -> Vec<Engine> {
    let mut engines = engines();
    if env::var_os("TERRASHIM_TEST_SLOW").is_none() {
        engines.truncate(1);
    }
    engines
}

/// Runs `test` on each engine, with the provider `t`: `declarations` in front of the scripted handler.
pub fn on_each_engine(declarations: &str, test: impl Fn(&Workspace)) {
    on_engines(engines(), declarations, test);
}

/// As [`on_each_engine`], for cases that don't depend on the engine.
pub fn on_any_engine(declarations: &str, test: impl Fn(&Workspace)) {
    on_engines(any_engine(), declarations, test);
}

fn on_engines(engines: Vec<Engine>, declarations: &str, test: impl Fn(&Workspace)) {
    for engine in engines {
        eprintln!("on {}", engine.0.display());
        test(&Workspace::scripted(engine, declarations));
    }
}

pub struct Workspace {
    pub engine: Engine,
    folder: TempDir,
    /// Each provider's local name and address.
    providers: Vec<(String, String)>,
    variables: RefCell<Vec<(String, String)>>,
    /// Every configuration that it has had.
    configurations: RefCell<String>,
    uses_tls: Cell<bool>,
}

/// What a command did.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        command.stdin(Stdio::null()).output().unwrap().into()
    }

    /// Both streams as one line, since engines wrap their messages.
    pub fn text(&self) -> String {
        self.stdout
            .split_whitespace()
            .chain(self.stderr.split_whitespace())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn succeeds(self) -> Run {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Run {
        let text = self.text();
        for phrase in phrases {
            assert!(
                text.contains(phrase),
                "{phrase:?} is not in:\n{}\n{}",
                self.stdout,
                self.stderr
            );
        }
        self
    }

    #[track_caller]
    pub fn never_says(self, phrases: &[&str]) -> Run {
        let text = self.text();
        for phrase in phrases {
            assert!(!text.contains(phrase), "{phrase:?} is in:\n{}\n{}", self.stdout, self.stderr);
        }
        self
    }

    /// It failed with these words, and not because the engine caught the provider out.
    #[track_caller]
    pub fn fails_with(self, phrases: &[&str]) -> Run {
        assert_eq!(self.code, Some(1), "{}\n{}", self.stdout, self.stderr);
        self.says(phrases).never_says(&[
            "Provider produced",
            "Provider returned",
            "Plugin did not respond",
        ])
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Run {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Workspace {
    /// A folder with no provider yet.
    pub fn new(engine: Engine) -> Workspace {
        let folder = tempfile::tempdir().unwrap();
        let mut workspace = Workspace {
            engine,
            folder,
            providers: Vec::new(),
            variables: RefCell::default(),
            configurations: RefCell::default(),
            uses_tls: Cell::new(env::var_os("TERRASHIM_TEST_SLOW").is_some()),
        };
        fs::create_dir(workspace.path("tmp")).unwrap();
        workspace.declare_providers();
        workspace
    }

    /// A folder with the provider `t`, whose handler is `scripted.py`.
    ///
    /// Lines of `declarations` that start with `provider:` or `handler:` go inside those blocks.
    pub fn scripted(engine: Engine, declarations: &str) -> Workspace {
        let workspace =
            Workspace::new(engine).with_executable("example.com/test/t", Path::new(TERRASHIM));
        workspace.declare(declarations).behave("");
        workspace
    }

    /// Rewrites the manifest of the provider `t`.
    pub fn declare(&self, declarations: &str) -> &Self {
        let lines = || declarations.lines().map(str::trim_start);
        let inside = |block: &str| {
            lines().filter_map(|line| line.strip_prefix(block)).collect::<Vec<_>>().join("\n")
        };
        let rest: Vec<_> =
            lines().filter(|l| !l.starts_with("provider:") && !l.starts_with("handler:")).collect();
        let (mut handler, script) =
            (inside("handler:"), repository().join("tests/it/support/scripted.py"));
        if !handler.contains("command") && !handler.contains("url") {
            handler += &format!("\ncommand = {}", json!([python(), "-S", script]));
        }
        let manifest = format!(
            "provider \"t\" {{\nsource = \"example.com/test/t\"\nversion = \"0.1.0\"\nhandler {{\n{handler}\n}}\n{}\n}}\n{}\n",
            inside("provider:"),
            rest.join("\n")
        );
        self.write("plugins/t/provider.hcl", &manifest)
    }

    /// Sets the Python that steers the scripted handler, and forgets its calls so far.
    pub fn behave(&self, python: &str) -> &Self {
        let indent = python
            .lines()
            .find(|line| !line.trim().is_empty())
            .map_or(0, |l| l.len() - l.trim_start().len());
        let lines: Vec<_> = python.lines().map(|line| line.get(indent..).unwrap_or("")).collect();
        self.write("behaviour.py", &lines.join("\n")).write("calls.jsonl", "")
    }

    /// Adds a provider executable, or points one that is there at another.
    pub fn with_executable(mut self, source: &str, executable: &Path) -> Workspace {
        let name = source.rsplit('/').next().unwrap().to_owned();
        let plugin = self.path(&format!("plugins/{name}/terraform-provider-{name}"));
        fs::create_dir_all(plugin.parent().unwrap()).unwrap();
        _ = fs::remove_file(&plugin);
        std::os::unix::fs::symlink(executable, plugin).unwrap();
        self.providers.retain(|provider| provider.0 != name);
        self.providers.push((name, source.into()));
        self.declare_providers();
        self
    }

    /// Adds the provider whose manifest is in `folder`.
    pub fn with_manifest(self, source: &str, folder: &Path) -> Workspace {
        let workspace = self.with_executable(source, Path::new(TERRASHIM));
        let plugin = workspace.path("plugins").join(source.rsplit('/').next().unwrap());
        for file in
            fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|file| file.path().is_file())
        {
            fs::copy(file.path(), plugin.join(file.file_name())).unwrap();
        }
        workspace
    }

    fn declare_providers(&mut self) {
        let each = |line: &dyn Fn(&str, &str) -> String| -> String {
            self.providers.iter().map(|(name, source)| line(name, source)).collect()
        };
        let overrides = each(&|name, source| {
            format!("{source:?} = {}\n", json!(self.path("plugins").join(name)))
        });
        let required = each(&|name, source| format!("{name} = {{ source = {source:?} }}\n"));
        self.write(
            "cli.tfrc",
            &format!("provider_installation {{\ndev_overrides {{\n{overrides}}}\n}}\n"),
        );
        self.write(
            "providers.tf",
            &format!("terraform {{\nrequired_providers {{\n{required}}}\n}}\n"),
        );
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        if name.ends_with(".tf") {
            self.configurations.borrow_mut().push_str(content);
        }
        self
    }

    /// A file that must be there.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    /// A file that is being waited for: empty until it is there.
    pub fn read_so_far(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Has the engine launch plugins with TLS, as it does for users. Most tests spare that time.
    pub fn with_tls(&self) -> &Self {
        self.uses_tls.set(true);
        self
    }

    /// Sets `main.tf`.
    pub fn config(&self, hcl: &str) -> &Self {
        self.write("main.tf", hcl)
    }

    /// Sets a variable for later commands.
    pub fn env(&self, name: &str, value: &str) -> &Self {
        self.variables.borrow_mut().push((name.into(), value.into()));
        self
    }

    /// `program`, set up to run in the folder with no trace of the user's own engine settings.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars().filter(|(name, _)| name.starts_with("TF_")) {
            command.env_remove(name);
        }
        command
            .current_dir(self.folder.path())
            .env("TMPDIR", self.path("tmp"))
            .env("CHECKPOINT_DISABLE", "1");
        command
            .env("TF_CLI_CONFIG_FILE", self.path("cli.tfrc"))
            .env("TF_INPUT", "0")
            .env("TF_CLI_ARGS", "-no-color");
        if !self.uses_tls.get() {
            command.env("TF_DISABLE_PLUGIN_TLS", "1");
        }
        // An engine spends much of a short run collecting garbage.
        command.env("GOGC", "400").envs(self.variables.borrow().iter().cloned());
        command
    }

    /// The engine, with `arguments`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.engine.0);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn try_apply(&self) -> Run {
        self.run(&["apply", "-auto-approve"])
    }

    #[track_caller]
    pub fn apply(&self) -> Run {
        self.try_apply().succeeds()
    }

    #[track_caller]
    pub fn destroy(&self) -> Run {
        self.run(&["destroy", "-auto-approve"]).succeeds()
    }

    #[track_caller]
    pub fn assert_empty_plan(&self) -> Run {
        self.run(&["plan", "-detailed-exitcode"]).succeeds()
    }

    /// Plans into the file `plan`, and gives the plan as JSON.
    #[track_caller]
    pub fn plan(&self) -> Plan {
        self.run(&["plan", "-out=plan"]).succeeds();
        Plan(serde_json::from_str(&self.run(&["show", "-json", "plan"]).succeeds().stdout).unwrap())
    }

    /// The whole state file.
    #[track_caller]
    pub fn state_file(&self) -> Value {
        serde_json::from_str(&self.read("terraform.tfstate")).unwrap()
    }

    fn find_instance(&self, address: &str) -> Option<Value> {
        let (ty, name) = address.trim_start_matches("data.").split_once('.').unwrap();
        let mode = if address.starts_with("data.") { "data" } else { "managed" };
        // An engine that is killed early leaves no state, or an empty file.
        let state: Value = serde_json::from_str(&self.read_so_far("terraform.tfstate")).ok()?;
        let mut resources = state["resources"].as_array().into_iter().flatten();
        let found = resources.find(|r| r["type"] == ty && r["name"] == name && r["mode"] == mode);
        found?["instances"].get(0).cloned()
    }

    /// Whether state has `TYPE.NAME`, which a configuration must have declared at some time.
    #[track_caller]
    pub fn is_stored(&self, address: &str) -> bool {
        let (ty, name) = address.trim_start_matches("data.").split_once('.').unwrap();
        let is_declared = self.configurations.borrow().contains(&format!("{ty:?} {name:?}"));
        assert!(is_declared, "no configuration has declared {address}");
        self.find_instance(address).is_some()
    }

    /// The stored instance of `TYPE.NAME`, with its `attributes`, `status` and `private`.
    #[track_caller]
    pub fn instance(&self, address: &str) -> Value {
        let Some(instance) = self.find_instance(address) else { panic!("state lacks {address}") };
        instance
    }

    /// The stored attributes of `TYPE.NAME`.
    #[track_caller]
    pub fn state(&self, address: &str) -> Value {
        self.instance(address)["attributes"].clone()
    }

    pub fn output(&self, name: &str) -> Value {
        self.state_file()["outputs"][name]["value"].clone()
    }

    /// The parameters of each call to `method` that the scripted handler has had.
    pub fn calls(&self, method: &str) -> Vec<Value> {
        let calls = self.read("calls.jsonl");
        let requests = calls.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        requests
            .filter(|request| request["method"] == method)
            .map(|request| request["params"].clone())
            .collect()
    }
}

/// A plan as `show -json` prints it.
pub struct Plan(pub Value);

impl Plan {
    /// What is planned for `address`: `actions`, `before`, `after` and `after_unknown`.
    #[track_caller]
    pub fn change(&self, address: &str) -> &Value {
        let mut changes = self.0["resource_changes"].as_array().into_iter().flatten();
        &changes.find(|change| change["address"] == address).expect(address)["change"]
    }

    /// `create`, `update`, `no-op`, `delete`, or for a replacement `delete,create`.
    pub fn action(&self, address: &str) -> String {
        let actions = self.change(address)["actions"].as_array().into_iter().flatten();
        actions.filter_map(Value::as_str).collect::<Vec<_>>().join(",")
    }
}
