//! `terrashim new` and `terrashim types`.

use super::{User, build};
use crate::support::repository;

/// Checks, tests and uses the provider in `folder`, which `provider` names from inside it.
pub fn works_at_once(user: &User, folder: &str, provider: &str) {
    let terrashim = |command: &str, rest: &str| {
        user.does(&format!("cd {folder}; terrashim {command} --provider {provider} {rest}"))
    };
    let stored = || user.does(&format!("ls {folder}/.*-store")).stdout.lines().count();
    terrashim("check", "").says(&["is valid"]);
    terrashim("run", "-- tofu apply -auto-approve").says(&["1 added"]);
    assert_eq!(stored(), 1);
    terrashim("run", "-- tofu plan -detailed-exitcode");
    user.does(&format!("mv {folder}/.*-store lost"));
    terrashim("run", "-- tofu apply -auto-approve").says(&["1 added"]);
    terrashim("run", "-- tofu destroy -auto-approve").says(&["1 destroyed"]);
    assert_eq!(stored(), 0);
    terrashim("test", "--seed 1 --cases 3");
}

fn scaffold_works(language: &str) {
    let user = User::new();
    user.does(&format!("terrashim new my-notes --lang {language}"));
    let provider = if language == "rust" { build(&user, "my-notes") } else { ".".into() };
    if language != "rust" {
        // A hook that the handler lacks is no error, if the handler says so with the right code.
        let (file, id) = ("my-notes/provider.hcl", "  attribute \"id\"");
        let hooked = user.read(file).replacen(id, &format!("  hooks = [\"plan\"]\n{id}"), 1);
        assert!(hooked.contains("hooks = [\"plan\"]"));
        user.write(file, &hooked);
    }
    works_at_once(&user, "my-notes", &provider);
    user.does(&format!("cd my-notes; terrashim install --provider {provider}"));
    user.does("find home/.terraform.d -type f")
        .says(&["terraform-provider-my-notes_v0.1.0"])
        .never_says(&["main.tf"]);
}

#[test]
fn python_works_at_once() {
    scaffold_works("python");
}

#[test]
fn a_slip_in_the_python_handler_is_shown_at_its_line() {
    let user = User::new();
    user.does("terrashim new notes --lang python");
    user.write(
        "notes/handler.py",
        &user.read("notes/handler.py").replace("uuid.uuid4().hex", "json.loads('')"),
    );
    user.sh("cd notes; terrashim run -- tofu apply -auto-approve")
        .fails_with(&["JSONDecodeError", "in create_note"]);
}

#[test]
fn slow_rust_works_at_once() {
    scaffold_works("rust");
}

#[test]
fn full_node_works_at_once() {
    scaffold_works("node");
}

#[test]
fn full_shell_works_at_once() {
    scaffold_works("shell");
}

#[test]
fn full_scaffolds_pass_their_languages_checks() {
    let user = User::new();
    user.write("dump.json", super::import::DUMP);
    for (folder, from) in [("new", ""), ("moved", "--from-schema dump.json")] {
        user.does(&format!(
            "terrashim new {folder}-py --lang python {from}; terrashim new {folder}-sh --lang shell {from}
             shellcheck {folder}-sh/handler.sh; cd {folder}-py; ruff check .
             mypy --strict --cache-dir ../cache handler.py provider_types.py
             terrashim types --lang node; mv provider_types.d.mts ../{folder}.d.mts"
        ));
    }
    let wrong = "import type { NewPyNote } from './new.mjs';\n\
        // @ts-expect-error\nexport const id: NewPyNote['id'] = true;\n\
        export const right: NewPyNote['id'] = 'a';";
    user.write("use.mts", wrong);
    user.does("tsc --strict --noEmit --module nodenext --lib es2022 use.mts moved.d.mts");
}

#[test]
fn nothing_is_overwritten() {
    let user = User::new();
    user.write("notes/main.tf", "mine");
    user.sh("terrashim new notes --lang python").fails_with(&["main.tf", "nothing was written"]);
    assert_eq!(user.does("ls -A notes; cat notes/main.tf").stdout, "main.tf\nmine");
    for name in ["My_Notes", "'a\"b'", "a--b", "1st"] {
        assert_eq!(
            user.sh(&format!("terrashim new {name} --lang node")).says(&["a-z"]).code,
            Some(2)
        );
    }
}

#[test]
fn types_follow_the_schema() {
    let user = User::new();
    user.does("terrashim new terraform-provider-t --lang python; mv terraform-provider-t t");
    user.does("terrashim types --provider t --check");
    let more = r#"
data "t_odd" {
  attribute "from" { type = map(object({ n = optional(int64) })) }
}
resource "t_quoted" {
  attribute "size" {
    description = "\"\"\" \\ */ \""
    type        = uint64
  }
}
"#;
    user.write("t/more.provider.hcl", more);
    user.sh("terrashim types --provider t --check").fails_with(&["out of date"]);
    user.does("rm t/handler.py; terrashim check --provider t")
        .says(&["provider_types.py is out of date", "handler.py, which is not there"]);
    let show =
        "from provider_types import *; print(TOddData.__annotations__, TQuoted.__annotations__)";
    user.does(&format!("cd t; terrashim types; python3 -c '{show}'")).says(&[
        "Wrote provider_types.py",
        "'from': ForwardRef('dict[str, TOddDataFrom]'",
        "'size': ForwardRef('int'",
    ]);
    user.does("cd t; terrashim types --lang node; cat provider_types.d.mts")
        .says(&["n: number | null;", "*\\/ \" */ size: number;"]);

    user.write("t/provider_types.py", "mine");
    user.sh("terrashim types --provider t").fails_with(&["was not generated"]);
    user.does(&format!("cp -r {} ipam", repository().join("examples/ipam").display()));
    user.does("terrashim types --provider ipam; cat ipam/provider_types.py")
        .says(&["class IpamUsageData("]);
}
