//! Handlers behind a `url`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::running::{Running, Sidecar, THING, things, with_engines};
use crate::support::{Engine, Run, TERRASHIM, Workspace, engines, python, repository};

/// Starts `endpoint.py`, and makes it the workspace's handler.
fn endpoint(workspace: &Workspace, arguments: &[&str]) -> Running {
    let script = repository().join("tests/it/sidecar/endpoint.py");
    workspace.write("requests.jsonl", "");
    let mut server = Running::start(workspace.program(python()).arg(script).args(arguments));
    workspace.declare(&format!(
        "handler: url = {:?}\nhandler: headers = {{ X-Team = \"blue\" }}\n\
         handler: headers_from_env = {{ Authorization = \"T_TOKEN\" }}\n{THING}",
        server.first_line()
    ));
    server
}

fn workspace(engine: Engine) -> Workspace {
    let workspace = Workspace::scripted(engine, "");
    workspace.env("T_TOKEN", "Bearer header-secret\n");
    workspace
}

fn requests(workspace: &Workspace, method: &str, name: &str) -> Vec<Value> {
    let log = workspace.read("requests.jsonl");
    let requests = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    requests.filter(|seen| seen["method"] == method && seen["name"] == name).collect()
}

#[test]
fn only_what_was_not_applied_is_sent_again() {
    with_engines(|engine| {
        let workspace = workspace(engine);
        let _server = endpoint(&workspace, &[]);
        let failing = ["closed", "begun", "moved", "broken", "denied", "dropped", "lying"];
        workspace.config(&(things(&failing) + &things(&["busy", "plain"])));
        let mut apply = workspace.command(&["apply", "-auto-approve"]);
        Run::of(apply.env("TF_LOG_PROVIDER", "trace"))
            .fails_with(&[
                "503 Service Unavailable",
                "It can't be tried again within its deadline",
                "It was not tried again, because it had reported an object",
                "Redirects are not followed",
                "answered 500 Internal Server Error",
                "bad token (sensitive)",
                "was lost before it answered",
                "The object may exist all the same",
                "past the limit of 256 MiB",
            ])
            .never_says(&["-secret"]);
        for name in failing {
            assert_eq!(requests(&workspace, "create", name).len(), 1, "{name}");
            assert_eq!(workspace.is_stored(&format!("t_thing.{name}")), name == "begun", "{name}");
        }
        assert_eq!(workspace.state("t_thing.begun")["id"], "begun");

        let (busy, plain) =
            (requests(&workspace, "create", "busy"), requests(&workspace, "create", "plain"));
        assert_eq!((busy.len(), &workspace.state("t_thing.busy")["id"]), (4, &json!("busy")));
        for pair in busy.windows(2) {
            assert_eq!(
                (&pair[0]["headers"], &pair[0]["body"]),
                (&pair[1]["headers"], &pair[1]["body"])
            );
            assert!(pair[1]["time"].as_f64().unwrap() - pair[0]["time"].as_f64().unwrap() >= 1.0);
        }
        let headers = &plain[0]["headers"];
        assert_eq!(headers["idempotency-key"].as_str().unwrap().len(), 36);
        assert_ne!(headers["idempotency-key"], busy[0]["headers"]["idempotency-key"]);
        assert_eq!(headers["authorization"], "Bearer header-secret");
        assert_eq!(headers["x-team"], "blue");
        assert_eq!(plain[0]["path"], "/rpc?key=url-secret");
    });
}

#[test]
fn a_pooled_connection_that_drops_repeats_a_read_and_never_a_mutation() {
    let workspace = workspace(engines().remove(0));
    let _server = endpoint(&workspace, &[]);
    let dropped =
        "resource \"t_thing\" \"dropped\" {\nname = \"dropped\"\ndepends_on = [t_thing.a]\n}";
    let names = ["flaky", "a", "b", "c", "d", "e"];
    workspace.config(&(things(&names) + dropped));
    workspace.run(&["apply", "-auto-approve", "-parallelism=1"]).fails_with(&["was lost"]);
    assert_eq!(requests(&workspace, "create", "dropped").len(), 1);
    let port = |name| requests(&workspace, "create", name)[0]["port"].to_string();
    assert!(BTreeSet::from(names.map(port)).len() < names.len());

    workspace.config(&things(&names)).assert_empty_plan();
    let reads = requests(&workspace, "read", "flaky");
    assert_eq!((reads.len(), &reads[0]["headers"]["idempotency-key"]), (2, &Value::Null));
}

#[test]
fn a_conflict_over_a_repeated_key_means_that_the_object_may_exist() {
    let workspace = workspace(engines().remove(0));
    let _server = endpoint(&workspace, &[]);
    workspace
        .config(&things(&["taken"]))
        .try_apply()
        .fails_with(&["409"])
        .never_says(&["may exist"]);
    let apply = workspace.config(&things(&["running"])).try_apply();
    apply.fails_with(&["the first request still runs", "The object may exist"]);
    assert_eq!(requests(&workspace, "create", "running").len(), 2);
}

/// Writes a certificate for `host` that lasts until `year`, as `NAME.pem`, and its `NAME.key`.
fn certify(workspace: &Workspace, name: &str, host: &str, year: i32) {
    let mut params = rcgen::CertificateParams::new([host.to_owned()]).unwrap();
    params.not_after = rcgen::date_time_ymd(year, 1, 1);
    params.distinguished_name.push(rcgen::DnType::CommonName, name);
    let key = rcgen::KeyPair::generate().unwrap();
    workspace.write(&format!("{name}.pem"), &params.self_signed(&key).unwrap().pem());
    workspace.write(&format!("{name}.key"), &key.serialize_pem());
}

#[test]
fn https_needs_a_trusted_certificate_and_names_its_fault() {
    let workspace = workspace(engines().remove(0));
    certify(&workspace, "sound", "127.0.0.1", 2200);
    certify(&workspace, "expired", "127.0.0.1", 2001);
    certify(&workspace, "foreign", "other.example", 2200);
    workspace.config(&things(&["a"]));
    for (served, trusted, fault) in [
        ("sound", "foreign", "signed by no authority that is trusted"),
        ("expired", "expired", "certificate has expired"),
        ("foreign", "foreign", "certificate is for another host"),
    ] {
        let _server = endpoint(&workspace, &[&format!("{served}.pem"), &format!("{served}.key")]);
        let apply = workspace.env("SSL_CERT_FILE", &format!("{trusted}.pem")).try_apply();
        apply.fails_with(&[fault, "Nothing was sent"]).never_says(&["url", "may exist"]);
        assert_eq!(workspace.read("requests.jsonl"), "");
    }
    let _server = endpoint(&workspace, &["sound.pem", "sound.key"]);
    workspace.env("SSL_CERT_FILE", "sound.pem").apply();
    assert_eq!(workspace.state("t_thing.a")["id"], "a");
}

#[test]
fn a_tls_block_gives_an_authority_and_a_client_certificate() {
    let workspace = workspace(engines().remove(0));
    certify(&workspace, "server", "127.0.0.1", 2200);
    certify(&workspace, "client", "client.example", 2200);
    workspace.write(
        "client.key",
        &format!("\u{feff}{}", workspace.read("client.key").replace('\n', "\r\n")),
    );
    let mut server = endpoint(&workspace, &["server.pem", "server.key", "client.pem"]);
    let setting = |name, ty| format!("attribute \"{name}\" {{\ntype = {ty}\noptional = true\n}}\n");
    let settings = ["ca", "cert", "key"].map(|name| setting(name, "string")).concat()
        + &setting("lax", "bool");
    let tls = "tls {\nca_certificate = provider.ca\nclient_certificate = provider.cert\n\
               client_key = provider.key\ninsecure = provider.lax\n}";
    let inside = |block, text: &str| {
        text.lines().map(|line| format!("{block}: {line}\n")).collect::<String>()
    };
    let (settings, tls) = (inside("provider", &settings), inside("handler", tls));
    workspace.declare(&format!("handler: url = {:?}\n{tls}{settings}{THING}", server.first_line()));

    let (ca, client) =
        ("ca = file(\"server.pem\")", "cert = file(\"client.pem\")\nkey = file(\"client.key\")");
    let aliases = [
        ("trusting", format!("{ca}\n{client}")),
        ("lax", format!("lax = true\n{client}")),
        ("doubting", client.into()),
        ("nameless", ca.into()),
        ("misnamed", "ca = \"server.pem\"".into()),
        ("halved", format!("{ca}\ncert = file(\"client.pem\")")),
    ];
    let declare = |(name, settings): &(&str, String)| {
        format!(
            "provider \"t\" {{\nalias = \"{name}\"\n{settings}\n}}\n\
             resource \"t_thing\" \"{name}\" {{\nprovider = t.{name}\nname = \"{name}\"\n}}\n"
        )
    };
    workspace.config(&aliases.iter().map(declare).collect::<String>()).try_apply().fails_with(&[
        "signed by no authority that is trusted",
        "Give the PEM text, not a file's name",
        "client_certificate and client_key go together",
    ]);
    for (name, _) in aliases {
        let is_served = ["trusting", "lax"].contains(&name);
        assert_eq!(workspace.is_stored(&format!("t_thing.{name}")), is_served, "{name}");
    }
}

#[test]
fn a_proxy_is_used_only_if_asked_for_and_never_for_loopback() {
    let workspace = workspace(engines().remove(0));
    let mut server = endpoint(&workspace, &[]);
    let url = server.first_line();
    // The endpoint stands in for the proxy too. A request to a proxy names the whole URL.
    for name in ["HTTP_PROXY", "http_proxy"] {
        workspace.env(name, url.split("/rpc").next().unwrap());
    }
    workspace.env("NO_PROXY", "").env("no_proxy", "");
    // This address leads to loopback, and is not known as it.
    let elsewhere = url.replace("127.0.0.1", "0.0.0.0");
    let cases =
        [("a", &elsewhere, true, true), ("b", &elsewhere, false, false), ("c", &url, true, false)];
    for (name, url, is_asked_for, is_proxied) in cases {
        workspace.declare(&format!(
            "handler: url = {url:?}\nhandler: proxy_from_env = {is_asked_for}\n{THING}"
        ));
        workspace.config(&things(&[name])).apply();
        let due = if is_proxied { url.as_str() } else { "/rpc?key=url-secret" };
        assert_eq!(requests(&workspace, "create", name)[0]["path"], due);
    }
}

#[test]
fn a_missing_variable_fails_the_call_and_not_the_plan() {
    let workspace = workspace(engines().remove(0));
    let _server = endpoint(&workspace, &[]);
    workspace.config(&things(&["a"])).env("T_TOKEN", "");
    workspace.try_apply().fails_with(&["Plan: 1 to add", "the variable T_TOKEN is not set"]);
    workspace.env("T_TOKEN", "a\r\nX-Admin: yes");
    workspace.try_apply().fails_with(&["not one line of text"]).never_says(&["X-Admin"]);
    assert_eq!(workspace.read("requests.jsonl"), "");
}

#[test]
fn a_refused_connection_is_told_long_before_the_deadline() {
    // A port that is bound, and never listens.
    let port = tokio::net::TcpSocket::new_v4().unwrap();
    port.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let workspace = workspace(engines().remove(0));
    workspace
        .declare(&format!("handler: url = \"http://{}/\"\n{THING}", port.local_addr().unwrap()));
    let apply = workspace.config(&things(&["a"])).try_apply();
    apply
        .fails_with(&["can't be reached", "refused", "Nothing was sent"])
        .never_says(&["may exist"]);
}

#[test]
fn a_manifest_is_refused_for_what_would_not_be_sent() {
    let workspace = workspace(engines().remove(0));
    workspace.declare(
        "handler: url = \"http://a:b@127.0.0.1/\"\nhandler: headers = { idempotency-key = \"1\" }",
    );
    let check = Run::of(workspace.program(TERRASHIM).args(["check", "--provider", "plugins/t"]));
    check.fails_with(&["use headers_from_env", "sets the header idempotency-key itself"]);
}

#[test]
fn a_sidecar_needs_the_headers_variable_and_counts_each_status() {
    let workspace = workspace(engines().remove(0));
    let _server = endpoint(&workspace, &[]);
    let serve = || Sidecar::command(&workspace, &["--listen=unix:sock"]);
    Run::of(serve().env_remove("T_TOKEN")).fails_with(&["the variable T_TOKEN is not set"]);

    let sidecar = Sidecar::start(&workspace);
    workspace.config(&things(&["plain", "broken", "dropped"])).try_apply().fails_with(&["500"]);
    let creates = r#"type="t_thing",operation="create""#;
    assert_eq!(sidecar.metric(&format!("operations_total{{{creates}}}")), 3.0);
    assert_eq!(sidecar.metric(&format!("operation_errors_total{{{creates}}}")), 2.0);
    for status in ["200", "500", "none"] {
        let series = format!("api_requests_total{{{creates},status=\"{status}\"}}");
        assert_eq!(sidecar.metric(&series), 1.0, "{status}");
    }
}

#[test]
fn full_the_node_example_keeps_its_64_bit_ids() {
    with_engines(|engine| {
        let example = repository().join("examples/tickets");
        let workspace = Workspace::new(engine).with_manifest("example.com/acme/tickets", &example);
        workspace.env("TICKETS_AUTHORIZATION", "Bearer some-secret").env("PORT", "0");
        let mut server = Running::start(workspace.program("node").arg(example.join("handler.mjs")));
        let manifest = workspace.read("plugins/tickets/provider.hcl");
        let manifest = manifest.replace("http://127.0.0.1:8080/", &server.first_line());
        workspace.write("plugins/tickets/provider.hcl", &manifest);
        workspace.write("providers.tf", &workspace.read("plugins/tickets/main.tf")).apply();
        assert_eq!(workspace.output("launch_id"), 9223372036854775809_u64);
        assert_eq!(
            workspace.state("tickets_ticket.announce")["parent_id"],
            9223372036854775809_u64
        );
        workspace.env("TF_VAR_priority", "2").apply().says(&["0 added, 1 changed"]);
        workspace.destroy().says(&["2 destroyed"]);
        workspace
            .env("TICKETS_AUTHORIZATION", "Bearer wrong")
            .try_apply()
            .fails_with(&["401 Unauthorized"]);
    });
}
