//! `terrashim run`.

use std::{
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::Stdio,
};

use serde_json::json;

use super::User;
use crate::support::engines;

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
}

#[test]
fn the_status_and_ctrl_c_are_the_engines() {
    let user = User::new();
    user.does("terrashim new one --lang python");
    let run = "exec terrashim run --provider one --";
    assert_eq!(user.sh(&format!("{run} sh -c 'kill -9 $$'")).code, Some(137));
    user.sh(&format!("{run} no-such-engine")).fails_with(&["can't run no-such-engine"]);

    user.write("engine.py", "import time\ntry:\n print(flush=True)\n time.sleep(60)\nexcept KeyboardInterrupt:\n exit(7)");
    let mut command = user.shell(&format!("{run} python3 engine.py"));
    let mut child = command.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    user.does(&format!("kill -INT -{}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(7));
}

#[test]
fn a_plugin_started_by_hand_says_what_it_is() {
    let user = User::new();
    user.does("terrashim new one --lang python; ln -s ../home/bin/terrashim one/terraform-provider-one.exe");
    user.sh("one/terraform-provider-one.exe").fails_with(&["example.com/acme/one 0.1.0"]);
}
