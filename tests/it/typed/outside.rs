//! A crate outside the checkout, which depends on terrashim by a git URL with default features off.

use std::{fs, path::Path, process::Command, sync::LazyLock};

use serde_json::Value;

use crate::support::{Run, Workspace, cargo_in, engines, repository};

const MINIMAL: &str = include_str!("minimal.rs");

/// Commits the checkout as it is to a repository in `folder`. The same files give the same commit.
fn snapshot(folder: &Path) {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.env("GIT_DIR", folder).env("GIT_WORK_TREE", repository()).env_remove("GIT_INDEX_FILE");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(repository());
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
            git.env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
        }
        Run::of(git.args(arguments)).succeeds();
    };
    git(&["init"]);
    git(&["add", "--all"]);
    git(&["commit", "--message", "Snapshot"]);
}

/// What cargo says as it builds the minimal provider.
static BUILD: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("git-dependent");
    _ = fs::remove_dir_all(&root);
    fs::create_dir_all(root.join("src")).unwrap();
    snapshot(&root.join("terrashim.git"));
    let url = format!("file://{}/terrashim.git", root.display());
    let manifest = format!(
        "[package]\nname = \"terraform-provider-disk\"\nedition = \"2024\"\n[workspace]\n\
         [dependencies]\nterrashim = {{ git = {url:?}, default-features = false }}\n"
    );
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    fs::copy(repository().join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    fs::write(root.join("src/main.rs"), MINIMAL).unwrap();
    let run = Run::of(cargo_in(&root).args(["build", "--message-format=json"]));
    eprintln!("{}", run.stderr);
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
});

fn messages_of(target: &str) -> impl Iterator<Item = &'static Value> {
    BUILD.iter().filter(move |message| message["target"]["name"] == target)
}

#[test]
fn slow_the_minimal_provider_builds_outside_and_serves() {
    assert!(MINIMAL.lines().count() <= 25);
    assert!(fs::read_to_string(repository().join("docs/rust.md")).unwrap().contains(MINIMAL));
    let messages: Vec<_> = messages_of("terraform-provider-disk").collect();
    let [built] = messages[..] else { panic!("it has errors or warnings: {messages:#?}") };
    for unwanted in ["clap", "hcl_edit", "hyper_rustls", "zip"] {
        assert_eq!(messages_of(unwanted).count(), 0, "{unwanted} was built");
    }
    for engine in engines() {
        let executable = Path::new(built["executable"].as_str().unwrap());
        let w = Workspace::new(engine).with_executable("example.com/acme/disk", executable);
        w.config("resource \"disk_folder\" \"f\" { path = \"made\" }").apply();
        assert!(w.path("made").is_dir());
        w.assert_empty_plan();
        w.destroy();
        assert!(!w.path("made").exists());
    }
}
