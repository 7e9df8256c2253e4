//! The files in `deploy/`, as a real Kubernetes API server judges them. No container is started.

use std::{fs, net::TcpListener, process::Command};

use serde_json::{Value, json};

use super::running::Running;
use crate::support::{Run, Workspace, engines, repository, tool, wait_until};

pub const TOKEN: &str = "made-up-token";

/// etcd and kube-apiserver, on loopback.
pub struct Cluster {
    pub home: Workspace,
    pub port: u16,
    _servers: [Running; 2],
}

impl Cluster {
    pub fn start() -> Cluster {
        let home = Workspace::new(engines().remove(0));
        let free = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [clients, peers, port] = free.map(|listener| listener.local_addr().unwrap().port());
        let key = rcgen::KeyPair::generate().unwrap();
        home.write("signing.pem", &key.serialize_pem()).write("public.pem", &key.public_key_pem());
        home.write("tokens.csv", &format!("{TOKEN},admin,admin,system:masters\n"));
        let start = |name: &str, flags: String| {
            Running::start(home.program(tool(name)).env_clear().args(flags.split_whitespace()))
        };
        let [clients, peers] = [clients, peers].map(|port| format!("http://127.0.0.1:{port}"));
        let etcd = format!(
            "--data-dir=etcd --listen-client-urls={clients} --advertise-client-urls={clients}
             --listen-peer-urls={peers} --initial-advertise-peer-urls={peers}
             --initial-cluster=default={peers}"
        );
        let api = format!(
            "--etcd-servers={clients} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
             --secure-port={port} --endpoint-reconciler-type=none --cert-dir=certificates
             --token-auth-file=tokens.csv --authorization-mode=RBAC
             --service-cluster-ip-range=10.96.0.0/24 --service-account-issuer=https://localhost
             --service-account-key-file=public.pem --service-account-signing-key-file=signing.pem"
        );
        let servers = [start("etcd", etcd), start("kube-apiserver", api)];
        let cluster = Cluster { home, port, _servers: servers };
        wait_until("the API server was ready", || {
            std::thread::sleep(std::time::Duration::from_millis(500));
            cluster.kubectl("get --raw /readyz").code == Some(0)
        });
        cluster
    }

    fn kubectl(&self, arguments: &str) -> Run {
        let mut kubectl = Command::new(tool("kubectl"));
        kubectl.current_dir(self.home.path("")).env_clear().env("HOME", self.home.path(""));
        kubectl.arg(format!("--server=https://127.0.0.1:{}", self.port));
        kubectl.args(["--certificate-authority=certificates/apiserver.crt", "--token", TOKEN]);
        Run::of(kubectl.arg("--namespace=t").args(arguments.split_whitespace()))
    }

    /// Submits the template of `workload` as a pod, since admission judges only pods.
    fn admit(&self, workload: &str, change: impl Fn(&mut Value)) -> Run {
        let workload = self.kubectl(&format!("get {workload} --output=json")).succeeds().stdout;
        let mut spec =
            serde_json::from_str::<Value>(&workload).unwrap()["spec"]["template"]["spec"].take();
        change(&mut spec);
        let pod =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec});
        self.home.write("pod.json", &pod.to_string());
        self.kubectl("create --dry-run=server --output=json --filename=pod.json")
    }
}

fn deployment(name: &str) -> String {
    fs::read_to_string(repository().join("deploy").join(name)).unwrap()
}

#[test]
fn slow_a_restricted_namespace_admits_each_pod() {
    let cluster = Cluster::start();
    let level =
        "pod-security.kubernetes.io/enforce=restricted pod-security.kubernetes.io/warn=restricted";
    cluster.kubectl("create namespace t").succeeds();
    cluster.kubectl(&format!("label namespace t {level}")).succeeds();
    cluster.kubectl("create serviceaccount default").succeeds();
    let apply = |text: &str| {
        cluster.home.write("applied.yaml", text);
        cluster.kubectl("apply --validate=strict --warnings-as-errors --filename=applied.yaml")
    };
    apply(&deployment("job.yaml").replace("startupProbe", "startUpProbe"))
        .fails_with(&["unknown field"]);
    apply(&deployment("handler.yaml")).succeeds();
    apply(&deployment("job.yaml")).succeeds();

    for workload in ["deployment/tickets", "job/tickets-apply"] {
        let admitted = cluster.admit(workload, |_| {}).succeeds().never_says(&["kube-api-access"]);
        let pod: Value = serde_json::from_str(&admitted.stdout).unwrap();
        let lists = ["initContainers", "containers"].map(|list| pod["spec"][list].as_array());
        let containers: Vec<&Value> = lists.into_iter().flatten().flatten().collect();
        for container in &containers {
            let requests = &container["resources"]["requests"];
            assert!(requests["cpu"].is_string() && requests["memory"].is_string(), "{container}");
        }
        if workload.starts_with("job") {
            let commands: Vec<&Value> = containers[1..].iter().map(|one| &one["args"][0]).collect();
            assert_eq!(commands, ["serve", "init", "apply"]);
        }
        let unconfined = |spec: &mut Value| spec["securityContext"]["seccompProfile"] = Value::Null;
        cluster.admit(workload, unconfined).fails_with(&["violates PodSecurity"]);
    }
}

#[test]
fn compose_gives_the_engine_as_long_to_stop_as_the_sidecar() {
    let compose = deployment("compose.yaml");
    let grace_of = |service: &str| {
        let lines = compose.lines().skip_while(|line| *line != format!("  {service}:")).skip(1);
        let mut own = lines.take_while(|line| line.starts_with("    "));
        own.find_map(|line| line.trim().strip_prefix("stop_grace_period: "))
    };
    // The default deadline of a create is 20 minutes.
    assert_eq!([grace_of("engine"), grace_of("terrashim")], [Some("21m"); 2]);
}
