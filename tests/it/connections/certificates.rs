//! The certificates that the engines' own client takes, HTTP/2, and the proxy variables.

use std::{
    convert::Infallible,
    io::{BufRead, BufReader},
    process::Stdio,
    sync::Arc,
};

use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::{ServerConfig, pki_types::PrivateKeyDer};
use serde_json::json;

use crate::{
    rest::{
        against_mock,
        mock::{Mock, reply},
        workspace,
    },
    support::{Run, any_engine, python},
};

const TLS: &str = r#"
    tls {
      ca_certificate     = provider.tls.ca
      client_certificate = provider.tls.certificate
      client_key         = provider.tls.key
    }"#;
const TYPES: &str = r#"
    provider: attribute "tls" { type = map(string) }
    data "t_x" {
      path = "/${self.case}"
      attribute "case" { type = string }
      attribute "seen" {
        type     = string
        computed = true
      }
    }"#;

/// Serves each certificate that is named, on a port that it prints, until its input ends.
const SERVERS: &str = r#"
import http.server, json, ssl, sys, threading
class Api(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        client = (self.request.getpeercert() or {"subject": [[["", "nobody"]]]})["subject"][0][0][1]
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 40\r\n\r\n" + json.dumps({"seen": client}).ljust(40).encode())
for name in sys.argv[1:]:
    server, context = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Api), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(name + ".pem", name + ".key")
    context.load_verify_locations("ca.pem")
    context.verify_mode = ssl.CERT_OPTIONAL
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
sys.stdin.read()
"#;

fn lookup(case: &str, url: &str, tls: &str) -> String {
    format!(
        "provider \"t\" {{\nalias = {case:?}\nurl = {url:?}\ntls = {{ {tls} }}\n}}\n\
         data \"t_x\" {case:?} {{\nprovider = t.{case}\ncase = {case:?}\n}}\n"
    )
}

#[test]
fn self_signed_version_1_and_p521_certificates_work_and_wrong_ones_do_not() {
    for engine in any_engine() {
        let workspace = workspace(engine, "http://127.0.0.1:0", TLS, TYPES);
        let openssl =
            |words: &str| Run::of(workspace.program("openssl").args(words.split(' '))).succeeds();
        let new_key = |name: &str, curve: &str| {
            format!(
                "-newkey ec -pkeyopt ec_paramgen_curve:{curve} -nodes -keyout {name}.key -subj /CN={name}"
            )
        };
        for (name, curve, host) in [
            ("ca", "P-521", "127.0.0.1"),
            ("own", "P-256", "127.0.0.1"),
            ("far", "P-256", "127.0.0.2"),
        ] {
            openssl(&format!(
                "req -x509 {} -out {name}.pem -days 2 -addext subjectAltName=IP:{host}",
                new_key(name, curve)
            ));
        }
        workspace.write("names", "subjectAltName=IP:127.0.0.1\n");
        for (name, curve, more) in [
            ("p521", "P-521", "-days 2 -extfile names"),
            ("old", "P-256", "-days 2"),
            ("expired", "P-256", "-days 0 -extfile names"),
        ] {
            openssl(&format!("req {} -out request", new_key(name, curve)));
            openssl(&format!(
                "x509 -req -in request -CA ca.pem -CAkey ca.key -set_serial 2 -out {name}.pem {more}"
            ));
        }
        let names = ["own", "p521", "far", "expired"];
        let mut command = workspace.program(python());
        command.args(["-c", SERVERS]).args(names).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut servers = command.stderr(Stdio::null()).spawn().unwrap();
        let mut ports = BufReader::new(servers.stdout.take().unwrap()).lines();
        let [own, p521, far, expired] =
            names.map(|_| format!("https://127.0.0.1:{}", ports.next().unwrap().unwrap()));
        let ca = |name: &str| format!("ca = file(\"{name}.pem\")");
        let client = |name: &str, key: &str| {
            format!("{}, certificate = file(\"{name}.pem\"), key = file(\"{key}.key\")", ca("ca"))
        };

        let sound = [
            lookup("self_signed", &own, &ca("own")),
            lookup("old_client", &p521, &client("old", "old")),
            lookup("p521_client", &p521, &client("p521", "p521")),
        ];
        workspace.config(&sound.concat()).apply();
        let seen = |case| workspace.state(&format!("data.t_x.{case}"))["seen"].clone();
        assert_eq!(
            ["self_signed", "old_client", "p521_client"].map(seen),
            ["nobody", "old", "p521"]
        );

        let wrong = [
            lookup("other", &own, &ca("far")),
            lookup("far", &far, &ca("far")),
            lookup("expired", &expired, &ca("expired")),
            lookup("mismatched", &p521, &client("own", "old")),
        ];
        workspace.config(&wrong.concat()).try_apply().fails_with(&[
            "GET /other was not sent",
            "is for another host",
            "has expired",
            "are not a certificate and",
        ]);
        drop(servers.stdin.take());
        servers.wait().unwrap();
    }
}

#[test]
fn http2_is_spoken_where_the_server_offers_it() {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    #[allow(deprecated, reason = "the product uses ring too")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let key = PrivateKeyDer::try_from(own.signing_key.serialize_der()).unwrap();
    let config = ServerConfig::builder_with_provider(ring).with_safe_default_protocol_versions();
    let mut config = config
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], key)
        .unwrap();
    config.alpn_protocols = vec![b"h2".into()];
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let stream = TokioIo::new(acceptor.accept(stream).await.unwrap());
            let answer = hyper::service::service_fn(
                async |request: http::Request<hyper::body::Incoming>| {
                    let body = json!({"seen": format!("{:?}", request.version())}).to_string();
                    Ok::<_, Infallible>(http::Response::new(body))
                },
            );
            let builder = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
            tokio::spawn(builder.serve_connection(stream, answer));
        }
    });
    for engine in any_engine() {
        let workspace = workspace(engine, &url, TLS, TYPES);
        workspace.config(&lookup("a", &url, &format!("ca = {:?}", own.cert.pem()))).apply();
        assert_eq!(workspace.state("data.t_x.a")["seen"], "HTTP/2.0");
    }
}

#[test]
fn no_proxy_may_be_a_star_or_have_a_port_and_all_proxy_is_not_read() {
    against_mock("", TYPES, |workspace, mock| {
        let proxy = Mock::start();
        proxy.behave(|_, _| Some(reply(200, json!({"seen": "proxy"}))));
        mock.put("/a", json!({"seen": "api"}));
        // This address is not loopback by name, but leads to the mock if nothing proxies it.
        let address = format!("0.0.0.0:{}", mock.port);
        workspace.config(&lookup("a", &format!("http://{address}"), ""));
        for name in ["NO_PROXY", "no_proxy", "HTTP_PROXY", "http_proxy"] {
            workspace.env(name, "");
        }
        for (variable, exempt, seen) in [
            ("http_proxy", "0.0.0.0:1", "proxy"),
            ("HTTP_PROXY", &address, "api"),
            ("HTTP_PROXY", "*", "api"),
            ("ALL_PROXY", "", "api"),
        ] {
            let mut apply = workspace.command(&["apply", "-auto-approve"]);
            apply.env(variable, format!("127.0.0.1:{}", proxy.port)).env("NO_PROXY", exempt);
            Run::of(&mut apply).succeeds();
            assert_eq!(workspace.state("data.t_x.a")["seen"], seen, "{variable}, {exempt}");
        }
    });
}
