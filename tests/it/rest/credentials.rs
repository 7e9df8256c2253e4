//! Headers, OAuth 2, TLS and proxies, and that no credential is shown.

use std::{net::TcpListener, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::{RootCertStore, ServerConfig, pki_types::PrivateKeyDer, server::WebPkiClientVerifier};
use serde_json::json;

use super::{
    TOKEN, against_mock, case_of, cases,
    mock::{Mock, reply, text},
    stored, things, workspace,
};
use crate::support::{Run, TERRASHIM, any_engine};

#[test]
fn no_credential_reaches_a_log_or_an_error() {
    let api = r#"
        headers = { Authorization = "Basic ${base64encode("ann:${provider.token}")}", X-Key = upper(provider.token) }
        query   = { api_key = provider.token }"#;
    let keys = r#"
        attribute "password" {
          type      = string
          sensitive = true
          field     = "pw"
        }"#;
    against_mock(api, &things(keys), |workspace, mock| {
        mock.behave(|request, _| match case_of(request) {
            "echo" => {
                let echo = json!({"headers": request.headers, "query": request.query, "body": request.text});
                Some(reply(400, json!({"echo": echo, "user": {"pw": "never-told", "token": "nor-this"}})))
            }
            "long" => Some(text(400, &format!("{}{TOKEN} and the end", "x ".repeat(508)))),
            _ => None,
        });
        workspace.config(&cases(
            "t_thing",
            &["echo", "long", "fine"],
            "password = sensitive(join(\"\", [\"hun\", \"ter2\"]))",
        ));
        let mut apply = workspace.command(&["apply", "-auto-approve"]);
        let login = BASE64_STANDARD.encode(format!("ann:{TOKEN}"));
        Run::of(apply.env("TF_LOG_PROVIDER", "trace"))
            .fails_with(&[
                "POST /fine: 201 in",
                "POST /echo answered 400",
                "api_key=(sensitive)",
                "x (sensiti…",
            ])
            .never_says(&["s3cret", "S3CRET", &login, "hunter2", "never-told", "nor-this"]);
        assert_eq!(mock.only("POST /fine").header("authorization"), format!("Basic {login}"));
    });
}

#[test]
fn no_credential_reaches_a_recording() {
    let api = r#"headers = { Authorization = "Basic ${base64encode("ann:${provider.token}")}" }"#;
    against_mock(api, &things(""), |workspace, mock| {
        mock.behave(|request, _| Some(text(401, request.header("authorization"))));
        let provider = format!("provider \"t\" {{ token = {TOKEN:?} }}\n");
        workspace.config(&(provider + &cases("t_thing", &["a"], "")));
        let mut record = workspace.program(TERRASHIM);
        record.args(["record", "--provider", "plugins/t", "--out", "run.jsonl", "--"]);
        Run::of(record.arg(&workspace.engine.0).args(["apply", "-auto-approve"])).fails_with(&[]);
        let recording = workspace.read("run.jsonl");
        let login = BASE64_STANDARD.encode(format!("ann:{TOKEN}"));
        assert!(recording.contains("POST /a answered 401"), "{recording}");
        assert!(!recording.contains("s3cret") && !recording.contains(&login), "{recording}");
    });
}

const OAUTH2: &str = r#"
    headers = { X-Team = "blue" }
    oauth2 {
      token_url     = provider.token_url
      client_id     = provider.client
      client_secret = provider.token
      scopes        = ["read", "write"]
      params        = { audience = "things" }
    }"#;
const SETTINGS: &str = r#"
    provider: attribute "token_url" { type = string }
    provider: attribute "client" {
    provider:   type     = string
    provider:   optional = true
    provider: }"#;

#[test]
fn a_token_is_kept_and_renewed_before_it_expires_or_once_after_a_401() {
    against_mock(OAUTH2, &(things("") + SETTINGS), |workspace, mock| {
        let issuer = Mock::start();
        let apply = |token_path: &str, client: &str, all: &[&str]| {
            let url = format!("{}{token_path}", issuer.url);
            let provider =
                format!("provider \"t\" {{\ntoken_url = {url:?}\nclient = {client}\n}}\n");
            workspace.config(&(provider + &cases("t_thing", all, "")));
            issuer.forget();
            mock.forget();
            let mut apply = workspace.command(&["apply", "-auto-approve", "-refresh=false"]);
            Run::of(apply.env("TF_LOG_PROVIDER", "trace")).never_says(&["bearer-", "s3cret"])
        };
        issuer.behave(|request, _| {
            let token = format!("bearer-{}", request.nth);
            Some(match request.path.as_str() {
                "/long" => reply(200, json!({"access_token": token, "expires_in": 3600})),
                "/short" => reply(200, json!({"access_token": token, "expires_in": "0"})),
                "/moved" => text(307, "").header("Location", "/long"),
                _ => reply(401, json!({"error": "invalid_client"})),
            })
        });
        mock.behave(|request, _| {
            let token = request.header("authorization");
            let is_refused = case_of(request) == "never"
                || (case_of(request) == "stale" && token == "Bearer bearer-0");
            is_refused.then(|| text(401, token))
        });

        apply("/long", "\"a b\"", &["a", "b", "c"]).succeeds();
        let asked = issuer.only("POST /long");
        assert_eq!(asked.text, "grant_type=client_credentials&scope=read+write&audience=things");
        let login = BASE64_STANDARD.encode("a+b:s3cret%2F%2B+%22token");
        assert_eq!(
            [asked.header("authorization"), asked.header("x-team")],
            [&format!("Basic {login}"), ""]
        );
        assert!(mock.seen("").iter().all(|seen| seen.header("authorization") == "Bearer bearer-0"));

        apply("/short", "\"a\"", &[]).succeeds();
        assert_eq!((issuer.lines("").len(), mock.seen("DELETE").len()), (6, 3));
        apply("/long", "\"a\"", &["stale", "never"])
            .fails_with(&["POST /never answered 401", "Bearer (sensitive)"]);
        assert_eq!((mock.seen("POST /never").len(), mock.paths().len()), (2, 1));

        let all = ["stale", "new"];
        apply("/moved", "\"a\"", &all)
            .fails_with(&["the token request POST /moved answered 307"])
            .never_says(&["may exist"]);
        assert_eq!((issuer.lines(""), mock.lines("")), (vec!["POST /moved".into()], vec![]));
        apply("/wrong", "\"a\"", &all).fails_with(&["invalid_client"]);
        apply("/long", "null", &all).succeeds();
        assert_eq!(
            (issuer.lines("").len(), mock.only("POST /new").header("authorization")),
            (0, "")
        );
    });
}

#[test]
fn tls_takes_a_private_authority_and_a_client_certificate() {
    let mut authority = CertificateParams::new([]).unwrap();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let issue = |name: &str| {
        let (key, mut parameters) =
            (KeyPair::generate().unwrap(), CertificateParams::new([name.into()]).unwrap());
        parameters.distinguished_name.push(rcgen::DnType::CommonName, name);
        (parameters.signed_by(&key, &authority).unwrap(), key)
    };
    let ((server, server_key), (client, client_key)) = (issue("127.0.0.1"), issue("client"));
    #[allow(deprecated, reason = "the product uses ring too")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone()).unwrap();
    let verifier =
        WebPkiClientVerifier::builder_with_provider(roots.into(), ring.clone()).build().unwrap();
    let config =
        ServerConfig::builder_with_provider(ring).with_safe_default_protocol_versions().unwrap();
    let key = PrivateKeyDer::try_from(server_key.serialize_der()).unwrap();
    let config = config
        .with_client_cert_verifier(verifier)
        .with_single_cert(vec![server.der().clone()], key);
    let config = Arc::new(config.unwrap());

    let api = r#"
        tls {
          ca_certificate     = provider.tls.ca
          client_certificate = provider.tls.certificate
          client_key         = provider.tls.key
          insecure           = provider.tls.insecure == "true"
        }"#;
    let identity =
        format!("certificate = {:?}, key = {:?}", client.pem(), client_key.serialize_pem());
    let ca = format!("ca = {:?}", authority.pem().replace('\n', "\r\n"));
    let settings = [
        ("both", format!("{ca}, {identity}")),
        ("insecure", format!("insecure = true, {identity}")),
        ("untrusted", identity),
        ("anonymous", ca),
    ];
    for engine in any_engine() {
        let mock = Mock::on(TcpListener::bind("127.0.0.1:0").unwrap(), Some(config.clone()));
        let types = things("") + "\nprovider: attribute \"tls\" { type = map(string) }";
        let workspace = workspace(engine, &mock.url, api, &types);
        let blocks = settings.iter().map(|(case, tls)| {
            format!("provider \"t\" {{\nalias = {case:?}\ntls = {{ {tls} }}\n}}\n")
                + &cases("t_thing", &[case], &format!("provider = t.{case}"))
        });
        workspace.config(&blocks.collect::<String>()).try_apply().fails_with(&[
            "POST /untrusted was not sent",
            "Give its authority as ca_certificate",
            "POST /anonymous",
        ]);
        assert_eq!(stored(&workspace, "t_thing", &["both", "insecure"]), ["both", "insecure"]);
        assert_eq!(mock.lines("").len(), 2);
    }
}

#[test]
fn a_proxy_is_used_for_all_but_loopback_and_what_no_proxy_names() {
    against_mock("probe = null", &things(""), |workspace, mock| {
        let proxy = Mock::start();
        // This address is not loopback by name, but leads to the mock if nothing proxies it.
        let elsewhere = format!("http://0.0.0.0:{}", mock.port);
        let config = format!("provider \"t\" {{\nalias = \"far\"\nurl = {elsewhere:?}\n}}\n")
            + &cases("t_thing", &["near"], "")
            + &cases("t_thing", &["far"], "provider = t.far");
        for name in ["NO_PROXY", "no_proxy", "ALL_PROXY", "all_proxy", "http_proxy"] {
            workspace.env(name, "");
        }
        workspace.env("HTTP_PROXY", &proxy.url).config(&config).apply();
        assert_eq!(proxy.lines(""), [format!("POST {elsewhere}/far")]);
        assert_eq!(mock.lines(""), ["POST /near"]);
        workspace
            .env("NO_PROXY", "0.0.0.0")
            .run(&["destroy", "-auto-approve", "-refresh=false"])
            .succeeds();
        assert_eq!((proxy.lines("").len(), mock.seen("DELETE").len()), (1, 2));
    });
}
