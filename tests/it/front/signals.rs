//! Interrupts, kills, crashes and logs.

use std::{
    fs::File,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use nix::{
    sys::signal::{Signal, kill, killpg},
    unistd::Pid,
};

use super::{Site, THING};
use crate::support::{Run, engines, wait_until};

/// Its create waits for the `cancel` that a stop brings, and then for the file `go`.
const CREATES_WHEN_TOLD: &str = r#"
    import os, sys, time
    def create(p):
        with open("heard", "w") as heard:
            heard.write(sys.stdin.readline())
        while not os.path.exists("go"):
            time.sleep(0.02)
        return echo(p)"#;

/// Starts an apply of the thing `name` as a terminal would, and waits until its create runs.
fn start_create(site: &Site, name: &str) -> (Child, Pid) {
    _ = std::fs::remove_file(site.path("go"));
    site.write("heard", "");
    site.behave(CREATES_WHEN_TOLD).write(
        &format!("{name}.tf"),
        &format!("resource \"t_thing\" \"{name}\" {{ name = \"{name}\" }}"),
    );
    let output = File::create(site.path("output")).unwrap();
    let mut command =
        site.front_command(&[], &["apply", "-auto-approve", &format!("-target=t_thing.{name}")]);
    command
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(output.try_clone().unwrap())
        .stderr(output);
    let child = command.spawn().unwrap();
    wait_until("the create began", || site.read("calls.jsonl").contains("\"create\""));
    let id = Pid::from_raw(child.id() as i32);
    (child, id)
}

/// A process that nobody has reaped yet does not count.
fn is_running(id: &str) -> bool {
    let listed =
        Run::of(Command::new("ps").args(["-A", "-o", "pid=", "-o", "stat="])).succeeds().stdout;
    listed
        .lines()
        .filter_map(|line| line.trim().split_once(' '))
        .any(|(pid, state)| pid == id && !state.trim().starts_with('Z'))
}

#[test]
fn ctrl_c_reaches_the_engine_and_no_object_is_lost_in_silence() {
    for engine in engines() {
        let site = Site::new(engine).with_scripted(THING);
        site.init();
        let wait_for_stop =
            || wait_until("the stop came", || site.read("heard").contains("\"cancel\""));

        let (mut front, group) = start_create(&site, "once");
        killpg(group, Signal::SIGINT).unwrap();
        wait_for_stop();
        site.write("go", "");
        assert_eq!(front.wait().unwrap().code(), Some(1));
        assert_eq!(site.state("t_thing.once")["name"], "once");

        let (mut front, group) = start_create(&site, "twice");
        killpg(group, Signal::SIGINT).unwrap();
        wait_for_stop();
        killpg(group, Signal::SIGINT).unwrap();
        wait_until("the front waited", || site.read("output").contains("Waiting for the provider"));
        site.write("go", "");
        assert_eq!(front.wait().unwrap().code(), Some(1));
        assert!(!site.is_stored("t_thing.twice"));
        let output = site.read("output");
        assert!(
            output.contains("t_thing {name = \"twice\"} was created after the engine left"),
            "{output}"
        );
        assert!(!site.starts("t").iter().any(|id| is_running(id)));
    }
}

#[test]
fn full_a_killed_front_leaves_no_provider() {
    for engine in engines() {
        // A Go provider would never notice by itself.
        let site = Site::new(engine).with_scripted(THING).with_real("random", "3.9.0");
        site.config("resource \"random_pet\" \"one\" {}").init();
        let mut command = site.front_command(&[], &["apply"]);
        command.env("TF_INPUT", "1").stdin(Stdio::piped()).stderr(Stdio::null());
        let mut front = command.stdout(File::create(site.path("output")).unwrap()).spawn().unwrap();
        wait_until("the engine asked", || site.read("output").contains("Enter a value"));
        let started = [site.starts("t"), site.starts("random")].concat();
        assert!(started.len() == 2 && started.iter().all(|id| is_running(id)));

        kill(Pid::from_raw(front.id() as i32), Signal::SIGKILL).unwrap();
        front.wait().unwrap();
        wait_until("the providers ended", || !started.iter().any(|id| is_running(id)));
        // The engine's input closed with the wait, and it ends by itself.
        wait_until("the lock was freed", || !site.path(".terraform.tfstate.lock.info").exists());
    }
}

#[test]
fn a_crash_shows_the_provider_s_own_message_and_logs_go_where_the_engine_s_do() {
    for engine in engines() {
        let site = Site::new(engine).with_scripted(THING);
        site.config("resource \"t_thing\" \"one\" { name = \"a\" }").init();
        site.behave("import os\ncreate = lambda p: os.kill(os.getppid(), 9)");
        site.env("GREETING", "[DEBUG] too fine\n[WARN] smoke\npanic: the lab is on fire");
        site.env("TF_LOG_PROVIDER", "warn").env("TF_LOG_PATH", "log");
        let run = site.front(&["apply", "-auto-approve"]);
        assert_eq!(run.code, Some(1));
        run.says(&[
            "Plugin did not respond",
            "example.com/test/t crashed",
            "panic: the lab is on fire",
        ])
        .never_says(&["smoke"]);
        let log = site.read("log");
        assert!(log.contains("[WARN] smoke") && !log.contains("too fine"), "{log}");
    }
}
