//! `terrashim run`.

use std::process::Command;

use nix::{
    sys::signal::{Signal, kill, killpg},
    unistd::Pid,
};
use serde_json::json;

use super::User;
use crate::{
    sidecar::running::Running,
    support::{Run, engines, wait_until},
};

const BOTH: &str = r#"
terraform {
  required_providers {
    one = { source = "example.com/acme/one" }
    two = { source = "example.com/acme/two" }
  }
}
resource "one_note" "a" { title = "a" }
resource "two_note" "b" { title = one_note.a.id }
"#;

fn with_two_providers(user: &User) {
    user.does("terrashim new one --lang python; terrashim new two --lang python");
    user.config(BOTH);
}

#[test]
fn other_providers_are_installed_and_used_as_usual() {
    for user in engines().into_iter().map(User::on) {
        with_two_providers(&user);
        user.does("terrashim install --provider two --to mirror");
        let config = format!(
            "# provider_installation {{\nprovider_installation {{\n  dev_overrides {{\n    \
             \"example.com/acme/one\" = \"/stale\"\n  }}\n  filesystem_mirror {{ path = {:?} }}\n}}\n",
            user.path("mirror")
        );
        user.write("cli.tfrc", &config);
        user.does("terrashim run --provider one -- tofu init");
        let lock = user.read(".terraform.lock.hcl");
        assert!(lock.contains("acme/two") && !lock.contains("acme/one"), "{lock}");
        let apply = "TF_LOG=debug terrashim run --provider one -- tofu apply -auto-approve";
        user.does(apply).says(&["2 added", "automatic mTLS"]);
        assert_eq!(user.does("ls tmp").stdout, "");
    }
}

#[test]
fn every_file_of_the_cli_configuration_counts() {
    for user in engines().into_iter().map(User::on) {
        with_two_providers(&user);
        let run = "unset TF_CLI_CONFIG_FILE; terrashim run --provider one --";
        user.does("ln -s ../home/bin/terrashim two/terraform-provider-two");
        let overrides =
            json!({"example.com/acme/one": "/stale", "example.com/acme/two": user.path("two")});
        let installation = json!({"provider_installation": [{"dev_overrides": overrides}]});
        let credentials = json!({"credentials": {"example.com": {"token": "made-${up"}}});
        user.write("home/.terraformrc", "# no line end")
            .write("home/.terraform.d/credentials.tfrc.json", &credentials.to_string())
            .write("home/.terraform.d/dev.tfrc", &format!("\u{feff}\r\n{installation:#}"))
            .write("home/.terraform.d/notes.txt", "{");
        user.does(&format!("{run} tofu plan")).says(&["2 to add"]).never_says(&["problems with"]);

        let look = r#"'cd "$(dirname $TF_CLI_CONFIG_FILE)"; ls -ld . $TF_CLI_CONFIG_FILE; cat $TF_CLI_CONFIG_FILE'"#;
        user.does(&format!("umask 0; {run} sh -c {look}")).says(&[
            "drwx------",
            "-rw-------",
            "made-",
        ]);
        // A file that is named stands alone.
        user.does(&format!("terrashim run --provider one -- sh -c {look}")).never_says(&["made-"]);
    }
}

#[test]
fn runs_nest() {
    let user = User::new();
    with_two_providers(&user);
    let plan =
        "terrashim run --provider one -- terrashim run --provider two/provider.hcl -- tofu plan";
    assert_eq!(user.sh(&format!("{plan} -detailed-exitcode")).says(&["2 to add"]).code, Some(2));
    user.does(&plan.replace("tofu plan", "tofu init -plugin-dir=tmp"));
}

#[test]
fn an_engine_with_a_version_in_its_name_gets_its_own_cli_configuration() {
    let user = User::new();
    user.does("terrashim new one --lang python; terrashim new two --lang python");
    user.write("home/.terraformrc", "# for Terraform\n").write("home/.tofurc", "# for OpenTofu\n");
    for (name, expected) in [("terraform-1.15", "for Terraform"), ("tofu_1.11", "for OpenTofu")] {
        user.write(name, "#!/bin/sh\ncat \"$TF_CLI_CONFIG_FILE\"\n");
        for runs in ["", "terrashim run --provider two --"] {
            let run = format!("{runs} terrashim run --provider one -- ./{name} plan");
            user.does(&format!("chmod +x {name}; unset TF_CLI_CONFIG_FILE; {run}"))
                .says(&[expected]);
        }
    }
}

#[test]
fn overrides_may_hold_variables_and_comments() {
    let user = User::new();
    user.does("terrashim new one --lang python; cp one/main.tf .");
    let overrides = r#"
        provider_installation {
          dev_overrides { /* } */
            "example.com/acme/a" = "${HOME}"
            // "example.com/acme/b" = "
            "example.com/acme/c" = "${HOME}/bin"
          }
        }"#;
    user.write("cli.tfrc", overrides);
    user.does("terrashim run --provider one -- tofu plan").says(&["1 to add"]);
}

#[test]
fn the_status_is_the_engines() {
    let user = User::new();
    user.does("terrashim new one --lang python");
    let run = "exec terrashim run --provider one --";
    assert_eq!(user.sh(&format!("{run} sh -c 'kill -9 $$'")).code, Some(137));
    user.sh(&format!("{run} no-such-engine")).fails_with(&["can't run no-such-engine"]);
}

/// Prints each signal that it gets, until SIGUSR1.
const COUNTS_SIGNALS: &str = r#"
import os, signal
awaited = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
print(os.getpid(), flush=True)
while (got := signal.sigwait(awaited)) != signal.SIGUSR1:
    print(signal.Signals(got).name, flush=True)
"#;

#[test]
fn the_engine_gets_each_signal_once_whether_it_is_sent_to_the_process_or_the_group() {
    let user = User::new();
    user.write("engine.py", COUNTS_SIGNALS);
    user.does("terrashim new one --lang python");
    let mut run =
        Running::start(&mut user.shell("exec terrashim run --provider one -- python3 engine.py"));
    let engine = Pid::from_raw(run.first_line().parse().unwrap());
    let mut expected = engine.to_string();
    for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        // A repeat of the group's signal would come before the one that is sent after it.
        for send in [killpg::<Signal>, kill::<Signal>] {
            wait_until("it is ready for a signal", || has_witness(run.pid()));
            send(run.pid(), signal).unwrap();
            expected += &format!(" {signal}");
            run.wait_for(&expected);
        }
    }
    kill(engine, Signal::SIGUSR1).unwrap();
    assert_eq!(run.finish().succeeds().text(), expected);
}

/// Whether `parent` has the live shell by which it tells the two kinds of signal apart.
fn has_witness(parent: Pid) -> bool {
    let listed =
        Run::of(Command::new("ps").args(["-A", "-o", "ppid=", "-o", "stat=", "-o", "args="]));
    listed.stdout.lines().any(|line| {
        let words: Vec<&str> = line.split_whitespace().collect();
        words[0] == parent.to_string() && words[1].starts_with('S') && words.contains(&"trap")
    })
}

#[test]
fn a_plugin_started_by_hand_says_what_it_is() {
    let user = User::new();
    user.does("terrashim new one --lang python; ln -s ../home/bin/terrashim one/terraform-provider-one.exe");
    user.sh("one/terraform-provider-one.exe").fails_with(&["example.com/acme/one 0.1.0"]);
}
