//! State that a release stored for real servers opens today, with an empty plan.

use std::{fs, os::unix::fs::symlink, path::Path};

use serde_json::json;

use super::{gitea, meili, vault, workspace};
use crate::support::{Engine, TERRASHIM, Workspace, repository, servers::Server, tool};

/// Applies with the release, and then refreshes and destroys with today's build.
fn hand_over(name: &str, workspace: &Workspace) {
    let plugin = workspace.path(&format!("plugins/{name}/terraform-provider-{name}"));
    let launch = |executable: &Path| {
        fs::remove_file(&plugin).unwrap();
        symlink(executable, &plugin).unwrap();
    };
    launch(&tool("terrashim-be10ef5"));
    workspace.apply();
    launch(Path::new(TERRASHIM));
    workspace.assert_empty_plan();
    workspace.destroy();
}

#[test]
fn slow_the_state_of_three_real_providers_opens_with_an_empty_plan() {
    let (gitea, vault, meili) = (Server::gitea_with(""), Server::vault(), Server::meilisearch());
    vault.send("POST", "/sys/auth/approle", json!({"type": "approle"}));
    for engine in [Engine::tofu(), Engine::terraform()] {
        hand_over("gitea", &gitea::with_example(&engine, &gitea));
        for (name, server, config) in
            [("vault", &vault, vault::CONFIG), ("meili", &meili, meili::CONFIG)]
        {
            let folder = repository().join("tests/it/servers").join(name);
            hand_over(name, workspace(&engine, name, &folder, server).config(config));
        }
    }
}
