//! `terrashim install`, `package` and `docs`.

use std::fs;

use super::{User, release::PLUGIN};
use crate::support::engines;

/// The second `init` holds the provider to the checksum that the first one took.
fn use_twice(user: &User, init: &str) {
    let script = format!("{init}; tofu apply -auto-approve; {init}; tofu plan -detailed-exitcode");
    user.does(&script).says(&["1 added"]);
}

/// A provider in `notes`, among all that must not be shipped, and a configuration that uses it.
fn with_notes(user: &User) {
    user.does(
        "terrashim new notes --lang python; cp notes/main.tf .; cd notes
         grep -v '^  files' provider.hcl > whole; mv whole provider.hcl
         mkdir -p lib .terraform; touch lib/run lib/old.tfstate.backup lib/secrets.py; chmod +x lib/run
         touch .env .terraform/x terraform.tfstate prod.auto.tfvars server.KEY credentials.json life.jsonl",
    );
}

#[test]
fn a_plain_init_finds_an_installed_provider_and_its_checksum_holds() {
    for user in engines().into_iter().map(User::on) {
        with_notes(&user);
        user.does("terrashim install --provider notes").says(&["Left out", "terraform.tfstate"]);
        let files = "find home/.terraform.d/plugins -type f | sort";
        let before = user.does(files).stdout;
        user.does("mv notes gone");
        use_twice(&user, "tofu init");
        assert_eq!(user.does(files).stdout, before);

        user.does("terrashim install --provider gone").never_says(&["installed before"]);
        user.does("rm gone/lib/run; echo >> gone/handler.py; terrashim install --provider gone")
            .says(&["installed before, and differs in handler.py, lib/run, so"]);
        assert_eq!(user.does(files).stdout.lines().count() + 1, before.lines().count());
    }
}

/// The headers of a PE file for Arm, with no sections.
fn smallest_windows_executable() -> Vec<u8> {
    let mut file = vec![0; 200];
    let fields: [(usize, &[u8]); 6] = [
        (0, b"MZ"),
        (0x3c, &[64]),
        (64, b"PE\0\0\x64\xaa"),
        // The length of the optional header, that it is an executable, and that it has 64 bits.
        (84, &[112]),
        (86, &[2]),
        (88, &[0x0b, 0x02]),
    ];
    for (at, bytes) in fields {
        file[at..at + bytes.len()].copy_from_slice(bytes);
    }
    file
}

#[test]
fn a_package_is_always_the_same_and_an_engine_installs_it() {
    let user = User::new();
    with_notes(&user);
    user.does(
        "cd notes; terrashim package --out dist; touch -t 200001010000 *; chmod g+w handler.py",
    );
    user.does("terrashim package --provider notes --out mirror --mirror");
    user.does("diff -r -x index.json -x 0.1.0.json notes/dist mirror/example.com/acme/notes");
    let list = "import sys, zipfile\nfor f in zipfile.ZipFile(sys.argv[1]).infolist(): print(f.filename, oct(f.external_attr >> 16)[-3:])";
    assert_eq!(
        user.does(&format!("python3 -c '{list}' notes/dist/*.zip")).text(),
        "README.md 644 handler.py 644 lib/run 755 lib/secrets.py 644 main.tf 644 provider.hcl 644 \
         provider_types.py 644 terraform-provider-notes_v0.1.0 755"
    );
    use_twice(&user, "tofu init -plugin-dir=mirror");

    fs::write(user.path("windows"), smallest_windows_executable()).unwrap();
    user.does(
        "cd notes; terrashim package --out dist --platform windows_arm64 --binary ../windows",
    )
    .says(&["terraform-provider-notes_v0.1.0.exe", "notes_0.1.0_windows_arm64.zip"]);
    let sum = "import hashlib, sys\nfor f in sorted(sys.argv[1:]): print(hashlib.sha256(open(f, \"rb\").read()).hexdigest() + \"  \" + f)";
    let sums = user.does(&format!("cd notes/dist; python3 -c '{sum}' *.zip *.json")).stdout;
    assert_eq!(user.read("notes/dist/terraform-provider-notes_0.1.0_SHA256SUMS"), sums);
    assert_eq!(sums.lines().count(), 3);
    user.does("cat notes/dist/*_manifest.json").says(&["\"protocol_versions\":[\"6.0\"]"]);
}

#[test]
fn a_mirror_has_a_version_with_capitals() {
    for user in engines().into_iter().map(User::on) {
        user.does("terrashim new notes --lang python");
        let manifest = user.read("notes/provider.hcl").replace("0.1.0", "1.0.0-RC1");
        let config =
            user.read("notes/main.tf").replace("notes\" }", "notes\", version = \"1.0.0-RC1\" }");
        user.write("notes/provider.hcl", &manifest.replace("/acme/", "/Acme/")).config(&config);
        user.does("terrashim package --provider notes --out mirror --mirror");
        user.does("tofu init -plugin-dir=mirror; tofu plan").says(&["v1.0.0-RC1", "1 to add"]);
    }
}

#[test]
fn files_chooses_what_is_shipped() {
    let user = User::new();
    with_notes(&user);
    let manifest = user.read("notes/provider.hcl");
    let ship = |files: &str| {
        user.write(
            "notes/provider.hcl",
            &manifest.replacen('\n', &format!("\nfiles = {files}\n"), 1),
        );
        user.write("plugin", PLUGIN).write("dist/made", "");
        user.sh("rm -r dist; terrashim package --provider notes --out dist --platform a_b --binary plugin")
    };
    ship(r#"["*.py", "./lib/", "server.KEY"]"#).succeeds().says(&[
        "With 7 files: handler.py, lib/run, lib/secrets.py, provider.hcl, provider_types.py, server.KEY, terraform-",
        "Left out as hidden, state or secret: .env,",
        "Left out by `files`: README.md, main.tf",
    ]);
    ship(r#"["**"]"#).succeeds().says(&["With 8 files"]);
    ship(r#"["lib"]"#).fails_with(&["handler.py, which would not be shipped"]);
    for pattern in ["terraform.tfstate", "../main.tf", "*.js"] {
        ship(&format!("[\"*.py\", {pattern:?}]")).fails_with(&[pattern, "matches nothing"]);
    }
    ship(r#"["[a"]"#).fails_with(&["provider.hcl"]);
    user.write("notes/provider.hcl", &manifest.replace("${path.module}/", ""));
    user.sh("terrashim install --provider notes").fails_with(&["${path.module}/handler.py"]);
}

#[test]
fn docs_show_how_each_type_is_imported() {
    let user = User::new();
    let manifest = r#"
        provider "t" {
          source = "example.com/acme/t"
          version = "0.1.0"
          handler { command = ["true"] }
        }
        resource "t_plain" {
          id = int64
          attribute "size" { type = int64 }
          attribute "rank" {
            type = int64
            min = 1
          }
        }
        resource "t_joined" {
          id = string
          import_id = "${self.project}/${self.id}"
          attribute "project" { type = string }
        }
        resource "t_refused" {
          id = string
          import_id = null
        }
        resource "t_nameless" {
          attribute "a" { type = string }
        }"#;
    user.write("provider.hcl", manifest)
        .write("examples/resources/t_joined/import.sh", "tofu import t_joined.a web/7\r\n");
    user.does("terrashim docs --out docs");
    user.does("cat docs/resources/plain.md")
        .says(&["id = \"<id>\"", "`rank` (`int64`) Range: at least 1."])
        .never_says(&["9223372036854775807"]);
    user.does("cat docs/resources/joined.md")
        .says(&["id = \"<project>/<id>\"", "```shell tofu import t_joined.a web/7 ```"]);
    user.does("cat docs/resources/refused.md docs/resources/nameless.md").never_says(&["Import"]);
}

#[test]
fn docs_show_what_users_need() {
    let user = User::new();
    let secret = "handler { command = [\"true\"] }\nattribute \"pin\" {\ntype = uint8\nsensitive = true\ndefault = 199\n}";
    let manifest = include_str!("every_key.hcl").replacen(
        "provider_meta {",
        &format!("{secret}\nprovider_meta {{"),
        1,
    );
    user.write("provider.hcl", &manifest)
        .write("examples/actions/t_restart/action.tf", "# ``` mine");
    user.does("terrashim docs --out docs").says(&["8 pages"]);
    user.does("cat docs/index.md")
        .says(&["Required, here or in the variable `T_TOKEN`", "Range: 0 to 255."])
        .never_says(&["199"]);
    user.does("cat docs/resources/thing.md").says(&[
        "page_title: \"t_thing (Resource)\"",
        "Set exactly one of `a`, `b`.",
        "One of `\"x\"`, `\"y\"`. Length: 1 to 9. Must match `^\\w$`. Conflicts with `b`.",
        "**A change forces replacement.**",
        "### Inside `members`",
        "- `port` (`uint16`) Default: `80`. Range: 0 to 65535.",
        "- `rule` (set of blocks) Blocks: 1 to 2.",
        "- `create`: `1h` by default",
        "identity = { id = \"1\" }",
    ]);
    user.does("cat docs/actions/restart.md").says(&["````terraform # ``` mine ````"]);
    user.does("cat docs/functions/join.md").says(&["provider::t::join(", "any number of times"]);
}
