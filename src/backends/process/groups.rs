//! Ends handlers' process groups, also when terrashim is killed and can't.
//!
//! One small shell is told the live groups whenever they change. When its input closes, which no
//! way of dying prevents, it kills the groups that it last heard of.

use std::{collections::BTreeSet, io::Write, process::Child, sync::Arc};

use parking_lot::Mutex;

/// The process groups of one pool.
#[derive(Default)]
pub(super) struct Groups(Mutex<State>);

#[derive(Default)]
struct State {
    live: BTreeSet<u32>,
    watchdog: Option<Child>,
}

/// One handler's process group. Dropping it kills everything in it.
pub(super) struct Group {
    leader: u32,
    groups: Arc<Groups>,
}

impl Groups {
    pub fn add(self: &Arc<Self>, leader: u32) -> Group {
        let mut state = self.0.lock();
        if state.watchdog.is_none() {
            state.watchdog = start_watchdog();
        }
        state.live.insert(leader);
        state.announce();
        Group { leader, groups: self.clone() }
    }

    /// Has the watchdog kill what is left, and waits for it.
    pub fn close(&self) {
        if let Some(mut watchdog) = self.0.lock().watchdog.take() {
            _ = watchdog.wait();
        }
    }
}

impl Drop for Groups {
    fn drop(&mut self) {
        self.close();
    }
}

impl State {
    fn announce(&mut self) {
        let line: String =
            self.live.iter().map(|leader| format!("-{leader} ")).chain(["\n".into()]).collect();
        if let Some(input) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
            _ = input.write_all(line.as_bytes());
        }
    }
}

impl Group {
    pub fn kill(&self) {
        #[cfg(unix)]
        {
            use nix::{sys::signal, unistd::Pid};
            _ = signal::killpg(Pid::from_raw(self.leader as i32), signal::SIGKILL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let mut state = self.groups.0.lock();
        state.live.remove(&self.leader);
        state.announce();
    }
}

#[cfg(unix)]
fn start_watchdog() -> Option<Child> {
    use std::{
        os::unix::process::CommandExt,
        process::{Command, Stdio},
    };
    const SCRIPT: &str = "trap '' INT TERM HUP; while read -r line; do groups=$line; done; \
        for group in $groups; do kill -s KILL -- $group; done";
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", SCRIPT])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // A container may have no shell. There, the end of its first process ends all the others.
    shell.spawn().inspect_err(|error| tracing::debug!("no watchdog for handlers: {error}")).ok()
}

#[cfg(not(unix))]
fn start_watchdog() -> Option<Child> {
    None
}
