//! Real servers are the judges. Each is learned from its own document, and must be as it was afterwards.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::Author;
use crate::{
    sidecar::{
        deploy::{self, Cluster},
        running::Running,
    },
    support::{
        Run, engines, python,
        servers::{GITEA_ADMIN, GITEA_PASSWORD, Server},
        tool, wait_until,
    },
};

/// So that no host which `learn` makes up is ever looked up. Its webhooks could go only to itself.
const GITEA_CALLS_NOBODY: &str = "[mirror]\nENABLED = false\n[repository]\nDISABLE_MIGRATIONS = true\n\
    [mailer]\nENABLED = false\n[webhook]\nPROXY_URL = http://127.0.0.1:PORT_NUMBER\nPROXY_HOSTS = **\n";

impl Author {
    /// Sends a request to the sandbox, with the credentials in the provider's environment.
    fn request(&self, method: &str, path: &str, body: Value) -> Run {
        let script = "import os, ssl, sys, urllib.request as u\n\
            method, url, body = sys.argv[1:]\n\
            tls = ssl.create_default_context(cadata=os.environ.get('T_CA_CERTIFICATE'))\n\
            headers = {'Content-Type': 'application/json', 'Authorization': os.environ.get('T_AUTHORIZATION', '')}\n\
            request = u.Request(url, None if body == 'null' else body.encode(), headers, method=method)\n\
            opener = u.build_opener(u.ProxyHandler({}), u.HTTPSHandler(context=tls))\n\
            sys.stdout.buffer.write(opener.open(request).read())";
        let url = format!("{}{path}", self.sandbox);
        Run::of(self.space.program(python()).args(["-c", script, method, &url, &body.to_string()]))
    }

    fn json(&self, method: &str, path: &str, body: Value) -> Value {
        serde_json::from_str(&self.request(method, path, body).succeeds().stdout).unwrap()
    }

    fn generate(&self, document: &str) {
        let document = self.request("GET", document, Value::Null).succeeds().stdout;
        self.space.write("api.json", &document);
        self.terrashim("new t --from-openapi api.json").succeeds();
    }

    /// Learns with `flags`, and holds the result to all that the manual says of it. `overrides` are
    /// written only after that, so they are no help to `learn`.
    fn learn_and_use(
        &self,
        flags: &str,
        overrides: &str,
        holdings: impl Fn() -> Value,
    ) -> Vec<String> {
        let before = holdings();
        println!("{}", self.learn(flags).succeeds().stdout);
        assert_eq!(holdings(), before);
        self.learn(&format!("{flags} --check")).succeeds();
        self.space.write("t/override.hcl", overrides);
        engines().iter().for_each(|engine| self.live(engine));
        self.test_proven(2);
        assert_eq!(holdings(), before);
        self.proven()
    }
}

fn resources(names: &[&str]) -> String {
    names.iter().map(|name| format!(" --resource t_{name}")).collect()
}

fn learn_gitea(types: &[&str], pins: &str) -> Vec<String> {
    let gitea = Server::gitea_with(GITEA_CALLS_NOBODY);
    let author = Author::new(&gitea.url);
    author.generate("/swagger.v1.json");
    author.space.write("t/pins.hcl", pins);
    author.space.env("T_USERNAME", GITEA_ADMIN).env("T_PASSWORD", GITEA_PASSWORD);
    gitea.send("POST", "/orgs", json!({"username": "terrashim"}));
    gitea.send("POST", "/orgs/terrashim/repos", json!({"name": "example"}));
    gitea.send("POST", "/orgs/terrashim/labels", json!({"name": "example", "color": "#00aabb"}));
    gitea.send("POST", "/user/actions/variables/example", json!({"value": "theirs"}));
    let lists = "/orgs /orgs/terrashim/labels /orgs/terrashim/repos /admin/hooks /user/hooks /user/keys \
        /user/following /user/starred /user/blocks /user/applications/oauth2 /user/actions/variables";
    author.learn_and_use(&resources(types), "", || {
        let users = gitea.get("/admin/users");
        let logins: Value =
            users.as_array().unwrap().iter().map(|user| user["login"].clone()).collect();
        lists.split_whitespace().map(|path| gitea.get(path)).chain([logins]).collect()
    })
}

#[test]
fn full_a_few_types_of_gitea_are_proven_with_no_help() {
    let proven = learn_gitea(&["org_label", "user_action_variable"], "");
    assert_eq!(proven, ["org", "org_label", "user_action_variable"]);
}

#[test]
fn slow_most_types_of_gitea_are_proven_with_no_help() {
    let proven = learn_gitea(&[], "");
    assert!(proven.len() >= 39, "{proven:?}");
}

#[test]
fn slow_one_more_type_of_gitea_is_proven_with_a_pin() {
    let proven = learn_gitea(&["tag_protection"], include_str!("gitea.pins.hcl"));
    assert_eq!(proven, ["org", "repo", "tag_protection"]);
}

#[test]
fn slow_most_types_of_prefect_are_proven_with_no_help() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let author = Author::new(&format!("http://127.0.0.1:{port}"));
    let mut prefect = author.space.program(tool("prefect"));
    prefect.env_clear().env("HOME", author.space.path("")).env("DO_NOT_TRACK", "1");
    prefect.args(["server", "start", "--no-services", "--analytics-off", "--no-ui"]);
    let _server =
        Running::start(prefect.args(["--host", "127.0.0.1", "--port", &port.to_string()]));
    wait_until("Prefect answers", || {
        std::thread::sleep(std::time::Duration::from_secs(1));
        author.request("GET", "/api/health", Value::Null).code == Some(0)
    });
    author.generate("/api/openapi.json");
    author.json("POST", "/api/flows/", json!({"name": "my-flow"}));
    author.json("POST", "/api/variables/", json!({"name": "my-variable", "value": "my-value"}));
    author.json(
        "POST",
        "/api/concurrency_limits/",
        json!({"tag": "terrashim", "concurrency_limit": 1}),
    );
    // Prefect makes this pool with the first queue that names none, and `main.tf` would leave it.
    author.json("POST", "/api/work_queues/", json!({"name": "my-queue"}));
    let lists = "artifacts automations block_documents block_schemas block_types concurrency_limits \
        v2/concurrency_limits deployments flows flow_runs task_runs variables work_pools work_queues";
    let listed = |name| author.json("POST", &format!("/api/{name}/filter"), json!({}));
    // On SQLite, Prefect answers 503 to a write that meets another, even one of its own.
    let overrides = r#"resource "t_*" { retry = response.status == 503 }"#;
    let proven =
        author.learn_and_use("", overrides, || lists.split_whitespace().map(listed).collect());
    assert!(proven.len() >= 15, "{proven:?}");
}

#[test]
fn slow_the_common_types_of_kubernetes_are_proven() {
    let cluster = Cluster::start();
    let author = Author::new(&format!("https://127.0.0.1:{}", cluster.port));
    let authority = cluster.home.path("certificates/apiserver.crt");
    author.space.env("T_AUTHORIZATION", &format!("Bearer {}", deploy::TOKEN));
    author.space.env("T_CA_CERTIFICATE", &std::fs::read_to_string(&authority).unwrap());
    let access = json!({
        "current-context": "c",
        "clusters": [{"name": "c", "cluster": {"server": author.sandbox, "certificate-authority": authority}}],
        "users": [{"name": "c", "user": {"token": deploy::TOKEN}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
    });
    author.space.write("access.json", &access.to_string());
    // Without this controller, a deleted namespace is never removed.
    let flags = "--kubeconfig=access.json --controllers=namespace-controller --leader-elect=false --secure-port=0";
    let manager =
        tool("kube-apiserver").canonicalize().unwrap().with_file_name("kube-controller-manager");
    let mut manager = author.space.program(manager);
    let _manager = Running::start(manager.env_clear().args(flags.split(' ')));

    author.generate("/openapi/v2");
    author.json(
        "POST",
        "/api/v1/namespaces/default/configmaps",
        json!({"metadata": {"name": "terrashim"}}),
    );
    author.space.write("t/pins.hcl", include_str!("kubernetes.pins.hcl"));
    let types = [
        "configmap",
        "deployment",
        "ingress",
        "namespace",
        "networkpolicy",
        "role",
        "rolebinding",
        "secret",
        "service",
        "serviceaccount",
    ];
    let lists = ["/api/v1/namespaces", "/api/v1/namespaces/default/configmaps"];
    let listed = |path| author.json("GET", path, Value::Null)["items"].take();
    assert_eq!(author.learn_and_use(&resources(&types), "", || lists.map(listed).into()), types);
}
