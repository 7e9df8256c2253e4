//! terrashim itself, installed with cargo and used outside the checkout.

use std::{fs, path::Path};

use super::{User, cargo};
use crate::support::{outside, repository};

/// Installs from `source` in the place of the checkout's build, and runs the main job.
fn install_and_use(user: &User, source: &[&str]) {
    fs::remove_file(user.path("home/bin/terrashim")).unwrap();
    let options = ["install", "--debug", "--root", "home"];
    cargo(&user.path(""), &[&options, source].concat());
    user.does(
        "terrashim new notes --lang python; cd notes
         terrashim run -- tofu apply -auto-approve; terrashim run -- tofu plan -detailed-exitcode",
    )
    .says(&["1 added", "No changes"]);
}

#[test]
fn slow_installs_from_its_packages() {
    let user = User::new();
    let both = ["--package", "terrashim", "--package", "terrashim-derive"];
    cargo(repository(), &[&["package", "--no-verify", "--allow-dirty"], &both[..]].concat());
    let version = env!("CARGO_PKG_VERSION");
    for name in ["terrashim", "terrashim-derive"] {
        let archive = outside().join(format!("package/{name}-{version}.crate"));
        user.does(&format!("tar -xzf '{}'; mv {name}-{version} {name}", archive.display()));
    }
    // The derive's package stands in for its release, and the rest stays as the lock file has it.
    let patch =
        format!("patch.crates-io.terrashim-derive.path={:?}", user.path("terrashim-derive"));
    cargo(&user.path("terrashim"), &["update", "--workspace", "--offline", "--config", &patch]);
    install_and_use(&user, &["--path", "terrashim", "--locked", "--config", &patch]);
}

#[test]
fn slow_installs_from_a_git_url() {
    let user = User::new();
    // Cargo keeps a clone for each URL, so the URL stays the same from run to run.
    let clone = Path::new(env!("CARGO_TARGET_TMPDIR")).join("terrashim.git");
    _ = fs::remove_dir_all(&clone);
    fs::create_dir_all(&clone).unwrap();
    user.does(&format!(
        "cd '{}'; tar -cf - Cargo.* README.md build.rs proto src benches derive examples/local | tar -xf - -C '{1}'
         cd '{1}'; git init --quiet; git add .
         git -c user.name=test -c user.email=test@example.com commit --quiet --message Snapshot",
        repository().display(),
        clone.display()
    ));
    install_and_use(
        &user,
        &["--locked", "--git", &format!("file://{}", clone.display()), "terrashim"],
    );
}
