//! `examples/gitea`.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use super::{converge, edited, import_all, workspace};
use crate::support::{
    Engine, Run, TERRASHIM, Workspace, repository,
    servers::{GITEA_ADMIN, GITEA_PASSWORD, Server},
};

fn example() -> PathBuf {
    repository().join("examples/gitea")
}

/// A folder with the example's `main.tf`, which is not applied yet.
pub fn with_example(engine: &Engine, gitea: &Server) -> Workspace {
    let workspace = as_administrator(engine, gitea);
    workspace.env("TF_VAR_first_password", "made-up-first");
    workspace.env("TF_VAR_ci_url", &format!("{}/no-ci", gitea.url));
    workspace.config(&fs::read_to_string(example().join("main.tf")).unwrap());
    workspace.write("providers.tf", "");
    workspace
}

fn as_administrator(engine: &Engine, gitea: &Server) -> Workspace {
    let workspace = workspace(engine, "gitea", &example(), gitea);
    workspace.env("GITEA_USERNAME", GITEA_ADMIN).env("GITEA_PASSWORD", GITEA_PASSWORD);
    workspace
}

/// The `member` of each element of a list, sorted.
fn names(list: &Value, member: &str) -> Vec<String> {
    let name = |item: &Value| item.get(member).unwrap_or(item).as_str().unwrap().to_owned();
    let mut names: Vec<_> = list.as_array().unwrap().iter().map(name).collect();
    names.sort();
    names
}

/// The example's `main.tf` on a server of its own, from one step of its life to the next.
struct Life {
    gitea: Server,
    workspace: Workspace,
}

impl Life {
    fn id(&self, address: &str) -> Value {
        self.workspace.state(address)["id"].clone()
    }

    #[track_caller]
    fn edit(&self, edits: &[(&str, &str)]) {
        self.workspace.config(&edited(&self.workspace.read("main.tf"), edits));
    }

    fn create(engine: &Engine) -> Life {
        // Pages of one make every list take several.
        let gitea = Server::gitea_with("[api]\nMAX_RESPONSE_ITEMS = 1\n");
        let workspace = with_example(engine, &gitea);
        workspace.apply().says(&["11 added"]);
        workspace.assert_empty_plan();

        let repo = gitea.get("/repos/acme/rocket");
        assert_eq!((&repo["has_wiki"], &repo["empty"]), (&json!(false), &json!(false)));
        assert_eq!(repo["topics"], json!(["fast", "loud"]));
        assert_eq!(workspace.output("clone_url"), repo["clone_url"]);
        assert_eq!(workspace.output("ann_id"), gitea.get("/users/ann")["id"]);
        let hook = &gitea.get("/repos/acme/rocket/hooks")[0];
        assert_eq!(names(&hook["events"], ""), ["issues", "pull_request", "push"]);
        let rule = gitea.get("/repos/acme/rocket/branch_protections/release%2F*");
        assert_eq!(rule["push_whitelist_usernames"], json!(["robot"]));
        assert_eq!(rule["enable_approvals_whitelist"], true);
        let last_eight = &gitea.get("/users/robot/tokens")[0]["token_last_eight"];
        let token = workspace.state("gitea_token.robot")["token"].clone();
        assert_eq!(token.as_str().unwrap()[32..], *last_eight.as_str().unwrap());
        Life { gitea, workspace }
    }

    fn update(&self) {
        self.edit(&[
            ("full_name = \"Ann, who reviews\"", "admin = true"),
            ("description = \"Tools for coyotes\"", "location = \"Desert\""),
            ("#FF0000", "#00Ff00"),
            ("[\"fast\", \"loud\"]", "[\"fast\", \"red\"]"),
            ("has_wiki  = false", "has_issues = false"),
            ("\"repo.issues\" = \"read\"", "\"repo.wiki\" = \"read\""),
            ("[gitea_user.ann.username]", "[gitea_user.ann.username, \"ROOT\"]"),
            ("status_checks       = [\"ci/*\"]", "merge_allowlist = {}"),
            ("[\"push\", \"issues\", \"pull_request\"]", "[\"release\"]\nactive = false"),
            (
                "\"gitea_collaborator\" \"robot\" {",
                "\"gitea_collaborator\" \"robot\" {\npermission = \"admin\"",
            ),
            ("title = \"mirror\"", "title = \"backup\""),
        ]);
        converge(
            &self.workspace,
            &[
                "gitea_branch_protection.releases update",
                "gitea_collaborator.robot update",
                "gitea_deploy_key.mirror delete,create",
                "gitea_label.bug update",
                "gitea_org.acme update",
                "gitea_repo.rocket update",
                "gitea_team.reviewers update",
                "gitea_user.ann update",
                "gitea_webhook.ci update",
            ],
        );
        self.assert_updated("/orgs/acme", "/repos/acme/rocket", "/users/ann");
    }

    /// The server has what `update` declared.
    #[track_caller]
    fn assert_updated(&self, org: &str, repo: &str, user: &str) {
        let team = format!("/teams/{}", self.id("gitea_team.reviewers"));
        let rule = format!("{repo}/branch_protections/release%2F*");
        for (path, pointer, expected) in [
            (user, "/is_admin", json!(true)),
            (user, "/full_name", json!("")),
            (org, "/description", json!("")),
            (org, "/location", json!("Desert")),
            (org, "/visibility", json!("private")),
            (&format!("{org}/labels"), "/0/color", json!("00ff00")),
            (repo, "/topics", json!(["fast", "red"])),
            (repo, "/has_wiki", json!(true)),
            (&team, "/units_map/repo.wiki", json!("read")),
            (&format!("{team}/members?limit=1&page=2"), "/0/login", json!("root")),
            (&format!("{team}/members?limit=1&page=3"), "", json!([])),
            (&format!("{team}/repos"), "/0/id", self.id("gitea_repo.rocket")),
            (&rule, "/enable_status_check", json!(false)),
            (&rule, "/enable_merge_whitelist", json!(true)),
            (&format!("{repo}/hooks"), "/0/events", json!(["release"])),
            (&format!("{repo}/collaborators/robot/permission"), "/permission", json!("admin")),
            (&format!("{repo}/keys"), "/0/title", json!("backup")),
        ] {
            assert_eq!(self.gitea.get(path).pointer(pointer), Some(&expected), "{path} {pointer}");
        }
    }

    fn drift(&self) {
        let [team, label, hook] =
            ["gitea_team.reviewers", "gitea_label.bug", "gitea_webhook.ci"].map(|at| self.id(at));
        let repo = "/repos/acme/rocket";
        let zoe = json!({"username": "zoe", "email": "zoe@example.com", "password": "made-up-zoe"});
        for (method, path, body) in [
            ("POST", "/admin/users".into(), zoe),
            ("PATCH", "/admin/users/ann".into(), json!({"login_name": "ann", "admin": false})),
            ("PATCH", "/orgs/acme".into(), json!({"description": "By hand"})),
            ("PATCH", format!("/orgs/acme/labels/{label}"), json!({"color": "0000ff"})),
            ("PUT", format!("{repo}/topics"), json!({"topics": []})),
            ("PUT", format!("/teams/{team}/members/zoe"), Value::Null),
            ("PATCH", format!("{repo}/hooks/{hook}"), json!({"events": ["release", "fork"]})),
            ("PUT", format!("{repo}/collaborators/robot"), json!({"permission": "write"})),
            (
                "PATCH",
                format!("{repo}/branch_protections/release%2F*"),
                json!({"enable_merge_whitelist": false}),
            ),
        ] {
            self.gitea.send(method, &path, body);
        }
        converge(
            &self.workspace,
            &[
                "gitea_branch_protection.releases update",
                "gitea_collaborator.robot update",
                "gitea_label.bug update",
                "gitea_org.acme update",
                "gitea_repo.rocket update",
                "gitea_team.reviewers update",
                "gitea_user.ann update",
                "gitea_webhook.ci update",
            ],
        );
        self.assert_updated("/orgs/acme", repo, "/users/ann");
    }

    /// What holds users' work keeps its ID. What only hangs on a repository is made anew.
    fn rename(&self) {
        let kept = ["gitea_org.acme", "gitea_repo.rocket", "gitea_user.ann", "gitea_label.bug"];
        let before = kept.map(|address| self.id(address));
        self.edit(&[
            ("= \"rocket\"", "= \"glider\""),
            ("= \"ann\"", "= \"anna\""),
            ("= \"kind/bug\"", "= \"kind/fault\""),
        ]);
        converge(
            &self.workspace,
            &[
                "gitea_branch_protection.releases delete,create",
                "gitea_collaborator.robot delete,create",
                "gitea_deploy_key.mirror delete,create",
                "gitea_label.bug update",
                "gitea_repo.rocket update",
                "gitea_team.reviewers update",
                "gitea_user.ann update",
                "gitea_webhook.ci delete,create",
            ],
        );
        self.edit(&[("= \"acme\"", "= \"apex\"")]);
        self.workspace.apply().says(&["5 added, 3 changed, 5 destroyed"]);
        self.workspace.assert_empty_plan();
        assert_eq!(kept.map(|address| self.id(address)), before);
        self.assert_updated("/orgs/apex", "/repos/apex/glider", "/users/anna");
    }

    fn import(&self) {
        let under = |parent: &str, address| format!("{parent}/{}", self.id(address));
        let objects = [
            ("gitea_user.a", "anna".into()),
            ("gitea_token.a", under("robot", "gitea_token.robot")),
            ("gitea_org.a", "apex".into()),
            ("gitea_team.a", under("apex", "gitea_team.reviewers")),
            ("gitea_label.a", under("apex", "gitea_label.bug")),
            ("gitea_repo.a", "apex/glider".into()),
            ("gitea_collaborator.a", "apex/glider/robot".into()),
            ("gitea_branch_protection.a", "apex/glider/release/*".into()),
            ("gitea_webhook.a", under("apex/glider", "gitea_webhook.ci")),
            ("gitea_deploy_key.a", under("apex/glider", "gitea_deploy_key.mirror")),
        ];
        let other = as_administrator(&self.workspace.engine, &self.gitea);
        import_all(&other, &objects);
        assert_eq!(other.state("gitea_team.a")["members"], json!(["anna", "root"]));
        assert_eq!(other.state("gitea_repo.a")["id"], self.id("gitea_repo.rocket"));
    }

    /// A private repository gives 404 to a stranger, which must not read as gone.
    fn refresh_without_credentials(&self) {
        let mut plan = self.workspace.command(&["plan", "-target=gitea_repo.rocket"]);
        plan.env_remove("GITEA_PASSWORD").env_remove("GITEA_TOKEN");
        Run::of(&mut plan).fails_with(&["GET /user ", "401"]).never_says(&["to add"]);
    }

    fn delete_by_hand(&self) {
        let repo = "/repos/apex/glider";
        let token = format!("/users/robot/tokens/{}", self.id("gitea_token.robot"));
        for path in [&token, repo, "/orgs/apex", "/admin/users/anna", "/admin/users/zoe"] {
            self.gitea.send("DELETE", path, Value::Null);
        }
        converge(
            &self.workspace,
            &[
                "gitea_branch_protection.releases create",
                "gitea_collaborator.robot create",
                "gitea_deploy_key.mirror create",
                "gitea_label.bug create",
                "gitea_org.acme create",
                "gitea_repo.rocket create",
                "gitea_team.reviewers create",
                "gitea_token.robot create",
                "gitea_user.ann create",
                "gitea_webhook.ci create",
            ],
        );
        self.assert_updated("/orgs/apex", repo, "/users/anna");
    }

    fn destroy(&self) {
        self.workspace.destroy().says(&["11 destroyed"]);
        assert_nothing_is_left(&self.gitea);
    }
}

#[track_caller]
fn assert_nothing_is_left(gitea: &Server) {
    assert_eq!(names(&gitea.get("/admin/users"), "login"), [GITEA_ADMIN]);
    assert_eq!(gitea.get("/admin/orgs"), json!([]));
    assert_eq!(gitea.get("/repos/search")["data"], json!([]));
}

fn whole_life(engine: &Engine) {
    let life = Life::create(engine);
    life.update();
    life.drift();
    life.rename();
    life.import();
    life.refresh_without_credentials();
    life.delete_by_hand();
    life.destroy();
}

#[test]
fn full_every_resource_lives_its_life_on_opentofu() {
    whole_life(&Engine::tofu());
}

#[test]
fn full_every_resource_lives_its_life_on_terraform() {
    whole_life(&Engine::terraform());
}

/// This one logs in with a token.
#[test]
fn full_repositories_are_listed_transferred_and_never_made_twice() {
    let gitea = Server::gitea_with("[api]\nMAX_RESPONSE_ITEMS = 2\n");
    gitea.send("POST", "/orgs", json!({"username": "acme"}));
    for name in ["a", "b", "c"] {
        gitea.send("POST", "/orgs/acme/repos", json!({"name": name}));
    }
    let workspace = workspace(&Engine::terraform(), "gitea", &example(), &gitea);
    let query = "list \"gitea_repo\" \"all\" {\nprovider = gitea\nconfig { owner = \"acme\" }\n}";
    workspace.write("all.tfquery.hcl", query);
    workspace.run(&["query"]).succeeds().says(&["name=a,owner=acme", "name=c,owner=acme"]);

    let declare = |owner: &str, name: &str| {
        workspace.config(&format!(
            "resource \"gitea_repo\" \"r\" {{\nowner = {owner:?}\nname = {name:?}\n}}"
        ));
    };
    declare("acme", "a");
    workspace.try_apply().fails_with(&["exists already", "acme/a"]);
    // The name that a repository had before still redirects to it, but is free.
    gitea.send("PATCH", "/repos/acme/a", json!({"name": "z"}));
    workspace.apply();
    let id = workspace.state("gitea_repo.r")["id"].clone();
    assert_ne!(id, gitea.get("/repos/acme/z")["id"]);

    declare(GITEA_ADMIN, "mine");
    converge(&workspace, &["gitea_repo.r update"]);
    assert_eq!(gitea.get("/repos/root/mine")["id"], id);
}

#[test]
fn slow_every_resource_passes_terrashim_test() {
    let gitea = Server::gitea();
    let workspace = as_administrator(&Engine::tofu(), &gitea);
    let mut test = workspace.program(TERRASHIM);
    test.args(["test", "--seed", "1", "--cases", "10", "--data", "--provider"]).arg(example());
    let run = Run::of(&mut test).succeeds();
    assert_eq!(run.stdout.matches("10 cases passed").count(), 10, "{}", run.stdout);
    assert_nothing_is_left(&gitea);
}
