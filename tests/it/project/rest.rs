//! `terrashim new --lang rest`, and the page of the manual that starts from it.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use super::{User, tutorial::follow};

/// The stand-in API of a scaffold, which ends with the test.
struct StandIn(Child);

impl StandIn {
    /// Writes a scaffold into `folder`, starts its API on a free port, and sets `variable` to its URL.
    fn start(user: &User, folder: &str, variable: &str) -> StandIn {
        user.does(&format!("terrashim new {folder} --lang rest")).says(&["stand_in_api.py &"]);
        let mut command = user.shell(&format!("exec python3 {folder}/stand_in_api.py 0"));
        let mut api =
            StandIn(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let url = BufReader::new(api.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        user.env(variable, &url);
        api
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn the_scaffold_works_at_once_and_ships_no_stand_in() {
    let user = User::new();
    let _api = StandIn::start(&user, "my-notes", "MY_NOTES_URL");
    let terrashim = |arguments: &str| user.does(&format!("cd my-notes; terrashim {arguments}"));
    terrashim("check").says(&["is valid"]).never_says(&["warning"]);
    terrashim("test --seed 1 --cases 5").says(&["5 cases passed"]);
    terrashim("install");
    user.does("find home/.terraform.d -type f").says(&["provider.hcl"]).never_says(&["stand_in"]);
    user.sh("terrashim new other --lang rest --from-schema dump.json")
        .fails_with(&["leave out --from-schema"]);
}

#[test]
fn the_walk_through_works_as_written() {
    let user = User::new();
    let _api = StandIn::start(&user, "api", "NOTES_URL");
    assert!(follow(&user, "docs/rest.md") > 10);
}

#[test]
fn full_the_stand_in_passes_pythons_checks() {
    User::new().does(
        "terrashim new notes --lang rest; cd notes; ruff check .
         mypy --strict --cache-dir ../cache stand_in_api.py",
    );
}
