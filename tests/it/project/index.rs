//! Large manifests, which are served from an index.

use std::fs;

use super::User;
use crate::support::engines;

const INSTALLED: &str = "home/.terraform.d/plugins/example.com/acme/notes/0.1.0/*";
const FROM_INDEX: &str = "a type is read from the index";

/// The scaffold, made large by types that it doesn't use, in a file as Windows saves it.
fn with_large_notes(user: &User) {
    user.does("terrashim new notes --lang python; cp notes/main.tf .");
    let description = "A line\\n}\\nresource \\\"not_a\\\" \\\"type\\\" {. ".repeat(40);
    let unused = (0..60).map(|n| {
        format!("# Number {n}\nresource \"notes_{n}\" {{\n  description = \"{description}\"\n}}\n")
    });
    let checked = r#"
data "notes_note" {
  attribute "text" { type = string }
  validation {
    condition     = tonumber(self.text) > 0
    error_message = "Give a number."
  }
}
"#;
    let text = format!("\u{feff}{}{checked}", unused.collect::<String>()).replace('\n', "\r\n");
    user.write("notes/more.provider.hcl", &text).env("TF_LOG_PROVIDER", "debug");
}

fn installed_file(user: &User, name: &str) -> std::path::PathBuf {
    user.path(user.does(&format!("ls {INSTALLED}/{name}")).stdout.trim())
}

#[test]
fn an_installed_provider_is_served_from_its_index() {
    for user in engines().into_iter().map(User::on) {
        with_large_notes(&user);
        user.does("terrashim install --provider notes; tofu init").says(&["terrashim.index"]);
        user.does("tofu apply -auto-approve").says(&["1 added", FROM_INDEX]);
        user.does("tofu plan -detailed-exitcode");

        user.write("data.tf", "data \"notes_note\" \"n\" { text = \"ten\" }");
        user.sh("tofu validate").fails_with(&["more.provider.hcl:245"]);
    }
}

#[test]
fn a_stale_or_damaged_index_is_never_served() {
    let user = User::new();
    with_large_notes(&user);
    user.does("terrashim install --provider notes");
    let schema = |provider: &str| {
        user.does(&format!("terrashim schema --engine terraform --provider {provider}")).stdout
    };
    let (plugin, whole) = (format!("{INSTALLED}/terraform-provider-*"), schema("notes"));
    assert_eq!(schema(&plugin), whole);

    let index = installed_file(&user, "terrashim.index");
    let good = fs::read(&index).unwrap();
    let at = good.windows(6).position(|bytes| bytes == b"A line").unwrap();
    let (mut flipped, mut newer) = (good.clone(), good.clone());
    (flipped[at], newer["terrashim index ".len()]) = (b'B', b'2');
    for damaged in [&flipped[..], &newer, &good[..good.len() / 2], &[]] {
        fs::write(&index, damaged).unwrap();
        assert_eq!(schema(&plugin), whole);
    }

    // An edit that keeps the length, and then a new file.
    fs::write(&index, good).unwrap();
    let more = installed_file(&user, "more.provider.hcl");
    let text = fs::read_to_string(&more).unwrap();
    fs::write(&more, text.replace("notes_59", "notes_xy")).unwrap();
    assert!(schema(&plugin).contains("notes_xy"));
    fs::write(&more, text).unwrap();
    fs::write(more.with_file_name("new.provider.hcl"), "data \"notes_new\" {}").unwrap();
    assert!(schema(&plugin).contains("notes_new"));
}

#[test]
fn run_keeps_an_index_in_the_cache_and_follows_edits() {
    let user = User::new();
    with_large_notes(&user);
    let run = |command: &str| {
        user.sh(&format!("unset XDG_CACHE_HOME; terrashim run --provider notes -- tofu {command}"))
    };
    let cached =
        || user.does("find home -path '*terrashim/indexes/*' -perm 600 | xargs ls -i").stdout;
    run("apply -auto-approve").succeeds().says(&["1 added", FROM_INDEX]);
    let first = cached();
    assert!(first.contains("indexes/"));
    run("plan -detailed-exitcode").succeeds();
    assert_eq!(cached(), first);

    user.write("notes/new.provider.hcl", "resource \"notes_new\" {}");
    user.write("new.tf", "resource \"notes_new\" \"n\" {}");
    run("plan").succeeds().says(&["1 to add", FROM_INDEX]);
    // A fault in a type that is not in use is still reported.
    user.write("notes/wrong.provider.hcl", "resource \"notes_wrong\" { tpye = 1 }");
    run("plan").fails_with(&["wrong.provider.hcl:1"]);
}
