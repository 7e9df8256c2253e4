//! Programs that run beside a test: engines, sidecars and HTTP handlers.

use std::{
    fs::File,
    io::{Read, Write},
    net::TcpStream,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    thread,
};

use nix::{
    sys::signal::{Signal, kill, killpg},
    unistd::Pid,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Engine, Run, TERRASHIM, Workspace, engines, wait_until};

/// A resource whose handler names it after the provider's `tenant`.
pub const THING: &str = r#"
    provider: attribute "tenant" {
    provider:   type    = string
    provider:   default = "nobody"
    provider: }
    resource "t_thing" {
      attribute "name" { type = string }
      attribute "password" {
        type      = string
        sensitive = true
        optional  = true
      }
      attribute "id" {
        type     = string
        computed = true
        stable   = true
      }
    }"#;

/// For [`THING`]: a create whose name starts with `held` waits for the file `release`, and one
/// whose name starts with `obedient` waits to be cancelled.
pub const GATED: &str = r#"
    import os, subprocess, sys, time
    def create(params):
        name = params["planned"]["name"]
        state = {"id": params["provider"]["tenant"] + "/" + name}
        if name.startswith(("held", "obedient")):
            child = subprocess.Popen(["sleep", "600"])
            with open("pids", "a") as pids:
                pids.write(f"{os.getpid()} {child.pid} {os.getppid()}\n")
            notify("checkpoint", state=state)
        if name.startswith("obedient"):
            assert json.loads(sys.stdin.readline())["params"] == {"id": request["id"]}
            open("cancelled", "w").write(name)
            raise Failure("it was cancelled")
        while name.startswith("held") and not os.path.exists("release"):
            time.sleep(0.02)
        return {"state": state}
"#;

/// Runs `test` on all engines at once, since these tests mostly wait.
pub fn with_engines(test: impl Fn(Engine) + Sync) {
    thread::scope(|scope| {
        for engine in engines() {
            let name = engine.0.display().to_string();
            thread::Builder::new().name(name).spawn_scoped(scope, || test(engine)).unwrap();
        }
    });
}

/// Waits until `count` creates of [`GATED`] are waiting, and gives the terrashim that runs them.
pub fn wait_for_creates(workspace: &Workspace, count: usize) -> Pid {
    wait_until("the creates began", || workspace.read_so_far("pids").lines().count() >= count);
    Pid::from_raw(workspace.read("pids").split_whitespace().last().unwrap().parse().unwrap())
}

/// Waits for the end of every process in the file `pids`.
pub fn assert_no_process_is_left(workspace: &Workspace) {
    let pids = workspace.read("pids").split_whitespace().collect::<Vec<_>>().join(",");
    assert_ne!(pids, "");
    wait_until("the handlers ended", || {
        // ps fails when it finds nothing, so it is also asked for a process that surely runs.
        let own = std::process::id().to_string();
        let listed = Run::of(Command::new("ps").args(["-o", "stat=", "-p", &pids, "-p", &own]));
        let states = listed.succeeds().stdout;
        states.split_whitespace().filter(|state| !state.starts_with('Z')).count() == 1
    });
}

/// A program in a process group of its own, which is killed if the test ends first.
pub struct Running {
    child: Child,
    output: TempDir,
}

impl Running {
    pub fn start(command: &mut Command) -> Running {
        let output = tempfile::tempdir().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        command.stdin(Stdio::null()).stdout(file("stdout")).stderr(file("stderr"));
        Running { child: command.process_group(0).spawn().unwrap(), output }
    }

    pub fn apply(workspace: &Workspace) -> Running {
        Running::start(&mut workspace.command(&["apply", "-auto-approve"]))
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    fn so_far(&self, code: Option<i32>) -> Run {
        let read = |name| std::fs::read(self.output.path().join(name)).unwrap();
        let [stdout, stderr] =
            ["stdout", "stderr"].map(|n| String::from_utf8_lossy(&read(n)).into());
        Run { code, stdout, stderr }
    }

    pub fn first_line(&mut self) -> String {
        wait_until("it printed a line", || {
            assert_eq!(self.child.try_wait().unwrap(), None, "{:?}", self.so_far(None));
            self.so_far(None).stdout.contains('\n')
        });
        self.so_far(None).stdout.lines().next().unwrap().into()
    }

    #[track_caller]
    pub fn wait_for(&self, phrase: &str) -> Run {
        wait_until(&format!("it said {phrase:?}"), || self.so_far(None).text().contains(phrase));
        self.so_far(None)
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    /// Signals the whole group, as a terminal does.
    pub fn press_ctrl_c(&self) {
        killpg(self.pid(), Signal::SIGINT).unwrap();
    }

    pub fn finish(mut self) -> Run {
        wait_until("it exited", || self.child.try_wait().unwrap().is_some());
        let code = self.child.wait().unwrap().code();
        self.so_far(code)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = killpg(self.pid(), Signal::SIGKILL);
            _ = self.child.wait();
        }
    }
}

/// `terrashim serve` for a workspace's provider `t`.
pub struct Sidecar {
    pub process: Running,
    /// The value for `TF_REATTACH_PROVIDERS`.
    pub reattach: Value,
}

impl Sidecar {
    pub fn command(workspace: &Workspace, flags: &[&str]) -> Command {
        let mut command = workspace.program(TERRASHIM);
        command.args(["serve", "--provider", "plugins/t"]).args(flags);
        command
    }

    pub fn of(command: &mut Command) -> Sidecar {
        let mut process = Running::start(command);
        Sidecar { reattach: serde_json::from_str(&process.first_line()).unwrap(), process }
    }

    /// Serves on the socket `sock`, with metrics and every setting open, and attaches the workspace's engine.
    pub fn start(workspace: &Workspace) -> Sidecar {
        let flags = ["--listen", "unix:sock", "--metrics", "127.0.0.1:0", "--open", "*"];
        let sidecar = Sidecar::of(&mut Sidecar::command(workspace, &flags));
        sidecar.attach(workspace);
        sidecar
    }

    /// Makes the sidecar the only way for the workspace's engine to reach the provider.
    pub fn attach(&self, workspace: &Workspace) {
        let (source, _) = self.reattach.as_object().unwrap().iter().next().unwrap();
        let name = source.rsplit('/').next().unwrap();
        let required = format!(
            "terraform {{\nrequired_providers {{\n{name} = {{ source = {} }}\n}}\n}}",
            json!(source)
        );
        workspace.write("cli.tfrc", "").write("providers.tf", &required);
        workspace.env("TF_REATTACH_PROVIDERS", &self.reattach.to_string());
    }

    pub fn entry(&self) -> &Value {
        self.reattach.as_object().unwrap().values().next().unwrap()
    }

    /// The value of one series.
    pub fn metric(&self, series: &str) -> f64 {
        let log = self.process.wait_for("/metrics").stderr;
        let address = log.split("http://").nth(1).unwrap().split('/').next().unwrap();
        let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        let prefix = format!("terrashim_{series} ");
        let value = response.lines().find_map(|line| line.strip_prefix(&prefix));
        value.unwrap_or_else(|| panic!("{series} is not in {response}")).parse().unwrap()
    }

    pub fn stop(self) -> Run {
        self.process.signal(Signal::SIGTERM);
        self.process.finish().succeeds()
    }
}

/// A configuration with one `t_thing` for each name.
pub fn things(names: &[&str]) -> String {
    let thing = |name| {
        format!(
            "resource \"t_thing\" \"{name}\" {{\nname = \"{name}\"\npassword = \"hunter2-secret\"\n}}\n"
        )
    };
    names.iter().map(thing).collect()
}
