//! The provider that a running Gitea's own document gives, against that Gitea.

use std::fs;

use super::Author;
use crate::support::{repository, servers::Server};

fn sample(name: &str) -> String {
    fs::read_to_string(repository().join("tests/it/openapi/gitea").join(name)).unwrap()
}

fn generated_from(gitea: &Server) -> Author {
    let author = Author::with("");
    let fetch = "import sys, urllib.request as u\n\
        sys.stdout.buffer.write(u.build_opener(u.ProxyHandler({})).open(sys.argv[1]).read())";
    let mut python = author.program(crate::support::python());
    python.args(["-c", fetch, &format!("{}/swagger.v1.json", gitea.url)]);
    author.write("api.json", &crate::support::Run::of(&mut python).succeeds().stdout);
    author.terrashim("new t --from-openapi api.json").succeeds();
    author.env("TF_VAR_url", &gitea.url);
    author.env("T_URL", &gitea.url).env("T_AUTHORIZATION", &format!("token {}", gitea.token));
    author
}

#[test]
fn full_its_types_live_a_whole_life_unedited_and_pass_the_test_with_a_short_override() {
    let gitea = Server::gitea();
    let author = generated_from(&gitea);
    assert!(author.types().len() >= 36, "{:?}", author.types());
    let config = sample("main.tf");
    let types: Vec<&str> = config
        .lines()
        .filter_map(|line| line.strip_prefix("resource \"")?.split('"').next())
        .collect();
    let count = types.len();
    assert!(count >= 8 && types.contains(&"t_repo"));

    author.config(&config);
    author
        .engine("apply -auto-approve -var word=one")
        .succeeds()
        .says(&[&format!("{count} added")]);
    author.engine("plan -detailed-exitcode -var word=one").succeeds();
    let changed = format!("0 added, {count} changed, 0 destroyed");
    author.engine("apply -auto-approve -var word=two").succeeds().says(&[&changed]);
    assert_eq!(gitea.get("/repos/acme/site")["description"], "two");

    // With no state, an import that changes nothing shows that each update has reached Gitea.
    let ids = author.output("import_ids");
    let import = |ty: &&str| format!("import {{\nto = {ty}.a\nid = {}\n}}\n", ids[ty]);
    author.write("imports.tf", &types.iter().map(import).collect::<String>());
    fs::remove_file(author.path("terraform.tfstate")).unwrap();
    let imported = format!("{count} imported, 0 added, 0 changed, 0 destroyed");
    author.engine("apply -auto-approve -var word=two").succeeds().says(&[&imported]);
    fs::remove_file(author.path("imports.tf")).unwrap();
    author
        .engine("destroy -auto-approve -var word=two")
        .succeeds()
        .says(&[&format!("{count} destroyed")]);
    assert_eq!(gitea.status("/orgs/acme"), 404);

    author
        .write("t/override.hcl", &sample("override.hcl"))
        .write("t/pins.hcl", &sample("pins.hcl").replace("GITEA_URL", &gitea.url));
    let chosen: String = types.iter().map(|ty| format!(" --resource {ty}")).collect();
    author
        .terrashim(&format!("test --provider t --seed 1 --cases 2 --shrink 0{chosen}"))
        .succeeds();
    assert_eq!(gitea.get("/orgs"), serde_json::json!([]));
}
