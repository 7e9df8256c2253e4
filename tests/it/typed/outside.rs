//! A crate outside the checkout, which depends on terrashim by a git URL with default features off.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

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

fn misuses() -> Vec<PathBuf> {
    let files = fs::read_dir(repository().join("tests/it/typed/misuse")).unwrap();
    files.map(|file| file.unwrap().path()).collect()
}

/// What cargo says as it builds the minimal provider, and each misuse as a binary beside it.
static BUILD: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("git-dependent");
    _ = fs::remove_dir_all(&root);
    fs::create_dir_all(root.join("src/bin")).unwrap();
    snapshot(&root.join("terrashim.git"));
    let url = format!("file://{}/terrashim.git", root.display());
    let manifest = format!(
        "[package]\nname = \"terraform-provider-disk\"\nedition = \"2024\"\n[workspace]\n\
         [dependencies]\nterrashim = {{ git = {url:?}, default-features = false }}\n"
    );
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    fs::copy(repository().join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    fs::write(root.join("src/main.rs"), MINIMAL).unwrap();
    for file in misuses() {
        fs::copy(&file, root.join("src/bin").join(file.file_name().unwrap())).unwrap();
    }
    let run = Run::of(cargo_in(&root).args(["build", "--keep-going", "--message-format=json"]));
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

#[test]
fn slow_misuse_is_a_compile_error_at_the_field() {
    for file in misuses() {
        let (name, source) =
            (file.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
        let diagnostics = messages_of(name).map(|message| &message["message"]);
        let errors: Vec<_> = diagnostics.filter(|message| message["level"] == "error").collect();
        let marks: Vec<_> = (1..)
            .zip(source.lines())
            .filter_map(|(number, line)| Some((number, line.split_once("//~ ")?.1)))
            .collect();
        assert!(!marks.is_empty());
        let answers = |error: &Value, &(line, words): &(u64, &str)| {
            error["message"].as_str().unwrap().contains(words)
                && error["rendered"].as_str().unwrap().contains(&format!("bin/{name}.rs:{line}:"))
        };
        for mark in &marks {
            assert!(
                errors.iter().any(|error| answers(error, mark)),
                "{name} lacks the error {mark:?}"
            );
        }
        for error in errors {
            let is_expected = marks.iter().any(|mark| answers(error, mark));
            assert!(
                is_expected,
                "{name} has another error: {}",
                error["rendered"].as_str().unwrap()
            );
        }
    }
}
